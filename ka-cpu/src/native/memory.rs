//! Loads, stores and atomics.

use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value, types};
use ka_core::ir::{Address, Atomic, AtomicOp, BinaryOp, Load, Space, Store, Ty};

use super::translator::{PLAIN, Translator, type_of};

impl Translator<'_> {
    fn address(&mut self, Address { memory, terms, offset }: &Address) -> Value {
        let mut sum = match self.module.space(*memory) {
            Space::Buffer(buffer) => self.argument(self.arguments.buffers, buffer.index),
            Space::Shared { .. } => {
                self.plus(self.arguments.local, self.kernel.shared.offsets[*memory].unwrap_or(0).into())
            }
            Space::Private => self.in_frame(self.frame.arrays[*memory]),
            Space::Constant(_) => {
                self.integer(types::I64, self.constants[memory.index()].as_ptr().expose_provenance() as u64)
            }
        };
        for term in terms {
            let index = self.value(term.index);
            let index =
                if self.module.ty(term.index) == Ty::I64 { index } else { self.out.ins().uextend(types::I64, index) };
            let stride = self.integer(types::I64, term.stride.into());
            let bytes = self.out.ins().imul(index, stride);
            sum = self.out.ins().iadd(sum, bytes);
        }
        self.plus(sum, (*offset).into())
    }

    pub fn load(&mut self, Load { results, address, bytes }: &Load) {
        let address = self.address(address);
        for (offset, &id) in (0..).step_by(*bytes as usize).zip(results) {
            let ty = type_of(self.module.ty(id));
            let value = match bytes {
                1 => self.out.ins().uload8(ty, PLAIN, address, offset),
                2 => self.out.ins().uload16(ty, PLAIN, address, offset),
                _ => self.out.ins().load(ty, PLAIN, address, offset),
            };
            self.define(id, value);
        }
    }

    pub fn store(&mut self, Store { values, address, bytes }: &Store) {
        let address = self.address(address);
        for (offset, &id) in (0..).step_by(*bytes as usize).zip(values) {
            let value = self.value(id);
            match bytes {
                1 => self.out.ins().istore8(PLAIN, value, address, offset),
                2 => self.out.ins().istore16(PLAIN, value, address, offset),
                _ => self.out.ins().store(PLAIN, value, address, offset),
            };
        }
    }

    pub fn atomic(&mut self, Atomic { result, op, operands, address, order }: &Atomic) {
        let is_shared = matches!(self.module.space(address.memory), Space::Shared { .. });
        let ty = self.module.ty(*result);
        let address = self.address(address);
        let operands: Vec<Value> = operands.iter().map(|&id| self.value(id)).collect();
        let out = self.out.ins();
        let old = match op {
            _ if is_shared => self.update_alone(*op, ty, address, &operands),
            AtomicOp::Load => out.atomic_load(type_of(ty), PLAIN, address),
            AtomicOp::Store if !order.release => {
                out.store(PLAIN, operands[0], address, 0);
                operands[0]
            }
            AtomicOp::CompareExchange => out.atomic_cas(PLAIN, address, operands[1], operands[0]),
            _ => out.atomic_rmw(type_of(ty), PLAIN, read_modify_write(*op), address, operands[0]),
        };
        self.define(*result, old);
    }

    /// One thread runs a whole workgroup, so nothing comes between a load and a store in its shared memory.
    fn update_alone(&mut self, op: AtomicOp, ty: Ty, address: Value, operands: &[Value]) -> Value {
        let old = self.out.ins().load(type_of(ty), PLAIN, address, 0);
        let Some(&operand) = operands.first() else { return old };
        let new = match op {
            AtomicOp::SMin => self.out.ins().smin(old, operand),
            AtomicOp::SMax => self.out.ins().smax(old, operand),
            AtomicOp::CompareExchange => {
                let is_expected = self.binary(BinaryOp::Eq, ty, old, operands[1]);
                self.out.ins().select(is_expected, operand, old)
            }
            _ => op.as_binary().map_or(operand, |op| self.binary(op, ty, old, operand)),
        };
        self.out.ins().store(PLAIN, new, address, 0);
        old
    }
}

fn read_modify_write(op: AtomicOp) -> AtomicRmwOp {
    match op {
        AtomicOp::Store | AtomicOp::Swap => AtomicRmwOp::Xchg,
        AtomicOp::Add => AtomicRmwOp::Add,
        AtomicOp::And => AtomicRmwOp::And,
        AtomicOp::Or => AtomicRmwOp::Or,
        AtomicOp::Xor => AtomicRmwOp::Xor,
        AtomicOp::UMin => AtomicRmwOp::Umin,
        AtomicOp::UMax => AtomicRmwOp::Umax,
        AtomicOp::SMin => AtomicRmwOp::Smin,
        AtomicOp::SMax => AtomicRmwOp::Smax,
        AtomicOp::Load | AtomicOp::CompareExchange => unreachable!("they have instructions of their own"),
        AtomicOp::FAdd => unreachable!("the target adds floats in a loop"),
    }
}
