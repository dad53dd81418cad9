//! Orders values. The order is built in for primitives, tuples and arrays, and derived or
//! overloaded for the user's types.

use std::cmp::Ordering;

use super::caller::Caller;
use super::operators::{comparison_impl, for_values, unless_derived};
use super::overloads::Overloads;
use super::slices::{element, read};
use crate::intrinsic::Order;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::emit::Emitter;
use crate::stage::machine::{Control, Machine, count_up};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Comparison, Operator};
use crate::types::{OPTION, ORDERING, Operands, REVERSE, TypeSite};

/// Which of the three holds. None does where floats are unordered.
#[derive(Clone, Copy)]
pub struct Relation {
    pub less: Id,
    pub equal: Id,
    pub greater: Id,
}

impl Relation {
    /// Reads an `Ordering` or an `Option` of one.
    pub fn from_ordering(machine: &mut Machine, answer: &Value) -> Flow<Self> {
        let mut ordered = machine.builder().boolean(true);
        let mut tag = machine.id(&answer.tag())?;
        if answer.nominal().is_some_and(|nominal| nominal.is(&OPTION)) {
            ordered = machine.builder().non_zero(tag);
            if let Value::Scalar(_, inner) = answer.payload(1).part(0).tag() {
                tag = inner;
            }
        }
        let [less, equal, greater] = [0, 1, 2].map(|variant| {
            let this = machine.builder().binary_with(BinaryOp::Eq, tag, variant);
            machine.builder().and(ordered, this)
        });
        Ok(Self { less, equal, greater })
    }

    fn of_constants(machine: &mut Machine, ordering: Ordering) -> Self {
        let answers = [ordering.is_lt(), ordering.is_eq(), ordering.is_gt()];
        let [less, equal, greater] = answers.map(|holds| machine.builder().boolean(holds));
        Self { less, equal, greater }
    }

    fn pack(self) -> Value {
        Value::tuple([self.less, self.equal, self.greater].map(Value::bool))
    }

    fn unpack(machine: &mut Machine, packed: &Value) -> Flow<Self> {
        let mut part = |index| machine.id(&packed.part(index));
        Ok(Self { less: part(0)?, equal: part(1)?, greater: part(2)? })
    }

    fn of_scalars(emitter: &mut Emitter, order: Order, prim: Prim, a: Id, b: Id) -> Self {
        if order == Order::Total && prim.is_float() {
            let key = if prim == Prim::F32 { Prim::I32 } else { Prim::I64 };
            let [a, b] = [a, b].map(|float| emitter.total_key(float));
            return Self::of_scalars(emitter, order, key, a, b);
        }
        Self {
            less: emitter.compare(Comparison::Lt, prim, a, b),
            equal: emitter.compare(Comparison::Eq, prim, a, b),
            greater: emitter.compare(Comparison::Gt, prim, a, b),
        }
    }
}

/// `partial_cmp` or `cmp`, of two references to these types.
pub fn typed_ordering(cx: &mut impl Caller, order: Order, operands: Operands, a: &Value, b: &Value) -> Flow {
    let operator = match order {
        Order::Ord => Operator::Cmp,
        Order::PartialOrd => Operator::PartialCmp,
        // Both sides have one type, so the values behind any references decide.
        Order::Either | Order::Extrema | Order::Total => return ordering(cx, order, a, b),
    };
    match comparison_impl(cx, operator, operands, [&Place::Temp(a.clone()), &Place::Temp(b.clone())])? {
        Some(callee) => cx.call(callee, vec![a.clone(), b.clone()]),
        None => ordering(cx, order, a, b),
    }
}

/// Refuses a type whose `impl Ord` lacks `#[device]`, since that one may override `min`, `max` and `clamp`.
pub fn require_ord(cx: &mut impl Caller, ty: TypeSite, reference: &Value) -> Flow {
    let place = reference.clone().into_target();
    if let Some(nominal) = cx.machine().cells.nominal(&place)
        && nominal.id == Some(ty.id)
        && !nominal.adt.derived.contains(&Operator::Cmp)
    {
        let value = read(cx, &place)?;
        for_values(cx, Operator::Cmp, &value, &value)?;
    }
    Ok(Value::unit())
}

