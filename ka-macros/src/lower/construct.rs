//! Expressions that build a struct or a variant.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ExprPath, Ident};

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::generated::hidden;
use crate::spelling::paths::{is_associated, may_be_renamed};
use crate::syntax::{last_segment, member_name};

/// What stands around the fields.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Brackets {
    Round,
    Curly,
}

impl Lowering<'_> {
    pub(super) fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Lowered {
        let (trees, shadows) = self.all_coerced(literal.fields.iter().map(|field| &field.expr));
        let Lowered { tree: base, shadow: rest } = self.optional_expr(literal.rest.as_deref());
        let dots = literal.rest.is_some().then(|| quote!(..));
        let members = literal.fields.iter().map(|field| &field.member);
        let names = members.clone().map(member_name);
        let path = ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() };
        let fields = Lowered {
            tree: quote!(&[#((#names, #trees)),*], #base),
            shadow: quote_spanned!(literal.span()=> #path { #(#members: #shadows,)* #dots #rest }),
        };
        self.construct(&path, fields, Brackets::Curly)
    }

    /// A call of the constructor of a tuple struct or a tuple variant.
    pub(super) fn constructor_call(&mut self, call: &syn::ExprCall, path: &ExprPath) -> Lowered {
        let (trees, shadows) = self.all_coerced(&call.args);
        let names = (0..trees.len()).map(|index| index.to_string());
        let fields = Lowered {
            tree: quote!(&[#((#names, #trees)),*], None),
            shadow: quote_spanned!(call.func.span()=> #path(#(#shadows),*)),
        };
        self.construct(path, fields, Brackets::Round)
    }

    /// The tree of `fields` is the fields and the base, and its shadow is the whole expression.
    fn construct(&mut self, ExprPath { qself, path, .. }: &ExprPath, fields: Lowered, brackets: Brackets) -> Lowered {
        let Lowered { tree, shadow } = fields;
        let tag = self.sites.tag();
        let site = self.sites.add(quote!(__ka::described_site(#tag, #tag.__ka_nominal(), #tag.__ka_layout())));
        let (variant, identify) = self.variant_in(brackets, qself.as_ref(), path, &tag);
        let identify = identify.unwrap_or_else(|| tag.to_token_stream());
        let at = self.at(path.span());
        Lowered {
            tree: quote!(__E::Construct(#site, #variant, #tree, #at)),
            shadow: quote_spanned!(path.span()=> __ka::construct(#shadow, #identify)),
        }
    }

    /// Which variant a path names. Where `use .. as` could have renamed it, sample values of the
    /// type in `tag` tell, through the returned shadow, which gives that tag back.
    pub(super) fn variant_name(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        tag: &Ident,
    ) -> (TokenStream, Option<TokenStream>) {
        self.variant_in(Brackets::Curly, qself, path, tag)
    }

    fn variant_in(
        &mut self,
        brackets: Brackets,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        tag: &Ident,
    ) -> (TokenStream, Option<TokenStream>) {
        let name = last_segment(path).ident.unraw().to_string();
        let may_be_function = brackets == Brackets::Round && qself.is_none() && is_associated(qself, path);
        if !may_be_renamed(qself, path) && (self.context.library || !may_be_function) {
            return (quote!(__T::VariantName { name: #name, site: None }), None);
        }
        let test = self.sites.tag();
        let value = hidden("value", 0);
        let site = self.sites.add(quote!(#tag.__ka_variant(#test)));
        // rustc takes no function for a pattern, so this also proves that a call is a constructor's.
        let fields = if brackets == Brackets::Round { quote!((..)) } else { quote!({ .. }) };
        let shadow = quote!(__ka::variant(#tag, #test, |#value| match *#value { #path #fields => true, _ => false }));
        (quote!(__T::VariantName { name: #name, site: Some(#site) }), Some(shadow))
    }
}
