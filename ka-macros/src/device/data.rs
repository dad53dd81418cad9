//! Structs and enums: their description, their layout, and how their values are encoded.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, GenericParam, Ident, Member, Token, parse_quote};

use crate::names::{hidden, mentions};
use crate::twin::allow_all;

struct Variant<'a> {
    name: &'a Ident,
    path: TokenStream,
    fields: &'a Fields,
    discriminant: TokenStream,
}

impl Variant<'_> {
    fn members(&self) -> Vec<Member> {
        self.fields.members().collect()
    }

    /// For each field, a call of one of `Data`'s functions at the place of its type.
    fn per_field(&self, call: impl Fn(usize, &syn::Type) -> TokenStream) -> Vec<TokenStream> {
        self.fields.iter().enumerate().map(|(index, field)| call(index, &field.ty)).collect()
    }
}

fn listed(input: &DeriveInput, attribute: &str) -> Vec<String> {
    let lists = input.attrs.iter().filter(|attr| attr.path().is_ident(attribute));
    let items = lists
        .filter_map(|attr| attr.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated).ok())
        .flatten();
    items.filter_map(|item| Some(item.path().segments.last()?.ident.to_string())).collect()
}

fn variants(input: &DeriveInput) -> Vec<Variant<'_>> {
    let data = match &input.data {
        Data::Struct(data) => {
            return vec![Variant {
                name: &input.ident,
                path: quote!(Self),
                fields: &data.fields,
                discriminant: quote!(0),
            }];
        }
        Data::Enum(data) => data,
        Data::Union(_) => return Vec::new(),
    };
    let repr =
        listed(input, "repr").into_iter().find(|name| crate::names::is_primitive(name)).unwrap_or("isize".into());
    let (repr, mut base, mut offset) = (format_ident!("{repr}"), quote!(0), -1i128);
    let mut variants = Vec::new();
    for syn::Variant { ident: name, fields, discriminant, .. } in &data.variants {
        offset += 1;
        if let Some((_, value)) = discriminant {
            (base, offset) = (quote!(::core::convert::identity::<#repr>(#value) as i128), 0);
        }
        variants.push(Variant { name, path: quote!(Self::#name), fields, discriminant: quote!((#base) + #offset) });
    }
    variants
}

/// Describes `input`, or with `foreign` the type at that path, which `input` must mirror.
pub fn describe(input: &DeriveInput, foreign: Option<&syn::Path>) -> syn::Result<TokenStream> {
    let variants = variants(input);
    if variants.is_empty() {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "an enum with no variants has no values, so it cannot be a device type",
        ));
    }
    let (name, is_enum, allow) = (&input.ident, matches!(input.data, Data::Enum(_)), allow_all());
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let base = foreign.map_or(name.to_token_stream(), ToTokens::to_token_stream);
    let self_ty: syn::Type = parse_quote!(#base #type_generics);
    let derives = listed(input, "derive");
    let operators = [("PartialEq", "Eq"), ("PartialOrd", "PartialCmp"), ("Ord", "Cmp"), ("Clone", "Clone")];
    let derived = operators
        .iter()
        .filter(|(name, _)| derives.iter().any(|derive| derive == name))
        .map(|(_, operator)| format_ident!("{operator}"));
    let checks = derives.iter().filter(|_| foreign.is_none()).map(|name| match name.as_str() {
        _ if input.generics.params.is_empty() => super::operators::shadowed(name, &self_ty),
        "Ord" => super::shadowing::derived_order(&input.generics, &self_ty),
        _ => TokenStream::new(),
    });
    let descriptions = variants.iter().map(|variant| {
        let (name, discriminant) = (variant.name.unraw().to_string(), &variant.discriminant);
        let fields = variant
            .members()
            .into_iter()
            .map(|member| member.to_token_stream().to_string().trim_start_matches("r#").to_owned());
        quote!(__ka::types::Variant { name: #name, fields: &[#(#fields),*], discriminant: #discriminant })
    });
    let (text, paths, indices) =
        (name.unraw().to_string(), variants.iter().map(|variant| &variant.path), 0..variants.len());
    let (rebind, overloads) = overloads(input, &self_ty);
    // A type with references can be a local or an argument, but it cannot be stored.
    let data = input.generics.lifetimes().next().is_none().then(|| storage(input, &self_ty, &variants, is_enum));
    Ok(quote! {
        #allow
        const _: () = {
            use ::ka::__private as __ka;
            #rebind
            impl #impl_generics __ka::Described for #self_ty #where_clause {
                const ADT: &'static __ka::types::Adt = &__ka::types::Adt {
                    name: #text,
                    is_enum: #is_enum,
                    variants: &[#(#descriptions),*],
                    derived: &[#(__ka::tree::Operator::#derived),*],
                    overloads: || #overloads,
                };

                #[inline]
                fn variant(&self) -> usize {
                    match self { #(#paths { .. } => #indices,)* }
                }
            }
            impl #impl_generics __ka::UserType for #self_ty #where_clause {}
            #data
        };
        #(#checks)*
    })
}

/// The lookups of the type's operators. Those of a generic type usually need bounds that are not
/// known here, so a type with one parameter also looks them up for the common numbers.
fn overloads(input: &DeriveInput, self_ty: &syn::Type) -> (TokenStream, TokenStream) {
    let mut types = input.generics.type_params();
    let (Some(parameter), None, None) = (types.next(), types.next(), input.generics.lifetimes().next()) else {
        return (TokenStream::new(), quote!(__ka::overloads!(Self)));
    };
    let constants: Vec<_> = input
        .generics
        .params
        .iter()
        .filter_map(|param| if let GenericParam::Const(param) = param { Some(param) } else { None })
        .collect();
    let (names, kinds): (Vec<_>, Vec<_>) = constants.iter().map(|param| (&param.ident, &param.ty)).unzip();
    let ((generics, _, where_clause), parameter) = (input.generics.split_for_impl(), &parameter.ident);
    let rebind = quote! {
        struct __Family<#(const #names: #kinds),*>;
        impl #generics __ka::Family<#parameter> for __Family<#(#names),*> #where_clause { type Member = #self_ty; }
    };
    (rebind, quote!(__ka::overloads!(Self, __Family<#(#names),*>)))
}

fn storage(input: &DeriveInput, self_ty: &syn::Type, variants: &[Variant<'_>], is_enum: bool) -> TokenStream {
    let mut generics = input.generics.clone();
    let parameters: Vec<Ident> = generics.type_params().map(|param| param.ident.clone()).collect();
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(parameters.iter().map(|name| -> syn::WherePredicate { parse_quote!(#name: 'static) }));
    let generic_fields = variants
        .iter()
        .flat_map(|variant| variant.fields)
        .map(|field| &field.ty)
        .filter(|ty| mentions(ty, &|name| parameters.contains(name)));
    predicates.extend(generic_fields.map(|ty| -> syn::WherePredicate { parse_quote!(#ty: __ka::Data) }));
    let (impl_generics, _, where_clause) = generics.split_for_impl();

    let (ty, bytes) = (hidden("ty", 0), hidden("bytes", 0));
    let types: Vec<_> = variants
        .iter()
        .map(|variant| variant.per_field(|_, ty| quote_spanned!(ty.span()=> <#ty as __ka::Data>::__ty())))
        .collect();
    let layout = if is_enum {
        quote!(__ka::types::Layout::tagged(__ka::nominal::<Self>(), &[#(&[#(#types),*]),*]))
    } else {
        let (types, members) = (&types[0], variants[0].members());
        quote!(__ka::record::<Self>(::core::option::Option::Some(__ka::nominal::<Self>()), &[#(#types),*], &[#(::core::mem::offset_of!(Self, #members)),*]))
    };
    let (mut encoders, mut decoders) = (Vec::new(), Vec::new());
    for (number, variant) in variants.iter().enumerate() {
        let (path, members) = (&variant.path, variant.members());
        let names: Vec<Ident> = (0..members.len()).map(|index| hidden("field", index)).collect();
        let writes = variant.per_field(|index, field| {
            let name = &names[index];
            quote_spanned!(field.span()=> <#field as __ka::Data>::__encode_field(#name, #ty.fields(#number)[#index], #bytes);)
        });
        let reads = variant.per_field(|index, field| quote_spanned!(field.span()=> <#field as __ka::Data>::__decode_field(#ty.fields(#number)[#index], #bytes)));
        encoders.push(quote!(#path { #(#members: #names),* } => { #ty.write_tag(#number, #bytes); #(#writes)* }));
        let selector = if number + 1 == variants.len() { quote!(_) } else { quote!(#number) };
        decoders.push(quote!(#selector => #path { #(#members: #reads),* },));
    }
    quote! {
        unsafe impl #impl_generics __ka::Data for #self_ty #where_clause {
            #[inline]
            fn __layout() -> __ka::types::Layout { #layout }
            #[inline]
            fn __encode(&self, #ty: __ka::types::Type, #bytes: &mut [u8]) { match self { #(#encoders)* } }
            #[inline]
            fn __decode(#ty: __ka::types::Type, #bytes: &[u8]) -> Self { match #ty.read_tag(#bytes) { #(#decoders)* } }
        }
    }
}
