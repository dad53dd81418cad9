//! Finds the mutable uses of places that no `mut` in the syntax shows. They index by `IndexMut`.

use super::evaluator::Evaluator;
use super::walk::children;
use crate::stage::library::slices::read;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Expr, SiteIndex};
use crate::types::Form;

type Node = &'static Expr;

impl Evaluator {
    /// The value of an expression where a type of this form is expected. A `&mut` in a place is
    /// borrowed again through that place, which is a mutable use of it.
    pub(super) fn expected(&mut self, expr: Node, form: Form) -> Flow {
        let Form::Reference { mutable: true, .. } = form else { return self.value(expr) };
        if let Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) = expr {
            return self.place(expr, true).and_then(|place| read(self, &place));
        }
        reborrowed_indices(expr, &mut self.stack.top_mut().reborrowed);
        self.value(expr)
    }

    /// The place of the function in `function(..)`. Calling a closure that changes what it
    /// captures is a mutable use.
    pub(super) fn called_place(&mut self, function: Node) -> Flow<Place> {
        let mut indices = Vec::new();
        indices_on_path(function, &mut indices);
        let mutable = !indices.is_empty() && self.is_mutating(function);
        self.place(function, mutable).and_then(|place| self.machine.peel(place))
    }

    /// Finding out leaves no trace. What goes wrong here does so again afterwards.
    fn is_mutating(&mut self, function: Node) -> bool {
        let trial = self.machine.begin_trial();
        let place = self.place(function, false).and_then(|place| self.machine.peel(place));
        let value = place.ok().and_then(|place| self.machine.cells.peek(&place));
        self.machine.discard_trial(&trial);
        matches!(value, Some(Value::Aggregate(Head::Closure(closure), _)) if closure.is_mutating)
    }
}

/// The same as [`reborrowed_indices`], for a function's body and each `return` in it.
pub(super) fn returned_indices(body: Node) -> Vec<SiteIndex> {
    let mut found = Vec::new();
    reborrowed_indices(body, &mut found);
    visit(body, &mut |expr| {
        if let Expr::Return(Some(value)) = *expr {
            reborrowed_indices(value, &mut found);
        }
    });
    found
}

/// Finds the indexing in each place that can be the value of an expression.
fn reborrowed_indices(expr: Node, found: &mut Vec<SiteIndex>) {
    match *expr {
        Expr::Block(_, Some(tail)) => reborrowed_indices(tail, found),
        Expr::If(_, then, otherwise, _) => {
            [then].into_iter().chain(otherwise).for_each(|arm| reborrowed_indices(arm, found));
        }
        Expr::Match(_, arms, _) => arms.iter().for_each(|arm| reborrowed_indices(&arm.body, found)),
        Expr::Labelled(label, body) | Expr::Loop(label, body, _) => {
            reborrowed_indices(body, found);
            visit(body, &mut |inner| match *inner {
                Expr::Break(target, Some(value)) if target == label => reborrowed_indices(value, found),
                _ => {}
            });
        }
        _ => indices_on_path(expr, found),
    }
}

/// Finds the indexing between a place and the variable or temporary that it starts at.
fn indices_on_path(place: Node, found: &mut Vec<SiteIndex>) {
    match *place {
        Expr::Index(base, _, site, _) => {
            found.push(site);
            indices_on_path(base, found);
        }
        Expr::Field(base, ..) | Expr::Deref(base, _) => indices_on_path(base, found),
        _ => {}
    }
}

fn visit(expr: Node, action: &mut impl FnMut(Node)) {
    action(expr);
    children(expr).into_iter().for_each(|child| visit(child, action));
}
