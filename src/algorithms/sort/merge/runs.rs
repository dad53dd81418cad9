//! A pass that merges each four sorted runs into one. It moves half as much memory as two passes over pairs.

use std::array::from_fn;
use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::tiles::{MergeVariant, merge_in_tile};
use crate::algorithms::index::{IndexType, to_index, to_usize};
use crate::algorithms::tile::{for_each_inside, load_tile};
use crate::lang::*;
use crate::{DeviceType, device, kernel};

/// The runs of one merge.
pub const WAYS: usize = 4;

/// A number of elements for each run.
type Split = [usize; WAYS];

/// One tile of a merge's result.
#[device]
#[derive(Clone, Copy)]
struct Share {
    /// Where each run starts in the array. A row's last runs may be short or empty.
    starts: Split,
    lens: Split,
    /// The tile's place in the merged run.
    diagonal: usize,
    count: usize,
}

/// # Safety
/// The row must have this tile. `width`, the tiles of a run, must be a power of two.
#[device(unchecked)]
unsafe fn share([row, tile]: [usize; 2], len: usize, width: usize, size: usize) -> Share {
    let diagonal = (tile & (WAYS * width - 1)) * size;
    let left = len - tile * size;
    let mut starts = [0; WAYS];
    let mut lens = [0; WAYS];
    let mut taken = 0;
    #[unroll]
    for run in 0..WAYS {
        starts[run] = row * len + tile * size - diagonal + taken;
        lens[run] = (width * size).min(diagonal + left - taken);
        taken += lens[run];
    }
    Share { starts, lens, diagonal, count: size.min(left) }
}

/// # Safety
/// The sum must fit.
#[device(unchecked)]
unsafe fn total([a, b, c, d]: Split) -> usize {
    a + b + c + d
}

/// Whether a tile can take the elements `firsts..lasts` of the runs.
///
/// # Safety
/// The share must be from [`share`].
#[device(unchecked)]
unsafe fn is_possible(Share { lens, count, .. }: Share, [firsts, lasts]: [Split; 2]) -> bool {
    let is_inside = |run: usize| (firsts[run] <= lasts[run]) & (lasts[run] <= lens[run]);
    is_inside(0) & is_inside(1) & is_inside(2) & is_inside(3) && total(lasts) - total(firsts) == count
}

/// How many elements of each run come before a tile. Each step probes the middle of what is open in
/// each run. If those middles leave too few before them, the least probe must come before the tile;
/// otherwise the greatest cannot.
///
/// # Safety
/// The share must be from [`share`], for these elements.
#[device(unchecked)]
unsafe fn split<T: Copy>(
    from: &[T],
    share: Share,
    variant: MergeVariant,
    compare: &impl Fn(T, T) -> Ordering,
) -> Split {
    let middles = |lows: Split, highs: Split| -> Split { from_fn(|run| lows[run] + (highs[run] - lows[run]) / 2) };
    let get = |index: usize| from[index.min(from.len() - 1)];
    // All tiles of a merge start from the same probes, so the first steps hit the cache.
    let mut lows = [0; WAYS];
    let mut highs = share.lens;
    let mut probes: [T; WAYS] = from_fn(|run| get(share.starts[run] + highs[run] / 2));
    while lows != highs {
        let probed = middles(lows, highs);
        let rises = total(probed) < share.diagonal;
        let mut chosen = WAYS;
        let mut extreme = probes[0];
        #[unroll]
        for run in 0..WAYS {
            // Of equal elements, the earlier run's is less.
            if lows[run] < highs[run] && (chosen == WAYS || variant.precedes(probes[run], extreme, compare) == rises) {
                chosen = run;
                extreme = probes[run];
            }
        }
        let mut next = 0;
        #[unroll]
        for run in 0..WAYS {
            if run == chosen {
                (lows[run], highs[run]) = if rises { (probed[run] + 1, highs[run]) } else { (lows[run], probed[run]) };
                next = share.starts[run] + middles(lows, highs)[run];
            }
        }
        let probe = get(next);
        probes = from_fn(|run| if run == chosen { probe } else { probes[run] });
    }
    lows
}

