//! Merging and sorting within a tile. Each invocation finds its share of a merge by Green, McColl
//! and Bader's merge path, and merges that alone.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::algorithms::tile::{Items, for_each_inside, load, load_tile};
use crate::lang::*;
use crate::{DeviceType, device, kernel};

/// The choices that the kernels of a merge sort are compiled for.
#[device]
#[derive(Clone, Copy)]
pub struct MergeVariant {
    /// The elements of an invocation. An odd number spreads them over the banks of shared memory.
    pub items: usize,
    pub descending: bool,
}

#[device]
impl MergeVariant {
    pub fn precedes<T>(self, a: T, b: T, compare: &impl Fn(T, T) -> Ordering) -> bool {
        if self.descending { compare(b, a) } else { compare(a, b) }.is_lt()
    }
}

/// How many of the first `diagonal` merged elements come from `left`.
///
/// # Safety
/// `diagonal` must be at most the sum of the lengths.
#[device(unchecked)]
unsafe fn merge_path<T: Copy>(left: &[T], right: &[T], diagonal: usize, precedes: &impl Fn(T, T) -> bool) -> usize {
    let mut low = diagonal.saturating_sub(right.len());
    let mut high = diagonal.min(left.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if precedes(right[diagonal - 1 - middle], left[middle]) { high = middle } else { low = middle + 1 }
    }
    low
}

/// Merges `start..middle` and `middle..end` of a tile in place, with `items` results from `place`
/// on for each invocation. Each side may start with a run of `leads` elements; those two are merged
/// apart, and come first. Sets `is_broken` unless the items end where the next invocation's start.
///
/// # Safety
/// The places must be in order, the leading runs must fit, and the tile must have `items` more
/// elements after the last. Each invocation's items must fit too, and together cover the merge.
#[device(unchecked)]
pub unsafe fn merge_in_tile<T: Copy>(
    tile: &mut [T],
    [start, middle, end]: [usize; 3],
    leads: [usize; 2],
    [place, items]: [usize; 2],
    is_broken: &AtomicU32,
    precedes: &impl Fn(T, T) -> bool,
) {
    let splits = shared_uninit_slice::<u32>(group_size() / subgroup_size());
    let first = place.min(end);
    let cuts = [start + leads[0], middle + leads[1]];
    let leading = (leads[0] + leads[1]).saturating_sub(first - start);
    let (lows, highs) = if leading > 0 { ([start, middle], cuts) } else { (cuts, [middle, end]) };
    let diagonal = first - lows[0] - (lows[1] - middle);
    let split = lows[0] - start + merge_path(&tile[lows[0]..highs[0]], &tile[lows[1]..highs[1]], diagonal, precedes);
    if lane_index() == 0 {
        splits[subgroup_index()] = split as u32;
    }
    let mut left = start + split;
    let mut right = middle + (first - start - split);
    let mut a = tile[left];
    let mut b = tile[right];
    let mut own: Items<T> = [a; _];
    #[unroll]
    for item in 0..items {
        let ends = if item < leading { cuts } else { [middle, end] };
        let takes_right = right < ends[1] && (left >= ends[0] || precedes(b, a));
        own[item] = if takes_right { b } else { a };
        (left, right) = if takes_right { (left, right + 1) } else { (left + 1, right) };
        let next = tile[if takes_right { right } else { left }];
        (a, b) = if takes_right { (a, next) } else { (next, b) };
    }
    barrier();
    let beside = subgroup_shuffle(split as u32, lane_index() + 1);
    let is_last = lane_index() + 1 == subgroup_size();
    if first + items < end && (left - start) as u32 != if is_last { splits[subgroup_index() + 1] } else { beside } {
        is_broken.store(1, Relaxed);
    }
    put(tile, place, own, items);
    barrier();
}

/// Writes an invocation's items to their consecutive places in a tile.
///
/// # Safety
/// The tile must have room for all of them.
#[device(unchecked)]
unsafe fn put<T: Copy>(tile: &mut [T], first: usize, own: Items<T>, items: usize) {
    #[unroll]
    for item in 0..items {
        tile[first + item] = own[item];
    }
}

/// Sorts tiles. A workgroup of the shape `[rows, team]` takes a tile from each of so many rows.
/// `to` may be `from`. It also clears the word that the later passes keep for each row, if there are any.
///
/// # Safety
/// Both arrays must have `rows` rows of `len`, the workgroups must cover them with no empty tile,
/// and `team` must be a power of two.
#[kernel(unchecked)]
pub unsafe fn sort_tiles<T: DeviceType>(
    from: &[T],
    [rows, len]: [usize; 2],
    compare: impl Fn(T, T) -> Ordering,
    to: &mut [T],
    row_words: &mut [u32],
    #[specialize] variant: MergeVariant,
) {
    let [teams, team] = group_shape();
    let [own_team, member] = local_position();
    let items = variant.items;
    let [row, _] = global_position();
    let [_, index] = group_position();
    let size = team * items;
    let base = row.min(rows - 1) * len + index * size;
    let count = size.min(len - index * size);
    let precedes = |a, b| variant.precedes(a, b, &compare);
    let all = shared_uninit_slice::<T>(teams * size + items + 1);
    let is_broken = &shared_slice::<AtomicU32>(teams)[own_team];

    if index == 0
        && member == 0
        && let Some(word) = row_words.get_mut(row)
    {
        *word = 0;
    }

    // Neighbouring invocations load neighbouring elements, and then each takes consecutive ones.
    let striped = |item: usize| item * team + member;
    let first = member * items;
    let loaded = load_tile(items, [count, size], striped, |place| from[base + place]);
    if local_index() <= items {
        all[teams * size + local_index()] = loaded[0];
    }
    let tile = &mut all[own_team * size..];
    #[unroll]
    for item in 0..items {
        tile[striped(item)] = loaded[item];
    }
    barrier();
    let mut own = load(items, |item| tile[first + item]);

    // Odd-even transposition is stable, as it only swaps neighbours.
    let held = count.saturating_sub(first);
    #[unroll]
    for round in 0..items {
        #[unroll]
        for pair in 0..(items - round % 2) / 2 {
            let low = 2 * pair + round % 2;
            let high = 2 * pair + round % 2 + 1;
            let swaps = high < held && precedes(own[high], own[low]);
            (own[low], own[high]) = if swaps { (own[high], own[low]) } else { (own[low], own[high]) };
        }
    }

    put(tile, first, own, items);
    barrier();
    let mut width = 1;
    while width < team && width * items < count {
        let start = (member - (member & (2 * width - 1))) * items;
        let places = [start, start + width * items, start + 2 * width * items].map(|place| place.min(count));
        merge_in_tile(tile, places, [0, 0], [first, items], is_broken, &precedes);
        width *= 2;
    }

    if row < rows {
        if is_broken.load(Relaxed) == 0 {
            for_each_inside(items, [count, size], striped, |_, place| to[base + place] = tile[place]);
        } else {
            for place in (member..count).step_by(team) {
                to[base + place] = from[base + place];
            }
        }
    }
}
