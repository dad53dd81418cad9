//! Merges two sorted arrays. One launch finds each tile's part of both, and the next merges the tiles.

use std::cmp::Ordering;

use super::chunked;
use super::index::narrowed;
use super::operand::{reading, scratch, writing};
use super::tile::{fitting_group, words};
use crate::lang::*;
use crate::parts::{Tile, Tiling, merge_path, workgroup_merge};
use crate::storage::{Input, checked_len};
use crate::{DeviceType, Op, Result, kernel};

/// Finds how many elements of `left` come before each tile. It checks the order of the neighbours that it parts.
#[kernel]
fn split_merge<T: DeviceType>(
    #[constant] left: &[T],
    #[constant] right: &[T],
    [size, len]: [usize; 2],
    compare: impl Fn(T, T) -> Ordering,
    splits: &mut [usize],
) {
    let diagonal = if global_index() + 1 == splits.len() { len } else { global_index() * size };
    let split = merge_path(left, right, diagonal, |a, b| compare(a, b).is_lt());
    let rises = |side: &[T], at: usize| at == 0 || at == side.len() || compare(side[at], side[at - 1]).is_ge();
    assert!(
        rises(left, split) && rises(right, diagonal - split),
        "`merge` needs sorted inputs, and near element {diagonal} of the result they are not"
    );
    splits[global_index()] = split;
}

/// Both sides are sorted if each tile comes out sorted, with none of its elements lost.
///
/// # Safety
/// `out` must be as long as both sides, with a workgroup for each tile. There must be one more split.
#[kernel(unchecked)]
unsafe fn merge_tiles<T: DeviceType>(
    #[constant] left: &[T],
    #[constant] right: &[T],
    #[constant] splits: &[usize],
    compare: impl Fn(T, T) -> Ordering,
    out: &mut [T],
    #[specialize] items: usize,
) {
    let size = group_size() * items;
    let start = group_index() * size;
    let len = size.min(out.len() - start);
    let is_less = |a, b| compare(a, b).is_lt();
    // These bounds change nothing unless the sides are not sorted, or the splits were lost to a fault.
    let first = splits[group_index()].max(start.saturating_sub(right.len())).min(start.min(left.len()));
    let last = splits[group_index() + 1]
        .max(first.max((start + len).saturating_sub(right.len())))
        .min(first + len.min(left.len() - first));
    let mut is_sorted = [first, last] == [splits[group_index()], splits[group_index() + 1]];
    let middle = last - first;

    let tile = Tile::striped(0..len, Tiling::new(items, 1));
    let own =
        tile.load(|place| if place < middle { left[first + place] } else { right[start - first + (place - middle)] });
    let memory = shared_uninit_slice::<T>(size + items + 1);
    Tile::striped(0..size, Tiling::new(items, 1)).store(own, |place, element| memory[place] = element);
    for spare in (local_index()..items + 1).step_by(group_size()) {
        memory[size + spare] = own[0];
    }
    barrier();
    workgroup_merge(memory, [0, middle, len], items, is_less, || is_sorted = false);
    tile.for_each(|_, place| {
        is_sorted &= place == 0 || !is_less(memory[place], memory[place.saturating_sub(1)]);
        out[start + place] = memory[place];
    });
    assert!(is_sorted, "`merge` needs sorted inputs, and near element {start} of the result they are not");
}

pub fn merge<T: DeviceType>(left: &Input, right: &Input, compare: Op<'_, (T, T), Ordering>) -> Result<Input> {
    let device = left.device();
    let tuning = device.tuning();
    let len = checked_len(&[left.len().saturating_add(right.len())])?;
    let items = ((tuning.pair_merge_items / words::<T>()).max(1) - 1) | 1;
    let group = fitting_group(device, tuning.pair_merge_group, (items + 2) * words::<T>() + 1);
    let is_chunked = chunked::is_chunked(device);
    let size = if is_chunked { tuning.chunk_len } else { group * items };
    let tiles = len.div_ceil(size);
    let out = scratch::<T>(device, &[len])?;
    let splits = scratch::<usize>(device, &[tiles + 1])?;
    device.together(|| {
        split_merge(&reading(left), &reading(right), [size, len], compare.clone(), &mut writing(&splits))
            .workgroup(tuning.partition_group)
            .launch(tiles + 1)?;
        let splits = &narrowed(&splits, len);
        if is_chunked {
            return chunked::merge_between([left, right, splits], size, compare.erased(), &out);
        }
        // SAFETY: the arrays were made for these tiles.
        unsafe { merge_tiles(&reading(left), &reading(right), &reading(splits), compare, &mut writing(&out), items) }
            .workgroup(group)
            .launch_groups(tiles)
    })?;
    Ok(out)
}
