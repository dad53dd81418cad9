//! Finds where to cut each rank's sorted piece, so that every rank gets exactly as many elements as it had.
//!
//! Equal keys are ordered by their rank and their index, so no two elements tie. For each cut, each rank keeps a window
//! of the places where it could be. A step picks the weighted median of the windows' middles, counts the elements before that
//! pivot, and so rules out at least a quarter of all that is in the windows (Saukas and Song's selection). All cuts are sought at
//! once, and rank `r` picks the pivots for the cut at the start of its own piece.

use std::cmp::Ordering;
use std::ops::Range;

use ka::{Array, DeviceType, Op, Result, op};
use ka_core::ensure;

use crate::group::Call;

/// An element, with where it is and how many it stands for.
#[ka::device]
#[derive(Clone, Copy)]
struct Pivot<T> {
    key: T,
    rank: usize,
    index: usize,
    weight: usize,
}

/// The search for one cut.
struct Search {
    /// How many elements of all ranks must come before it.
    target: usize,
    window: Range<usize>,
    /// The sums of all ranks' windows.
    total: Range<usize>,
}

impl Search {
    fn cut(&self) -> Option<usize> {
        let ends = [(self.total.start, self.window.start), (self.total.end, self.window.end)];
        ends.into_iter().find(|&(total, _)| total == self.target).map(|(_, own)| own)
    }
}

/// The part of this rank's sorted keys that goes to each rank. `starts` has where each rank's share starts in the whole, and
/// then the length.
pub fn parts<T: DeviceType>(
    call: &mut Call<'_>,
    sorted: &Array<T>,
    starts: &[usize],
    compare: &Op<'_, (T, T), Ordering>,
) -> Result<Vec<Range<usize>>> {
    let rank = call.group.rank;
    let (&len, targets) = starts.split_last().expect("there is a rank");
    let mut searches: Vec<_> =
        targets.iter().map(|&target| Search { target, window: 0..sorted.len(), total: 0..len }).collect();
    while searches.iter().any(|search| search.cut().is_none()) {
        let candidates = call.deal(&middles(sorted, &searches, rank)?)?;
        let own = weighted_median(sorted, candidates.into_iter().flatten().collect(), compare)?;
        let pivots = call.gather(&[own])?.concat();
        let places = places(sorted, &pivots, rank, compare)?;
        // A comparator that contradicts itself could put a place outside its window.
        let inside = |(search, place): (&Search, usize)| place.clamp(search.window.start, search.window.end);
        let places: Vec<usize> = searches.iter().zip(places).map(inside).collect();
        let mut totals: Vec<u64> = places.iter().map(|&place| place as u64).collect();
        call.sum(&mut totals)?;
        for (((search, pivot), place), total) in searches.iter_mut().zip(pivots).zip(places).zip(totals) {
            match (pivot, total as usize) {
                (None, _) => {}
                (Some(pivot), total) if total < search.target => {
                    search.window.start = place + usize::from(pivot.rank == rank);
                    search.total.start = total + 1;
                }
                (Some(_), total) => (search.window.end, search.total.end) = (place, total),
            }
        }
    }
    let cuts: Vec<usize> = searches.iter().filter_map(Search::cut).chain([sorted.len()]).collect();
    ensure!(cuts.is_sorted(), InvalidArgument, "the comparator is not a total order, so the ranks' parts overlap");
    Ok(cuts.windows(2).map(|ends| ends[0]..ends[1]).collect())
}

/// This rank's candidate for each cut that is still sought.
fn middles<T: DeviceType>(sorted: &Array<T>, searches: &[Search], rank: usize) -> Result<Vec<Option<Pivot<T>>>> {
    let open = |search: &Search| [search.window.start, if search.cut().is_none() { search.window.len() } else { 0 }];
    let windows = Array::from_slice(sorted.device(), &searches.iter().map(open).collect::<Vec<_>>())?;
    let middle = op!(|[start, weight]: [usize; 2]| {
        let index = start + weight / 2;
        (weight > 0).then(|| Pivot { key: sorted[index], rank, index, weight })
    });
    windows.map(middle).to_vec()
}

/// The candidates are in the order of their ranks, which a stable sort keeps among equal keys.
fn weighted_median<T: DeviceType>(
    sorted: &Array<T>,
    candidates: Vec<Pivot<T>>,
    compare: &Op<'_, (T, T), Ordering>,
) -> Result<Option<Pivot<T>>> {
    if candidates.len() < 2 {
        return Ok(candidates.first().copied());
    }
    // Counting what precedes each takes one launch, and compiles no second sort.
    let all = Array::from_slice(sorted.device(), &candidates)?;
    let compare = compare.clone();
    let weight_before = op!(|own: Pivot<T>| {
        let precedes = |other: &&Pivot<T>| (compare)(other.key, own.key).then(other.rank.cmp(&own.rank)).is_lt();
        all.iter().filter(precedes).map(|other| other.weight as u64).sum::<u64>()
    });
    let whole: u64 = candidates.iter().map(|candidate| candidate.weight as u64).sum();
    let larger_side = |(before, own): &(u64, Pivot<T>)| (*before).max(whole.saturating_sub(before + own.weight as u64));
    Ok(all.map(weight_before).to_vec()?.into_iter().zip(candidates).min_by_key(larger_side).map(|(_, pivot)| pivot))
}

/// How many of this rank's keys come before each pivot.
fn places<T: DeviceType>(
    sorted: &Array<T>,
    pivots: &[Option<Pivot<T>>],
    rank: usize,
    compare: &Op<'_, (T, T), Ordering>,
) -> Result<Vec<usize>> {
    let compare = compare.clone();
    let place = op!(|pivot: Option<Pivot<T>>| match pivot {
        None => 0,
        Some(pivot) if pivot.rank == rank => pivot.index,
        Some(pivot) => sorted.partition_point(|&key| (compare)(key, pivot.key).then(rank.cmp(&pivot.rank)).is_lt()),
    });
    Array::from_slice(sorted.device(), pivots)?.map(place).to_vec()
}
