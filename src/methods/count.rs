//! Counts in bins.

use std::ops::RangeInclusive;

use crate::algorithms::count::{count, count_indices, count_into, histogram_bins};
use crate::algorithms::{copy, index_fits, scratch};
use crate::{Array, DeviceType, HistogramElement, IndexType, Integer, Result, Writable};

macro_rules! counts {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// How often each index below `len` occurs among the elements.
            ///
            /// # Errors
            /// If an element is negative, or not below `len`. It waits for that check.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[2, 0, 2])?.bincount(4)?.to_vec()?, [1, 0, 2, 0]);
")]
            pub fn bincount(&self, len: usize) -> Result<Array<u32>>
            where
                T: Integer,
            {
                index_fits::<u32>(self.len(), "`bincount_into` with an array of `u64`")?;
                count_indices::<T, u32>(&self.input, len, count).map(Array::new)
            }

            /// Writes [`bincount`](Self::bincount) to an array or view with a count for each index, of `u64` for over 2³² elements.
            pub fn bincount_into<I: IndexType>(&self, out: &mut impl Writable<I, 1>) -> Result<()>
            where
                T: Integer,
            {
                index_fits::<I>(self.len(), "an array of `u64`")?;
                let out = out.__input();
                let counts = count_indices::<T, I>(&self.input, out.len(), |bins, len| {
                    let counts = scratch::<I>(bins.device(), &[len])?;
                    count_into::<I>(bins, &counts).map(|()| counts)
                })?;
                copy::copy::<I>(&counts, &out)
            }

            /// How many elements fall in each of `bins` equal parts of `low..=high`.
            ///
            /// The bin of `x` is `(x - low) * bins / (high - low)`, rounded down, and `high` falls in the last. NaN and elements outside
            /// the range fall in none. No step is rounded, except that a float counts as a multiple of about 2⁻⁶⁰ of the larger end.
            ///
            /// # Errors
            /// If there are no bins, or the range is empty or not finite.
            #[doc = $example!("
let a = Array::from_slice(&device, &[0.1f32, 0.5, 1.0, 7.0, f32::NAN])?;
assert_eq!(a.histogram(0.0..=1.0, 2)?.to_vec()?, [1, 2]);
")]
            #[doc(alias("histc", "histogram_even"))]
            pub fn histogram(&self, range: RangeInclusive<T>, bins: usize) -> Result<Array<u32>>
            where
                T: HistogramElement,
            {
                index_fits::<u32>(self.len(), "`histogram_into` with an array of `u64`")?;
                count(&histogram_bins(&self.input, range, bins)?, bins).map(Array::new)
            }

            /// Writes [`histogram`](Self::histogram) to an array or view with a count for each bin, of `u64` for over 2³² elements.
            pub fn histogram_into<I: IndexType>(&self, range: RangeInclusive<T>, out: &mut impl Writable<I, 1>) -> Result<()>
            where
                T: HistogramElement,
            {
                index_fits::<I>(self.len(), "an array of `u64`")?;
                let out = out.__input();
                count_into::<I>(&histogram_bins(&self.input, range, out.len())?, &out)
            }
        }
    };
}

on_readable!(counts);
