//! `From`, `TryFrom`, `AsRef` and `transmute`. An `impl` with device code comes first, and `core`'s are built in.

use super::caller::Caller;
use super::overloads::Operand;
use super::slices::read;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::emit::Emitter;
use crate::stage::machine::{Control, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Comparison, Literal, Operator};
use crate::types::{self, Adt, Callee, Form, Kind, Layout, OperandType, RESULT, Type, TypeSite, intern, registered};

/// The `impl` of a trait that converts, from either side. The types are the result's and the value's.
fn own(cx: &mut impl Caller, traits: [Operator; 2], value: &Value, [to, from]: [OperandType; 2]) -> Option<Callee> {
    let nominal = cx.machine().cells.nominal_behind(&Place::Temp(value.clone()));
    let source = Operand { nominal, id: Some(from.id) };
    let target = Operand::of_type(to);
    cx.overloads().find(traits[0], [target, source]).or_else(|| cx.overloads().find(traits[1], [source, target]))
}

/// `From` and `Into`. `option` is an `Option` of the value's type, if the result could be that.
pub fn convert(
    cx: &mut impl Caller,
    value: Value,
    types @ [to, from]: [OperandType; 2],
    option: Option<TypeSite>,
) -> Flow {
    if to.id == from.id {
        return Ok(value);
    }
    if option.is_some_and(|option| to.id == option.id) {
        return Ok(cx.emitter().option(Some(value)));
    }
    match (&value, to.form()) {
        _ if value.prim().is_some()
            && let Some(to) = Prim::of(to.id) =>
        {
            cx.emitter().cast_number(&value, to)
        }
        (Value::Aggregate(Head::Tuple | Head::Array, parts), Form::Tuple) => {
            Ok(Value::Aggregate(Head::Tuple, parts.clone()))
        }
        (Value::Aggregate(Head::Tuple | Head::Array, parts), Form::Array) => {
            Ok(Value::Aggregate(Head::Array, parts.clone()))
        }
        _ if let Some(callee) = own(cx, [Operator::From, Operator::Into], &value, types) => {
            cx.call(callee, vec![value])
        }
        // This is `Infallible`, so the code never runs.
        (Value::Unset, _) => Ok(value),
        _ => {
            let [to, from] = types.map(|ty| ty.name);
            cx.emitter().refuse(format!(
                "no device code is known for this conversion to `{to}`; put `#[device]` on its `impl From<{from}>`"
            ))
        }
    }
}

/// `TryFrom` and `TryInto`. `error` is the type of the error.
pub(super) fn try_convert(
    cx: &mut impl Caller,
    value: Value,
    types @ [to, from]: [OperandType; 2],
    error: TypeSite,
) -> Flow {
    let (holds, converted, adt) = match (value.prim(), Prim::of(to.id)) {
        _ if error.id == std::any::TypeId::of::<std::convert::Infallible>()
            && own(cx, TRYING, &value, types).is_none() =>
        {
            let converted = convert(cx, value, types, None)?;
            return Ok(cx.emitter().adt(RESULT.nominal(), None, 0, vec![converted]));
        }
        (Some(from), Some(to)) if to != Prim::Bool => {
            let (holds, converted) = checked_cast(cx.emitter(), &value, to)?;
            let adt = match (from, to) {
                (_, Prim::Char) => &types::CHAR_TRY_FROM_ERROR,
                (Prim::Char, _) => &types::TRY_FROM_CHAR_ERROR,
                _ => &types::TRY_FROM_INT_ERROR,
            };
            (holds, converted, adt)
        }
        _ if let Some(callee) = own(cx, TRYING, &value, types) => return cx.call(callee, vec![value]),
        _ if error.id == std::any::TypeId::of::<std::array::TryFromSliceError>()
            && let Some(len) = to.array_len() =>
        {
            return slice_to_array(cx, value, len, to.form());
        }
        _ => {
            let [to, from] = [to.name, from.name];
            return cx.emitter().refuse(format!(
                "no device code is known for this conversion to `{to}`; put `#[device]` on its `impl TryFrom<{from}>`"
            ));
        }
    };
    result(cx, holds, adt, |_| Ok(converted))
}

const TRYING: [Operator; 2] = [Operator::TryFrom, Operator::TryInto];

