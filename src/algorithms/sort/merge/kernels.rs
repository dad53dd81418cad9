//! The kernels of the merge sort. Each invocation finds its share of a merge by Green, McColl and
//! Bader's merge path, and merges that alone.
//!
//! With an inconsistent comparator, the shares may overlap or leave gaps. Every merge checks that
//! they meet, and otherwise leaves its elements as they were, so none is ever lost.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::algorithms::IndexType;
use crate::algorithms::tile::{Items, Prefetch, for_each_inside, load, load_tile};
use crate::lang::intrinsics::{cast, prefetch};
use crate::lang::*;
use crate::{DeviceType, device, kernel};

#[device]
#[derive(Clone, Copy)]
pub struct Plan {
    /// The elements of an invocation. An odd number spreads them over the banks of shared memory.
    pub items: usize,
    pub descending: bool,
    pub prefetch: Prefetch,
}

#[device]
impl Plan {
    fn precedes<T>(self, a: T, b: T, compare: &impl Fn(T, T) -> Ordering) -> bool {
        if self.descending { compare(b, a) } else { compare(a, b) }.is_lt()
    }
}

/// How many of the first `diagonal` merged elements come from `left`.
///
/// # Safety
/// `diagonal` must be at most the sum of the lengths.
#[device(unchecked)]
unsafe fn merge_path<T: Copy>(left: &[T], right: &[T], diagonal: usize, precedes: &impl Fn(T, T) -> bool) -> usize {
    let (mut low, mut high) = (diagonal.saturating_sub(right.len()), diagonal.min(left.len()));
    while low < high {
        let middle = low + (high - low) / 2;
        if precedes(right[diagonal - 1 - middle], left[middle]) { high = middle } else { low = middle + 1 }
    }
    low
}

