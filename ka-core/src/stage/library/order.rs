//! Orders values. The order is built in for primitives, tuples and arrays, and derived or
//! overloaded for the user's types.

use super::caller::Caller;
use super::operators::{by_discriminant, unless_derived};
use super::overloads::Overloads;
use super::slices::plain;
use crate::intrinsic::Order;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::emit::Emitter;
use crate::stage::machine::{Control, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Value};
use crate::syntax::{Comparison, Operator};
use crate::types::{OPTION, ORDERING, REVERSE};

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

/// `partial_cmp` or `cmp`.
pub fn ordering(cx: &mut impl Caller, order: Order, a: Value, b: Value) -> Flow {
    let a = plain(cx, a)?;
    let b = plain(cx, b)?;
    let Relation { less, equal, greater } = relation(cx, order, &a, &b)?;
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

pub fn relation(cx: &mut impl Caller, order: Order, a: &Value, b: &Value) -> Flow<Relation> {
    let a = plain(cx, a.clone())?;
    let b = plain(cx, b.clone())?;
    let operator = operator_of(cx.overloads(), order, &a, &b);
    if let Some(answer) = unless_derived(cx, operator, &[&a, &b])? {
        return Relation::from_ordering(cx.machine(), &answer);
    }
    match (&a, &b) {
        _ if a.nominal().is_some_and(|nominal| nominal.is(&REVERSE)) => relation(cx, order, &b.part(0), &a.part(0)),
        (&Value::Scalar(prim, a), &Value::Scalar(_, b)) => Ok(Relation::of_scalars(cx.emitter(), order, prim, a, b)),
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
    let builder = cx.builder();
    let by_length = Relation {
        less: builder.boolean(a.len() < b.len()),
        equal: builder.boolean(a.len() == b.len()),
        greater: builder.boolean(a.len() > b.len()),
    };
    let yes = builder.boolean(true);
    let no = builder.boolean(false);
    let mut so_far = Relation { less: no, equal: yes, greater: no };
    for (x, y) in a.iter().zip(b) {
        so_far = break_tie(cx, so_far, yes, &|cx| relation(cx, order, x, y))?;
    }
    break_tie(cx, so_far, yes, &|_| Ok(by_length))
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
    let pack = |Relation { less, equal, greater }| Value::tuple([less, equal, greater].map(Value::bool));
    let tied = cx.builder().and(so_far.equal, applies);
    let value = cx.branch(tied, |cx| next(cx).map(pack), |_| Ok(pack(so_far)))?;
    let mut part = |index| cx.machine().id(&value.part(index));
    Ok(Relation { less: part(0)?, equal: part(1)?, greater: part(2)? })
}

/// The position of an enum's variant among the discriminants.
fn rank(machine: &mut Machine, value: &Value) -> Flow {
    let variants = value.nominal().map_or(&[][..], |nominal| nominal.adt.variants);
    let rank = |discriminant| variants.iter().filter(|other| other.discriminant < discriminant).count() as i128;
    by_discriminant(machine, value, Prim::U32, rank)
}
