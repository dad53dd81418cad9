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
//! | `arrays` | Reads the types that stand for arrays. |
//! | `generated` | Has the names and attributes of generated code. |
//! | `name` | Tells apart the variables of different expansions. |
//! | `rules` | Expands the user's own `macro_rules` macros. |
//! | `nested` | Marks the functions that a body declares and calls. |
//! | `lower` | Turns a body into its tree and its shadow. |
//! | `sized`, `twin` | Wrap those in a function with the original's signature. |
//! | `kernel`, `op`, `device`, `library` | Parse, validate and expand the input of one macro each. |
//! | `bind`, `forwarding` | Expand `bind!`, and give `Readable` and `Writable` the methods of arrays. |
//! | `pipeline` | Takes an input through its conditions and macros to one of those. |

mod arrays;
mod bind;
mod conditions;
mod device;
mod errors;
mod forwarding;
mod generated;
mod grouping;
mod kernel;
mod library;
mod limits;
mod lower;
mod name;
mod nested;
mod op;
mod pipeline;
mod rules;
mod sized;
mod spans;
mod spelling;
mod syntax;
mod twin;

use proc_macro::TokenStream;
use quote::format_ident;

use rules::relay::Request;

fn output(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn start(name: &str, options: TokenStream, input: TokenStream) -> TokenStream {
    let request =
        Request { name: format_ident!("{name}"), options: options.into(), input: input.into(), known: Vec::new() };
    output(pipeline::run(request))
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    start("kernel", options, item)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    start("device", options, item)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    start("op", TokenStream::new(), input)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foreachindex(input: TokenStream) -> TokenStream {
    start("foreachindex", TokenStream::new(), input)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foraxes(input: TokenStream) -> TokenStream {
    start("foraxes", TokenStream::new(), input)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn foreachitem(input: TokenStream) -> TokenStream {
    start("foreachitem", TokenStream::new(), input)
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
    start("library", options, item)
}

/// Refuses an inherent method that would hide a trait's from the host but not from a device.
#[proc_macro]
pub fn check_shadowing(input: TokenStream) -> TokenStream {
    output(device::shadowing::run(input.into()))
}

/// Goes on with a macro of this crate, once a `#[device]` macro has added its definition to the input.
#[proc_macro]
pub fn with_macro(input: TokenStream) -> TokenStream {
    output(syn::parse(input).and_then(pipeline::run))
}

/// Holds a body as it was written, and expands to nothing.
#[proc_macro]
pub fn written_form(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// Puts [`macro@method`] on each of the functions that a `#[device]` macro writes in an inherent `impl`.
#[proc_macro]
pub fn methods(input: TokenStream) -> TokenStream {
    output(device::mark_methods(input.into()))
}

/// `#[device]` for one function of an inherent `impl`.
#[proc_macro_attribute]
pub fn method(options: TokenStream, item: TokenStream) -> TokenStream {
    start("method", options, item)
}

#[expect(missing_docs, reason = "documented where `ka` exports it")]
#[proc_macro]
pub fn bind(input: TokenStream) -> TokenStream {
    output(bind::run(input.into()))
}

/// Declares, in a trait, methods that call those of an array.
#[proc_macro]
pub fn forwarded(input: TokenStream) -> TokenStream {
    output(forwarding::run(input.into()))
}
