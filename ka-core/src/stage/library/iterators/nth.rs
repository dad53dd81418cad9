//! `nth` as `core`'s adapters hand it down in one piece. They count the items that were asked for,
//! and not those that came, which shows if the source goes on after a `None`.

use super::exits::{Exits, unwrap_or_jump};
use super::kinds::{adapter, has_own_nth};
use super::length::{count_on, count_past, saturating_sub};
use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Builder, Id};
use crate::stage::library::caller::Caller;
use crate::stage::machine::{DestinationId, End, Unpacked, count_up};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};

/// Gives the next item of a source that has no `nth` of its own, or jumps to the destination.
type Advance<C> = fn(&mut C, &Place, End, DestinationId) -> Flow;

/// The next item of a `skip` or `step_by` whose source has an `nth` of its own.
pub fn step_by_nth<C: Caller>(cx: &mut C, advance: Advance<C>, iterator: &Unpacked, exits: Exits) -> Flow {
    let zero = cx.emitter().size(0);
    if !exits.by_fold || iterator.value.parts().len() > 2 {
        return nth(cx, advance, &iterator.place, zero, exits.done);
    }
    // A folded `skip` drops what it owes in a call of its own.
    let [inner, debt, _] = &iterator.fields;
    let owed = cx.machine().id(&iterator.value.part(1))?;
    cx.machine().write_direct(debt, Value::size(zero))?;
    let owes = cx.builder().non_zero(owed);
    let last = cx.builder().binary_with(BinaryOp::Sub, owed, 1);
    after_prelude(cx, advance, inner, Prelude { runs: owes, index: last, must_succeed: true }, zero, exits.done)
}

/// The item after `index` others. Jumps to `done` if there is none.
fn nth<C: Caller>(cx: &mut C, advance: Advance<C>, iterator: &Place, index: Id, done: DestinationId) -> Flow {
    let unpacked = cx.machine().unpack(iterator)?;
    let Unpacked { place, value, fields: [inner, second, _] } = &unpacked;
    let Some((adapter, fields)) = adapter(value).filter(|_| has_own_nth(cx.machine(), value)) else {
        return one_by_one(cx, advance, place, index, done);
    };
    let exits = Exits::of_next(done);
    let zero = cx.emitter().size(0);
    match adapter {
        Adapter::Take => {
            let left = cx.machine().id(&fields[1])?;
            let any = cx.builder().non_zero(left);
            cx.jump_unless(any, done)?;
            let last = cx.builder().binary_with(BinaryOp::Sub, left, 1);
            let reached = cx.builder().binary(BinaryOp::UMin, index, last);
            let rest = cx.builder().binary(BinaryOp::Sub, last, reached);
            cx.machine().write_direct(second, Value::size(rest))?;
            let item = nth(cx, advance, inner, reached, done)?;
            let is_inside = cx.builder().binary(BinaryOp::ULt, index, left);
            cx.jump_unless(is_inside, done).map(|()| item)
        }
        Adapter::Enumerate => {
            let item = nth(cx, advance, inner, index, done)?;
            let count = cx.machine().id(&fields[1])?;
            let position = count_on(cx.machine(), &fields[0], count, index)?;
            let reached = cx.machine().id(&position)?;
            count_past(cx.machine(), &unpacked, reached).map(|()| Value::tuple([position, item]))
        }
        Adapter::Skip => {
            let owed = cx.machine().id(&fields[1])?;
            cx.machine().write_direct(second, Value::size(zero))?;
            let index = saturating_add(cx.builder(), owed, index);
            nth(cx, advance, inner, index, done)
        }
        Adapter::StepBy => nth_of_step_by(cx, advance, place, index, done),
        Adapter::Project => nth(cx, advance, inner, index, done).and_then(|item| cx.invoke(second.clone(), vec![item])),
        Adapter::Fuse => {
            exits.end_if_set(cx.machine(), second)?;
            exits.or_else(
                cx,
                |cx, exits| nth(cx, advance, inner, index, exits.done),
                |cx| exits.end_for_good(cx.machine(), second),
            )
        }
        Adapter::Peekable => {
            let has_peeked = cx.machine().is_variant(second, 1)?;
            let none = cx.emitter().option(None);
            cx.machine().write_direct(second, none)?;
            let peeked = fields[1].payload(1).part(0);
            let held = cx.branch(has_peeked, |cx| unwrap_or_jump(cx.machine(), peeked, done), |_| Ok(Value::Unset))?;
            let passed = cx.emitter().resize_to_size(has_peeked);
            let is_held = cx.builder().binary(BinaryOp::ULt, index, passed);
            let rest = saturating_sub(cx.builder(), index, passed);
            cx.branch(is_held, |_| Ok(held), |cx| nth(cx, advance, inner, rest, done))
        }
        _ => cx.emitter().bug("an adapter with an `nth` of its own"),
    }
}

