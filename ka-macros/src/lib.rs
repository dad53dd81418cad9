//! The macros of `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! A macro sees no types, so these only rewrite syntax. Beside each function they put a *twin*,
//! which holds the function's syntax tree as data and a *shadow* of its body. The shadow never
//! runs: rustc types it like the original, and tags in it carry those types to the compiler.

mod device;
mod kernel;
mod library;
mod lower;
mod names;
mod op;
mod twin;

use proc_macro::TokenStream;

fn expand(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(kernel::expand(options.into(), item.into()))
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(device::expand(options.into(), item.into()))
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn op(closure: TokenStream) -> TokenStream {
    expand(op::op(closure.into()))
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foreachindex(input: TokenStream) -> TokenStream {
    expand(op::for_each(input.into(), false))
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foraxes(input: TokenStream) -> TokenStream {
    expand(op::for_each(input.into(), true))
}

/// `#[device]` for the kernel language's own library. See `library.rs`.
#[proc_macro_attribute]
pub fn library(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(library::expand(options.into(), item.into()))
}

/// Refuses an inherent method that would hide a trait's from the host but not from a device.
#[proc_macro]
pub fn check_shadowing(input: TokenStream) -> TokenStream {
    expand(device::shadowing::expand(input.into()))
}
