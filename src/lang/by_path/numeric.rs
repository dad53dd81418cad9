//! Where the lookup of a method starts if both a number and num-traits have one of that name.
//!
//! The twins of num-traits take `&mut T`, which is the last thing that lookup tries for a `T`. But for a `&mut f32` it
//! is the first, so the lookup skips that reference. It also cannot choose between `Float` and `Signed`.

use std::ops::{Deref, DerefMut};

use ka_core::tree::Site;
use num_traits as of;

use super::named::Float;
use crate::lang::number::Number;
use crate::support::twins::Matchable;
use crate::support::{Receiver, Tag, Twin, callee_of, diverge, get, refusal, tag};

/// The name of a user's method that takes `&mut` of what may be a number.
pub struct MutableMethod(pub &'static str);

inventory::collect!(MutableMethod);

impl<N: Number> Receiver<&mut N> {
    pub fn __ka_numeric(self) -> Receiver<N> {
        diverge()
    }
}

impl<N: Number> Tag<&mut N> {
    /// The skipped reference is where the host would find such a method.
    pub fn __ka_unless_skipped(self, name: &str, site: Site) -> Site {
        if !inventory::iter::<MutableMethod>.into_iter().any(|method| method.0 == name) {
            return site;
        }
        let why =
            || "a trait has a method of this name that takes `&mut self`, as num-traits has one; call it by its path";
        Site::Callee(callee_of(refusal::<(), _>(why)))
    }
}

pub trait NotSkipped: Sized {
    fn __ka_unless_skipped(self, _: &str, site: Site) -> Site {
        site
    }
}

impl<T: ?Sized> NotSkipped for Tag<T> {}

pub trait KnownReceiver: Sized {
    fn __ka_numeric(self) -> Self {
        self
    }
}

impl<T: Matchable> KnownReceiver for Receiver<T> {}

/// It takes a reference, so lookup tries it last.
pub trait BoundedReceiver<T: ?Sized> {
    fn __ka_numeric(&self) -> Bounded<T> {
        diverge()
    }
}

impl<T: ?Sized> BoundedReceiver<T> for Receiver<T> {}

/// A receiver that is only known by its bounds. Among those, the host prefers a method that takes `self`.
pub struct Bounded<T: ?Sized>(Receiver<T>);

impl<T: of::Float + of::Signed> Bounded<T> {
    pub fn __ka_abs(self) -> impl Twin<Output = T> {
        <T as Float<T>>::__ka_abs(get(tag()))
    }

    pub fn __ka_signum(self) -> impl Twin<Output = T> {
        <T as Float<T>>::__ka_signum(get(tag()))
    }

    pub fn __ka_abs_sub(self, other: T) -> impl Twin<Output = T> {
        <T as Float<T>>::__ka_abs_sub(get(tag()), other)
    }
}

impl<T: ?Sized> Deref for Bounded<T> {
    type Target = Receiver<T>;

    fn deref(&self) -> &Receiver<T> {
        diverge()
    }
}

impl<T: ?Sized> DerefMut for Bounded<T> {
    fn deref_mut(&mut self) -> &mut Receiver<T> {
        diverge()
    }
}

/// What `Zero` and the like mean in a module that has not imported them. No type implements these.
pub mod not_imported {
    pub trait Zero {}
    pub trait One {}
    pub trait Bounded {}
    pub trait FromPrimitive {}
}
