//! `Type::from`, which every type has from `From`, and which a bound on num-traits' `NumCast` hides.

use ka_core::tree::Callee;
use ka_macros::library;

use crate::lang::intrinsics as op;
use crate::support::{Tag, Twin, diverge, get, tag};

#[library(FromTwins)]
impl<T> T {
    #[twin_of(From::from)]
    fn from<U>(value: U) -> T
    where
        T: From<U>,
    {
        op::convert(value)
    }
}

/// Either function. The shadow gives the twin the result type of the original, and that tells them apart.
pub trait AnyFrom: Sized {
    fn __ka_from<U, R: ResultOfFrom<Self, U>>(_: U) -> Conversion<Self, U, R> {
        diverge()
    }
}

impl<T> AnyFrom for T {}

pub struct Conversion<T, U, R>(Tag<(T, U, R)>);

impl<T, U, R: ResultOfFrom<T, U>> Twin for Conversion<T, U, R> {
    type Output = R;

    fn callee() -> Callee {
        R::callee()
    }
}

#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "not a `#[device]` function",
    note = "put `#[device]` on the `impl` or trait that defines it, or for `NumCast` turn on the feature `num-traits`"
)]
pub trait ResultOfFrom<T, U> {
    fn callee() -> Callee;
}

/// The `Callee` of the twin that a closure returns. The closure never runs.
fn callee_from<M: Twin>(_: impl FnOnce() -> M) -> Callee {
    M::callee()
}

impl<T: From<U>, U> ResultOfFrom<T, U> for T {
    fn callee() -> Callee {
        callee_from(|| <T as FromTwins<T>>::__ka_from::<U>(get(tag())))
    }
}

#[cfg(feature = "num-traits")]
impl<T: num_traits::NumCast, U: num_traits::ToPrimitive> ResultOfFrom<T, U> for Option<T> {
    fn callee() -> Callee {
        callee_from(|| <T as super::named::NumCast<T>>::__ka_from::<U>(get(tag())))
    }
}
