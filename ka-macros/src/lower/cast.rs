//! Casts. The type of one is a hint for a literal that ends its operand: `0xFFFF_FFFF as u64`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, Lit, Stmt, Type, UnOp};

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::syntax::{bare_expr, bare_type};

/// The operand or the final value that rustc passes a cast's hint on to.
fn hinted_part(expr: &Expr) -> Option<&Expr> {
    fn tail(block: &Block) -> Option<&Expr> {
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last() { Some(tail) } else { None }
    }
    match bare_expr(expr) {
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. }) => Some(expr),
        Expr::Block(block) => tail(&block.block),
        Expr::Unsafe(block) => tail(&block.block),
        _ => None,
    }
}

/// Whether the host can evaluate a cast of this operand, hint and all.
fn is_constant(expr: &Expr) -> bool {
    match bare_expr(expr) {
        Expr::Lit(_) | Expr::Const(_) => true,
        Expr::Unary(unary) => is_constant(&unary.expr),
        Expr::Block(block) => matches!(&block.block.stmts[..], [Stmt::Expr(only, None)] if is_constant(only)),
        _ => false,
    }
}

/// The expression that a cast's hint ends at.
fn hinted(expr: &Expr) -> &Expr {
    hinted_part(expr).map_or(bare_expr(expr), hinted)
}

impl Lowering<'_> {
    pub(super) fn cast(&mut self, cast: &syn::ExprCast) -> Lowered {
        let ty = &cast.ty;
        let span = cast.span();
        self.check_type(ty);
        if is_constant(&cast.expr) {
            return self.constant(&quote_spanned!(span=> (#cast)));
        }
        let literal = match hinted(&cast.expr) {
            _ if matches!(bare_type(ty), Type::Infer(_)) => None,
            Expr::Lit(literal) => Some((&raw const literal.lit, (**ty).clone())),
            Expr::Const(block) if matches!(block.block.stmts.last(), Some(Stmt::Expr(tail, None)) if matches!(hinted(tail), Expr::Lit(_))) =>
            {
                return self
                    .refuse(block, "device code cannot tell the type of this number; cast the `const` block itself");
            }
            _ => None,
        };
        let outer = std::mem::replace(&mut self.cast_literal, literal);
        let Lowered { tree, shadow } = self.expr(&cast.expr);
        self.cast_literal = outer;
        let (tag, site) = self.sites.of_type();
        let at = self.at(span);
        Lowered {
            tree: quote!(__E::Cast(&#tree, #site, #at)),
            shadow: quote_spanned!(span=> __ka::see(#tag, #shadow as #ty)),
        }
    }

    /// The shadow of the literal `expr`. A hint does not pass through the call that tags a literal,
    /// so a bound repeats it.
    pub(super) fn with_hint(&self, lit: &Lit, expr: &Expr) -> TokenStream {
        let hinted = self.cast_literal.as_ref().filter(|(hinted, _)| std::ptr::eq(*hinted, lit));
        match (hinted, lit) {
            (Some((_, ty)), Lit::Int(_)) if lit.suffix().is_empty() => quote!(__ka::integer_for::<#ty, _>(#expr)),
            (Some((_, ty)), Lit::Float(_)) if lit.suffix().is_empty() => quote!(__ka::float_for::<#ty, _>(#expr)),
            _ => expr.to_token_stream(),
        }
    }
}
