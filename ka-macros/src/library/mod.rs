//! `#[library]`: device code of the kernel language itself. It reports faults at its caller's line.
//!
//! - `#[library]` is `#[device]`.
//! - `#[library(twins)]` on a function or an operator's `impl` emits only the twin, for code whose
//!   original is in `core` or is never run on the host.
//! - `#[library(exact)]` on a function does the same, and keeps a caller's `fast_math` from it.
//! - `#[library(Name)]` on an inherent `impl` of any type, even a foreign one or a type parameter,
//!   emits its twins as the extension trait `Name`.
//! - `#[library(Name, Receiver)]` is for the numbers, whose inherent methods win over a user's trait
//!   on the host. It also emits `NameByPath` and traits for method calls, through which these twins win too.
//! - `#[library(Trait, late)]` is for a trait that the prelude lacks, so that a user's own may have methods of the
//!   same names. Its functions call their receiver `this`. It also emits `TraitByMethod`, which method lookup meets
//!   after any other trait, and a macro `Trait` that tells which functions there are.
//! - `#[library(mirrors = path)]` on a struct describes the foreign type that it mirrors.
//!
//! A twin of a free function or a trait's function of `core` also has `#[twin_of(path)]`, since a user's
//! function can hide the original. A call by path then runs the twin only if it names that function.
//! `#[twin_of()]` stands for any function of `core`, where generic code cannot name it.

mod extension;
mod parse;

use proc_macro2::TokenStream;

use crate::device;
use crate::lower::Context;
use crate::twin;
use parse::LibraryItem;

pub fn run(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let context = Context { library: true, ..Context::default() };
    Ok(match parse::attribute(options, item)? {
        LibraryItem::Device(item) => device::expand::item(item, context),
        LibraryItem::Function { function, exact } => {
            let original = parse::twin_of(&function.attrs)?;
            twin::carrier(&function, Context { original: original.as_ref(), is_of_core: true, exact, ..context })
        }
        LibraryItem::Operator(implementation) => {
            let context = Context { generic: true, ..context.within(&implementation.block) };
            device::mirror::of(&implementation, context)
        }
        LibraryItem::Extension(block) => extension::expand(&block, context)?,
        LibraryItem::Foreign { mirror, path } => device::data::describe(&mirror, Some(&path)),
    })
}
