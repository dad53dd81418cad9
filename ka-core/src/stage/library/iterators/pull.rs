//! Takes items from iterators, in the order and with the effects that `core`'s have.

use super::elements::into_iter;
use super::exits::{Exits, optional, unwrap_or_jump};
use super::kinds::{
    adapter, can_seek, forwards_nth, has_own_nth, is, is_bounded_range, is_marked_fused, is_pure, is_random_access,
    is_seekable, is_zero, may_stall,
};
use super::length::{self, has_items, saturating_sub};
use super::nth::{note_begun, step_by_nth};
use super::seek::{discard, stride, trim};
use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Id};
use crate::stage::library::caller::Caller;
use crate::stage::library::overloads::missing_overload;
use crate::stage::library::slices::{element, read};
use crate::stage::machine::{DestinationId, End, Unpacked, repeat};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};
use crate::syntax::Operator;
use crate::types::{RANGE, RANGE_FROM};

/// `next` or `next_back`.
pub fn next(cx: &mut impl Caller, iterator: &Place, from: End) -> Flow {
    optional(cx, |cx, done| advance(cx, iterator, from, done))
}

/// `next`, for the `skip` that stands for a call of `nth`.
pub fn nth(cx: &mut impl Caller, skip: &Place) -> Flow {
    let by_nth = Some(cx.builder().boolean(true));
    optional(cx, |cx, done| persist(cx, skip, End::Front, Exits { by_nth, ..Exits::of_next(done) }))
}

/// The next item. Jumps to `done` if there is none.
pub fn advance(cx: &mut impl Caller, iterator: &Place, from: End, done: DestinationId) -> Flow {
    persist(cx, iterator, from, Exits::of_next(done))
}

/// Steps until there is an item or the end.
fn persist(cx: &mut impl Caller, iterator: &Place, from: End, exits: Exits) -> Flow {
    let machine = cx.machine();
    if !machine.cells.peek(iterator).is_some_and(|value| may_stall(machine, &value, from)) {
        return step(cx, iterator, from, exits);
    }
    repeat(cx, &mut |cx, inner| {
        let item = step(cx, iterator, from, Exits { again: Some(inner.on_continue), ..exits })?;
        Err(cx.machine().jump(inner.on_break, item))
    })
}

/// The call of `next` that ends a `for` loop whose items have all been taken. It can still have effects.
pub fn finish(cx: &mut impl Caller, iterator: &Place) -> Flow {
    if cx.machine().cells.peek(iterator).is_some_and(|value| is_pure(&value)) {
        return Ok(Value::unit());
    }
    cx.block(|cx, done| advance(cx, iterator, End::Front, done).map(|_| Value::unit()))
}

/// One attempt to get an item.
fn step<C: Caller>(cx: &mut C, iterator: &Place, from: End, exits: Exits) -> Flow {
    let iterator = cx.machine().unpack(iterator)?;
    let Some((adapter, values)) = adapter(&iterator.value) else { return step_nominal(cx, &iterator, from, exits) };
    let [inner, second, third] = &iterator.fields;
    let by_nth = exits.by_nth.filter(|_| forwards_nth(adapter, from));
    let by_fold = adapter == Adapter::Folded || (exits.by_fold && adapter != Adapter::Zip);
    let exits = Exits { by_nth, by_fold, ..exits };
    match adapter {
        Adapter::Elements => {
            let index = step(cx, inner, from, exits)?;
            let index = cx.machine().id(&index)?;
            let slice = cx.machine().deref(second)?;
            let element = element(cx, &slice, index)?;
            if is_zero(cx.builder(), &values[2]) { Ok(element.borrow()) } else { read(cx, &element) }
        }
        Adapter::Project | Adapter::Map | Adapter::Inspect => {
            let item = step(cx, inner, from, exits)?;
            cx.invoke(second.clone(), vec![item])
        }
        Adapter::FilterMap | Adapter::MapWhile => {
            let item = step(cx, inner, from, exits)?;
            let mapped = cx.invoke(second.clone(), vec![item])?;
            let on_none = exits.again.filter(|_| adapter == Adapter::FilterMap).unwrap_or(exits.done);
            unwrap_or_jump(cx.machine(), mapped, on_none)
        }
        Adapter::TakeWhile => {
            exits.end_if_set(cx.machine(), third)?;
            let item = step(cx, inner, from, exits)?;
            let passes = cx.invoke(second.clone(), vec![Place::Temp(item.clone()).borrow()])?;
            let passes = cx.machine().id(&passes)?;
            cx.branch(passes, |_| Ok(item), |cx| exits.end_for_good(cx.machine(), third))
        }
        Adapter::Enumerate => {
            let item = step(cx, inner, from, exits)?;
            let mut index = cx.machine().id(&values[1])?;
            if from == End::Back {
                let before = length::exact(cx.machine(), inner)?;
                index = cx.builder().binary(BinaryOp::Add, index, before);
            } else {
                length::count_past(cx.machine(), &iterator, index)?;
            }
            Ok(Value::tuple([Value::size(index), item]))
        }
        Adapter::Folded => step(cx, inner, from, exits),
        Adapter::Rev => step(cx, inner, from.opposite(), exits),
        Adapter::Fuse if is_marked_fused(cx.machine(), &values[0]) => step(cx, inner, from, exits),
        Adapter::Fuse => step_fused(cx, inner, second, from, exits),
        Adapter::Take => step_take(cx, &iterator, from, exits),
        Adapter::Skip | Adapter::StepBy if from == End::Front => step_past_owed(cx, &iterator, exits),
        Adapter::Skip => {
            let len = length::exact(cx.machine(), &iterator.place)?;
            let any = cx.builder().non_zero(len);
            cx.jump_unless(any, exits.done)?;
            step(cx, inner, from, exits)
        }
        Adapter::StepBy => step_by_backwards(cx, &iterator, exits),
        Adapter::Zip if from == End::Front => step_zip(cx, &iterator, exits),
        Adapter::Zip => step_zip_backwards(cx, &iterator, exits),
        Adapter::Chain => step_chain(cx, &iterator, from, exits),
        Adapter::Flatten => step_flatten(cx, &iterator, from, exits),
        Adapter::Peekable => step_peekable(cx, &iterator, from, exits),
    }
}

