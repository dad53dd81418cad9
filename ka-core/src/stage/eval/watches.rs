//! Counts the assignments to captured variables, which show that a closure has moved them.
//!
//! A closure that uses a place by value borrows it if the type is `Copy`, and otherwise moves it.
//! The two differ only once the variable is assigned again or is gone, and rustc allows neither
//! while a closure borrows it. So either event proves a move, and until then a borrow will do.

use super::evaluator::Evaluator;
use super::walk::FieldPath;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::machine::Control;
use crate::stage::needs::Variable;
use crate::stage::stop::Flow;
use crate::stage::value::{Value, Watch};
use crate::syntax::{Code, Expr, Literal, Local};

impl Evaluator {
    /// Makes the counts of a function or closure that is being entered.
    pub(super) fn watch_assignments(&mut self, code: &'static Code) {
        let borrowable = self.watched.of(code);
        for FieldPath { local, fields } in &borrowable.assigned {
            self.watch(*local, fields.clone(), false);
        }
        // A variable in memory has no cell to go stale, and each pass of a loop declares it in the same bytes.
        for &local in &borrowable.locals {
            let frame = self.stack.top();
            let variable = Variable::Local { function: frame.function, local };
            if frame.local(local).is_none() && self.machine.emitter.assumed().spilled.contains(&variable) {
                self.watch(local, Vec::new(), true);
            }
        }
    }

    fn watch(&mut self, local: Local, fields: Vec<&'static str>, of_declaration: bool) {
        let zero = self.emitter().literal(Literal::Int(0), Prim::U32);
        let count = self.machine.cells.push(zero, None);
        self.stack.top_mut().watches.push(Watch { local, fields, of_declaration, count });
    }

    /// Notes that an assignment runs.
    pub(super) fn count_assignment(&mut self, target: &Expr) -> Flow<()> {
        let Some(FieldPath { local, fields }) = FieldPath::of(target) else { return Ok(()) };
        self.count(|watch| !watch.of_declaration && watch.local == local && watch.fields == fields)
    }

    /// Notes that a declaration runs.
    pub(super) fn count_declaration(&mut self, local: Local) -> Flow<()> {
        self.count(|watch| watch.of_declaration && watch.local == local)
    }

    /// Whether a variable is still the one that it was when a watch had this count.
    pub(super) fn is_unchanged(&mut self, watch: &Watch, then: Id) -> Flow<Id> {
        if self.machine.cells.is_stale(&watch.count) {
            return Ok(self.builder().boolean(!watch.of_declaration));
        }
        let now = self.machine.id(&watch.count.clone().borrow())?;
        let builder = self.builder();
        Ok(if now == then { builder.boolean(true) } else { builder.binary(BinaryOp::Eq, now, then) })
    }

    /// A closure's own writes prove nothing about it, so they leave its inherited watches alone.
    fn count(&mut self, counts: impl Fn(&Watch) -> bool) -> Flow<()> {
        let watch = self.stack.top().watches.iter().find(|watch| counts(watch));
        let Some(count) = watch.map(|watch| watch.count.clone()) else { return Ok(()) };
        let old = self.machine.id(&count.clone().borrow())?;
        let new = self.builder().binary_with(BinaryOp::Add, old, 1);
        self.machine.write_direct(&count, Value::Scalar(Prim::U32, new))
    }
}
