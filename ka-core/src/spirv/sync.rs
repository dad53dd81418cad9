//! Atomics and barriers.

use rspirv::spirv::{Capability, MemorySemantics, Op, Scope, Word};

use super::emitter::Emitter;
use crate::ir::{Address, Atomic, AtomicOp, Barrier, BarrierScope, MemoryOrder, Space, Ty};

impl Emitter<'_> {
    pub(super) fn scope_of(&mut self, address: &Address) -> Word {
        let shared = matches!(self.module.space(address.memory), Space::Shared { .. });
        self.out.word(if shared { Scope::Workgroup } else { self.device_scope() } as u32)
    }

    fn semantics(&mut self, order: MemoryOrder, device: bool) -> Word {
        let ordering = match (order.acquire, order.release) {
            (false, false) => return self.out.word(0),
            (true, false) => MemorySemantics::ACQUIRE,
            (false, true) => MemorySemantics::RELEASE,
            (true, true) => MemorySemantics::ACQUIRE_RELEASE,
        };
        let mut semantics = ordering | MemorySemantics::WORKGROUP_MEMORY;
        if device {
            semantics |= MemorySemantics::UNIFORM_MEMORY | self.flushes(order.acquire, order.release);
        }
        self.out.word(semantics.bits())
    }

    pub(super) fn atomic(&mut self, &Atomic { result, op, operands: ref args, ref address, order }: &Atomic) -> Word {
        let ty = self.module.ty(result);
        match ty {
            Ty::I64 => self.out.require(Capability::Int64Atomics),
            Ty::F32 => self.out.require(Capability::AtomicFloat32AddEXT),
            Ty::F64 => self.out.require(Capability::AtomicFloat64AddEXT),
            _ => {}
        }
        let pointer = if let Space::Buffer(buffer) = self.module.space(address.memory) {
            let at = self.device_address(buffer, address);
            self.device_pointer(self.kernel.access[address.memory], at, ty.into())
        } else {
            self.elements(address, ty.bits() / 8).0[0]
        };
        let order = if self.target.bugs.fences_block { MemoryOrder::default() } else { order };
        let order = MemoryOrder {
            acquire: order.acquire && op != AtomicOp::Store,
            release: order.release && op != AtomicOp::Load,
        };
        let mut operands = vec![pointer, self.scope_of(address), self.semantics(order, true)];
        if op == AtomicOp::CompareExchange {
            operands.push(self.semantics(MemoryOrder { release: false, ..order }, true));
        }
        operands.extend(args.iter().map(|&id| self.atomic_operand(id)));
        let opcode = match op {
            AtomicOp::Store => {
                self.out.effect(Op::AtomicStore, &operands, &[]);
                return self.out.constant(ty, 0);
            }
            AtomicOp::Load => Op::AtomicLoad,
            AtomicOp::Swap => Op::AtomicExchange,
            AtomicOp::CompareExchange => Op::AtomicCompareExchange,
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::UMin => Op::AtomicUMin,
            AtomicOp::UMax => Op::AtomicUMax,
            AtomicOp::SMin => Op::AtomicSMin,
            AtomicOp::SMax => Op::AtomicSMax,
            AtomicOp::FAdd => Op::AtomicFAddEXT,
        };
        self.out.op(opcode, ty, &operands)
    }

    pub(super) fn barrier(&mut self, Barrier { scope, device_memory }: Barrier) {
        let (op, scopes): (_, &[Scope]) = match scope {
            BarrierScope::Workgroup => (Op::ControlBarrier, &[Scope::Workgroup; 2]),
            BarrierScope::Subgroup => {
                self.out.require(Capability::GroupNonUniform);
                (Op::ControlBarrier, &[Scope::Subgroup; 2])
            }
            BarrierScope::Fence if self.target.bugs.fences_block => return,
            BarrierScope::Fence => (Op::MemoryBarrier, &[self.device_scope()]),
            BarrierScope::Converged => return,
        };
        let mut operands: Vec<Word> = scopes.iter().map(|&scope| self.out.word(scope as u32)).collect();
        operands.push(
            self.semantics(MemoryOrder { acquire: true, release: true }, device_memory || scope == BarrierScope::Fence),
        );
        self.out.effect(op, &operands, &[]);
    }
}
