//! `#[device]`: keeps an item as it is, and adds what a device needs to use it.

pub mod data;
pub mod expand;
pub mod mirror;
pub mod parse;
pub mod shadowing;
pub mod validate;

use proc_macro2::TokenStream;

use crate::lower::Context;

pub fn run(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let expanded = parse::attribute(options, tokens.clone()).and_then(|item| {
        validate::item(&item)?;
        Ok(expand::item(item, Context::default()))
    });
    // The item stays, so that one mistake does not cause an error at each use.
    expanded.unwrap_or_else(|error| TokenStream::from_iter([error.into_compile_error(), tokens]))
}
