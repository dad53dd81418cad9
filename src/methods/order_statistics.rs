//! The elements that a sort would put at some places.

use crate::algorithms::{index_fits, order_statistics};
use crate::{Array, DeviceType, Result, SortKey};

macro_rules! order_statistics {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The `k` greatest elements and their row-major indices. The greatest comes first, and so does the first of equal ones.
            /// The order is that of [`sort`](crate::Array::sort), so a positive NaN is above all numbers. It may wait for the device.
            ///
            /// # Errors
            /// If there are fewer than `k` elements.
            #[doc = $example!("
let (values, indices) = Array::from_slice(&device, &[4, 9, 1, 9])?.top_k(3)?;
assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![9, 9, 4], vec![1, 3, 0]));
")]
            #[doc(alias("topk", "partialsort"))]
            pub fn top_k(&self, k: usize) -> Result<(Array<T>, Array<u32>)>
            where
                T: SortKey,
            {
                index_fits::<u32>(self.len(), "`top_k_u64`")?;
                order_statistics::top_k::<T, u32>(&self.input, k).map(|[values, indices]| (Array::new(values), Array::new(indices)))
            }

            /// [`top_k`](Self::top_k) for over 2³² elements.
            pub fn top_k_u64(&self, k: usize) -> Result<(Array<T>, Array<u64>)>
            where
                T: SortKey,
            {
                order_statistics::top_k::<T, u64>(&self.input, k).map(|[values, indices]| (Array::new(values), Array::new(indices)))
            }

            /// The element that [`sort`](crate::Array::sort) would put at index `n`.
            ///
            /// # Errors
            /// If `n` is not below the length.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[4, 9, 1, 7])?.nth_smallest(2)?, 7);
")]
            #[doc(alias("nth_element", "select_nth", "kthvalue", "median", "quantile"))]
            pub fn nth_smallest(&self, n: usize) -> Result<T>
            where
                T: SortKey,
            {
                order_statistics::nth_smallest(&self.input, n)
            }
        }
    };
}

on_readable!(order_statistics);
