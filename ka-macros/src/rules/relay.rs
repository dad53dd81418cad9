//! Fetches the definition of a macro from outside the item.
//!
//! `#[device]` gives a macro one more rule, which hands its definition and its input to `with_macro!`. So an
//! item that needs the macro becomes a call of it, and rustc decides which macro the name means.

use proc_macro2::{Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{ItemMacro, Path};

use super::expander::Known;
use super::tokens::{Token, map_leaves};
use crate::generated::without_unroll;
use crate::syntax::{is_punct, mentions, refilled};

/// Stands for `$` in a definition that is part of a rule's body.
const DOLLAR: &str = "__ka_dollar";

/// The input of one of this crate's macros, with the definitions that it has fetched.
pub struct Request {
    /// Which macro it is.
    pub name: Ident,
    pub options: TokenStream,
    pub input: TokenStream,
    pub known: Known,
}

/// What the added rule starts with. A plain macro fails at one of these, and rustc's error quotes it.
fn password(span: Span) -> TokenStream {
    let mut text = Literal::string("to use this macro in device code, put #[device] on its definition");
    text.set_span(span);
    quote!(#text #text #text #text)
}

/// A definition with the added rule.
pub fn definition(mut item: ItemMacro) -> TokenStream {
    let rules = item.mac.tokens;
    let password = password(Span::call_site());
    let escaped = escaped(rules.clone());
    let own = own_rules(rules);
    item.mac.tokens = quote! {
        (#password { $($__ka_request:tt)* }) => { ::ka::__private::with_macro! { { #escaped } $($__ka_request)* } };
        #own
    };
    quote!(#[allow(unused_macro_rules)] #item)
}

/// The rules as rustc runs them. The macros in an inherent `impl` may be for the host alone, so `#[device]` cannot
/// expand those, and a rule that writes methods sees to their twins itself.
fn own_rules(rules: TokenStream) -> TokenStream {
    let trees = Vec::from_iter(rules);
    let rewrite = |(index, tree): (usize, &TokenTree)| match tree {
        TokenTree::Group(body) if index > 0 && is_punct(&trees[index - 1], '>') && writes_methods(body) => {
            let methods = body.stream();
            refilled(body, quote!(::ka::__private::methods! { #methods }))
        }
        TokenTree::Group(group) => refilled(group, without_unroll(group.stream())),
        other => other.clone(),
    };
    trees.iter().enumerate().map(rewrite).collect()
}

fn writes_methods(body: &Group) -> bool {
    fn has_word(group: &Group, words: &[&str]) -> bool {
        let tokens = Token::split(group.stream());
        let is_repeated =
            |pair: &[Token]| pair[0].is("$") && pair[1].group().is_some_and(|inner| has_word(inner, words));
        let starts_item = |index: usize| index == 0 || !(tokens[index - 1].is("->") || tokens[index - 1].is(":"));
        (0..tokens.len()).any(|index| words.iter().any(|word| tokens[index].is(word)) && starts_item(index))
            || tokens.windows(2).any(is_repeated)
    }
    has_word(body, &["fn"])
        && !has_word(body, &["impl", "trait", "let"])
        && mentions(body, |word| word == "self" || word == "Self")
}

/// `$crate` stays, so that rustc resolves it.
fn escaped(tokens: TokenStream) -> TokenStream {
    let trees = Vec::from_iter(tokens);
    let escape = |(index, tree): (usize, &TokenTree)| match (tree, trees.get(index + 1)) {
        (TokenTree::Group(group), _) => refilled(group, escaped(group.stream())),
        (_, Some(TokenTree::Ident(next))) if next == "crate" => tree.clone(),
        _ if is_punct(tree, '$') => Ident::new(DOLLAR, tree.span()).into(),
        _ => tree.clone(),
    };
    trees.iter().enumerate().map(escape).collect()
}

fn unescaped(tokens: TokenStream) -> TokenStream {
    map_leaves(tokens, &|leaf| match &leaf {
        TokenTree::Ident(word) if word == DOLLAR => Punct::new('$', Spacing::Alone).into(),
        _ => leaf,
    })
}

impl Request {
    /// A call of the macro at `path`, which comes back as the input of `with_macro!`.
    pub fn fetch(&self, path: &Path) -> TokenStream {
        let password = password(path.span());
        quote_spanned!(path.span()=> #path! { #password { #path; #self } })
    }
}

impl ToTokens for Request {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, options, input, known } = self;
        let known = known.iter().map(|(path, rules)| quote!({ #rules } #path;));
        tokens.extend(quote!(#(#known)* #name { #options } { #input }));
    }
}

fn braced(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    input.parse::<Group>().map(|group| group.stream())
}

impl Parse for Request {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut known = Known::new();
        while input.peek(syn::token::Brace) {
            let rules = unescaped(braced(input)?);
            known.push((Path::parse_mod_style(input)?, rules));
            input.parse::<syn::Token![;]>()?;
        }
        Ok(Self { name: input.parse()?, options: braced(input)?, input: braced(input)?, known })
    }
}
