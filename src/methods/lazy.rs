//! Making lazy expressions.

use std::ops::{Bound, RangeBounds};

use ka_core::error;

use crate::algorithms::arithmetic::count_from;
use crate::storage::{Input, checked_len};
use crate::{Array, Device, DeviceType, Integer, Lazy, Op, Readable, Result, View, ViewMut};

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
        let wide = |end: T| end.try_into().unwrap_or(0);
        let (start, end) = match (range.start_bound(), range.end_bound()) {
            (Bound::Included(&start), Bound::Excluded(&end)) => (start, wide(end)),
            (Bound::Included(&start), Bound::Included(&last)) => (start, wide(last) + 1),
            _ => return Err(error!(InvalidArgument, "a lazy range needs both ends: write `a..b` or `a..=b`")),
        };
        let len = checked_len(&[usize::try_from((end - wide(start)).max(0)).unwrap_or(usize::MAX)])?;
        Ok(Lazy::<usize>::new(Input::indices(device, &[len])).map(count_from(start)))
    }
}
