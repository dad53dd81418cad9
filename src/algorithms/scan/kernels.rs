//! The kernels of a scan. Both read an element before they write its place, so the output may be the input.

use std::sync::atomic::AtomicU64;

use super::chain::{Chain, before_tile};
use crate::algorithms::prefetch::{Prefetch, prefetch_ahead};
use crate::algorithms::tile::Extents;
use crate::lang::*;
use crate::parts::optional::after;
use crate::parts::{Items, Tile, Tiling};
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
    let run = variant.tiling.run;
    let [row, index] = group_position();
    let size = group_size() * variant.tiling.items();
    let start = row * if variant.aligned { len / run * run } else { len } + index * size;
    let left = len - index * size;
    let tile = Tile::new(start..start + left, variant.tiling);
    let own = tile.load(|index| elements[index]);
    prefetch_ahead(elements, start, size, variant.prefetch);
    // No exclusive result needs the last element, so the operator must not see it.
    let operands = Tile::new(start..start + (left - usize::from(variant.exclusive)), variant.tiling);
    let scanned =
        operands.scan(own, &combine, |total| before_tile(variant.chain, statuses, carries, init, total, &combine));
    let results = if variant.exclusive { scanned.exclusive() } else { scanned.inclusive() };
    tile.store(results, |index, result| out[index] = result);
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
        let tile = Tile::among(0..left, variant.tiling, 0, 1);
        let own = tile.load(|item| elements[start + item * inner]);
        if variant.rounds {
            let (scanned, in_batch) = scan_batch(own, [items, left - usize::from(variant.exclusive)], total, &combine);
            let result = |item: usize| match item {
                _ if !variant.exclusive => scanned[item],
                0 => total.unwrap_or(own[0]),
                _ => scanned[item - 1],
            };
            tile.for_each(|item, _| out[start + item * inner] = result(item));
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
            tile.for_each(write);
        }
    }
}
