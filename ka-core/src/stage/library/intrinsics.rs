//! Hands each intrinsic to the part that implements it, and implements the small ones.

use std::rc::Rc;

use super::caller::Caller;
use super::iterators::{self, length};
use super::{conversions, default, hash, index, lanes, matrix, operators, order, slices};
use crate::intrinsic::{Intrinsic, RangePart};
use crate::ir::{BinaryOp, Kind, Ty};
use crate::primitive::Prim;
use crate::stage::machine::{Control, End, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Sequence, Value};
use crate::syntax::{Checks, Operator};
use crate::target::Estimates;
use crate::types::{
    Adt, RANGE, RANGE_FROM, RANGE_FULL, RANGE_INCLUSIVE, RANGE_TO, RANGE_TO_INCLUSIVE, Site, Type, TypeSite,
};

/// Runs an intrinsic. `sites` are its generic arguments.
pub fn run(cx: &mut impl Caller, intrinsic: Intrinsic, sites: &[Site], args: &[Value]) -> Flow {
    let ty = sites.iter().find_map(|site| if let Site::Type(ty) = site { Some(*ty) } else { None });
    let number = sites.iter().find_map(|site| if let Site::Number(number) = site { Some(*number) } else { None });
    let types =
        sites.iter().find_map(|site| if let Site::Operands(operands) = site { Some(operands.types) } else { None });
    let layout = ty.and_then(|ty| ty.layout);
    let machine = cx.machine();
    match (intrinsic, args) {
        (Intrinsic::Geometry(what), _) => machine.launch.geometry(&mut machine.emitter, what, number),
        (Intrinsic::Barrier(scope), _) => {
            lanes::barrier(&mut machine.emitter, scope);
            Ok(Value::unit())
        }
        (Intrinsic::Shared { zeroed }, [len, ..]) if let Some(element) = layout => {
            let calls = cx.call_chain();
            lanes::shared(cx.machine(), calls, element, len, zeroed)
        }
        (Intrinsic::Subgroup(op), _) => lanes::subgroup(machine, op, args),
        (Intrinsic::Matrix(intrinsic), _) => matrix::run(cx, intrinsic, args),
        (Intrinsic::WrappingOperator(operator), [a, _]) if a.prim().is_some_and(|prim| !prim.is_float()) => {
            numeric(machine, Intrinsic::Overflowing(operator), None, args).map(|pair| pair.part(0))
        }
        (Intrinsic::WrappingOperator(operator), [a, b]) => operators::binary(cx, operator, a.clone(), b.clone()),
        (Intrinsic::Order(order), [a, b]) if let [Site::Operands(operands)] = sites => {
            order::typed_ordering(cx, order, *operands, a, b)
        }
        (Intrinsic::HasDeviceOrd, [reference]) if let Some(ty) = ty => order::require_ord(cx, ty, reference),
        (Intrinsic::WordOf, [value, index]) if let Some(ty) = layout => word_of(machine, ty, value, index),
        (Intrinsic::FromWords, [words]) if let Some(ty) = layout => from_words(machine, ty, words),
        (Intrinsic::IsHarmless, [function, ..]) if let Some(ty) = layout => Ok(is_harmless(cx, ty, function)),
        (Intrinsic::Clone, [reference]) => {
            let value = slices::read(cx, &reference.clone().into_target())?;
            super::clone::clone(cx, &value)
        }
        (Intrinsic::Convert, [value]) if let Some(types) = types => conversions::convert(cx, value.clone(), types, ty),
        (Intrinsic::TryConvert, [value]) if let Some((types, error)) = types.zip(ty) => {
            conversions::try_convert(cx, value.clone(), types, error)
        }
        (Intrinsic::Transmute, [value]) if let Some(types) = types => conversions::transmute(machine, value, types),
        (Intrinsic::AsReference(operator), [value]) if let Some(types) = types => {
            conversions::as_reference(cx, operator, value.clone(), types)
        }
        (Intrinsic::Zeroed { is_read }, _) if let Some(ty) = ty => conversions::zeroed(machine, ty, is_read),
        (Intrinsic::Construct, _) if let Some(nominal) = ty.and_then(|ty| ty.nominal) => {
            Ok(machine.emitter.adt(nominal, None, number.unwrap_or(0), args.to_vec()))
        }
        (Intrinsic::Overloaded(operator), [args]) if let Some(types) = types => {
            operators::call_method(cx, operator, types, args)
        }
        (Intrinsic::HasOverload(operator), [args]) if let Some(types) = types => {
            let is_found = operators::method(cx, operator, types, args).is_ok();
            Ok(cx.emitter().bool(is_found))
        }
        (Intrinsic::Hash, [value, state, writers]) => hash::hash(cx, value, state, writers),
        (Intrinsic::IsPrimitive, [value]) => {
            let is_primitive = slices::plain(cx, value.clone())?.prim().is_some();
            Ok(cx.emitter().bool(is_primitive))
        }
        (Intrinsic::Computed, [len, function]) => {
            let place = Rc::new(Place::Temp(Value::Aggregate(Head::Computed, [function.clone()].into())));
            let sequence = Sequence::Array { place, len: 0 };
            Ok(Place::Slice { sequence, start: machine.emitter.size(0), len: machine.id(len)? }.borrow())
        }
        (Intrinsic::Identity, _) => Ok(args.first().cloned().unwrap_or(Value::Unset)),
        (Intrinsic::ArrayFromFn, [function]) => array_from_fn(cx, number.unwrap_or(0), function),
        (Intrinsic::IntoIterator, [iterable]) => iterators::into_iter(cx, iterable.clone(), ty),
        (Intrinsic::Adapt(adapter), _) => iterators::adapt(cx, adapter, args),
        (Intrinsic::ForFolding, [iterator]) => iterators::for_folding(machine, iterator),
        (Intrinsic::IsRange, [Value::Ref(place)]) => {
            let iterator = machine.read_direct(place)?;
            Ok(machine.emitter.bool(iterators::is_bounded_range(&iterator)))
        }
        (Intrinsic::Default, _) if let [Site::Type(ty), Site::Callee(on_host)] = sites => {
            default::default(cx, *ty, *on_host, args.first())
        }
        (Intrinsic::Fuses, _) => Ok(machine.emitter.bool(machine.emitter.target.capabilities.fused_multiply_add)),
        (Intrinsic::DividesExactly, _) => Ok(machine.emitter.bool(machine.emitter.target.capabilities.exact_division)),
        (Intrinsic::Approximates, [value]) => {
            let (prim, _) = machine.scalar(value)?;
            Ok(machine.emitter.bool(machine.emitter.approximates(machine.emitter.ty(prim))))
        }
        (Intrinsic::IsChecked, _) => Ok(machine.emitter.bool(machine.emitter.checks > Checks::Unchecked)),
        (Intrinsic::HasTightEstimates, _) => {
            Ok(machine.emitter.bool(machine.emitter.target.capabilities.estimates == Estimates::Tight))
        }
        (
            Intrinsic::Atomic(_)
            | Intrinsic::HasAtomicFloatAdd
            | Intrinsic::Len
            | Intrinsic::IntegerSize
            | Intrinsic::IsRangeWith(_)
            | Intrinsic::IsTuple
            | Intrinsic::TextBytes
            | Intrinsic::Shape
            | Intrinsic::IndexUnchecked
            | Intrinsic::InBounds
            | Intrinsic::Prefetch
            | Intrinsic::Next
            | Intrinsic::Nth
            | Intrinsic::TrustedLen
            | Intrinsic::Remaining,
            [receiver, rest @ ..],
        ) => {
            let place = machine.peel(Place::Temp(receiver.clone()))?;
            on_place(cx, intrinsic, &place, rest)
        }
        _ => numeric(machine, intrinsic, ty, args),
    }
}

