//! Reads and writes any place, whole slices included, and finds the elements of slices.
//!
//! An element of a lazy argument is computed by the user's operator, each time that it is found.

use super::caller::Caller;
use crate::ir::{Address, BinaryOp, Id, Kind, Term};
use crate::stage::emit::Emitter;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Sequence, Source, Value};

/// The value at a place. A slice of known length reads as an array.
pub fn read<C: Caller>(cx: &mut C, place: &Place) -> Flow {
    match place {
        Place::Either(choices) => cx.either(choices, &read),
        Place::Slice { len, .. } => {
            let Some(len) = cx.builder().known(*len) else {
                return cx.emitter().refuse("a slice of unknown length cannot be used as one value");
            };
            let items = (0..len as usize).map(|index| element_at(cx, place, index).and_then(|item| read(cx, &item)));
            items.collect::<Flow<Vec<_>>>().map(Value::array)
        }
        _ => cx.machine().read_direct(place),
    }
}

/// The value behind any references.
pub fn plain(cx: &mut impl Caller, value: Value) -> Flow {
    let place = cx.machine().peel(Place::Temp(value))?;
    read(cx, &place)
}

/// Writes to a place. A slice takes an array.
pub fn write(cx: &mut impl Caller, place: &Place, value: Value) -> Flow<()> {
    match place {
        Place::Either(choices) => {
            cx.either(choices, &|cx, place| write(cx, place, value.clone()).map(|()| Value::unit())).map(drop)
        }
        Place::Slice { .. } => value.parts().iter().enumerate().try_for_each(|(index, item)| {
            let element = element_at(cx, place, index)?;
            write(cx, &element, item.clone())
        }),
        _ => cx.machine().write_direct(place, value),
    }
}

/// An element of an array or slice, unchecked.
pub fn element(cx: &mut impl Caller, place: &Place, index: Id) -> Flow<Place> {
    match place {
        Place::Slice { sequence, start, .. } => {
            let index = cx.builder().binary(BinaryOp::Offset, *start, index);
            match sequence {
                Sequence::Array { place, .. }
                    if let Place::Temp(computed @ Value::Aggregate(Head::Computed, _)) = &**place =>
                {
                    cx.invoke(Place::Temp(computed.part(0)), vec![Value::size(index)]).map(Value::into_target)
                }
                Sequence::Array { place, .. } => element(cx, place, index),
                Sequence::Argument(source) => source_element(cx, source, index),
            }
        }
        Place::Either(choices) => cx.project(choices, &|cx, place| element(cx, place, index)),
        _ => cx.machine().array_element(place, index),
    }
}

fn element_at(cx: &mut impl Caller, place: &Place, index: usize) -> Flow<Place> {
    let index = cx.emitter().size(index as u64);
    element(cx, place, index)
}

/// An element of an argument, unchecked.
pub(super) fn source_element<C: Caller>(cx: &mut C, source: &Source, index: Id) -> Flow<Place> {
    let item = |cx: &mut C, source| source_element(cx, source, index).and_then(|element| read(cx, &element));
    Ok(match source {
        Source::Buffer { start, element, len } => {
            let terms = vec![Term { index, stride: element.size, len: *len }];
            Place::Memory(Address { terms, ..*start }, element)
        }
        Source::View { inner, extents, strides } => {
            let index = cx.emitter().index_through_view(index, extents, strides);
            source_element(cx, inner, index)?
        }
        Source::Map { inner, function } => {
            let item = item(cx, inner)?;
            // A lazy expression has the same elements whichever kernel reads it.
            let fast_math = std::mem::take(&mut cx.emitter().fast_math);
            let element = cx.invoke(Place::Temp(function.clone()), vec![item]);
            cx.emitter().fast_math = fast_math;
            Place::Temp(element?)
        }
        Source::Zip(a, b) => Place::Temp(Value::tuple([item(cx, a)?, item(cx, b)?])),
        Source::Columns(columns) => {
            let fields = columns.iter().map(|column| source_element(cx, column, index).map(Place::borrow));
            Place::Temp(Value::Aggregate(Head::Scattered, fields.collect::<Flow<_>>()?))
        }
        Source::Indices => Place::Temp(Value::size(index)),
    })
}

/// Warms the cache for the buffers behind an element. It runs no operator.
pub(super) fn prefetch(emitter: &mut Emitter, source: &Source, index: Id) {
    match source {
        Source::Buffer { start, element, len } => {
            let terms = vec![Term { index, stride: element.size, len: *len }];
            emitter.builder.push(Kind::Prefetch(Address { terms, ..*start }));
        }
        Source::View { inner, extents, strides } => {
            let index = emitter.index_through_view(index, extents, strides);
            prefetch(emitter, inner, index);
        }
        Source::Map { inner, .. } => prefetch(emitter, inner, index),
        Source::Zip(a, b) => {
            prefetch(emitter, a, index);
            prefetch(emitter, b, index);
        }
        Source::Columns(columns) => columns.iter().for_each(|column| prefetch(emitter, column, index)),
        Source::Indices => {}
    }
}
