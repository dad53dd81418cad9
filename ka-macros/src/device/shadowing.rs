//! Guards against the wrong twin: where an inherent method without `#[device]` has the name of a
//! trait's method, the host would call the one and a device the other.
//!
//! For the user's own type that is an error at the `impl`. Another crate's type cannot be mended, and
//! calls through a bound are right, so there the `impl` lists such methods, and the first launch
//! refuses a call on the type itself.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Generics, Ident, ItemImpl, LitBool, Token, Type, parse_quote};

use crate::generated::{allow_all, twin_name};
use crate::spelling::traits::often_hidden_methods;
use crate::syntax::{generic_names, has_borrow, has_impl_trait, implemented_trait, type_name, without_arguments};

/// What a trait's macro tells [`run`] of one method.
pub struct TraitMethod {
    name: Ident,
    /// Whether its path alone is a value, with no generic argument or bound left open.
    is_plain: bool,
}

impl TraitMethod {
    pub fn of(signature: &syn::Signature) -> Self {
        let is_plain = generic_names(&signature.generics).next().is_none()
            && signature.generics.where_clause.is_none()
            && !has_impl_trait(signature);
        Self { name: signature.ident.clone(), is_plain }
    }
}

impl ToTokens for TraitMethod {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.name.to_tokens(tokens);
        self.is_plain.to_tokens(tokens);
    }
}

impl Parse for TraitMethod {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self { name: input.parse()?, is_plain: input.parse::<LitBool>()?.value })
    }
}

/// The input of `check_shadowing!`: a trait's methods in brackets, and an empty `impl` of it.
struct Request {
    methods: Punctuated<TraitMethod, Token![,]>,
    header: ItemImpl,
}

impl Parse for Request {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let list;
        syn::bracketed!(list in input);
        Ok(Self { methods: Punctuated::parse_terminated(&list)?, header: input.parse()? })
    }
}

