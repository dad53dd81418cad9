//! Which loop or block a `break` or a `continue` leaves.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Lifetime;
use syn::ext::IdentExt;

/// What a label stands on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LabelKind {
    Loop,
    Block,
}

struct OpenLabel {
    name: Option<Lifetime>,
    number: u16,
    kind: LabelKind,
}

/// The loops and labelled blocks around a point. They are numbered from 1 within the function.
#[derive(Default)]
pub struct Labels {
    open: Vec<OpenLabel>,
    count: u16,
}

impl Labels {
    /// Returns the number of the new loop or block.
    pub fn open(&mut self, label: Option<&syn::Label>, kind: LabelKind) -> u16 {
        self.count = self.count.saturating_add(1);
        self.open.push(OpenLabel { name: label.map(|label| label.name.clone()), number: self.count, kind });
        self.count
    }

    /// How many have been numbered.
    pub fn count(&self) -> u16 {
        self.count
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// The number of a jump's target. rustc reports one that does not exist or is outside a closure.
    pub fn find(&self, label: Option<&Lifetime>) -> TokenStream {
        let is_target = |open: &&OpenLabel| match label {
            Some(label) => open.name.as_ref().is_some_and(|name| name.ident.unraw() == label.ident.unraw()),
            None => open.kind == LabelKind::Loop,
        };
        let candidates: Vec<&OpenLabel> = self.open.iter().filter(is_target).collect();
        if label.is_none() || candidates.len() < 2 {
            return candidates.last().map_or(0, |open| open.number).into_token_stream();
        }
        // `macro_rules` may keep labels of one spelling apart, so rustc makes the jump in a constant.
        let found = Lifetime::new("'found", Span::mixed_site());
        let blocks = candidates.iter().rev().fold(
            quote!(break #label;),
            |inner, OpenLabel { name, number, .. }| quote!(#name: { #inner } break #found #number;),
        );
        quote!(const { #found: { #blocks } })
    }
}