/// The intrinsics whose first argument is a reference.
fn on_place(cx: &mut impl Caller, intrinsic: Intrinsic, place: &Place, args: &[Value]) -> Flow {
    let machine = cx.machine();
    match (intrinsic, args) {
        (Intrinsic::Atomic(op), [ordering, operands @ ..]) => lanes::atomic(machine, op, place, ordering, operands),
        (Intrinsic::HasAtomicFloatAdd, _) => {
            let native = lanes::has_atomic_float_add(&machine.emitter, place);
            Ok(machine.emitter.bool(native))
        }
        (Intrinsic::Len, _) => machine.len(place).map(Value::size),
        (Intrinsic::IntegerSize, _) => hash::integer_size(cx, place),
        (Intrinsic::IsRangeWith(part), _) => {
            let adts: &[&Adt] = match part {
                RangePart::Start => &[&RANGE, &RANGE_INCLUSIVE, &RANGE_FROM],
                RangePart::ExcludedEnd => &[&RANGE, &RANGE_TO],
                RangePart::IncludedEnd => &[&RANGE_INCLUSIVE, &RANGE_TO_INCLUSIVE],
                RangePart::Nothing => &[&RANGE_FULL],
            };
            let holds = machine.cells.nominal(place).is_some_and(|nominal| adts.iter().any(|adt| nominal.is(adt)));
            Ok(machine.emitter.bool(holds))
        }
        (Intrinsic::IsTuple, _) => Ok(machine.emitter.bool(machine.cells.is_tuple(place))),
        (Intrinsic::TextBytes, _) if let Value::Text(text) = machine.read_direct(place)? => {
            let text = machine.emitter.text(text.as_deref())?;
            Ok(conversions::text_bytes(machine, text).borrow())
        }
        (Intrinsic::Shape, _) => machine.shape(place),
        (Intrinsic::InBounds, [index]) => index::in_bounds(machine, place, index).map(Value::bool),
        (Intrinsic::IndexUnchecked, [index]) => index::unchecked(cx, place, index).map(Place::borrow),
        (Intrinsic::Prefetch, [index]) => {
            if let Place::Slice { sequence: Sequence::Argument(source), start, .. } = place
                && machine.emitter.target.tuning.prefetches
            {
                let index = machine.id(index)?;
                let index = machine.builder().binary(BinaryOp::Offset, *start, index);
                slices::prefetch(&mut machine.emitter, source, index);
            }
            Ok(Value::unit())
        }
        (Intrinsic::Remaining, _) => length::exact(machine, place).map(Value::size),
        (Intrinsic::TrustedLen, _) => length::trusted(machine, place),
        (Intrinsic::Nth, _) => iterators::nth(cx, place),
        (Intrinsic::Next, [from_back]) => {
            let from_back = machine.id(from_back)?;
            let from = if machine.builder().known(from_back) == Some(1) { End::Back } else { End::Front };
            iterators::next(cx, place, from)
        }
        _ => machine.emitter.bug("an intrinsic's arguments"),
    }
}

