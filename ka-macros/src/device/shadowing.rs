//! Guards against the wrong twin: where an inherent method without `#[device]` has the name of a
//! trait's method, the host would call the one and a device the other.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Generics, Ident, ItemImpl, LitBool, Type};

use crate::names::{last_segment, twin_name};
use crate::twin::allow_all;

/// Asks the trait's macro for the names of its methods. It calls [`expand`].
pub fn through_trait(block: &ItemImpl, path: &syn::Path) -> TokenStream {
    let mut import = path.clone();
    import.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    let (generics, self_ty, where_clause, allow) =
        (&block.generics, &block.self_ty, &block.generics.where_clause, allow_all());
    quote_spanned! {path.span()=>
        #allow
        const _: () = { #import! { impl #generics #path for #self_ty #where_clause {} } };
    }
}

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let parse = |input: ParseStream<'_>| {
        let (list, mut methods) = (input.parse::<proc_macro2::Group>()?.stream(), Vec::new());
        let each = |list: ParseStream<'_>| {
            while !list.is_empty() {
                methods.push((list.parse::<Ident>()?, list.parse::<LitBool>()?.value));
            }
            Ok(())
        };
        each.parse2(list)?;
        Ok((methods, input.parse::<ItemImpl>()?))
    };
    let (methods, ItemImpl { generics, trait_, self_ty, .. }) = parse.parse2(input)?;
    let Some((_, path, _)) = trait_ else { return Ok(TokenStream::new()) };
    let is_parameter = |name: &Ident| generics.type_params().any(|param| param.ident == *name);
    Ok(match last_segment(&self_ty) {
        Some(segment) if is_parameter(&segment.ident) => TokenStream::new(),
        Some(_) if generics.params.is_empty() && is_nameable(&self_ty) => {
            concrete(&self_ty, &methods.into_iter().map(|method| method.0).collect::<Vec<_>>(), self_ty.span())
        }
        Some(_) => generic(
            &generics,
            [&path; 2],
            &self_ty,
            methods.into_iter().filter(|method| method.1).map(|method| method.0),
        ),
        None => TokenStream::new(),
    })
}

/// Whether a type can stand in an alias as it is written.
pub fn is_nameable(ty: &Type) -> bool {
    last_segment(ty).is_some() && !quote!(#ty).to_string().contains(['\'', '&'])
}

/// In a module where no trait is in scope, a name resolves to an inherent method or to our
/// fallback. A method must have an inherent twin exactly if it is inherent itself.
pub fn concrete(self_ty: &Type, methods: &[Ident], span: Span) -> TokenStream {
    let (twins, allow) = (methods.iter().map(twin_name).collect::<Vec<_>>(), allow_all());
    let checks = methods.iter().zip(&twins).map(|(name, twin)| {
        let name = Ident::new(&name.to_string(), span);
        quote_spanned!(span=> __ka::tag::<Type>().__ka_agree::<#name, _>((__ka::tag_of(Type::#name).__ka_found(), __ka::tag_of(Type::#twin).__ka_found()));)
    });
    quote! {
        #allow
        const _: () = {
            #[no_implicit_prelude]
            mod shadowing {
                use ::ka::__private::{self as __ka, twins::Probes as _};
                pub(super) trait Names { type Type; }
                type Type = <() as Names>::Type;
                trait Fallback { #(const #methods: __ka::Absent = __ka::Absent; const #twins: __ka::Absent = __ka::Absent;)* }
                impl<T> Fallback for T {}
                #(enum #methods {})*
                fn check() { #(#checks)* }
            }
            impl shadowing::Names for () { type Type = #self_ty; }
        };
    }
}

/// The check for a generic type that derives `Ord`.
pub fn derived_order(generics: &Generics, self_ty: &Type) -> TokenStream {
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(syn::parse_quote!(::core::cmp::Ord)));
    generics.make_where_clause().predicates.push(syn::parse_quote!(#self_ty: ::core::cmp::Ord));
    let methods = ["cmp", "min", "max", "clamp"].into_iter().map(|name| Ident::new(name, Span::call_site()));
    let (check, allow) = (
        generic(&generics, [&syn::parse_quote!(::core::cmp::Ord), &syn::parse_quote!(OrdTwins<_>)], self_ty, methods),
        allow_all(),
    );
    quote!(#allow const _: () = { use ::ka::__private::twins::OrdTwins; #check };)
}

/// A generic type cannot be named in such a module, so its paths are compared with those through
/// the trait and through the trait that holds its twins.
fn generic(
    generics: &Generics,
    traits: [&syn::Path; 2],
    self_ty: &Type,
    methods: impl Iterator<Item = Ident>,
) -> TokenStream {
    let checks = methods.map(|name| {
        let [method, twin] = [(&name, traits[0]), (&twin_name(&name), traits[1])].map(|(name, path)| quote!(__ka::tag_of((<#self_ty>::#name, <#self_ty as #path>::#name)).__ka_differs()));
        quote_spanned!(self_ty.span()=> { enum #name {} __ka::tag::<#self_ty>().__ka_agree::<#name, _>((#method, #twin)); })
    });
    let (generics, _, where_clause) = generics.split_for_impl();
    quote! {
        use ::ka::__private::{self as __ka, twins::Probes as _};
        fn check #generics () #where_clause { #(#checks)* }
    }
}
