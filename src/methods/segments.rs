//! Segments of uneven lengths.

use std::ops::Add;

use crate::algorithms::reduce::Reduction;
use crate::algorithms::segments::{self, Offsets};
use crate::algorithms::sort;
use crate::parts::SegmentItem;
use crate::{Array, DeviceType, IndexType, Op, Readable, Result, SortKey, SortOptions, Writable};

/// What `foreachitem!` calls.
#[doc(hidden)]
pub fn for_each_item<I: IndexType>(offsets: &impl Readable<I, 1>, body: Op<'_, (SegmentItem,), ()>) -> Result<()> {
    segments::for_each_item::<I>(&offsets.__input(), body)
}

macro_rules! segment_reductions {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The [`sum`](Self::sum) of each segment. Segment `i` has the row-major indices `offsets[i]..offsets[i + 1]`. The time
            /// does not depend on how even their lengths are.
            ///
            /// # Errors
            /// If there are no offsets, or one falls or is past the length. It waits for that check.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3, 4])?;
let offsets = Array::from_slice(&device, &[0, 3, 3, 4])?;
assert_eq!(a.sum_segments(&offsets)?.to_vec()?, [6, 0, 4]);
")]
            #[doc(alias("segment_sum", "reduceat"))]
            pub fn sum_segments(&self, offsets: &impl Readable<u32, 1>) -> Result<Array<T>>
            where
                T: Add<Output = T> + Default,
            {
                segments::reduce_segments::<T, u32>(&self.input, &offsets.__input(), &Reduction::sum()).map(Array::new)
            }

            /// Writes [`sum_segments`](Self::sum_segments) to an array or view, without waiting. A bad offset is then a fault, and
            /// nothing is written. The offsets can be `u64`.
            #[doc = $example!("
let offsets = Array::from_slice(&device, &[0u32, 2, 3])?;
let mut sums = Array::zeros(&device, 2)?;
Array::from_slice(&device, &[1, 2, 4])?.sum_segments_into(&offsets, &mut sums)?;
assert_eq!(sums.to_vec()?, [3, 4]);
")]
            pub fn sum_segments_into<I: IndexType>(
                &self,
                offsets: &impl Readable<I, 1>,
                out: &mut impl Writable<T, 1>,
            ) -> Result<()>
            where
                T: Add<Output = T> + Default,
            {
                segments::reduce_segments_into::<T, I>(&self.input, &offsets.__input(), &Reduction::sum(), &out.__input())
            }

            /// [`reduce_from`](Self::reduce_from) of each segment, as [`sum_segments`](Self::sum_segments).
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 5, 3, 4])?;
let offsets = Array::from_slice(&device, &[0, 3, 3, 4])?;
assert_eq!(a.reduce_segments(&offsets, -1, op!(|a, b| i32::max(a, b)))?.to_vec()?, [5, -1, 4]);
")]
            #[doc(alias = "segmented_reduce")]
            pub fn reduce_segments(
                &self,
                offsets: &impl Readable<u32, 1>,
                init: T,
                op: Op<'_, (T, T), T>,
            ) -> Result<Array<T>> {
                let reduction = Reduction::ordered(op, Some(init));
                segments::reduce_segments::<T, u32>(&self.input, &offsets.__input(), &reduction).map(Array::new)
            }

            /// Writes [`reduce_segments`](Self::reduce_segments), as [`sum_segments_into`](Self::sum_segments_into).
            pub fn reduce_segments_into<I: IndexType>(
                &self,
                offsets: &impl Readable<I, 1>,
                init: T,
                op: Op<'_, (T, T), T>,
                out: &mut impl Writable<T, 1>,
            ) -> Result<()> {
                let reduction = Reduction::ordered(op, Some(init));
                segments::reduce_segments_into::<T, I>(&self.input, &offsets.__input(), &reduction, &out.__input())
            }
        }
    };
}

on_readable!(segment_reductions);

macro_rules! segment_sorts {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// Sorts each segment, stably. The offsets are as for [`sum_segments`](Self::sum_segments), and elements outside them stay.
            ///
            /// # Errors
            /// If there are no offsets, or one falls or is past the length. It waits for that check, before it moves anything.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[3, 1, 2, 9, 0])?;
a.sort_segments(&Array::from_slice(&device, &[0, 3, 5])?)?;
assert_eq!(a.to_vec()?, [1, 2, 3, 0, 9]);
")]
            #[doc(alias = "segmented_sort")]
            pub fn sort_segments(&mut self, offsets: &impl Readable<u32, 1>) -> Result<()>
            where
                T: SortKey,
            {
                self.sort_segments_with(offsets, SortOptions::new())
            }

            /// [`sort_segments`](Self::sort_segments) by a comparator or descending. The offsets can be `u64`.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[3, 1, 2, 0, 9])?;
a.sort_segments_with(&Array::from_slice(&device, &[0u32, 3, 5])?, ka::SortOptions::new().descending())?;
assert_eq!(a.to_vec()?, [3, 2, 1, 9, 0]);
")]
            pub fn sort_segments_with<I: IndexType>(
                &mut self,
                offsets: &impl Readable<I, 1>,
                options: SortOptions<'_, T>,
            ) -> Result<()> {
                sort::sort_segments(&self.input, &Offsets::of::<I>(&self.input, &offsets.__input())?, &options)
            }
        }
    };
}

on_writable!(segment_sorts);
