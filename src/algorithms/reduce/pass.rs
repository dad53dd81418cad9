//! Chooses the launch shape of one pass of a reduction.

use ka_core::ensure;

use crate::algorithms::chunked::{LEAST_COLUMNS, is_chunked};
use crate::algorithms::tile::{Extents, MAX_SHARED_ELEMENT, fitting_group, is_large, words};
use crate::parts::Tiling;
use crate::{Device, DeviceType, Result};

/// An invocation folds at most this many batches, which bounds its loop and a float's error.
const MAX_PASSES: usize = 256;

/// How a reduction shares its work, for [`reduce_axis_with`](crate::Array::reduce_axis_with).
///
/// All give the same result, apart from the rounding of floats. Where an axis is too long for one
/// invocation's loop, more passes of the same shape follow. Elements of over 64 bytes can only go
/// [`ByThread`](Self::ByThread).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceShape {
    /// One invocation for each output. Best for many outputs of few elements.
    ByThread,
    /// A few lanes for each output. Best for many short, contiguous rows.
    ShortRows,
    /// One workgroup for each output. Best for many long, contiguous rows.
    ByGroup,
    /// A workgroup for several neighbouring outputs. Best along an axis that is not the last.
    TiledStrided,
    /// Several workgroups for each output, and then another pass. Best for few outputs.
    MultiGroup,
}

/// One launch.
#[derive(Clone, Copy)]
pub struct Pass {
    pub tiling: Tiling,
    /// `[outputs, slices, columns]`, or `None` to go by thread.
    pub group: Option<[usize; 3]>,
    /// How many batches an invocation folds.
    pub passes: usize,
}

impl Pass {
    /// How many elements become one.
    pub fn chunk(self) -> usize {
        self.group.map_or(1, |[_, slices, _]| slices) * self.passes * self.tiling.items()
    }

    /// An invocation folds a whole chunk, of up to so many batches of these items.
    pub fn of_a_chunk(device: &Device, items: usize, batches: usize) -> Self {
        let passes = (device.tuning().chunk_len / items).clamp(2, MAX_PASSES).min(batches);
        Self { tiling: Tiling { rows: items, run: 1 }, group: None, passes }
    }

    pub fn choose<T: DeviceType>(
        device: &Device,
        extents @ Extents { outer, len, inner }: Extents,
        commutes: bool,
        forced: Option<ReduceShape>,
    ) -> Result<Self> {
        let tuning = device.tuning();
        let run = if commutes { tuning.reduce_run } else { tuning.ordered_run };
        let tiling = Tiling::for_words((tuning.reduce_items / run).max(1), run, words::<T>());
        let tiling = if commutes && !extents.is_aligned(tiling) { Tiling::new(tiling.items(), 1) } else { tiling };
        let batches = len.div_ceil(tiling.items());
        let threads = tuning.reduce_groups * tuning.reduce_group;
        ensure!(
            !is_large::<T>() || forced.is_none_or(|shape| shape == ReduceShape::ByThread),
            Unsupported,
            "only `ReduceShape::ByThread` takes elements of over {MAX_SHARED_ELEMENT} bytes, and these have {}",
            T::__ty().size
        );
        if is_chunked(device) && forced.is_none() {
            // Columns are folded a row at a time, so fewer rows keep a float's error as small.
            let most = if inner >= LEAST_COLUMNS { tuning.reduce_items } else { MAX_PASSES };
            return Ok(Self::of_a_chunk(device, tiling.items().min(len), batches.min(most)));
        }
        let has_threads = outer * inner >= threads && inner >= tuning.reduce_columns && batches <= MAX_PASSES;
        if forced.map_or(is_large::<T>() || batches == 1 || has_threads, |shape| shape == ReduceShape::ByThread) {
            let most = if forced.is_none() && outer * inner < threads { tuning.reduce_large_chunk } else { MAX_PASSES };
            let tiling = Tiling { rows: tiling.items().min(len), run: 1 };
            return Ok(Self { tiling, group: None, passes: batches.min(most) });
        }

        // Each invocation may need shared memory for an `Option` of its element.
        let size = fitting_group(device, tuning.reduce_group, words::<T>() + 2);
        let columns = match forced {
            Some(ReduceShape::ByGroup | ReduceShape::ShortRows) => 1,
            Some(ReduceShape::TiledStrided) => tuning.reduce_columns,
            _ => inner.next_power_of_two().min(tuning.reduce_columns),
        };
        let slices = match forced {
            Some(ReduceShape::ShortRows) => batches.next_power_of_two().clamp(2, tuning.reduce_row_lanes),
            // One output gets one shape, so that a new length compiles nothing.
            None if outer * inner > 1 => batches.next_power_of_two().min(size / columns),
            _ => size / columns,
        };
        let outputs = size / (slices * columns);
        let passes = batches.div_ceil(slices);
        let chunks = match forced {
            None if passes > tuning.reduce_free_passes => {
                tuning.reduce_groups / (outer.div_ceil(outputs) * inner.div_ceil(columns))
            }
            Some(ReduceShape::MultiGroup) => tuning.reduce_groups,
            _ => 1,
        };
        let passes = passes.div_ceil(chunks.max(1)).min(MAX_PASSES);
        Ok(Self { tiling, group: Some([outputs, slices, columns]), passes })
    }
}