fn ordering(cx: &mut impl Caller, order: Order, a: &Value, b: &Value) -> Flow {
    let a = ordered_value(cx, a)?;
    let b = ordered_value(cx, b)?;
    let used = match order {
        Order::Extrema if has_ord(cx.overloads(), &a) => Order::Ord,
        Order::Extrema => Order::Either,
        other => other,
    };
    let Relation { less, equal, greater } = relation(cx, used, &a, &b)?;
    let builder = cx.builder();
    let [zero, one, two] = [0, 1, 2].map(|tag| builder.word(tag));
    let not_less = builder.select(greater, two, one);
    let tag = Value::Scalar(Prim::U32, builder.select(less, zero, not_less));
    let parts = [tag, Value::unit(), Value::unit(), Value::unit()];
    let ordering = Value::Aggregate(Head::Enum(ORDERING.nominal(), None), parts.into());
    if matches!(order, Order::Ord | Order::Total) {
        return Ok(ordering);
    }
    let unequal = builder.or(less, greater);
    let ordered = builder.or(unequal, equal);
    let tag = Value::Scalar(Prim::U32, builder.select(ordered, one, zero));
    Ok(Value::Aggregate(Head::Enum(OPTION.nominal(), None), [tag, Value::unit(), Value::tuple([ordering])].into()))
}

/// Whether the host has `Ord` for the type of this value.
fn has_ord(overloads: &Overloads, value: &Value) -> bool {
    let parts_have_it = || value.parts().iter().all(|part| has_ord(overloads, part));
    match (value, value.nominal()) {
        (Value::Scalar(prim, _), _) => !prim.is_float(),
        (_, Some(nominal)) if !nominal.adt.derived.contains(&Operator::Cmp) => {
            let impls = nominal.adt.impls;
            impls.has_ord
                || (impls.has_ord_for_integers && parts_have_it())
                || (impls.is_users && overloads.for_values(Operator::Cmp, value, value).is_some())
        }
        _ => parts_have_it(),
    }
}

pub fn is_slice(place: &Place) -> bool {
    match place {
        Place::Either(choices) => is_slice(&choices[0].place),
        other => matches!(other, Place::Slice { .. }),
    }
}

/// The value behind any references. A slice of unknown length is no value, so one reference to it remains.
pub fn ordered_value(cx: &mut impl Caller, value: &Value) -> Flow {
    let place = cx.machine().peel(Place::Temp(value.clone()))?;
    match place {
        Place::Slice { len, .. } if cx.builder().known(len).is_some() => read(cx, &place),
        _ if is_slice(&place) => Ok(place.borrow()),
        _ => read(cx, &place),
    }
}

pub fn relation(cx: &mut impl Caller, order: Order, a: &Value, b: &Value) -> Flow<Relation> {
    let a = ordered_value(cx, a)?;
    let b = ordered_value(cx, b)?;
    let operator = operator_of(cx.overloads(), order, &a, &b);
    if let Some(answer) = unless_derived(cx, operator, &[&a, &b])? {
        return Relation::from_ordering(cx.machine(), &answer);
    }
    match (&a, &b) {
        _ if a.nominal().is_some_and(|nominal| nominal.is(&REVERSE)) => relation(cx, order, &b.part(0), &a.part(0)),
        (&Value::Scalar(prim, a), &Value::Scalar(_, b)) => Ok(Relation::of_scalars(cx.emitter(), order, prim, a, b)),
        (Value::Aggregate(Head::Wide(_), _), _) => {
            let mut holds = |comparison| cx.emitter().compare_numbers(comparison, &a, &b);
            Ok(Relation {
                less: holds(Comparison::Lt)?,
                equal: holds(Comparison::Eq)?,
                greater: holds(Comparison::Gt)?,
            })
        }
        (Value::Text(a), Value::Text(b)) => {
            let order = cx.emitter().text(a.as_deref())?.cmp(cx.emitter().text(b.as_deref())?);
            Ok(Relation::of_constants(cx.machine(), order))
        }
        (Value::Ref(_), _) | (_, Value::Ref(_)) => of_slices(cx, order, &a.into_target(), &b.into_target()),
        (Value::Aggregate(Head::Enum(..), _), _) => of_enums(cx, order, &a, &b),
        _ => lexicographic(cx, order, a.parts(), b.parts()),
    }
}

