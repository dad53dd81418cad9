//! The host's form of a struct with references, which `bind!` fills in.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Fields, Generics, Type, parse_quote};

use crate::arrays::{ArrayType, is_struct_of_arrays};
use crate::syntax::{bare_type, is_unsized, member_name, mentions};

/// A field as the host holds it.
struct Held {
    ty: TokenStream,
    /// The struct that it binds, if it is one.
    nested: Option<Type>,
    is_value: bool,
    is_nd: bool,
    by_ref: bool,
    is_mutable: bool,
}

fn held(ty: &Type, generics: &Generics) -> Held {
    let reference = if let Type::Reference(reference) = bare_type(ty) { Some(reference) } else { None };
    let is_mutable = reference.is_some_and(|reference| reference.mutability.is_some());
    let plain = |ty| Held { ty, nested: None, is_value: false, is_nd: false, by_ref: reference.is_some(), is_mutable };
    let target = reference.map_or(ty, |reference| &reference.elem);
    let Some(array) = ArrayType::of(ty) else {
        if is_struct_of_arrays(target) {
            return Held { nested: Some(target.clone()), ..plain(quote!(::ka::Bound<#target>)) };
        }
        // A `&mut` and what may have no size stay references. Those are no device types, so `bind!` refuses them.
        let is_copied = !is_mutable && !is_unsized(target) && !matches!(bare_type(target), Type::TraitObject(_));
        return Held { is_value: true, ..plain(if is_copied { target } else { ty }.to_token_stream()) };
    };
    let lifetime = reference.map(|reference| &reference.lifetime);
    let element = &array.element;
    let rank = array.host_rank();
    let ty = match array.is_atomic(generics) {
        _ if let Some(number) = array.generic_number(generics) => quote!(__ka::Written<#lifetime, #number, #rank>),
        Some(is_atomic) if is_mutable => quote!(__ka::Written<#lifetime, __ka::Stored<#element, #is_atomic>, #rank>),
        Some(is_atomic) => quote!(__ka::Held<#lifetime, #element, #rank, #is_atomic>),
        None if is_mutable => quote!(__ka::Written<#lifetime, #element, #rank>),
        None => quote!(::ka::Lazy<#lifetime, #element, #rank>),
    };
    Held { is_nd: array.rank.is_some(), ..plain(ty) }
}

/// The struct of the host's fields, and the `impl` of `Bindable`. Its bounds hold only if each field can be bound.
pub fn host_form(input: &DeriveInput) -> Option<TokenStream> {
    let Data::Struct(syn::DataStruct { fields, .. }) = &input.data else { return None };
    let name = &input.ident;
    let lifetimes: Vec<&syn::Lifetime> = input.generics.lifetimes().map(|param| &param.lifetime).collect();
    let is_unusual = |ident: &syn::Ident| ident == "Self" || ident == name || ident == "Sized";
    if lifetimes.is_empty()
        || mentions(fields, is_unusual)
        || mentions(&input.generics, is_unusual)
        || mentions(&input.generics.where_clause, is_unusual)
    {
        return None;
    }
    let held: Vec<Held> = fields.iter().map(|field| held(&field.ty, &input.generics)).collect();
    let mut generics = input.generics.clone();
    let nested: Vec<&Type> = held.iter().filter_map(|field| field.nested.as_ref()).collect();
    for ty in &nested {
        generics.make_where_clause().predicates.push(parse_quote!(for<'__ka> #ty: __ka::Bindable));
    }
    let declared = generics.where_clause.clone();
    for Held { ty, .. } in held.iter().filter(|field| field.is_value) {
        generics.make_where_clause().predicates.push(parse_quote!(for<'__ka> #ty: __ka::Data));
    }
    let (params, arguments, where_clause) = generics.split_for_impl();
    let declarations = fields
        .iter()
        .zip(&held)
        .map(|(syn::Field { vis, ident, colon_token, .. }, Held { ty, .. })| quote!(#vis #ident #colon_token #ty,));
    let marker = quote!(::core::marker::PhantomData<fn() -> #name #arguments>);
    let members: Vec<syn::Member> = fields.members().collect();
    let (body, marker_member) = match fields {
        Fields::Named(_) => (quote!(#declared { #(#declarations)* __ka_marker: #marker }), parse_quote!(__ka_marker)),
        _ => (quote!((#(#declarations)* #marker) #declared;), syn::Member::from(members.len())),
    };
    let forms = members.iter().zip(&held).map(|(member, Held { is_nd, by_ref, .. })| {
        let name = member_name(member);
        quote!(__ka::FieldForm { name: #name, is_nd: #is_nd, by_ref: #by_ref })
    });
    let is_mutable = held.iter().any(|field| field.is_mutable);
    let captured = if is_mutable { quote!(&'__captured mut Self) } else { quote!(Self) };
    Some(quote! {
        pub struct __Fields #params #body
        impl #params __ka::Bindable for #name #arguments #where_clause {
            type Fields = __Fields #arguments;
            type Captured<'__captured> = #captured where Self: '__captured;
            const IS_MUTABLE: bool = #is_mutable #(|| <#nested as __ka::Bindable>::IS_MUTABLE)*;
            const IS_CAPTURED_BY_REFERENCE: bool = #is_mutable;

            fn arguments(fields: &Self::Fields, role: __ka::Role) -> ::std::vec::Vec<__ka::Argument> {
                ::std::vec![#(__ka::Part::to_argument(&fields.#members, #forms, role)),*]
            }

            fn fields(arguments: &mut dyn ::core::iter::Iterator<Item = __ka::Argument>) -> Self::Fields {
                __Fields { #(#members: __ka::Part::take(arguments),)* #marker_member: ::core::marker::PhantomData }
            }
        }
    })
}
