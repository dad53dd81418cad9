//! Records what rustc takes a name to mean, so that the first launch can compare.
//!
//! A twin is found by its original's name, and another function may hide the original without
//! hiding the twin. But every function has a type of its own. So a call records the type of its
//! path, a twin records that of its original, and the compiler refuses a call where they differ.

use std::any::{TypeId, type_name};

use ka_core::types::{Item, Site, TypeSite};

use super::shadow::{Receiver, Tag, Twin, tag};
use super::sites::{Matchable, describe};
use crate::element::Described;

/// `F` is the type of a path, and `M` is what its twin returns.
#[inline(never)]
pub fn item_site<F, M: Twin>(_: Tag<F>, _: Tag<M>) -> Site {
    Site::Item(Item { id: typeid::of::<F>(), name: type_name::<F>(), callee: M::callee() })
}

#[inline(never)]
pub fn original_site<F>(_: Tag<F>) -> Site {
    Site::Original(typeid::of::<F>())
}

/// `M` is what a method's twin returns.
#[inline(never)]
pub fn method_site<M: Twin>(_: Tag<M>, is_direct: bool) -> Site {
    if is_direct { Site::Direct(M::callee()) } else { Site::Callee(M::callee()) }
}

pub type MethodNames = Vec<&'static str>;

pub fn hidden_among(methods: &[(&'static str, bool)]) -> MethodNames {
    methods.iter().filter(|(_, is_hidden)| *is_hidden).map(|&(name, _)| name).collect()
}

pub fn hidden_site(hidden: MethodNames, method: &str) -> Site {
    if hidden.contains(&method) { Site::Hidden } else { Site::Unknown }
}

/// The variant that a path is the constructor of, or else the function that it names.
pub fn variant_or_item(item: Site, constructors: Vec<(TypeId, usize)>) -> Site {
    let Site::Item(Item { id, .. }) = item else { return item };
    constructors.into_iter().find(|constructor| constructor.0 == id).map_or(item, |(_, index)| Site::Number(index))
}

/// A type to which Rust may coerce a value.
#[inline(never)]
pub fn coercion_site<T>(_: Tag<T>, referent: Option<TypeId>) -> Site {
    Site::Type(TypeSite { referent, ..describe::<T>(None, None) })
}

#[inline(never)]
pub fn result_site<T>(_: Tag<T>, referent: Option<TypeId>) -> Site {
    Site::Result(TypeSite { referent, ..describe::<T>(None, None) })
}

/// Gives a function the generic arguments that rustc infers for its twin, which has `N` parameters.
pub struct Arity<const N: usize>;

macro_rules! arities {
    () => {
        arities!(@one);
    };
    ($first:ident $($rest:ident)*) => {
        arities!(@one $first $($rest)*);
        arities!($($rest)*);
    };
    (@one $($arg:ident)*) => {
        impl Arity<{ <[&str]>::len(&[$(stringify!($arg)),*]) }> {
            pub fn tie<$($arg,)* R, M: Twin>(
                _function: unsafe fn($($arg),*) -> R,
                _twin: unsafe fn($($arg),*) -> M,
            ) -> Tag<(R, M::Output)> {
                tag()
            }
        }
    };
}

arities!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16 A17 A18 A19 A20 A21 A22 A23 A24 A25 A26 A27 A28 A29 A30 A31 A32);

/// Ties the generic arguments of a function to those of its twin `G`, which returns `M`.
#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "not a `#[device]` function",
    note = "put `#[device]` on it"
)]
pub trait HasTwin<G, M, Args> {}

macro_rules! function_values {
    ($($($arg:ident)*;)*) => {$(
        impl<F: Fn($($arg),*) -> R, G: Fn($($arg),*) -> M, M: Twin<Output = R>, R, $($arg),*> HasTwin<G, M, (R, $($arg,)*)> for F {}
    )*};
}

function_values!(; A; A B; A B C; A B C D; A B C D E; A B C D E H;);

/// A function as a value. The tags get its own type, and the type that its twin returns.
pub fn function<F: HasTwin<G, M, Args>, G, M, Args>(_: Tag<F>, _: Tag<M>, function: F, _: G) -> F {
    function
}

/// The answers of this module's probes where their inherent methods do not apply.
pub trait NameProbes: Sized {
    fn __ka_referent(self) -> Option<TypeId>;

    fn __ka_constructors(self) -> Vec<(TypeId, usize)> {
        Vec::new()
    }

    /// A function and its twin have results of different types only if those are `impl Trait`.
    fn __ka_unify(self) {}
}

impl<T> NameProbes for Tag<T> {
    fn __ka_referent(self) -> Option<TypeId> {
        Some(typeid::of::<T>())
    }
}

impl<T: ?Sized> Tag<&T> {
    pub fn __ka_referent(self) -> Option<TypeId> {
        Some(typeid::of::<T>())
    }
}

impl<T: ?Sized> Tag<&mut T> {
    pub fn __ka_referent(self) -> Option<TypeId> {
        Some(typeid::of::<T>())
    }
}

impl<T> Tag<Receiver<T>> {
    /// No value has this type: it stands for the receiver as it is.
    pub fn __ka_referent(self) -> Option<TypeId> {
        None
    }
}

impl<T: Described> Tag<T> {
    pub fn __ka_constructors(self) -> Vec<(TypeId, usize)> {
        T::constructors()
    }
}

impl<T> Tag<(T, T)> {
    pub fn __ka_unify(self) {}
}

/// Tells a receiver whose type has inherent methods from one that is only known by its bounds. The
/// last trait takes its tag by reference, so method lookup tries it after the others.
pub mod receivers {
    use super::{Matchable, Tag};

    macro_rules! direct {
        ($($name:ident for $($ty:ty),*;)*) => {$(
            pub trait $name: Sized {
                fn __ka_is_direct(self) -> bool {
                    true
                }
            }

            $(impl<T: Matchable> $name for Tag<$ty> {})*
        )*};
    }

    direct! {
        DirectValue for T;
        DirectReference for &T, &mut T;
        DirectDoubleReference for &&T, &&mut T, &mut &T, &mut &mut T;
    }

    pub trait ThroughBound {
        fn __ka_is_direct(&self) -> bool {
            false
        }
    }

    impl<T: ?Sized> ThroughBound for Tag<T> {}
}
