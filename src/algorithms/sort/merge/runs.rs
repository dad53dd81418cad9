//! A pass that merges each four sorted runs into one. It moves half as much memory as two passes over pairs.

use std::array::from_fn;
use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::splits::{Share, Split, WAYS, is_possible, search_ends, share};
use super::tiles::{MergeVariant, Row};
use crate::lang::*;
use crate::parts::{Tile, Tiling, workgroup_merge, workgroup_merge_pairs};
use crate::{DeviceType, device, kernel};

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

/// Merges the workgroup's tile, and gives `write` each element with its index. Without the ends of its parts, the runs
/// stay one after the other.
///
/// # Safety
/// The share must be from [`share`], for these elements, and any ends must be possible for it. `tile` must be shared
/// memory with room for the items of each invocation and of one more, and for one element.
#[device(unchecked)]
unsafe fn merge_share<T: DeviceType>(
    from: &[T],
    (share, ends): (Share, Option<[Split; 2]>),
    tile: &mut [T],
    items: usize,
    precedes: &impl Fn(T, T) -> bool,
    mut write: impl FnMut(usize, T),
) {
    let Share { starts, lens, diagonal, count } = share;
    let size = group_size() * items;
    let unmerged = |place: usize| from_fn(|run| place.saturating_sub(starts[run] - starts[0]).min(lens[run]));
    let own @ Sources { places, .. } = sources(share, ends.unwrap_or([unmerged(diagonal), unmerged(diagonal + count)]));
    let source = |place: usize| from[index_of(own, place)];

    let is_broken = &shared_uninit::<AtomicU32, 1>()[0];
    let striped = Tile::striped(0..count, Tiling::new(items, 1));
    let loaded = striped.load(source);
    #[unroll]
    for item in 0..items {
        tile[striped.place(item)] = loaded[item];
    }
    if local_index() <= items {
        tile[size + local_index()] = loaded[0];
    }
    if local_index() == 0 {
        is_broken.store(0, Relaxed);
    }
    barrier();

    let on_lost = || is_broken.store(1, Relaxed);
    let leads = [places[1], places[3] - places[2]];
    workgroup_merge_pairs(tile, [0, places[2], count], leads, items, precedes, on_lost);
    let middle = leads[0] + leads[1];
    if 0 < middle && middle < count {
        workgroup_merge(tile, [0, middle, count], items, precedes, on_lost);
    }

    let base = starts[0] + diagonal;
    if is_broken.load(Relaxed) == 0 {
        striped.for_each(|_, place| write(base + place, tile[place]));
    } else {
        for place in (local_index()..count).step_by(group_size()) {
            write(base + place, source(place));
        }
    }
}

/// Merges the runs, with a workgroup for each tile of the result.
///
/// # Safety
/// There must be a workgroup for each row and tile, after a `partition` with the same arguments.
/// `to` must be as long as `from`.
#[kernel(unchecked)]
pub unsafe fn merge_runs<T: DeviceType>(
    #[constant] from: &[T],
    #[constant] rows: &[Row],
    width: usize,
    pass: u32,
    compare: impl Fn(T, T) -> Ordering,
    #[constant] splits: &[[Split; 2]],
    #[constant] broken: &[u32],
    to: &mut [T],
    #[specialize] variant: MergeVariant,
) {
    let size = group_size() * variant.items;
    let [row, index] = group_position();
    if index * size >= rows[row][1] {
        return;
    }
    let share = share(rows[row], index, width, size);
    let ends = splits[group_index()];
    // After a fault, the splits mean nothing.
    let is_sound = (broken[row] != pass) & is_possible(share, ends);
    let tile = shared_uninit_slice::<T>(size + variant.items + 1);
    let precedes = |a, b| variant.precedes(a, b, &compare);
    merge_share(from, (share, is_sound.then_some(ends)), tile, variant.items, &precedes, |index, element| {
        to[index] = element;
    });
}

/// The same, where each workgroup searches for its own parts. It learns too late whether those of the others meet.
/// If its own do not, it sets its row's `skipped` to the next pass. That one then writes nothing, so the row's
/// elements stay in `from`, where the pass after it looks for them.
///
/// # Safety
/// There must be a workgroup for each row and tile, and a row must be shorter than 2^31. `to` must be as long as
/// `from`, and `skipped` must have an element for each row.
#[kernel(unchecked)]
pub unsafe fn search_and_merge<T: DeviceType>(
    #[constant] from: &[T],
    #[constant] rows: &[Row],
    width: usize,
    pass: u32,
    compare: impl Fn(T, T) -> Ordering,
    skipped: &[AtomicU32],
    to: &mut [T],
    #[specialize] variant: MergeVariant,
) {
    let size = group_size() * variant.items;
    let [row, index] = group_position();
    if index * size >= rows[row][1] {
        return;
    }
    let share = share(rows[row], index, width, size);
    let writes = skipped[row].load(Relaxed) != pass;
    let tile = shared_uninit_slice::<T>(size + variant.items + 1);
    let precedes = |a, b| variant.precedes(a, b, &compare);
    let ends = search_ends(from, share, width * size, tile, &precedes);
    let is_sound = is_possible(share, ends);
    if writes && !is_sound && local_index() == 0 {
        skipped[row].store(pass + 1, Relaxed);
    }
    merge_share(from, (share, is_sound.then_some(ends)), tile, variant.items, &precedes, |index, element| {
        if writes {
            to[index] = element;
        }
    });
}

/// Undoes the last [`search_and_merge`] in each row whose parts did not meet. `pass` is the one that would follow.
///
/// # Safety
/// The arrays must be those of that launch, and the first axis of the range must be the rows.
#[kernel(unchecked)]
pub unsafe fn undo_if_broken<T: DeviceType>(
    #[constant] from: &[T],
    #[constant] rows: &[Row],
    pass: u32,
    #[constant] skipped: &[u32],
    to: &mut [T],
) {
    let [row, first] = global_position();
    let [_, step] = global_shape();
    let [start, len] = rows[row];
    if skipped[row] == pass {
        for place in (first..len).step_by(step) {
            to[start + place] = from[start + place];
        }
    }
}
