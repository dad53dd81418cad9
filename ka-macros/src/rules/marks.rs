//! Hygiene. Stable Rust gives a procedural macro no fresh syntax contexts, so each name that a
//! macro's body contributes gets the number of its expansion as a suffix. Only variables and labels keep it.

use proc_macro2::{Literal, TokenStream, TokenTree};
use syn::Ident;
use syn::visit_mut::{self, VisitMut};

use super::fragments::untagged;
use super::tokens::map_leaves;

const MARK: &str = "_ka_mark";

fn is_keyword(text: &str) -> bool {
    syn::parse_str::<Ident>(text).is_err()
}

/// An identifier with this text, which may be a keyword's, at the place of another.
pub fn respelt(ident: &Ident, text: &str) -> Ident {
    match text.strip_prefix("r#").or(is_keyword(text).then_some(text)) {
        Some(raw) => Ident::new_raw(raw, ident.span()),
        None => Ident::new(text, ident.span()),
    }
}

pub fn marked(text: &str, mark: usize) -> String {
    format!("{text}{MARK}{mark}")
}

/// The text before the last mark, and that mark.
pub fn last_mark(text: &str) -> Option<(&str, usize)> {
    let (before, number) = text.rsplit_once(MARK)?;
    Some((before, number.parse().ok()?))
}

/// The text of a name or of a literal, as it was written.
pub fn base(text: &str) -> &str {
    last_mark(text).map_or(text, |(before, _)| base(before))
}

/// Any text without the marks in it.
pub fn without_marks(text: &str) -> String {
    let mut parts = text.split(MARK);
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.trim_start_matches(|digit: char| digit.is_ascii_digit()))).collect()
}

fn literal_like(literal: &Literal, text: &str) -> Literal {
    let mut changed: Literal = text.parse().unwrap_or_else(|_| literal.clone());
    changed.set_span(literal.span());
    changed
}

/// Marks a name, or a string that could be a format with names in it.
pub fn mark(tree: TokenTree, number: usize) -> TokenTree {
    let text = tree.to_string();
    match &tree {
        TokenTree::Ident(ident) if text != "$crate" && !is_keyword(&text) => {
            respelt(ident, &marked(&text, number)).into()
        }
        TokenTree::Literal(literal) if text.starts_with(['"', 'r']) && text.contains('{') => {
            literal_like(literal, &marked(&text, number)).into()
        }
        _ => tree,
    }
}

pub fn unmarked(ident: &Ident) -> Ident {
    let text = ident.to_string();
    if base(&text) == text { ident.clone() } else { respelt(ident, base(&text)) }
}

/// Tokens as rustc would have made them.
pub fn plain_tokens(tokens: TokenStream) -> TokenStream {
    map_leaves(untagged(tokens, true), &|leaf| match &leaf {
        TokenTree::Ident(ident) => unmarked(ident).into(),
        TokenTree::Literal(literal) => literal_like(literal, base(&literal.to_string())).into(),
        _ => leaf,
    })
}

/// Removes all marks from syntax that has no variables of device code.
pub struct Unmark;

impl VisitMut for Unmark {
    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        *ident = unmarked(ident);
    }

    fn visit_lit_str_mut(&mut self, text: &mut syn::LitStr) {
        if !text.suffix().is_empty() {
            *text = syn::LitStr::new(&text.value(), text.span());
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = plain_tokens(std::mem::take(&mut call.tokens));
        visit_mut::visit_macro_mut(self, call);
    }

    fn visit_meta_list_mut(&mut self, list: &mut syn::MetaList) {
        list.tokens = plain_tokens(std::mem::take(&mut list.tokens));
        visit_mut::visit_meta_list_mut(self, list);
    }
}
