//! Gathers what a format argument shows, so that it can be sent to the host.

use super::caller::Caller;
use super::slices::read;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};

/// The value at a place, with every reference inside followed. What cannot be sent is unset.
pub fn snapshot(cx: &mut impl Caller, place: Place) -> Flow {
    let place = cx.machine().peel(place)?;
    match &place {
        Place::Slice { len, .. } if cx.builder().known(*len).is_none() => return Ok(Value::Unset),
        Place::NdSlice(_) => return Ok(Value::Unset),
        _ => {}
    }
    let value = read(cx, &place)?;
    let Value::Aggregate(head, parts) = &value else { return Ok(value) };
    let mut parts = parts.to_vec();
    for (index, slot) in parts.iter_mut().enumerate() {
        // A reference in a payload is valid only for its own variant.
        let present = match (head, index) {
            (Head::Enum(..), 1..) => cx.machine().is_variant(&Place::Temp(value.clone()), index - 1)?,
            _ => cx.builder().boolean(true),
        };
        let part = Place::Temp(slot.clone());
        *slot = cx.branch(present, |cx| snapshot(cx, part), |_| Ok(Value::Unset))?;
    }
    Ok(Value::Aggregate(head.clone(), parts.into()))
}
