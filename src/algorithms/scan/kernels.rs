//! The kernels of a scan. Both read an element before they write its place, so the output may be the input.

use std::sync::atomic::AtomicU64;

use super::chain::{Chain, before_tile};
use crate::algorithms::prefetch::{Prefetch, prefetch_ahead};
use crate::algorithms::tile::{Extents, Items, Tiling, after, for_each_inside, lifted, load_tile, position};
use crate::lang::*;
use crate::{DeviceType, device, kernel};

/// How many floats of a batch are combined one by one.
pub const ITEMS_IN_RUN: usize = 4;
/// How many batches of floats are combined with each other before they join what came earlier.
pub const BATCHES_IN_GROUP: usize = 16;

/// The choices that a scanning kernel is compiled for.
#[device]
#[derive(Clone, Copy)]
pub struct ScanVariant {
    pub tiling: Tiling,
    pub exclusive: bool,
    /// See [`Extents::is_aligned`].
    pub aligned: bool,
    /// Whether the elements hold floats, so that the grouping of the operands shows in the results.
    pub rounds: bool,
    pub chain: Chain,
    pub prefetch: Prefetch,
}

/// One workgroup for each tile of each row of `len`.
///
/// # Safety
/// As for [`before_tile`], and both arrays must have those rows.
#[kernel(unchecked)]
pub unsafe fn scan_by_group<T: DeviceType>(
    elements: &[T],
    len: usize,
    init: Option<T>,
    combine: impl Fn(T, T) -> T,
    statuses: &[AtomicU64],
    #[constant] carries: &[T],
    out: &mut [T],
    #[specialize] variant: ScanVariant,
) {
    let Tiling { rows, run } = variant.tiling;
    let items = variant.tiling.items();
    let [row, tile] = group_position();
    let size = group_size() * items;
    let lane = lane_index();
    let lanes = subgroup_size();
    let start = row * if variant.aligned { len / run * run } else { len } + tile * size;
    let left = len - tile * size;
    // A subgroup takes consecutive elements.
    let place = |item: usize| subgroup_index() * lanes * items + position(variant.tiling, item, lane, lanes);
    let mut own = load_tile(items, [left.min(size), size], place, |place| elements[start + place]);
    prefetch_ahead(elements, start, size, variant.prefetch);
    // No exclusive result needs the last element, so the operator must not see it.
    let live = (left - usize::from(variant.exclusive)).saturating_sub(place(0));
    // What follows the end changes no result, so only an operator that would notice is kept from it.
    let takes_any = can_speculate(&combine);
    let is_live = |item: usize| takes_any || position(variant.tiling, item, 0, lanes) < live;

    // Scan within each run, then between a row's runs, and carry on from the row before.
    let mut carry = None;
    #[unroll]
    for row in 0..rows {
        let first = row * run;
        let last = row * run + run - 1;
        #[unroll]
        for item in first + 1..last + 1 {
            if is_live(item) {
                own[item] = combine(own[item - 1], own[item]);
            }
        }
        let earlier = subgroup_shuffle(scan_lanes(own[last], lanes, is_live(last), &combine), lane + lanes - 1);
        let before = if lane > 0 && is_live(first) { Some(after(carry, earlier, &combine)) } else { carry };
        #[unroll]
        for item in first..last + 1 {
            if is_live(item) {
                own[item] = after(before, own[item], &combine);
            }
        }
        carry = Some(subgroup_shuffle(own[last], lanes - 1));
    }

    let both = |a, b| lifted(a, b, &combine);
    let Prefix { before, total } = scan_subgroups(carry.filter(|_| is_live(items - 1)), &both);
    let before = both(before_tile(variant.chain, statuses, carries, init, total, &combine), before.flatten());
    #[unroll]
    for item in 0..items {
        if is_live(item) {
            own[item] = after(before, own[item], &combine);
        }
    }

    if variant.exclusive {
        // Every result moves up one place.
        let mut entering = before.unwrap_or(own[0]);
        #[unroll]
        for row in 0..rows {
            let leaving = subgroup_shuffle(own[row * run + run - 1], lane + lanes - 1);
            #[unroll]
            for step in (1..run).rev() {
                own[row * run + step] = own[row * run + step - 1];
            }
            own[row * run] = if lane > 0 { leaving } else { entering };
            entering = leaving;
        }
    }
    for_each_inside(items, [left.min(size), size], place, |item, place| out[start + place] = own[item]);
}

