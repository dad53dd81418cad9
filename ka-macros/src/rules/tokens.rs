//! Tokens as rustc counts them: `>>=` and `'a` are one each.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use quote::ToTokens;

use crate::syntax::refilled;

#[rustfmt::skip]
const LONG_OPERATORS: &[&str] = &[
    "==", "=>", "<=", "<<", "<<=", "<-", ">=", ">>", ">>=", "!=", "+=", "-=", "->", "*=", "/=", "%=", "^=", "&=", "&&",
    "|=", "||", "..", "...", "..=", "::",
];

/// One tree, or the several that make up an operator or a lifetime.
#[derive(Clone)]
pub struct Token(Vec<TokenTree>);

impl Token {
    pub fn split(stream: TokenStream) -> Vec<Self> {
        let mut tokens: Vec<Self> = Vec::new();
        for tree in stream {
            match tokens.last_mut() {
                Some(last) if last.goes_on_with(&tree) => last.0.push(tree),
                _ => tokens.push(Self(vec![tree])),
            }
        }
        tokens
    }

    fn goes_on_with(&self, next: &TokenTree) -> bool {
        match (self.0.last(), next) {
            (Some(TokenTree::Punct(last)), TokenTree::Ident(_)) => last.as_char() == '\'',
            (Some(TokenTree::Punct(last)), TokenTree::Punct(next)) if last.spacing() == Spacing::Joint => {
                LONG_OPERATORS.contains(&format!("{}{next}", self.text()).as_str())
            }
            _ => false,
        }
    }

    pub fn first(&self) -> &TokenTree {
        &self.0[0]
    }

    /// How many trees it has.
    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// The text of anything but a group.
    pub fn text(&self) -> String {
        self.0.iter().filter(|tree| !matches!(tree, TokenTree::Group(_))).map(ToString::to_string).collect()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    pub fn group(&self) -> Option<&Group> {
        if let TokenTree::Group(group) = self.first() { Some(group) } else { None }
    }

    /// A group that is written with brackets.
    pub fn brackets(&self) -> Option<&Group> {
        self.group().filter(|group| group.delimiter() != Delimiter::None)
    }
}

impl ToTokens for Token {
    // The last mark must not join whatever comes to stand after it.
    fn to_tokens(&self, stream: &mut TokenStream) {
        let mut trees = self.0.clone();
        if let Some(TokenTree::Punct(last)) = trees.last_mut() {
            let mut alone = proc_macro2::Punct::new(last.as_char(), Spacing::Alone);
            alone.set_span(last.span());
            *last = alone;
        }
        stream.extend(trees);
    }
}

/// Changes each token that is no group, at any depth.
pub fn map_leaves(tokens: TokenStream, change: &impl Fn(TokenTree) -> TokenTree) -> TokenStream {
    let changed = |tree| match tree {
        TokenTree::Group(group) => refilled(&group, map_leaves(group.stream(), change)),
        leaf => change(leaf),
    };
    tokens.into_iter().map(changed).collect()
}
