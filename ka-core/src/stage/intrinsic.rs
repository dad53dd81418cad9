//! The few operations that the kernel language's library is written in.

use super::compare::Order;
use super::iterator::Adapter;
use super::value::{Head, Place, Sequence, Value};
use super::{Flow, Stager};
use crate::ir::{AtomicOp, BarrierScope, BinaryOp, Def, Id, MemoryOrder, Space, SubgroupOp, Ty, UnaryOp};
use crate::tree::{Operator, Site, TypeSite};
use crate::types::Prim;

/// A question about the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "documented on the functions that ask them")]
#[rustfmt::skip]
pub enum Geometry { Global, Local, Group, GlobalSize, GroupSize, GroupCount, SubgroupSize, Subgroup, Lane }

/// An operation that the compiler implements. Its declaration in the library gives its signature.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "documented where the library declares them")]
pub enum Intrinsic {
    Geometry(Geometry),
    Barrier(BarrierScope),
    Shared { zeroed: bool },
    Subgroup(SubgroupOp),
    Atomic(AtomicOp),
    HasAtomicFloatAdd,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Fma,
    Cast,
    Overflowing(Operator),
    WrappingShift { left: bool },
    WrappingOperator(Operator),
    Order(Order),
    WordOf,
    FromWords,
    IsHarmless,
    Clone,
    Convert,
    Constant,
    Identity,
    Len,
    Shape,
    IndexUnchecked,
    InBounds,
    Prefetch,
    ArrayFromFn,
    IntoIterator,
    Adapt(Adapter),
    Next,
    Discard,
    Remaining,
}

