//! `Hash`, for values of any type. The kernel language's library gives the functions that feed the hasher.

use super::caller::Caller;
use super::operators::for_values;
use super::order::is_slice;
use super::slices::{element, read};
use crate::ir::BinaryOp;
use crate::primitive::Prim::{self, *};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::Operator;

/// The order of the writers. Those of a slice and of a string follow.
const WRITTEN: [Prim; 12] = [U8, U16, U32, U64, U128, Usize, I8, I16, I32, I64, I128, Isize];

pub(super) fn hash(cx: &mut impl Caller, value: &Value, state: &Value, writers: &Value) -> Flow {
    let place = cx.machine().peel(Place::Temp(value.clone()))?;
    let write =
        |cx: &mut _, index, value| Caller::invoke(cx, Place::Temp(writers.part(index)), vec![state.clone(), value]);
    if is_slice(&place) {
        return write(cx, WRITTEN.len(), place.borrow());
    }
    let value = read(cx, &place)?;
    if let Some(prim) = value.prim() {
        let written = match prim {
            Bool => U8,
            Char => U32,
            integer => integer,
        };
        let value = cx.emitter().cast_number(&value, written)?;
        return write(cx, WRITTEN.iter().position(|&prim| prim == written).unwrap_or(0), value);
    }
    match &value {
        Value::Text(_) => write(cx, WRITTEN.len() + 1, value),
        Value::Aggregate(Head::Array, _) => write(cx, WRITTEN.len(), place.borrow()),
        _ if value.nominal().is_some_and(|nominal| !nominal.adt.derived.contains(&Operator::Hash)) => {
            let callee = for_values(cx, Operator::Hash, &value, &value)?;
            cx.call(callee, vec![place.borrow(), state.clone()])
        }
        Value::Aggregate(Head::Enum(nominal, _), _) => {
            if nominal.adt.variants.len() > 1 {
                let discriminant = cx.machine().by_discriminant(&value, nominal.adt.impls.repr, |number| number)?;
                hash(cx, &discriminant, state, writers)?;
            }
            let tag = cx.machine().id(&value.tag())?;
            for (variant, payload) in (0..).zip(value.payloads()) {
                let is_this = cx.builder().binary_with(BinaryOp::Eq, tag, variant);
                cx.when(is_this, |cx| hash(cx, payload, state, writers).map(drop))?;
            }
            Ok(Value::unit())
        }
        _ => value.parts().iter().try_fold(Value::unit(), |_, part| hash(cx, part, state, writers)),
    }
}

/// The size of a slice's items if they are integers, which `core` hashes as bytes, and otherwise zero.
pub(super) fn integer_size(cx: &mut impl Caller, slice: &Place) -> Flow {
    let trial = cx.machine().begin_trial();
    let first = cx.emitter().size(0);
    // The slice may be empty where its sequence is not.
    let whole = match slice {
        Place::Slice { sequence, len, .. } => Place::Slice { sequence: sequence.clone(), start: first, len: *len },
        other => other.clone(),
    };
    let item = element(cx, &whole, first).and_then(|item| read(cx, &item));
    cx.machine().discard_trial(&trial);
    let Some(item) = item.ok().filter(|item| !matches!(item, Value::Unset)) else {
        return cx.emitter().refuse("a device cannot hash an array of length 0, since no item shows its type");
    };
    Ok(Value::size(
        cx.emitter().size(item.prim().filter(|prim| WRITTEN.contains(prim)).map_or(0, |prim| prim.bytes().into())),
    ))
}
