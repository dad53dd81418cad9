//! Operators on values of any type, where rustc has named no implementation.

use super::caller::Caller;
use super::overloads::{Operand, missing_impl, missing_method, missing_overload};
use super::slices::plain;
use crate::primitive::Prim;
use crate::stage::machine::Machine;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Place, Value};
use crate::syntax::Operator;
use crate::types::{Callee, Nominal, OperandType, Operands, TypeSite};

/// Whose implementation Rust uses for a pair of types.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    /// This device code is for exactly those types.
    Known(Callee),
    /// It is `core`'s or this library's, since neither operand is the user's.
    Library,
    /// An operand is this type of the user's, and no device code is for exactly those types.
    User(Nominal),
}

/// Looks up an operator for the operands at these places, which have these types.
pub(super) fn owner(
    cx: &mut impl Caller,
    operator: Operator,
    types: [OperandType; 2],
    places: [&Place; 2],
) -> Flow<Owner> {
    let mut operands = types.map(|ty| Operand { nominal: None, id: Some(ty.id) });
    for (operand, place) in operands.iter_mut().zip(places) {
        let target = cx.machine().peel(place.clone())?;
        operand.nominal = cx.machine().cells.nominal(&target);
    }
    let nominals = operands.map(|operand| operand.nominal);
    if nominals != [None, None]
        && let Some(callee) = cx.overloads().find(operator, operands)
    {
        return Ok(Owner::Known(callee));
    }
    Ok(nominals.into_iter().flatten().find(|nominal| nominal.is_users()).map_or(Owner::Library, Owner::User))
}

/// The device code for exactly these types. There is none if the meaning is built in, and an `impl`
/// of the user's that has none is refused.
pub fn exact(
    cx: &mut impl Caller,
    operator: Operator,
    types: [OperandType; 2],
    places: [&Place; 2],
) -> Flow<Option<Callee>> {
    match owner(cx, operator, types, places)? {
        Owner::Known(callee) => Ok(Some(callee)),
        Owner::Library => Ok(None),
        Owner::User(nominal) => missing_impl(cx.emitter(), operator, nominal, types),
    }
}

/// The same for a comparison, which `core` hands on through pairs of references. There is none if the
/// values behind the references decide.
pub(super) fn comparison_impl(
    cx: &mut impl Caller,
    operator: Operator,
    Operands { types, is_direct }: Operands,
    places: [&Place; 2],
) -> Flow<Option<Callee>> {
    let [left, right] = types;
    // Rust coerces the right operand only if one `impl` alone can apply, and that is `core`'s for references.
    let is_coerced = !is_direct && left.form().depth() > 0;
    let hands_on = is_coerced || left.pairs_with(&right, operator == Operator::Eq);
    match owner(cx, operator, types, places)? {
        Owner::Known(callee) => Ok(Some(callee)),
        _ if hands_on => Ok(None),
        Owner::User(nominal) => missing_impl(cx.emitter(), operator, nominal, types),
        Owner::Library => cx.emitter().refuse(format!(
            "no device code is known for comparing `{}` with `{}`; compare their elements in a loop",
            left.name, right.name
        )),
    }
}

/// A binary operator on what is behind any references. That is Rust's meaning for the types of
/// `core` and of this library, and for any operands that are no references.
pub fn binary(cx: &mut impl Caller, operator: Operator, a: Value, b: Value) -> Flow {
    let a = plain(cx, a)?;
    let b = plain(cx, b)?;
    match (&a, &b) {
        (Value::Aggregate(Head::Wide(_), _), Value::Aggregate(Head::Wide(_), _))
            if matches!(operator, Operator::Div | Operator::Rem) =>
        {
            cx.machine().divide_wide(operator == Operator::Rem, &a, &b)
        }
        (&Value::Scalar(prim, x), &Value::Scalar(_, y))
            if prim.is_float() && cx.emitter().leaves_to_library(operator, x, y) =>
        {
            let callee = for_values(cx, operator, &a, &b)?;
            cx.call(callee, vec![a, b])
        }
        _ if a.prim().is_some() && b.prim().is_some() => cx.emitter().operate(operator, &a, &b),
        (Value::Unset, _) | (_, Value::Unset) => Err(Stop::Abort),
        _ => {
            let callee = for_values(cx, operator, &a, &b)?;
            cx.call(callee, vec![a, b])
        }
    }
}

/// The implementation for operands that are no references.
pub fn for_values(cx: &mut impl Caller, operator: Operator, a: &Value, b: &Value) -> Flow<Callee> {
    match cx.overloads().for_values(operator, a, b) {
        Some(callee) => Ok(callee),
        None => missing_overload(cx.emitter(), operator, a.nominal().or(b.nominal())),
    }
}

/// Calls the implementation on references, unless the operator follows from the parts. It does where
/// neither operand is a struct or enum, or both are the one that derives it.
pub(super) fn unless_derived(cx: &mut impl Caller, operator: Operator, operands: &[&Value]) -> Flow<Option<Value>> {
    let a = operands[0];
    let b = operands[operands.len() - 1];
    let is_structural = match (a.nominal(), b.nominal()) {
        (None, None) => true,
        // The compiler's own values of `core`'s types have no identity.
        (Some(left), Some(right)) => {
            left.adt.derived.contains(&operator) && (left == right || !(left.is_users() || right.is_users()))
        }
        _ => [a, b].iter().any(|value| matches!(value, Value::Unset)),
    };
    if is_structural {
        return Ok(None);
    }
    let callee = for_values(cx, operator, a, b)?;
    cx.call(callee, operands.iter().map(|&value| Place::Temp(value.clone()).borrow()).collect()).map(Some)
}

/// The primitive that a type is. Any other type is refused.
pub fn primitive(machine: &Machine, ty: TypeSite) -> Flow<Prim> {
    Prim::of(ty.id).map_or_else(|| machine.emitter.refuse(format!("`{}` does not exist on a device", ty.name)), Ok)
}

/// The device code of a trait's method, for the library's twin of it. An erased type is that of the first argument.
pub(super) fn method(
    cx: &mut impl Caller,
    operator: Operator,
    types: [OperandType; 2],
    args: &Value,
) -> Result<Callee, &'static str> {
    let nominal = cx.machine().cells.nominal_behind(&Place::Temp(args.part(0)));
    let [left, right] = types.map(Operand::of_type);
    let (left, name) = match nominal {
        Some(nominal) if types[0].is_erased() => {
            (Operand { nominal: Some(nominal), id: nominal.id }, (nominal.adt.impls.type_name)())
        }
        _ => (Operand { nominal: left.nominal.or(nominal), ..left }, types[0].name),
    };
    let right = if types[1].is_erased() { left } else { right };
    cx.overloads().find(operator, [left, right]).ok_or(name)
}

pub(super) fn call_method(cx: &mut impl Caller, operator: Operator, types: [OperandType; 2], args: &Value) -> Flow {
    match method(cx, operator, types, args) {
        Ok(callee) => cx.call(callee, args.parts().to_vec()),
        Err(name) => missing_method(cx.emitter(), name),
    }
}
