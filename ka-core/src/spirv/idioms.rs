//! Hides the integer idioms that NVIDIA's driver turns into one operation, and then gets wrong or cannot compile.

use rspirv::spirv::{GlslStd450Op as Glsl, Op, Word};

use super::emitter::Emitter;
use crate::ir::{BinaryOp, Def, Id, Module, Ty, UnaryOp};

/// Whether a value is one of two constants, as a `bool` is after a cast.
fn is_flag(module: &Module, id: Id) -> bool {
    match module.def(id) {
        Def::Select { then, otherwise, .. } => {
            [then, otherwise].iter().all(|&arm| matches!(module.def(arm), Def::Const(_)))
        }
        Def::Unary { op: UnaryOp::Resize | UnaryOp::SignExtend, operand } => is_flag(module, operand),
        _ => false,
    }
}

impl Emitter<'_> {
    /// The same integer, though the driver cannot tell.
    fn disguised(&mut self, ty: Ty, value: Word) -> Word {
        let zero = self.opaque_zero();
        match ty {
            Ty::I64 => self.change_sign(ty, value, Op::BitwiseXor, zero),
            _ => self.out.op(Op::BitwiseXor, ty, &[value, zero]),
        }
    }

    /// A value that may become a result. The driver must not see one at which a type saturates, nor the -1 of an ordering.
    pub(super) fn hidden_limit(&mut self, id: Id) -> Word {
        const LIMITS: [i64; 5] = [-1, i8::MIN as i64, i16::MIN as i64, i64::MIN, i64::MAX];
        let (ty, value) = (self.module.ty(id), self.value(id));
        let is_limit = match (ty, self.module.def(id)) {
            (Ty::I32, Def::Const(bits)) => LIMITS.contains(&(bits as i32).into()),
            (Ty::I64, Def::Const(bits)) => LIMITS.contains(&(bits as i64)),
            _ => false,
        };
        if self.target.bugs.mistakes_idioms && is_limit { self.disguised(ty, value) } else { value }
    }

    /// An operand of `user`, in a form that completes no idiom.
    pub(super) fn hidden_operand(&mut self, user: Def, id: Id) -> Word {
        let module = self.module;
        let is_constant = |id| matches!(module.def(id), Def::Const(_));
        let is_flag = |id| is_flag(module, id);
        let is_ordering = match user {
            Def::Select { then, otherwise, .. } => is_flag(id) && (is_constant(then) || is_constant(otherwise)),
            // At 64 bits `unsaturated` disguises it, which a second disguise would undo.
            Def::Binary { op: BinaryOp::Sub, left, right } if module.ty(id) == Ty::I32 => {
                id == left && is_flag(left) && is_flag(right)
            }
            Def::Binary { op: BinaryOp::Mul, .. } => false,
            _ => return self.value(id),
        };
        if self.target.bugs.mistakes_idioms && is_ordering && matches!(module.ty(id), Ty::I32 | Ty::I64) {
            self.disguised(module.ty(id), self.value(id))
        } else {
            self.hidden_limit(id)
        }
    }

    /// A shift by one byte, which the driver cannot take for half of a 16-bit swap. `None` where that is not needed.
    pub(super) fn unswapped(&mut self, id: Id, operands: &[Word]) -> Option<Word> {
        let op = match self.module.def(id) {
            Def::Binary { right, .. } if self.module.def(right) != Def::Const(8) => return None,
            Def::Binary { op: BinaryOp::UShr, .. } if self.target.bugs.mistakes_idioms => Op::ShiftRightLogical,
            Def::Binary { op: BinaryOp::SShr, .. } if self.target.bugs.mistakes_idioms => Op::ShiftRightArithmetic,
            _ => return None,
        };
        let amount = self.disguised(Ty::I32, operands[1]);
        Some(self.out.op(op, self.module.ty(id), &[operands[0], amount]))
    }

    /// A sum or difference in a form that the driver cannot take for a saturating one. `None` where that is not needed.
    ///
    /// At 32 bits the driver is right, but takes seven instructions for what a maximum does in two.
    pub(super) fn unsaturated(&mut self, id: Id, operands: &[Word]) -> Option<Word> {
        let module = self.module;
        let is_negative = |id| matches!(module.def(id), Def::Const(bits) if (bits as i64) < 0);
        let is_chosen = |id| matches!(module.def(id), Def::Select { .. } | Def::Binary { op: BinaryOp::UMin, .. });
        let (op, hidden) = match (module.ty(id), module.def(id)) {
            _ if !self.target.bugs.mistakes_idioms => return None,
            (Ty::I64, Def::Binary { op: BinaryOp::Sub, left, .. }) => {
                (Op::ISub, usize::from(matches!(module.def(left), Def::Const(_))))
            }
            (Ty::I64, Def::Binary { op: BinaryOp::Add, right, .. }) if is_negative(right) => (Op::IAdd, 0),
            (Ty::I64, Def::Binary { op: BinaryOp::Add, left, right }) if is_chosen(left) || is_chosen(right) => {
                (Op::IAdd, usize::from(is_chosen(right)))
            }
            (Ty::I32, Def::Select { condition, then, otherwise })
                if let Def::Binary { op: BinaryOp::ULt, left, right } = module.def(condition)
                    && module.def(then) == Def::Const(0)
                    && module.def(otherwise) == (Def::Binary { op: BinaryOp::Sub, left, right }) =>
            {
                let [minuend, subtrahend] = [left, right].map(|id| self.value(id));
                let greater = self.out.extended(Glsl::UMax, Ty::I32, &[minuend, subtrahend]);
                return Some(self.out.op(Op::ISub, Ty::I32, &[greater, subtrahend]));
            }
            _ => return None,
        };
        let mut operands = operands.to_vec();
        operands[hidden] = self.disguised(Ty::I64, operands[hidden]);
        Some(self.out.op(op, Ty::I64, &operands))
    }
}
