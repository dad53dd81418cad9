//! `op!` and the loops, such as `foreachindex!`: closures whose captures are a launch's arguments.

mod expand;
mod parse;
mod validate;

use proc_macro2::TokenStream;

pub use parse::Form;

pub fn run(form: Form, input: TokenStream) -> syn::Result<TokenStream> {
    let mut call = parse::call(form, input)?;
    crate::conditions::prune_expr(&mut call.closure.body);
    // What a closure captures, and how, is known only once its body is lowered.
    let lowered = expand::lower(&call);
    validate::captures(form, &lowered.captures)?;
    expand::call(call, lowered)
}
