//! Operators, casts and assignments. The implementation that rustc named comes first. In generic code
//! it names none, and the operands' types find it.

use super::evaluator::Evaluator;
use crate::ir::BinaryOp;
use crate::primitive::Prim;
use crate::stage::library::slices::{plain, read, write};
use crate::stage::library::{Caller, compare, index, missing_overload, operators};
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{At, Comparison, Expr, Operator, SiteIndex};
use crate::types::{Callee, OperandType, Site};

type Node = &'static Expr;

impl Evaluator {
    /// The code that Rust runs for an operator on the operands at these places, unless its meaning is built in.
    fn implementation(&mut self, operator: Operator, site: SiteIndex, places: [&Place; 2]) -> Flow<Option<Callee>> {
        match *self.stack.top().site(site) {
            Site::Overload(overload) => Ok(Some(overload.callee)),
            Site::Operands(operands) => operators::exact(self, operator, operands.types, places),
            _ => self.emitter().bug("the types of an operator"),
        }
    }

    pub(super) fn unary(&mut self, operator: Operator, operand: Node, site: SiteIndex, at: At) -> Flow {
        let operand = self.value(operand)?;
        self.at(at);
        self.apply_unary(operator, operand, site)
    }

    fn apply_unary(&mut self, operator: Operator, operand: Value, site: SiteIndex) -> Flow {
        if let Some(callee) = self.implementation(operator, site, [&Place::Temp(operand.clone()); 2])? {
            return self.call(callee, vec![operand]);
        }
        match plain(self, operand)? {
            number if number.prim().is_some() => self.emitter().negate_number(operator, &number),
            other => {
                let callee = operators::for_values(self, operator, &other, &other)?;
                self.call(callee, vec![other])
            }
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, a: Node, b: Node, site: SiteIndex, at: At) -> Flow {
        let a = self.value(a)?;
        let b = match (operator, &a, b) {
            (Operator::BitAnd, &Value::Scalar(Prim::Usize, size), &Expr::Unary(Operator::Not, mask, site, at)) => {
                let mask = self.value(mask)?;
                // `size & !mask` never needs the high bits that `!mask` alone would.
                if let Value::Scalar(_, mask) = mask {
                    let kept = self.builder().not(mask);
                    return Ok(Value::size(self.builder().binary(BinaryOp::And, size, kept)));
                }
                self.at(at);
                self.apply_unary(Operator::Not, mask, site)?
            }
            _ => self.value(b)?,
        };
        self.at(at);
        match self.implementation(operator, site, [&Place::Temp(a.clone()), &Place::Temp(b.clone())])? {
            Some(callee) => self.call(callee, vec![a, b]),
            None => operators::binary(self, operator, a, b),
        }
    }

    /// The type at which rustc's autoderef of an indexed value stopped.
    pub(super) fn indexed_type(&self, site: SiteIndex, mutable: bool) -> Flow<OperandType> {
        match *self.stack.top().site(site + SiteIndex::from(mutable)) {
            Site::Overload(overload) => Ok(overload.operands[0]),
            Site::Operands(operands) => Ok(operands.types[0]),
            _ => self.machine.emitter.bug("the types of an index"),
        }
    }

    /// `base[index]`, where `base` is behind all its references. The site of `IndexMut` follows that of `Index`.
    pub(super) fn indexed(&mut self, base: Place, index: Value, site: SiteIndex, mutable: bool) -> Flow<Place> {
        let operator = if mutable { Operator::IndexMut } else { Operator::Index };
        let depth = self.indexed_type(site, mutable)?.form().depth();
        let site = site + SiteIndex::from(mutable);
        let nominal = self.machine.cells.nominal(&base);
        match self.implementation(operator, site, [&base, &Place::Temp(index.clone())])? {
            Some(callee) => {
                let receiver = (0..depth).fold(base.borrow(), |inner, _| Place::Temp(inner).borrow());
                Ok(self.call(callee, vec![receiver, index])?.into_target())
            }
            None if nominal.is_some() => missing_overload(self.emitter(), operator, nominal),
            None => index::checked(self, &base, &index),
        }
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: Node, b: Node, site: SiteIndex, at: At) -> Flow {
        // The left side is read first, unless it is a slice, which the right cannot change.
        let a = self.place(a, false)?;
        let a = if a.can_change() { Place::Temp(read(self, &a)?) } else { a };
        let b = self.place(b, false)?;
        let site = self.stack.top().site(site).clone();
        self.at(at);
        if let Site::Operands(operands) = site {
            self.refuse_deref_of_operand(operands, &b)?;
        }
        compare::compare(self, comparison, a, b, &site).map(Value::bool)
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
        let ty = self.type_site(site)?;
        let operand = self.expected(operand, ty.form())?;
        self.at(at);
        match operand {
            Value::Ref(_) => self.coerce_binding(Place::Temp(operand), site).and_then(|place| read(self, &place)),
            _ if operand.prim().is_some() => {
                let to = operators::primitive(&self.machine, ty)?;
                self.emitter().cast_number(&operand, to)
            }
            Value::Aggregate(Head::Enum(..), _) if let Some(to) = Prim::of(ty.id) => {
                self.machine.by_discriminant(&operand, to, |discriminant| discriminant)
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
        // Rust evaluates the right side first only where both sides are primitives as the function is written.
        let (place, value) = if matches!(self.stack.top().site(site), Site::Operands(operands) if operands.is_direct) {
            let value = self.value(value)?;
            (self.place(target, true)?, value)
        } else {
            (self.place(target, true)?, self.value(value)?)
        };
        self.at(at);
        if let Some(callee) = self.implementation(assigning, site, [&place, &Place::Temp(value.clone())])? {
            return self.call(callee, vec![place.borrow(), value]);
        }
        let old = read(self, &place)?;
        let value = plain(self, value)?;
        if old.nominal().or(value.nominal()).is_some() {
            let callee = operators::for_values(self, assigning, &old, &value)?;
            return self.call(callee, vec![place.borrow(), value]);
        }
        let new = operators::binary(self, operator, old, value)?;
        write(self, &place, new).map(|()| Value::unit())
    }
}
