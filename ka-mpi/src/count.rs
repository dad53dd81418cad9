//! Counts and the greatest elements, which every rank gets whole.

use std::ops::{Range, RangeInclusive};

use ka::__private::companion::unwritten;
use ka::{Array, DeviceType, HistogramElement, IndexType, Integer, Readable, Result, SortKey, Writable, op};
use ka_core::ensure;

use crate::distributed::{Distributed, lazy};
use crate::exchange::Plan;
use crate::group::Call;

impl<T: DeviceType, const N: usize, A: Readable<T, N>> Distributed<T, N, A> {
    fn check_fits<I>(&self, advice: &str) -> Result<()> {
        let len = self.len();
        ensure!(
            size_of::<I>() == 8 || u32::try_from(len).is_ok(),
            InvalidArgument,
            "a `u32` cannot count {len} elements; use {advice}"
        );
        Ok(())
    }

    /// Sums the ranks' counts.
    fn summed<I: IndexType>(&self, call: &mut Call<'_>, own: Array<I>) -> Result<Array<I>> {
        if self.is_alone() {
            return Ok(own);
        }
        let mut counts: Vec<u64> = own.to_vec()?.into_iter().map(|count| count.__to_usize() as u64).collect();
        call.sum(&mut counts)?;
        self.upload(&counts.into_iter().map(|count| I::__from_usize(count as usize)).collect::<Vec<_>>())
    }

    /// How many elements fall in each of some bins of equal width. `high` falls in the last, and NaN and outsiders in none.
    pub fn histogram(&self, range: RangeInclusive<T>, bins: usize) -> Result<Array<u32>>
    where
        T: HistogramElement,
    {
        self.call(format!("`histogram({range:?}, {bins})`"), |call| {
            self.check_fits::<u32>("`histogram_into` with an array of `u64`")?;
            self.summed(call, self.piece().histogram(range, bins)?)
        })
    }

    /// The same with a bin for each element of `out`, which may be of `u64`.
    pub fn histogram_into<I: IndexType>(&self, range: RangeInclusive<T>, out: &mut impl Writable<I, 1>) -> Result<()>
    where
        T: HistogramElement,
    {
        let bins = lazy(out).len();
        let is_beside = lazy(out).device() == self.device();
        let counts = self.call(format!("`histogram_into({range:?})` with {bins} bins"), |call| {
            ensure!(is_beside, InvalidArgument, "the counts and the piece are on different devices");
            self.check_fits::<I>("an array of `u64`")?;
            let mut own = Array::<I>::zeros(self.device(), bins)?;
            self.piece().histogram_into(range, &mut own)?;
            self.summed(call, own)
        })?;
        self.call("the end of `histogram_into`", |_| counts.collect_into(out))
    }

    /// How often each index below `len` occurs. Any other is an error.
    pub fn bincount(&self, len: usize) -> Result<Array<u32>>
    where
        T: Integer,
    {
        self.call(format!("`bincount({len})`"), |call| {
            self.check_fits::<u32>("`histogram_into` with an array of `u64`")?;
            self.summed(call, self.piece().bincount(len)?)
        })
    }

    /// The `k` greatest elements, from the greatest down, and their row-major indices in the whole array. Of equals the
    /// first comes first.
    pub fn top_k(&self, k: usize) -> Result<(Array<T>, Array<u32>)>
    where
        T: SortKey,
    {
        self.call(format!("`top_k({k})`"), |call| {
            self.check_fits::<u32>("`top_k_u64`")?;
            if self.is_alone() {
                return self.piece().top_k(k);
            }
            let (values, indices) = self.greatest(call, k)?;
            Ok((values, indices.map(op!(|index| index as u32)).collect()?))
        })
    }

    /// The same for any number of elements.
    pub fn top_k_u64(&self, k: usize) -> Result<(Array<T>, Array<u64>)>
    where
        T: SortKey,
    {
        self.call(format!("`top_k_u64({k})`"), |call| self.greatest(call, k))
    }

    /// Candidates meet in a tree, so no rank holds more than `2 k`. The winners go back down it.
    fn greatest(&self, call: &mut Call<'_>, k: usize) -> Result<(Array<T>, Array<u64>)>
    where
        T: SortKey,
    {
        ensure!(k <= self.len(), InvalidArgument, "`top_k` cannot take {k} of {} elements", self.len());
        let (rank, size) = (call.group.rank, call.group.size);
        let held =
            |ranks: Range<usize>| self.split.held(ranks.start).start..self.split.held(ranks.end.min(size) - 1).end;
        let candidates = |first: usize, ranks: usize| held(first..first + ranks).len().min(k);
        let start = held(rank..rank + 1).start as u64;
        let (values, indices) = self.piece().top_k_u64(candidates(rank, 1))?;
        let mut best = values.zip(indices.map(op!(|index| start + index))).collect()?;

        let distances: Vec<usize> = (0..size.next_power_of_two().ilog2()).map(|level| 1 << level).collect();
        let is_parent = |distance: usize| rank % (2 * distance) == 0 && rank + distance < size;
        let is_child = |distance: usize| rank % (2 * distance) == distance;
        for &distance in &distances {
            let to = is_child(distance).then(|| rank - distance);
            let from = is_parent(distance).then(|| (rank + distance, candidates(rank + distance, distance)));
            if let Some(received) = pass(call, &best, to, from)? {
                let both = Array::concat([&best, &received])?;
                let (_, places) =
                    lazy(&both.map(op!(|(value, _): (T, u64)| value))).top_k_u64(candidates(rank, 2 * distance))?;
                best = places.map(op!(|place| both[place as usize])).collect()?;
            }
        }
        for &distance in distances.iter().rev() {
            let to = is_parent(distance).then_some(rank + distance);
            best = pass(call, &best, to, is_child(distance).then(|| (rank - distance, k)))?.unwrap_or(best);
        }
        Ok((
            best.map(op!(|(value, _): (T, u64)| value)).collect()?,
            best.map(op!(|(_, index): (T, u64)| index)).collect()?,
        ))
    }
}

/// Sends a whole array to one rank, or receives so many elements from one.
fn pass<T: DeviceType>(
    call: &mut Call<'_>,
    own: &Array<T>,
    to: Option<usize>,
    from: Option<(usize, usize)>,
) -> Result<Option<Array<T>>> {
    let len = from.map_or(0, |(_, len)| len);
    let only = |peer: Option<usize>, len: usize| {
        (0..call.group.size).map(|rank| 0..if peer == Some(rank) { len } else { 0 }).collect()
    };
    let plan = Plan { sends: only(to, own.len()), receives: only(from.map(|(rank, _)| rank), len) };
    let mut received = unwritten(own.device(), [len])?;
    plan.run(call, &lazy(own), &mut received)?;
    Ok(from.map(|_| received))
}
