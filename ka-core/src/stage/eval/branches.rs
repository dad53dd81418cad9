//! Blocks and statements, and the syntax that branches: `if`, `match`, `let .. else`, `?` and `return`.

use super::evaluator::Evaluator;
use super::walk::{borrows_mutably, has_choice};
use crate::stage::library::{Caller, conversions};
use crate::stage::machine::{Control, DestinationId};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Place, Value};
use crate::syntax::{Arm, At, Expr, Pattern, SiteIndex, Statement};
use crate::types::{OPTION, Site};

type Node = &'static Expr;

fn has_let(condition: &Expr) -> bool {
    matches!(condition, Expr::Let(..)) || matches!(condition, Expr::And(a, b) if has_let(a) || has_let(b))
}

impl Evaluator {
    /// `{ statements; tail }`
    pub(super) fn statements(&mut self, statements: &'static [Statement], tail: Option<Node>) -> Flow {
        let outside = self.machine.cells.count();
        // A `let` around the block extends only temporaries of the tail.
        let reserved = std::mem::take(&mut self.stack.top_mut().reserved);
        let ran = statements.iter().try_for_each(|statement| self.statement(statement));
        self.stack.top_mut().reserved = reserved;
        let variables = self.machine.cells.count();
        let value = ran.and_then(|()| self.optional(tail));
        // Before edition 2024, the temporaries of the tail live until the statement around the block ends.
        if value.is_err() || self.machine.cells.count() == variables {
            self.machine.cells.truncate(outside);
        }
        value
    }

    fn statement(&mut self, statement: &'static Statement) -> Flow<()> {
        match statement {
            Statement::Expr(expr) => self.scoped(|cx| cx.value(expr)).map(drop),
            Statement::Let(pattern, None, ..) => self.declare_unset(pattern),
            Statement::Let(pattern, Some(value), otherwise, at) => {
                self.at(*at);
                let place = self.extending(value, |cx| cx.scrutinee(value, borrows_mutably(pattern)))?;
                self.at(*at);
                if let Some(otherwise) = otherwise {
                    let matches = self.test(pattern, place.clone())?;
                    self.branch(matches, |_| Ok(Value::unit()), |cx| cx.value(otherwise))?;
                }
                self.bind(pattern, place)
            }
        }
    }

    pub(super) fn if_else(&mut self, condition: Node, then: Node, otherwise: Option<Node>, at: At) -> Flow {
        let otherwise = |cx: &mut Self| cx.optional(otherwise);
        if let Expr::Let(pattern, scrutinee, _) = *condition {
            let place = self.scrutinee(scrutinee, borrows_mutably(pattern))?;
            self.at(at);
            let matches = self.test(pattern, place.clone())?;
            return self.branch(matches, |cx| cx.with_bindings(pattern, &place, then), otherwise);
        }
        if !has_let(condition) {
            let holds = self.scalar(condition)?;
            self.at(at);
            return self.branch(holds, |cx| cx.value(then), otherwise);
        }
        self.block(|cx, end| {
            cx.block(|cx, failed| {
                cx.require(condition, failed, at)?;
                let value = cx.value(then)?;
                Err(cx.machine.jump(end, value))
            })?;
            otherwise(cx)
        })
    }

    /// Goes on, with its bindings, only where a chain of conditions holds.
    pub(super) fn require(&mut self, condition: Node, failed: DestinationId, at: At) -> Flow<()> {
        match *condition {
            Expr::And(a, b) => {
                self.require(a, failed, at)?;
                self.require(b, failed, at)
            }
            Expr::Let(pattern, scrutinee, at) => {
                let place = self.scrutinee(scrutinee, borrows_mutably(pattern))?;
                self.at(at);
                let matches = self.test(pattern, place.clone())?;
                self.jump_unless(matches, failed)?;
                self.bind(pattern, place)
            }
            _ => {
                let holds = self.scalar(condition)?;
                self.at(at);
                self.jump_unless(holds, failed)
            }
        }
    }

    pub(super) fn match_arms(&mut self, scrutinee: Node, arms: &'static [Arm], at: At) -> Flow {
        let place = self.scrutinee(scrutinee, arms.iter().any(|arm| borrows_mutably(&arm.pattern)))?;
        self.try_arms(&place, arms, at)
    }

    fn try_arms(&mut self, place: &Place, arms: &'static [Arm], at: At) -> Flow {
        let [arm @ Arm { pattern, guard, body }, rest @ ..] = arms else { return Err(Stop::Abort) };
        self.at(at);
        // rustc has shown that the last arm takes whatever is left.
        let mut matches =
            if rest.is_empty() { self.builder().boolean(true) } else { self.test(pattern, place.clone())? };
        if let Some(guard) = guard {
            if has_let(guard) || has_choice(pattern) {
                return self.block(|cx, end| {
                    cx.when(matches, |cx| cx.try_guard(arm, place, end, at))?;
                    cx.try_arms(place, rest, at)
                });
            }
            matches = self.and_then(matches, |cx| {
                let holds = cx.with_bindings(pattern, place, guard)?;
                cx.machine.id(&holds)
            })?;
        }
        self.at(at);
        self.branch(matches, |cx| cx.with_bindings(pattern, place, body), |cx| cx.try_arms(place, rest, at))
    }

    /// The value of an expression that sees the variables of a pattern that has matched.
    fn with_bindings(&mut self, pattern: &'static Pattern, place: &Place, body: Node) -> Flow {
        self.bind(pattern, place.clone())?;
        self.value(body)
    }

    /// `inner?`, on an `Option` or a `Result`.
    pub(super) fn question_mark(&mut self, inner: Node, site: Option<SiteIndex>, at: At) -> Flow {
        let value = self.value(inner)?;
        self.at(at);
        let Some(nominal) = value.nominal() else { return Err(Stop::Abort) };
        // `Some` is the second variant, and `Ok` the first.
        let success = usize::from(nominal.is(&OPTION));
        let failure = 1 - success;
        let succeeded = self.machine.is_variant(&Place::Temp(value.clone()), success)?;
        let fail = |cx: &mut Self| {
            let mut fields = value.payload(failure).parts().to_vec();
            if let (Some(site), [error]) = (site, &mut fields[..]) {
                *error = match *cx.stack.top().site(site) {
                    Site::Overload(overload) => cx.call(overload.callee, vec![error.clone()])?,
                    Site::Operands(operands) => conversions::convert(cx, error.clone(), operands.types, None)?,
                    _ => return cx.emitter().bug("the types of an error"),
                };
            }
            let residual = cx.emitter().adt(nominal, None, failure, fields);
            cx.leave(residual)
        };
        self.branch(succeeded, |_| Ok(Value::unit()), fail)?;
        Ok(value.payload(success).part(0))
    }

    /// `return value`
    pub(super) fn leave(&mut self, value: Value) -> Flow {
        let Some(exit) = self.stack.top().on_return else { return self.emitter().bug("a function that returns") };
        Err(self.machine.jump(exit, value))
    }
}
