//! Merges, with no branch that depends on the comparisons.

use std::cmp::Ordering;

use super::chunks::{Compare, chunk_of};
use crate::algorithms::operand::{reading, writing};
use crate::lang::*;
use crate::storage::Input;
use crate::{Result, device, kernel};

/// # Safety
/// `out` must be as long as both sides.
#[device(unchecked)]
unsafe fn merge_forwards<T: Copy>(left: &[T], right: &[T], out: &mut [T], is_less: &impl Fn(T, T) -> bool) {
    let mut from_left = 0;
    let mut from_right = 0;
    while from_left < left.len() && from_right < right.len() {
        let (a, b) = (left[from_left], right[from_right]);
        let takes_right = is_less(b, a);
        out[from_left + from_right] = if takes_right { b } else { a };
        from_left += usize::from(!takes_right);
        from_right += usize::from(takes_right);
    }
    while from_left < left.len() {
        out[from_left + from_right] = left[from_left];
        from_left += 1;
    }
    while from_right < right.len() {
        out[from_left + from_right] = right[from_right];
        from_right += 1;
    }
}

/// A stable merge from both ends at once, since each step waits for the one before. It loses no element, whatever the
/// comparator says.
///
/// # Safety
/// `out` must be as long as both sides.
#[device(unchecked)]
pub unsafe fn merge<T: Copy>(left: &[T], right: &[T], out: &mut [T], is_less: &impl Fn(T, T) -> bool) {
    // How many of the right side's elements have gone to each end.
    let mut firsts = 0;
    let mut lasts = 0;
    let mut steps = 0;
    while steps < left.len().min(right.len()) {
        let (a, b) = (left[steps - firsts], right[firsts]);
        let (y, z) = (left[left.len() - 1 - (steps - lasts)], right[right.len() - 1 - lasts]);
        let (starts_right, ends_left) = (is_less(b, a), is_less(z, y));
        out[steps] = if starts_right { b } else { a };
        out[out.len() - 1 - steps] = if ends_left { y } else { z };
        firsts += usize::from(starts_right);
        lasts += usize::from(!ends_left);
        steps += 1;
    }
    if firsts + lasts > right.len() || (steps - firsts) + (steps - lasts) > left.len() {
        (firsts, lasts, steps) = (0, 0, 0);
    }
    let len = out.len();
    if 2 * steps < len {
        let middles = (&left[steps - firsts..left.len() - (steps - lasts)], &right[firsts..right.len() - lasts]);
        merge_forwards(middles.0, middles.1, &mut out[steps..len - steps], is_less);
    }
}

/// The parts of both sides that make up some elements of their merge, given how many of the left side come before those and
/// before the next. Splits that are not possible are moved.
///
/// # Safety
/// The range must not fall, and must end within the merge.
#[device(unchecked)]
pub unsafe fn parts_of(
    [left, right]: [usize; 2],
    range: std::ops::Range<usize>,
    [first, last]: [usize; 2],
) -> [std::ops::Range<usize>; 2] {
    let first = first.max(range.start.saturating_sub(right)).min(range.start.min(left));
    let last = last.max(first.max(range.end.saturating_sub(right))).min(first + range.len().min(left - first));
    [first..last, range.start - first..range.end - last]
}

/// # Safety
/// `out` must be as long as both sides, with an invocation for each chunk. There must be one more split.
#[kernel(unchecked)]
unsafe fn merge_chunks(
    #[constant] left: &[()],
    #[constant] right: &[()],
    #[constant] splits: &[usize],
    chunk: usize,
    compare: impl Fn((), ()) -> Ordering,
    out: &mut [()],
) {
    let own = chunk_of(global_index(), chunk, out.len());
    let start = own.start;
    let ends = [splits[global_index()], splits[global_index() + 1]];
    let [from_left, from_right] = parts_of([left.len(), right.len()], own.clone(), ends);
    let mut is_sorted = [from_left.start, from_left.end] == ends;
    let is_less = |a, b| compare(a, b).is_lt();
    let out = &mut out[own];
    merge(&left[from_left], &right[from_right], out, &is_less);
    for place in 1..out.len() {
        is_sorted &= !is_less(out[place], out[place - 1]);
    }
    assert!(is_sorted, "`merge` needs sorted inputs, and near element {start} of the result they are not");
}

/// Merges each chunk of the result, given how many elements of the left side come before it.
pub fn merge_between([left, right, splits]: [&Input; 3], chunk: usize, compare: Compare, out: &Input) -> Result<()> {
    // SAFETY: the caller has made the output for both sides, and the splits for its chunks.
    unsafe { merge_chunks(&reading(left), &reading(right), &reading(splits), chunk, compare, &mut writing(out)) }
        .launch(splits.len() - 1)
}
