//! Questions about `syn`'s trees that the syntax alone answers.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, Ident, Member, Pat, Path, PathSegment, Token, Type};

/// A type without the parentheses and the invisible groups that `macro_rules` leaves.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        other => other,
    }
}

/// An expression without parentheses and invisible groups.
pub fn bare_expr(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare_expr(&group.expr),
        Expr::Paren(paren) => bare_expr(&paren.expr),
        other => other,
    }
}

/// The `c` of `a::b::c`. A parsed path is never empty.
pub fn last_segment(path: &Path) -> &PathSegment {
    &path.segments[path.segments.len() - 1]
}

/// The `b` of `a::b::c`.
pub fn owner(path: &Path) -> Option<&Ident> {
    path.segments.iter().rev().nth(1).map(|segment| &segment.ident)
}

/// The last segment of a type that is a plain path.
pub fn type_name(ty: &Type) -> Option<&PathSegment> {
    match bare_type(ty) {
        Type::Path(syn::TypePath { qself: None, path }) => Some(last_segment(path)),
        _ => None,
    }
}

/// The name or number of a field, as the tree spells it.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// Whether a token is this punctuation mark.
pub fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn any_token(tokens: &impl ToTokens, test: &impl Fn(&TokenTree) -> bool) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match &token {
        TokenTree::Group(group) => any_token(&group.stream(), test),
        other => test(other),
    })
}

/// Whether some identifier in `tokens` satisfies `test`.
pub fn mentions(tokens: &impl ToTokens, test: impl Fn(&Ident) -> bool) -> bool {
    any_token(tokens, &|token| matches!(token, TokenTree::Ident(ident) if test(ident)))
}

/// Whether a type is written with `impl Trait` anywhere.
pub fn has_impl_trait(tokens: &impl ToTokens) -> bool {
    mentions(tokens, |ident| ident == "impl")
}

/// Whether a type is written with a reference or a lifetime anywhere.
pub fn has_borrow(tokens: &impl ToTokens) -> bool {
    any_token(tokens, &|token| matches!(token, TokenTree::Punct(punct) if matches!(punct.as_char(), '&' | '\'')))
}

/// Whether there is a type among these generic parameters.
pub fn has_type_params(generics: &syn::Generics) -> bool {
    generics.type_params().next().is_some()
}

/// The names of the type and const parameters, which are what a turbofish takes.
pub fn generic_names(generics: &syn::Generics) -> impl Iterator<Item = &Ident> {
    generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(param) => Some(&param.ident),
        syn::GenericParam::Const(param) => Some(&param.ident),
        syn::GenericParam::Lifetime(_) => None,
    })
}

/// The inputs and output of `impl Fn(..) -> ..`.
pub fn closure_bound(ty: &Type) -> Option<&syn::ParenthesizedGenericArguments> {
    let Type::ImplTrait(bounds) = bare_type(ty) else { return None };
    bounds.bounds.iter().find_map(|bound| match bound {
        syn::TypeParamBound::Trait(bound)
            if let syn::PathArguments::Parenthesized(signature) = &last_segment(&bound.path).arguments =>
        {
            Some(signature)
        }
        _ => None,
    })
}

/// The functions of an `impl`.
pub fn methods(block: &syn::ItemImpl) -> impl Iterator<Item = &syn::ImplItemFn> {
    block.items.iter().filter_map(|item| if let syn::ImplItem::Fn(method) = item { Some(method) } else { None })
}

/// The trait that an `impl` implements.
pub fn implemented_trait(block: &syn::ItemImpl) -> Option<&Path> {
    block.trait_.as_ref().map(|(_, path, _)| path)
}

/// A group with other contents.
pub fn refilled(group: &Group, contents: TokenStream) -> TokenTree {
    let mut refilled = Group::new(group.delimiter(), contents);
    refilled.set_span(group.span());
    refilled.into()
}

/// The names in the braces of a format string.
pub fn placeholders(format: &syn::LitStr) -> Vec<Ident> {
    let name = |placeholder: &str| {
        let mut name = Ident::parse_any.parse_str(placeholder.split([':', '}']).next()?.trim()).ok()?;
        name.set_span(format.span());
        Some(name)
    };
    format.value().replace("{{", "").split('{').skip(1).filter_map(name).collect()
}

/// The input of `matches!`.
pub struct Matches {
    pub value: Expr,
    pub pattern: Pat,
    pub guard: Option<Expr>,
}

impl Parse for Matches {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { value, pattern, guard })
    }
}

impl ToTokens for Matches {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { value, pattern, guard } = self;
        let guard = guard.iter();
        tokens.extend(quote!(#value, #pattern #(if #guard)*));
    }
}

/// A path as a `use` takes it.
pub fn without_arguments(path: &Path) -> Path {
    let mut bare = path.clone();
    bare.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    bare
}

/// Whether a type is written as a slice or as `str`.
pub fn is_unsized(ty: &Type) -> bool {
    matches!(bare_type(ty), Type::Slice(_)) || type_name(ty).is_some_and(|segment| segment.ident == "str")
}