/// `Ok` of a value where the condition holds, and otherwise one of `core`'s errors that say nothing more.
fn result<C: Control>(cx: &mut C, holds: Id, error: &'static Adt, value: impl FnOnce(&mut C) -> Flow) -> Flow {
    let error = cx.emitter().adt(error.nominal(), None, 0, vec![Value::unit()]);
    cx.branch(
        holds,
        |cx| value(cx).map(|value| cx.emitter().adt(RESULT.nominal(), None, 0, vec![value])),
        |cx| Ok(cx.emitter().adt(RESULT.nominal(), None, 1, vec![error])),
    )
}

fn slice_to_array(cx: &mut impl Caller, slice: Value, len: usize, form: Form) -> Flow {
    let slice = cx.machine().peel(Place::Temp(slice))?;
    let own = cx.machine().len(&slice)?;
    let holds = cx.builder().binary_with(BinaryOp::Eq, own, len as u64);
    result(cx, holds, &types::TRY_FROM_SLICE_ERROR, |cx| {
        let [start, len] = [0, len].map(|size| cx.emitter().size(size as u64));
        let array = cx.machine().subslice(&slice, start, len)?;
        if form == Form::Array { read(cx, &array) } else { Ok(array.borrow()) }
    })
}

/// `value as to`, and whether that type can hold it, apart from rounding.
pub(super) fn checked_cast(emitter: &mut Emitter, value: &Value, to: Prim) -> Flow<(Id, Value)> {
    let (from, _) = emitter.limbs(value)?;
    let converted = emitter.cast_number(value, to)?;
    let mut holds = emitter.builder.boolean(true);
    let mut require = |emitter: &mut Emitter, comparison, value: &Value, limit: Literal| {
        let limit = emitter.literal(limit, value.prim().unwrap_or(from));
        let inside = emitter.compare_numbers(comparison, value, &limit)?;
        holds = emitter.builder.and(holds, inside);
        Ok(())
    };
    let magnitude = |prim: Prim| 8 * prim.bytes() - u32::from(prim.is_signed());
    match to {
        Prim::F32 | Prim::F64 => {}
        _ if from.is_float() => {
            let float = |value: f64| Literal::Float(value as f32, value);
            let end = 2f64.powi(magnitude(to) as i32);
            let lowest = if to.is_signed() { -end } else { 0.0 };
            // The fraction is cut off, so all above the next integer is inside, if the float has that one.
            let has_next =
                if from == Prim::F32 { (lowest - 1.0) as f32 != lowest as f32 } else { lowest - 1.0 != lowest };
            let (comparison, limit) = if has_next { (Comparison::Gt, lowest - 1.0) } else { (Comparison::Ge, lowest) };
            require(emitter, comparison, value, float(limit))?;
            require(emitter, Comparison::Lt, value, float(end))?;
        }
        Prim::Char => {
            let [surrogates, offset] = [0xd800, 0x800].map(|bits| emitter.literal(Literal::Int(bits), from));
            let folded = emitter.operate(Operator::BitXor, value, &surrogates)?;
            let (shifted, _) = emitter.overflowing(Operator::Sub, &folded, &offset)?;
            require(emitter, Comparison::Lt, &shifted, Literal::Int(0x11_0000 - 0x800))?;
        }
        _ => {
            if from.is_signed() && (!to.is_signed() || magnitude(from) > magnitude(to)) {
                require(
                    emitter,
                    Comparison::Ge,
                    value,
                    Literal::Int(if to.is_signed() { -1 << magnitude(to) } else { 0 }),
                )?;
            }
            // A narrow `usize` has no number past 32 bits.
            let held = if emitter.is_narrow(from) { 32 - u32::from(from.is_signed()) } else { magnitude(from) };
            if held > magnitude(to) {
                require(emitter, Comparison::Le, value, Literal::Int((u128::MAX >> (128 - magnitude(to))) as i128))?;
            }
        }
    }
    Ok((holds, converted))
}

/// `AsRef` or `AsMut`, which `core` hands on through references. The second type is the one that is referred to.
pub(super) fn as_reference(
    cx: &mut impl Caller,
    operator: Operator,
    value: Value,
    [from, to]: [OperandType; 2],
) -> Flow {
    let place = cx.machine().peel(Place::Temp(value))?;
    let nominal = cx.machine().cells.nominal(&place);
    let source = Operand { nominal, id: nominal.map_or(Some(from.id), |nominal| nominal.id) };
    match cx.overloads().find(operator, [source, Operand::of_type(to)]) {
        Some(callee) => cx.call(callee, vec![place.borrow()]),
        None if let Place::Temp(Value::Text(text)) = &place => Ok(match to.form() {
            Form::Array => {
                let text = cx.emitter().text(text.as_deref())?;
                text_bytes(cx.machine(), text).borrow()
            }
            _ => Value::Text(text.clone()),
        }),
        None if nominal.is_none() && to.form() == Form::Array => Ok(place.borrow()),
        None => cx.emitter().refuse(format!(
            "no device code is known for `{operator:?}<{}>` of `{}`; put `#[device]` on that `impl`",
            to.name, from.name
        )),
    }
}

