//! Operations on values. They run in every lane, active or not: none can fail.

use ka_core::ir::{BinaryOp, Def, Id, Ty, UnaryOp, evaluate_binary, evaluate_unary};
use ka_core::target::Capabilities;

use crate::machine::Machine;
use crate::register::{Lane, Line, Register, by_width};
use crate::worst;

#[inline(always)]
fn map1<A: Lane, R: Lane>(out: &mut Register, a: &Register, lanes: usize, f: impl Fn(u64) -> u64) {
    out.overwrite::<R>(lanes)
        .iter_mut()
        .zip(a.lanes::<A>(lanes))
        .for_each(|(out, &a)| *out = R::from_bits(f(a.into())));
}

#[inline(always)]
fn map2<A: Lane, B: Lane, R: Lane>(
    out: &mut Register,
    [a, b]: [&Register; 2],
    lanes: usize,
    f: impl Fn(u64, u64) -> u64,
) {
    let operands = a.lanes::<A>(lanes).iter().zip(b.lanes::<B>(lanes));
    out.overwrite::<R>(lanes)
        .iter_mut()
        .zip(operands)
        .for_each(|(out, (&a, &b))| *out = R::from_bits(f(a.into(), b.into())));
}

#[inline(always)]
fn map3<A: Lane, L: Lane>(out: &mut Register, [a, b, c]: [&Register; 3], lanes: usize, f: impl Fn(A, L, L) -> L) {
    let operands = a.lanes::<A>(lanes).iter().zip(b.lanes::<L>(lanes)).zip(c.lanes::<L>(lanes));
    out.overwrite::<L>(lanes).iter_mut().zip(operands).for_each(|(out, ((&a, &b), &c))| *out = f(a, b, c));
}

/// Makes one loop for each operation and type, in which both are constants, so that it vectorises.
#[inline(always)]
fn binary(op: BinaryOp, ty: Ty, out: &mut Register, operands: [&Register; 2], lanes: usize) {
    macro_rules! loops {
        ($($($op:ident)*: $narrow:ident, $wide:ident => $right:ty, $result:ty;)*) => {
            match op {
                $($(
                    BinaryOp::$op if ty.bits() <= 32 => map2::<u32, u32, u32>(out, operands, lanes, |a, b| evaluate_binary(BinaryOp::$op, Ty::$narrow, a, b)),
                    BinaryOp::$op => map2::<u64, $right, $result>(out, operands, lanes, |a, b| evaluate_binary(BinaryOp::$op, Ty::$wide, a, b)),
                )*)*
            }
        };
    }
    loops! {
        Add Offset Sub Mul MulHigh UDiv SDiv URem And Or Xor UMin UMax: I32, I64 => u64, u64;
        Shl UShr SShr: I32, I64 => u32, u64;
        Eq ULt SLt: I32, I64 => u64, u32;
        FAdd FSub FMul FDiv FMin FMax FastAdd FastSub FastMul: F32, F64 => u64, u64;
        FEq FLt FLe: F32, F64 => u64, u32;
    }
}

#[inline(always)]
fn unary(op: UnaryOp, from: Ty, to: Ty, out: &mut Register, a: &Register, lanes: usize) {
    macro_rules! loops {
        ($($($op:ident)*: $from:ident => $to:ident;)*) => {
            match (op, from, to) {
                $($((UnaryOp::$op, Ty::$from, Ty::$to) => {
                    by_width!(Ty::$from, A => by_width!(Ty::$to, R => map1::<A, R>(out, a, lanes, |a| evaluate_unary(UnaryOp::$op, Ty::$from, Ty::$to, a))))
                })*)*
                _ => by_width!(from, A => by_width!(to, R => map1::<A, R>(out, a, lanes, |a| evaluate_unary(op, from, to, a)))),
            }
        };
    }
    // The rest are rare, or have no vector instruction.
    loops! {
        Not: Bool => Bool;
        Not CountOnes LeadingZeros: I32 => I32;
        Resize SignExtend: I32 => I64;
        Resize: I64 => I32;
        Negate Abs Floor Sqrt: F32 => F32;
        Negate Abs Floor Sqrt: F64 => F64;
        UnsignedToFloat SignedToFloat: I32 => F32;
        FloatToUnsigned FloatToSigned: F32 => I32;
    }
}

/// The result of an integer operation on two lines, if it is one too.
fn binary_line(op: BinaryOp, ty: Ty, a: Line, b: Line, lanes: usize) -> Option<Line> {
    let at = |x, y| evaluate_binary(op, ty, x, y);
    let compare = || {
        Some((a.last(ty, lanes)?, b.last(ty, lanes)?))
            .and_then(|(x, y)| ((a.base < b.base) == (x < y)).then_some(x < y))
    };
    let step = match op {
        _ if a.step == 0 && b.step == 0 => 0,
        BinaryOp::Add | BinaryOp::Offset | BinaryOp::Sub => at(a.step, b.step),
        BinaryOp::Mul | BinaryOp::Shl if b.step == 0 => at(a.step, b.base),
        BinaryOp::Mul if a.step == 0 => at(a.base, b.step),
        BinaryOp::ULt => return compare().map(|less| Line::uniform(less.into())),
        BinaryOp::UMin => return compare().map(|less| if less { a } else { b }),
        _ => return None,
    };
    Some(Line { base: at(a.base, b.base), step })
}

