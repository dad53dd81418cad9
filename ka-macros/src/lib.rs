//! The macros of `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! A macro sees no types, so these only rewrite syntax. Beside each function they put a *twin*,
//! which holds the function's syntax tree as data and a *shadow* of its body. The shadow never
//! runs: rustc types it like the original, and tags in it carry those types to the compiler.
//!
//! Each module uses only those above it in this table.
//!
//! | Module | Job |
//! |---|---|
//! | `syntax`, `errors` | Read `syn`'s trees, and collect mistakes. |
//! | `spans`, `limits` | Find where syntax starts, and say how large a body can be. |
//! | `grouping` | Keeps each expression that a `macro_rules` has passed in together. |
//! | `conditions` | Lets rustc decide each `#[cfg]` in a macro's input. |
//! | `spelling` | Says what a name is taken to mean, where rustc cannot be asked in time. |
//! | `generated` | Has the names and attributes of generated code. |
//! | `lower` | Turns a body into its tree and its shadow. |
//! | `twin` | Wraps those in a function with the original's signature. |
//! | `kernel`, `op`, `device`, `library` | Parse, validate and expand the input of one macro each. |

mod conditions;
mod device;
mod errors;
mod generated;
mod grouping;
mod kernel;
mod library;
mod limits;
mod lower;
mod op;
mod spans;
mod spelling;
mod syntax;
mod twin;

use proc_macro::TokenStream;
use quote::{format_ident, quote};

fn output(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Runs the attribute with this name once the conditions in its item are decided.
fn attribute(
    name: &str,
    options: TokenStream,
    item: TokenStream,
    run: impl FnOnce(proc_macro2::TokenStream, proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let name = format_ident!("{name}");
    let options = options.into();
    let item = item.into();
    if let Err(error) = limits::check_brackets(&item) {
        return output(Err(error));
    }
    let options = grouping::keep_in_arguments(options);
    let item = grouping::keep_in_item(item);
    match conditions::split(&item, |item| quote!(#[::ka::#name(#options)] #item)) {
        Some(calls) => calls.into(),
        None => output(run(options, conditions::prune_item(item))),
    }
}

/// Runs `op!` or a loop once the conditions in its input are decided.
fn closure_macro(form: op::Form, input: TokenStream) -> TokenStream {
    let name = format_ident!("{}", form.name());
    let input = input.into();
    if let Err(error) = limits::check_brackets(&input) {
        return output(Err(error));
    }
    let input = grouping::keep_in_arguments(input);
    match conditions::split(&input, |input| quote!(() => ::ka::#name!(#input),)) {
        Some(arms) => quote!(match () { #arms }).into(),
        None => output(op::run(form, input)),
    }
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute("kernel", options, item, kernel::run)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute("device", options, item, |options, item| Ok(device::run(options, item)))
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    closure_macro(op::Form::Op, input)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foreachindex(input: TokenStream) -> TokenStream {
    closure_macro(op::Form::ForEachIndex, input)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foraxes(input: TokenStream) -> TokenStream {
    closure_macro(op::Form::ForAxes, input)
}

/// What `#[device]` adds to a struct or enum. A derive's input has passed through `#[cfg]`.
#[proc_macro_derive(Describe)]
pub fn describe(input: TokenStream) -> TokenStream {
    output(device::describe(input.into()))
}

/// What `#[device]` adds to an `impl` of a trait that may be `core`'s.
#[proc_macro]
pub fn sorted_impl(input: TokenStream) -> TokenStream {
    device::sorted_impl(input.into()).into()
}

/// `#[device]` for the kernel language's own library. The module `library` lists its options.
#[proc_macro_attribute]
pub fn library(options: TokenStream, item: TokenStream) -> TokenStream {
    output(library::run(options.into(), item.into()))
}

/// Refuses an inherent method that would hide a trait's from the host but not from a device.
#[proc_macro]
pub fn check_shadowing(input: TokenStream) -> TokenStream {
    output(device::shadowing::run(input.into()))
}
