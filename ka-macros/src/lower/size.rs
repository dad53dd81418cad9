//! Keeps a body within the limits, and its tree in pieces that rustc handles quickly.

use quote::quote;
use syn::Expr;

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::limits::{MAX_DEPTH, MAX_INDICES};
use crate::spans::FirstSpan;

/// At each `&` in a constant, rustc looks through all that is behind it, as far as other constants.
const LEVELS_PER_CONSTANT: usize = 12;

impl Lowering<'_> {
    /// Lowers an expression one level further down.
    pub fn expr(&mut self, expr: &Expr) -> Lowered {
        // Lowering an `if` takes about twice the stack of any other expression.
        let levels = if matches!(expr, Expr::If(_)) { 2 } else { 1 };
        if self.depth + levels > MAX_DEPTH {
            return self.refuse_depth(expr);
        }
        self.depth += levels;
        let mut lowered = self.expr_by_kind(expr);
        if self.depth % LEVELS_PER_CONSTANT < levels {
            let tree = &lowered.tree;
            lowered.tree = quote!(const { #tree });
        }
        self.depth -= levels;
        lowered
    }

    fn refuse_depth(&mut self, expr: &Expr) -> Lowered {
        if std::mem::replace(&mut self.is_too_deep, true) {
            return Lowered { tree: quote!(), shadow: quote!(()) };
        }
        let advice = "split this chain or nest with `let`, or into `#[device]` functions";
        let message = format!("an expression in device code can be up to {MAX_DEPTH} levels deep; {advice}");
        self.refuse(syn::Ident::new("here", expr.first_span()), message)
    }

    /// Refuses a finished body whose indices have run out.
    pub(super) fn check_length(&mut self) {
        let counts = [self.sites.count(), self.scope.count().into(), self.labels.count().into()];
        if counts.iter().any(|&count| count >= MAX_INDICES) {
            let limit =
                format!("fewer than {MAX_INDICES} literals, operators and calls, and as many variables and loops");
            let advice = "split it into `#[device]` functions, and put tables in a `const`";
            self.refuse(self.name.clone(), format!("a body of device code must have {limit}; {advice}"));
        }
    }
}
