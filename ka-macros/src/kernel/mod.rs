//! `#[kernel]`: replaces a function by one that takes arrays and returns a `Launch`.

mod expand;
mod parse;
mod validate;

use proc_macro2::TokenStream;

use crate::errors::Errors;

pub fn run(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let kernel = parse::kernel(options, item, &mut errors)?;
    validate::kernel(&kernel, &mut errors);
    Ok(expand::kernel(&kernel, errors))
}
