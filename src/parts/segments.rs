//! Spreads uneven segments evenly, as Baxter's moderngpu does. The work is a path of steps: one for each item, and one
//! for the end of each segment. Equal stretches of it take equal time, however long or empty the segments are.

use std::ops::Range;

use ka_macros::library;

use crate::lang::index_type::{IndexType, to_usize};
use crate::lang::{group_size, local_index};

/// One item of a segment, as [`foreachitem!`](crate::foreachitem) and [`load_balancing_search`] give it.
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SegmentItem {
    /// Its index among the items of all segments, which is `offsets[segment] + place`.
    pub index: usize,
    /// The segment that it is in.
    pub segment: usize,
    /// Its index within that segment.
    pub place: usize,
}

/// Where a walk through segments is after so many steps: how many segments have ended, and the index of the next item.
/// It takes a step for each item, and one for the end of each segment. `offset` gives where a segment starts, and for `segments`
/// where the last one ends. It also runs on the host.
///
/// ```
/// assert_eq!(ka::parts::split_segments(3, |segment| [0, 2, 2, 9][segment], 5), [2, 3]);
/// ```
#[library]
pub fn split_segments(segments: usize, offset: impl Fn(usize) -> usize, steps: usize) -> [usize; 2] {
    let first = offset(0);
    let items_before = |segment: usize| offset(segment).saturating_sub(first);
    let mut low = 0;
    let mut high = segments.min(steps);
    while low < high {
        let middle = low + (high - low) / 2;
        if items_before(middle + 1) < steps - middle { low = middle + 1 } else { high = middle }
    }
    [low, first + items_before(segments).min(steps - low)]
}

/// Shares out the items in a stretch of the [steps](split_segments) among the workgroup's invocations. `n` segments have
/// `n + 1` rising offsets. Neighbouring
/// invocations visit neighbouring items. It has no barriers, and `visit` cannot have any.
///
/// There are as many steps as items and segments together, and a stretch may reach past them. A few thousand for each
/// workgroup make up for the two searches of all the offsets that it starts with.
#[library]
pub fn load_balancing_search<I: IndexType>(offsets: &[I], steps: Range<usize>, mut visit: impl FnMut(SegmentItem)) {
    let offset = |segment: usize| to_usize(offsets[segment]);
    let [mut segment, start] = split_segments(offsets.len() - 1, offset, steps.start);
    let [last, end] = split_segments(offsets.len() - 1, offset, steps.end);
    for index in (start..end).skip(local_index()).step_by(group_size()) {
        segment += offsets[segment + 1..last + 1].partition_point(|&end| to_usize(end) <= index);
        visit(SegmentItem { index, segment, place: index - offset(segment) });
    }
}
