//! The intrinsics by which invocations work together: barriers, shared memory, subgroups and atomics.

use crate::ir::{AtomicOp, BarrierScope, BinaryOp, Builder, Def, Id, MemoryOrder, Space, SubgroupOp, Ty};
use crate::primitive::Prim;
use crate::stage::emit::Emitter;
use crate::stage::machine::{CallSite, Control, Launch, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};
use crate::types::{Kind, Layout, Type, intern};

pub fn barrier(emitter: &mut Emitter, scope: BarrierScope) {
    match scope {
        BarrierScope::Workgroup => Launch::cooperate(emitter),
        BarrierScope::Subgroup | BarrierScope::Converged if Launch::subgroup_size(emitter) == 1 => return,
        _ => {}
    }
    emitter.builder.barrier(scope);
}

/// Declares a shared array, and gives a reference to it.
pub fn shared(machine: &mut Machine, calls: Vec<CallSite>, element: Type, len: &Value, zeroed: bool) -> Flow {
    let len = machine.id(len)?;
    let Some(len) = machine.builder().known(len) else {
        return machine.emitter.refuse("the length of shared memory must be known when the kernel is compiled; compute it from constants, `group_size()` or a `#[specialize]` parameter");
    };
    Launch::cooperate(&mut machine.emitter);
    let ty = intern(Layout::array(element, len as usize));
    Ok(machine.memories.shared(&mut machine.emitter.builder, calls, ty, zeroed).borrow())
}

pub fn subgroup(machine: &mut Machine, op: SubgroupOp, args: &[Value]) -> Flow {
    let size = Launch::subgroup_size(&mut machine.emitter);
    match (op, args) {
        (SubgroupOp::Ballot, [holds]) => {
            let holds = machine.id(holds)?;
            let builder = machine.builder();
            let mut words =
                if size == 1 { vec![builder.resize(holds, Ty::I32)] } else { builder.subgroup(op, vec![holds]) };
            words.resize(4, builder.word(0));
            Ok(Value::array(words.into_iter().map(|word| Value::Scalar(Prim::U32, word))))
        }
        (_, [value, ..]) if size == 1 => Ok(value.clone()),
        (SubgroupOp::Shuffle, [value, lane]) => {
            let lane = machine.id(lane)?;
            let builder = machine.builder();
            let lane = builder.resize(lane, Ty::I32);
            let lane = builder.binary_with(BinaryOp::URem, lane, size.into());
            Ok(shuffle(builder, value, lane))
        }
        (_, [value]) => {
            let (prim, id) = machine.scalar(value)?;
            Ok(Value::Scalar(prim, machine.builder().subgroup(op, vec![id])[0]))
        }
        _ => machine.emitter.bug("an intrinsic's arguments"),
    }
}

/// Moves any value between lanes a word at a time, so it needs no optional subgroup types.
fn shuffle(builder: &mut Builder, value: &Value, lane: Id) -> Value {
    let is_same_everywhere = |def: Def| def.is_global() && !matches!(def, Def::Builtin { .. });
    match value {
        &Value::Scalar(prim, id) if !is_same_everywhere(builder.def(id)) => {
            let mut words = builder.to_words(id);
            for word in &mut words {
                *word = builder.subgroup(SubgroupOp::Shuffle, vec![*word, lane])[0];
            }
            Value::Scalar(prim, builder.join_words(builder.ty(id), &words))
        }
        Value::Aggregate(head, parts) => {
            Value::Aggregate(head.clone(), parts.iter().map(|part| shuffle(builder, part, lane)).collect())
        }
        other => other.clone(),
    }
}

/// Whether the device can add to this atomic float by itself.
pub fn has_atomic_float_add(emitter: &Emitter, atomic: &Place) -> bool {
    let Place::Memory(address, ty) = atomic else { return false };
    let capabilities = &emitter.target.capabilities;
    let native = if ty.size == 4 { capabilities.atomic_add32 } else { capabilities.atomic_add64 };
    native && matches!(emitter.builder.module.space(address.memory), Space::Buffer(_))
}

pub fn atomic(machine: &mut Machine, op: AtomicOp, place: &Place, ordering: &Value, operands: &[Value]) -> Flow {
    let (address, stored) = match place {
        Place::Memory(address, ty) if let Kind::Scalar(stored) = ty.kind => (address, stored),
        Place::Either(choices) => {
            return machine.either(choices, &|machine, place| atomic(machine, op, place, ordering, operands));
        }
        _ => return machine.emitter.bug("an atomic"),
    };
    let order = memory_order(machine, ordering)?;
    let operands = operands.iter().map(|operand| machine.emitter.register(operand)).collect::<Flow<Vec<_>>>()?;
    // Only addition takes a float: all else works on its bits.
    let bits = match stored {
        Prim::F32 => Prim::U32,
        Prim::F64 => Prim::U64,
        integer => integer,
    };
    let prim = operands.first().map_or(bits, |&(prim, _)| prim);
    machine.emitter.needs_full_width(prim);
    let op = match op {
        AtomicOp::UMin if prim.is_signed() => AtomicOp::SMin,
        AtomicOp::UMax if prim.is_signed() => AtomicOp::SMax,
        other => other,
    };
    let ty = machine.emitter.ty(prim);
    let operands = operands.into_iter().map(|(_, id)| id).collect();
    let old = machine.builder().atomic(ty, op, operands, address.clone(), order);
    Ok(machine.emitter.number(prim, old))
}

/// Reads an `atomic::Ordering`. One that is chosen at run time counts as the strongest.
fn memory_order(machine: &mut Machine, ordering: &Value) -> Flow<MemoryOrder> {
    // These are the indices of the variants of `types::MEMORY_ORDERING`.
    const RELAXED: u64 = 0;
    const RELEASE: u64 = 1;
    const ACQUIRE: u64 = 2;
    let tag = machine.id(&ordering.tag())?;
    let variant = machine.builder().known(tag);
    Ok(MemoryOrder {
        acquire: !matches!(variant, Some(RELAXED | RELEASE)),
        release: !matches!(variant, Some(RELAXED | ACQUIRE)),
    })
}
