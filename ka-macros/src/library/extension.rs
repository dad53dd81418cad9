//! Writes the twins of a foreign type's methods as a trait, and the ways that calls reach them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, Ident, ItemImpl, Signature, Type, parse_quote};

use super::parse::{Extension, twin_of};
use crate::generated::{allow_all, is_this, twin_name};
use crate::lower::Context;
use crate::syntax::{has_borrow, methods};
use crate::twin;

pub fn expand(extension: &Extension, context: Context<'_>) -> syn::Result<TokenStream> {
    let Extension { name, receiver, is_late, block } = extension;
    let context = Context { generic: true, is_late: *is_late, ..context.within(block) };
    let mut declarations = Vec::new();
    let mut definitions = Vec::new();
    for method in methods(block) {
        let original = name_borrow(&method.sig, &block.generics);
        let twin = twin_name(&original.ident);
        declarations.push(twin::signature(&original, &twin));
        let path = twin_of(&method.attrs)?.or_else(|| is_late.then(|| late_original(name, block, &method.sig)));
        let context = Context { original: path.as_ref(), is_of_core: true, ..context };
        definitions.push(twin::function(&original, &twin, Some(&method.block), context));
    }
    let by_method = receiver.as_ref().map(|receiver| by_method(name, receiver, block));
    let by_path = receiver.is_some().then(|| by_path(name, block));
    let late = is_late.then(|| late(name, block));
    let self_ty = &block.self_ty;
    let (generics, arguments, where_clause) = block.generics.split_for_impl();
    let allow = allow_all();
    Ok(quote! {
        #allow pub trait #name #generics #where_clause { #(#declarations;)* }
        #allow impl #generics #name #arguments for #self_ty #where_clause { #(#[inline] #definitions)* }
        #by_method
        #by_path
        #late
    })
}

/// The path of the function that a late twin stands for. The first bound of the first parameter is its trait.
fn late_original(name: &Ident, block: &ItemImpl, signature: &Signature) -> TokenStream {
    let self_ty = &block.self_ty;
    let bound = block
        .generics
        .type_params()
        .next()
        .and_then(|param| param.bounds.first())
        .map_or(quote!(#name), |bound| quote!(#bound));
    let function = &signature.ident;
    quote!(<#self_ty as #bound>::#function)
}

fn takes_this(method: &syn::ImplItemFn) -> bool {
    matches!(method.sig.inputs.first(), Some(FnArg::Typed(first)) if is_this(&first.pat))
}

/// `&mut x` is the last thing that method lookup tries for a value `x`.
fn late(name: &Ident, block: &ItemImpl) -> TokenStream {
    let lent = |method: &syn::ImplItemFn| {
        let mut original = name_borrow(&method.sig, &block.generics);
        let this = twin::parameter_types(&original)
            .next()
            .map(|ty| quote!(::ka::__private::get(::ka::__private::tag::<#ty>())));
        original.inputs[0] = parse_quote!(self);
        (original, this)
    };
    let (originals, receivers): (Vec<Signature>, Vec<_>) =
        methods(block).filter(|method| takes_this(method)).map(lent).unzip();
    let declarations = originals.iter().map(|original| twin::signature(original, &twin_name(&original.ident)));
    let forwards = originals.iter().zip(receivers).map(|(original, this)| forward(name, block, original, this));
    let inferred = methods(block).map(|method| forward(name, block, &name_borrow(&method.sig, &block.generics), None));
    let names = methods(block).map(|method| &method.sig.ident);
    let functions = format_ident!("{name}Functions");
    let types: Vec<&Ident> = block.generics.type_params().map(|param| &param.ident).collect();
    let by_method = format_ident!("{name}ByMethod");
    let picker = format_ident!("__ka_pick_{name}");
    let self_ty = &block.self_ty;
    let (generics, arguments, where_clause) = block.generics.split_for_impl();
    let allow = allow_all();
    quote! {
        #allow pub trait #by_method #generics #where_clause { #(#declarations;)* }
        #allow impl #generics #by_method #arguments for &mut #self_ty #where_clause { #(#[inline] #forwards)* }
        // In `Zero::zero()` and `Add::add`, `Self` is still to be inferred, and rustc picks no `impl` of a trait for that.
        #allow pub struct #functions<#(#types: ?Sized),*>(#(::ka::__private::Tag<#types>),*);
        #allow impl #generics #functions #arguments #where_clause { #(#[inline] pub #inferred)* }
        #allow #[doc(hidden)] #[macro_export]
        macro_rules! #picker {
            #((@pick #names $own:tt { $($library:tt)* }) => { $($library)* };)*
            (@pick $other:ident { $($own:tt)* } $library:tt) => { $($own)* };
        }
        #allow pub use #picker as #name;
    }
}

/// Names the borrow of `self` `'s` where the result lasts as long. The trait does not know its
/// `Self`, so it must be told that the parameters of the `impl` outlive that.
fn name_borrow(signature: &Signature, outer: &syn::Generics) -> Signature {
    let mut named = signature.clone();
    let receiver = match named.inputs.first_mut() {
        Some(FnArg::Receiver(receiver)) if has_borrow(&signature.output) => Some(&mut *receiver.ty),
        Some(FnArg::Typed(first)) if is_this(&first.pat) => Some(&mut *first.ty),
        _ => None,
    };
    if let Some(Type::Reference(borrow)) = receiver {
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
