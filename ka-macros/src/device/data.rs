//! Structs and enums: their description, their layout, and how their values are encoded.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Ident, Type, parse_quote};

use super::derives::{Derives, lists};
use super::{binding, shadowing};
use crate::generated::{allow_all, hidden};
use crate::lower::Context;
use crate::spelling::paths::{is_name_of_a_type, is_primitive};
use crate::spelling::traits::derived_operator;
use crate::syntax::{bare_type, generic_names, has_borrow, last_segment, member_name, mentions, type_name};
use crate::twin;

/// A variant of an enum, or a struct as the only variant of itself.
struct Variant<'a> {
    name: &'a Ident,
    /// What names it in a pattern or an expression.
    path: TokenStream,
    fields: &'a Fields,
    discriminant: TokenStream,
}

/// The names in every `#[repr(..)]`. They are built in, so no import can change their meaning.
fn representation(input: &DeriveInput) -> impl Iterator<Item = Ident> {
    lists(input, "repr").into_iter().flatten().map(|item| last_segment(item.path()).ident.clone())
}

fn discriminant_type(input: &DeriveInput) -> Ident {
    representation(input).find(is_primitive).unwrap_or(format_ident!("isize"))
}

fn variants(input: &DeriveInput) -> Vec<Variant<'_>> {
    let data = match &input.data {
        Data::Struct(syn::DataStruct { fields, .. }) => {
            return vec![Variant { name: &input.ident, path: quote!(Self), fields, discriminant: quote!(0) }];
        }
        Data::Enum(data) => data,
        Data::Union(_) => return Vec::new(),
    };
    let repr = discriminant_type(input);
    // A variant without a discriminant counts on from the last that has one.
    let mut base = quote!(0);
    let mut offset = 0i128;
    let mut variants = Vec::new();
    for syn::Variant { ident: name, fields, discriminant, .. } in &data.variants {
        if let Some((_, value)) = discriminant {
            base = quote!(::core::convert::identity::<::core::primitive::#repr>(#value) as i128);
            offset = 0;
        }
        variants.push(Variant { name, path: quote!(Self::#name), fields, discriminant: quote!((#base) + #offset) });
        offset += 1;
    }
    variants
}

/// Describes `input`, or with `foreign` the type at that path, which `input` must mirror.
pub fn describe(input: &DeriveInput, foreign: Option<&syn::Path>) -> TokenStream {
    let variants = variants(input);
    let (_, type_generics, _) = input.generics.split_for_impl();
    let base = foreign.map_or(input.ident.to_token_stream(), ToTokens::to_token_stream);
    let self_ty: Type = parse_quote!(#base #type_generics);
    let derives = Derives::of(input);
    let proof = derives.proof();
    let description = description(input, &self_ty, &variants, &derives, foreign.is_none());
    // A type with references can be a local or an argument, but it cannot be stored.
    let has_lifetimes = input.generics.lifetimes().next().is_some();
    let has_references = variants.iter().flat_map(|variant| variant.fields).any(|field| has_borrow(&field.ty));
    let storage = (!has_lifetimes && !has_references).then(|| storage(input, &self_ty, &variants));
    let binding = binding::host_form(input);
    let constructor = constructor_twin(input, &self_ty);
    let checks = derives
        .names
        .iter()
        .filter(|_| foreign.is_none())
        .map(|name| shadowing::of_derive(name, &input.generics, &self_ty));
    let allow = allow_all();
    quote! {
        #allow
        const _: () = {
            use ::ka::__private as __ka;
            #description
            #storage
            #binding
            #constructor
            #proof
        };
        #(#checks)*
    }
}

/// A tuple struct with a lower-case name is called as a function is, so it needs a twin.
fn constructor_twin(input: &DeriveInput, self_ty: &Type) -> Option<TokenStream> {
    let Data::Struct(syn::DataStruct { fields: Fields::Unnamed(fields), .. }) = &input.data else { return None };
    if is_name_of_a_type(&input.ident) {
        return None;
    }
    let names: Vec<Ident> = (0..fields.unnamed.len()).map(|index| format_ident!("field{index}")).collect();
    let types = fields.unnamed.iter().map(|field| &field.ty);
    let function: syn::ItemFn = parse_quote!(fn construct(#(#names: #types),*) -> Self { Self(#(#names),*) });
    let original = quote!(Self);
    let context = Context { original: Some(&original), self_ty: Some(self_ty), generic: true, ..Context::default() };
    let twin = twin::function(&function.sig, &format_ident!("__ka_twin"), Some(&function.block), context);
    let (generics, _, where_clause) = input.generics.split_for_impl();
    Some(quote!(impl #generics #self_ty #where_clause { #[doc(hidden)] pub #twin }))
}

/// The `impl` of `Described`, which lets device code build the type and take it apart.
fn description(
    input: &DeriveInput,
    self_ty: &Type,
    variants: &[Variant<'_>],
    derives: &Derives,
    is_users: bool,
) -> TokenStream {
    let (impl_generics, _, where_clause) = input.generics.split_for_impl();
    let name = input.ident.unraw().to_string();
    let is_enum = matches!(input.data, Data::Enum(_));
    let descriptions = variants.iter().map(|Variant { name, fields, discriminant, .. }| {
        let name = name.unraw().to_string();
        let fields = fields.members().map(|member| member_name(&member));
        quote!(__ka::types::Variant { name: #name, fields: &[#(#fields),*], discriminant: #discriminant })
    });
    let derived = derives.names.iter().filter_map(derived_operator);
    let clones_by_copy = derives.clones_by_copy;
    let default_variant = derives.default_variant(input).map_or(quote!(None), |position| quote!(Some(#position)));
    let paths = variants.iter().map(|variant| &variant.path);
    let repr = discriminant_type(input).to_string();
    let repr = format_ident!("{}{}", repr[..1].to_uppercase(), &repr[1..]);
    let indices = 0..variants.len();
    let constructors = variants.iter().enumerate().filter_map(|(index, Variant { path, fields, .. })| match fields {
        syn::Fields::Unnamed(_) => Some(quote!((__ka::type_of(#path), #index))),
        _ => None,
    });
    let (family, family_type) = family(input, self_ty).unzip();
    let generic_borrows = (family.is_none() && generic_names(&input.generics).next().is_some()).then(|| quote!(; Self));
    let family_type = family_type.into_iter();
    quote! {
        #family
        impl #impl_generics __ka::Described for #self_ty #where_clause {
            const ADT: &'static __ka::types::Adt = &__ka::types::Adt {
                name: #name,
                is_enum: #is_enum,
                variants: &[#(#descriptions),*],
                derived: &[#(__ka::tree::Operator::#derived),*],
                impls: __ka::types::Impls {
                    is_users: #is_users,
                    clones_by_copy: #clones_by_copy,
                    repr: __ka::types::Prim::#repr,
                    default_variant: ::core::option::Option::#default_variant,
                    ..__ka::impls!(Self #(, #family_type)* #generic_borrows)
                },
            };

            #[inline]
            fn variant(&self) -> usize {
                match self { #(#paths { .. } => #indices,)* }
            }

            #[inline]
            fn constructors() -> ::std::vec::Vec<(::core::any::TypeId, ::core::primitive::usize)> {
                ::std::vec![#(#constructors),*]
            }
        }
        impl #impl_generics __ka::UserType for #self_ty #where_clause {}
    }
}

/// The operators of a generic type usually need bounds that are not known here, so it also looks
/// them up with a common number for every parameter. This is the definition of the `Family` that
/// names those types, and its name.
fn family(input: &DeriveInput, self_ty: &Type) -> Option<(TokenStream, TokenStream)> {
    let parameters: Vec<&Ident> = input.generics.type_params().map(|param| &param.ident).collect();
    let (parameter, others) = parameters.split_first()?;
    if input.generics.lifetimes().next().is_some() {
        return None;
    }
    let mut generics = input.generics.clone();
    for other in others {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: __ka::Itself<Type = #other>));
    }
    let names: Vec<&Ident> = input.generics.const_params().map(|param| &param.ident).collect();
    let kinds = input.generics.const_params().map(|param| &param.ty);
    let (generics, _, where_clause) = generics.split_for_impl();
    let name = quote!(__Family<#(#names),*>);
    let definition = quote! {
        struct __Family<#(const #names: #kinds),*>;
        impl #generics __ka::Family<#parameter> for #name #where_clause { type Member = #self_ty; }
    };
    Some((definition, name))
}

/// The type's generics, with the bounds under which it can be stored.
fn storable_generics(input: &DeriveInput, variants: &[Variant<'_>]) -> syn::Generics {
    let mut generics = input.generics.clone();
    let parameters: Vec<&Ident> = input.generics.type_params().map(|param| &param.ident).collect();
    let predicates = &mut generics.make_where_clause().predicates;
    for syn::Field { ty, .. } in variants.iter().flat_map(|variant| variant.fields) {
        if mentions(ty, |name| parameters.contains(&name) || (name == "Self" && !parameters.is_empty())) {
            predicates.push(parse_quote!(#ty: __ka::Data));
            if representation(input).any(|name| name == "packed") {
                predicates.push(parse_quote!(#ty: ::core::marker::Copy));
            }
        } else if !is_plain(ty) {
            // The binder keeps rustc from checking a bound that has no parameter before it is needed.
            predicates.push(parse_quote!(for<'__ka> #ty: __ka::Data));
        }
    }
    generics
}

/// Whether a type is a primitive, or an array of those.
fn is_plain(ty: &Type) -> bool {
    match bare_type(ty) {
        Type::Array(array) => is_plain(&array.elem),
        other => type_name(other).is_some_and(|segment| is_primitive(&segment.ident)),
    }
}

/// Reports the fields that device code could not even hold in a variable.
fn field_checks(input: &DeriveInput, variants: &[Variant<'_>]) -> TokenStream {
    let is_generic =
        |ty: &Type| mentions(ty, |name| name == "Self" || generic_names(&input.generics).any(|own| own == name));
    let types = variants.iter().flat_map(|variant| variant.fields).map(|field| &field.ty);
    let checks = types
        .filter(|ty| !is_plain(ty) && !is_generic(ty))
        .map(|ty| quote_spanned!(ty.span()=> __ka::tag::<#ty>().__ka_field(__ka::tag::<#ty>());));
    quote!(fn __ka_check() { use __ka::twins::*; #(#checks)* })
}

fn layout(input: &DeriveInput, variants: &[Variant<'_>]) -> TokenStream {
    let field_types = |variant: &Variant<'_>| {
        let types =
            variant.fields.iter().map(|syn::Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as __ka::Data>::__ty()));
        quote!(&[#(#types),*])
    };
    let types = variants.iter().map(field_types);
    if let Data::Struct(data) = &input.data {
        let members = data.fields.members();
        let offsets = quote!(&[#(::core::mem::offset_of!(Self, #members)),*]);
        quote!(__ka::record::<Self>(::core::option::Option::Some(__ka::nominal::<Self>()), #(#types)*, #offsets))
    } else {
        quote!(__ka::types::Layout::tagged(__ka::nominal::<Self>(), &[#(#types),*]))
    }
}

/// The `impl` of `Data`. Each call for a field stands at the field's type, so that errors do too.
fn storage(input: &DeriveInput, self_ty: &Type, variants: &[Variant<'_>]) -> TokenStream {
    let ty = hidden("ty", 0);
    let bytes = hidden("bytes", 0);
    // A packed field may be unaligned, so it is copied and never borrowed.
    let is_packed = representation(input).any(|name| name == "packed");
    let this = if is_packed { quote!(*self) } else { quote!(self) };
    let mut encoders = Vec::new();
    let mut decoders = Vec::new();
    for (number, Variant { path, fields, .. }) in variants.iter().enumerate() {
        let mut names = Vec::new();
        let mut writes = Vec::new();
        let mut reads = Vec::new();
        for (index, syn::Field { ty: field, .. }) in fields.iter().enumerate() {
            let name = hidden("field", index);
            let span = field.span();
            let value = if is_packed { quote_spanned!(span=> &#name) } else { name.to_token_stream() };
            writes.push(quote_spanned!(span=> <#field as __ka::Data>::__encode_field(#value, #ty.fields(#number)[#index], #bytes);));
            reads.push(
                quote_spanned!(span=> <#field as __ka::Data>::__decode_field(#ty.fields(#number)[#index], #bytes)),
            );
            names.push(name);
        }
        let members: Vec<syn::Member> = fields.members().collect();
        encoders.push(quote!(#path { #(#members: #names),* } => { #ty.write_tag(#number, #bytes); #(#writes)* }));
        // Any bytes must decode, so the last variant takes every other tag.
        let selector = if number + 1 == variants.len() { quote!(_) } else { quote!(#number) };
        decoders.push(quote!(#selector => #path { #(#members: #reads),* },));
    }
    let generics = storable_generics(input, variants);
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let layout = layout(input, variants);
    let checks = field_checks(input, variants);
    quote! {
        #checks
        unsafe impl #impl_generics __ka::Data for #self_ty #where_clause {
            #[inline]
            fn __layout() -> __ka::types::Layout { #layout }
            #[inline]
            fn __encode(&self, #ty: __ka::types::Type, #bytes: &mut [u8]) { match #this { #(#encoders)* } }
            #[inline]
            fn __decode(#ty: __ka::types::Type, #bytes: &[u8]) -> Self { match #ty.read_tag(#bytes) { #(#decoders)* } }
        }
    }
}
