//! Tells how many items an iterator has left, without running it.

use std::ops::RangeInclusive;

use super::kinds::{adapter, has_trusted_len, is_bounded_range, is_zero, may_be_long};
use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Builder, Id};
use crate::primitive::Prim;
use crate::stage::machine::{Control, Machine, Unpacked};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Place, Value};
use crate::syntax::Operator;

/// `ExactSizeIterator::len`
pub fn exact(machine: &mut Machine, iterator: &Place) -> Flow<Id> {
    let count = remaining(machine, iterator)?;
    count.map_or_else(|| machine.emitter.refuse("the length of this iterator is not known on a device"), Ok)
}

/// Whether `core` relies on the length and it is known here, and then that length.
pub fn trusted(machine: &mut Machine, iterator: &Place) -> Flow {
    let value = machine.cells.peek(iterator).unwrap_or(Value::Unset);
    let len = if has_trusted_len(machine, &value) { remaining(machine, iterator)? } else { None };
    let known = machine.emitter.bool(len.is_some());
    Ok(Value::tuple([known, Value::size(len.unwrap_or_else(|| machine.emitter.size(0)))]))
}

/// What is known of the length while compiling. Finding out leaves no trace.
pub fn bounds(machine: &mut Machine, iterator: &Place) -> Flow<RangeInclusive<u64>> {
    let wide = machine.emitter.found.wide;
    let trial = machine.begin_trial();
    let bounds = match remaining(machine, iterator) {
        Ok(Some(count)) if machine.emitter.found.wide == wide => {
            let bounds = machine.builder().bounds(count);
            bounds.min..=bounds.max
        }
        Err(error @ Stop::Error(_)) => return Err(error),
        _ => 0..=u64::MAX,
    };
    machine.discard_trial(&trial);
    machine.emitter.found.wide = wide;
    Ok(bounds)
}

/// Adds to the index of an `enumerate`. Past a narrow `usize` that is a fault, as any other sum is.
pub(super) fn count_on(machine: &mut Machine, source: &Value, index: Id, count: Id) -> Flow {
    if may_be_long(source) {
        return machine.emitter.arithmetic(Operator::Add, Prim::Usize, index, count);
    }
    Ok(Value::size(machine.builder().binary(BinaryOp::Add, index, count)))
}

/// Makes an `enumerate` go on after the item at `index`.
pub(super) fn count_past(machine: &mut Machine, enumerate: &Unpacked, index: Id) -> Flow<()> {
    let one = machine.emitter.size(1);
    let next = count_on(machine, &enumerate.value.part(0), index, one)?;
    machine.write_direct(&enumerate.fields[1], next)
}

pub(super) fn saturating_sub(builder: &mut Builder, a: Id, b: Id) -> Id {
    let taken = builder.binary(BinaryOp::UMin, a, b);
    builder.binary(BinaryOp::Sub, a, taken)
}

fn remaining(machine: &mut Machine, iterator: &Place) -> Flow<Option<Id>> {
    use Adapter::*;
    let iterator = machine.unpack(iterator)?.value;
    let Some((adapter, fields)) = adapter(&iterator) else {
        return is_bounded_range(&iterator).then(|| machine.range_len(&iterator)).transpose();
    };
    if matches!(adapter, FilterMap | MapWhile | TakeWhile | Chain | Flatten) {
        return Ok(None);
    }
    let Some(inner) = remaining(machine, &Place::Temp(fields[0].clone()))? else { return Ok(None) };
    Ok(Some(match (adapter, fields) {
        (Zip, [_, second, _]) => {
            let Some(other) = remaining(machine, &Place::Temp(second.clone()))? else { return Ok(None) };
            machine.builder().binary(BinaryOp::UMin, inner, other)
        }
        (Take, [_, left]) => {
            let left = machine.id(left)?;
            machine.builder().binary(BinaryOp::UMin, inner, left)
        }
        (Skip, [_, owed]) => {
            let owed = machine.id(owed)?;
            saturating_sub(machine.builder(), inner, owed)
        }
        (StepBy, [_, owed, step, ..]) => {
            let owed = machine.id(owed)?;
            let step = machine.id(step)?;
            let reachable = saturating_sub(machine.builder(), inner, owed);
            div_ceil(machine.builder(), reachable, step)
        }
        (Peekable, [_, peeked]) => {
            let holds_item = holds_item(machine, peeked)?;
            let held = machine.emitter.resize_to_size(holds_item);
            let sum = machine.builder().binary(BinaryOp::Add, inner, held);
            machine.builder().binary(BinaryOp::UMax, sum, inner)
        }
        _ => inner,
    }))
}

fn div_ceil(builder: &mut Builder, count: Id, step: Id) -> Id {
    let step = builder.binary_with(BinaryOp::UMax, step, 1);
    let whole = builder.binary(BinaryOp::UDiv, count, step);
    let rest = builder.binary(BinaryOp::URem, count, step);
    let partial = builder.non_zero(rest);
    let extra = builder.resize(partial, builder.ty(whole));
    builder.binary(BinaryOp::Add, whole, extra)
}

/// Whether what a `Peekable` has peeked is an item.
fn holds_item(machine: &mut Machine, peeked: &Value) -> Flow<Id> {
    let has_peeked = machine.is_variant(&Place::Temp(peeked.clone()), 1)?;
    machine.and_then(has_peeked, |machine| machine.is_variant(&Place::Temp(peeked.payload(1).part(0)), 1))
}

/// Whether an iterator with a trusted length has an item left. A range may have more than a `usize` counts.
pub(super) fn has_items(machine: &mut Machine, iterator: &Value) -> Flow<Id> {
    use Adapter::*;
    let iterator = &machine.unpack(&Place::Temp(iterator.clone()))?.value;
    Ok(match adapter(iterator) {
        None if is_bounded_range(iterator) => machine.range_has_items(iterator)?,
        None => machine.builder().boolean(true),
        Some((pair @ (Zip | Chain), [a, b, ..])) => {
            let a = has_items(machine, a)?;
            let b = has_items(machine, b)?;
            if pair == Zip { machine.builder().and(a, b) } else { machine.builder().or(a, b) }
        }
        Some((Take, [inner, left])) => {
            let inner = has_items(machine, inner)?;
            let left = machine.id(left)?;
            let allowed = machine.builder().non_zero(left);
            machine.builder().and(inner, allowed)
        }
        Some((Peekable, [inner, peeked])) => {
            let held = holds_item(machine, peeked)?;
            let inner = has_items(machine, inner)?;
            machine.builder().or(held, inner)
        }
        Some((Skip | StepBy, [inner, owed, ..])) if !is_zero(machine.builder(), owed) => {
            let len = exact(machine, &Place::Temp(inner.clone()))?;
            let owed = machine.id(owed)?;
            machine.builder().binary(BinaryOp::ULt, owed, len)
        }
        Some((_, fields)) => has_items(machine, &fields[0])?,
    })
}
