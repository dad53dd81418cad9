//! The worst floats that a device may give: Vulkan's bounds, or NVIDIA's where the estimates are tight.
//!
//! Each error is as large as is allowed, in a direction that depends on the operand's bits.

use std::f64::consts::PI;

use ka_core::ir::{BinaryOp, Def, Estimate, Module, Ty, UnaryOp, evaluate_binary, evaluate_fma, evaluate_unary};
use ka_core::target::{Capabilities, Estimates};

/// The result of a float operation of this type, on the bits of its operands.
pub fn evaluate(offered: &Capabilities, module: &Module, ty: Ty, def: Def, operands: [u64; 3]) -> u64 {
    let from = def.operands().next().map_or(ty, |operand| module.ty(operand));
    let [a, b, c] = operands.map(|bits| flushed(offered, from, bits));
    let result = match def {
        Def::Unary { op: UnaryOp::Estimate(function), .. } => narrowed(ty, estimate(offered, function, widened(ty, a))),
        Def::Unary { op: UnaryOp::Sqrt, .. } if !offered.exact_division => {
            narrowed(ty, estimate(offered, Estimate::Sqrt, widened(ty, a)))
        }
        Def::Binary { op: BinaryOp::FDiv, .. } if !offered.exact_division => {
            narrowed(ty, quotient(widened(ty, a), widened(ty, b)))
        }
        Def::Fma { .. } if !offered.fused_multiply_add => {
            evaluate_binary(BinaryOp::FAdd, ty, flushed(offered, ty, evaluate_binary(BinaryOp::FMul, ty, a, b)), c)
        }
        Def::Unary { op, .. } => evaluate_unary(op, from, ty, a),
        Def::Binary { op, .. } => evaluate_binary(op, from, a, b),
        _ => evaluate_fma(ty, a, b, c),
    };
    flushed(offered, ty, result)
}

/// Whether an operation is float arithmetic, and not one that only moves bits.
pub fn applies(def: Def) -> bool {
    match def {
        Def::Unary { op, .. } => {
            matches!(op, UnaryOp::Floor | UnaryOp::Sqrt | UnaryOp::Estimate(_) | UnaryOp::FloatToFloat)
        }
        Def::Binary { op, .. } => op.takes_floats(),
        other => matches!(other, Def::Fma { .. }),
    }
}

fn flushed(offered: &Capabilities, ty: Ty, bits: u64) -> u64 {
    let flushes = match ty {
        Ty::F32 => !offered.keeps_subnormals32 && f32::from_bits(bits as u32).is_subnormal(),
        Ty::F64 => !offered.keeps_subnormals64 && f64::from_bits(bits).is_subnormal(),
        _ => false,
    };
    if flushes { bits & !(ty.mask() >> 1) } else { bits }
}

fn widened(ty: Ty, bits: u64) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn narrowed(ty: Ty, value: f64) -> u64 {
    if ty == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// The `f32` that is furthest from `exact`, but within `error` of it.
fn off_by(exact: f64, error: f64, operand: f64) -> f64 {
    let nearest = exact as f32;
    if !nearest.is_normal() {
        return exact;
    }
    let rises = operand.to_bits().count_ones().is_multiple_of(2);
    let far = if rises { exact + error } else { exact - error } as f32;
    let inside = match (f64::from(far) - exact).abs() > error {
        true if rises => far.next_down(),
        true => far.next_up(),
        false => far,
    };
    if inside.is_normal() { inside } else { nearest }.into()
}

/// The gap between the two `f32` around a number.
fn ulp(value: f64) -> f64 {
    f64::from_bits(value.abs().next_down().to_bits() & f64::INFINITY.to_bits()) * f64::from(f32::EPSILON)
}

fn off_by_ulps(exact: f64, ulps: f64, operand: f64) -> f64 {
    off_by(exact, ulps * ulp(exact), operand)
}

/// Outside its range of divisors, this multiplies by a reciprocal that has overflowed or been flushed, as AMD's does.
fn quotient(a: f64, b: f64) -> f64 {
    let least = f64::from(f32::MIN_POSITIVE);
    match b.abs() {
        size if size < least => a * f64::INFINITY.copysign(b),
        size if size > least.recip() => a * 0f64.copysign(b),
        _ => off_by_ulps(a / b, 2.5, b),
    }
}

fn estimate(offered: &Capabilities, function: Estimate, x: f64) -> f64 {
    let is_tight = offered.estimates == Estimates::Tight;
    let bound = |tight: f64, loose: f64| if is_tight { tight } else { loose };
    match function {
        Estimate::Reciprocal if is_tight => off_by_ulps(x.recip(), 1.0, x),
        Estimate::Reciprocal => quotient(1.0, x),
        Estimate::Sqrt => off_by_ulps(x.sqrt(), bound(1.0, 4.5), x),
        Estimate::InverseSqrt => off_by_ulps(x.sqrt().recip(), 2.0, x),
        Estimate::Exp2 => off_by_ulps(x.exp2(), bound(2.0, 3.0 + 2.0 * x.abs()), x),
        Estimate::Log2 if (0.5..=2.0).contains(&x) => off_by(x.log2(), bound(-22.0, -21.0).exp2(), x),
        Estimate::Log2 => off_by_ulps(x.log2(), bound(2.0, 3.0), x),
        Estimate::Sin | Estimate::Cos if !is_tight && x.abs() > 1.001 * PI => f64::NAN,
        Estimate::Sin => off_by(x.sin(), bound(-21.0, -11.0).exp2(), x),
        Estimate::Cos => off_by(x.cos(), bound(-21.0, -11.0).exp2(), x),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_the_largest_that_is_allowed() {
        let errors: Vec<f64> = (3..500).map(f64::from).map(|x| (quotient(1.0, x) - 1.0 / x) / ulp(1.0 / x)).collect();
        assert!(errors.iter().all(|error| error.abs() <= 2.5));
        assert!(errors.iter().any(|&error| error > 2.4) && errors.iter().any(|&error| error < -2.4));
        assert_eq!(quotient(1e38, 1e38), 0.0);
    }
}
