//! Operators and `From` on values of any type, where rustc has named no implementation.

use super::caller::Caller;
use super::overloads::{Operand, missing_impl, missing_overload};
use super::slices::plain;
use crate::ir::BinaryOp;
use crate::primitive::Prim;
use crate::stage::machine::{Control, Machine};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Literal, Operator};
use crate::types::{Callee, Form, Kind, Nominal, OperandType, Operands, TypeSite, registered};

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
        (&Value::Scalar(prim, a), &Value::Scalar(_, b)) if !(operator == Operator::Rem && prim.is_float()) => {
            cx.emitter().arithmetic(operator, prim, a, b)
        }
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

/// `From` and `Into`. The types are the result's and the value's, and `option` is an `Option` of the latter.
pub(super) fn convert(
    cx: &mut impl Caller,
    value: Value,
    types @ [to, from]: [OperandType; 2],
    option: TypeSite,
) -> Flow {
    if to.id == from.id {
        return Ok(value);
    }
    if to.id == option.id {
        return Ok(cx.emitter().option(Some(value)));
    }
    let source = cx.machine().peel(Place::Temp(value.clone()))?;
    let source = cx.machine().cells.nominal(&source);
    let target = registered(to.id).and_then(|known| match known.ty.kind {
        Kind::Record(nominal, _) => nominal,
        Kind::Enum { nominal, .. } => Some(nominal),
        Kind::Scalar(_) | Kind::Array(..) => None,
    });
    let operands = [Operand { nominal: target, id: Some(to.id) }, Operand { nominal: source, id: Some(from.id) }];
    match (&value, to.form()) {
        (&Value::Scalar(from, id), _) if let Some(to) = Prim::of(to.id) => {
            Ok(Value::Scalar(to, cx.emitter().cast(from, id, to)))
        }
        (Value::Aggregate(Head::Tuple | Head::Array, parts), Form::Tuple) => {
            Ok(Value::Aggregate(Head::Tuple, parts.clone()))
        }
        (Value::Aggregate(Head::Tuple | Head::Array, parts), Form::Array) => {
            Ok(Value::Aggregate(Head::Array, parts.clone()))
        }
        _ if let Some(callee) = cx.overloads().find(Operator::From, operands) => cx.call(callee, vec![value]),
        _ => {
            let [to, from] = types.map(|ty| ty.name);
            cx.emitter().refuse(format!(
                "no device code is known for this conversion to `{to}`; put `#[device]` on its `impl From<{from}>`"
            ))
        }
    }
}

/// The primitive that a type is. Any other type is refused.
pub fn primitive(machine: &Machine, ty: TypeSite) -> Flow<Prim> {
    Prim::of(ty.id).map_or_else(|| machine.emitter.refuse(format!("`{}` does not exist on a device", ty.name)), Ok)
}

/// A number that depends on an enum's discriminant.
pub fn by_discriminant(machine: &mut Machine, value: &Value, prim: Prim, number: impl Fn(i128) -> i128) -> Flow {
    let tag = machine.id(&value.tag())?;
    let Some(nominal) = value.nominal() else { return machine.emitter.bug("an enum") };
    let numbers: Vec<i128> = nominal.adt.variants.iter().map(|variant| number(variant.discriminant)).collect();
    if (0..).zip(&numbers).all(|(index, &number)| index == number) {
        return Ok(Value::Scalar(prim, machine.emitter.cast(Prim::U32, tag, prim)));
    }
    (0..).zip(numbers).try_fold(Value::Unset, |others, (variant, number)| {
        let this = machine.builder().binary_with(BinaryOp::Eq, tag, variant);
        let number = machine.emitter.literal(Literal::Int(number), prim);
        machine.select(this, &number, &others)
    })
}
