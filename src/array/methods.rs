//! The methods that arrays, views and lazy expressions have in common.

use std::ops::Add;

use ka_core::ensure;

use super::{Array, Input, Lazy, Node, Readable, View, ViewMut, Writable, download, upload};
use crate::algorithms::{elementwise, reduce, sort};
use crate::{Device, DeviceType, Op, Result, SortAlgorithm, SortKey};

fn same_shape(from: &Input, to: &Input) -> Result<()> {
    ensure!(
        from.shape() == to.shape(),
        InvalidArgument,
        "cannot copy the shape {:?} to the shape {:?}",
        from.shape(),
        to.shape()
    );
    Ok(())
}

/// `$borrow` is how long a lazy result borrows the elements: as long as `self`, or as `self` does.
macro_rules! reading {
    ($($ty:ty, $call:lifetime, $borrow:lifetime;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes)]
        impl<'a, T: DeviceType, const N: usize> $ty {
            /// The device that it is on.
            pub fn device(&self) -> &Device {
                self.input.device()
            }

            /// The extent of each axis.
            pub fn shape(&self) -> [usize; N] {
                std::array::from_fn(|axis| self.input.shape()[axis])
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.input.len()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Waits for earlier work, and downloads the elements in row-major order.
            ///
            /// # Errors
            /// A fault of an earlier kernel, as [`Device::synchronize`].
            pub fn to_vec(&self) -> Result<Vec<T>> {
                let values = download(&self.input)?;
                let array = if let Node::Region(region) = &*self.input.0 { Some(region.storage.id) } else { None };
                self.device().take_fault(array).map(|()| values)
            }

            /// Applies an operator to each element, lazily.
            pub fn map<$call, 'o, U: DeviceType>(&$call self, op: Op<'o, (T,), U>) -> Lazy<'o, U, N>
            where
                $borrow: 'o,
            {
                Lazy::new(Node::Map(self.input.clone(), op.operation).into())
            }

            /// Pairs each element with the one at the same position in `other`, lazily. If the shapes
            /// differ, whatever uses the result returns an error.
            pub fn zip<$call, 'o, U: DeviceType>(&$call self, other: impl Readable<U, N> + 'o) -> Lazy<'o, (T, U), N>
            where
                $borrow: 'o,
            {
                Lazy::new(Node::Zip(self.input.clone(), other.__input()).into())
            }

            /// Pairs each element's row-major index with it, lazily.
            pub fn enumerate<$call>(&$call self) -> Lazy<$borrow, (usize, T), N> {
                Lazy::new(Node::Zip(Node::Indices(self.device().clone(), self.input.shape().into()).into(), self.input.clone()).into())
            }

            /// The elements in a new dense array.
            #[doc(alias("copy", "to_owned"))]
            pub fn collect(&self) -> Result<Array<T, N>> {
                elementwise::collect(&self.input, T::__ty()).map(Array::new)
            }

            /// Writes the elements to an array or view of the same shape.
            #[doc(alias("copyto", "map_into"))]
            pub fn collect_into(&self, out: &mut impl Writable<T, N>) -> Result<()> {
                let out = out.__output();
                same_shape(&self.input, &out).and_then(|()| elementwise::copy(&self.input, &out))
            }

            /// The sum of the elements, or `T::default()` if there are none.
            ///
            /// Integers wrap. Floats are added in a fixed tree, so one device always gives the same
            /// bits. Your own type's `+` need only be associative.
            pub fn sum(&self) -> Result<T>
            where
                T: Add<Output = T> + Default,
            {
                let mut sum = Array::uninit(self.device(), [1])?;
                self.sum_into(&mut sum)?;
                Ok(sum.to_vec()?[0])
            }

            /// Writes the [`sum`](Self::sum) to an array of one element, without waiting.
            pub fn sum_into(&self, out: &mut impl Writable<T, 1>) -> Result<()>
            where
                T: Add<Output = T> + Default,
            {
                reduce::sum::<T>(&self.input, &out.__output())
            }
        }
    )*};
}

reading! {
    Array<T, N>, 's, 's;
    View<'a, T, N>, 's, 'a;
    ViewMut<'a, T, N>, 's, 's;
    Lazy<'a, T, N>, 's, 'a;
}

macro_rules! writing {
    ($($ty:ty;)*) => {$(
        impl<T: DeviceType, const N: usize> $ty {
            /// Uploads as many values as there are elements, in row-major order.
            pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
                upload(&self.input, values)
            }

            /// Copies an array, a view or a [`Lazy`] of the same shape on the same device.
            #[doc(alias("assign", "copyto"))]
            pub fn copy_from(&mut self, source: &impl Readable<T, N>) -> Result<()> {
                Lazy::<T, N>::new(source.__input()).collect_into(self)
            }

            /// Sets every element to `value`.
            pub fn fill(&mut self, value: T) -> Result<()> {
                elementwise::fill(&self.input, value)
            }

            /// Sorts the elements in ascending row-major order, by a stable radix sort. Floats are in
            /// the order of `total_cmp`.
            ///
            /// It needs scratch memory for one copy of the elements, and up to 15% more.
            pub fn sort(&mut self) -> Result<()>
            where
                T: SortKey,
            {
                sort::sort::<T>(&self.input, None)
            }

            /// [`sort`](Self::sort) by a given algorithm.
            ///
            /// # Errors
            /// An algorithm that the device cannot run safely is refused, never replaced.
            pub fn sort_with(&mut self, algorithm: SortAlgorithm) -> Result<()>
            where
                T: SortKey,
            {
                sort::sort::<T>(&self.input, Some(algorithm))
            }
        }
    )*};
}

writing! {
    Array<T, N>;
    ViewMut<'_, T, N>;
}
