//! `Clone`, for values of any type.

use super::caller::Caller;
use super::operators::unless_derived;
use super::overloads::has_drop;
use super::slices::read;
use crate::intrinsic::Adapter;
use crate::ir::BinaryOp;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::Operator;
use crate::types::Nominal;

pub(super) fn clone(cx: &mut impl Caller, value: &Value) -> Flow {
    let Value::Aggregate(head, parts) = value else { return Ok(value.clone()) };
    if let Some(nominal) = whole(value) {
        if let Some(copy) = unless_derived(cx, Operator::Clone, &[value])? {
            return Ok(copy);
        }
        if nominal.adt.impls.has_drop {
            return has_drop(cx.emitter(), nominal);
        }
        if nominal.adt.impls.clones_by_copy {
            return Ok(value.clone());
        }
    }
    let parts = match head {
        Head::Borrowed if parts.iter().any(has_own_clone) => {
            return cx.emitter().refuse(
                "cannot tell whether this closure owns what it captures, so it cannot be cloned; write `move` before it",
            );
        }
        Head::Borrowed => parts.to_vec(),
        Head::Enum(..) => of_enum(cx, value)?,
        Head::Iterator(Adapter::Elements) => of_elements(cx, value)?,
        _ => parts.iter().map(|part| clone(cx, part)).collect::<Flow<_>>()?,
    };
    Ok(Value::Aggregate(head.clone(), parts.into()))
}

/// The struct or enum that this is. Fields that a closure has captured one by one are none.
fn whole(value: &Value) -> Option<Nominal> {
    value.nominal().filter(|nominal| nominal.id.is_some())
}

/// Whether a `clone` that is written by hand is among those that cloning this would run.
fn has_own_clone(value: &Value) -> bool {
    match whole(value).map(|nominal| nominal.adt) {
        Some(adt) if !adt.derived.contains(&Operator::Clone) => adt.impls.has_clone,
        Some(adt) if adt.impls.clones_by_copy => false,
        _ => value.parts().iter().any(has_own_clone),
    }
}

/// Whether cloning this is known to run none of the user's code.
fn is_plain(value: &Value) -> bool {
    match (value, whole(value).map(|nominal| nominal.adt)) {
        (_, Some(adt)) if !adt.derived.contains(&Operator::Clone) || adt.impls.has_drop => false,
        (_, Some(adt)) if adt.impls.clones_by_copy => true,
        (Value::Aggregate(Head::Iterator(_), _), _) => false,
        _ => value.parts().iter().all(is_plain),
    }
}

/// Only the payload of the variant that the value holds is cloned.
fn of_enum(cx: &mut impl Caller, value: &Value) -> Flow<Vec<Value>> {
    let mut parts = vec![value.tag()];
    for (variant, payload) in value.payloads().iter().enumerate() {
        parts.push(if is_plain(payload) {
            payload.clone()
        } else {
            let this = cx.machine().is_variant(&Place::Temp(value.clone()), variant)?;
            cx.branch(this, |cx| clone(cx, payload), |_| Ok(payload.clone()))?
        });
    }
    Ok(parts)
}

/// An iterator that owns its items clones those that it has yet to yield.
fn of_elements(cx: &mut impl Caller, iterator: &Value) -> Flow<Vec<Value>> {
    let mut parts = iterator.parts().to_vec();
    let by_value = cx.machine().id(&iterator.part(2))?;
    if cx.builder().known(by_value) != Some(1) {
        return Ok(parts);
    }
    let items = read(cx, &iterator.part(1).into_target())?;
    if is_plain(&items) {
        return Ok(parts);
    }
    let start = cx.machine().id(&iterator.part(0).part(0))?;
    let end = cx.machine().id(&iterator.part(0).part(1))?;
    let mut clones = Vec::new();
    for (index, item) in (0..).zip(items.parts()) {
        let index = cx.emitter().size(index);
        let has_begun = cx.builder().at_most(start, index);
        let before_end = cx.builder().binary(BinaryOp::ULt, index, end);
        let is_left = cx.builder().and(has_begun, before_end);
        clones.push(cx.branch(is_left, |cx| clone(cx, item), |_| Ok(item.clone()))?);
    }
    parts[1] = Place::Temp(Value::array(clones)).borrow();
    Ok(parts)
}
