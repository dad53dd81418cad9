//! Equality, order and cloning: built in for primitives, tuples and arrays, and derived or
//! overloaded for the user's types.

use super::value::{Head, Place, Value};
use super::{Flow, Stager};
use crate::ir::{BinaryOp, Id, UnaryOp};
use crate::tree::{Callee, Comparison, Operator};
use crate::types::{Nominal, OPTION, ORDERING, Prim, REVERSE};

/// Which of the three holds. None does where floats are unordered.
#[derive(Clone, Copy)]
struct Relation {
    less: Id,
    equal: Id,
    greater: Id,
}

/// Which order to compare by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// That of `Ord`.
    Ord,
    /// That of `PartialOrd`.
    PartialOrd,
    /// That of `PartialOrd`, or for a type whose device code has only `Ord`, of that.
    Either,
    /// That of `Ord`, or else `PartialOrd`, with floats by `total_cmp`.
    Total,
}

impl Stager<'_> {
    /// The trait that gives an order to these values.
    fn operator_of(&self, order: Order, a: &Value, b: &Value) -> Operator {
        let exists = |operator| {
            a.nominal().is_none_or(|nominal| nominal.adt.derived.contains(&operator))
                || self.overload_for(operator, a, b).is_some()
        };
        match order {
            Order::Ord => Operator::Cmp,
            Order::Total if exists(Operator::Cmp) => Operator::Cmp,
            Order::Either if !exists(Operator::PartialCmp) && exists(Operator::Cmp) => Operator::Cmp,
            _ => Operator::PartialCmp,
        }
    }

    /// A float's bits as a signed integer in the order of `total_cmp`.
    fn total_key(&mut self, float: Id) -> Id {
        let (ty, builder) = (self.builder.ty(float).as_int(), &mut self.builder);
        let bits = builder.unary(UnaryOp::Bitcast, float, ty);
        let sign = builder.shift(BinaryOp::SShr, bits, ty.bits() - 1);
        let magnitude = builder.shift(BinaryOp::UShr, sign, 1);
        builder.binary(BinaryOp::Xor, bits, magnitude)
    }

    /// The user's implementation of an operator, found from the operands' own types.
    pub(super) fn find_overload(
        &self,
        operator: Operator,
        nominals: [Option<Nominal>; 2],
        ids: [Option<std::any::TypeId>; 2],
    ) -> Option<Callee> {
        let declared = nominals.into_iter().flatten().flat_map(|nominal| (nominal.adt.overloads)());
        let mut all = self.overloads.iter().copied().chain(declared);
        all.find(|overload| overload.operator == operator as u8 && overload.operands.map(Some) == ids)
            .map(|overload| overload.callee)
    }

    pub(super) fn overload_for(&self, operator: Operator, a: &Value, b: &Value) -> Option<Callee> {
        self.find_overload(operator, [a.nominal(), b.nominal()], [a.type_id(), b.type_id()])
    }

    pub(super) fn missing_overload<T>(&self, operator: Operator, nominal: Option<Nominal>) -> Flow<T> {
        let name = nominal.map_or("this type", |nominal| nominal.adt.name);
        let (operator, derive) = match operator {
            Operator::Eq => ("PartialEq".into(), true),
            Operator::PartialCmp => ("PartialOrd".into(), true),
            Operator::Cmp => ("Ord".into(), true),
            Operator::Next => ("Iterator".into(), false),
            other => (format!("{other:?}"), other == Operator::Clone),
        };
        let or_derive = if derive { ", or derive it below the type's `#[device]`" } else { "" };
        self.refuse(format!(
            "no device code is known for `{operator}` of `{name}`; put `#[device]` on that `impl`{or_derive}"
        ))
    }

    /// Applies the user's operator, which takes its operands by value.
    pub(super) fn overloaded(&mut self, operator: Operator, a: Value, b: Option<Value>) -> Flow {
        let Some(callee) = self.overload_for(operator, &a, b.as_ref().unwrap_or(&a)) else {
            return self.missing_overload(operator, a.nominal().or(b.and_then(|b| b.nominal())));
        };
        self.call(callee, [a].into_iter().chain(b).collect())
    }

    /// Calls the user's implementation on references, unless the operator follows from the fields.
    fn custom(&mut self, operator: Operator, operands: &[&Value]) -> Flow<Option<Value>> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let Some(nominal) = a.nominal().or(b.nominal()).filter(|nominal| !nominal.adt.derived.contains(&operator))
        else {
            return Ok(None);
        };
        let Some(callee) = self.overload_for(operator, a, b) else {
            return self.missing_overload(operator, Some(nominal));
        };
        self.call(callee, operands.iter().map(|&value| Place::Temp(value.clone()).borrow()).collect()).map(Some)
    }

    pub(super) fn clone_value(&mut self, value: &Value) -> Flow {
        let Value::Aggregate(head @ (Head::Tuple | Head::Array | Head::Struct(_)), parts) = value else {
            return Ok(self.custom(Operator::Clone, &[value])?.unwrap_or_else(|| value.clone()));
        };
        match self.custom(Operator::Clone, &[value])? {
            Some(clone) => Ok(clone),
            None => Ok(Value::Aggregate(
                head.clone(),
                parts.iter().map(|part| self.clone_value(part)).collect::<Flow<_>>()?,
            )),
        }
    }

    /// A comparison operator. `chosen` is the implementation that rustc picked, if it is the user's.
    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        a: Place,
        b: Place,
        chosen: Option<Callee>,
    ) -> Flow<Id> {
        let answer =
            chosen.map(|callee| self.call(callee, vec![a.clone().borrow(), b.clone().borrow()])).transpose()?;
        if matches!(comparison, Comparison::Eq | Comparison::Ne) {
            let equal = match answer {
                Some(answer) => self.id(&answer)?,
                None => self.equal(a, b)?,
            };
            return Ok(if comparison == Comparison::Ne { self.builder.not(equal) } else { equal });
        }
        let relation = match answer {
            Some(answer) => self.relation_of(&answer)?,
            None => {
                let (a, b) = (self.plain(a.borrow())?, self.plain(b.borrow())?);
                if let (&Value::Scalar(prim, a), &Value::Scalar(_, b)) = (&a, &b) {
                    return Ok(self.compare_scalars(comparison, prim, a, b));
                }
                self.relation(Order::PartialOrd, &a, &b)?
            }
        };
        let strict =
            if matches!(comparison, Comparison::Lt | Comparison::Le) { relation.less } else { relation.greater };
        Ok(if matches!(comparison, Comparison::Le | Comparison::Ge) {
            self.builder.or(strict, relation.equal)
        } else {
            strict
        })
    }

    pub(super) fn compare_scalars(&mut self, comparison: Comparison, prim: Prim, a: Id, b: Id) -> Id {
        match comparison {
            Comparison::Eq => self.builder.binary(if prim.is_float() { BinaryOp::FEq } else { BinaryOp::Eq }, a, b),
            Comparison::Lt => self.less(prim, a, b),
            Comparison::Gt => self.less(prim, b, a),
            Comparison::Ge => self.compare_scalars(Comparison::Le, prim, b, a),
            Comparison::Le if prim.is_float() => self.builder.binary(BinaryOp::FLe, a, b),
            Comparison::Le | Comparison::Ne => {
                let opposite = self.compare_scalars(
                    if comparison == Comparison::Le { Comparison::Gt } else { Comparison::Eq },
                    prim,
                    a,
                    b,
                );
                self.builder.not(opposite)
            }
        }
    }

    pub(super) fn equal(&mut self, a: Place, b: Place) -> Flow<Id> {
        let (a, b) = (self.peel(a)?, self.peel(b)?);
        let is_slice = |place: &Place| match place {
            Place::Either(options) => matches!(options[0].1, Place::Slice(..)),
            other => matches!(other, Place::Slice(..)),
        };
        if is_slice(&a) || is_slice(&b) {
            return self.equal_slices(&a, &b);
        }
        let (a, b) = (self.read(&a)?, self.read(&b)?);
        if let Some(answer) = self.custom(Operator::Eq, &[&a, &b])? {
            return self.id(&answer);
        }
        match (&a, &b) {
            (&Value::Scalar(prim, a), &Value::Scalar(_, b)) => Ok(self.compare_scalars(Comparison::Eq, prim, a, b)),
            (Value::Text(a), Value::Text(b)) => Ok(self.builder.boolean(a == b)),
            (Value::Aggregate(Head::Enum(..), x), Value::Aggregate(_, y)) => {
                let (tag, other) = (self.id(&x[0])?, self.id(&y[0])?);
                let mut equal = self.builder.binary(BinaryOp::Eq, tag, other);
                for (variant, (x, y)) in (0..)
                    .zip(x[1..].iter().zip(&y[1..]))
                    .filter(|(_, (x, y))| !x.parts().is_empty() && !y.parts().is_empty())
                {
                    let this = self.builder.binary_with(BinaryOp::Eq, tag, variant);
                    let both = self.builder.and(this, equal);
                    let answer = self.branch(
                        both,
                        |stager| stager.equal(Place::Temp(x.clone()), Place::Temp(y.clone())).map(Value::bool),
                        |_| Ok(Value::bool(equal)),
                    )?;
                    equal = self.id(&answer)?;
                }
                Ok(equal)
            }
            _ => a.parts().iter().zip(b.parts()).try_fold(self.builder.boolean(true), |equal, (x, y)| {
                self.and_then(equal, |stager| stager.equal(Place::Temp(x.clone()), Place::Temp(y.clone())))
            }),
        }
    }

    fn equal_slices(&mut self, a: &Place, b: &Place) -> Flow<Id> {
        let (len, other) = (self.len(a)?, self.len(b)?);
        let same_len = self.builder.binary(BinaryOp::Eq, len, other);
        self.and_then(same_len, |stager| {
            let answer = stager.new_cell(Value::bool(same_len), None);
            stager.count_up(len, &mut |stager, index, exit| {
                let (x, y) = (stager.element(a, index)?, stager.element(b, index)?);
                let equal = stager.equal(x, y)?;
                stager.write(&answer, Value::bool(equal))?;
                stager.jump_unless(equal, exit)
            })?;
            stager.read(&answer).and_then(|answer| stager.id(&answer))
        })
    }

    /// `partial_cmp` or `cmp`.
    pub(super) fn order(&mut self, order: Order, a: Value, b: Value) -> Flow {
        let (a, b) = (self.plain(a)?, self.plain(b)?);
        let Relation { less, equal, greater } = self.relation(order, &a, &b)?;
        let builder = &mut self.builder;
        let [zero, one, two] = [0, 1, 2].map(|tag| builder.word(tag));
        let not_less = builder.select(greater, two, one);
        let tag = Value::Scalar(Prim::U32, builder.select(less, zero, not_less));
        let ordering = Value::Aggregate(
            Head::Enum(ORDERING.nominal(), None),
            [tag, Value::unit(), Value::unit(), Value::unit()].into(),
        );
        if matches!(order, Order::Ord | Order::Total) {
            return Ok(ordering);
        }
        let unequal = builder.or(less, greater);
        let ordered = builder.or(unequal, equal);
        let tag = Value::Scalar(Prim::U32, builder.select(ordered, one, zero));
        Ok(Value::Aggregate(Head::Enum(OPTION.nominal(), None), [tag, Value::unit(), Value::tuple([ordering])].into()))
    }

    /// Reads an `Ordering` or an `Option` of one.
    fn relation_of(&mut self, answer: &Value) -> Flow<Relation> {
        let (mut ordered, mut tag) = (self.builder.boolean(true), self.id(&answer.part(0))?);
        if answer.nominal().is_some_and(|nominal| nominal.is(&OPTION)) {
            ordered = self.builder.non_zero(tag);
            if let Value::Scalar(_, inner) = answer.part(2).part(0).part(0) {
                tag = inner;
            }
        }
        let [less, equal, greater] = [0, 1, 2].map(|variant| {
            let this = self.builder.binary_with(BinaryOp::Eq, tag, variant);
            self.builder.and(ordered, this)
        });
        Ok(Relation { less, equal, greater })
    }

    fn relation(&mut self, order: Order, a: &Value, b: &Value) -> Flow<Relation> {
        let (a, b) = (self.plain(a.clone())?, self.plain(b.clone())?);
        if let Some(answer) = self.custom(self.operator_of(order, &a, &b), &[&a, &b])? {
            return self.relation_of(&answer);
        }
        if a.nominal().is_some_and(|nominal| nominal.is(&REVERSE)) {
            return self.relation(order, &b.part(0), &a.part(0));
        }
        if let (&Value::Scalar(mut prim, mut a), &Value::Scalar(_, mut b)) = (&a, &b) {
            if order == Order::Total && prim.is_float() {
                (prim, a, b) =
                    (if prim == Prim::F32 { Prim::I32 } else { Prim::I64 }, self.total_key(a), self.total_key(b));
            }
            let [less, equal, greater] = [Comparison::Lt, Comparison::Eq, Comparison::Gt]
                .map(|comparison| self.compare_scalars(comparison, prim, a, b));
            return Ok(Relation { less, equal, greater });
        }
        let Value::Aggregate(Head::Enum(..), _) = a else {
            let [x, y] = [&a, &b].map(|value| value.parts().len());
            let [less, equal, greater] = [x < y, x == y, x > y].map(|holds| self.builder.boolean(holds));
            let yes = self.builder.boolean(true);
            let no = self.builder.boolean(false);
            let mut parts = a.parts().iter().zip(b.parts());
            let tied = parts.try_fold(Relation { less: no, equal: yes, greater: no }, |so_far, (x, y)| {
                self.break_tie(so_far, yes, &|stager| stager.relation(order, x, y))
            })?;
            return self.break_tie(tied, yes, &|_| Ok(Relation { less, equal, greater }));
        };
        let (x, y) = (self.rank(&a)?, self.rank(&b)?);
        let mut relation = self.relation(order, &x, &y)?;
        let tag = self.id(&a.part(0))?;
        for (variant, (x, y)) in (0..)
            .zip(a.parts()[1..].iter().zip(&b.parts()[1..]))
            .filter(|(_, (x, y))| !x.parts().is_empty() && !y.parts().is_empty())
        {
            let this = self.builder.binary_with(BinaryOp::Eq, tag, variant);
            relation = self.break_tie(relation, this, &|stager| stager.relation(order, x, y))?;
        }
        Ok(relation)
    }

    /// Where `so_far` is a tie and `applies` holds, `next` decides.
    fn break_tie(
        &mut self,
        so_far: Relation,
        applies: Id,
        next: &dyn Fn(&mut Self) -> Flow<Relation>,
    ) -> Flow<Relation> {
        let pack = |Relation { less, equal, greater }| Value::tuple([less, equal, greater].map(Value::bool));
        let tied = self.builder.and(so_far.equal, applies);
        let value = self.branch(tied, |stager| next(stager).map(pack), |_| Ok(pack(so_far)))?;
        Ok(Relation {
            less: self.id(&value.part(0))?,
            equal: self.id(&value.part(1))?,
            greater: self.id(&value.part(2))?,
        })
    }

    /// The position of an enum's variant among the discriminants.
    fn rank(&mut self, value: &Value) -> Flow {
        let variants = value.nominal().map_or(&[][..], |nominal| nominal.adt.variants);
        let rank = |discriminant| variants.iter().filter(|other| other.discriminant < discriminant).count() as i128;
        self.by_variant(value, Prim::U32, rank)
    }

    /// A number that depends on an enum's discriminant.
    pub(super) fn by_variant(&mut self, value: &Value, prim: Prim, number: impl Fn(i128) -> i128) -> Flow {
        let (tag, Some(nominal)) = (self.id(&value.part(0))?, value.nominal()) else { return self.bug("an enum") };
        let numbers: Vec<i128> = nominal.adt.variants.iter().map(|variant| number(variant.discriminant)).collect();
        if (0..).zip(&numbers).all(|(index, &number)| index == number) {
            return Ok(Value::Scalar(prim, self.cast((Prim::U32, tag), prim)));
        }
        (0..).zip(numbers).try_fold(Value::Unset, |others, (variant, number)| {
            let (this, number) = (
                self.builder.binary_with(BinaryOp::Eq, tag, variant),
                self.literal(crate::tree::Literal::Int(number), prim),
            );
            self.select(this, &number, &others)
        })
    }
}
