//! Uses of variables, and writes through them.

use quote::{ToTokens, quote};
use syn::{Expr, Ident};

use super::captures::{Access, Capture, FieldPath};
use super::items::ItemKind;
use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::generated::hidden;
use crate::spelling::paths::is_capitalized;
use crate::syntax::bare_expr;

/// `self` cannot be rebound, so the shadow renames it.
pub fn shadow_name(ident: &Ident) -> Ident {
    if ident == "self" { hidden("self", 0) } else { ident.clone() }
}

/// The array that a place like `a.b[i].c[j]` is an element of: `a.b`.
fn indexed(expr: &Expr) -> Option<&Expr> {
    match bare_expr(expr) {
        Expr::Index(index) => indexed(&index.expr).or(Some(&index.expr)),
        Expr::Field(field) => indexed(&field.base),
        _ => None,
    }
}

impl Lowering<'_> {
    pub fn take_captures(&mut self) -> Vec<Capture> {
        std::mem::take(&mut self.captures).into_vec()
    }

    /// Marks a parameter that is already declared as `#[constant]`.
    pub fn forbid_writes(&mut self, name: &Ident) {
        self.constants.extend(self.scope.find(name));
    }

    /// A local, or in an `op!` a variable or field of the host.
    pub(super) fn variable(&mut self, expr: &Expr) -> Option<Lowered> {
        let is_name = match expr {
            Expr::Path(_) => true,
            // A field is captured alone only if a variable can replace it in the original.
            Expr::Field(_) if self.context.captures_host && !self.is_copy => false,
            _ => return None,
        };
        let path = FieldPath::of(expr)?;
        let (local, name) = match self.scope.find(path.root) {
            Some(local) if is_name => {
                self.scope.note_use(local);
                (local, shadow_name(path.root))
            }
            None if self.context.captures_host
                && !is_capitalized(path.root)
                && self.scope.item(path.root).is_none() =>
            {
                let capture = self.captures.add(expr, &path, self.scope.fresh());
                self.scope.note_capture(capture.local);
                (capture.local, capture.name.clone())
            }
            _ => {
                if is_name {
                    self.proofs.extend(self.scope.proof(path.root));
                }
                return None;
            }
        };
        self.scope.note_passage(path.root, local);
        self.proofs.extend(self.scope.proof(path.root));
        Some(Lowered { tree: quote!(__E::Local(#local)), shadow: name.to_token_stream() })
    }

    /// The item of an enclosing block that a path names, given that it names no variable.
    pub(super) fn block_item(&self, path: &syn::ExprPath) -> Option<ItemKind> {
        let is_lone = path.qself.is_none() && path.path.leading_colon.is_none() && path.path.segments.len() == 1;
        self.scope.item(&path.path.segments.first().filter(|_| is_lone)?.ident)
    }

    /// Notes that an element is written, once its expression has been lowered.
    pub(super) fn note_access(&mut self, place: &Expr, access: Access) {
        let Some(array) = indexed(place).and_then(FieldPath::of) else { return };
        let root = array.root;
        match self.scope.find(root) {
            Some(local) if access == Access::Write && self.constants.contains(&local) => {
                let advice = "remove `#[constant]` and take it as `&mut`";
                self.refuse(root, format!("`{root}` is `#[constant]`, so the kernel cannot write to it; {advice}"));
            }
            Some(_) => {}
            None => self.captures.require(&array, access),
        }
    }
}