impl Stager<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, sites: &[Site], args: Vec<Value>) -> Flow {
        let arg = |index: usize| args.get(index).cloned().unwrap_or(Value::Unset);
        let ty = sites.iter().find_map(|site| if let Site::Type(ty) = site { Some(*ty) } else { None });
        let number = sites.iter().find_map(|site| if let Site::Number(number) = site { Some(*number) } else { None });
        match (intrinsic, ty) {
            (Intrinsic::Geometry(what), _) => self.geometry(what, number),
            (Intrinsic::Barrier(scope), _) => {
                match scope {
                    BarrierScope::Workgroup => self.cooperate(),
                    BarrierScope::Subgroup | BarrierScope::Converged if self.subgroup_size() == 1 => {
                        return Ok(Value::unit());
                    }
                    _ => {}
                }
                self.builder.barrier(scope);
                Ok(Value::unit())
            }
            (Intrinsic::Shared { zeroed }, Some(TypeSite { layout: Some(element), .. })) => {
                let len = self.id(&arg(0))?;
                let Some(len) = self.builder.known(len) else {
                    return self.refuse("the length of shared memory must be known when the kernel is compiled; compute it from constants, `group_size()` or a `#[specialize]` parameter");
                };
                Ok(self.shared(element, len as usize, zeroed).borrow())
            }
            (Intrinsic::Subgroup(op), _) => self.subgroup(op, &args),
            (Intrinsic::Atomic(op), _) => self.atomic(op, &args),
            (Intrinsic::HasAtomicFloatAdd, _) => {
                let Place::Memory(address, ty) = self.peel(Place::Temp(arg(0)))? else {
                    return Ok(Value::bool(self.builder.boolean(false)));
                };
                let native = if ty.size == 4 {
                    self.target.capabilities.atomic_add32
                } else {
                    self.target.capabilities.atomic_add64
                };
                Ok(Value::bool(
                    self.builder
                        .boolean(native && matches!(self.builder.module.space(address.memory), Space::Buffer(_))),
                ))
            }
            (Intrinsic::WrappingOperator(operator), _) => match (arg(0), arg(1)) {
                (Value::Scalar(prim, _), _) if !prim.is_float() => {
                    self.numeric(Intrinsic::Overflowing(operator), None, &args).map(|pair| pair.part(0))
                }
                (a, b) => self.apply(operator, a, b),
            },
            (Intrinsic::Order(order), _) => self.order(order, arg(0), arg(1)),
            (Intrinsic::WordOf, Some(TypeSite { layout: Some(ty), .. })) => self.word_of(ty, &arg(0), &arg(1)),
            (Intrinsic::FromWords, Some(TypeSite { layout: Some(ty), .. })) => self.value_of_words(ty, &arg(0)),
            (Intrinsic::IsHarmless, Some(TypeSite { layout: Some(ty), .. })) => self.is_harmless(ty, arg(0)),
            (Intrinsic::Clone, _) => self
                .deref(&Place::Temp(arg(0)))
                .and_then(|place| self.read(&place))
                .and_then(|value| self.clone_value(&value)),
            (Intrinsic::Convert, Some(ty)) => self.convert(arg(0), ty),
            (Intrinsic::Constant, _) if let [Site::Constant(constant)] = sites => {
                self.constant_place(constant.clone(), "").and_then(|place| self.read(&place))
            }
            (Intrinsic::Identity, _) => Ok(arg(0)),
            (Intrinsic::ArrayFromFn, _) => self.scoped(|stager| {
                let function = stager.new_cell(arg(0), None);
                let item = |index| {
                    let index = Value::size(stager.size(index as u64));
                    stager.invoke(function.clone(), vec![index])
                };
                (0..number.unwrap_or(0)).map(item).collect::<Flow<Vec<_>>>().map(Value::array)
            }),
            (Intrinsic::IntoIterator, _) => self.make_iterator(arg(0)),
            (Intrinsic::Adapt(adapter), _) => Ok(Value::Aggregate(Head::Iterator(adapter), args.into())),
            (
                Intrinsic::Len
                | Intrinsic::Shape
                | Intrinsic::IndexUnchecked
                | Intrinsic::InBounds
                | Intrinsic::Prefetch
                | Intrinsic::Next
                | Intrinsic::Discard
                | Intrinsic::Remaining,
                _,
            ) => {
                let place = self.peel(Place::Temp(arg(0)))?;
                self.on_place(intrinsic, &place, &args[1..])
            }
            _ => self.numeric(intrinsic, ty, &args),
        }
    }

    fn on_place(&mut self, intrinsic: Intrinsic, place: &Place, args: &[Value]) -> Flow {
        match (intrinsic, args) {
            (Intrinsic::Len, _) => self.len(place).map(Value::size),
            (Intrinsic::Shape, _) => self.nd_shape(place),
            (Intrinsic::InBounds, [index]) => self.in_bounds(place, index).map(Value::bool),
            (Intrinsic::Prefetch, [index]) => {
                if let (Place::Slice(Sequence::Argument(source), start, _), true) =
                    (place, self.target.tuning.prefetches)
                {
                    let index = self.id(index)?;
                    let index = self.builder.binary(BinaryOp::Offset, *start, index);
                    self.prefetch(source, index);
                }
                Ok(Value::unit())
            }
            (Intrinsic::IndexUnchecked, [index]) => {
                if self.target.sanitizes() {
                    let inside = self.in_bounds(place, index)?;
                    self.check(inside, "unchecked index {} is out of bounds", args);
                }
                let element = match index {
                    Value::Aggregate(Head::Array, _) => self.nd_element(place, index, false),
                    Value::Aggregate(Head::Struct(range), _) => {
                        let (start, end) = self.len(place).and_then(|len| self.range_ends(*range, index, len))?;
                        let len = self.builder.binary(BinaryOp::Sub, end, start);
                        self.subslice(place, start, len)
                    }
                    _ => self.id(index).and_then(|index| self.element(place, index)),
                };
                element.map(Place::borrow)
            }
            (Intrinsic::Remaining, _) => self.exact_len(place).map(Value::size),
            (Intrinsic::Discard, [count]) => {
                self.id(count).and_then(|count| self.discard(place, count, false)).map(|()| Value::unit())
            }
            (Intrinsic::Next, [back]) => {
                let back = self.id(back)?;
                let back = self.builder.known(back) == Some(1);
                self.scope(|stager, end| {
                    stager.scope(|stager, done| {
                        let item = stager.advance(place, back, done)?;
                        let some = stager.option(Some(item));
                        Err(stager.jump(end, some))
                    })?;
                    Ok(stager.option(None))
                })
            }
            _ => self.bug("an intrinsic's arguments"),
        }
    }

    fn numeric(&mut self, intrinsic: Intrinsic, result: Option<TypeSite>, args: &[Value]) -> Flow {
        let operands = args.iter().map(|arg| self.scalar(arg)).collect::<Flow<Vec<_>>>()?;
        let Some(&(from, a)) = operands.first() else { return self.bug("an operand") };
        let to = result.map_or(Ok(from), |ty| self.primitive(ty))?;
        let id = match (intrinsic, &operands[1..]) {
            (Intrinsic::Unary(op), []) => self.builder.unary(op, a, self.ty(to)),
            (Intrinsic::Cast, []) => self.cast((from, a), to),
            (Intrinsic::Binary(op), &[(_, b)]) => self.builder.binary(op, a, b),
            (Intrinsic::Fma, &[(_, b), (_, c)]) => self.builder.fma(a, b, c),
            (Intrinsic::WrappingShift { left }, &[(_, amount)]) => self.shift(left, from, a, amount),
            (Intrinsic::Overflowing(operator), &[(_, b)]) => {
                let (result, exact) = self.wrapping(operator, from, a, b);
                if self.is_narrow(from) {
                    self.needs_width_unless(exact);
                }
                return Ok(Value::tuple([Value::Scalar(from, result), Value::bool(self.builder.not(exact))]));
            }
            _ => return self.bug("an intrinsic's arguments"),
        };
        Ok(Value::Scalar(to, id))
    }

    /// `From` and `Into`.
    fn convert(&mut self, value: Value, to: TypeSite) -> Flow {
        if let Some(callee) =
            self.find_overload(Operator::From, [to.nominal, value.nominal()], [Some(to.id), value.type_id()])
        {
            return self.call(callee, vec![value]);
        }
        match (&value, Prim::of(to.id)) {
            (&Value::Scalar(from, id), Some(to)) => Ok(Value::Scalar(to, self.cast((from, id), to))),
            _ if value.type_id() == Some(to.id) => Ok(value),
            (Value::Aggregate(Head::Tuple | Head::Array, parts), _) if to.name.starts_with(['(', '[']) => {
                Ok(Value::Aggregate(if to.name.starts_with('(') { Head::Tuple } else { Head::Array }, parts.clone()))
            }
            _ => self.refuse(format!(
                "no device code is known for this conversion to `{}`; put `#[device]` on its `impl From`",
                to.name
            )),
        }
    }

    fn subgroup(&mut self, op: SubgroupOp, args: &[Value]) -> Flow {
        let size = self.subgroup_size();
        match (op, args) {
            (SubgroupOp::Ballot, [holds]) => {
                let holds = self.id(holds)?;
                let mut words = if size == 1 {
                    vec![self.builder.resize(holds, Ty::I32)]
                } else {
                    self.builder.subgroup(op, vec![holds])
                };
                words.resize(4, self.builder.word(0));
                Ok(Value::array(words.into_iter().map(|word| Value::Scalar(Prim::U32, word))))
            }
            (_, [value, ..]) if size == 1 => Ok(value.clone()),
            (SubgroupOp::Shuffle, [value, lane]) => {
                let lane = self.id(lane)?;
                let lane = self.builder.resize(lane, Ty::I32);
                let lane = self.builder.binary_with(BinaryOp::URem, lane, size.into());
                self.shuffle(value, lane)
            }
            (_, [value]) => {
                self.scalar(value).map(|(prim, id)| Value::Scalar(prim, self.builder.subgroup(op, vec![id])[0]))
            }
            _ => self.bug("an intrinsic's arguments"),
        }
    }

    /// Moves any value between lanes a word at a time, so it needs no optional subgroup types.
    fn shuffle(&mut self, value: &Value, lane: Id) -> Flow {
        Ok(match value {
            Value::Scalar(_, id)
                if self.builder.def(*id).is_global() && !matches!(self.builder.def(*id), Def::Builtin { .. }) =>
            {
                value.clone()
            }
            Value::Scalar(prim, id) => {
                let words: Vec<Id> = self
                    .builder
                    .to_words(*id)
                    .into_iter()
                    .map(|word| self.builder.subgroup(SubgroupOp::Shuffle, vec![word, lane])[0])
                    .collect();
                Value::Scalar(*prim, self.builder.join_words(self.builder.ty(*id), &words))
            }
            Value::Aggregate(head, parts) => {
                Value::Aggregate(head.clone(), parts.iter().map(|part| self.shuffle(part, lane)).collect::<Flow<_>>()?)
            }
            other => other.clone(),
        })
    }

    /// The arguments are the atomic, the ordering and the operands.
    fn atomic(&mut self, op: AtomicOp, args: &[Value]) -> Flow {
        let (address, ty) = match self.peel(Place::Temp(args[0].clone()))? {
            Place::Memory(address, ty) => (address, ty),
            Place::Either(options) => {
                return self.either(&options, &|stager, place| {
                    stager.atomic(op, &[&[place.clone().borrow()], &args[1..]].concat())
                });
            }
            _ => return self.bug("an atomic"),
        };
        let crate::types::Kind::Scalar(stored) = ty.kind else { return self.bug("an atomic") };
        let ordering = self.id(&args[1].part(0))?;
        // In the order of `core`: Relaxed, Release, Acquire, AcqRel, SeqCst.
        let ordering = self.builder.known(ordering).unwrap_or(4);
        let order = MemoryOrder { acquire: ordering >= 2, release: ordering == 1 || ordering >= 3 };
        let operands = args[2..].iter().map(|arg| self.scalar(arg)).collect::<Flow<Vec<_>>>()?;
        // Only addition takes a float: all else works on its bits.
        let bits = match stored {
            Prim::F32 => Prim::U32,
            Prim::F64 => Prim::U64,
            integer => integer,
        };
        let prim = operands.first().map_or(bits, |operand| operand.0);
        if self.is_narrow(prim) {
            let never = self.builder.boolean(false);
            self.needs_width_unless(never);
        }
        let op = match op {
            AtomicOp::UMin if prim.is_signed() => AtomicOp::SMin,
            AtomicOp::UMax if prim.is_signed() => AtomicOp::SMax,
            other => other,
        };
        let operands = operands.iter().map(|operand| operand.1).collect();
        let result = self.builder.atomic(self.ty(prim), op, operands, address, order);
        Ok(Value::Scalar(prim, result))
    }
}
