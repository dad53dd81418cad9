//! Sorts.

use std::cmp::Ordering;

use crate::algorithms::{index_fits, sort};
use crate::{Array, DeviceType, IndexType, Op, Result, SortKey, SortOptions, Writable};

macro_rules! sorts {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// Sorts the elements in ascending row-major order. Like every sort here, it is stable.
            /// [`SortKey`] says what the order is.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[Some(2.0f32), None, Some(-1.0)])?;
a.sort()?;
assert_eq!(a.to_vec()?, [None, Some(-1.0), Some(2.0)]);
")]
            #[doc(alias("stable_sort", "merge_sort", "radix_sort"))]
            pub fn sort(&mut self) -> Result<()>
            where
                T: SortKey,
            {
                self.sort_with(SortOptions::new())
            }

            /// Sorts by a comparator. An inconsistent one gives some order of the same elements.
            ///
            /// If the comparator can fault, this waits for the sort, and after a fault leaves the
            /// elements as they were. The next `synchronize` or download returns the fault.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[1u32, 3, 2])?;
a.sort_by(op!(|a, b| b.cmp(&a)))?;
assert_eq!(a.to_vec()?, [3, 2, 1]);
")]
            pub fn sort_by(&mut self, compare: Op<'_, (T, T), Ordering>) -> Result<()> {
                self.sort_with(SortOptions::by(compare))
            }

            /// Sorts by a key, which is computed once for each element.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[-3i32, 1, -1])?;
a.sort_by_key(op!(|x| x.abs()))?;
assert_eq!(a.to_vec()?, [1, -1, -3]);
")]
            #[doc(alias = "sort_by_cached_key")]
            pub fn sort_by_key<K: SortKey>(&mut self, key: Op<'_, (T,), K>) -> Result<()> {
                let mut keys = self.map(key).collect()?;
                keys.sort_pairs(self)
            }

            /// Sorts each line along an axis.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[4, 1, 2, 3])?.into_shape([2, 2])?;
a.sort_axis(0)?;
assert_eq!(a.to_vec()?, [2, 1, 4, 3]);
")]
            pub fn sort_axis(&mut self, axis: usize) -> Result<()>
            where
                T: SortKey,
            {
                self.sort_with(SortOptions::new().axis(axis))
            }

            /// Any sort: by a comparator, descending, along an axis, or by a forced algorithm.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[1, 3, 2])?;
a.sort_with(ka::SortOptions::new().descending().algorithm(ka::SortAlgorithm::Merge))?;
assert_eq!(a.to_vec()?, [3, 2, 1]);
")]
            pub fn sort_with(&mut self, options: SortOptions<'_, T>) -> Result<()> {
                sort::sort(&self.input, &options)
            }

            /// Sorts these keys, and moves the value at each one's position with it.
            #[doc = $example!("
let mut keys = Array::from_slice(&device, &[2, 1, 2])?;
let mut values = Array::from_slice(&device, &['a', 'b', 'c'])?;
keys.sort_pairs(&mut values)?;
assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![1, 2, 2], vec!['b', 'a', 'c']));
")]
            #[doc(alias("merge_sort_by_key", "stable_sort_by_key"))]
            pub fn sort_pairs<V: DeviceType>(&mut self, values: &mut impl Writable<V, N>) -> Result<()>
            where
                T: SortKey,
            {
                self.sort_pairs_with(values, SortOptions::new())
            }

            /// [`sort_pairs`](Self::sort_pairs) with the choices of [`sort_with`](Self::sort_with).
            #[doc = $example!("
let mut keys = Array::from_slice(&device, &[1u32, 2])?;
let mut values = Array::from_slice(&device, &[0.5f32, 1.5])?;
keys.sort_pairs_with(&mut values, ka::SortOptions::by(op!(|a, b| b.cmp(&a))))?;
assert_eq!(values.to_vec()?, [1.5, 0.5]);
")]
            pub fn sort_pairs_with<V: DeviceType>(
                &mut self,
                values: &mut impl Writable<V, N>,
                options: SortOptions<'_, T>,
            ) -> Result<()> {
                sort::sort_pairs::<T, V>(&self.input, &values.__input(), &options)
            }
        }
    };
}

on_writable!(sorts);

macro_rules! argsorts {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The row-major indices of the elements in ascending order. Equal ones keep their order.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[30, 10, 20])?.argsort()?.to_vec()?, [1, 2, 0]);
")]
            #[doc(alias = "sortperm")]
            pub fn argsort(&self) -> Result<Array<u32>>
            where
                T: SortKey,
            {
                self.flat_argsort(SortOptions::new())
            }

            /// [`argsort`](Self::argsort) by a comparator.
            #[doc = $example!("
let a = Array::from_slice(&device, &[30u32, 10, 20])?;
assert_eq!(a.argsort_by(op!(|a, b| b.cmp(&a)))?.to_vec()?, [0, 2, 1]);
")]
            pub fn argsort_by(&self, compare: Op<'_, (T, T), Ordering>) -> Result<Array<u32>> {
                self.flat_argsort(SortOptions::by(compare))
            }

            /// [`argsort`](Self::argsort) by a key.
            #[doc = $example!("
let a = Array::from_slice(&device, &[-3i32, 1, -2])?;
assert_eq!(a.argsort_by_key(op!(|x| x.abs()))?.to_vec()?, [1, 2, 0]);
")]
            pub fn argsort_by_key<K: SortKey>(&self, key: Op<'_, (T,), K>) -> Result<Array<u32>> {
                self.map(key).argsort()
            }

            /// Any argsort, to an array or view of the same shape: of `u32`, or of `u64` for over 2³²
            /// elements. Along an axis, the indices are positions on that axis.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 3, 2, 9, 8, 7])?.into_shape([2, 3])?;
let mut order = Array::<u32, 2>::zeros(&device, [2, 3])?;
a.argsort_into(ka::SortOptions::new().axis(1).descending(), &mut order)?;
assert_eq!(order.to_vec()?, [1, 2, 0, 0, 1, 2]);
")]
            pub fn argsort_into<I: IndexType>(
                &self,
                options: SortOptions<'_, T>,
                out: &mut impl Writable<I, N>,
            ) -> Result<()> {
                sort::argsort::<T, I>(&self.input, &options, &out.__input())
            }

            fn flat_argsort(&self, options: SortOptions<'_, T>) -> Result<Array<u32>> {
                index_fits::<u32>(self.len(), sort::ARGSORT_WIDE)?;
                let mut order = Array::uninit(self.device(), self.shape())?;
                self.argsort_into(options, &mut order)?;
                order.into_shape(self.len())
            }
        }
    };
}

on_readable!(argsorts);
