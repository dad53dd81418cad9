//! Counts the assignments to captured variables, which show that a closure has moved them.
//!
//! A closure that uses a place by value borrows it if the type is `Copy`, and otherwise moves it.
//! The two differ only once the variable is assigned again or is gone, and rustc allows neither
//! while a closure borrows it. So either event proves a move, and until then a borrow will do.

use super::evaluator::Evaluator;
use crate::ir::BinaryOp;
use crate::primitive::Prim;
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::{Value, Watch};
use crate::syntax::{Code, Expr, Literal};

impl Evaluator {
    /// Makes the counts of a function or closure that is being entered.
    pub(super) fn watch_assignments(&mut self, code: &'static Code) {
        for &target in self.watched.of(code).iter() {
            let zero = self.emitter().literal(Literal::Int(0), Prim::U32);
            let count = self.machine.cells.push(zero, None);
            self.stack.top_mut().watches.push(Watch { target, count });
        }
    }

    /// Notes that an assignment runs.
    pub(super) fn count_assignment(&mut self, target: &'static Expr) -> Flow<()> {
        let watch = self.stack.top().watches.iter().rfind(|watch| std::ptr::eq(watch.target, target));
        let Some(count) = watch.map(|watch| watch.count.clone()) else { return Ok(()) };
        let old = self.machine.id(&count.clone().borrow())?;
        let new = self.builder().binary_with(BinaryOp::Add, old, 1);
        self.machine.write_direct(&count, Value::Scalar(Prim::U32, new))
    }
}
