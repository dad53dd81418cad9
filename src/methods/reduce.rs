//! Reductions.

use std::iter::Product;
use std::ops::{Add, Mul};

use crate::algorithms::reduce::{self, Reduction};
use crate::{Array, Axes, DeviceType, Op, Readable, ReduceShape, Result, SortKey, Writable};

macro_rules! reductions {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The sum of the elements, or `T::default()` if there are none.
            ///
            /// Integers wrap. Floats are added in a fixed tree, so one device always gives the same
            /// bits. Your own type's `+` need only be associative.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[1, 2, 3])?.sum()?, 6);
")]
            pub fn sum(&self) -> Result<T>
            where
                T: Add<Output = T> + Default,
            {
                Ok(Reduction::sum().whole(&self.input)?.unwrap_or_default())
            }

            /// Writes the [`sum`](Self::sum) to an array of one element, without waiting.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3])?;
let mut sums = Array::zeros(&device, 2)?;
a.sum_into(&mut sums.slice_mut(1..)?)?;
assert_eq!(sums.to_vec()?, [0, 6]);
")]
            pub fn sum_into(&self, out: &mut impl Writable<T, 1>) -> Result<()>
            where
                T: Add<Output = T> + Default,
            {
                Reduction::<T>::sum().whole_into(&self.input, &out.__input())
            }

            /// The sums along one axis or several. Those stay in the shape, with extent 1.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3, 4, 5, 6])?.into_shape([2, 3])?;
assert_eq!(a.sum_axis(0)?.to_vec()?, [5, 7, 9]);
assert_eq!(a.sum_axis([0, 1])?.shape(), [1, 1]);
")]
            pub fn sum_axis(&self, axes: impl Axes) -> Result<Array<T, N>>
            where
                T: Add<Output = T> + Default,
            {
                Reduction::<T>::sum().along(&self.input, axes.__axes()).map(Array::new)
            }

            /// Writes [`sum_axis`](Self::sum_axis) to an array or view.
            #[doc = $example!("
let a = Array::full(&device, [2, 3], 1)?;
let mut sums = Array::zeros(&device, [2, 1])?;
a.sum_axis_into(1, &mut sums)?;
assert_eq!(sums.to_vec()?, [3, 3]);
")]
            pub fn sum_axis_into(&self, axes: impl Axes, out: &mut impl Writable<T, N>) -> Result<()>
            where
                T: Add<Output = T> + Default,
            {
                Reduction::<T>::sum().along_into(&self.input, axes.__axes(), &out.__input())
            }

            /// The product of the elements, or the empty product. Integers wrap.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[2, 3, 4])?.product()?, 24);
")]
            #[doc(alias = "prod")]
            pub fn product(&self) -> Result<T>
            where
                T: Mul<Output = T> + Product,
            {
                Ok(Reduction::product().whole(&self.input)?.unwrap_or_else(|| std::iter::empty::<T>().product()))
            }

            /// Combines the elements in order, or gives `None` if there are none. The operator need only
            /// be associative.
            #[doc = $example!("
let a = Array::from_slice(&device, &[None, Some(4), Some(5)])?;
assert_eq!(a.reduce(op!(|a, b| a.or(b)))?, Some(Some(4)));
")]
            #[doc(alias("mapreduce", "transform_reduce"))]
            pub fn reduce(&self, op: Op<'_, (T, T), T>) -> Result<Option<T>> {
                Reduction::ordered(op, None).whole(&self.input)
            }

            /// [`reduce`](Self::reduce) with `init` once on the left. It need not be neutral.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[1, 2, 3])?.reduce_from(10, op!(|a, b| a + b))?, 16);
")]
            #[doc(alias = "fold")]
            pub fn reduce_from(&self, init: T, op: Op<'_, (T, T), T>) -> Result<T> {
                Ok(Reduction::ordered(op, Some(init)).whole(&self.input)?.unwrap_or(init))
            }

            /// Writes [`reduce_from`](Self::reduce_from) to an array of one element, without waiting.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 5, 3])?;
let mut greatest = Array::zeros(&device, 1)?;
a.reduce_into(i32::MIN, op!(|a, b| a.max(b)), &mut greatest)?;
assert_eq!(greatest.to_vec()?, [5]);
")]
            pub fn reduce_into(&self, init: T, op: Op<'_, (T, T), T>, out: &mut impl Writable<T, 1>) -> Result<()> {
                Reduction::ordered(op, Some(init)).whole_into(&self.input, &out.__input())
            }

            /// [`reduce_from`](Self::reduce_from) along one axis or several, in row-major order. Those
            /// stay in the shape, with extent 1.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 9, 3, 4, 5, 6])?.into_shape([2, 3])?;
assert_eq!(a.reduce_axis(1, 0, op!(|a, b| i32::max(a, b)))?.to_vec()?, [9, 6]);
")]
            #[doc(alias = "fold_axis")]
            pub fn reduce_axis(&self, axes: impl Axes, init: T, op: Op<'_, (T, T), T>) -> Result<Array<T, N>> {
                Reduction::ordered(op, Some(init)).along(&self.input, axes.__axes()).map(Array::new)
            }

            /// Writes [`reduce_axis`](Self::reduce_axis) to an array or view.
            #[doc = $example!("
let a = Array::full(&device, [2, 3], 2)?;
let mut out = Array::zeros(&device, [1, 3])?;
a.reduce_axis_into(0, 5, op!(|a, b| a * b), &mut out)?;
assert_eq!(out.to_vec()?, [20, 20, 20]);
")]
            pub fn reduce_axis_into(
                &self,
                axes: impl Axes,
                init: T,
                op: Op<'_, (T, T), T>,
                out: &mut impl Writable<T, N>,
            ) -> Result<()> {
                Reduction::ordered(op, Some(init)).along_into(&self.input, axes.__axes(), &out.__input())
            }

            /// [`reduce_axis`](Self::reduce_axis) with a forced launch shape. One that cannot run is
            /// refused, never replaced.
            #[doc = $example!("
let a = Array::full(&device, [2, 1000], 1)?;
let sums = a.reduce_axis_with(1, 0, op!(|a, b| a + b), ka::ReduceShape::ByGroup)?;
assert_eq!(sums.to_vec()?, [1000, 1000]);
")]
            pub fn reduce_axis_with(
                &self,
                axes: impl Axes,
                init: T,
                op: Op<'_, (T, T), T>,
                shape: ReduceShape,
            ) -> Result<Array<T, N>> {
                let reduction = Reduction { shape: Some(shape), ..Reduction::ordered(op, Some(init)) };
                reduction.along(&self.input, axes.__axes()).map(Array::new)
            }

            /// The least element, the first of equal ones. As for `f32::min`, NaN is passed over,
            /// and either of two zeros may be the result.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[2.0, f32::NAN, -1.0])?.min()?, Some(-1.0));
")]
            #[doc(alias = "minimum")]
            pub fn min(&self) -> Result<Option<T>>
            where
                T: SortKey,
            {
                reduce::extremum::<T, false>(&self.input)
            }

            /// The greatest element, the last of equal ones. As for `f32::max`, NaN is passed over,
            /// and either of two zeros may be the result.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[Some(2), None])?.max()?, Some(Some(2)));
")]
            #[doc(alias = "maximum")]
            pub fn max(&self) -> Result<Option<T>>
            where
                T: SortKey,
            {
                reduce::extremum::<T, true>(&self.input)
            }

            /// The row-major index of the first least element. A NaN counts only if all are.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[4, 1, 7, 1])?.argmin()?, Some(1));
")]
            #[doc(alias("min_element", "findmin"))]
            pub fn argmin(&self) -> Result<Option<usize>>
            where
                T: SortKey,
            {
                reduce::extremum_index::<T, false>(&self.input)
            }

            /// The row-major index of the first greatest element. A NaN counts only if all are.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[4, 7, 1, 7])?.argmax()?, Some(1));
")]
            #[doc(alias("max_element", "findmax"))]
            pub fn argmax(&self) -> Result<Option<usize>>
            where
                T: SortKey,
            {
                reduce::extremum_index::<T, true>(&self.input)
            }

            /// The [`min`](Self::min) along one axis or several. Those stay in the shape, with extent 1. An empty axis is an error.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 9, 6, 4])?.into_shape([2, 2])?;
assert_eq!((a.min_axis(1)?.to_vec()?, a.argmin_axis(1)?.to_vec()?), (vec![1, 4], vec![0, 1]));
")]
            #[doc(alias = "amin")]
            pub fn min_axis(&self, axes: impl Axes) -> Result<Array<T, N>>
            where
                T: SortKey,
            {
                reduce::extrema::<T, false>(&self.input, axes.__axes()).map(Array::new)
            }

            /// The position on an axis of the first least element of each line, in the shape of [`min_axis`](Self::min_axis).
            pub fn argmin_axis(&self, axis: usize) -> Result<Array<u32, N>>
            where
                T: SortKey,
            {
                reduce::extrema_indices::<T, false>(&self.input, axis).map(Array::new)
            }

            /// The [`max`](Self::max) along one axis or several. Those stay in the shape, with extent 1. An empty axis is an error.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 9, 6, 4])?.into_shape([2, 2])?;
assert_eq!((a.max_axis(1)?.to_vec()?, a.argmax_axis(1)?.to_vec()?), (vec![9, 6], vec![1, 0]));
")]
            #[doc(alias = "amax")]
            pub fn max_axis(&self, axes: impl Axes) -> Result<Array<T, N>>
            where
                T: SortKey,
            {
                reduce::extrema::<T, true>(&self.input, axes.__axes()).map(Array::new)
            }

            /// The position on an axis of the first greatest element of each line, in the shape of [`max_axis`](Self::max_axis).
            pub fn argmax_axis(&self, axis: usize) -> Result<Array<u32, N>>
            where
                T: SortKey,
            {
                reduce::extrema_indices::<T, true>(&self.input, axis).map(Array::new)
            }

            /// How many elements pass a test.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[1, 2, 3])?.count(op!(|x| x % 2 == 1))?, 2);
")]
            #[doc(alias = "count_if")]
            pub fn count(&self, test: Op<'_, (T,), bool>) -> Result<usize> {
                reduce::count(&self.map(test).__input())
            }

            /// Whether any element passes a test. It stops soon after one does.
            #[doc = $example!("
assert!(Array::from_slice(&device, &[Some(1), None])?.any(op!(|x| x.is_none()))?);
")]
            #[doc(alias = "any_of")]
            pub fn any(&self, test: Op<'_, (T,), bool>) -> Result<bool> {
                reduce::contains(&self.map(test).__input(), true)
            }

            /// Whether every element passes a test. It stops soon after one fails.
            #[doc = $example!("
assert!(Array::from_slice(&device, &[1, 2, 3])?.all(op!(|x| x > 0))?);
")]
            #[doc(alias = "all_of")]
            pub fn all(&self, test: Op<'_, (T,), bool>) -> Result<bool> {
                reduce::contains(&self.map(test).__input(), false).map(|found| !found)
            }
        }
    };
}

on_readable!(reductions);
