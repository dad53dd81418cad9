//! Operators, casts and assignments.

use super::value::{Head, Place, Value};
use super::{Flow, Stager, Stop};
use crate::ir::BinaryOp;
use crate::tree::{Expr, Operator};
use crate::types::Prim;

impl Stager<'_> {
    /// A binary operator on any operands.
    pub(super) fn apply(&mut self, operator: Operator, a: Value, b: Value) -> Flow {
        match (self.plain(a)?, self.plain(b)?) {
            (Value::Scalar(left, a), Value::Scalar(right, b)) => self.arithmetic(operator, (left, a), (right, b)),
            (Value::Unset, _) | (_, Value::Unset) => Err(Stop::Abort),
            (a, b) => self.overloaded(operator, a, Some(b)),
        }
    }

    pub(super) fn operator(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Unary(operator, operand, site, at) => {
                let operand = self.value(operand)?;
                self.at(at);
                match (self.callee(site), self.plain(operand.clone())?) {
                    (Some(callee), _) => self.call(callee, vec![operand]),
                    (None, Value::Scalar(prim, id)) => Ok(self.negate(operator, prim, id)),
                    (None, other) => self.overloaded(operator, other, None),
                }
            }
            Expr::Binary(operator, a, b, site, at) => {
                let a = self.value(a)?;
                // `size & !mask` never needs the high bits that `!mask` alone would.
                if let (Operator::BitAnd, Value::Scalar(Prim::Usize, a), Expr::Unary(Operator::Not, mask, ..)) =
                    (operator, &a, b)
                {
                    let mask = self.condition(mask)?;
                    let kept = self.builder.not(mask);
                    return Ok(Value::size(self.builder.binary(BinaryOp::And, *a, kept)));
                }
                let b = self.value(b)?;
                self.at(at);
                match self.callee(site) {
                    Some(callee) => self.call(callee, vec![a, b]),
                    None => self.apply(operator, a, b),
                }
            }
            Expr::Compare(comparison, a, b, site, at) => {
                // The left side is read first, unless it is a slice, which the right cannot change.
                let a = self.place(a, false)?;
                let a = if matches!(a, Place::Cell(..) | Place::Memory(..)) { Place::Temp(self.read(&a)?) } else { a };
                let (b, chosen) = (self.place(b, false)?, self.callee(site));
                self.at(at);
                self.comparison(comparison, a, b, chosen).map(Value::bool)
            }
            Expr::Cast(operand, site, at) => {
                let (operand, ty) = (self.value(operand)?, self.type_site(site)?);
                self.at(at);
                match operand {
                    Value::Scalar(from, id) => {
                        self.primitive(ty).map(|to| Value::Scalar(to, self.cast((from, id), to)))
                    }
                    Value::Aggregate(Head::Enum(..), _) if let Some(to) = Prim::of(ty.id) => {
                        self.by_variant(&operand, to, |discriminant| discriminant)
                    }
                    other => Ok(other),
                }
            }
            Expr::Assign(target, value, at) => {
                let (value, place) = (self.value(value)?, self.place(target, true)?);
                self.at(at);
                let depth =
                    if matches!(self.peek(&place), Some(Value::Unset)) { usize::MAX } else { self.depth(&place) };
                let value = self.peel_to(Place::Temp(value), depth).and_then(|value| self.read(&value))?;
                self.write(&place, value).map(|()| Value::unit())
            }
            Expr::Update(assigning, plain, target, value, site, at) => {
                // Rust evaluates the right side first only where both sides are primitives.
                if let Some(callee) = self.callee(site) {
                    let args = vec![self.place(target, true)?.borrow(), self.value(value)?];
                    self.at(at);
                    return self.call(callee, args);
                }
                let (value, place) = (self.value(value)?, self.place(target, true)?);
                self.at(at);
                let (old, value) = (self.read(&place)?, self.plain(value)?);
                if old.nominal().or(value.nominal()).is_some() {
                    let Some(callee) = self.overload_for(assigning, &old, &value) else {
                        return self.missing_overload(assigning, old.nominal());
                    };
                    return self.call(callee, vec![place.borrow(), value]);
                }
                let new = self.apply(plain, old, value)?;
                self.write(&place, new).map(|()| Value::unit())
            }
            _ => self.bug("an operator"),
        }
    }
}
