//! `into_iter`, which makes an iterator of a slice, an array, an `Option`, a `Result` or the user's own type.

use crate::intrinsic::Adapter;
use crate::ir::Id;
use crate::stage::library::caller::Caller;
use crate::stage::library::overloads::Operand;
use crate::stage::machine::Machine;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::Operator;
use crate::types::{OPTION, RESULT, TypeSite};

/// Any other value is an iterator already. Without its type, a value does not show whether a reference is `&mut`.
pub fn into_iter(cx: &mut impl Caller, iterable: Value, ty: Option<TypeSite>) -> Flow {
    let place = cx.machine().peel(Place::Temp(iterable.clone()))?;
    let by_value = !matches!(iterable, Value::Ref(_));
    if let Some(nominal) = cx.machine().cells.nominal(&place).filter(|nominal| nominal.is_users()) {
        let id = ty.map(|ty| ty.id).or(nominal.id.filter(|_| by_value));
        let found = match id {
            Some(_) => cx.overloads().find(Operator::IntoIter, [Operand { nominal: Some(nominal), id }; 2]),
            // A `&mut` to an iterator is one itself.
            None if cx
                .overloads()
                .find(Operator::Next, [Operand { nominal: Some(nominal), id: nominal.id }; 2])
                .is_some() =>
            {
                None
            }
            None => cx.overloads().only_for_a_reference(Operator::IntoIter, nominal),
        };
        if let Some(callee) = found {
            return cx.call(callee, vec![iterable]);
        }
    }
    let machine = cx.machine();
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
            "no device code is known for `IntoIterator` of `&{}`; put `#[device]` on that `impl`, and in `flatten` call `into_iter` first",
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
