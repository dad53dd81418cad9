//! The intrinsics of matrix tiles. The library cuts a tile into parts, which are scalars or a matrix unit's fragments.

use super::caller::Caller;
use crate::intrinsic::MatrixIntrinsic;
use crate::ir::{
    Address, BinaryOp, Builder, Component, Id, Kind, Lines, Matrix, MatrixOp, MatrixTy, MatrixUnit, Role, Space, Ty,
};
use crate::primitive::Prim;
use crate::signature::Strides;
use crate::stage::machine::{Control, Launch, Machine, indices};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Sequence, Source, Value};
use crate::target::Engine;
use crate::types::{Layout, intern};

/// The longest side of a tile.
const MAX_SIDE: u64 = 256;
/// The most multiplications of one lane in a product of tiles. Without a unit, each is an operation of the kernel.
const MAX_LANE_WORK: u64 = 1 << 15;
/// The alignment in bytes that a matrix unit needs of an address and a stride.
const ALIGN: u64 = 16;
/// With a longer stride, a driver's 32-bit offsets could overflow.
const STRIDE_LIMIT: u64 = 1 << 22;

pub fn run(cx: &mut impl Caller, intrinsic: MatrixIntrinsic, args: &[Value]) -> Flow {
    use MatrixIntrinsic as I;
    let machine = cx.machine();
    match (intrinsic, args) {
        (I::Agree, [value]) => Ok(agree(machine, value)),
        (I::Parts, [shape, len, function]) => {
            let shape = constants(machine, shape)?;
            let len = constant(machine, len)?;
            let part = |index| {
                let index = Value::size(cx.emitter().size(index));
                cx.invoke(Place::Temp(function.clone()), vec![index])
            };
            Ok(Value::Aggregate(Head::Tile(shape), (0..len).map(part).collect::<Flow<_>>()?))
        }
        (I::Part, [parts, index]) => Ok(parts.part(constant(machine, index)? as usize)),
        (I::Unit, [factor, shape]) => {
            let unit = find_unit(machine, factor, shape)?;
            let sides = unit.map_or([0; 3], |unit| unit.shape);
            Ok(Value::array(sides.map(|side| Value::size(machine.emitter.size(side.into())))))
        }
        (I::IsDense, [elements]) => {
            let place = machine.peel(Place::Temp(elements.clone()))?;
            if is_local(machine.builder(), &place) {
                return machine.emitter.refuse(
                    "a matrix tile cannot be loaded from or stored in a local array, since each lane has its own; use \
                     shared memory, `from_fn` or `for_each`",
                );
            }
            let holds = is_dense(machine.builder(), &place);
            Ok(machine.emitter.bool(holds))
        }
        (I::Reaches, [kind, Value::Ref(first), strides]) => {
            let ty = fragment_ty(machine, kind)?;
            reaches(machine, ty, first, strides).map(Value::bool)
        }
        (I::Load, [kind, Value::Ref(first), strides]) => {
            let ty = fragment_ty(machine, kind)?;
            let (address, lines, stride) = access(machine, first, strides)?;
            Ok(word(machine.builder().matrix(Ty::Matrix(ty), MatrixOp::Load(lines), vec![stride], Some(address))))
        }
        (I::Store, [fragment, Value::Ref(first), strides]) => {
            let (address, lines, stride) = access(machine, first, strides)?;
            let operands = vec![stride, machine.id(fragment)?];
            let store = Matrix { result: None, op: MatrixOp::Store(lines), operands, address: Some(address) };
            machine.builder().push(Kind::Matrix(store));
            Ok(Value::unit())
        }
        (I::Positions, [kind, axis]) => {
            let ty = fragment_ty(machine, kind)?;
            let axis = constant(machine, axis)?;
            Ok(word(positions(machine, ty, axis as usize)))
        }
        (I::Fill, [kind, bits]) => {
            let ty = fragment_ty(machine, kind)?;
            compute(machine, Some(Ty::Matrix(ty)), MatrixOp::Fill, std::slice::from_ref(bits))
        }
        (I::Len, [kind]) => {
            let ty = fragment_ty(machine, kind)?;
            compute(machine, Some(Ty::I32), MatrixOp::Len(ty), &[])
        }
        (I::Get, _) => compute(machine, Some(Ty::I32), MatrixOp::Get, args),
        (I::Set, _) => compute(machine, None, MatrixOp::Set, args),
        (I::MulAdd, _) => compute(machine, None, MatrixOp::MulAdd, args),
        _ => machine.emitter.bug("an intrinsic's arguments"),
    }
}