/// Finds each tile's part of each run. It sets a row's `broken` to `pass` if they do not meet.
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
    splits: &mut [[[I; WAYS]; 2]],
    broken: &[AtomicU32],
    #[specialize] (variant, size): (MergeVariant, usize),
) {
    let [row, group] = group_position();
    let local = local_index();
    let tiles = len.div_ceil(size);
    let tile = group * (group_size() - 1) + local;
    let share @ Share { lens, diagonal, count, .. } = share([row, tile.min(tiles - 1)], len, width, size);
    let firsts = shared_uninit_slice::<[I; WAYS]>(group_size());
    firsts[local] = split(from, share, variant, &compare).map(to_index);
    barrier();
    if tile < tiles && local + 1 < group_size() {
        let ends = [firsts[local], if diagonal + count < total(lens) { firsts[local + 1] } else { lens.map(to_index) }];
        splits[row * tiles + tile] = ends;
        if !is_possible(share, ends.map(|end| end.map(to_usize))) {
            broken[row].store(pass, Relaxed);
        }
    }
}

/// Where a tile's elements come from. It holds its parts of the runs in the order 0, 2, 1, 3, so that
/// one merge of its halves joins 0 with 1 and 2 with 3.
#[device]
#[derive(Clone, Copy)]
struct Sources {
    /// Where each part starts in the tile.
    places: Split,
    /// What turns a place in that part into an index of the array.
    shifts: Split,
}

/// # Safety
/// The ends must be possible for the share.
#[device(unchecked)]
unsafe fn sources(share: Share, [firsts, lasts]: [Split; 2]) -> Sources {
    let mut places = [0; WAYS];
    let mut shifts = [0; WAYS];
    let mut place = 0;
    #[unroll]
    for (part, run) in [0, 2, 1, 3].into_iter().enumerate() {
        // Run 2 has elements only if run 0 is whole tiles long, so this is not negative.
        places[part] = place;
        shifts[part] = share.starts[run] + firsts[run] - place;
        place += lasts[run] - firsts[run];
    }
    Sources { places, shifts }
}

/// # Safety
/// The place must be in the tile.
#[device(unchecked)]
unsafe fn index_of(Sources { places, shifts }: Sources, place: usize) -> usize {
    let in_half = |part: usize| if place < places[part + 1] { shifts[part] } else { shifts[part + 1] };
    place + if place < places[2] { in_half(0) } else { in_half(2) }
}

/// Merges the runs, with a workgroup for each tile of the result.
///
/// # Safety
/// There must be a workgroup for each row and tile, after a [`partition`] with the same arguments.
/// `to` must be as long as `from`.
#[kernel(unchecked)]
pub unsafe fn merge_runs<T: DeviceType>(
    #[constant] from: &[T],
    [len, width]: [usize; 2],
    pass: u32,
    compare: impl Fn(T, T) -> Ordering,
    #[constant] splits: &[[Split; 2]],
    #[constant] broken: &[u32],
    to: &mut [T],
    #[specialize] variant: MergeVariant,
) {
    let items = variant.items;
    let size = group_size() * variant.items;
    let [row, index] = group_position();
    let share @ Share { starts, lens, diagonal, count } = share([row, index], len, width, size);
    // After a fault, the splits mean nothing. Without them, the runs stay one after the other.
    let unmerged = |place: usize| from_fn(|run| place.saturating_sub(starts[run] - starts[0]).min(lens[run]));
    let ends = splits[group_index()];
    let is_sound = (broken[row] != pass) & is_possible(share, ends);
    let own @ Sources { places, .. } =
        sources(share, if is_sound { ends } else { [unmerged(diagonal), unmerged(diagonal + count)] });
    let source = |place: usize| from[index_of(own, place)];

    let tile = shared_uninit_slice::<T>(size + items + 1);
    let is_broken = &shared_uninit::<AtomicU32, 1>()[0];
    let striped = |item: usize| item * group_size() + local_index();
    let loaded = load_tile(items, [count, size], striped, source);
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

    let own = [local_index() * items, items];
    let precedes = |a, b| variant.precedes(a, b, &compare);
    let leads = [places[1], places[3] - places[2]];
    merge_in_tile(tile, [0, places[2], count], leads, own, is_broken, &precedes);
    let middle = leads[0] + leads[1];
    if 0 < middle && middle < count {
        merge_in_tile(tile, [0, middle, count], [0, 0], own, is_broken, &precedes);
    }

    let base = starts[0] + diagonal;
    if is_broken.load(Relaxed) == 0 {
        for_each_inside(items, [count, size], striped, |_, place| to[base + place] = tile[place]);
    } else {
        for place in (local_index()..count).step_by(group_size()) {
            to[base + place] = source(place);
        }
    }
}
