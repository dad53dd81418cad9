//! The ways to write a shape, a set of axes and a slice's ranges.

use std::ops::{Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use crate::storage::Ends;

/// A shape of rank `N`: a `[usize; N]`, or at rank 1 a `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape of the right rank",
    note = "write a `usize`, or an array of them with one for each axis"
)]
pub trait Shape<const N: usize>: sealed::Sealed {
    #[doc(hidden)]
    fn __extents(self) -> [usize; N];
}

/// One range for each of `N` axes: a range alone at rank 1, an array of ranges of one type, or a
/// tuple of ranges of any types.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one range for each of {N} axes",
    note = "write `1..4`, `[0..4, 0..4]` or `(.., 0..4)`"
)]
pub trait Ranges<const N: usize>: sealed::Sealed {
    #[doc(hidden)]
    fn __ends(self) -> [Ends; N];
}

/// One axis as a `usize`, or several as an array or slice. Their order and repeats do not matter.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a set of axes", note = "write `1` or `[0, 2]`")]
pub trait Axes: sealed::Sealed {
    #[doc(hidden)]
    fn __axes(&self) -> &[usize];
}

impl Axes for usize {
    fn __axes(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> Axes for [usize; N] {
    fn __axes(&self) -> &[usize] {
        self
    }
}

impl Axes for &[usize] {
    fn __axes(&self) -> &[usize] {
        self
    }
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for usize {}
    impl Sealed for &[usize] {}
    impl<T, const N: usize> Sealed for [T; N] {}
}

impl Shape<1> for usize {
    fn __extents(self) -> [usize; 1] {
        [self]
    }
}

impl<const N: usize> Shape<N> for [usize; N] {
    fn __extents(self) -> [usize; N] {
        self
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl sealed::Sealed for $range {}

        impl Ranges<1> for $range {
            fn __ends(self) -> [Ends; 1] {
                [(RangeBounds::<usize>::start_bound(&self).cloned(), RangeBounds::<usize>::end_bound(&self).cloned())]
            }
        }
    )*};
}

ranges!(Range<usize>, RangeInclusive<usize>, RangeFrom<usize>, RangeTo<usize>, RangeToInclusive<usize>, RangeFull);

impl<R: Ranges<1>, const N: usize> Ranges<N> for [R; N] {
    fn __ends(self) -> [Ends; N] {
        self.map(|range| range.__ends()[0])
    }
}

macro_rules! tuples {
    ($($rank:literal: $($range:ident $index:tt)*;)*) => {$(
        impl<$($range),*> sealed::Sealed for ($($range,)*) {}

        impl<$($range: Ranges<1>),*> Ranges<$rank> for ($($range,)*) {
            fn __ends(self) -> [Ends; $rank] {
                [$(self.$index.__ends()[0]),*]
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}
