//! Records what rustc takes a name to mean, so that the first launch can compare.
//!
//! A twin is found by its original's name, and another function may hide the original without
//! hiding the twin. But every function has a type of its own. So a call records the type of its
//! path, a twin records that of its original, and the compiler refuses a call where they differ.

use std::any::{TypeId, type_name};

use ka_core::types::{Callee, Item, Site};

use super::shadow::{Stub, Tag, Twin, tag};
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

/// The twin of a function whose name could be a type's, with the identity of that function.
pub struct RegisteredTwin(pub fn() -> (TypeId, Callee));

inventory::collect!(RegisteredTwin);

pub fn registered_twin<F, M: Twin>(_: F, _: impl FnOnce() -> M) -> (TypeId, Callee) {
    (typeid::of::<F>(), M::callee())
}

/// `F` is the type of a path that may name such a function.
pub fn registered_site<F>(_: Tag<F>) -> Site {
    registered_item(typeid::of::<F>(), type_name::<F>())
}

fn registered_item(id: TypeId, name: &'static str) -> Site {
    let found = inventory::iter::<RegisteredTwin>.into_iter().map(|twin| twin.0()).find(|&(own, _)| own == id);
    Site::Item(Item { id, name, callee: found.map_or(Stub::<()>::callee(), |(_, callee)| callee) })
}

/// `M` is what a method's twin returns. `direct` is the name of the receiver's type, unless only its bounds are known.
#[inline(never)]
pub fn method_site<M: Twin>(_: Tag<M>, direct: Option<&'static str>) -> Site {
    call_site(M::callee(), direct)
}

fn call_site(callee: Callee, direct: Option<&'static str>) -> Site {
    direct.map_or(Site::Callee(callee), |receiver| Site::Direct(callee, receiver))
}

/// For a field's base: its type if only its bounds are known, and otherwise a number if the code is generic.
pub fn base_site(base: Site, direct: Option<&'static str>, is_generic: bool) -> Site {
    match direct {
        None => base,
        Some(_) if is_generic => Site::Number(0),
        Some(_) => Site::Unknown,
    }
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

#[inline(never)]
pub fn result_site<T>(_: Tag<T>) -> Site {
    Site::Result(describe::<T>(None, None))
}

/// The tag of the results of a function and of its twin.
pub fn results<R, M: Twin>(_: R, _: M) -> Tag<(R, M::Output)> {
    tag()
}

/// Stands for a variable that an import might hide.
pub struct Variable;

#[diagnostic::on_unimplemented(
    message = "an import hides a variable of this name, and device code cannot tell which is meant",
    label = "this is the imported item",
    note = "rename the variable, or write the item's path"
)]
pub trait NotHidden {}

#[diagnostic::do_not_recommend]
impl NotHidden for Variable {}

pub fn not_hidden(_: impl NotHidden) {}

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
    fn __ka_constructors(self) -> Vec<(TypeId, usize)> {
        Vec::new()
    }

    /// A function and its twin have results of different types only if those are `impl Trait`.
    fn __ka_unify(self) {}
}

impl<T> NameProbes for Tag<T> {}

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
                fn __ka_direct(self) -> Option<&'static str>;
            }

            $(impl<T: Matchable> $name for Tag<$ty> {
                fn __ka_direct(self) -> Option<&'static str> {
                    Some(std::any::type_name::<$ty>())
                }
            })*
        )*};
    }

    direct! {
        DirectValue for T;
        DirectReference for &T, &mut T;
        DirectDoubleReference for &&T, &&mut T, &mut &T, &mut &mut T;
    }

    pub trait ThroughBound {
        fn __ka_direct(&self) -> Option<&'static str> {
            None
        }
    }

    impl<T: ?Sized> ThroughBound for Tag<T> {}
}
