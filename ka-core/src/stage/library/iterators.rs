//! Iterators. Asking one for an item either gives it or jumps away, so a chain of adapters becomes
//! one plain loop with no `Option` in it.

use super::caller::Caller;
use super::length;
use super::overloads::missing_overload;
use super::slices::{element, read};
use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Id};
use crate::stage::machine::{Control, DestinationId, End, Machine, Unpacked, count_up};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::Operator;
use crate::types::{OPTION, RANGE, RANGE_FROM, RANGE_INCLUSIVE};

/// `into_iter`
pub fn into_iter(machine: &mut Machine, iterable: Value) -> Flow {
    let place = machine.peel(Place::Temp(iterable.clone()))?;
    let by_value = !matches!(iterable, Value::Ref(_));
    match machine.cells.nominal(&place) {
        // An option is an array of one item, or of one reference, with a length of zero or one.
        Some(nominal) if nominal.is(&OPTION) => {
            let some = machine.is_variant(&place, 1)?;
            let item = machine.field(&place, Some(1), 0)?;
            let item = if by_value { machine.read_direct(&item)? } else { item.borrow() };
            let len = machine.emitter.resize_to_size(some);
            Ok(elements(machine, Place::Temp(Value::array([item])), len, true))
        }
        None if !matches!(machine.cells.peek(&place), Some(Value::Aggregate(Head::Iterator(_), _))) => {
            let len = machine.len(&place)?;
            Ok(elements(machine, place, len, by_value))
        }
        _ => Ok(iterable),
    }
}

fn elements(machine: &mut Machine, slice: Place, len: Id, by_value: bool) -> Value {
    let parts = [machine.indices_below(len), slice.borrow(), machine.emitter.bool(by_value)];
    Value::Aggregate(Head::Iterator(Adapter::Elements), parts.into())
}

/// `next` or `next_back`.
pub(super) fn next(cx: &mut impl Caller, iterator: &Place, from: End) -> Flow {
    cx.block(|cx, end| {
        cx.block(|cx, done| {
            let item = advance(cx, iterator, from, done)?;
            let some = cx.emitter().option(Some(item));
            Err(cx.machine().jump(end, some))
        })?;
        Ok(cx.emitter().option(None))
    })
}

/// The next item. Jumps to `done` if there is none.
pub fn advance(cx: &mut impl Caller, iterator: &Place, from: End, done: DestinationId) -> Flow {
    let iterator = cx.machine().unpack(iterator)?;
    let Value::Aggregate(Head::Iterator(adapter), _) = iterator.value else {
        return advance_nominal(cx, iterator, from, done);
    };
    let Unpacked { value, fields, .. } = &iterator;
    match (adapter, fields) {
        (Adapter::Elements, [indices, slice, _]) => {
            let index = advance(cx, indices, from, done)?;
            let index = cx.machine().id(&index)?;
            let slice = cx.machine().deref(slice)?;
            let element = element(cx, &slice, index)?;
            let by_value = cx.machine().id(&value.part(2))?;
            if cx.builder().known(by_value) == Some(1) { read(cx, &element) } else { Ok(element.borrow()) }
        }
        (Adapter::Map, [inner, function, _]) => {
            let item = advance(cx, inner, from, done)?;
            cx.invoke(function.clone(), vec![item])
        }
        (Adapter::Rev, [inner, ..]) => advance(cx, inner, from.opposite(), done),
        (Adapter::Zip, [a, b, _]) => {
            if from == End::Back {
                let len_a = length::exact(cx.machine(), a)?;
                let len_b = length::exact(cx.machine(), b)?;
                trim(cx, a, len_b)?;
                trim(cx, b, len_a)?;
            }
            Ok(Value::tuple([advance(cx, a, from, done)?, advance(cx, b, from, done)?]))
        }
        (Adapter::Enumerate, [inner, count, _]) => {
            let item = advance(cx, inner, from, done)?;
            let mut index = cx.machine().id(&value.part(1))?;
            if from == End::Back {
                let before = length::exact(cx.machine(), inner)?;
                index = cx.builder().binary(BinaryOp::Add, index, before);
            } else {
                cx.machine().step(count, BinaryOp::Add)?;
            }
            Ok(Value::tuple([Value::size(index), item]))
        }
        (Adapter::Take, [inner, count, _]) => {
            let left = cx.machine().id(&value.part(1))?;
            let any = cx.builder().non_zero(left);
            cx.jump_unless(any, done)?;
            if from == End::Back {
                trim(cx, inner, left)?;
            }
            cx.machine().step(count, BinaryOp::Sub)?;
            advance(cx, inner, from, done)
        }
        (Adapter::StepBy, _) => advance_step_by(cx, &iterator, from, done),
        (Adapter::Generator, [function, ..]) => {
            let from_back = cx.emitter().bool(from == End::Back);
            let next = cx.invoke(function.clone(), vec![from_back])?;
            unwrap_or_jump(cx.machine(), next, done)
        }
    }
}

