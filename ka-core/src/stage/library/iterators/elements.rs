//! `into_iter`, which makes an iterator of a slice, an array, an `Option` or a `Result`.

use crate::intrinsic::Adapter;
use crate::ir::Id;
use crate::stage::machine::Machine;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::types::{OPTION, RESULT};

/// Any other value is an iterator already.
pub fn into_iter(machine: &mut Machine, iterable: Value) -> Flow {
    let place = machine.peel(Place::Temp(iterable.clone()))?;
    let by_value = !matches!(iterable, Value::Ref(_));
    match machine.cells.nominal(&place) {
        // These are an array of one item, or of one reference, with a length of zero or one.
        Some(nominal) if nominal.is(&OPTION) || nominal.is(&RESULT) => {
            let variant = usize::from(nominal.is(&OPTION));
            let present = machine.is_variant(&place, variant)?;
            let item = machine.field(&place, Some(variant), 0)?;
            let item = if by_value { machine.read_direct(&item)? } else { item.borrow() };
            let len = machine.emitter.resize_to_size(present);
            Ok(elements(machine, Place::Temp(Value::array([item])), len, true))
        }
        Some(nominal) if !by_value && nominal.adt.impls.iterates_by_reference => machine.emitter.refuse(format!(
            "a device cannot use `IntoIterator` of `&{}`; call a `#[device]` method that returns the iterator",
            nominal.adt.name
        )),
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