/// Asks the trait's macro for the names of its methods, and it calls [`run`]. This gives a function
/// for the `impl`, and an item that must stand beside it: within an `impl`, its trait is always in scope.
pub fn through_trait(block: &ItemImpl, path: &syn::Path) -> (TokenStream, TokenStream) {
    let import = without_arguments(path);
    let ItemImpl { generics, self_ty, .. } = block;
    let where_clause = &generics.where_clause;
    let header = quote_spanned!(path.span()=> impl #generics #path for #self_ty #where_clause {});
    let inside = hidden_methods(&quote_spanned!(path.span()=> #import! { #[inside] #header }));
    (inside, quote_spanned!(path.span()=> #import! { #header }))
}

/// A trait's function that lists the methods which inherent ones hide.
pub fn hidden_methods(body: &TokenStream) -> TokenStream {
    let allow = allow_all();
    quote! {
        #allow #[doc(hidden)] #[inline]
        fn __ka_hidden_methods() -> ::ka::__private::MethodNames where Self: ::core::marker::Sized {
            #body
        }
    }
}

/// Makes the checks, and gives the names of the hidden methods.
pub fn run(input: TokenStream) -> syn::Result<TokenStream> {
    let Request { methods, header } = syn::parse2(input)?;
    let ItemImpl { generics, self_ty, .. } = &header;
    let is_inside = !header.attrs.is_empty();
    let none = if is_inside { quote!(::std::vec::Vec::new()) } else { TokenStream::new() };
    let Some((path, segment)) = implemented_trait(&header).zip(type_name(self_ty)) else {
        return Ok(none);
    };
    let is_concrete = generics.params.is_empty() && is_nameable(self_ty);
    Ok(match (is_concrete, is_inside) {
        _ if generics.type_params().any(|param| param.ident == segment.ident) => none,
        (true, true) => quote!(__ka_check_shadowing()),
        (true, false) => {
            let check = concrete(self_ty, &Vec::from_iter(methods.into_iter().map(|method| method.name)));
            let allow = allow_all();
            quote!(#allow #[inline] fn __ka_check_shadowing() -> ::ka::__private::MethodNames { #check })
        }
        (false, true) => {
            let plain = methods.into_iter().filter(|method| method.is_plain).map(|method| method.name);
            generic(path, path, self_ty, plain)
        }
        (false, false) => none,
    })
}

/// Whether a type can stand in an alias as it is written.
pub fn is_nameable(ty: &Type) -> bool {
    type_name(ty).is_some() && !has_borrow(ty)
}

/// The check for a type without parameters that has a trait of `core`.
pub fn of_core_trait(name: &Ident, self_ty: &Type) -> TokenStream {
    let methods = if name == "Clone" { vec![format_ident!("clone")] } else { often_hidden_methods(name) };
    of_methods(&methods, self_ty)
}

/// The same for these methods of any trait.
pub fn of_methods(methods: &[Ident], self_ty: &Type) -> TokenStream {
    if methods.is_empty() {
        return TokenStream::new();
    }
    let check = concrete(self_ty, methods);
    let allow = allow_all();
    quote!(#allow const _: () = { fn check() { #check; } };)
}

/// The check for a type that derives a trait. Of a generic type, only `Ord` is checked.
pub fn of_derive(name: &Ident, generics: &Generics, self_ty: &Type) -> TokenStream {
    if generics.params.is_empty() {
        return of_core_trait(name, self_ty);
    }
    if name != "Ord" {
        return TokenStream::new();
    }
    let order: syn::Path = parse_quote!(::core::cmp::Ord);
    let mut generics = generics.clone();
    for param in generics.type_params_mut() {
        param.bounds.push(parse_quote!(#order));
    }
    generics.make_where_clause().predicates.push(parse_quote!(#self_ty: #order));
    let methods = often_hidden_methods(name).into_iter();
    let check = generic(&order, &parse_quote!(OrdTwins<_>), self_ty, methods);
    let (generics, _, where_clause) = generics.split_for_impl();
    let allow = allow_all();
    quote!(#allow const _: () = { use ::ka::__private::twins::OrdTwins; fn check #generics () #where_clause { #check; } };)
}

/// In a module where no trait is in scope, a name resolves to an inherent method or to our
/// fallback. A method must have an inherent twin exactly if it is inherent itself.
fn concrete(self_ty: &Type, methods: &[Ident]) -> TokenStream {
    let span = self_ty.span();
    let twins: Vec<Ident> = methods.iter().map(twin_name).collect();
    let checks = methods.iter().zip(&twins).map(|(name, twin)| {
        let name = format_ident!("{}", name.to_string(), span = span);
        let check = quote_spanned! {span=>
            __ka::tag::<Type>().__ka_agree::<#name, _>((__ka::tag_of(Type::#name).__ka_found(), __ka::tag_of(Type::#twin).__ka_found()))
        };
        (name, check)
    });
    let list = hidden_among(checks);
    quote!({
        #[no_implicit_prelude]
        mod shadowing {
            use ::ka::__private::{self as __ka, twins::Probes as _};
            pub(super) trait Names { type Type; }
            type Type = <() as Names>::Type;
            trait Fallback { #(const #methods: __ka::Absent = __ka::Absent; const #twins: __ka::Absent = __ka::Absent;)* }
            impl<T> Fallback for T {}
            #(enum #methods {})*
            #[inline]
            pub(super) fn check() -> __ka::MethodNames { #list }
        }
        impl shadowing::Names for () { type Type = #self_ty; }
        shadowing::check()
    })
}

/// The names of the methods whose checks give `true`.
fn hidden_among(checks: impl Iterator<Item = (Ident, TokenStream)>) -> TokenStream {
    let (names, checks): (Vec<String>, Vec<TokenStream>) =
        checks.map(|(name, check)| (name.to_string(), check)).unzip();
    quote!(__ka::hidden_among(&[#((#names, #checks)),*]))
}

/// A generic type cannot be named in such a module, so its paths are compared with those through
/// the trait and through the trait that holds its twins.
fn generic(
    original_trait: &syn::Path,
    twin_trait: &syn::Path,
    self_ty: &Type,
    methods: impl Iterator<Item = Ident>,
) -> TokenStream {
    let differs = |name: &Ident, path: &syn::Path| quote!(__ka::tag_of((<#self_ty>::#name, <#self_ty as #path>::#name)).__ka_differs());
    let checks = methods.map(|name| {
        let method = differs(&name, original_trait);
        let twin = differs(&twin_name(&name), twin_trait);
        let check = quote_spanned!(self_ty.span()=> { enum #name {} __ka::tag::<#self_ty>().__ka_agree::<#name, _>((#method, #twin)) });
        (name, check)
    });
    let list = hidden_among(checks);
    quote!({
        use ::ka::__private::{self as __ka, twins::Probes as _};
        #list
    })
}