fn unwrap_or_jump(machine: &mut Machine, option: Value, done: DestinationId) -> Flow {
    let some = machine.is_variant(&Place::Temp(option.clone()), 1)?;
    machine.jump_unless(some, done)?;
    Ok(option.payload(1).part(0))
}

/// Advances a range, or one of the user's own iterators.
fn advance_nominal(cx: &mut impl Caller, iterator: Unpacked, from: End, done: DestinationId) -> Flow {
    let Some(nominal) = iterator.value.nominal() else { return cx.emitter().bug("an iterator") };
    if [&RANGE, &RANGE_INCLUSIVE, &RANGE_FROM].into_iter().any(|range| nominal.is(range)) {
        return cx.machine().advance_range(&iterator, from, done);
    }
    let found = cx.overloads().for_values(Operator::Next, &iterator.value, &iterator.value);
    let Some(callee) = found.filter(|_| from == End::Front) else {
        return missing_overload(cx.emitter(), Operator::Next, Some(nominal));
    };
    let next = cx.call(callee, vec![iterator.place.borrow()])?;
    unwrap_or_jump(cx.machine(), next, done)
}

fn advance_step_by(cx: &mut impl Caller, iterator: &Unpacked, from: End, done: DestinationId) -> Flow {
    let Unpacked { value, fields: [inner, _, owes], .. } = iterator;
    let step = cx.machine().id(&value.part(1))?;
    let owing = cx.machine().id(&value.part(2))?;
    let gap = cx.builder().binary_with(BinaryOp::Sub, step, 1);
    cx.when(owing, |cx| discard(cx, inner, gap, End::Front))?;
    if from == End::Back {
        let len = length::exact(cx.machine(), inner)?;
        let last = cx.builder().binary_with(BinaryOp::Sub, len, 1);
        let step = cx.builder().binary_with(BinaryOp::UMax, step, 1);
        let excess = cx.builder().binary(BinaryOp::URem, last, step);
        discard(cx, inner, excess, End::Back)?;
    }
    // Skipping early is only invisible where it runs none of the user's code.
    let eager = length::is_pure(&value.part(0));
    let owing = cx.emitter().bool(from == End::Front && !eager);
    cx.machine().write_direct(owes, owing)?;
    let item = advance(cx, inner, from, done)?;
    if from == End::Front && eager {
        discard(cx, inner, gap, End::Front)?;
    }
    Ok(item)
}

/// Drops items from the back until at most `len` are left.
fn trim(cx: &mut impl Caller, iterator: &Place, len: Id) -> Flow<()> {
    let now = length::exact(cx.machine(), iterator)?;
    let kept = cx.builder().binary(BinaryOp::UMin, now, len);
    let excess = cx.builder().binary(BinaryOp::Sub, now, kept);
    discard(cx, iterator, excess, End::Back)
}

/// Drops up to `count` items.
pub(super) fn discard(cx: &mut impl Caller, iterator: &Place, count: Id, from: End) -> Flow<()> {
    let iterator = cx.machine().unpack(iterator)?;
    let [inner, ..] = &iterator.fields;
    match iterator.value {
        _ if !length::is_pure(&iterator.value) => {
            count_up(cx, count, &mut |cx, _, exit| advance(cx, &iterator.place, from, exit).map(drop))
        }
        Value::Aggregate(Head::Iterator(Adapter::Rev), _) => discard(cx, inner, count, from.opposite()),
        Value::Aggregate(Head::Iterator(_), _) => discard(cx, inner, count, from),
        _ => cx.machine().discard_from_range(&iterator, count, from),
    }
}