/// Merges the runs `start..middle` and `middle..end` of a tile, from place `first` on. Returns the
/// items, and whether they end where the next invocation's start. It has one barrier, after which
/// the tile may be written.
///
/// # Safety
/// The places must be in order, and the tile must have `items` more elements after the last. A later
/// invocation must take the rest of the merge.
#[device(unchecked)]
unsafe fn merge_share<T: Copy>(
    tile: &[T],
    [start, middle, end]: [usize; 3],
    first: usize,
    items: usize,
    precedes: &impl Fn(T, T) -> bool,
) -> (Items<T>, bool) {
    let splits = shared_uninit_slice::<u32>(group_size() / subgroup_size());
    let split = merge_path(&tile[start..middle], &tile[middle..end], first - start, precedes);
    if lane_index() == 0 {
        splits[subgroup_index()] = split as u32;
    }
    let (mut left, mut right) = (start + split, middle + (first - start - split));
    let (mut a, mut b) = (tile[left], tile[right]);
    let mut own = [a; _];
    #[unroll]
    for own in &mut own[..items] {
        let takes_right = right < end && (left >= middle || precedes(b, a));
        *own = if takes_right { b } else { a };
        (left, right) = if takes_right { (left, right + 1) } else { (left + 1, right) };
        let next = tile[if takes_right { right } else { left }];
        (a, b) = if takes_right { (a, next) } else { (next, b) };
    }
    barrier();
    let (beside, is_last) = (subgroup_shuffle(split as u32, lane_index() + 1), lane_index() + 1 == subgroup_size());
    (own, first + items >= end || (left - start) as u32 == if is_last { splits[subgroup_index() + 1] } else { beside })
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
/// `to` may be `from`.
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
    #[specialize] plan: Plan,
) {
    let ([teams, team], [own_team, member], items) = (group_shape(), local_position(), plan.items);
    let ([row, _], [_, index], size) = (global_position(), group_position(), team * items);
    let (base, count) = (row.min(rows - 1) * len + index * size, size.min(len - index * size));
    let precedes = |a, b| plan.precedes(a, b, &compare);
    let all = shared_uninit_slice::<T>(teams * size + items + 1);
    let is_broken = &shared_slice::<AtomicU32>(teams)[own_team];

    // Neighbouring invocations load neighbouring elements, and then each takes consecutive ones.
    let (striped, first) = (|item: usize| item * team + member, member * items);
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
            let (low, high) = (2 * pair + round % 2, 2 * pair + round % 2 + 1);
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
        let (own, meets) = merge_share(tile, places, first.min(count), items, &precedes);
        if !meets {
            is_broken.store(1, Relaxed);
        }
        put(tile, first, own, items);
        barrier();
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

/// One tile of the result of merging two runs of a row.
#[device]
#[derive(Clone, Copy)]
struct Share {
    /// Where the runs start in the array.
    start: usize,
    lens: [usize; 2],
    /// The tile's place in the merged run.
    diagonal: usize,
    count: usize,
}

/// # Safety
/// The row must have this tile. `width`, the tiles of a run, must be a power of two.
#[device(unchecked)]
unsafe fn share([row, tile]: [usize; 2], len: usize, width: usize, size: usize) -> Share {
    let (into_pair, left) = (tile & (2 * width - 1), len - tile * size);
    let (diagonal, run) = (into_pair * size, width * size);
    let lens = [run.min(diagonal + left), run.min((diagonal + left).saturating_sub(run))];
    Share { start: row * len + tile * size - diagonal, lens, diagonal, count: size.min(left) }
}

/// Whether a tile can take the elements `first..last` of the left run, and the rest from the right.
///
/// # Safety
/// The share must be from [`share`].
#[device(unchecked)]
unsafe fn is_possible(Share { lens, diagonal, count, .. }: Share, [first, last]: [usize; 2]) -> bool {
    first <= last && last <= lens[0] && last - first <= count && first <= diagonal && diagonal + count - last <= lens[1]
}

/// Finds each tile's part of the left run. It sets a row's `broken` to `pass` if they do not meet.
/// A workgroup's last invocation only finds where the tile before it ends.
///
/// # Safety
/// The workgroups must cover the rows and their tiles in that way. `splits` must have an element for
/// each tile, and `broken` one for each row.
#[kernel(unchecked)]
pub unsafe fn partition<T: DeviceType, I: IndexType>(
    #[constant] from: &[T],
    [len, width]: [usize; 2],
    pass: u32,
    compare: impl Fn(T, T) -> Ordering,
    splits: &mut [[I; 2]],
    broken: &[AtomicU32],
    #[specialize] (plan, size): (Plan, usize),
) {
    let ([row, group], local, tiles) = (group_position(), local_index(), len.div_ceil(size));
    let tile = group * (group_size() - 1) + local;
    let share @ Share { start, lens, diagonal, count } = share([row, tile.min(tiles - 1)], len, width, size);
    let (left, right) = (&from[start..][..lens[0]], &from[start + lens[0]..][..lens[1]]);
    let firsts = shared_uninit_slice::<I>(group_size());
    firsts[local] = cast(merge_path(left, right, diagonal, &|a, b| plan.precedes(a, b, &compare)));
    barrier();
    if tile < tiles && local + 1 < group_size() {
        let ends =
            [firsts[local], if diagonal + count < lens[0] + lens[1] { firsts[local + 1] } else { cast(lens[0]) }];
        splits[row * tiles + tile] = ends;
        if !is_possible(share, ends.map(cast)) {
            broken[row].store(pass, Relaxed);
        }
    }
}

/// Merges pairs of runs, with a workgroup for each tile of the result.
///
/// # Safety
/// There must be a workgroup for each row and tile, after a [`partition`] with the same arguments.
/// `to` must be as long as `from`.
#[kernel(unchecked)]
pub unsafe fn merge_tiles<T: DeviceType>(
    #[constant] from: &[T],
    [len, width]: [usize; 2],
    pass: u32,
    compare: impl Fn(T, T) -> Ordering,
    #[constant] splits: &[[usize; 2]],
    #[constant] broken: &[u32],
    to: &mut [T],
    #[specialize] plan: Plan,
) {
    let (items, size, [row, index]) = (plan.items, group_size() * plan.items, group_position());
    let sources = |ahead: usize| {
        let share @ Share { start, lens, diagonal, count } = share([row, index + ahead], len, width, size);
        // After a fault, the splits mean nothing. Without them, the runs stay one after the other.
        let ends = splits[group_index() + ahead];
        let is_sound = (broken[row] != pass) & is_possible(share, ends);
        let [first, last] = if is_sound { ends } else { [diagonal.min(lens[0]), (diagonal + count).min(lens[0])] };
        (share, [last - first, start + first, start + lens[0] + diagonal - last])
    };
    let (Share { start, diagonal, count, .. }, [middle, left, right]) = sources(0);
    let source = |place: usize| from[if place < middle { left + place } else { right + place }];

    let (tile, is_broken) = (shared_uninit_slice::<T>(size + items + 1), &shared_uninit::<AtomicU32, 1>()[0]);
    let striped = |item: usize| item * group_size() + local_index();
    let loaded = load_tile(items, [count, size], striped, source);
    let Prefetch { ahead, stride } = plan.prefetch;
    if ahead > 0 && index + ahead + 1 < grid_shape::<2>()[1] {
        let (_, [middle, left, right]) = sources(ahead);
        #[unroll]
        for step in 0..items.div_ceil(stride) {
            let place = (striped(step) * stride).min(size - 1);
            prefetch(from, place + if place < middle { left } else { right });
        }
    }
    #[unroll]
    for item in 0..items {
        tile[striped(item)] = loaded[item];
    }
    if local_index() <= items {
        tile[size + local_index()] = loaded[0];
    }
    if local_index() == 0 {
        is_broken.store(0, Relaxed);
    }
    barrier();
    let first = local_index() * items;
    let (own, meets) =
        merge_share(tile, [0, middle, count], first.min(count), items, &|a, b| plan.precedes(a, b, &compare));
    if !meets {
        is_broken.store(1, Relaxed);
    }
    put(tile, first, own, items);
    barrier();

    let base = start + diagonal;
    if is_broken.load(Relaxed) == 0 {
        for_each_inside(items, [count, size], striped, |_, place| to[base + place] = tile[place]);
    } else {
        for place in (local_index()..count).step_by(group_size()) {
            to[base + place] = source(place);
        }
    }
}
