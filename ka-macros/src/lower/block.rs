//! Blocks and their statements.

use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, Pat, Stmt, Type};

use super::items::Items;
use super::lowered::{Lowered, optional, optional_node};
use super::lowering::Lowering;
use super::pattern::Refutability;
use crate::generated::{hidden, is_written_form};
use crate::spans::FirstSpan;

impl Lowering<'_> {
    /// The shadow is a bare block, which the pending statements start.
    pub fn block(&mut self, block: &Block) -> Lowered {
        self.scope.open_block(Items::of(block));
        let mut shadows = self.take_pending();
        let mut trees = Vec::new();
        let mut tail = None;
        for (index, statement) in block.stmts.iter().enumerate() {
            let (lowered, has_semicolon) = match statement {
                _ if is_written_form(statement) => continue,
                Stmt::Expr(Expr::Verbatim(nothing), _) if nothing.is_empty() => continue,
                Stmt::Item(item) => {
                    shadows.push(item.to_token_stream());
                    continue;
                }
                Stmt::Local(local) => {
                    let Lowered { tree, shadow } = self.local(local);
                    trees.push(tree);
                    shadows.push(shadow);
                    continue;
                }
                Stmt::Expr(expr, semicolon) => (self.expr(expr), semicolon.is_some()),
                Stmt::Macro(call) => (self.macro_call(&call.mac), call.semi_token.is_some()),
            };
            if has_semicolon || index + 1 < block.stmts.len() {
                let Lowered { tree, shadow } = lowered;
                trees.push(quote!(__T::Statement::Expr(#tree)));
                shadows.push(quote!(#shadow;));
            } else {
                tail = Some(lowered);
            }
        }
        let Lowered { tree: tail, shadow: value } = optional_node(tail);
        let inside = self.scope.close_block(quote!(#(#shadows)* #value));
        Lowered {
            tree: quote!(__E::Block(&[#(#trees),*], #tail)),
            shadow: quote_spanned!(block.first_span()=> { #inside }),
        }
    }

    /// An expression whose shadow is a block, which the pending statements start.
    pub(super) fn as_block(&mut self, expr: &Expr) -> Lowered {
        let pending = self.take_pending();
        let Lowered { tree, shadow } = self.expr(expr);
        Lowered { tree, shadow: quote_spanned!(expr.first_span()=> { #(#pending)* #shadow }) }
    }

    fn local(&mut self, local: &syn::Local) -> Lowered {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            other => (other, None),
        };
        let mut value = local.init.as_ref().map(|init| self.expr(&init.expr));
        let diverge = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = diverge.map(|(_, block)| self.as_block(block));
        if let Some(ty) = ty {
            self.check_type(ty);
            value = value.map(|value| self.coerce(value, ty));
        }
        let refutability = if otherwise.is_some() { Refutability::Refutable } else { Refutability::Irrefutable };
        let scrutinee = value.as_ref().map(|value| value.shadow.clone()).unwrap_or_default();
        let (Lowered { tree, shadow }, scrutinee) = self.matched(pattern, refutability, scrutinee);

        let annotation = ty.map(|ty| quote!(: #ty));
        let init = (!scrutinee.is_empty()).then(|| quote!(= #scrutinee));
        let diverge = otherwise.as_ref().map(|Lowered { shadow, .. }| quote!(else #shadow));
        let pending = self.take_pending();
        let value = optional(value.map(|value| value.tree));
        let otherwise = optional(otherwise.map(|otherwise| otherwise.tree));
        let at = self.at(local.first_span());
        Lowered {
            tree: quote!(__T::Statement::Let(#tree, #value, #otherwise, #at)),
            shadow: quote!(let #shadow #annotation #init #diverge; #(#pending)*),
        }
    }

    /// A value that is bound with a declared type, which may follow references.
    fn coerce(&mut self, value: Lowered, ty: &Type) -> Lowered {
        if !self.may_coerce_to(ty) {
            return value;
        }
        let Lowered { tree, shadow } = value;
        let (tag, site) = self.sites.of_type();
        let name = hidden("value", 0);
        Lowered {
            tree: quote!(__E::Coerce(&#tree, #site)),
            shadow: quote!(__ka::see(#tag, { let #name: #ty = #shadow; #name })),
        }
    }
}
