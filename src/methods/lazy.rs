//! Making lazy expressions.

use std::ops::{Bound, RangeBounds};

use ka_core::error;

use crate::algorithms::arithmetic::count_from;
use crate::algorithms::gather::gathered;
use crate::algorithms::random;
use crate::storage::{Input, checked_len};
use crate::{Array, Device, DeviceType, Integer, Lazy, Normal, Op, Readable, Result, Shape, Uniform, View, ViewMut};

/// `$borrow` is how long the result borrows the elements: as long as `self`, or as `self` does.
macro_rules! lazy {
    ($($ty:ty, $example:ident, $call:lifetime, $borrow:lifetime;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes)]
        impl<'a, T: DeviceType, const N: usize> $ty {
            /// Applies an operator to each element, lazily.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3])?;
assert_eq!(a.map(op!(|x| x as f32 / 2.0)).to_vec()?, [0.5, 1.0, 1.5]);
")]
            #[doc(alias = "transform")]
            pub fn map<$call, 'o, U: DeviceType>(&$call self, op: Op<'o, (T,), U>) -> Lazy<'o, U, N>
            where
                $borrow: 'o,
            {
                Lazy::new(self.input.mapped(op.operation))
            }

            /// Pairs each element with the one at the same position in `other`, lazily. If the shapes
            /// differ, whatever uses the result returns an error.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2])?;
let b = Array::from_slice(&device, &[30, 40])?;
assert_eq!(a.zip(&b).map(op!(|(a, b)| a * b)).sum()?, 110);
")]
            pub fn zip<$call, 'o, U: DeviceType>(&$call self, other: impl Readable<U, N> + 'o) -> Lazy<'o, (T, U), N>
            where
                $borrow: 'o,
            {
                Lazy::new(self.input.zipped(other.__input()))
            }

            /// The elements at some row-major indices, lazily and in the shape of those. An index that is out of range is a
            /// fault of whatever computes it.
            #[doc = $example!("
let a = Array::from_slice(&device, &['a', 'b', 'c'])?;
assert_eq!(a.gather(&Array::from_slice(&device, &[2, 2, 0])?).to_vec()?, ['c', 'c', 'a']);
")]
            #[doc(alias("take", "index_select"))]
            pub fn gather<$call, 'o, const M: usize>(&$call self, indices: impl Readable<u32, M> + 'o) -> Lazy<'o, T, M>
            where
                $borrow: 'o,
            {
                Lazy::new(gathered::<T>(&self.input, &indices.__input()))
            }

            /// Pairs each element's row-major index with it, lazily.
            #[doc = $example!("
let a = Array::from_slice(&device, &['a', 'b'])?;
assert_eq!(a.enumerate().to_vec()?, [(0, 'a'), (1, 'b')]);
")]
            pub fn enumerate<$call>(&$call self) -> Lazy<$borrow, (usize, T), N> {
                Lazy::new(self.input.enumerated())
            }

            /// The elements in reverse row-major order, lazily. To reverse one axis, `flip` a view.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3])?;
assert_eq!(a.reversed().collect()?.to_vec()?, [3, 2, 1]);
")]
            #[doc(alias("rev", "reverse_copy"))]
            pub fn reversed<$call>(&$call self) -> Lazy<$borrow, T, N> {
                Lazy::new(self.input.reversed())
            }
        }
    )*};
}

lazy! {
    Array<T, N>, shown, 's, 's;
    View<'a, T, N>, omitted, 's, 'a;
    ViewMut<'a, T, N>, omitted, 's, 's;
    Lazy<'a, T, N>, omitted, 's, 'a;
}

impl<T: Integer> Lazy<'static, T> {
    /// The integers of `a..b` or `a..=b`, which take no memory.
    #[doc = shown!("
assert_eq!(ka::Lazy::range(&device, 1..5)?.map(op!(|i: i32| i * i)).sum()?, 30);
")]
    #[doc(alias("iota", "arange", "sequence", "counting_iterator"))]
    pub fn range(device: &Device, range: impl RangeBounds<T>) -> Result<Self> {
        let wide = |end: T| end.try_into().map_err(|_| error!(InvalidArgument, "a lazy range must lie below 2^127"));
        let (start, end, is_inclusive): (i128, i128, _) = match (range.start_bound(), range.end_bound()) {
            (Bound::Included(&start), Bound::Excluded(&end)) => (wide(start)?, wide(end)?, false),
            (Bound::Included(&start), Bound::Included(&last)) => (wide(start)?, wide(last)?, true),
            _ => return Err(error!(InvalidArgument, "a lazy range needs both ends: write `a..b` or `a..=b`")),
        };
        let len = end.saturating_sub(start).saturating_add(is_inclusive.into()).max(0);
        let len = checked_len(&[usize::try_from(len).unwrap_or(usize::MAX)])?;
        Ok(Lazy::<usize>::new(Input::indices(device, &[len])).map(count_from(start)))
    }
}

impl<T: Uniform, const N: usize> Lazy<'static, T, N> {
    /// [Uniform](Uniform) random values, which take no memory. Each depends only on the seed and its row-major index: they
    /// are those of [`Philox::new(seed, 0)`](crate::Philox::new), in order.
    #[doc = shown!("
let mean = ka::Lazy::<f32>::uniform(&device, 10_000, 42)?.sum()? / 1e4;
assert!((mean - 0.5).abs() < 0.02);
")]
    #[doc(alias("rand", "random"))]
    pub fn uniform(device: &Device, shape: impl Shape<N>, seed: u64) -> Result<Self> {
        random::uniform::<T>(device, &shape.__extents(), seed).map(Self::new)
    }

    /// [Normal](Normal) random values, likewise. They come from the same words as the uniform ones, so give them another seed.
    #[doc(alias = "randn")]
    pub fn normal(device: &Device, shape: impl Shape<N>, seed: u64) -> Result<Self>
    where
        T: Normal,
    {
        random::normal::<T>(device, &shape.__extents(), seed).map(Self::new)
    }
}