/// Steps a range, or one of the user's own iterators.
fn step_nominal(cx: &mut impl Caller, iterator: &Unpacked, from: End, exits: Exits) -> Flow {
    let Some(nominal) = iterator.value.nominal() else { return cx.emitter().bug("an iterator") };
    // The `nth` of an empty `a..b` moves its own end to the other one.
    if let Some(by_nth) = exits.by_nth.filter(|_| is(&iterator.value, &RANGE)) {
        let near = usize::from(from == End::Back);
        let any = cx.machine().range_has_items(&iterator.value)?;
        let is_empty = cx.builder().not(any);
        let closes = cx.builder().and(is_empty, by_nth);
        cx.when(closes, |cx| {
            cx.machine().write_direct(&iterator.fields[near], iterator.value.part(1 - near))?;
            exits.end(cx.machine())
        })?;
    }
    if is_bounded_range(&iterator.value) || is(&iterator.value, &RANGE_FROM) {
        return cx.machine().advance_range(iterator, from, exits.done);
    }
    let operator = if from == End::Front { Operator::Next } else { Operator::NextBack };
    let found = cx.overloads().for_values(operator, &iterator.value, &iterator.value);
    let Some(callee) = found else { return missing_overload(cx.emitter(), operator, Some(nominal)) };
    let next = cx.call(callee, vec![iterator.place.clone().borrow()])?;
    unwrap_or_jump(cx.machine(), next, exits.done)
}

/// Steps a source that is never asked again after its first `None`.
fn step_fused<C: Caller>(cx: &mut C, source: &Place, has_ended: &Place, from: End, exits: Exits) -> Flow {
    if cx.machine().cells.peek(source).is_some_and(|source| is_pure(&source)) {
        return step(cx, source, from, exits);
    }
    exits.end_if_set(cx.machine(), has_ended)?;
    exits.or_else(cx, |cx, exits| step(cx, source, from, exits), |cx| exits.end_for_good(cx.machine(), has_ended))
}

fn step_take<C: Caller>(cx: &mut C, iterator: &Unpacked, from: End, exits: Exits) -> Flow {
    let Unpacked { value, fields: [inner, count, _], .. } = iterator;
    let left = cx.machine().id(&value.part(1))?;
    let mut goes_on = cx.builder().non_zero(left);
    // `core`'s `nth_back` empties the source even if there is nothing left to take.
    if let (End::Back, Some(by_nth)) = (from, exits.by_nth) {
        goes_on = cx.builder().or(goes_on, by_nth);
    }
    cx.jump_unless(goes_on, exits.done)?;
    let mut is_excess = cx.builder().boolean(false);
    if from == End::Back && can_seek(cx.machine(), &value.part(0)) {
        trim(cx.machine(), inner, left)?;
    } else if from == End::Back {
        let len = length::exact(cx.machine(), inner)?;
        is_excess = cx.builder().binary(BinaryOp::ULt, left, len);
    }
    if !may_stall(cx.machine(), value, from) {
        cx.machine().step(count, BinaryOp::Sub)?;
        return step(cx, inner, from, exits);
    }
    // An item and a `None` count, and a stall does not.
    let item = exits.or_else(
        cx,
        |cx, exits| step(cx, inner, from, exits),
        |cx| cx.machine().step(count, BinaryOp::Sub).and_then(|_| exits.end(cx.machine())),
    )?;
    exits.stall_if(cx.machine(), is_excess)?;
    cx.machine().step(count, BinaryOp::Sub).map(|_| item)
}