/// The trait that gives an order to these values.
fn operator_of(overloads: &Overloads, order: Order, a: &Value, b: &Value) -> Operator {
    let exists = |operator| {
        a.nominal().is_none_or(|nominal| nominal.adt.derived.contains(&operator))
            || overloads.for_values(operator, a, b).is_some()
    };
    match order {
        Order::Ord => Operator::Cmp,
        Order::Total if exists(Operator::Cmp) => Operator::Cmp,
        Order::Either if !exists(Operator::PartialCmp) && exists(Operator::Cmp) => Operator::Cmp,
        _ => Operator::PartialCmp,
    }
}

fn lexicographic(cx: &mut impl Caller, order: Order, a: &[Value], b: &[Value]) -> Flow<Relation> {
    let by_length = Relation::of_constants(cx.machine(), a.len().cmp(&b.len()));
    let yes = cx.builder().boolean(true);
    let mut so_far = Relation::of_constants(cx.machine(), Ordering::Equal);
    for (x, y) in a.iter().zip(b) {
        so_far = break_tie(cx, so_far, yes, &|cx| relation(cx, order, x, y))?;
    }
    break_tie(cx, so_far, yes, &|_| Ok(by_length))
}

fn of_slices(cx: &mut impl Caller, order: Order, a: &Place, b: &Place) -> Flow<Relation> {
    let len_a = cx.machine().len(a)?;
    let len_b = cx.machine().len(b)?;
    let common = cx.builder().binary(BinaryOp::UMin, len_a, len_b);
    let by_elements = cx.scoped(|cx| {
        let tie = Relation::of_constants(cx.machine(), Ordering::Equal);
        let answer = cx.machine().cells.push(tie.pack(), None);
        count_up(cx, common, &mut |cx, index, exit| {
            let x = element(cx, a, index)?.borrow();
            let y = element(cx, b, index)?.borrow();
            let here = relation(cx, order, &x, &y)?;
            cx.machine().write_direct(&answer, here.pack())?;
            cx.jump_unless(here.equal, exit)
        })?;
        read(cx, &answer)
    })?;
    let by_elements = Relation::unpack(cx.machine(), &by_elements)?;
    let by_length = Relation::of_scalars(cx.emitter(), order, Prim::Usize, len_a, len_b);
    let yes = cx.builder().boolean(true);
    break_tie(cx, by_elements, yes, &|_| Ok(by_length))
}

fn of_enums(cx: &mut impl Caller, order: Order, a: &Value, b: &Value) -> Flow<Relation> {
    let rank_a = rank(cx.machine(), a)?;
    let rank_b = rank(cx.machine(), b)?;
    let mut so_far = relation(cx, order, &rank_a, &rank_b)?;
    let tag = cx.machine().id(&a.tag())?;
    for (variant, x, y) in common_payloads(a, b) {
        let this = cx.builder().binary_with(BinaryOp::Eq, tag, variant);
        so_far = break_tie(cx, so_far, this, &|cx| relation(cx, order, x, y))?;
    }
    Ok(so_far)
}

/// The index of each variant whose fields both enums may have, and those fields.
pub fn common_payloads<'a>(a: &'a Value, b: &'a Value) -> impl Iterator<Item = (u64, &'a Value, &'a Value)> {
    let all = (0..).zip(a.payloads()).zip(b.payloads()).map(|((variant, x), y)| (variant, x, y));
    all.filter(|(_, x, y)| !x.parts().is_empty() && !y.parts().is_empty())
}

/// Where `so_far` is a tie and `applies` holds, `next` decides.
fn break_tie<C: Control>(
    cx: &mut C,
    so_far: Relation,
    applies: Id,
    next: &dyn Fn(&mut C) -> Flow<Relation>,
) -> Flow<Relation> {
    let tied = cx.builder().and(so_far.equal, applies);
    let value = cx.branch(tied, |cx| next(cx).map(Relation::pack), |_| Ok(so_far.pack()))?;
    Relation::unpack(cx.machine(), &value)
}

/// The position of an enum's variant among the discriminants.
fn rank(machine: &mut Machine, value: &Value) -> Flow {
    let variants = value.nominal().map_or(&[][..], |nominal| nominal.adt.variants);
    let is_unsigned = value.nominal().is_some_and(|nominal| nominal.adt.impls.repr == Prim::U128);
    let key = |discriminant: i128| if is_unsigned { discriminant ^ i128::MIN } else { discriminant };
    let rank =
        |discriminant| variants.iter().filter(|other| key(other.discriminant) < key(discriminant)).count() as i128;
    machine.by_discriminant(value, Prim::U32, rank)
}
