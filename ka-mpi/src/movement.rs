//! Moves rows: to and from one rank's host, between the ranks, and into halos.

use std::ops::Range;

use ka::__private::companion::{download, from_bytes, read_bytes, unwritten, upload, write_bytes};
use ka::{Array, Device, DeviceType, Readable, Result};
use ka_core::{ensure, error};
use mpi::Rank;
use mpi::traits::Communicator;

use crate::distributed::{Distributed, Split, describe};
use crate::exchange::Plan;
use crate::group::{Call, Group};

fn check_root(call: &Call<'_>, root: Rank) -> Result<usize> {
    let size = call.group.size;
    let valid = usize::try_from(root).ok().filter(|&root| root < size);
    valid.ok_or_else(|| error!(InvalidArgument, "the root is rank {root}, and there are {size} ranks"))
}

/// A rank's part of some rows, where the first ranks take what is left over.
fn even_share(rows: usize, ranks: usize, rank: usize) -> Range<usize> {
    let start = |rank: usize| rank * (rows / ranks) + rank.min(rows % ranks);
    start(rank)..start(rank + 1)
}

impl<T: DeviceType> Distributed<T> {
    /// Shares the root's values evenly among the ranks. Only the root's `values` are read, and the others pass `None`.
    pub fn scatter(world: &impl Communicator, device: &Device, root: Rank, values: Option<&[T]>) -> Result<Self> {
        let group = Group::of(world);
        group.call(format!("`scatter({root})` of {}", describe::<T>()), |call| {
            let root = check_root(call, root)?;
            ensure!(values.is_some() || group.rank != root, InvalidArgument, "the root of a `scatter` has no values");
            let values = values.unwrap_or_default();
            let len = call.round("length", Ok(values.len()))?[root];
            let share = |rank| even_share(len, group.size, rank);
            let plan = Plan::new(call, |rank| 0..if rank == root { len } else { 0 }, share);
            let mut local = match group.rank == root {
                true => Array::from_slice(device, &values[share(root)])?,
                false => unwritten(device, [share(group.rank).len()])?,
            };
            let read = |range: Range<usize>, bytes: &mut [u8]| {
                write_bytes(&values[range], bytes);
                Ok(())
            };
            plan.run_between::<T>(call, read, |range, bytes| upload(&mut local, range, bytes))?;
            device.synchronize()?;
            Split::learn(&group, call, local.shape()).map(|split| Self::from_parts(local, split))
        })
    }
}

impl<T: DeviceType, const N: usize> Distributed<T, N> {
    /// Moves rows until the pieces differ by one at most. Their order stays.
    pub fn rebalance(&mut self) -> Result<()> {
        let Split { group, shape, .. } = &self.split;
        let share = |rank| even_share(shape[0], group.size, rank);
        let is_even = (0..group.size).all(|rank| share(rank) == self.split.rows(rank));
        let moved = self.call("`rebalance`", |call| (!is_even).then(|| self.fetch(call, share)).transpose())?;
        if let Some(local) = moved {
            self.split.starts = (0..group.size).map(|rank| share(rank).start).chain([shape[0]]).collect();
            self.local = local;
        }
        Ok(())
    }
}

impl<T: DeviceType, const N: usize, A: Readable<T, N>> Distributed<T, N, A> {
    /// All the elements in row-major order, in the root's host memory. The other ranks get `None`.
    pub fn gather(&self, root: Rank) -> Result<Option<Vec<T>>> {
        self.call(format!("`gather({root})`"), |call| {
            let root = check_root(call, root)?;
            let piece = self.piece();
            if self.is_alone() {
                return piece.to_vec().map(Some);
            }
            let wanted = |rank| 0..if rank == root { self.len() } else { 0 };
            let plan = Plan::new(call, |rank| self.split.held(rank), wanted);
            let is_root = call.group.rank == root;
            let mut all = from_bytes(&[], wanted(call.group.rank).len())?;
            if is_root {
                piece.copy_to_slice(&mut all[self.split.held(root)])?;
            }
            let write = |range: Range<usize>, bytes: &[u8]| {
                read_bytes(bytes, &mut all[range]);
                Ok(())
            };
            plan.run_between::<T>(call, |range, bytes| download(&piece, range, bytes), write)?;
            Ok(is_root.then_some(all))
        })
    }

    /// The halo exchange: copies of the `width` rows before this rank's piece, and of those after it. They can come from
    /// several ranks. At an end of the array there are fewer.
    pub fn halos(&self, width: usize) -> Result<[Array<T, N>; 2]> {
        let Split { starts, shape, .. } = &self.split;
        self.call(format!("`halos({width})`"), |call| {
            let before = self.fetch(call, |rank| starts[rank].saturating_sub(width)..starts[rank])?;
            let after =
                self.fetch(call, |rank| starts[rank + 1]..starts[rank + 1].saturating_add(width).min(shape[0]))?;
            Ok([before, after])
        })
    }

    /// Copies the rows that this rank wants, given those of any rank.
    fn fetch(&self, call: &mut Call<'_>, rows: impl Fn(usize) -> Range<usize>) -> Result<Array<T, N>> {
        let split = &self.split;
        let mut fetched = unwritten(self.device(), split.shape_of(rows(call.group.rank).len()))?;
        Plan::new(call, |rank| split.held(rank), |rank| split.indices(rows(rank))).run(
            call,
            &self.piece(),
            &mut fetched,
        )?;
        Ok(fetched)
    }
}