/// Steps a `skip` or a `step_by`. Both first drop the items that they owe, and a `None` cancels that debt.
fn step_past_owed<C: Caller>(cx: &mut C, iterator: &Unpacked, exits: Exits) -> Flow {
    let Unpacked { value, fields: [inner, debt, _], .. } = iterator;
    if has_own_nth(cx.machine(), &value.part(0)) {
        return step_by_nth(cx, advance, iterator, exits);
    }
    note_begun(cx, &iterator.place)?;
    let owed = cx.machine().id(&value.part(1))?;
    let gap = match value.part(2) {
        Value::Scalar(_, step) => cx.builder().binary_with(BinaryOp::Sub, step, 1),
        _ => cx.emitter().size(0),
    };
    // Where nobody can tell, dropping the gap at once leaves a plain counted loop.
    if is_seekable(&value.part(0)) {
        let item = step(cx, inner, End::Front, Exits::of_next(exits.done))?;
        return stride(cx.machine(), inner, gap).map(|()| item);
    }
    let renew = |cx: &mut C| cx.machine().write_direct(debt, Value::size(gap));
    let owes = cx.builder().non_zero(owed);
    let by_nth = Some(match exits.by_nth {
        // The `next` of a `step_by` is always an `nth` of its source.
        None if value.parts().len() > 2 && !exits.by_fold => cx.builder().boolean(true),
        None => owes,
        Some(by_nth) => cx.builder().or(by_nth, owes),
    });
    if can_seek(cx.machine(), &value.part(0)) {
        discard(cx.machine(), inner, owed, End::Front)?;
        renew(cx)?;
        return step(cx, inner, End::Front, Exits { by_nth, ..exits });
    }
    let item = exits.or_else(
        cx,
        |cx, exits| step(cx, inner, End::Front, Exits { by_nth, ..exits }),
        |cx| renew(cx).and_then(|()| exits.end(cx.machine())),
    )?;
    cx.when(owes, |cx| cx.machine().step(debt, BinaryOp::Sub).and_then(|_| exits.stall(cx.machine())))?;
    renew(cx).map(|()| item)
}

fn step_by_backwards(cx: &mut impl Caller, iterator: &Unpacked, exits: Exits) -> Flow {
    let Unpacked { value, fields: [inner, ..], .. } = iterator;
    let owed = cx.machine().id(&value.part(1))?;
    let stride = cx.machine().id(&value.part(2))?;
    let len = length::exact(cx.machine(), inner)?;
    let builder = cx.builder();
    let reachable = saturating_sub(builder, len, owed);
    let any = builder.non_zero(reachable);
    let last = builder.binary_with(BinaryOp::Sub, reachable, 1);
    let stride = builder.binary_with(BinaryOp::UMax, stride, 1);
    let after_last = builder.binary(BinaryOp::URem, last, stride);
    let excess = builder.select(any, after_last, len);
    if can_seek(cx.machine(), &value.part(0)) {
        discard(cx.machine(), inner, excess, End::Back)?;
        return step(cx, inner, End::Back, exits);
    }
    let item = step(cx, inner, End::Back, exits)?;
    let is_excess = cx.builder().non_zero(excess);
    exits.stall_if(cx.machine(), is_excess).map(|()| item)
}

fn step_zip(cx: &mut impl Caller, iterator: &Unpacked, exits: Exits) -> Flow {
    let Unpacked { value, fields: [a, b, _], .. } = iterator;
    if !is_zero(cx.builder(), &value.part(2)) {
        // The steps below would end it too, so only what would run the user's code first is checked.
        let shows = [
            may_stall(cx.machine(), &value.part(0), End::Front),
            may_stall(cx.machine(), &value.part(1), End::Front) || !is_pure(&value.part(0)),
        ];
        for side in (0..2).filter(|&side| shows[side]) {
            let any = has_items(cx.machine(), &value.part(side))?;
            cx.jump_unless(any, exits.done)?;
        }
    }
    // A stall of the second would lose the item of the first, so the second gets a loop of its own.
    Ok(Value::tuple([step(cx, a, End::Front, exits)?, advance(cx, b, End::Front, exits.done)?]))
}

