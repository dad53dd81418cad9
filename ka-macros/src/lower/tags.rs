//! Declares the tags of a body, so that they cost rustc no more than their number.
//!
//! After nearly every expression, rustc goes through all the bounds that it could not decide yet.
//! A variable of the type `Tag<_>` leaves one until its first use, so a body with one such variable
//! for each tag would take quadratic time. The type behind a `ref` binding leaves none, and a variable
//! with neither type nor value only has to be `Sized`, which a tuple is if its last field is. So the
//! tags come in *bundles*, which are such tuples, and which get their values after the shadow:
//!
//! ```text
//! let bundle;
//! || { diverge(); let (ref left, ref right, ()) = bundle; see(*left, x) + see(*right, 1) };
//! bundle = Bundle::TAGS;
//! let (left, right, ()) = bundle;
//! ```

use std::collections::{BTreeSet, HashMap};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::Ident;

use crate::generated::hidden;

/// The most tags in a tuple that implements `Bundle`.
const BUNDLE_SIZE: usize = 16;

/// How a shadow holds its tags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loan {
    Reference,
    /// This is slower to type, but a closure that holds a reference cannot be in a generic result.
    Copy,
}

#[derive(Default)]
pub struct Tags {
    names: Vec<Ident>,
    positions: HashMap<String, usize>,
}

impl Tags {
    pub fn declare(&mut self, tag: Ident) {
        self.positions.insert(tag.to_string(), self.names.len());
        self.names.push(tag);
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    fn position(&self, ident: &Ident) -> Option<usize> {
        self.positions.get(&ident.to_string()).copied()
    }

    fn bundles(&self) -> impl Iterator<Item = Ident> {
        (0..self.count().div_ceil(BUNDLE_SIZE)).map(|index| hidden("bundle", index))
    }

    /// What must stand before the shadow.
    pub fn declarations(&self) -> TokenStream {
        let bundles = self.bundles();
        quote!(#(let #bundles;)*)
    }

    /// What must stand after the shadow, and before the tags are unpacked.
    pub fn definitions(&self) -> TokenStream {
        let bundles = self.bundles();
        quote!(#(#bundles = __ka::Bundle::TAGS;)*)
    }

    /// The shadow, as a block in which it has its tags.
    pub fn lend_to(&self, shadow: TokenStream, loan: Loan) -> TokenStream {
        let bundles = self.bundles();
        let mode = (loan == Loan::Reference).then(|| quote!(ref));
        let patterns = self.names.chunks(BUNDLE_SIZE).map(|names| quote!((#(#mode #names,)* ())));
        let shadow = self.dereference(shadow, loan);
        quote!({ __ka::diverge(); #(let #patterns = #bundles;)* #shadow })
    }

    fn dereference(&self, tokens: TokenStream, loan: Loan) -> TokenStream {
        let mut output = Vec::new();
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Ident(tag) if self.position(&tag).is_some() => {
                    let star = (loan == Loan::Reference).then(|| quote_spanned!(tag.span()=> *));
                    output.extend(match tokens.peek() {
                        // A method can only be called on what is known to be a tag.
                        Some(TokenTree::Punct(next)) if next.as_char() == '.' => {
                            quote_spanned!(tag.span()=> __ka::as_tag(#star #tag))
                        }
                        _ => quote!(#star #tag),
                    });
                }
                TokenTree::Group(group) => {
                    let mut rewritten = Group::new(group.delimiter(), self.dereference(group.stream(), loan));
                    rewritten.set_span(group.span());
                    output.push(rewritten.into());
                }
                other => output.push(other),
            }
        }
        output.into_iter().collect()
    }

    /// Statements that declare the tags in some code that runs.
    pub fn unpack_for(&self, code: &TokenStream) -> TokenStream {
        let mut used = BTreeSet::new();
        self.find(code.clone(), &mut used);
        let bundles: BTreeSet<usize> = used.iter().map(|position| position / BUNDLE_SIZE).collect();
        let unpack = |index: usize| {
            let names = self.names[index * BUNDLE_SIZE..].iter().take(BUNDLE_SIZE);
            let bundle = hidden("bundle", index);
            // The braces make a closure capture the bundle, and not each of its tags.
            quote!(let (#(#names,)* ()) = { #bundle };)
        };
        bundles.into_iter().map(unpack).collect()
    }

    fn find(&self, tokens: TokenStream, used: &mut BTreeSet<usize>) {
        for token in tokens {
            match token {
                TokenTree::Ident(ident) => used.extend(self.position(&ident)),
                TokenTree::Group(group) => self.find(group.stream(), used),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }
}
