//! Registers mirrors, so that generic code finds them by the identities of their types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Ident, ItemImpl, Type, parse_quote};

use super::detach::{Detach, Everlasting};
use crate::syntax::mentions;

/// Registers the mirror for one operator and right operand. Only a type can be registered, so a generic
/// `impl` is with each number for its parameters.
pub fn of(block: &ItemImpl, operator: &TokenStream, right: &Type) -> Option<TokenStream> {
    let [left, right] = [&*block.self_ty, right].map(|ty| {
        let mut ty = ty.clone();
        Detach(block).visit_type_mut(&mut ty);
        Everlasting(block).visit_type_mut(&mut ty);
        ty
    });
    if block.generics.const_params().next().is_some() || mentions(&right, |name| name == "Self") {
        return None;
    }
    let parameters: Vec<&Ident> = block.generics.type_params().map(|param| &param.ident).collect();
    let Some((first, others)) = parameters.split_first() else {
        return Some(quote!(__ka::submit! { __ka::Mirror(<#left as __ka::Overloaded<#operator, #right>>::all) }));
    };
    let mut generics = block.generics.clone();
    generics.params = generics.params.into_iter().filter(|param| matches!(param, GenericParam::Type(_))).collect();
    Detach(block).visit_generics_mut(&mut generics);
    Everlasting(block).visit_generics_mut(&mut generics);
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(#first: 'static + ::core::marker::Sized));
    for other in others {
        predicates.push(parse_quote!(#first: __ka::Itself<Type = #other>));
    }
    let where_clause = &generics.where_clause;
    Some(quote! {
        enum __Left {}
        enum __Right {}
        impl #generics __ka::Family<#first> for __Left #where_clause { type Member = #left; }
        impl #generics __ka::Family<#first> for __Right #where_clause { type Member = #right; }
        __ka::submit! { __ka::Mirror(|| __ka::impls!(@numbers #operator, __Left, __Right)) }
    })
}