/// Scans the first `live` items in short runs, and only then puts all that precedes a run on its left.
/// If every item is live, it also returns their total without `before`.
#[device]
fn scan_batch<T: DeviceType>(
    mut own: Items<T>,
    [items, live]: [usize; 2],
    before: Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> (Items<T>, Option<T>) {
    let takes_any = can_speculate(combine);
    let is_live = |item: usize| takes_any || item < live;
    let mut total = None;
    #[unroll]
    for first in (0..items).step_by(ITEMS_IN_RUN) {
        let end = items.min(first + ITEMS_IN_RUN);
        #[unroll]
        for item in first + 1..end {
            if is_live(item) {
                own[item] = combine(own[item - 1], own[item]);
            }
        }
        let before_run = total.filter(|_| is_live(first)).map(|total| after(before, total, combine)).or(before);
        if is_live(end - 1) {
            total = Some(after(total, own[end - 1], combine));
        }
        #[unroll]
        for item in first..end {
            if is_live(item) {
                own[item] = after(before_run, own[item], combine);
            }
        }
    }
    (own, total)
}

/// One invocation for each chunk of the middle axis.
///
/// # Safety
/// The range must be `[outer, chunks, inner]`, with no empty chunk, and both arrays must have those
/// extents. `carries` must have what comes before each chunk but the first.
#[kernel(unchecked)]
pub unsafe fn scan_by_thread<T: DeviceType>(
    elements: &[T],
    extents: Extents,
    chunk: usize,
    init: Option<T>,
    combine: impl Fn(T, T) -> T,
    #[constant] carries: &[T],
    out: &mut [T],
    #[specialize] variant: ScanVariant,
) {
    let [outer, index, column] = global_position();
    let [_, chunks, inner] = global_shape();
    let items = variant.tiling.items();
    let base = (outer * extents.len + index * chunk) * inner + column;
    let count = chunk.min(extents.len - index * chunk);
    let mut total = if index > 0 { Some(carries[(outer * (chunks - 1) + index - 1) * inner + column]) } else { init };
    // A float that is added to a much larger total loses its digits. So floats meet in runs, batches and groups.
    let mut before_group = total;
    let mut in_group = None;
    for batch in 0..count.div_ceil(items) {
        let start = base + batch * items * inner;
        let left = count - batch * items;
        let fill = [left.min(items), items];
        let own = load_tile(items, fill, |item| item, |item| elements[start + item * inner]);
        if variant.rounds {
            let (scanned, in_batch) = scan_batch(own, [items, left - usize::from(variant.exclusive)], total, &combine);
            let result = |item: usize| match item {
                _ if !variant.exclusive => scanned[item],
                0 => total.unwrap_or(own[0]),
                _ => scanned[item - 1],
            };
            for_each_inside(items, fill, |item| item, |item, _| out[start + item * inner] = result(item));
            if left > items
                && let Some(in_batch) = in_batch
            {
                let so_far = after(in_group, in_batch, &combine);
                let ends_group = (batch + 1) % BATCHES_IN_GROUP == 0;
                total = Some(after(before_group, so_far, &combine));
                before_group = if ends_group { total } else { before_group };
                in_group = if ends_group { None } else { Some(so_far) };
            }
        } else {
            let write = |item: usize, _: usize| {
                let before = total.unwrap_or(own[item]);
                let result =
                    if variant.exclusive && item + 1 == left { before } else { after(total, own[item], &combine) };
                out[start + item * inner] = if variant.exclusive { before } else { result };
                total = Some(result);
            };
            for_each_inside(items, fill, |item| item, write);
        }
    }
}
