//! Operations on values.

use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};

use super::emitter::Emitter;
use super::writer::{HALVES, Shape};
use crate::ir::{BinaryOp, Def, Estimate, Id, Ty, UnaryOp};

impl Emitter<'_> {
    pub(super) fn compute(&mut self, id: Id) -> Word {
        let ty = self.module.ty(id);
        let def = self.module.def(id);
        if let Some(fused) = self.fuse(ty, def) {
            return fused;
        }
        let is_arithmetic = match def {
            Def::Unary { op, .. } => matches!(op, UnaryOp::Floor | UnaryOp::Sqrt | UnaryOp::Estimate(_)),
            Def::Binary { op, .. } => op.takes_floats(),
            _ => matches!(def, Def::Fma { .. }),
        };
        let operand = |id| if is_arithmetic { self.float_operand(id) } else { self.hidden_operand(def, id) };
        let operands: Vec<Word> = def.operands().map(operand).collect();
        match def {
            _ if let Some(result) = self.hidden_logic(id, &operands) => result,
            _ if let Some(result) = self.unsaturated(id, &operands) => result,
            _ if let Some(result) = self.unswapped(id, &operands) => result,
            Def::Unary { op: UnaryOp::UnsignedToFloat, operand } if ty == Ty::F32 && self.may_round_twice(operand) => {
                self.convert_by_halves(operands[0])
            }
            Def::Unary { op, .. } => self.unary(op, ty, operands[0]),
            Def::Binary { op, left, .. } => self.binary(op, self.module.ty(left), operands[0], operands[1]),
            Def::Select { .. } if matches!(ty, Ty::Matrix(_)) => self.select_matrix(ty, &operands),
            Def::Select { .. } => self.out.op(Op::Select, ty, &operands),
            _ => self.fma(ty, &operands),
        }
    }

    /// Whether a driver that promises no rounding mode may convert a `u32` by way of an `i32`, as SwiftShader does.
    fn may_round_twice(&self, integer: Id) -> bool {
        let value = &self.module.values[integer];
        value.ty == Ty::I32 && value.bounds.max >= 1 << 31 && !self.target.capabilities.rounds_to_even
    }

    /// Each half of a `u32` converts exactly, so only their sum rounds.
    fn convert_by_halves(&mut self, integer: Word) -> Word {
        let high = self.out.with_word(Op::BitwiseAnd, integer, 0xffff_0000);
        let low = self.out.with_word(Op::BitwiseAnd, integer, 0xffff);
        let [high, low] = [high, low].map(|half| self.out.op(Op::ConvertUToF, Ty::F32, &[half]));
        self.binary(BinaryOp::FAdd, Ty::F32, high, low)
    }

    /// A sum with a product under `fast_math`. NVIDIA's driver fuses none by itself once it is told how to round.
    fn fuse(&mut self, ty: Ty, def: Def) -> Option<Word> {
        let Def::Binary { op: op @ (BinaryOp::FastAdd | BinaryOp::FastSub), left, right } = def else { return None };
        let factors = |id| match self.module.def(id) {
            Def::Binary { op: BinaryOp::FastMul, left, right } => Some([left, right]),
            _ => None,
        };
        let ([a, b], addend, subtrahend) = match (factors(left), factors(right)) {
            _ if !self.target.capabilities.fused_multiply_add => return None,
            (_, Some(factors)) => (factors, left, 0),
            (factors, None) => (factors?, right, 2),
        };
        let mut operands = [a, b, addend].map(|id| self.float_operand(id));
        if op == BinaryOp::FastSub {
            operands[subtrahend] = self.out.op(Op::FNegate, ty, &[operands[subtrahend]]);
        }
        Some(self.out.extended(Glsl::Fma, ty, &operands))
    }

    /// An operand of float arithmetic, which may flush it anyway. So its sign can be changed by a float
    /// instruction, which a GPU merges with the one that follows.
    fn float_operand(&mut self, id: Id) -> Word {
        let ty = self.module.ty(id);
        // Only GPUs gain, and a software driver may subtract from zero, which loses the sign of a zero.
        let merges = self.target.capabilities.fused_multiply_add;
        match self.module.def(id) {
            Def::Unary { op: UnaryOp::Abs, operand } if merges => {
                let signed = self.hidden_zero(operand);
                self.out.extended(Glsl::FAbs, ty, &[signed])
            }
            Def::Unary { op: UnaryOp::Negate, operand } if merges => {
                let opposite = self.float_operand(operand);
                let negated = self.out.op(Op::FNegate, ty, &[opposite]);
                self.exact(negated)
            }
            _ => self.hidden_zero(id),
        }
    }

    fn estimate(&mut self, function: Estimate, a: Word) -> Word {
        let instruction = match function {
            Estimate::Reciprocal => {
                let one = self.float(Ty::F32, 1.0);
                let reciprocal = self.out.op(Op::FDiv, Ty::F32, &[one, a]);
                return self.exact(reciprocal);
            }
            Estimate::Sqrt => Glsl::Sqrt,
            Estimate::InverseSqrt => Glsl::InverseSqrt,
            Estimate::Exp2 => Glsl::Exp2,
            Estimate::Log2 => Glsl::Log2,
            Estimate::Sin => Glsl::Sin,
            Estimate::Cos => Glsl::Cos,
        };
        self.out.extended(instruction, Ty::F32, &[a])
    }

    /// Forbids the driver to fuse or reorder, which would change the result from the host's.
    fn exact(&mut self, value: Word) -> Word {
        self.out.decorate(value, Decoration::NoContraction);
        value
    }

    fn fma(&mut self, ty: Ty, operands: &[Word]) -> Word {
        let result = self.out.extended(Glsl::Fma, ty, operands);
        self.exact(result)
    }

    fn float(&mut self, ty: Ty, value: f32) -> Word {
        self.out.constant(ty, if ty == Ty::F32 { value.to_bits().into() } else { f64::from(value).to_bits() })
    }

    pub(super) fn join_halves(&mut self, low: Word, high: Word) -> Word {
        let halves = self.out.op(Op::CompositeConstruct, HALVES, &[low, high]);
        self.out.op(Op::Bitcast, Ty::I64, &[halves])
    }

    pub(super) fn split_halves(&mut self, value: Word) -> [Word; 2] {
        let halves = self.out.op(Op::Bitcast, HALVES, &[value]);
        [0, 1].map(|index| self.out.extract(Ty::I32, halves, index))
    }

    /// The low and high word of `UMulExtended`, or the sum and carry of `IAddCarry`.
    pub(super) fn pair(&mut self, op: Op, a: Word, b: Word) -> [Word; 2] {
        let pair = self.out.op(op, Shape::Pair, &[a, b]);
        [0, 1].map(|index| self.out.extract(Ty::I32, pair, index))
    }

    /// Applies a mask to the word that has the sign. Float instructions may flush subnormals and change NaNs.
    pub(super) fn change_sign(&mut self, ty: Ty, a: Word, op: Op, mask: Word) -> Word {
        if ty == Ty::F32 {
            let bits = self.out.op(Op::Bitcast, Ty::I32, &[a]);
            let bits = self.out.op(op, Ty::I32, &[bits, mask]);
            return self.out.op(Op::Bitcast, ty, &[bits]);
        }
        let [low, high] = self.split_halves(a);
        let high = self.out.op(op, Ty::I32, &[high, mask]);
        let halves = self.out.op(Op::CompositeConstruct, HALVES, &[low, high]);
        self.out.op(Op::Bitcast, ty, &[halves])
    }

    fn unary(&mut self, op: UnaryOp, ty: Ty, a: Word) -> Word {
        let opcode = match op {
            UnaryOp::Not if ty == Ty::Bool => Op::LogicalNot,
            UnaryOp::Not => Op::Not,
            UnaryOp::CountOnes => Op::BitCount,
            UnaryOp::ReverseBits => Op::BitReverse,
            UnaryOp::Resize => Op::UConvert,
            UnaryOp::SignExtend => Op::SConvert,
            UnaryOp::Bitcast => Op::Bitcast,
            UnaryOp::UnsignedToFloat => Op::ConvertUToF,
            UnaryOp::SignedToFloat => Op::ConvertSToF,
            UnaryOp::FloatToUnsigned => Op::ConvertFToU,
            UnaryOp::FloatToSigned => Op::ConvertFToS,
            UnaryOp::FloatToFloat => {
                // Otherwise Mesa 26 takes `x as f32 as f64` for `x`.
                let converted = self.out.op(Op::FConvert, ty, &[a]);
                return self.exact(converted);
            }
            UnaryOp::Negate => {
                let sign = self.out.word(1 << 31);
                return self.change_sign(ty, a, Op::BitwiseXor, sign);
            }
            UnaryOp::Abs => {
                let rest = self.out.word(u32::MAX >> 1);
                return self.change_sign(ty, a, Op::BitwiseAnd, rest);
            }
            UnaryOp::Floor => return self.out.extended(Glsl::Floor, ty, &[a]),
            UnaryOp::Sqrt => return self.sqrt(ty, a),
            UnaryOp::Estimate(function) => return self.estimate(function, a),
            UnaryOp::LeadingZeros => {
                let highest = self.out.extended(Glsl::FindUMsb, ty, &[a]);
                let last = self.out.word(31);
                return self.out.op(Op::ISub, ty, &[last, highest]);
            }
        };
        self.out.op(opcode, ty, &[a])
    }

    fn binary(&mut self, op: BinaryOp, ty: Ty, a: Word, b: Word) -> Word {
        use BinaryOp::*;
        let logical = ty == Ty::Bool;
        let opcode = match op {
            And if logical => Op::LogicalAnd,
            Or if logical => Op::LogicalOr,
            Xor if logical => Op::LogicalNotEqual,
            Eq if logical => Op::LogicalEqual,
            Add | Offset => Op::IAdd,
            Sub => Op::ISub,
            Mul => Op::IMul,
            UDiv => Op::UDiv,
            SDiv => Op::SDiv,
            URem => Op::UMod,
            And => Op::BitwiseAnd,
            Or => Op::BitwiseOr,
            Xor => Op::BitwiseXor,
            Shl => Op::ShiftLeftLogical,
            UShr => Op::ShiftRightLogical,
            SShr => Op::ShiftRightArithmetic,
            Eq => Op::IEqual,
            ULt => Op::ULessThan,
            SLt => Op::SLessThan,
            FAdd => Op::FAdd,
            FSub => Op::FSub,
            FMul if self.target.bugs.adds_zero_to_products => {
                let zero = self.float(ty, -0.0);
                return self.fma(ty, &[a, b, zero]);
            }
            FMul => Op::FMul,
            FDiv => Op::FDiv,
            FEq => Op::FOrdEqual,
            FLt => Op::FOrdLessThan,
            FLe => Op::FOrdLessThanEqual,
            FastAdd => return self.out.op(Op::FAdd, ty, &[a, b]),
            FastSub => return self.out.op(Op::FSub, ty, &[a, b]),
            FastMul => return self.out.op(Op::FMul, ty, &[a, b]),
            FMin if !self.target.capabilities.extrema_ignore_nan => return self.choose_float(ty, [a, b], [b, a]),
            FMax if !self.target.capabilities.extrema_ignore_nan => return self.choose_float(ty, [a, b], [a, b]),
            FMin => return self.out.extended(Glsl::NMin, ty, &[a, b]),
            FMax => return self.out.extended(Glsl::NMax, ty, &[a, b]),
            UMin => return self.out.extended(Glsl::UMin, ty, &[a, b]),
            UMax => return self.out.extended(Glsl::UMax, ty, &[a, b]),
            MulHigh if ty == Ty::I32 => return self.pair(Op::UMulExtended, a, b)[1],
            MulHigh => return self.multiply_high64(a, b),
        };
        let result = self.out.op(opcode, if op.compares() { Ty::Bool } else { ty }, &[a, b]);
        if ty.is_float() && !op.compares() { self.exact(result) } else { result }
    }

    /// The second of two floats if the first is NaN or the `rising` pair rises, and otherwise the first.
    fn choose_float(&mut self, ty: Ty, [first, second]: [Word; 2], rising: [Word; 2]) -> Word {
        let rises = self.out.op(Op::FOrdLessThan, Ty::Bool, &rising);
        let is_nan = self.out.op(Op::IsNan, Ty::Bool, &[first]);
        let takes_second = self.out.op(Op::LogicalOr, Ty::Bool, &[rises, is_nan]);
        self.out.op(Op::Select, ty, &[takes_second, second, first])
    }

    /// From 32-bit pieces, since not every driver takes `UMulExtended` at 64 bits.
    fn multiply_high64(&mut self, a: Word, b: Word) -> Word {
        let [[a0, a1], [b0, b1]] =
            [a, b].map(|x| self.split_halves(x).map(|half| self.out.op(Op::UConvert, Ty::I64, &[half])));
        let [p00, p01, p10, p11] =
            [(a0, b0), (a0, b1), (a1, b0), (a1, b1)].map(|(x, y)| self.out.op(Op::IMul, Ty::I64, &[x, y]));
        let shift = self.out.word(32);
        let mask = self.out.constant(Ty::I64, u32::MAX.into());
        let mut wide = |op, x, y| self.out.op(op, Ty::I64, &[x, y]);
        let carry = wide(Op::ShiftRightLogical, p00, shift);
        let middle = wide(Op::IAdd, p10, carry);
        let middle_low = wide(Op::BitwiseAnd, middle, mask);
        let other = wide(Op::IAdd, p01, middle_low);
        let [middle, other] = [middle, other].map(|sum| wide(Op::ShiftRightLogical, sum, shift));
        let carries = wide(Op::IAdd, middle, other);
        wide(Op::IAdd, p11, carries)
    }

    fn sqrt(&mut self, ty: Ty, a: Word) -> Word {
        let root = self.out.extended(Glsl::Sqrt, ty, &[a]);
        // SPIR-V leaves the root of a negative number undefined.
        let zero = self.float(ty, 0.0);
        let nan = self.float(ty, f32::NAN);
        let negative = self.out.op(Op::FOrdLessThan, Ty::Bool, &[a, zero]);
        self.out.op(Op::Select, ty, &[negative, nan, root])
    }
}