fn word(id: Id) -> Value {
    Value::Scalar(Prim::U32, id)
}

/// Without a type, the result has that of the last matrix among the operands.
fn compute(machine: &mut Machine, ty: Option<Ty>, op: MatrixOp, operands: &[Value]) -> Flow {
    let operands = machine.ids(operands)?;
    let builder = machine.builder();
    let last = operands.iter().map(|&id| builder.ty(id)).rfind(|ty| matches!(ty, Ty::Matrix(_)));
    let Some(ty) = ty.or(last) else { return machine.emitter.bug("a fragment") };
    Ok(word(machine.builder().matrix(ty, op, operands, None)))
}

fn constant(machine: &mut Machine, value: &Value) -> Flow<u64> {
    let id = machine.id(value)?;
    match machine.builder().known(id) {
        Some(bits) => Ok(bits),
        None => machine.emitter.refuse(
            "the shape of a matrix tile must be known when the kernel is compiled; compute it from constants, \
             `subgroup_size()` or a `#[specialize]` parameter",
        ),
    }
}

fn constants(machine: &mut Machine, array: &Value) -> Flow<[u64; 3]> {
    Ok([constant(machine, &array.part(0))?, constant(machine, &array.part(1))?, constant(machine, &array.part(2))?])
}

/// The library numbers the types of factors, and gives any other a number past these.
fn factor_type(number: u64) -> Option<Component> {
    Component::FACTORS.get(number as usize).copied()
}

/// The largest unit whose fragments make up tiles of this shape.
fn find_unit(machine: &mut Machine, factor: &Value, shape: &Value) -> Flow<Option<MatrixUnit>> {
    let factor = factor_type(constant(machine, factor)?);
    let shape = constants(machine, shape)?;
    if shape.iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
        return machine
            .emitter
            .refuse(format!("each side of a matrix tile must be in 1..={MAX_SIDE}, and they are {shape:?}"));
    }
    let lanes = Launch::subgroup_size(&mut machine.emitter);
    if shape.iter().product::<u64>() > MAX_LANE_WORK * u64::from(lanes) {
        return machine.emitter.refuse(format!(
            "a matrix tile of {shape:?} is too large for a subgroup of {lanes}, where each lane can do {MAX_LANE_WORK} \
             multiplications; loop over smaller tiles"
        ));
    }
    let target = &machine.emitter.target;
    let divides = |unit: &MatrixUnit| shape.iter().zip(unit.shape).all(|(side, part)| side.is_multiple_of(part.into()));
    let factor = factor.filter(|_| lanes > 1 && target.engine == Engine::Vulkan);
    Ok(factor.and_then(|factor| target.capabilities.matrix_units.of(factor).find(divides)))
}

/// Reads a tuple of the factor's number, the unit's shape and the role's number.
fn fragment_ty(machine: &mut Machine, kind: &Value) -> Flow<MatrixTy> {
    let factor = factor_type(constant(machine, &kind.part(0))?);
    let shape = constants(machine, &kind.part(1))?.map(|side| side as u8);
    let role = [Role::Left, Role::Right, Role::Sums].get(constant(machine, &kind.part(2))? as usize);
    let Some((factor, &role)) = factor.zip(role) else { return machine.emitter.bug("the kind of a fragment") };
    Ok(MatrixUnit { factor, shape }.ty(role))
}

fn agree(machine: &mut Machine, value: &Value) -> Value {
    if Launch::subgroup_size(&mut machine.emitter) == 1 {
        return word(machine.builder().word(0));
    }
    let mut operands = Vec::new();
    gather(value, &mut operands);
    word(machine.builder().matrix(Ty::I32, MatrixOp::Agree, operands, None))
}

/// The scalars of a value, and all that decides where its references point.
fn gather(value: &Value, ids: &mut Vec<Id>) {
    match value {
        Value::Scalar(_, id) => ids.push(*id),
        Value::Ref(place) => gather_place(place, ids),
        _ => value.parts().iter().for_each(|part| gather(part, ids)),
    }
}

fn gather_place(place: &Place, ids: &mut Vec<Id>) {
    ids.extend(indices(place));
    match place {
        Place::Temp(value) => gather(value, ids),
        Place::Slice { sequence: Sequence::Array { place, .. }, .. } => gather_place(place, ids),
        Place::Either(choices) => choices.iter().for_each(|choice| {
            ids.push(choice.guard);
            gather_place(&choice.place, ids);
        }),
        _ => {}
    }
}

