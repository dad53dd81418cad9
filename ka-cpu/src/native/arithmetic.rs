//! Operations on values.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use ka_core::ir::{BinaryOp, Builtin, Def, Id, Ty, UnaryOp};
use ka_core::signature::FIRST_GROUP;

use super::translator::{PLAIN, Translator, type_of};

/// A value that takes up to this many operations is computed again after a meeting, and not kept.
const RECOMPUTED_OPERATIONS: u32 = 3;

impl Translator<'_> {
    pub fn value(&mut self, id: Id) -> Value {
        match self.values[id] {
            Some((value, stretch)) if stretch == self.stretch => value,
            _ if self.is_cheap(id, &mut { RECOMPUTED_OPERATIONS }) => self.compute(id),
            _ => {
                let ty = self.module.ty(id);
                let slot = self.frame.slot(id, ty);
                let address = self.in_frame(slot);
                self.out.ins().load(type_of(ty), PLAIN, address, 0)
            }
        }
    }

    /// Whether it follows from the arguments and the lane within a budget of operations.
    fn is_cheap(&self, id: Id, budget: &mut u32) -> bool {
        match self.module.def(id) {
            def if def.is_global() => true,
            Def::Result => false,
            _ if *budget == 0 => false,
            def => {
                *budget -= 1;
                def.operands().all(|operand| self.is_cheap(operand, budget))
            }
        }
    }

    pub fn compute(&mut self, id: Id) -> Value {
        let module = self.module;
        let ty = module.ty(id);
        let def = module.def(id);
        let operands: Vec<Value> = def.operands().map(|operand| self.value(operand)).collect();
        match def {
            Def::Const(bits) if ty == Ty::F32 => self.out.ins().f32const(Ieee32::with_bits(bits as u32)),
            Def::Const(bits) if ty == Ty::F64 => self.out.ins().f64const(Ieee64::with_bits(bits)),
            Def::Const(bits) => self.integer(type_of(ty), bits),
            Def::Param { index, .. } => {
                let bits = if index == FIRST_GROUP {
                    self.arguments.group
                } else {
                    self.argument(self.arguments.params, index)
                };
                self.with_type(bits, ty)
            }
            Def::Builtin { builtin, .. } => self.builtin(builtin),
            Def::Unary { op, operand } => self.unary(op, module.ty(operand), ty, operands[0]),
            Def::Binary { op, left, .. } => self.binary(op, module.ty(left), operands[0], operands[1]),
            // Cranelift would branch to choose a float.
            Def::Select { .. } if ty.is_float() => {
                let [a, b] = [operands[1], operands[2]].map(|x| self.bitcast(x, ty.as_int()));
                let chosen = self.out.ins().select(operands[0], a, b);
                self.bitcast(chosen, ty)
            }
            Def::Select { .. } => self.out.ins().select(operands[0], operands[1], operands[2]),
            Def::Fma { .. } => self.out.ins().fma(operands[0], operands[1], operands[2]),
            Def::Result => unreachable!("a statement defines it"),
        }
    }

    /// The low bits of an `I64`.
    fn with_type(&mut self, bits: Value, ty: Ty) -> Value {
        match ty {
            Ty::I64 => bits,
            Ty::F64 => self.bitcast(bits, ty),
            Ty::Bool | Ty::I32 | Ty::Matrix(_) => self.out.ins().ireduce(type_of(ty), bits),
            Ty::F32 => {
                let word = self.with_type(bits, Ty::I32);
                self.bitcast(word, ty)
            }
        }
    }

    fn bitcast(&mut self, value: Value, ty: Ty) -> Value {
        self.out.ins().bitcast(type_of(ty), MemFlagsData::new(), value)
    }

    /// Each workgroup is a dispatch of its own, so its index there is 0.
    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        let lane = self.out.use_var(self.lane);
        let size = self.module.subgroup_size.unwrap_or(1);
        let (op, operand) = match builtin {
            Builtin::Group => return self.integer(types::I32, 0),
            Builtin::Local if self.module.group_size == 1 => return self.integer(types::I32, 0),
            Builtin::Local => return lane,
            Builtin::Subgroup => (BinaryOp::UShr, size.ilog2()),
            Builtin::Lane => (BinaryOp::And, size - 1),
        };
        let operand = self.integer(types::I32, operand.into());
        self.binary(op, Ty::I32, lane, operand)
    }

    fn unary(&mut self, op: UnaryOp, from: Ty, to: Ty, a: Value) -> Value {
        let result = type_of(to);
        if op == UnaryOp::Not && to == Ty::Bool {
            let zero = self.integer(result, 0);
            return self.out.ins().icmp(IntCC::Equal, a, zero);
        }
        let out = self.out.ins();
        match op {
            UnaryOp::Resize | UnaryOp::Bitcast | UnaryOp::FloatToFloat if from == to => a,
            UnaryOp::Not => out.bnot(a),
            UnaryOp::CountOnes => out.popcnt(a),
            UnaryOp::LeadingZeros => out.clz(a),
            UnaryOp::ReverseBits => out.bitrev(a),
            UnaryOp::Negate => out.fneg(a),
            UnaryOp::Abs => out.fabs(a),
            UnaryOp::Floor => out.floor(a),
            UnaryOp::Sqrt => out.sqrt(a),
            UnaryOp::Estimate(_) => unreachable!("the target has no estimates"),
            UnaryOp::Resize if to == Ty::I64 => out.uextend(result, a),
            UnaryOp::Resize => out.ireduce(result, a),
            UnaryOp::SignExtend => out.sextend(result, a),
            UnaryOp::Bitcast => self.bitcast(a, to),
            UnaryOp::UnsignedToFloat => out.fcvt_from_uint(result, a),
            UnaryOp::SignedToFloat => out.fcvt_from_sint(result, a),
            // The other conversions trap, and a value that nothing uses may be out of range.
            UnaryOp::FloatToUnsigned => out.fcvt_to_uint_sat(result, a),
            UnaryOp::FloatToSigned => out.fcvt_to_sint_sat(result, a),
            UnaryOp::FloatToFloat if to == Ty::F64 => out.fpromote(result, a),
            UnaryOp::FloatToFloat => out.fdemote(result, a),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, ty: Ty, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let out = self.out.ins();
        match op {
            Add | Offset => out.iadd(a, b),
            Sub => out.isub(a, b),
            Mul => out.imul(a, b),
            MulHigh => out.umulhi(a, b),
            UDiv | SDiv | URem => self.divide(op, ty, a, b),
            And => out.band(a, b),
            Or => out.bor(a, b),
            Xor => out.bxor(a, b),
            Shl => out.ishl(a, b),
            UShr => out.ushr(a, b),
            SShr => out.sshr(a, b),
            UMin => out.umin(a, b),
            UMax => out.umax(a, b),
            Eq => out.icmp(IntCC::Equal, a, b),
            ULt => out.icmp(IntCC::UnsignedLessThan, a, b),
            SLt => out.icmp(IntCC::SignedLessThan, a, b),
            FAdd | FastAdd => out.fadd(a, b),
            FSub | FastSub => out.fsub(a, b),
            FMul | FastMul => out.fmul(a, b),
            FDiv => out.fdiv(a, b),
            FEq => out.fcmp(FloatCC::Equal, a, b),
            FLt => out.fcmp(FloatCC::LessThan, a, b),
            FLe => out.fcmp(FloatCC::LessThanOrEqual, a, b),
            FMin | FMax => {
                let takes_second =
                    if op == FMin { out.fcmp(FloatCC::LessThan, b, a) } else { out.fcmp(FloatCC::LessThan, a, b) };
                let extreme = self.out.ins().select(takes_second, b, a);
                let is_nan = self.out.ins().fcmp(FloatCC::Unordered, a, a);
                self.out.ins().select(is_nan, b, extreme)
            }
        }
    }

    /// The processor traps where a GPU gives some value, as it must in an invocation that has faulted.
    fn divide(&mut self, op: BinaryOp, ty: Ty, a: Value, b: Value) -> Value {
        let [zero, one, all] = [0, 1, u64::MAX].map(|bits| self.integer(type_of(ty), bits));
        let mut traps = self.out.ins().icmp(IntCC::Equal, b, zero);
        if op == BinaryOp::SDiv {
            let least = self.integer(type_of(ty), 1 << (ty.bits() - 1));
            let [is_least, negates] = [(a, least), (b, all)].map(|(x, y)| self.out.ins().icmp(IntCC::Equal, x, y));
            let overflows = self.out.ins().band(is_least, negates);
            traps = self.out.ins().bor(traps, overflows);
        }
        let divisor = self.out.ins().select(traps, one, b);
        match op {
            BinaryOp::UDiv => self.out.ins().udiv(a, divisor),
            BinaryOp::SDiv => self.out.ins().sdiv(a, divisor),
            _ => self.out.ins().urem(a, divisor),
        }
    }
}
