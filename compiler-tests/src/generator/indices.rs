//! The arithmetic of indices, with checks that only just hold or only just fail, which is where proofs go wrong.

use ka_core::ir::BinaryOp::*;
use ka_core::ir::{Id, Ty, UnaryOp};

use super::state::Generator;

impl Generator {
    /// A number near 0, or seldom near a place where numbers wrap.
    fn small(&mut self, ty: Ty) -> Id {
        let near = if self.chance(8) { self.rng.choice([1 << 31, 1 << 32, 1 << 63]).unwrap() } else { 0u64 };
        let bits = near.wrapping_add_signed(self.rng.i64(-3..14));
        self.sketch.constant(ty, bits)
    }

    fn operand(&mut self, ty: Ty) -> Id {
        if self.chance(40) {
            return self.small(ty);
        }
        let word = self.leaf(false);
        if ty == Ty::I32 { word } else { self.widen(word) }
    }

    fn comparison(&mut self, a: Id, b: Id) -> Id {
        let (a, b) = if self.rng.bool() { (a, b) } else { (b, a) };
        let holds = self.sketch.binary(self.rng.choice([ULt, ULt, SLt, SLt, Eq]).unwrap(), a, b);
        if self.chance(30) { self.sketch.unary(UnaryOp::Not, holds, Ty::Bool) } else { holds }
    }

    /// Compares a recent value with a small number or with another.
    pub fn index_condition(&mut self) -> Id {
        let a = self.leaf(false);
        let b = self.operand(Ty::I32);
        self.comparison(a, b)
    }

    /// `a + b` or `a - b`, with the check for overflow that Rust has.
    fn checked_step(&mut self, a: Id, b: Id) -> Id {
        let op = self.rng.choice([Add, Sub]).unwrap();
        let result = self.sketch.binary(op, a, b);
        let zero = self.sketch.constant(self.sketch.module.ty(a), 0);
        let exact = if self.rng.bool() {
            let (low, high) = if op == Add { (b, zero) } else { (zero, b) };
            let should_fall = self.sketch.binary(SLt, low, high);
            let fell = self.sketch.binary(SLt, result, a);
            self.sketch.binary(Eq, fell, should_fall)
        } else {
            let (low, high) = if op == Add { (result, a) } else { (a, b) };
            let wrapped = self.sketch.binary(ULt, low, high);
            self.sketch.unary(UnaryOp::Not, wrapped, Ty::Bool)
        };
        if self.chance(2 * self.style.risk) {
            self.sketch.check(exact, Vec::new());
        }
        result
    }

    /// Declares an index, and where the program takes risks, asserts a bound of it.
    pub fn index_arithmetic(&mut self) {
        let ty = if self.style.wide && self.rng.bool() { Ty::I64 } else { Ty::I32 };
        let [a, b, other] = [(); 3].map(|()| self.operand(ty));
        let result = match self.rng.u32(..8) {
            0 | 1 => self.checked_step(a, b),
            2 => {
                let condition = self.comparison(a, b);
                self.sketch.select(condition, a, b)
            }
            3 | 4 => {
                let mut inner = self.sketch.binary(Sub, b, a);
                if self.rng.bool() {
                    let one = self.sketch.word(1);
                    let half = self.sketch.binary(UShr, inner, one);
                    inner = self.sketch.binary(Add, a, half);
                }
                let condition = self.comparison(a, b);
                self.sketch.select(condition, inner, other)
            }
            _ => self.arithmetic(a, b),
        };
        if self.chance(2 * self.style.risk) {
            let bound = self.small(ty);
            let holds = self.comparison(result, bound);
            self.sketch.check(holds, Vec::new());
        }
        let word = if ty == Ty::I32 { result } else { self.sketch.unary(UnaryOp::Resize, result, Ty::I32) };
        self.declare(word, false);
    }

    /// The next values of a loop's variables, of which some only take steps.
    pub fn steps(&mut self, variables: &[Id]) -> Vec<Id> {
        let next = |&variable: &Id| {
            if self.chance(40) {
                return self.shallow_word(2, false);
            }
            let step = self.operand(Ty::I32);
            let moved = self.sketch.binary(self.rng.choice([Add, Add, Sub]).unwrap(), variable, step);
            let condition = self.index_condition();
            if self.chance(30) { self.sketch.select(condition, moved, variable) } else { moved }
        };
        variables.iter().map(next).collect()
    }
}