fn is_local(builder: &Builder, elements: &Place) -> bool {
    match elements {
        Place::Cell(..) => true,
        Place::Memory(address, _) => *builder.module.space(address.memory) == Space::Private,
        Place::Slice { sequence: Sequence::Array { place, .. }, .. } => is_local(builder, place),
        Place::Either(choices) => choices.iter().any(|choice| is_local(builder, &choice.place)),
        _ => false,
    }
}

/// Whether the elements of a slice or an `NdSlice` follow each other, in a memory that a matrix unit can reach.
fn is_dense(builder: &Builder, elements: &Place) -> bool {
    let is_reachable = |address: &Address| match builder.module.space(address.memory) {
        Space::Buffer(buffer) => buffer.aligned,
        space => matches!(space, Space::Shared { .. }),
    };
    let is_buffer = |source: &Source| matches!(source, Source::Buffer { start, .. } if is_reachable(start));
    match elements {
        Place::Memory(address, _) => is_reachable(address),
        Place::Slice { sequence: Sequence::Array { place, .. }, .. } => is_dense(builder, place),
        Place::Slice { sequence: Sequence::Argument(source), .. } => is_buffer(source),
        Place::NdSlice(array) => array.strides == Strides::Dense && is_buffer(&array.source),
        _ => false,
    }
}

/// Which lines are known to be neighbours in memory, and the stride between them.
fn lines(machine: &mut Machine, strides: &Value) -> Flow<Option<(Lines, Id)>> {
    let strides = machine.ids(strides.parts())?;
    Ok(match [0, 1].map(|axis| machine.builder().known(strides[axis])) {
        [_, Some(1)] => Some((Lines::Rows, strides[0])),
        [Some(1), _] => Some((Lines::Columns, strides[1])),
        _ => None,
    })
}

fn access(machine: &mut Machine, first: &Place, strides: &Value) -> Flow<(Address, Lines, Id)> {
    match (first, lines(machine, strides)?) {
        (Place::Memory(address, _), Some((lines, stride))) => {
            Ok((address.clone(), lines, machine.builder().resize(stride, Ty::I32)))
        }
        _ => machine.emitter.bug("a matrix in memory"),
    }
}

/// Whether a matrix unit can load or store a tile that starts at this element of dense memory.
fn reaches(machine: &mut Machine, ty: MatrixTy, first: &Place, strides: &Value) -> Flow<Id> {
    let (Place::Memory(address, _), Some((lines, stride))) = (first, lines(machine, strides)?) else {
        return Ok(machine.builder().boolean(false));
    };
    let builder = machine.builder();
    let low_stride = builder.resize(stride, Ty::I32);
    let line_bytes = builder.binary_with(BinaryOp::Mul, low_stride, ty.component.bytes().into());
    let mut bytes = builder.word(address.offset);
    for term in &address.terms {
        let index = builder.resize(term.index, Ty::I32);
        let step = builder.binary_with(BinaryOp::Mul, index, term.stride.into());
        bytes = builder.binary(BinaryOp::Add, bytes, step);
    }
    let both = builder.or(bytes, line_bytes);
    let excess = builder.binary_with(BinaryOp::And, both, ALIGN - 1);
    let is_aligned = builder.binary_with(BinaryOp::Eq, excess, 0);
    let overlaps = builder.binary_with(BinaryOp::ULt, stride, ty.lines(lines)[1].into());
    let is_apart = builder.not(overlaps);
    let is_near = builder.binary_with(BinaryOp::ULt, stride, STRIDE_LIMIT);
    Ok([is_apart, is_near].into_iter().fold(is_aligned, |all, holds| builder.and(all, holds)))
}

/// A fragment whose elements have their own row or column in their low byte. Vulkan has no other way to ask for those.
fn positions(machine: &mut Machine, ty: MatrixTy, axis: usize) -> Id {
    let size = ty.component.bytes() as usize;
    // A float with this bit is normal, so no driver may change it.
    let exponent = if size > 1 { 1u32 << (8 * size - 2) } else { 0 };
    let [rows, columns] = ty.lines(Lines::Rows);
    let bytes: Vec<u8> = (0..rows * columns)
        .flat_map(|index| (exponent | [index / columns, index % columns][axis]).to_le_bytes().into_iter().take(size))
        .collect();
    let layout = intern(Layout::array(intern(Layout::scalar(Prim::U8)), bytes.len()));
    let builder = &mut machine.emitter.builder;
    let Place::Memory(address, _) = machine.memories.constant(builder, layout, &bytes) else {
        unreachable!("a constant is in memory")
    };
    let stride = builder.word(columns);
    builder.matrix(Ty::Matrix(ty), MatrixOp::Load(Lines::Rows), vec![stride], Some(address))
}
