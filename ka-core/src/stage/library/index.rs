//! Indexes arrays, slices and `NdSlice`s by a number, a range or a position, and checks the bounds.

use super::caller::Caller;
use super::slices::{element, source_element};
use crate::ir::{BinaryOp, Id};
use crate::stage::machine::{Control, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::types;

/// `base[index]`
pub fn checked(cx: &mut impl Caller, base: &Place, index: &Value) -> Flow<Place> {
    let machine = cx.machine();
    match index {
        Value::Aggregate(Head::Array, _) => nd_element(cx, base, index, true),
        Value::Aggregate(Head::Struct(_) | Head::Tuple, _) => {
            let len = machine.len(base)?;
            let Span { start, end } = span(machine, index, len)?;
            let valid = in_bounds(machine, base, index)?;
            let text = "range {}..{} out of bounds for a slice of length {}";
            machine.emitter.implicit_check(valid, text, &[start, end, len].map(Value::size));
            let count = machine.builder().binary(BinaryOp::Sub, end, start);
            machine.subslice(base, start, count)
        }
        _ => {
            let index = machine.id(index)?;
            let len = machine.len(base)?;
            let inside = machine.builder().binary(BinaryOp::ULt, index, len);
            let text = "index out of bounds: the len is {} but the index is {}";
            machine.emitter.implicit_check(inside, text, &[len, index].map(Value::size));
            element(cx, base, index)
        }
    }
}

/// `base.get_unchecked(index)`, which only the sanitizer checks.
pub(super) fn unchecked(cx: &mut impl Caller, base: &Place, index: &Value) -> Flow<Place> {
    let machine = cx.machine();
    if machine.emitter.target.sanitizes() {
        let inside = in_bounds(machine, base, index)?;
        machine.emitter.check(inside, "unchecked index {} is out of bounds", std::slice::from_ref(index));
    }
    match index {
        Value::Aggregate(Head::Array, _) => nd_element(cx, base, index, false),
        Value::Aggregate(Head::Struct(_) | Head::Tuple, _) => {
            let len = machine.len(base)?;
            let Span { start, end } = span(machine, index, len)?;
            let count = machine.builder().binary(BinaryOp::Sub, end, start);
            machine.subslice(base, start, count)
        }
        _ => machine.id(index).and_then(|index| element(cx, base, index)),
    }
}

fn nd_element(cx: &mut impl Caller, base: &Place, position: &Value, checked: bool) -> Flow<Place> {
    let nd = match base {
        Place::NdSlice(nd) => nd,
        Place::Either(choices) => return cx.project(choices, &|cx, base| nd_element(cx, base, position, checked)),
        _ => return cx.emitter().bug("an `NdSlice`"),
    };
    let machine = cx.machine();
    let coordinates = machine.ids(position.parts())?;
    if checked {
        let inside = in_bounds(machine, base, position)?;
        let shape = machine.shape(base)?;
        let text = "index out of bounds: the shape is {} but the index is {}";
        machine.emitter.implicit_check(inside, text, &[shape, position.clone()]);
    }
    let strided = machine.emitter.apply_strides(&coordinates, &nd.strides);
    let index = strided.unwrap_or_else(|| machine.emitter.flatten(&coordinates, &nd.shape));
    source_element(cx, &nd.source, index)
}

/// A half-open range of `usize`.
struct Span {
    start: Id,
    end: Id,
}

/// What a range selects of `len` elements. An end that would overflow stays out of bounds.
fn span(machine: &mut Machine, value: &Value, len: Id) -> Flow<Span> {
    let zero = machine.emitter.size(0);
    let range = match value {
        Value::Aggregate(Head::Struct(range), _) if range.is_range() => range,
        Value::Aggregate(Head::Tuple, bounds) => {
            let start = bound(machine, &bounds[0], EXCLUDED, zero)?;
            return Ok(Span { start, end: bound(machine, &bounds[1], INCLUDED, len)? });
        }
        _ => return machine.emitter.bug("a range"),
    };
    let has_start = range.is(&types::RANGE) || range.is(&types::RANGE_INCLUSIVE) || range.is(&types::RANGE_FROM);
    let has_end = !range.is(&types::RANGE_FROM) && !range.is(&types::RANGE_FULL);
    let mut start = if has_start { machine.id(&value.part(0))? } else { zero };
    let mut end = if has_end { machine.id(&value.part(has_start.into()))? } else { len };
    if range.is(&types::RANGE_INCLUSIVE) || range.is(&types::RANGE_TO_INCLUSIVE) {
        end = successor(machine, end);
    }
    if range.is(&types::RANGE_INCLUSIVE) {
        // One that has been iterated to its end selects nothing, just past that end.
        let is_exhausted = machine.id(&value.part(2))?;
        start = machine.builder().select(is_exhausted, end, start);
    }
    Ok(Span { start, end })
}

/// The variants of a `Bound` that have a number.
const INCLUDED: usize = 0;
const EXCLUDED: usize = 1;

/// Where a `Bound` cuts. That is after its number for the variant `after`, and `open` if it has none.
fn bound(machine: &mut Machine, bound: &Value, after: usize, open: Id) -> Flow<Id> {
    let tag = machine.id(&bound.tag())?;
    let mut cut = open;
    for variant in [INCLUDED, EXCLUDED] {
        let Some(number) = bound.payloads()[variant].parts().first() else { continue };
        let number = machine.id(number)?;
        let number = if variant == after { successor(machine, number) } else { number };
        let is_chosen = machine.builder().binary_with(BinaryOp::Eq, tag, variant as u64);
        cut = machine.builder().select(is_chosen, number, cut);
    }
    Ok(cut)
}

/// One more, unless that would overflow.
fn successor(machine: &mut Machine, number: Id) -> Id {
    let number = machine.builder().binary_with(BinaryOp::UMin, number, u64::MAX - 1);
    machine.builder().binary_with(BinaryOp::Add, number, 1)
}

/// Whether an index, a position or a range is inside.
pub(super) fn in_bounds(machine: &mut Machine, base: &Place, index: &Value) -> Flow<Id> {
    match index {
        Value::Aggregate(Head::Array, position) => {
            let shape = machine.shape(base)?;
            all_below(machine, position, shape.parts())
        }
        Value::Aggregate(Head::Struct(_) | Head::Tuple, _) => {
            let len = machine.len(base)?;
            let Span { start, end } = span(machine, index, len)?;
            let ordered = machine.builder().at_most(start, end);
            let inside = machine.builder().at_most(end, len);
            Ok(machine.builder().and(ordered, inside))
        }
        _ => {
            let len = machine.len(base)?;
            all_below(machine, std::slice::from_ref(index), &[Value::size(len)])
        }
    }
}

fn all_below(machine: &mut Machine, indices: &[Value], lens: &[Value]) -> Flow<Id> {
    let mut all = machine.builder().boolean(true);
    for (index, len) in indices.iter().zip(lens) {
        let index = machine.id(index)?;
        let len = machine.id(len)?;
        let inside = machine.builder().binary(BinaryOp::ULt, index, len);
        all = machine.builder().and(all, inside);
    }
    Ok(all)
}