/// The longer side first drops the items that have no partner.
fn step_zip_backwards<C: Caller>(cx: &mut C, iterator: &Unpacked, exits: Exits) -> Flow {
    let Unpacked { value, fields: [a, b, _], .. } = iterator;
    let len_a = length::exact(cx.machine(), a)?;
    let len_b = length::exact(cx.machine(), b)?;
    // If `core` reaches the items by index, it drops none once there are no pairs.
    if is_random_access(cx.builder(), value) && !is_pure(value) {
        let pairs = cx.builder().binary(BinaryOp::UMin, len_a, len_b);
        let any = cx.builder().non_zero(pairs);
        cx.jump_unless(any, exits.done)?;
    }
    let mut is_longer = |index: usize, side: &Place, own: Id, other: Id| {
        if can_seek(cx.machine(), &value.part(index)) {
            return trim(cx.machine(), side, other).map(|()| cx.builder().boolean(false));
        }
        Ok(cx.builder().binary(BinaryOp::ULt, other, own))
    };
    let a_is_longer = is_longer(0, a, len_a, len_b)?;
    let b_is_longer = is_longer(1, b, len_b, len_a)?;
    let first = cx.branch(b_is_longer, |_| Ok(Value::Unset), |cx| step(cx, a, End::Back, exits))?;
    exits.stall_if(cx.machine(), a_is_longer)?;
    let second = advance(cx, b, End::Back, exits.done)?;
    exits.stall_if(cx.machine(), b_is_longer)?;
    Ok(Value::tuple([first, second]))
}

/// As in `core`, only the side that an end starts with is fused by it.
fn step_chain<C: Caller>(cx: &mut C, iterator: &Unpacked, from: End, exits: Exits) -> Flow {
    let near = usize::from(from == End::Back);
    let far = 1 - near;
    let near_has_ended = cx.machine().field(&iterator.fields[2], None, near)?;
    let far_has_ended = cx.machine().field(&iterator.fields[2], None, far)?;
    exits.or_else(
        cx,
        |cx, exits| step_fused(cx, &iterator.fields[near], &near_has_ended, from, exits),
        |cx| exits.end_if_set(cx.machine(), &far_has_ended).and_then(|()| step(cx, &iterator.fields[far], from, exits)),
    )
}

fn step_flatten<C: Caller>(cx: &mut C, iterator: &Unpacked, from: End, exits: Exits) -> Flow {
    let [outer, front, back] = &iterator.fields;
    let [near, far] = if from == End::Front { [front, back] } else { [back, front] };
    let none = cx.emitter().option(None);
    let is_empty = cx.machine().is_variant(near, 0)?;
    cx.when(is_empty, |cx| {
        let inner = exits.or_else(
            cx,
            |cx, exits| step(cx, outer, from, exits).and_then(|item| into_iter(cx, item, None)),
            // What the other end has begun is all that is left.
            |cx| {
                let begun = cx.machine().read_direct(far)?;
                cx.machine().write_direct(far, none.clone())?;
                unwrap_or_jump(cx.machine(), begun, exits.done)
            },
        )?;
        let some = cx.emitter().option(Some(inner));
        cx.machine().write_direct(near, some)
    })?;
    let inner = cx.machine().field(near, Some(1), 0)?;
    exits.or_else(
        cx,
        |cx, exits| step(cx, &inner, from, exits),
        |cx| cx.machine().write_direct(near, none).and_then(|()| exits.stall(cx.machine())),
    )
}

fn step_peekable<C: Caller>(cx: &mut C, iterator: &Unpacked, from: End, exits: Exits) -> Flow {
    let Unpacked { value, fields: [inner, slot, _], .. } = iterator;
    let has_peeked = cx.machine().is_variant(slot, 1)?;
    let peeked = value.part(1).payload(1).part(0);
    let none = cx.emitter().option(None);
    if from == End::Front {
        cx.machine().write_direct(slot, none)?;
        return cx.branch(
            has_peeked,
            |cx| unwrap_or_jump(cx.machine(), peeked, exits.done),
            |cx| step(cx, inner, from, exits),
        );
    }
    let held = cx.branch(has_peeked, |cx| unwrap_or_jump(cx.machine(), peeked, exits.done), |_| Ok(Value::Unset))?;
    exits.or_else(
        cx,
        |cx, exits| step(cx, inner, from, exits),
        |cx| {
            cx.jump_unless(has_peeked, exits.done)?;
            let ended = cx.emitter().option(Some(none));
            cx.machine().write_direct(slot, ended).map(|()| held)
        },
    )
}
