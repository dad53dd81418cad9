//! Lets rustc decide each `#[cfg]` inside a macro's input.
//!
//! rustc hands a macro its input with these conditions still in it. So a macro that finds one calls
//! itself again twice, once under the condition and once under its opposite, and only one of the
//! calls survives. In its input the condition is gone if it holds, and is `#[cfg(any())]` if not.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Meta, Token};

use crate::syntax::{is_punct, mentions};

/// `#[cfg(predicate)]`, or a `#[cfg_attr(predicate, ..)]` that could change device code.
struct Condition {
    predicate: TokenStream,
    /// What stands in its place if the predicate holds, and if it does not.
    outcomes: [TokenStream; 2],
}

impl Condition {
    /// Reads what follows a `#`.
    fn of(token: &TokenTree) -> Option<Self> {
        let TokenTree::Group(brackets) = token else { return None };
        let list: syn::MetaList =
            syn::parse2(brackets.stream()).ok().filter(|_| brackets.delimiter() == Delimiter::Bracket)?;
        // The parser of `Meta` takes neither `true` nor `false`, so the predicate stays as tokens.
        let mut tokens = list.tokens.clone().into_iter();
        let predicate: TokenStream = tokens.by_ref().take_while(|token| !is_punct(token, ',')).collect();
        if has_metavariable(predicate.clone()) {
            None
        } else if list.path.is_ident("cfg") {
            Some(Self { predicate, outcomes: [TokenStream::new(), quote!(#[cfg(any())])] })
        } else if list.path.is_ident("cfg_attr") && mentions(&list.tokens, |name| name == "cfg" || name == "unroll") {
            let attributes = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens.collect()).ok()?.into_iter();
            Some(Self { predicate, outcomes: [quote!(#(#[#attributes])*), TokenStream::new()] })
        } else {
            None
        }
    }
}

/// Whether this is part of a `macro_rules` that the input defines.
fn has_metavariable(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => has_metavariable(group.stream()),
        other => is_punct(other, '$'),
    })
}

fn is_never(predicate: &TokenStream) -> bool {
    syn::parse2::<syn::MetaList>(predicate.clone())
        .is_ok_and(|list| list.path.is_ident("any") && list.tokens.is_empty())
}

/// The first predicate that is not decided yet.
fn open_predicate(tokens: TokenStream) -> Option<TokenStream> {
    let mut follows_hash = false;
    tokens.into_iter().find_map(|token| {
        let is_attribute = std::mem::replace(&mut follows_hash, is_punct(&token, '#'));
        match &token {
            _ if is_attribute => Condition::of(&token).map(|found| found.predicate).filter(|found| !is_never(found)),
            TokenTree::Group(group) => open_predicate(group.stream()),
            _ => None,
        }
    })
}

/// Replaces each condition on the predicate that is written as `text`.
fn decide(tokens: TokenStream, text: &str, holds: bool) -> TokenStream {
    let mut decided = TokenStream::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let condition = tokens.peek().filter(|_| is_punct(&token, '#')).and_then(Condition::of);
        match (condition, token) {
            (Some(Condition { predicate, outcomes: [yes, no] }), _) if predicate.to_string() == text => {
                tokens.next();
                decided.extend(if holds { yes } else { no });
            }
            (_, TokenTree::Group(group)) if open_predicate(group.stream()).is_some() => {
                let mut rebuilt = Group::new(group.delimiter(), decide(group.stream(), text, holds));
                rebuilt.set_span(group.span());
                rebuilt.to_tokens(&mut decided);
            }
            (_, token) => token.to_tokens(&mut decided),
        }
    }
    decided
}

/// If the input has an open condition, this is `call` of the input for each outcome, under `#[cfg]`.
pub fn split(input: &TokenStream, call: impl Fn(TokenStream) -> TokenStream) -> Option<TokenStream> {
    let predicate = open_predicate(input.clone())?;
    let text = predicate.to_string();
    let yes = call(decide(input.clone(), &text, true));
    let no = call(decide(input.clone(), &text, false));
    Some(quote!(#[cfg(#predicate)] #yes #[cfg(not(#predicate))] #no))
}

/// Attributes come first in any piece of syntax, so its tokens show them.
pub fn is_kept(node: &impl ToTokens) -> bool {
    let parser = |input: ParseStream<'_>| {
        let attrs = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>()?;
        Ok(attrs)
    };
    let is_off =
        |attr: &Attribute| attr.path().is_ident("cfg") && attr.parse_args().is_ok_and(|found| is_never(&found));
    !parser.parse2(node.to_token_stream()).unwrap_or_default().iter().any(is_off)
}

fn retain<T: ToTokens>(list: &mut Punctuated<T, Token![,]>) {
    *list = std::mem::take(list).into_pairs().filter(|pair| is_kept(pair.value())).collect();
}

/// Removes the parts of functions that are under `#[cfg(any())]`.
struct Prune;

macro_rules! prune_lists {
    ($($visit:ident($node:ident.$list:ident);)*) => {$(
        fn $visit(&mut self, node: &mut syn::$node) {
            retain(&mut node.$list);
            visit_mut::$visit(self, node);
        }
    )*};
}

impl VisitMut for Prune {
    prune_lists! {
        visit_expr_array_mut(ExprArray.elems);
        visit_expr_tuple_mut(ExprTuple.elems);
        visit_expr_call_mut(ExprCall.args);
        visit_expr_method_call_mut(ExprMethodCall.args);
        visit_expr_struct_mut(ExprStruct.fields);
        visit_expr_closure_mut(ExprClosure.inputs);
        visit_pat_struct_mut(PatStruct.fields);
        visit_signature_mut(Signature.inputs);
        visit_generics_mut(Generics.params);
        visit_fields_named_mut(FieldsNamed.named);
        visit_fields_unnamed_mut(FieldsUnnamed.unnamed);
        visit_item_enum_mut(ItemEnum.variants);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(is_kept);
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        choice.arms.retain(is_kept);
        visit_mut::visit_expr_match_mut(self, choice);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.items.retain(is_kept);
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_item_trait_mut(&mut self, definition: &mut syn::ItemTrait) {
        definition.items.retain(is_kept);
        visit_mut::visit_item_trait_mut(self, definition);
    }
}

fn has_condition(tokens: &impl ToTokens) -> bool {
    mentions(tokens, |name| name == "cfg")
}

/// An item without the parts that are configured out. Anything else stays as it is.
pub fn prune_item(tokens: TokenStream) -> TokenStream {
    match has_condition(&tokens).then(|| syn::parse2(tokens.clone())) {
        Some(Ok(mut item)) => {
            Prune.visit_item_mut(&mut item);
            item.into_token_stream()
        }
        _ => tokens,
    }
}

/// Removes the parts of an expression that are configured out.
pub fn prune_expr(expr: &mut syn::Expr) {
    if has_condition(expr) {
        Prune.visit_expr_mut(expr);
    }
}
