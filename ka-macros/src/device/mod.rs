//! `#[device]`: keeps an item as it is, and adds what a device needs to use it.

mod binding;
pub mod data;
pub mod derives;
mod detach;
pub mod expand;
mod host_default;
pub mod mirror;
pub mod parse;
mod registration;
pub mod shadowing;
pub mod validate;

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::visit_mut::VisitMut;

use crate::generated::AsWritten;
use crate::grouping;
use crate::lower::Context;
use parse::DeviceItem;

pub fn run(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let expanded = parse::attribute(options, tokens.clone()).and_then(|(item, fast_math)| {
        validate::item(&item)?;
        Ok(expand::item(item, Context { fast_math, ..Context::default() }))
    });
    // The item stays, so that one mistake does not cause an error at each use.
    expanded.unwrap_or_else(|error| TokenStream::from_iter([error.into_compile_error(), tokens]))
}

/// Expands an `impl`, once rustc has said whether its trait has `#[device]`.
pub fn sorted_impl(input: TokenStream) -> TokenStream {
    let expanded = parse::sorted.parse2(input.clone()).and_then(|(item, fast_math)| {
        validate::item(&item)?;
        Ok(expand::item(item, Context { fast_math, ..Context::default() }))
    });
    // The `impl` follows the two tokens of the answer, and the option.
    expanded.unwrap_or_else(|error| error.into_compile_error().into_iter().chain(input.into_iter().skip(3)).collect())
}

/// Describes a type, once rustc has removed the fields and variants that `#[cfg]` leaves out.
pub fn describe(input: TokenStream) -> syn::Result<TokenStream> {
    let input: syn::DeriveInput = syn::parse2(input)?;
    validate::item(&DeviceItem::Data(input.clone()))?;
    Ok(data::describe(&input, None))
}

/// Gives each function among the items of an `impl` the attribute that runs [`method`].
pub fn mark_methods(input: TokenStream) -> syn::Result<TokenStream> {
    let block: syn::ItemImpl = syn::parse2(grouping::keep_in_item(quote!(impl Self { #input })))?;
    let marked = |item: &syn::ImplItem| match item {
        syn::ImplItem::Fn(_) => quote!(#[::ka::__private::method] #item),
        _ => quote!(#item),
    };
    Ok(block.items.iter().map(marked).collect())
}

/// A function and its twin, in an inherent `impl` of which nothing is known.
pub fn method(input: TokenStream) -> syn::Result<TokenStream> {
    let mut method: syn::ImplItemFn = syn::parse2(input)?;
    let twin = expand::method_twin(&method, Context { generic: true, ..Context::default() });
    AsWritten.visit_block_mut(&mut method.block);
    Ok(quote!(#method #twin))
}
