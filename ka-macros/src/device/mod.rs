//! `#[device]`: keeps an item as it is, and adds what a device needs to use it.

pub mod data;
pub mod operators;
pub mod shadowing;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, TraitItem, Visibility, parse_quote};

use crate::names::{has_impl_trait, twin_name};
use crate::twin::{self, Context, StripUnroll};

const USAGE: &str = "`#[device]` goes on a free function, a struct, an enum, a trait or a whole `impl`";

pub fn expand(options: TokenStream, tokens: TokenStream) -> syn::Result<TokenStream> {
    let expanded = match syn::parse2(tokens.clone()) {
        Ok(Item::Fn(function)) if options.to_string() == "unchecked" && function.sig.receiver().is_none() => {
            twin::allow_unchecked(&function.sig)
                .map(|()| free_function(function, Context { unchecked: true, ..Context::default() }))
        }
        _ if !options.is_empty() => {
            Err(Error::new_spanned(options, "the only option is `unchecked`, on a free function"))
        }
        Ok(item) => expand_item(item, false),
        Err(_) => Err(Error::new(proc_macro2::Span::call_site(), USAGE)),
    };
    // The item stays, so that one mistake does not cause an error at each use.
    Ok(expanded.unwrap_or_else(|error| TokenStream::from_iter([error.into_compile_error(), tokens])))
}

pub fn expand_item(item: Item, library: bool) -> syn::Result<TokenStream> {
    match item {
        Item::Fn(function) if function.sig.receiver().is_none() => {
            Ok(free_function(function, Context { library, ..Context::default() }))
        }
        Item::Fn(function) => {
            Err(Error::new_spanned(function.sig.ident, "put `#[device]` on the whole `impl`, not on one method"))
        }
        Item::Struct(_) | Item::Enum(_) => {
            let described = data::describe(&syn::parse2(item.to_token_stream())?, None)?;
            Ok(quote!(#item #described))
        }
        Item::Impl(block) => implementation(block, library),
        Item::Trait(definition) => Ok(device_trait(definition, library)),
        Item::Union(union) => {
            Err(Error::new_spanned(union.union_token, "a union cannot be a device type; use an enum"))
        }
        Item::Const(_) | Item::Static(_) => Err(Error::new(
            proc_macro2::Span::call_site(),
            "constants work on a device as they are; remove `#[device]`",
        )),
        _ => Err(Error::new(proc_macro2::Span::call_site(), USAGE)),
    }
}

/// The enum that carries a free function's twin through every `use` of its name.
pub fn carrier(function: &ItemFn, context: Context<'_>) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = function;
    let (name, attributes, conditions, allow) =
        (&sig.ident, twin::attributes(attrs), twin::conditions(attrs), twin::allow_all());
    let twin = twin::function(sig, &format_ident!("__ka_twin"), Some(block), context);
    quote! {
        #conditions #allow #[doc(hidden)]
        #vis enum #name {}
        #conditions
        impl #name { #attributes pub #twin }
    }
}

fn free_function(mut function: ItemFn, context: Context<'_>) -> TokenStream {
    let carrier = carrier(&function, context);
    StripUnroll.visit_block_mut(&mut function.block);
    quote!(#function #carrier)
}

fn implementation(mut block: ItemImpl, library: bool) -> syn::Result<TokenStream> {
    let self_ty = block.self_ty.clone();
    let context = Context {
        self_ty: Some(&self_ty),
        library,
        generic: block.generics.type_params().next().is_some(),
        ..Context::default()
    };
    let mirror = operators::mirror(&block, context)?;
    let mut twins = Vec::new();
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        if mirror.is_none() {
            let (vis, attributes) = (&method.vis, twin::attributes(&method.attrs));
            let twin = twin::function(&method.sig, &twin_name(&method.sig.ident), Some(&method.block), context);
            twins.push(ImplItem::Verbatim(quote!(#attributes #vis #twin)));
        }
        StripUnroll.visit_block_mut(&mut method.block);
    }
    let check = match &block.trait_ {
        Some((_, path, _)) if mirror.is_none() => {
            twins.push(parse_quote!(
                #[doc(hidden)]
                fn add_the_device_attribute_to_this_impl() {}
            ));
            shadowing::through_trait(&block, path)
        }
        _ => TokenStream::new(),
    };
    block.items.extend(twins);
    Ok(quote!(#block #mirror #check))
}

fn device_trait(mut definition: ItemTrait, library: bool) -> TokenStream {
    let (mut twins, mut methods) = (Vec::new(), Vec::new());
    for item in &mut definition.items {
        let TraitItem::Fn(method) = item else { continue };
        let (name, attributes, generics) = (&method.sig.ident, twin::attributes(&method.attrs), &method.sig.generics);
        let is_plain = generics.type_params().next().is_none()
            && generics.const_params().next().is_none()
            && generics.where_clause.is_none()
            && !has_impl_trait(&method.sig);
        methods.extend(twin::conditions(&method.attrs).is_empty().then(|| quote!(#name #is_plain)));
        // Twins must not cost the trait its `dyn` form on the host.
        let mut signature = method.sig.clone();
        signature.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
        let twin = twin::function(
            &signature,
            &twin_name(name),
            method.default.as_ref(),
            Context { self_ty: None, library, generic: true, ..Context::default() },
        );
        twins.push(TraitItem::Verbatim(quote!(#attributes #twin)));
        method.default.iter_mut().for_each(|block| StripUnroll.visit_block_mut(block));
    }
    // An `impl` without `#[device]` would leave the device running the default methods.
    let allow = twin::allow_all();
    twins.push(TraitItem::Verbatim(quote_spanned!(definition.ident.span()=> #allow #[doc(hidden)] fn add_the_device_attribute_to_this_impl() where Self: ::core::marker::Sized;)));
    definition.items.extend(twins);

    // A macro of the trait's name follows it through `use`, and tells each `impl` the methods.
    let (name, vis, unique) = (&definition.ident, &definition.vis, unique_name(&definition));
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #definition
        #allow #[doc(hidden)] #export
        macro_rules! #unique { ($($header:tt)*) => { ::ka::__private::check_shadowing! { [#(#methods)*] $($header)* } }; }
        #allow #[doc(hidden)]
        #vis use #unique as #name;
    }
}

/// Exported macros share the crate's root, and one `macro_rules` can write many equal traits.
fn unique_name(definition: &ItemTrait) -> syn::Ident {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let (span, mut hasher) = (definition.span().unwrap(), DefaultHasher::new());
    (span.file(), span.line(), COUNT.fetch_add(1, Ordering::Relaxed)).hash(&mut hasher);
    format_ident!("__ka_{}_{:x}", definition.ident, hasher.finish())
}
