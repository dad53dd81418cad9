//! Asks rustc for the type that it expects of an operand, where it may coerce a reference to that.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Stmt, UnOp};

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::spans::FirstSpan;
use crate::spelling::paths::is_capitalized;
use crate::syntax::{bare_expr, last_segment};

impl Lowering<'_> {
    /// An expression at a coercion site. rustc hands the expected type on to the argument of
    /// `see`, and coerces there, so the tag gets that type. The library relies on no such coercion.
    pub(super) fn coerced(&mut self, expr: &Expr) -> Lowered {
        let value = self.expr(expr);
        self.with_expected_type(value, expr)
    }

    /// The same for an expression that has been lowered to `value`.
    pub(super) fn with_expected_type(&mut self, value: Lowered, expr: &Expr) -> Lowered {
        if self.context.library || !may_be_reference(expr) {
            return value;
        }
        let Lowered { tree, shadow } = value;
        let (tag, site) = self.sites.of_type();
        Lowered {
            tree: quote!(__E::Coerce(&#tree, #site)),
            shadow: quote_spanned!(expr.first_span()=> __ka::see(#tag, #shadow)),
        }
    }

    /// The trees and the shadows of several expressions at coercion sites.
    pub(super) fn all_coerced<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        exprs.into_iter().map(|expr| self.coerced(expr)).map(|lowered| (lowered.tree, lowered.shadow)).unzip()
    }

    /// The same for a call's arguments. The callee has the types of its parameters, but for the
    /// generic ones of the library, so only a borrow and an element need theirs here.
    pub(super) fn call_arguments<'e>(
        &mut self,
        args: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        let lower = |arg: &Expr| match bare_expr(arg) {
            Expr::Index(_) | Expr::Reference(_) => self.coerced(arg),
            _ => self.expr(arg),
        };
        args.into_iter().map(lower).map(|lowered| (lowered.tree, lowered.shadow)).unzip()
    }
}

/// Whether the syntax leaves it open that a variable or a borrow gives the value.
fn may_be_reference(expr: &Expr) -> bool {
    let tail = |block: &syn::Block| match block.stmts.last() {
        Some(Stmt::Expr(tail, None)) => may_be_reference(tail),
        last => matches!(last, Some(Stmt::Macro(_))),
    };
    match bare_expr(expr) {
        Expr::Reference(_) => true,
        Expr::Path(path) => !is_capitalized(&last_segment(&path.path).ident),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Field(_) | Expr::Index(_) | Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Loop(_) => true,
        Expr::Block(block) => block.label.is_some() || tail(&block.block),
        Expr::Unsafe(block) => tail(&block.block),
        Expr::If(branch) => {
            tail(&branch.then_branch) || branch.else_branch.iter().any(|(_, other)| may_be_reference(other))
        }
        Expr::Match(branch) => branch.arms.iter().any(|arm| may_be_reference(&arm.body)),
        _ => false,
    }
}
