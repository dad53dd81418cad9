//! Expressions. Where `uniform` is set, the whole workgroup agrees on the result.

use ka_core::ir::BinaryOp::*;
use ka_core::ir::{Id, Ty, UnaryOp};

use super::state::Generator;

/// The numbers at which folding and range analysis go wrong, if they do.
const EDGES: [u64; 12] = [0, 1, 2, 3, 4, 7, 8, 31, 255, 0x7fff_ffff, 0x8000_0000, u64::MAX];

impl Generator {
    /// A variable or a constant. Recent variables are likelier.
    pub fn leaf(&mut self, uniform: bool) -> Id {
        if self.chance(25) {
            return self.edge(Ty::I32);
        }
        let mut visible = self.variables.iter().rev().filter(|variable| variable.is_uniform || !uniform);
        let count = visible.clone().count();
        let age = self.rng.usize(..count).min(self.rng.usize(..count));
        visible.nth(age).unwrap().id
    }

    fn edge(&mut self, ty: Ty) -> Id {
        let bits = self.rng.choice(EDGES).unwrap();
        self.sketch.constant(ty, bits)
    }

    /// An `I32`.
    pub fn word(&mut self, depth: u32, uniform: bool) -> Id {
        if depth == 0 {
            return self.leaf(uniform);
        }
        let a = self.word(depth - 1, uniform);
        let b = self.shallow_word(depth, uniform);
        match self.rng.u32(..12) {
            0 => {
                let condition = self.condition(depth - 1, uniform);
                self.sketch.select(condition, a, b)
            }
            1 => {
                let ops = [UnaryOp::Not, UnaryOp::CountOnes, UnaryOp::LeadingZeros, UnaryOp::ReverseBits];
                self.sketch.unary(self.rng.choice(ops).unwrap(), a, Ty::I32)
            }
            2 => {
                let [a, b] = [a, b].map(|id| self.float(id));
                let result = self.sketch.binary(self.rng.choice([FAdd, FMul]).unwrap(), a, b);
                self.sketch.unary(UnaryOp::Bitcast, result, Ty::I32)
            }
            3 | 4 if self.style.wide => {
                let [a, b] = [a, b].map(|id| self.widen(id));
                let result = self.arithmetic(a, b);
                let part = self.sketch.binary_with(UShr, result, self.rng.choice([0, 7, 32]).unwrap());
                self.sketch.unary(UnaryOp::Resize, part, Ty::I32)
            }
            _ => self.arithmetic(a, b),
        }
    }

    /// An `I32` of any depth below `limit`.
    pub fn shallow_word(&mut self, limit: u32, uniform: bool) -> Id {
        let depth = self.rng.u32(..limit);
        self.word(depth, uniform)
    }

    pub fn widen(&mut self, word: Id) -> Id {
        self.sketch.unary(self.rng.choice([UnaryOp::Resize, UnaryOp::SignExtend]).unwrap(), word, Ty::I64)
    }

    /// A float small enough that every device computes with it exactly.
    fn float(&mut self, word: Id) -> Id {
        let small = self.sketch.binary_with(And, word, 0xfff);
        self.sketch.unary(UnaryOp::UnsignedToFloat, small, Ty::F32)
    }

    /// Any integer operation, on operands that it is defined for.
    pub fn arithmetic(&mut self, a: Id, b: Id) -> Id {
        let ty = self.sketch.module.ty(a);
        let ops = [Add, Add, Add, Sub, Sub, Mul, MulHigh, UDiv, SDiv, URem, And, Or, Xor, Shl, UShr, SShr, UMin, UMax];
        let op = self.rng.choice(ops).unwrap();
        let b = match op {
            UDiv | URem => self.sketch.binary_with(UMax, b, 1),
            SDiv => {
                let positive = self.sketch.binary_with(And, b, 0xff);
                self.sketch.binary_with(Add, positive, 1)
            }
            Shl | UShr | SShr => {
                let amount = self.sketch.binary_with(And, b, (ty.bits() - 1).into());
                if ty == Ty::I32 { amount } else { self.sketch.unary(UnaryOp::Resize, amount, Ty::I32) }
            }
            _ => b,
        };
        self.sketch.binary(op, a, b)
    }

    /// A `Bool`.
    pub fn condition(&mut self, depth: u32, uniform: bool) -> Id {
        if depth > 0 && self.chance(40) {
            let [a, b] = [(); 2].map(|()| self.condition(depth - 1, uniform));
            return match self.rng.choice([Some(And), Some(Or), Some(Xor), Some(Eq), None]).unwrap() {
                Some(op) => self.sketch.binary(op, a, b),
                None => self.sketch.unary(UnaryOp::Not, a, Ty::Bool),
            };
        }
        let a = self.word(depth, uniform);
        let b = self.leaf(uniform);
        let op = self.rng.choice([ULt, ULt, ULt, SLt, Eq, FLt]).unwrap();
        let [a, b] = match op {
            FLt => [a, b].map(|id| self.float(id)),
            _ if self.style.wide && self.chance(20) => [a, b].map(|id| self.widen(id)),
            _ => [a, b],
        };
        self.sketch.binary(op, a, b)
    }

    /// A number below `len`, unless this program takes a risk here. Its check follows it.
    pub fn checked_index(&mut self, len: Id, uniform: bool) -> Id {
        let any = self.shallow_word(3, uniform);
        let index = match self.chance(self.style.risk) {
            true if self.chance(20) => any,
            true => {
                let one_too_many = self.sketch.binary_with(Add, len, 1);
                self.sketch.binary(URem, any, one_too_many)
            }
            false => {
                let divisor = self.sketch.binary_with(UMax, len, 1);
                self.sketch.binary(URem, any, divisor)
            }
        };
        self.sketch.check_index(index, len);
        index
    }

    /// `assert!(condition)`, which can only fail where this program takes a risk.
    pub fn assertion(&mut self) {
        let uniform = self.rng.bool();
        let value = self.word(1, uniform);
        let modulus = if self.chance(self.style.risk) { 16 } else { 15 };
        let rest = self.sketch.binary_with(URem, value, modulus);
        let holds = self.sketch.binary_with(ULt, rest, 15);
        self.sketch.check(holds, vec![value]);
    }
}