pub(super) fn text_bytes(machine: &mut Machine, text: &str) -> Place {
    let ty = intern(Layout::array(intern(Layout::scalar(Prim::U8)), text.len()));
    machine.memories.constant(&mut machine.emitter.builder, ty, text.as_bytes())
}

/// Whether a device lays a type out as the host does.
fn has_host_layout(ty: Type) -> bool {
    match &ty.kind {
        Kind::Scalar(_) => true,
        Kind::Array(element, _) => has_host_layout(element),
        _ => ty.pod,
    }
}

/// The layout of a value's type, with the host's order of fields.
fn layout_of(value: &Value) -> Option<Type> {
    match value {
        Value::Aggregate(Head::Array, items) => {
            Some(intern(Layout::array(items.iter().find_map(layout_of)?, items.len())))
        }
        _ => value.type_id().and_then(registered).map(|known| known.ty).or_else(|| value.layout()),
    }
}

pub(super) fn transmute(machine: &mut Machine, value: &Value, types @ [to, from]: [OperandType; 2]) -> Flow {
    if to.is_initialized_form_of(&from) {
        return Ok(value.clone());
    }
    let [target, source] = types.map(|ty| registered(ty.id).map(|known| known.ty));
    let has_no_fields =
        |ty: Type| matches!(&ty.kind, Kind::Enum { variants, .. } if variants.iter().all(Vec::is_empty));
    let is_integer = |ty: Type| matches!(ty.kind, Kind::Scalar(prim) if !prim.is_float() && prim != Prim::Bool);
    match (source.or_else(|| layout_of(value)), target) {
        (Some(source), Some(target)) if has_host_layout(source) && has_host_layout(target) && target.size <= source.size => {
            let words = machine.emitter.encode_words(source, value)?;
            Ok(machine.emitter.decode_foreign_words(target, &words))
        }
        (Some(source), Some(&Layout { kind: Kind::Scalar(prim), .. })) if has_no_fields(source) && !prim.is_float() => {
            machine.by_discriminant(value, prim, |discriminant| discriminant)
        }
        (Some(source), Some(target)) if is_integer(source) && has_no_fields(target) => with_discriminant(machine, value, target),
        _ => machine.emitter.refuse(format!(
            "a device cannot transmute `{}` to `{}`; it takes numbers, arrays and structs of them without padding, and enums without fields",
            from.name, to.name
        )),
    }
}

/// The variant whose discriminant is this number, or else the first.
fn with_discriminant(machine: &mut Machine, number: &Value, ty: Type) -> Flow {
    let (Kind::Enum { nominal, .. }, Some(prim)) = (&ty.kind, number.prim()) else {
        return machine.emitter.bug("an enum");
    };
    let first = machine.emitter.adt(*nominal, Some(ty), 0, Vec::new());
    nominal.adt.variants.iter().enumerate().try_fold(first, |others, (index, variant)| {
        let discriminant = machine.emitter.literal(Literal::Int(variant.discriminant), prim);
        let is_this = machine.emitter.compare_numbers(Comparison::Eq, number, &discriminant)?;
        let this = machine.emitter.adt(*nominal, Some(ty), index, Vec::new());
        machine.select(is_this, &this, &others)
    })
}

/// The value of a type whose bytes are all zero. Without a layout it is unset, which does for one that is never read.
pub(super) fn zeroed(machine: &mut Machine, ty: TypeSite, is_read: bool) -> Flow {
    match registered(ty.id).map(|known| known.ty) {
        Some(layout) if !is_read || !layout.tagged => {
            Ok(machine.emitter.decode_words(layout, &|builder, _| builder.word(0)))
        }
        _ if !is_read => Ok(Value::Unset),
        _ => machine.emitter.refuse(format!("a device cannot make `{}` from zero bytes; write the value out", ty.name)),
    }
}
