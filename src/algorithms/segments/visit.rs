//! Runs a loop body for each item of each segment.

use ka_core::error;

use super::Offsets;
use crate::algorithms::chunked;
use crate::algorithms::index::IndexType;
use crate::algorithms::operand::reading;
use crate::lang::{group_index, group_size};
use crate::parts::{SegmentItem, load_balancing_search};
use crate::storage::Input;
use crate::{Op, Result, kernel};

#[kernel]
fn foreachitem<I: IndexType>(#[constant] offsets: &[I], steps: usize, each: usize, body: impl Fn(SegmentItem)) {
    let first = group_index() * group_size() * each;
    load_balancing_search(offsets, first..first + (steps - first).min(group_size() * each), body);
}

/// It waits for the check of the offsets, so a flaw leaves everything as it was.
pub fn for_each_item<I: IndexType>(offsets: &Input, body: Op<'_, (SegmentItem,), ()>) -> Result<()> {
    let tuning = offsets.device().tuning();
    let as_sizes = Offsets::new::<I>(offsets)?;
    let items = as_sizes.check(None)?.len();
    let steps = items.checked_add(offsets.len() - 1).filter(|&steps| isize::try_from(steps).is_ok());
    let steps = steps.ok_or_else(|| error!(InvalidArgument, "the offsets span {items} items, which is too many"))?;
    if chunked::is_chunked(offsets.device()) {
        return chunked::for_each_item(&as_sizes.0, steps, body);
    }
    // Little work is spread more thinly, to keep the device busy.
    let each = steps.div_ceil(tuning.segment_group * tuning.reduce_groups).clamp(1, tuning.visit_steps);
    foreachitem::<I>(&reading(offsets), steps, each, body)
        .workgroup(tuning.segment_group)
        .launch_groups(steps.div_ceil(tuning.segment_group * each))
}
