//! `#[library]`: device code of the kernel language itself. It reports faults at its caller's line.
//!
//! - `#[library]` is `#[device]`.
//! - `#[library(twins)]` on a function or an operator's `impl` emits only the twin, for code whose
//!   original is in `core` or is never run on the host.
//! - `#[library(Name)]` on an inherent `impl` of any type, even a foreign one or a type parameter,
//!   emits its twins as the extension trait `Name`.
//! - `#[library(Name, Receiver)]` also emits `NameByMethod` on the wrapper that method calls start
//!   from, so that these twins win over a user's trait, as inherent methods do on the host.
//! - `#[library(mirrors = path)]` on a struct describes the foreign type that it mirrors.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, FnArg, Ident, ImplItem, Item, ItemImpl, Token, parse_quote};

use crate::device;
use crate::names::{is_listed, twin_name};
use crate::twin::{self, Context};

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    if let Ok(syn::MetaNameValue { value: syn::Expr::Path(foreign), .. }) = syn::parse2(options.clone()) {
        return device::data::describe(&syn::parse2(item)?, Some(&foreign.path));
    }
    let options: Vec<Ident> = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options)?.into_iter().collect();
    match (&options[..], syn::parse2(item)?) {
        ([], item) => device::expand_item(item, true),
        ([_], Item::Fn(function)) => Ok(device::carrier(&function, Context { library: true, ..Context::default() })),
        ([_], Item::Impl(block)) if block.trait_.is_some() => Ok(device::operators::mirror(
            &block,
            Context { self_ty: Some(&block.self_ty), library: true, generic: true, ..Context::default() },
        )?
        .unwrap_or_default()),
        ([name, receiver @ ..], Item::Impl(block)) => extension(name, receiver.first(), &block),
        (_, item) => Err(Error::new_spanned(item, "these options do not fit this item")),
    }
}

/// Names the borrow of `self` `'s` where the result lasts as long. The trait does not know its
/// `Self`, so it must be told that the parameters of the `impl` outlive that.
fn name_borrow(signature: &syn::Signature, outer: &syn::Generics) -> syn::Signature {
    let (mut named, output) = (signature.clone(), &signature.output);
    if let Some(FnArg::Receiver(receiver)) = named.inputs.first_mut()
        && let syn::Type::Reference(borrow) = &mut *receiver.ty
        && quote!(#output).to_string().contains(['&', '\''])
    {
        borrow.lifetime = Some(parse_quote!('s));
        named.generics.params.insert(0, parse_quote!('s));
        let bounds =
            outer.type_params().map(|syn::TypeParam { ident, .. }| -> syn::WherePredicate { parse_quote!(#ident: 's) });
        named.generics.make_where_clause().predicates.extend(bounds);
    }
    named
}

fn extension(name: &Ident, receiver: Option<&Ident>, block: &ItemImpl) -> syn::Result<TokenStream> {
    let (self_ty, allow) = (&block.self_ty, twin::allow_all());
    let (generics, arguments, where_clause) = block.generics.split_for_impl();
    let (mut declarations, mut definitions, mut by_method, mut forwards) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for item in &block.items {
        let ImplItem::Fn(method) = item else { return Err(Error::new_spanned(item, "only functions have twins")) };
        let (original, twin) = (&name_borrow(&method.sig, &block.generics), twin_name(&method.sig.ident));
        let signature = twin::signature(original, &twin);
        let definition = twin::function(
            original,
            &twin,
            Some(&method.block),
            Context { self_ty: Some(self_ty), library: true, generic: true, ..Context::default() },
        );
        declarations.push(quote!(#signature;));
        definitions.push(quote!(#[inline] #definition));
        if receiver.is_some() && !is_listed(&name.to_string(), &original.ident.to_string()) {
            return Err(Error::new_spanned(&original.ident, "list this in `names.rs` of `ka-macros`"));
        }
        if let Some(FnArg::Receiver(_)) = original.inputs.first() {
            let rest = &twin::arguments(original)[1..];
            by_method.push(quote!(#signature;));
            forwards.push(quote!(#[inline] #signature { <#self_ty as #name #arguments>::#twin(::ka::__private::get(::ka::__private::tag()), #(#rest),*) }));
        }
    }
    let methods = receiver.map(|receiver| {
        let (name, params) = (format_ident!("{name}ByMethod"), &block.generics.params);
        quote! {
            #allow pub trait #name #generics { #(#by_method)* }
            #allow impl<R: #receiver<Number = #self_ty>, #params> #name #arguments for ::ka::__private::Receiver<R> { #(#forwards)* }
        }
    });
    Ok(quote! {
        #allow pub trait #name #generics #where_clause { #(#declarations)* }
        #allow impl #generics #name #arguments for #self_ty #where_clause { #(#definitions)* }
        #methods
    })
}