/// If its first item is not the one that is asked for, `core` drops it without looking whether there is one.
fn nth_of_step_by<C: Caller>(
    cx: &mut C,
    advance: Advance<C>,
    iterator: &Place,
    index: Id,
    done: DestinationId,
) -> Flow {
    let Unpacked { value, fields: [inner, debt, _], .. } = cx.machine().unpack(iterator)?;
    let stride = cx.machine().id(&value.part(2))?;
    let has_begun = cx.machine().id(&value.part(3))?;
    let zero = cx.emitter().size(0);
    let builder = cx.builder();
    let stride = builder.binary_with(BinaryOp::UMax, stride, 1);
    let gap = builder.binary_with(BinaryOp::Sub, stride, 1);
    let is_fresh = builder.not(has_begun);
    let drops = builder.non_zero(index);
    let drops_first = builder.and(is_fresh, drops);
    let before = builder.binary_with(BinaryOp::Sub, index, 1);
    let strides = builder.select(drops_first, before, index);
    let max = largest(builder, stride);
    let most = builder.binary(BinaryOp::UDiv, max, stride);
    let strides = builder.binary(BinaryOp::UMin, strides, most);
    let passed = builder.binary(BinaryOp::Mul, strides, stride);
    let is_later = builder.or(has_begun, drops);
    let owed = builder.select(is_later, gap, zero);
    let index = saturating_add(builder, passed, owed);
    cx.machine().write_direct(&debt, Value::size(gap))?;
    note_begun(cx, iterator)?;
    after_prelude(cx, advance, &inner, Prelude { runs: drops_first, index: zero, must_succeed: false }, index, done)
}

/// Records that a `step_by` has been asked for an item, if it keeps track of that.
pub fn note_begun(cx: &mut impl Caller, iterator: &Place) -> Flow<()> {
    if cx.machine().cells.arity(iterator) < 4 {
        return Ok(());
    }
    let flag = cx.machine().field(iterator, None, 3)?;
    let yes = cx.emitter().bool(true);
    cx.machine().write_direct(&flag, yes)
}

/// A call of `nth` whose item is dropped.
struct Prelude {
    runs: Id,
    index: Id,
    /// Whether its `None` is the answer.
    must_succeed: bool,
}

/// `nth` after a prelude. The two are passes of one loop, so that the source is staged once.
fn after_prelude<C: Caller>(
    cx: &mut C,
    advance: Advance<C>,
    iterator: &Place,
    prelude: Prelude,
    index: Id,
    done: DestinationId,
) -> Flow {
    let extra = cx.emitter().resize_to_size(prelude.runs);
    let passes = cx.builder().binary_with(BinaryOp::Add, extra, 1);
    cx.block(|cx, found| {
        count_up(cx, passes, &mut |cx, pass, _| {
            let is_last = cx.builder().binary(BinaryOp::Eq, pass, extra);
            let index = cx.builder().select(is_last, index, prelude.index);
            cx.block(|cx, next_pass| {
                cx.block(|cx, failed| {
                    let item = nth(cx, advance, iterator, index, failed)?;
                    cx.jump_unless(is_last, next_pass)?;
                    Err(cx.machine().jump(found, item))
                })?;
                if !prelude.must_succeed {
                    cx.jump_unless(is_last, next_pass)?;
                }
                Exits::of_next(done).end(cx.machine())
            })
            .map(drop)
        })?;
        Exits::of_next(done).end(cx.machine())
    })
}

/// `Iterator::nth` as it is provided.
fn one_by_one<C: Caller>(cx: &mut C, advance: Advance<C>, iterator: &Place, index: Id, done: DestinationId) -> Flow {
    let count = cx.emitter().size(1);
    let count = saturating_add(cx.builder(), index, count);
    cx.block(|cx, found| {
        count_up(cx, count, &mut |cx, position, _| {
            let item = advance(cx, iterator, End::Front, done)?;
            let is_wanted = cx.builder().binary(BinaryOp::Eq, position, index);
            cx.when(is_wanted, |cx| Err(cx.machine().jump(found, item)))
        })?;
        Exits::of_next(done).end(cx.machine())
    })
}

/// The largest number of a value's type.
fn largest(builder: &mut Builder, like: Id) -> Id {
    let ty = builder.ty(like);
    builder.constant(ty, u64::MAX >> (64 - ty.bits()))
}

fn saturating_add(builder: &mut Builder, a: Id, b: Id) -> Id {
    let max = largest(builder, a);
    let room = builder.binary(BinaryOp::Sub, max, a);
    let added = builder.binary(BinaryOp::UMin, b, room);
    builder.binary(BinaryOp::Add, a, added)
}
