//! Sends each kind of expression to its lowering, and has those of aggregates and places.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

use super::captures::Access;
use super::items::ItemKind;
use super::literal::SignedLiteral;
use super::lowered::{Lowered, optional_node};
use super::lowering::Lowering;
use crate::spans::FirstSpan;
use crate::spelling::paths::is_capitalized;
use crate::syntax::{bare_expr, last_segment, member_name};

/// The call in `{ MaybeUninit::uninit() }`.
fn uninitialized(block: &syn::Block) -> Option<&Expr> {
    let [syn::Stmt::Expr(whole @ Expr::Call(call), None)] = &block.stmts[..] else { return None };
    matches!(&*call.func, Expr::Path(path) if last_segment(&path.path).ident == "uninit").then_some(whole)
}

impl Lowering<'_> {
    pub(super) fn expr_by_kind(&mut self, expr: &Expr) -> Lowered {
        if let Some(variable) = self.variable(expr) {
            return variable;
        }
        match expr {
            Expr::Group(_) | Expr::Paren(_) => self.expr(bare_expr(expr)),
            _ if let Some(literal) = SignedLiteral::of(expr) => self.literal(expr, &literal),
            Expr::Path(path) if is_capitalized(&last_segment(&path.path).ident) => self.constant_path(path),
            Expr::Path(path) if self.block_item(path) == Some(ItemKind::Constant) => self.constant_path(path),
            Expr::Path(path) => self.function_value(path),
            // The host could not read such a constant.
            Expr::Const(block) if let Some(call) = uninitialized(&block.block) => self.expr(call),
            Expr::Const(_) => self.constant(expr),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Tuple(tuple) => self.tuple(tuple),
            Expr::Array(array) => self.array(array),
            Expr::Repeat(repeat) => self.repeat(repeat),
            Expr::Range(range) => self.range(range),
            Expr::Field(field) => self.field(field),
            Expr::Index(index) => self.index(index),
            Expr::Reference(reference) => self.borrow(reference),
            Expr::Cast(cast) => self.cast(cast),
            Expr::RawAddr(_) => self.refuse(expr, "a device has no raw pointers; use a reference or an index"),
            Expr::Async(syn::ExprAsync { async_token, .. }) => {
                self.refuse(async_token, "a device cannot run `async` code; write this as a plain block")
            }
            Expr::Await(syn::ExprAwait { await_token, .. }) => {
                self.refuse(await_token, "a device cannot run `async` code; await the value on the host and pass it in")
            }
            _ => self.control(expr),
        }
    }

    /// The trees and the shadows of several expressions.
    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        exprs.into_iter().map(|expr| self.expr(expr)).map(|lowered| (lowered.tree, lowered.shadow)).unzip()
    }

    /// The tree is an `Option` of a node.
    pub(super) fn optional_expr(&mut self, expr: Option<&Expr>) -> Lowered {
        optional_node(expr.map(|expr| self.expr(expr)))
    }

    fn tuple(&mut self, tuple: &syn::ExprTuple) -> Lowered {
        let (trees, shadows) = self.all_coerced(&tuple.elems);
        Lowered {
            tree: quote!(__E::Tuple(&[#(#trees),*])),
            shadow: quote_spanned!(tuple.first_span()=> (#(#shadows,)*)),
        }
    }

    fn array(&mut self, array: &syn::ExprArray) -> Lowered {
        // The first item's type is only a hint for the others, which may still change it.
        let (mut trees, mut shadows) = self.all_coerced(array.elems.first());
        let (later_trees, later_shadows) = self.exprs(array.elems.iter().skip(1));
        trees.extend(later_trees);
        shadows.extend(later_shadows);
        Lowered {
            tree: quote!(__E::Array(&[#(#trees),*])),
            shadow: quote_spanned!(array.first_span()=> [#(#shadows),*]),
        }
    }

    fn repeat(&mut self, repeat: &syn::ExprRepeat) -> Lowered {
        let Lowered { tree, shadow } = self.coerced(&repeat.expr);
        let len = &repeat.len;
        let tag = self.sites.tag();
        let site = self.sites.add(quote!(__ka::length_site(#tag)));
        let span = repeat.span();
        let at = self.at(span);
        Lowered {
            tree: quote!(__E::Repeat(&#tree, #site, #at)),
            shadow: quote_spanned!(span=> __ka::repeat(#tag, #shadow, [(); #len])),
        }
    }

    fn range(&mut self, range: &syn::ExprRange) -> Lowered {
        let Lowered { tree: start, shadow: from } =
            optional_node(range.start.as_deref().map(|start| self.coerced(start)));
        let Lowered { tree: end, shadow: to } = optional_node(range.end.as_deref().map(|end| self.coerced(end)));
        let limits = range.limits;
        let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
        Lowered {
            tree: quote!(__E::Range(#start, #end, #inclusive)),
            shadow: quote_spanned!(range.span()=> (#from #limits #to)),
        }
    }

    fn field(&mut self, field: &syn::ExprField) -> Lowered {
        let Lowered { tree, mut shadow } = self.expr(&field.base);
        let member = &field.member;
        let is_generic = self.context.generic;
        let is_self = matches!(bare_expr(&field.base), Expr::Path(path) if path.path.is_ident("self"));
        let mut site = quote!(None);
        // A type that is known only by a bound on `Deref` shows none of its own fields.
        if !self.context.library && (is_generic || !is_self) {
            let tag = self.sites.tag();
            let index = self.sites.add(quote!(__ka::base_site(__ka::type_site(#tag), #tag.__ka_direct(), #is_generic)));
            let base = self.reference_to(&field.base, &shadow);
            shadow = quote_spanned!(field.first_span()=> (*__ka::see_ref(#tag, #base)));
            site = quote!(Some(#index));
        }
        let name = member_name(member);
        Lowered {
            tree: quote!(__E::Field(&#tree, #name, #site)),
            shadow: quote_spanned!(field.first_span()=> (#shadow.#member)),
        }
    }

    fn index(&mut self, indexing: &syn::ExprIndex) -> Lowered {
        let Lowered { tree: base, shadow: base_shadow } = self.expr(&indexing.expr);
        let Lowered { tree: index, shadow: index_shadow } = self.expr(&indexing.index);
        let left = self.sites.tag();
        let right = self.sites.tag();
        // The compiler finds the site of `IndexMut` right after that of `Index`.
        let site = self.sites.of_operator(&format_ident!("Index"), &left, &right);
        self.sites.of_operator(&format_ident!("IndexMut"), &left, &right);
        let span = indexing.first_span();
        let at = self.at(span);
        let indexed = self.reference_to(&indexing.expr, &base_shadow);
        Lowered {
            tree: quote!(__E::Index(&#base, &#index, #site, #at)),
            shadow: quote_spanned!(span=> ((*__ka::see_ref(#left, #indexed))[__ka::see(#right, #index_shadow)])),
        }
    }

    fn borrow(&mut self, reference: &syn::ExprReference) -> Lowered {
        let Lowered { tree, shadow } = self.expr(&reference.expr);
        let mutability = reference.mutability;
        let is_mutable = mutability.is_some();
        if is_mutable {
            self.note_access(&reference.expr, Access::Write);
        }
        Lowered {
            tree: quote!(__E::Borrow(&#tree, #is_mutable)),
            shadow: quote_spanned!(reference.first_span()=> (&#mutability #shadow)),
        }
    }
}
