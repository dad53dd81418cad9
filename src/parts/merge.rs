//! Green, McColl and Bader's merge path. Each invocation finds its share of a merge, and merges that alone.

use ka_macros::library;

use super::items::Items;
use crate::lang::*;

/// How many of the first `diagonal` elements of a stable merge come from `left`. Of equal elements, those of `left` come
/// first. `diagonal` must be at most the sum of the lengths. It also runs on the host.
///
/// ```
/// assert_eq!(ka::parts::merge_path(&[1, 4, 6], &[2, 4, 5], 3, |a, b| a < b), 2);
/// ```
#[library]
pub fn merge_path<T: Copy>(left: &[T], right: &[T], diagonal: usize, is_less: impl Fn(T, T) -> bool) -> usize {
    let mut low = diagonal.saturating_sub(right.len());
    let mut high = diagonal.min(left.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if is_less(right[diagonal - 1 - middle], left[middle]) { high = middle } else { low = middle + 1 }
    }
    low
}

/// Merges the sorted runs `start..middle` and `middle..end` of shared memory, stably and in place.
///
/// Each invocation writes the `items` places from `local_index() * items` on, so `start` must be a multiple of `items`.
/// Invocations can work on different merges, as long as each passes the one that has its places, or else the one before
/// them. Places past `end` get copies of other elements. `memory` needs `items + 1` more elements than all invocations
/// have, and all must have been written. An odd `items` avoids bank conflicts.
///
/// If the runs are not sorted, or `is_less` is inconsistent, elements may be lost. Some invocation then calls `on_lost`.
/// A barrier must come before this function, and it ends with one.
#[library]
pub fn workgroup_merge<T: Copy>(
    memory: &mut [T],
    [start, middle, end]: [usize; 3],
    items: usize,
    is_less: impl Fn(T, T) -> bool,
    on_lost: impl FnOnce(),
) {
    workgroup_merge_pairs(memory, [start, middle, end], [0, 0], items, is_less, on_lost);
}

/// [`workgroup_merge`] where each side is two runs, the first of which has `leads` elements. The result is the merge of
/// the first runs, and then that of the second. So four runs of any lengths take two steps, not three.
#[library]
pub fn workgroup_merge_pairs<T: Copy>(
    memory: &mut [T],
    [start, middle, end]: [usize; 3],
    leads: [usize; 2],
    items: usize,
    is_less: impl Fn(T, T) -> bool,
    on_lost: impl FnOnce(),
) {
    // SAFETY: each subgroup writes its element before the barrier.
    let splits = unsafe { shared_uninit_slice::<u32>(group_size() / subgroup_size()) };
    let place = local_index() * items;
    let first = place.min(end);
    let cuts = [start + leads[0], middle + leads[1]];
    let leading = (leads[0] + leads[1]).saturating_sub(first - start);
    let (lows, highs) = if leading > 0 { ([start, middle], cuts) } else { (cuts, [middle, end]) };
    let diagonal = first - lows[0] - (lows[1] - middle);
    let split =
        lows[0] - start + merge_path(&memory[lows[0]..highs[0]], &memory[lows[1]..highs[1]], diagonal, &is_less);
    if lane_index() == 0 {
        splits[subgroup_index()] = split as u32;
    }
    let mut left = start + split;
    let mut right = middle + (first - start - split);
    let mut a = memory[left];
    let mut b = memory[right];
    let own = Items::from_fn(items, |item| {
        let ends = if item < leading { cuts } else { [middle, end] };
        let takes_right = right < ends[1] && (left >= ends[0] || is_less(b, a));
        let taken = if takes_right { b } else { a };
        (left, right) = if takes_right { (left, right + 1) } else { (left + 1, right) };
        let next = memory[if takes_right { right } else { left }];
        (a, b) = if takes_right { (a, next) } else { (next, b) };
        taken
    });
    barrier();
    // Nothing is lost if these items end where the next invocation's start.
    let beside = subgroup_shuffle(split as u32, lane_index() + 1);
    let is_last = lane_index() + 1 == subgroup_size();
    if first + items < end && (left - start) as u32 != if is_last { splits[subgroup_index() + 1] } else { beside } {
        on_lost();
    }
    #[unroll]
    for item in 0..items {
        memory[place + item] = own[item];
    }
    barrier();
}
