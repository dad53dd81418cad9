//! Makes values.

use super::state::{Builder, Learnt};
use crate::ir::handles::Id;
use crate::ir::op::{BinaryOp, Builtin, Ty, UnaryOp};
use crate::ir::statement::Kind;
use crate::ir::value::{Def, Value};

impl Builder {
    /// The value of `def`, which must not be [`Def::Result`].
    pub fn value(&mut self, ty: Ty, def: Def) -> Id {
        if let Some(simpler) = self.fold(ty, def) {
            return simpler;
        }
        let earlier = self.available.get(&(ty, def)).copied();
        let bounds = earlier.map_or_else(|| self.derive_bounds(ty, def), |id| self.bounds(id));
        if bounds.min == bounds.max && !matches!(def, Def::Const(_)) {
            return self.constant(ty, bounds.min);
        }
        earlier.unwrap_or_else(|| {
            let id = self.module.values.push(Value { ty, def, bounds });
            self.available.insert((ty, def), id);
            if !def.is_global() {
                self.forget_at_end(Learnt::Available(ty, def));
                self.push(Kind::Let(id));
            }
            id
        })
    }

    /// The low bits of `bits`.
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        self.value(ty, Def::Const(bits & ty.mask()))
    }

    /// A 32-bit constant.
    pub fn word(&mut self, bits: u32) -> Id {
        self.constant(Ty::I32, bits.into())
    }

    /// A boolean constant.
    pub fn boolean(&mut self, holds: bool) -> Id {
        self.constant(Ty::Bool, holds.into())
    }

    /// A number of the launch, which is at most `max`.
    pub fn param(&mut self, ty: Ty, index: u32, max: u64) -> Id {
        self.value(ty, Def::Param { index, max })
    }

    /// An index of the invocation, which is at most `max`.
    pub fn builtin(&mut self, builtin: Builtin, max: u64) -> Id {
        self.value(Ty::I32, Def::Builtin { builtin, max })
    }

    /// A unary operation with a result of type `ty`.
    pub fn unary(&mut self, op: UnaryOp, operand: Id, ty: Ty) -> Id {
        self.value(ty, Def::Unary { op, operand })
    }

    /// A binary operation.
    pub fn binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Id {
        let ty = if op.compares() { Ty::Bool } else { self.ty(left) };
        self.value(ty, Def::Binary { op, left, right })
    }

    /// A binary operation with a constant on the right.
    pub fn binary_with(&mut self, op: BinaryOp, left: Id, bits: u64) -> Id {
        let right = self.constant(self.ty(left), bits);
        self.binary(op, left, right)
    }

    /// A shift by a constant.
    pub fn shift(&mut self, op: BinaryOp, a: Id, amount: u32) -> Id {
        let amount = self.word(amount);
        self.binary(op, a, amount)
    }

    /// `if condition { then } else { otherwise }`
    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.value(self.ty(then), Def::Select { condition, then, otherwise })
    }

    /// `left * right + addend`
    pub fn fma(&mut self, left: Id, right: Id, addend: Id) -> Id {
        self.value(self.ty(left), Def::Fma { left, right, addend })
    }

    /// `!a`
    pub fn not(&mut self, a: Id) -> Id {
        self.unary(UnaryOp::Not, a, self.ty(a))
    }

    /// `a & b`
    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.binary(BinaryOp::And, a, b)
    }

    /// `a | b`
    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.binary(BinaryOp::Or, a, b)
    }

    /// `a != 0`
    pub fn non_zero(&mut self, a: Id) -> Id {
        let zero = self.binary_with(BinaryOp::Eq, a, 0);
        self.not(zero)
    }

    /// `a <= b`, unsigned.
    pub fn at_most(&mut self, a: Id, b: Id) -> Id {
        let greater = self.binary(BinaryOp::ULt, b, a);
        self.not(greater)
    }

    /// Zero-extends or truncates an integer or a boolean.
    pub fn resize(&mut self, a: Id, ty: Ty) -> Id {
        if self.ty(a) != Ty::Bool {
            return self.unary(UnaryOp::Resize, a, ty);
        }
        let one = self.constant(ty, 1);
        let zero = self.constant(ty, 0);
        self.select(a, one, zero)
    }

    /// Any value as one or two 32-bit integers, low first.
    pub fn to_words(&mut self, a: Id) -> Vec<Id> {
        let ty = self.ty(a);
        let bits = if ty.is_float() { self.unary(UnaryOp::Bitcast, a, ty.as_int()) } else { a };
        let low = self.resize(bits, Ty::I32);
        if ty.bits() < 64 {
            return vec![low];
        }
        let high = self.shift(BinaryOp::UShr, bits, 32);
        vec![low, self.resize(high, Ty::I32)]
    }

    /// The inverse of [`Self::to_words`].
    pub fn join_words(&mut self, ty: Ty, words: &[Id]) -> Id {
        if ty == Ty::Bool {
            return self.non_zero(words[0]);
        }
        let mut bits = self.resize(words[0], ty.as_int());
        if ty.bits() == 64 {
            let high = self.resize(words[1], Ty::I64);
            let high = self.shift(BinaryOp::Shl, high, 32);
            bits = self.or(bits, high);
        }
        self.unary(UnaryOp::Bitcast, bits, ty)
    }
}
