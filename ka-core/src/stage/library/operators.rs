//! Operators, `Clone` and `From` on values of any type, where rustc has named no implementation.

use super::caller::Caller;
use super::overloads::{Operand, missing_overload};
use super::slices::plain;
use crate::ir::BinaryOp;
use crate::primitive::Prim;
use crate::stage::machine::{Control, Machine};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Literal, Operator};
use crate::types::{Form, TypeSite};

/// A binary operator.
pub fn binary(cx: &mut impl Caller, operator: Operator, a: Value, b: Value) -> Flow {
    let a = plain(cx, a)?;
    let b = plain(cx, b)?;
    match (&a, &b) {
        (&Value::Scalar(prim, a), &Value::Scalar(_, b)) if !(operator == Operator::Rem && prim.is_float()) => {
            cx.emitter().arithmetic(operator, prim, a, b)
        }
        (Value::Unset, _) | (_, Value::Unset) => Err(Stop::Abort),
        _ => overloaded(cx, operator, a, Some(b)),
    }
}

/// Applies the user's operator, which takes its operands by value.
pub fn overloaded(cx: &mut impl Caller, operator: Operator, a: Value, b: Option<Value>) -> Flow {
    let Some(callee) = cx.overloads().for_values(operator, &a, b.as_ref().unwrap_or(&a)) else {
        return missing_overload(cx.emitter(), operator, a.nominal().or(b.and_then(|b| b.nominal())));
    };
    cx.call(callee, [a].into_iter().chain(b).collect())
}

/// Calls the user's implementation on references, unless the operator follows from the fields.
pub(super) fn unless_derived(cx: &mut impl Caller, operator: Operator, operands: &[&Value]) -> Flow<Option<Value>> {
    let a = operands[0];
    let b = operands[operands.len() - 1];
    let Some(nominal) = a.nominal().or(b.nominal()).filter(|nominal| !nominal.adt.derived.contains(&operator)) else {
        return Ok(None);
    };
    let Some(callee) = cx.overloads().for_values(operator, a, b) else {
        return missing_overload(cx.emitter(), operator, Some(nominal));
    };
    cx.call(callee, operands.iter().map(|&value| Place::Temp(value.clone()).borrow()).collect()).map(Some)
}

pub(super) fn clone(cx: &mut impl Caller, value: &Value) -> Flow {
    if let Some(copy) = unless_derived(cx, Operator::Clone, &[value])? {
        return Ok(copy);
    }
    let Value::Aggregate(head @ (Head::Tuple | Head::Array | Head::Struct(_)), parts) = value else {
        return Ok(value.clone());
    };
    Ok(Value::Aggregate(head.clone(), parts.iter().map(|part| clone(cx, part)).collect::<Flow<_>>()?))
}

/// `From` and `Into`.
pub(super) fn convert(cx: &mut impl Caller, value: Value, to: TypeSite) -> Flow {
    let operands = [Operand { nominal: to.nominal, id: Some(to.id) }, Operand::of(&value)];
    if let Some(callee) = cx.overloads().find(Operator::From, operands) {
        return cx.call(callee, vec![value]);
    }
    match (&value, to.form()) {
        (&Value::Scalar(from, id), _) if let Some(to) = Prim::of(to.id) => {
            Ok(Value::Scalar(to, cx.emitter().cast(from, id, to)))
        }
        _ if value.type_id() == Some(to.id) => Ok(value),
        (Value::Aggregate(Head::Tuple | Head::Array, parts), Form::Tuple) => {
            Ok(Value::Aggregate(Head::Tuple, parts.clone()))
        }
        (Value::Aggregate(Head::Tuple | Head::Array, parts), Form::Array) => {
            Ok(Value::Aggregate(Head::Array, parts.clone()))
        }
        _ => cx.emitter().refuse(format!(
            "no device code is known for this conversion to `{}`; put `#[device]` on its `impl From`",
            to.name
        )),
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
