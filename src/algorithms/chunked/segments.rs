//! Reduces and visits segments. An invocation walks a stretch of the [steps](split_segments).

use super::chunks::{Combine, fold};
use crate::algorithms::operand::{reading, writing};
use crate::lang::*;
use crate::parts::{SegmentItem, split_segments};
use crate::storage::Input;
use crate::{Op, Result, kernel};

/// # Safety
/// There must be an invocation and a tail for each stretch, and one more split. `out` must have an element for each segment.
#[kernel(unchecked)]
unsafe fn walk_stretches(
    #[constant] elements: &[()],
    #[constant] offsets: &[usize],
    #[constant] splits: &[usize],
    combine: impl Fn((), ()),
    finish: impl Fn(Option<()>),
    out: &mut [()],
    tails: &mut [(bool, Option<()>)],
) {
    // After a fault, the splits mean nothing.
    let [first, mut index, last, end] = core::array::from_fn(|part| splits[2 * global_index() + part]);
    let [last, end] = [last.min(out.len()), end.min(elements.len())];
    let total = |start: usize, end: usize| (start < end).then(|| fold(elements, start..end, &combine));
    for segment in first..last {
        let stop = offsets[segment + 1].min(end);
        out[segment] = match total(index, stop) {
            Some(total) if segment == first => total,
            total => finish(total),
        };
        index = stop;
    }
    tails[global_index()] = (first < last, total(index, end));
}

/// Writes the segments that end in each stretch, and its tail. For the first of them, that is only the total of its part.
pub fn reduce_stretches(
    [elements, offsets, splits]: [&Input; 3],
    (combine, finish): (Combine, Op<'_, (Option<()>,), ()>),
    [out, tails]: [&Input; 2],
) -> Result<()> {
    // SAFETY: the caller has made the splits and the tails for the same stretches, and has checked the output.
    unsafe {
        walk_stretches(
            &reading(elements),
            &reading(offsets),
            &reading(splits),
            combine,
            finish,
            &mut writing(out),
            &mut writing(tails),
        )
    }
    .launch(tails.len())
}

#[kernel]
fn foreachitem(#[constant] offsets: &[usize], steps: usize, each: usize, body: impl Fn(SegmentItem)) {
    let split = |steps: usize| split_segments(offsets.len() - 1, |segment| offsets[segment], steps);
    let start = global_index() * each;
    let [first, first_index] = split(start);
    let [last, end] = split(start + each.min(steps - start));
    for segment in first..(last + 1).min(offsets.len() - 1) {
        let offset = offsets[segment];
        for index in offset.max(first_index)..offsets[segment + 1].min(end) {
            body(SegmentItem { index, segment, place: index - offset });
        }
    }
}

/// The offsets are `usize`, and have been checked.
pub fn for_each_item(offsets: &Input, steps: usize, body: Op<'_, (SegmentItem,), ()>) -> Result<()> {
    let tuning = offsets.device().tuning();
    // A body may be slow, so even few steps are shared.
    let each = steps.div_ceil(16 * tuning.chunks).clamp(1, tuning.chunk_len);
    foreachitem(&reading(offsets), steps, each, body).launch(steps.div_ceil(each))
}