/// The intrinsics that take only numbers. Without a `result` type, they give that of the first.
fn numeric(machine: &mut Machine, intrinsic: Intrinsic, result: Option<TypeSite>, args: &[Value]) -> Flow {
    let operands = args.iter().map(|arg| machine.number(arg)).collect::<Flow<Vec<_>>>()?;
    let Some(from) = operands.first().and_then(Value::prim) else { return machine.emitter.bug("an operand") };
    let to = result.map_or(Ok(from), |ty| operators::primitive(machine, ty))?;
    let emitter = &mut machine.emitter;
    match (intrinsic, &operands[..]) {
        (Intrinsic::Cast, [a]) => emitter.cast_number(a, to),
        (Intrinsic::CheckedCast, [a]) => {
            conversions::checked_cast(emitter, a, to).map(|(holds, value)| Value::tuple([value, Value::bool(holds)]))
        }
        (Intrinsic::WrappingShift { left }, [a, Value::Scalar(_, amount)]) => emitter.shift_number(left, a, *amount),
        (Intrinsic::Overflowing(operator), [a, b]) => {
            let (result, exact) = emitter.overflowing(operator, a, b)?;
            if emitter.is_narrow(from) {
                emitter.needs_width_unless(exact);
            }
            Ok(Value::tuple([result, Value::bool(emitter.builder.not(exact))]))
        }
        (Intrinsic::Binary(op), [a @ Value::Aggregate(..), b]) => {
            let operator = match op {
                BinaryOp::Sub => Operator::Sub,
                BinaryOp::Mul => Operator::Mul,
                _ => Operator::Add,
            };
            emitter.overflowing(operator, a, b).map(|(result, _)| result)
        }
        _ => {
            let ids = operands.iter().map(|operand| Ok(emitter.register(operand)?.1)).collect::<Flow<Vec<_>>>()?;
            let id = match (intrinsic, &ids[..]) {
                (Intrinsic::Unary(op), &[a]) => emitter.builder.unary(op, a, emitter.ty(to)),
                (Intrinsic::Binary(op), &[a, b]) => emitter.builder.binary(op, a, b),
                (Intrinsic::Fma, &[a, b, c]) => emitter.builder.fma(a, b, c),
                _ => return emitter.bug("an intrinsic's arguments"),
            };
            Ok(emitter.number(to, id))
        }
    }
}

/// One word of a value's device layout, or zero past its end.
fn word_of(machine: &mut Machine, ty: Type, value: &Value, index: &Value) -> Flow {
    let index = machine.id(index)?;
    let Some(index) = machine.builder().known(index) else { return machine.emitter.bug("a known index") };
    let words = machine.emitter.encode_words(ty, value)?;
    let word = words.get(index as usize).copied().unwrap_or_else(|| machine.builder().word(0));
    Ok(Value::Scalar(Prim::U32, word))
}

fn from_words(machine: &mut Machine, ty: Type, words: &Value) -> Flow {
    let words = machine.ids(words.parts())?;
    if 4 * words.len() < ty.size as usize {
        return machine.emitter.bug("enough words");
    }
    Ok(machine.emitter.decode_words(ty, &|_, index| words[index as usize]))
}

fn array_from_fn(cx: &mut impl Caller, len: usize, function: &Value) -> Flow {
    cx.scoped(|cx| {
        let function = cx.machine().cells.push(function.clone(), None);
        let item = |index| {
            let index = Value::size(cx.emitter().size(index as u64));
            cx.invoke(function.clone(), vec![index])
        };
        (0..len).map(item).collect::<Flow<Vec<_>>>().map(Value::array)
    })
}

/// Whether a function of any two values of a type only computes: it cannot fault, loop or touch
/// memory. Finding out leaves no trace.
fn is_harmless(cx: &mut impl Caller, ty: Type, function: &Value) -> Value {
    let trial = cx.machine().begin_trial();
    let operands = [(); 2].map(|()| cx.emitter().decode_words(ty, &|builder, _| builder.result(Ty::I32)));
    let outcome = cx.invoke(Place::Temp(function.clone()), operands.into());
    let code = cx.machine().discard_trial(&trial);
    let acts = |kind: &Kind| !matches!(kind, Kind::Let(_) | Kind::If(_) | Kind::Scope(_));
    cx.emitter().bool(outcome.is_ok() && !code.any(&acts))
}
