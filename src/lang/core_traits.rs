//! The methods of the prelude's traits, and of `bool` and `Ordering`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use ka_macros::library;

use super::intrinsics as op;
use super::order::clamped;
use crate::support::{Receiver, Twin, get, tag};

#[library(CloneTwins)]
impl<T: Clone> T {
    #[twin_of(Clone::clone)]
    fn clone(&self) -> T {
        op::clone(self)
    }
    #[twin_of(Clone::clone_from)]
    fn clone_from(&mut self, source: &T) {
        *self = op::clone(source);
    }
}

#[library(DefaultTwins)]
impl<T: Default> T {
    #[twin_of(Default::default)]
    fn default() -> T {
        op::default()
    }
}

#[library(PartialEqTwins)]
impl<T: PartialEq> T {
    #[twin_of(PartialEq::eq)]
    fn eq<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialEq<U>,
    {
        *self == *other
    }
    #[twin_of(PartialEq::ne)]
    fn ne<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialEq<U>,
    {
        *self != *other
    }
}

#[library(PartialOrdTwins)]
impl<T: PartialOrd> T {
    #[twin_of(PartialOrd::partial_cmp)]
    fn partial_cmp<U: ?Sized>(&self, other: &U) -> Option<Ordering>
    where
        T: PartialOrd<U>,
    {
        op::partial_cmp(self, other)
    }
    #[twin_of(PartialOrd::lt)]
    fn lt<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self < *other
    }
    #[twin_of(PartialOrd::le)]
    fn le<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self <= *other
    }
    #[twin_of(PartialOrd::gt)]
    fn gt<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self > *other
    }
    #[twin_of(PartialOrd::ge)]
    fn ge<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self >= *other
    }
}

#[library(OrdTwins)]
impl<T: Ord> T {
    #[twin_of(Ord::cmp)]
    fn cmp(&self, other: &T) -> Ordering {
        op::cmp(self, other)
    }
    #[twin_of(Ord::min)]
    fn min(self, other: T) -> T {
        op::has_device_ord(&self);
        if other < self { other } else { self }
    }
    #[twin_of(Ord::max)]
    fn max(self, other: T) -> T {
        op::has_device_ord(&self);
        if other < self { self } else { other }
    }
    #[twin_of(Ord::clamp)]
    fn clamp(self, min: T, max: T) -> T {
        op::has_device_ord(&self);
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        clamped(self, min, max)
    }
}

#[library(TryFromTwins)]
impl<T> T {
    #[twin_of(TryFrom::try_from)]
    fn try_from<U>(value: U) -> Result<T, T::Error>
    where
        T: TryFrom<U>,
    {
        op::try_convert(value)
    }
}

#[library(AsRefTwins)]
impl<T: AsRef<U> + ?Sized, U: ?Sized> T {
    #[twin_of(AsRef::as_ref)]
    fn as_ref(&self) -> &U {
        op::as_ref(self)
    }
}

#[library(AsMutTwins)]
impl<T: AsMut<U> + ?Sized, U: ?Sized> T {
    #[twin_of(AsMut::as_mut)]
    fn as_mut(&mut self) -> &mut U {
        op::as_mut(self)
    }
}

#[library(ConversionTwins)]
impl<T> T {
    fn converted<U>(self) -> U {
        op::convert(self)
    }
    fn try_converted<U, E>(self) -> Result<U, E> {
        op::try_convert(self)
    }
}

/// `into` applies to every type, so it would also apply to the receiver's wrapper. It hands on to a twin
/// whose receiver has the value's own type, so that a reference stays one.
pub trait IntoTwins<T> {
    #[doc(hidden)]
    fn __ka_into<U>(self) -> impl Twin<Output = U>
    where
        T: Into<U>;

    #[doc(hidden)]
    fn __ka_try_into<U>(self) -> impl Twin<Output = Result<U, T::Error>>
    where
        T: TryInto<U>;
}

macro_rules! into_twins {
    ($(<$($param:tt),*> $receiver:ty => $ty:ty;)*) => {$(
        impl<$($param),*> IntoTwins<$ty> for Receiver<$receiver> {
            fn __ka_into<U>(self) -> impl Twin<Output = U>
            where
                $ty: Into<U>,
            {
                <$ty as ConversionTwins<$ty>>::__ka_converted(get(tag()))
            }

            fn __ka_try_into<U>(self) -> impl Twin<Output = Result<U, <$ty as TryInto<U>>::Error>>
            where
                $ty: TryInto<U>,
            {
                <$ty as ConversionTwins<$ty>>::__ka_try_converted(get(tag()))
            }
        }
    )*};
}

// A slice has no size, so Rust borrows it.
into_twins! {
    <T> T => T;
    <'a, T> [T] => &'a [T];
}

/// For `Default::default()` and `From::from(x)`. rustc picks no `impl` for a type that it has yet
/// to infer, but it does for a wrapper of one.
#[library(InferredTwins)]
impl<T> Receiver<T> {
    #[twin_of(Default::default)]
    fn default() -> T
    where
        T: Default,
    {
        op::default()
    }
    #[twin_of(From::from)]
    fn from<U>(value: U) -> T
    where
        T: From<U>,
    {
        op::convert(value)
    }
}

#[library(BoolTwins)]
impl bool {
    fn then<T>(self, value: impl FnOnce() -> T) -> Option<T> {
        if self { Some(value()) } else { None }
    }
    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[library(OrderingTwins)]
impl Ordering {
    fn is_eq(self) -> bool {
        self == Equal
    }
    fn is_ne(self) -> bool {
        self != Equal
    }
    fn is_lt(self) -> bool {
        self == Less
    }
    fn is_le(self) -> bool {
        self != Greater
    }
    fn is_gt(self) -> bool {
        self == Greater
    }
    fn is_ge(self) -> bool {
        self != Less
    }
    fn reverse(self) -> Ordering {
        if self == Less {
            Greater
        } else if self == Greater {
            Less
        } else {
            Equal
        }
    }
    fn then(self, other: Ordering) -> Ordering {
        if self == Equal { other } else { self }
    }
    fn then_with(self, other: impl FnOnce() -> Ordering) -> Ordering {
        if self == Equal { other() } else { self }
    }
}
