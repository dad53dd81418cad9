//! Moves many elements between ranks, in messages of bounded size.

use std::ops::Range;

use ka::__private::companion::{download, from_bytes, size, upload};
use ka::{Array, DeviceType, Lazy, Result};
use mpi::request::scope;
use mpi::traits::*;

use crate::group::Call;

/// The most bytes of a message. A rank stages two in each direction.
const MESSAGE_BYTES: usize = 32 << 20;

/// For each rank, which of this one's elements go there, and which places are filled from there.
pub struct Plan {
    pub sends: Vec<Range<usize>>,
    pub receives: Vec<Range<usize>>,
}

impl Plan {
    /// For ranks that hold some global indices, and want some others.
    pub fn new(call: &Call<'_>, held: impl Fn(usize) -> Range<usize>, wanted: impl Fn(usize) -> Range<usize>) -> Self {
        // The part of `own` that is in `other`, from the start of `own`.
        let common = |own: &Range<usize>, other: Range<usize>| {
            let place = |index: usize| index.clamp(own.start, own.end) - own.start;
            place(other.start)..place(other.end)
        };
        let (own_held, own_wanted) = (held(call.group.rank), wanted(call.group.rank));
        Self {
            sends: (0..call.group.size).map(|rank| common(&own_held, wanted(rank))).collect(),
            receives: (0..call.group.size).map(|rank| common(&own_wanted, held(rank))).collect(),
        }
    }

    /// Between two arrays. What stays on this rank is copied on its device.
    pub fn run<T: DeviceType, const N: usize, const M: usize>(
        &self,
        call: &mut Call<'_>,
        from: &Lazy<'_, T, N>,
        to: &mut Array<T, M>,
    ) -> Result<()> {
        let rank = call.group.rank;
        let len = to.len();
        let kept = from.clone().reshape(from.len())?.slice(self.sends[rank].clone())?;
        to.view_mut().reshape(len)?.slice_mut(self.receives[rank].clone())?.copy_from(&kept)?;
        self.run_between::<T>(
            call,
            |range, bytes| download(from, range, bytes),
            |range, bytes| upload(to, range, bytes),
        )
    }

    /// Moves what goes to other ranks. While one message travels each way, the next is read and the last is written.
    ///
    /// In step `s` a rank sends to the one `s` places on, so each message finds its receiver ready. After a failure it still
    /// sends and receives them all, since the others are waiting.
    pub fn run_between<T: DeviceType>(
        &self,
        call: &mut Call<'_>,
        mut read: impl FnMut(Range<usize>, &mut [u8]) -> Result<()>,
        mut write: impl FnMut(Range<usize>, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let group = call.group;
        let unit = size::<T>();
        let turns = self.turns(call, MESSAGE_BYTES / unit.max(1));
        let buffers = |part: fn(&Turn) -> usize| {
            let bytes = turns.iter().map(part).max().unwrap_or(0) * unit;
            Result::Ok([from_bytes::<u8>(&[], bytes)?, from_bytes(&[], if turns.len() > 1 { bytes } else { 0 })?])
        };
        let [mut sending, mut next] = buffers(|turn| turn.sent.len())?;
        let [mut receiving, mut last] = buffers(|turn| turn.received.len())?;
        let mut read = |turn: &Turn, bytes: &mut [u8]| match turn.sent.len() {
            0 => Ok(()),
            len => read(turn.sent.clone(), &mut bytes[..len * unit]),
        };
        let mut write = |turn: &Turn, bytes: &[u8]| match turn.received.len() {
            0 => Ok(()),
            len => write(turn.received.clone(), &bytes[..len * unit]),
        };
        turns.first().map_or(Ok(()), |first| read(first, &mut sending))?;
        call.round("exchange", Ok(0))?;

        let mut outcome = Ok(());
        for (index, turn) in turns.iter().enumerate() {
            let (outgoing, incoming) =
                (&sending[..turn.sent.len() * unit], &mut receiving[..turn.received.len() * unit]);
            group.count(outgoing.len(), 0);
            scope(|scope| {
                let peer = |rank: usize| group.communicator.process_at_rank(rank as i32);
                let receive = (!incoming.is_empty()).then(|| peer(turn.source).immediate_receive_into(scope, incoming));
                let send = (!outgoing.is_empty()).then(|| peer(turn.destination).immediate_send(scope, outgoing));
                if outcome.is_ok() && index > 0 {
                    outcome = write(&turns[index - 1], &last);
                }
                if let (Ok(()), Some(following)) = (&outcome, turns.get(index + 1)) {
                    outcome = read(following, &mut next);
                }
                [receive, send].into_iter().flatten().for_each(|request| request.wait_without_status());
            });
            std::mem::swap(&mut sending, &mut next);
            std::mem::swap(&mut receiving, &mut last);
        }
        outcome?;
        turns.last().map_or(Ok(()), |turn| write(turn, &last))
    }

    /// The pairs of messages, each with up to `most` elements.
    fn turns(&self, call: &Call<'_>, most: usize) -> Vec<Turn> {
        let (rank, size) = (call.group.rank, call.group.size);
        let most = most.max(1);
        let part = |whole: &Range<usize>, index: usize| {
            let place = |index: usize| whole.end.min(whole.start + index * most);
            place(index)..place(index + 1)
        };
        let step = |step: usize| {
            let (destination, source) = ((rank + step) % size, (rank + size - step) % size);
            let (sent, received) = (&self.sends[destination], &self.receives[source]);
            let turn =
                move |index| Turn { destination, source, sent: part(sent, index), received: part(received, index) };
            (0..sent.len().max(received.len()).div_ceil(most)).map(turn)
        };
        (1..size).flat_map(step).collect()
    }
}

/// A message each way, either of which may be empty.
struct Turn {
    destination: usize,
    source: usize,
    sent: Range<usize>,
    received: Range<usize>,
}
