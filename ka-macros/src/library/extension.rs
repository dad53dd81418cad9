//! Writes the twins of a foreign type's methods as a trait, and the ways that calls reach them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, Ident, ItemImpl, Signature, Type, parse_quote};

use super::parse::{Extension, twin_of};
use crate::generated::{allow_all, twin_name};
use crate::lower::Context;
use crate::syntax::{has_borrow, methods};
use crate::twin;

pub fn expand(extension: &Extension, context: Context<'_>) -> syn::Result<TokenStream> {
    let Extension { name, receiver, block } = extension;
    let context = Context { generic: true, ..context.within(block) };
    let mut declarations = Vec::new();
    let mut definitions = Vec::new();
    for method in methods(block) {
        let original = name_borrow(&method.sig, &block.generics);
        let twin = twin_name(&original.ident);
        declarations.push(twin::signature(&original, &twin));
        let path = twin_of(&method.attrs)?;
        let context = Context { original: path.as_ref(), is_of_core: true, ..context };
        definitions.push(twin::function(&original, &twin, Some(&method.block), context));
    }
    let by_method = receiver.as_ref().map(|receiver| by_method(name, receiver, block));
    let by_path = receiver.is_some().then(|| by_path(name, block));
    let self_ty = &block.self_ty;
    let (generics, arguments, where_clause) = block.generics.split_for_impl();
    let allow = allow_all();
    Ok(quote! {
        #allow pub trait #name #generics #where_clause { #(#declarations;)* }
        #allow impl #generics #name #arguments for #self_ty #where_clause { #(#[inline] #definitions)* }
        #by_method
        #by_path
    })
}

/// Names the borrow of `self` `'s` where the result lasts as long. The trait does not know its
/// `Self`, so it must be told that the parameters of the `impl` outlive that.
fn name_borrow(signature: &Signature, outer: &syn::Generics) -> Signature {
    let mut named = signature.clone();
    if let Some(FnArg::Receiver(receiver)) = named.inputs.first_mut()
        && let Type::Reference(borrow) = &mut *receiver.ty
        && has_borrow(&signature.output)
    {
        borrow.lifetime = Some(parse_quote!('s));
        named.generics.params.insert(0, parse_quote!('s));
        for syn::TypeParam { ident, .. } in outer.type_params() {
            named.generics.make_where_clause().predicates.push(parse_quote!(#ident: 's));
        }
    }
    named
}

/// A function with the twin's name and this signature, which has the twin's result. Like every
/// twin it never runs, so it passes on `first` in place of a receiver.
fn forward(name: &Ident, block: &ItemImpl, original: &Signature, first: Option<TokenStream>) -> TokenStream {
    let twin = twin_name(&original.ident);
    let signature = twin::signature(original, &twin);
    let mut arguments = twin::arguments(original);
    if let Some(first) = first {
        arguments[0] = first;
    }
    let self_ty = &block.self_ty;
    let (_, generic_arguments, _) = block.generics.split_for_impl();
    quote!(#signature { <#self_ty as #name #generic_arguments>::#twin(#(#arguments),*) })
}

/// Puts the twins where method lookup meets them just before a trait's method for the same receiver.
///
/// `x.sqrt()` starts its lookup at the wrapper `Receiver`, so twins there come before any trait of `x`.
/// But if `x` is a reference, Rust prefers a trait's `&self` method to an inherent `self` one. So there
/// the twin takes `&mut x`, which is the last thing that lookup tries before it follows the reference.
fn by_method(name: &Ident, receiver: &Ident, block: &ItemImpl) -> TokenStream {
    let (borrowing, taking): (Vec<Signature>, Vec<Signature>) = methods(block)
        .filter(|method| method.sig.receiver().is_some())
        .map(|method| name_borrow(&method.sig, &block.generics))
        .partition(|original| original.receiver().is_some_and(|receiver| receiver.reference.is_some()));
    let mut lent = taking.clone();
    lent.iter_mut().for_each(|original| original.inputs[0] = parse_quote!(&mut self));

    let self_ty = &block.self_ty;
    let params = &block.generics.params;
    let (generics, arguments, _) = block.generics.split_for_impl();
    let allow = allow_all();
    let any_value = quote!(::ka::__private::get(::ka::__private::tag()));
    let way = |suffix: &str, originals: &[Signature], parameter: TokenStream, implementor: TokenStream| {
        let way = format_ident!("{name}{suffix}");
        let declarations = originals.iter().map(|original| twin::signature(original, &twin_name(&original.ident)));
        let forwards = originals.iter().map(|original| forward(name, block, original, Some(any_value.clone())));
        quote! {
            #allow pub trait #way #generics { #(#declarations;)* }
            #allow impl<#parameter #params> #way #arguments for #implementor { #(#[inline] #forwards)* }
        }
    };
    let reaches = quote!(#receiver<Number = #self_ty>);
    TokenStream::from_iter([
        way("ByMethod", &borrowing, quote!(R: #reaches,), quote!(::ka::__private::Receiver<R>)),
        way("ByValue", &taking, quote!(), quote!(::ka::__private::Receiver<#self_ty>)),
        way("ByReference", &lent, quote!(R: #reaches + ::core::ops::Deref<Target = #self_ty>,), quote!(R)),
    ])
}

/// `f32::sqrt` looks for a type with the name of the twin. This module has one for each function
/// of the family, and the twin is inherent there, so a user's trait cannot make it ambiguous.
fn by_path(name: &Ident, block: &ItemImpl) -> TokenStream {
    let self_ty = &block.self_ty;
    let forwards = methods(block).map(|method| {
        let mut original = method.sig.clone();
        if let Some(receiver) = method.sig.receiver() {
            let borrow =
                receiver.reference.as_ref().map(|_| receiver.mutability).map(|mutability| quote!(&#mutability));
            original.inputs[0] = parse_quote!(_: #borrow #self_ty);
        }
        forward(name, block, &original, None)
    });
    let twins = methods(block).map(|method| twin_name(&method.sig.ident));
    let by_path = format_ident!("{name}ByPath");
    let functions = format_ident!("{name}Inherent");
    let (generics, arguments, _) = block.generics.split_for_impl();
    let allow = allow_all();
    quote! {
        #allow pub struct #functions<T>(T);
        #allow
        pub mod #by_path {
            #(pub use super::#functions as #twins;)*
        }
        #allow impl #generics #functions #arguments { #(#[inline] pub #forwards)* }
    }
}
