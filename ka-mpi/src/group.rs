//! Keeps the ranks in step, also when one fails.
//!
//! A call is a series of *rounds*. Each starts with a header of one size from every rank, whatever that rank is doing. So
//! a rank that has failed, or is in another call, meets the others in their next round, and all stop there. Any other
//! message follows a round directly, with nothing between that can fail.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use ka::__private::companion::{from_bytes, size, to_bytes};
use ka::{DeviceType, Error, ErrorKind, Result};
use ka_core::error;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::topology::{CommunicatorRelation, SimpleCommunicator};
use mpi::traits::*;
use rustc_hash::FxBuildHasher;

/// The most bytes of a text that go to other ranks, and the most numbers of one sum.
const MAX_TEXT_BYTES: usize = 4096;
const MAX_SUMMED: usize = 1 << 22;

/// The kinds of error, in the order of their numbers.
const KINDS: [ErrorKind; 9] = {
    use ErrorKind::*;
    [Internal, NoDevice, InvalidArgument, Unsupported, OutOfMemory, InvalidKernel, Fault, Sanitizer, DeviceLost]
};

/// What a rank has sent so far, for tests and benchmarks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// A message to all ranks counts once for each.
    pub bytes: u64,
    /// MPI's collective calls.
    pub collectives: u64,
}

/// Some ranks, with a communicator that the user's own messages cannot disturb.
pub struct Group {
    pub communicator: SimpleCommunicator,
    pub rank: usize,
    pub size: usize,
    calls: Cell<u64>,
    pub traffic: Cell<Traffic>,
}

impl Group {
    /// All arrays on the same ranks share one, so that calls on different arrays meet too. The first use is collective.
    pub fn of(world: &impl Communicator) -> Rc<Self> {
        thread_local! {
            static GROUPS: RefCell<Vec<Rc<Group>>> = const { RefCell::new(Vec::new()) };
        }
        GROUPS.with_borrow_mut(|groups| {
            let is_same = |group: &&Rc<Self>| world.compare(&group.communicator) == CommunicatorRelation::Congruent;
            if let Some(group) = groups.iter().find(is_same) {
                return group.clone();
            }
            let (rank, size) = (world.rank() as usize, world.size() as usize);
            let group = Rc::new(Self {
                communicator: world.duplicate(),
                rank,
                size,
                calls: Cell::new(0),
                traffic: Cell::default(),
            });
            // Freeing a communicator after MPI has been finalized would abort.
            std::mem::forget(group.clone());
            groups.push(group.clone());
            group
        })
    }

    /// Runs a collective call. `what` describes it, and must be the same on all ranks.
    pub fn call<R>(&self, what: String, work: impl FnOnce(&mut Call<'_>) -> Result<R>) -> Result<R> {
        self.calls.set(self.calls.get() + 1);
        let mut call = Call { group: self, number: self.calls.get(), what, has_ended: false };
        match work(&mut call) {
            Err(error) if call.has_ended => Err(error),
            Err(error) => Err(call.round("the end", Err(&error)).err().unwrap_or(error)),
            Ok(result) => call.round("the end", Ok(0)).map(|_| result),
        }
    }

    pub fn count(&self, bytes: usize, collectives: u64) {
        let old = self.traffic.get();
        self.traffic.set(Traffic { bytes: old.bytes + bytes as u64, collectives: old.collectives + collectives });
    }

    /// The same number of words from each rank, one rank after the other.
    fn gather_words(&self, own: &[u64]) -> Vec<u64> {
        let mut all = vec![0; own.len() * self.size];
        self.communicator.all_gather_into(own, &mut all[..]);
        self.count(size_of_val(own) * (self.size - 1), 1);
        all
    }

    /// The bytes of each rank, whose lengths all know. They must be under 2 GiB together.
    fn gather_bytes(&self, own: &[u8], lens: &[usize]) -> Vec<Vec<u8>> {
        let counts: Vec<i32> = lens.iter().map(|&len| len as i32).collect();
        let starts: Vec<i32> = counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
        let mut all = vec![0u8; lens.iter().sum()];
        if !all.is_empty() {
            self.communicator.all_gather_varcount_into(own, &mut PartitionMut::new(&mut all[..], counts, &starts[..]));
            self.count(own.len() * (self.size - 1), 1);
        }
        starts.iter().zip(lens).map(|(&start, &len)| all[start as usize..][..len].to_vec()).collect()
    }

    fn gather_texts(&self, own: &str) -> Vec<String> {
        let own = &own.as_bytes()[..own.floor_char_boundary(MAX_TEXT_BYTES)];
        let lens: Vec<_> = self.gather_words(&[own.len() as u64]).into_iter().map(|len| len as usize).collect();
        self.gather_bytes(own, &lens).iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect()
    }
}

/// One collective call, as one rank sees it.
pub struct Call<'a> {
    pub group: &'a Group,
    /// The same on all ranks, and new for each call.
    pub number: u64,
    what: String,
    /// Whether all ranks have learnt of an error.
    has_ended: bool,
}

