//! Operators, casts and assignments. The implementation that rustc named comes first, and
//! otherwise the values decide.

use super::evaluator::Evaluator;
use crate::ir::BinaryOp;
use crate::primitive::Prim;
use crate::stage::library::slices::{plain, read, write};
use crate::stage::library::{Caller, compare, missing_overload, operators};
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{At, Comparison, Expr, Operator, SiteIndex};

type Node = &'static Expr;

impl Evaluator {
    pub(super) fn unary(&mut self, operator: Operator, operand: Node, site: SiteIndex, at: At) -> Flow {
        let operand = self.value(operand)?;
        self.at(at);
        match (self.stack.top().callee(site), plain(self, operand.clone())?) {
            (Some(callee), _) => self.call(callee, vec![operand]),
            (None, Value::Scalar(prim, id)) => Ok(self.emitter().negate(operator, prim, id)),
            (None, other) => operators::overloaded(self, operator, other, None),
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, a: Node, b: Node, site: SiteIndex, at: At) -> Flow {
        let a = self.value(a)?;
        // `size & !mask` never needs the high bits that `!mask` alone would.
        if operator == Operator::BitAnd
            && let Value::Scalar(Prim::Usize, size) = a
            && let Expr::Unary(Operator::Not, mask, ..) = b
        {
            let mask = self.scalar(mask)?;
            let kept = self.builder().not(mask);
            return Ok(Value::size(self.builder().binary(BinaryOp::And, size, kept)));
        }
        let b = self.value(b)?;
        self.at(at);
        match self.stack.top().callee(site) {
            Some(callee) => self.call(callee, vec![a, b]),
            None => operators::binary(self, operator, a, b),
        }
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: Node, b: Node, site: SiteIndex, at: At) -> Flow {
        // The left side is read first, unless it is a slice, which the right cannot change.
        let a = self.place(a, false)?;
        let a = if a.can_change() { Place::Temp(read(self, &a)?) } else { a };
        let b = self.place(b, false)?;
        let chosen = self.stack.top().callee(site);
        self.at(at);
        compare::compare(self, comparison, a, b, chosen).map(Value::bool)
    }

    pub(super) fn and(&mut self, a: Node, b: Node) -> Flow {
        let a = self.scalar(a)?;
        self.and_then(a, |cx| cx.scalar(b)).map(Value::bool)
    }

    pub(super) fn or(&mut self, a: Node, b: Node) -> Flow {
        let a = self.scalar(a)?;
        let yes = self.emitter().bool(true);
        self.branch(a, |_| Ok(yes), |cx| cx.value(b))
    }

    pub(super) fn cast(&mut self, operand: Node, site: SiteIndex, at: At) -> Flow {
        let operand = self.value(operand)?;
        let ty = self.type_site(site)?;
        self.at(at);
        match operand {
            Value::Scalar(from, id) => {
                let to = operators::primitive(&self.machine, ty)?;
                Ok(Value::Scalar(to, self.emitter().cast(from, id, to)))
            }
            Value::Aggregate(Head::Enum(..), _) if let Some(to) = Prim::of(ty.id) => {
                operators::by_discriminant(&mut self.machine, &operand, to, |discriminant| discriminant)
            }
            other => Ok(other),
        }
    }

    /// `target = value`
    pub(super) fn assign(&mut self, target: Node, value: Node, at: At) -> Flow {
        let value = self.value(value)?;
        let place = self.place(target, true)?;
        self.at(at);
        self.count_assignment(target)?;
        // The value is coerced to as many references as the old one had.
        let depth = self.machine.cells.known_depth(&place).unwrap_or(usize::MAX);
        let coerced = self.machine.peel_to(Place::Temp(value), depth)?;
        let value = read(self, &coerced)?;
        write(self, &place, value).map(|()| Value::unit())
    }

    /// `target += value`, where `assigning` is `AddAssign` and `operator` is `Add`.
    pub(super) fn update(
        &mut self,
        assigning: Operator,
        operator: Operator,
        target: Node,
        value: Node,
        site: SiteIndex,
        at: At,
    ) -> Flow {
        // Rust evaluates the right side first only where both sides are primitives.
        if let Some(callee) = self.stack.top().callee(site) {
            let place = self.place(target, true)?;
            let value = self.value(value)?;
            self.at(at);
            return self.call(callee, vec![place.borrow(), value]);
        }
        let value = self.value(value)?;
        let place = self.place(target, true)?;
        self.at(at);
        let old = read(self, &place)?;
        let value = plain(self, value)?;
        if old.nominal().or(value.nominal()).is_some() {
            let Some(callee) = self.overloads().for_values(assigning, &old, &value) else {
                return missing_overload(self.emitter(), assigning, old.nominal());
            };
            return self.call(callee, vec![place.borrow(), value]);
        }
        let new = operators::binary(self, operator, old, value)?;
        write(self, &place, new).map(|()| Value::unit())
    }
}
