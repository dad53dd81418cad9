//! What the macros' output uses. None of it is a stable API.
#![allow(missing_docs, clippy::missing_safety_doc, clippy::new_without_default)]

mod casts;
mod constants;
mod erased;
mod foreign;
mod impls;
mod instances;
mod names;
mod nested;
pub mod numbers;
mod overloads;
mod shadow;
mod sites;
mod stand_ins;

pub use inventory::submit;
pub use ka_core::{tree, types};
pub use ka_macros::{Describe, check_shadowing, method, methods, sorted_impl, with_macro, written_form};

pub use crate::__impls as impls;
pub use crate::element::{Data, Described, UserType, nominal, record, type_of};
#[cfg(feature = "glam")]
pub use crate::interop::glam_functions;
pub use crate::lang::atomic::Atomic;
pub use crate::lang::{by_path, core_functions};
pub use crate::launch::array_parameters::{ArrayOf, ArrayParameter, Elements, Held, Lent, NotAtomic, Stored};
pub use crate::launch::bound::{Bindable, Binding, BoundTo, FieldForm, Part, Written};
pub use crate::launch::captures::{Captures, op};
pub use crate::launch::for_each::Indices;
pub use crate::launch::launcher::Launcher;
pub use crate::methods::companion;
pub use crate::methods::segments::for_each_item;
pub use crate::storage::{Argument, Role};
pub use casts::{float_for, integer_for};
pub(crate) use constants::by_identity;
pub use constants::{Concrete, Generic, Path, a_device_cannot_use_a_static_mut, instantiated};
pub use erased::*;
pub use foreign::*;
pub use impls::*;
pub use instances::{Bundle, Sites, as_tag};
pub use names::*;
pub use overloads::*;
pub use shadow::*;
pub use sites::*;
pub use stand_ins::*;

/// The traits that every shadow has in scope.
pub mod twins {
    pub use super::constants::levels::*;
    pub use super::names::NameProbes;
    pub use super::names::receivers::*;
    pub use super::overloads::Indirect;
    pub use super::sites::{Matchable, Probes};
    pub use super::stand_ins::{BoxTwins, CollectionTwins, VecTwins};
    #[cfg(any(feature = "glam", feature = "num-complex"))]
    pub use crate::interop::twins::*;
    pub use crate::lang::twins::*;
}