impl Call<'_> {
    /// Returns a number from each rank, if all are at this step of this call and none has failed.
    pub fn round(&mut self, step: &str, own: Result<usize, &Error>) -> Result<Vec<usize>> {
        let kind = |error: &Error| KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0);
        let fingerprint = FxBuildHasher.hash_one((&self.what, step));
        let header = [fingerprint, own.is_err().into(), own.unwrap_or_else(kind) as u64];
        let words = self.group.gather_words(&header);
        let (headers, _) = words.as_chunks::<3>();
        let failed = headers.iter().position(|[_, has_failed, _]| *has_failed != 0);
        let differing = headers.iter().position(|[other, ..]| *other != headers[0][0]);
        self.has_ended = failed.or(differing).is_some();
        match (failed, differing) {
            (Some(rank), _) => {
                let message =
                    self.group.gather_texts(&own.err().map(Error::to_string).unwrap_or_default()).swap_remove(rank);
                let kind = KINDS.get(headers[rank][2] as usize).copied().unwrap_or(ErrorKind::Internal);
                Err(Error::new(kind, format!("rank {rank}: {message}")))
            }
            (None, Some(rank)) => {
                let calls = self.group.gather_texts(&self.what);
                Err(error!(
                    InvalidArgument,
                    "the ranks disagree: rank {rank} calls {}, and rank 0 calls {}", calls[rank], calls[0]
                ))
            }
            (None, None) => Ok(headers.iter().map(|&[.., number]| number as usize).collect()),
        }
    }

    /// A few values from each rank.
    pub fn gather<T: DeviceType>(&mut self, own: &[T]) -> Result<Vec<Vec<T>>> {
        let lens = self.round("gather", Ok(own.len()))?;
        let bytes: Vec<_> = lens.iter().map(|len| len * size::<T>()).collect();
        check_message(bytes.iter().sum())?;
        let all = self.group.gather_bytes(&to_bytes(own), &bytes);
        all.iter().zip(lens).map(|(bytes, len)| from_bytes(bytes, len)).collect()
    }

    /// The values of the ranks that have one, in their order.
    pub fn gather_some<T: DeviceType>(&mut self, own: Option<T>) -> Result<Vec<T>> {
        self.gather(own.as_slice()).map(|all| all.concat())
    }

    /// Sends one value to each rank, and returns one from each.
    pub fn deal<T: DeviceType>(&mut self, for_each: &[T]) -> Result<Vec<T>> {
        let sent = to_bytes(for_each);
        check_message(sent.len())?;
        let mut received = vec![0u8; sent.len()];
        self.round("deal", Ok(0))?;
        if !sent.is_empty() {
            self.group.communicator.all_to_all_into(&sent[..], &mut received[..]);
            self.group.count(sent.len() - size::<T>(), 1);
        }
        from_bytes(&received, self.group.size)
    }

    /// Replaces each number with its sum over the ranks, all of which must have as many.
    pub fn sum(&mut self, numbers: &mut [u64]) -> Result<()> {
        let mut own = vec![0; numbers.len().min(MAX_SUMMED)];
        self.round("sum", Ok(0))?;
        for part in numbers.chunks_mut(MAX_SUMMED) {
            let own = &mut own[..part.len()];
            own.copy_from_slice(part);
            self.group.communicator.all_reduce_into(&own[..], part, SystemOperation::sum());
            // About what MPI's own algorithms send for long arrays.
            self.group.count(2 * size_of_val(own), 1);
        }
        Ok(())
    }
}

fn check_message(bytes: usize) -> Result<()> {
    let fits = i32::try_from(bytes).is_ok();
    fits.then_some(())
        .ok_or_else(|| error!(Unsupported, "one element from each rank makes {bytes} bytes, and the limit is 2 GiB"))
}
