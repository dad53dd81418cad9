//! Writes an item, and beside it the twins of its functions or the description of its data.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{ImplItem, ItemImpl, ItemTrait, TraitItem, Visibility, parse_quote};

use super::parse::{DeviceItem, ForeignImpl, Role};
use super::{mirror, shadowing};
use crate::generated::{AsWritten, allow_all, conditions, twin_name};
use crate::lower::Context;
use crate::rules::relay;
use crate::spelling::functions::is_numeric;
use crate::syntax::{bare_type, implemented_trait, is_unsized, methods, without_arguments};
use crate::{sized, twin};

pub fn item(item: DeviceItem, context: Context<'_>) -> TokenStream {
    match item {
        DeviceItem::Function { mut function, unchecked } => {
            let path = function.sig.ident.to_token_stream();
            let carrier = twin::carrier(&function, Context { unchecked, original: Some(&path), ..context });
            AsWritten.visit_block_mut(&mut function.block);
            quote!(#function #carrier)
        }
        DeviceItem::Data(input) => quote!(#[derive(::ka::__private::Describe)] #input),
        DeviceItem::Unsorted(implementation) => sort(&implementation, context.fast_math),
        DeviceItem::Impl(block)
            if let Some(path) = implemented_trait(&block).filter(|_| is_unsized(&block.self_ty)).cloned() =>
        {
            let by_name = ForeignImpl { path, block, role: Role::Unknown };
            self::item(DeviceItem::ForeignImpl(by_name), context)
        }
        DeviceItem::Impl(block) => implementation(block, context),
        DeviceItem::ForeignImpl(mut implementation) => {
            let mirror = mirror::of(&implementation, context.within(&implementation.block));
            let block = &mut implementation.block;
            AsWritten.visit_item_impl_mut(block);
            for item in &mut block.items {
                if let ImplItem::Fn(method) = item {
                    method.attrs.retain(|attr| !mirror::is_host_attribute(attr));
                }
            }
            quote!(#block #mirror)
        }
        DeviceItem::Macro(definition) => relay::definition(definition),
        DeviceItem::Trait(definition) => device_trait(definition, context),
    }
}

/// Lets rustc tell a `#[device]` trait from any other. Only the first has a macro of its name, and
/// where there is none, the import leaves that namespace to the outer one.
fn sort(ForeignImpl { block, path, .. }: &ForeignImpl, fast_math: bool) -> TokenStream {
    let import = without_arguments(path);
    // The call has a block of its own, or rustc would wait for it to expand before resolving the import.
    quote! {
        const _: () = {
            #[allow(unused_imports)]
            use ::ka::__private::sorted_impl as __ka_sort;
            const _: () = {
                #[allow(unused_imports)]
                use #import as __ka_sort;
                const _: () = { __ka_sort! { @impl #fast_math #block } };
            };
        };
    }
}

/// The twin that stands beside a method in its `impl`.
pub fn method_twin(method: &syn::ImplItemFn, context: Context<'_>) -> TokenStream {
    let vis = &method.vis;
    let attributes = twin::attributes(&method.attrs);
    let ident = &method.sig.ident;
    let path = context.implementation.map_or(quote!(Self::#ident), |owner| quote!(#owner::#ident));
    let twin = twin::function(
        &method.sig,
        &twin_name(ident),
        Some(&method.block),
        Context { original: Some(&path), ..context },
    );
    quote!(#attributes #vis #twin)
}

/// A `#[device]` trait's twins need a sized type, which an `impl` for any `T: ?Sized` does not promise.
fn twin_in(block: &ItemImpl, method: &syn::ImplItemFn, context: Context<'_>) -> TokenStream {
    let unsized_types = sized::unsized_parameters(&block.generics);
    let mut method = method.clone();
    let predicates = &mut method.sig.generics.make_where_clause().predicates;
    match (&*block.self_ty, &block.trait_) {
        _ if unsized_types.is_empty() => {}
        (_, None) => predicates.extend(
            unsized_types.iter().map(|name| -> syn::WherePredicate { parse_quote!(#name: ::core::marker::Sized) }),
        ),
        (syn::Type::Reference(_), _) => {
            let message = "a device cannot use an `impl` for references to any `T: ?Sized`; remove `?Sized`, or pass `&mut *x` for `&mut x`";
            let signature = twin::signature(&sized::for_sized_types(&method.sig), &twin_name(&method.sig.ident));
            let attributes = twin::attributes(&method.attrs);
            return quote!(#attributes #signature { ::ka::__private::refusal(|| #message) });
        }
        _ => predicates.push(parse_quote!(Self: ::core::marker::Sized)),
    }
    method_twin(&method, context)
}

fn implementation(mut block: ItemImpl, context: Context<'_>) -> TokenStream {
    let implementation = implemented_trait(&block).map(|path| quote!(<Self as #path>));
    let context = Context { implementation: implementation.as_ref(), ..context.within(&block) };
    let mut twins: Vec<ImplItem> =
        methods(&block).map(|method| ImplItem::Verbatim(twin_in(&block, method, context))).collect();
    let (hidden_methods, check) = implemented_trait(&block).map(|path| shadowing::through_trait(&block, path)).unzip();
    if let Some(function) = hidden_methods {
        twins.push(ImplItem::Verbatim(function));
        twins.push(parse_quote!(
            #[doc(hidden)]
            fn add_the_device_attribute_to_this_impl() {}
        ));
    }
    let is_for_mutable =
        matches!(bare_type(&block.self_ty), syn::Type::Reference(target) if target.mutability.is_some());
    let mutable = mutable_methods(methods(&block).map(|method| &method.sig).filter(|_| is_for_mutable));
    AsWritten.visit_item_impl_mut(&mut block);
    block.items.extend(twins);
    match check {
        Some(check) => quote!(const _: () = { #block #check #mutable };),
        None => block.into_token_stream(),
    }
}

/// Registers the methods on `&mut` that the lookup of a numeric method would pass over.
fn mutable_methods<'s>(methods: impl Iterator<Item = &'s syn::Signature>) -> TokenStream {
    let names = methods.map(|method| &method.ident).filter(|name| is_numeric(name)).map(ToString::to_string);
    quote!(#(::ka::__private::submit! { ::ka::__private::by_path::numeric::MutableMethod(#names) })*)
}

fn device_trait(mut definition: ItemTrait, context: Context<'_>) -> TokenStream {
    let mut twins = Vec::new();
    let mut listed = Vec::new();
    let signatures = definition
        .items
        .iter()
        .filter_map(|item| if let TraitItem::Fn(method) = item { Some(&method.sig) } else { None });
    let mutable = mutable_methods(signatures.filter(|signature| {
        signature.receiver().is_some_and(|own| own.reference.is_some() && own.mutability.is_some())
    }));
    for item in &definition.items {
        let TraitItem::Fn(method) = item else { continue };
        if conditions(&method.attrs).is_empty() {
            listed.push(shadowing::TraitMethod::of(&method.sig));
        }
        let name = &definition.ident;
        let (_, arguments, _) = definition.generics.split_for_impl();
        let ident = &method.sig.ident;
        let implementation = quote!(<Self as #name #arguments>);
        let path = quote!(#implementation::#ident);
        let context = Context { original: Some(&path), implementation: Some(&implementation), ..context };
        twins.push(trait_twin(method, context));
    }
    twins.push(shadowing::hidden_methods(&quote!(::std::vec::Vec::new())));
    // An `impl` without `#[device]` would leave the device running the default methods.
    let allow = allow_all();
    twins.push(quote_spanned! {definition.ident.span()=>
        #allow #[doc(hidden)]
        fn add_the_device_attribute_to_this_impl() where Self: ::core::marker::Sized;
    });
    AsWritten.visit_item_trait_mut(&mut definition);
    definition.items.extend(twins.into_iter().map(TraitItem::Verbatim));

    // A macro of the trait's name follows it through `use`, and tells each `impl` the methods.
    let ItemTrait { ident: name, vis, .. } = &definition;
    let unique = unique_name(&definition);
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #definition
        #mutable
        #allow #[doc(hidden)] #export
        macro_rules! #unique {
            (@pick $name:ident { $($own:tt)* } $other:tt) => { $($own)* };
            (@impl $($block:tt)*) => { ::ka::__private::sorted_impl! { @device $($block)* } };
            ($($header:tt)*) => { ::ka::__private::check_shadowing! { [#(#listed),*] $($header)* } };
        }
        #allow #[doc(hidden)]
        #vis use #unique as #name;
    }
}

fn trait_twin(method: &syn::TraitItemFn, context: Context<'_>) -> TokenStream {
    // Twins must not cost the trait its `dyn` form on the host.
    let mut signature = method.sig.clone();
    signature.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    let attributes = twin::attributes(&method.attrs);
    let name = twin_name(&signature.ident);
    let twin = twin::function(&signature, &name, method.default.as_ref(), Context { generic: true, ..context });
    quote!(#attributes #twin)
}

/// Exported macros share the crate's root, and one `macro_rules` can write many equal traits.
fn unique_name(definition: &ItemTrait) -> syn::Ident {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let span = definition.span().unwrap();
    let mut hasher = DefaultHasher::new();
    (span.file(), span.line(), COUNT.fetch_add(1, Ordering::Relaxed)).hash(&mut hasher);
    format_ident!("__ka_{}_{:x}", definition.ident, hasher.finish())
}