impl Machine<'_> {
    /// The result, where it takes no loop over the lanes to find.
    fn shortcut(&self, ty: Ty, def: Def) -> Option<Line> {
        let module = &self.program.module;
        let line = |id| self.register(id).line;
        match def {
            Def::Unary { op, operand: a } => {
                let from = module.ty(a);
                let a = line(a)?;
                let keeps_line = op == UnaryOp::Resize && (ty == Ty::I32 || a.last(from, self.lanes).is_some());
                (a.step == 0 || keeps_line)
                    .then(|| Line { base: evaluate_unary(op, from, ty, a.base), step: a.step & ty.mask() })
            }
            Def::Binary { op, left: a, right: b } => {
                let operand = module.ty(a);
                let a = line(a)?;
                let b = line(b)?;
                if operand.is_float() && (a.step, b.step) != (0, 0) {
                    None
                } else {
                    binary_line(op, operand, a, b, self.lanes)
                }
            }
            _ => None,
        }
    }

    pub fn compute(&mut self, id: Id) {
        let program = self.program;
        let lanes = self.lanes;
        let ty = program.module.ty(id);
        let def = program.module.def(id);
        let slot = program.slot(id);
        if matches!(def, Def::Unary { op: UnaryOp::Bitcast, .. }) {
            return;
        }
        if let Some(offered) = self.worst_floats.filter(|_| worst::applies(def)) {
            return self.compute_worst(offered, id);
        }
        if let Some(line) = self.shortcut(ty, def) {
            return self.registers[slot].redefine(line);
        }
        let mut out = std::mem::take(&mut self.registers[slot]);
        match def {
            Def::Select { condition, then: a, otherwise: b }
                if let Some(holds) = self.register(condition).uniform() =>
            {
                out.copy_from(self.register(if holds != 0 { a } else { b }), ty, lanes)
            }
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has both features.
            _ if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") => unsafe {
                self.compute_lanes_avx2(ty, def, &mut out)
            },
            _ => self.compute_lanes(ty, def, &mut out),
        }
        self.registers[slot] = out;
    }

    fn compute_worst(&mut self, offered: &Capabilities, id: Id) {
        let module = &self.program.module;
        let ty = module.ty(id);
        let def = module.def(id);
        let slot = self.program.slot(id);
        let mut out = std::mem::take(&mut self.registers[slot]);
        let result = |lane: usize| {
            let mut operands = def.operands().map(|operand| self.register(operand).get(module.ty(operand), lane));
            worst::evaluate(offered, module, ty, def, [(); 3].map(|()| operands.next().unwrap_or(0)))
        };
        by_width!(ty, L => (0..).zip(out.overwrite::<L>(self.lanes)).for_each(|(lane, out)| *out = L::from_bits(result(lane))));
        self.registers[slot] = out;
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn compute_lanes_avx2(&mut self, ty: Ty, def: Def, out: &mut Register) {
        self.compute_lanes(ty, def, out);
    }

    #[inline(always)]
    fn compute_lanes(&mut self, ty: Ty, def: Def, out: &mut Register) {
        let module = &self.program.module;
        let lanes = self.lanes;
        for operand in def.operands() {
            self.fill(operand);
        }
        match def {
            Def::Unary { op, operand: a } => unary(op, module.ty(a), ty, out, self.register(a), lanes),
            Def::Binary { op, left: a, right: b } => {
                binary(op, module.ty(a), out, [self.register(a), self.register(b)], lanes)
            }
            Def::Select { condition: a, then: b, otherwise: c } => {
                by_width!(ty, L => map3::<u32, L>(out, [a, b, c].map(|id| self.register(id)), lanes, |a, b, c| if a != 0 { b } else { c }))
            }
            Def::Fma { left: a, right: b, addend: c } if ty == Ty::F32 => {
                map3::<u32, u32>(out, [a, b, c].map(|id| self.register(id)), lanes, |a, b, c| {
                    f32::from_bits(a).mul_add(f32::from_bits(b), f32::from_bits(c)).to_bits()
                });
            }
            Def::Fma { left: a, right: b, addend: c } => {
                map3::<u64, u64>(out, [a, b, c].map(|id| self.register(id)), lanes, |a, b, c| {
                    f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(c)).to_bits()
                });
            }
            _ => {}
        }
    }
}
