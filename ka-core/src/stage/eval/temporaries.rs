//! Gives cells to the temporaries that are borrowed mutably. Any other temporary is only a value.
//!
//! A cell may live longer than Rust's temporary, since nothing is dropped on a device. One that
//! died too early would be refused where it is used, because no other cell can be taken for it.

use super::evaluator::Evaluator;
use super::stack::Reserved;
use super::walk::children;
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};
use crate::syntax::Expr;

type Node = &'static Expr;

impl Evaluator {
    /// Runs `evaluate` on an expression whose temporaries may outlive the blocks and branches that
    /// make them, as in a `let`. They get their cells first, outside of those.
    pub(super) fn extending<T>(&mut self, value: Node, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let mut extended = Vec::new();
        find_extended(value, false, &mut extended);
        let outer = self.stack.top().reserved.len();
        for expr in extended {
            let cell = self.machine.cells.push(Value::Unset, None);
            self.stack.top_mut().reserved.push(Reserved { expr, cell });
        }
        let result = evaluate(self);
        self.stack.top_mut().reserved.truncate(outer);
        result
    }

    /// The place that patterns are matched against.
    pub(super) fn scrutinee(&mut self, value: Node, mutable: bool) -> Flow<Place> {
        let place = self.place(value, mutable)?;
        Ok(if mutable { self.machine.cells.writable(place) } else { place })
    }

    /// A place for the value of an expression, which is about to be changed or borrowed mutably.
    pub(super) fn temporary(&mut self, expr: Node) -> Flow<Place> {
        let value = self.value(expr)?;
        // Equal expressions may be one node, so each takes a cell that no other has filled.
        let is_free =
            |reserved: &&Reserved| std::ptr::eq(reserved.expr, expr) && self.machine.cells.is_unset(&reserved.cell);
        let reserved = self.stack.top().reserved.iter().find(is_free);
        match reserved.map(|reserved| reserved.cell.clone()) {
            Some(cell) if !value.is_empty_array() => self.machine.write_direct(&cell, value).map(|()| cell),
            // Mostly it is what a reference points to that changes. `&mut &x` gets its cell from the borrow.
            _ if matches!(value, Value::Ref(_)) => Ok(Place::Temp(value)),
            _ => Ok(self.machine.cells.writable(Place::Temp(value))),
        }
    }
}

/// Finds the mutable temporaries of an extending expression that are `nested` in a scope of their own.
fn find_extended(expr: Node, nested: bool, found: &mut Vec<Node>) {
    match *expr {
        Expr::Borrow(operand, mutable) => {
            let root = root(operand);
            if mutable && nested && !matches!(root, Expr::Local(_)) {
                found.push(root);
            }
            find_extended(root, nested, found);
        }
        Expr::Block(_, Some(tail)) | Expr::Labelled(_, tail) => find_extended(tail, true, found),
        Expr::If(_, then, otherwise, _) => {
            [then].into_iter().chain(otherwise).for_each(|arm| find_extended(arm, true, found));
        }
        Expr::Match(_, arms, _) => arms.iter().for_each(|arm| find_extended(&arm.body, true, found)),
        Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) => find_extended(root(expr), nested, found),
        // A call may be that of a constructor.
        Expr::Tuple(_)
        | Expr::Array(_)
        | Expr::Construct(..)
        | Expr::Range(..)
        | Expr::Cast(..)
        | Expr::Coerce(..)
        | Expr::Call(..)
        | Expr::Invoke(..) => children(expr).into_iter().for_each(|operand| find_extended(operand, nested, found)),
        _ => {}
    }
}

/// The variable or temporary that a place expression starts at.
fn root(expr: Node) -> Node {
    match *expr {
        Expr::Field(base, ..) | Expr::Index(base, ..) | Expr::Deref(base, _) => root(base),
        _ => expr,
    }
}
