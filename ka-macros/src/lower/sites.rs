//! The questions that a body puts to rustc.
//!
//! A *tag* is a variable whose type rustc infers from its use in the shadow. A *site* is an
//! expression that turns tags into a fact for the compiler, and the tree names it by its index.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::tags::{Loan, Tags};
use crate::generated::hidden;

/// The most sites that one generated function makes.
const BATCH_SIZE: usize = 128;

#[derive(Default)]
pub struct Sites {
    tags: Tags,
    sites: Vec<TokenStream>,
}

impl Sites {
    /// A new tag.
    pub fn tag(&mut self) -> Ident {
        let tag = hidden("tag", self.tags.count());
        self.declare(tag.clone());
        tag
    }

    /// Makes a tag of a name that the caller chose before it knew whether it would be used.
    pub fn declare(&mut self, tag: Ident) {
        self.tags.declare(tag);
    }

    pub fn count(&self) -> usize {
        self.sites.len()
    }

    /// Adds a site, and returns its index.
    pub fn add(&mut self, site: TokenStream) -> u16 {
        self.sites.push(site);
        (self.sites.len() - 1) as u16
    }

    /// A new tag, and the site of its bare type.
    pub fn of_type(&mut self) -> (Ident, u16) {
        let tag = self.tag();
        let site = self.add(quote!(__ka::type_site(#tag)));
        (tag, site)
    }

    /// A new tag for what a twin returns, and the site of that twin.
    pub fn of_callee(&mut self, span: Span) -> (Ident, u16) {
        let tag = self.tag();
        let site = self.add(quote_spanned!(span=> __ka::callee_site(#tag)));
        (tag, site)
    }

    /// The site of the user's implementation of an operator, if the operands have one.
    pub fn of_operator(&mut self, operator: &Ident, left: &Ident, right: &Ident) -> u16 {
        self.add(
            quote!(__ka::operands::<{ __ka::tree::Operator::#operator as u8 }, _, _>(#left, #right).__ka_overload()),
        )
    }

    /// What must stand before the shadow.
    pub fn declarations(&self) -> TokenStream {
        self.tags.declarations()
    }

    /// The shadow, as a block in which it has its tags.
    pub fn lend_tags(&self, shadow: TokenStream, loan: Loan) -> TokenStream {
        self.tags.lend_to(shadow, loan)
    }

    /// An expression that makes the `Instance` of `function`, with all the sites.
    pub fn instance(&self, function: &TokenStream) -> TokenStream {
        let list = hidden("sites", 0);
        let push = |sites: &[TokenStream]| {
            let pushes = quote!(#(__ka::Sites::push(#list, #sites);)*);
            let tags = self.tags.unpack_for(&pushes);
            quote!(#tags #pushes)
        };
        let count = self.count();
        let pushes = if count <= BATCH_SIZE {
            push(&self.sites)
        } else {
            let batches = self.sites.chunks(BATCH_SIZE).map(push);
            quote!(#(#list.batch(&|#list| { #batches });)*)
        };
        let definitions = self.tags.definitions();
        let owner = hidden("sites", 1);
        quote!({
            #definitions
            let mut #owner = __ka::Sites::with_capacity(#count);
            let #list = &mut #owner;
            #pushes
            #owner.finish(#function)
        })
    }
}
