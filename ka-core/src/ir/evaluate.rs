//! The meaning of each operation on bits. Constant folding and the CPU device share it.

use super::op::{AtomicOp, BinaryOp, Estimate, Ty, UnaryOp};

#[inline(always)]
fn signed(ty: Ty, bits: u64) -> i64 {
    if ty == Ty::I64 { bits as i64 } else { i64::from(bits as i32) }
}

/// Runs a float expression at the width of `$ty`.
macro_rules! float {
    ($ty:expr, |$($name:ident),+| $body:expr) => {
        if $ty == Ty::F32 {
            $(let $name = f32::from_bits($name as u32);)+
            u64::from($body)
        } else {
            $(let $name = f64::from_bits($name);)+
            u64::from($body)
        }
    };
}

/// The host's result, which is one of those that a device may give.
fn estimate(function: Estimate, x: f32) -> f32 {
    match function {
        Estimate::Reciprocal => x.recip(),
        Estimate::Sqrt => x.sqrt(),
        Estimate::InverseSqrt => f64::from(x).sqrt().recip() as f32,
        Estimate::Exp2 => x.exp2(),
        Estimate::Log2 => x.log2(),
        Estimate::Sin => x.sin(),
        Estimate::Cos => x.cos(),
    }
}

/// Applies `op` to a value of type `from`, giving one of type `to`. It never panics.
#[inline(always)]
pub fn evaluate_unary(op: UnaryOp, from: Ty, to: Ty, a: u64) -> u64 {
    let sign = 1 << (from.bits() - 1);
    let result = match (op, to) {
        (UnaryOp::Not, _) => !a,
        (UnaryOp::CountOnes, _) => (a as u32).count_ones().into(),
        (UnaryOp::LeadingZeros, _) => (a as u32).leading_zeros().into(),
        (UnaryOp::ReverseBits, _) => (a as u32).reverse_bits().into(),
        (UnaryOp::Negate, _) => a ^ sign,
        (UnaryOp::Abs, _) => a & !sign,
        (UnaryOp::Floor, _) => float!(from, |a| a.floor().to_bits()),
        (UnaryOp::Sqrt, _) => float!(from, |a| a.sqrt().to_bits()),
        (UnaryOp::Estimate(function), _) => estimate(function, f32::from_bits(a as u32)).to_bits().into(),
        (UnaryOp::Resize | UnaryOp::Bitcast, _) => a,
        (UnaryOp::SignExtend, _) => signed(from, a) as u64,
        (UnaryOp::UnsignedToFloat, Ty::F32) => (a as f32).to_bits().into(),
        (UnaryOp::UnsignedToFloat, _) => (a as f64).to_bits(),
        (UnaryOp::SignedToFloat, Ty::F32) => (signed(from, a) as f32).to_bits().into(),
        (UnaryOp::SignedToFloat, _) => (signed(from, a) as f64).to_bits(),
        (UnaryOp::FloatToUnsigned, Ty::I32) => float!(from, |a| a as u32),
        (UnaryOp::FloatToUnsigned, _) => float!(from, |a| a as u64),
        (UnaryOp::FloatToSigned, Ty::I32) => float!(from, |a| a as i32 as u32),
        (UnaryOp::FloatToSigned, _) => float!(from, |a| a as i64 as u64),
        (UnaryOp::FloatToFloat, Ty::F32) => (f64::from_bits(a) as f32).to_bits().into(),
        (UnaryOp::FloatToFloat, _) => f64::from(f32::from_bits(a as u32)).to_bits(),
    };
    result & to.mask()
}

/// Applies `op` to two values of type `ty`. It never panics.
#[inline(always)]
pub fn evaluate_binary(op: BinaryOp, ty: Ty, a: u64, b: u64) -> u64 {
    let amount = b as u32 & (ty.bits() - 1);
    let result = match op {
        BinaryOp::Add | BinaryOp::Offset => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::MulHigh if ty == Ty::I32 => a.wrapping_mul(b) >> 32,
        BinaryOp::MulHigh => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        BinaryOp::UDiv => a.checked_div(b).unwrap_or(0),
        BinaryOp::SDiv => signed(ty, a).checked_div(signed(ty, b)).unwrap_or(0) as u64,
        BinaryOp::URem => a.checked_rem(b).unwrap_or(0),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << amount,
        BinaryOp::UShr => a >> amount,
        BinaryOp::SShr => (signed(ty, a) >> amount) as u64,
        BinaryOp::UMin => a.min(b),
        BinaryOp::UMax => a.max(b),
        BinaryOp::Eq => (a == b).into(),
        BinaryOp::ULt => (a < b).into(),
        BinaryOp::SLt => (signed(ty, a) < signed(ty, b)).into(),
        BinaryOp::FAdd | BinaryOp::FastAdd => float!(ty, |a, b| (a + b).to_bits()),
        BinaryOp::FSub | BinaryOp::FastSub => float!(ty, |a, b| (a - b).to_bits()),
        BinaryOp::FMul | BinaryOp::FastMul => float!(ty, |a, b| (a * b).to_bits()),
        BinaryOp::FDiv => float!(ty, |a, b| (a / b).to_bits()),
        BinaryOp::FMin => float!(ty, |a, b| if b < a || a.is_nan() { b } else { a }.to_bits()),
        BinaryOp::FMax => float!(ty, |a, b| if b > a || a.is_nan() { b } else { a }.to_bits()),
        BinaryOp::FEq => float!(ty, |a, b| a == b),
        BinaryOp::FLt => float!(ty, |a, b| a < b),
        BinaryOp::FLe => float!(ty, |a, b| a <= b),
    };
    result & ty.mask()
}

/// `a * b + c` for floats of type `ty`, rounded once.
#[inline(always)]
pub fn evaluate_fma(ty: Ty, a: u64, b: u64, c: u64) -> u64 {
    float!(ty, |a, b, c| a.mul_add(b, c).to_bits())
}

/// What an atomic operation stores where it finds `old`, if anything. Missing operands are 0.
#[inline]
pub fn evaluate_atomic(op: AtomicOp, ty: Ty, old: u64, [value, expected]: [u64; 2]) -> Option<u64> {
    let with = |op| evaluate_binary(op, ty, old, value);
    Some(match op {
        AtomicOp::Load => return None,
        AtomicOp::CompareExchange => (old == expected).then_some(value)?,
        AtomicOp::SMin => (with(BinaryOp::SLt) == 0).then_some(value)?,
        AtomicOp::SMax => (with(BinaryOp::SLt) != 0).then_some(value)?,
        _ => op.as_binary().map_or(value, with),
    })
}

/// The reciprocal of a float that is a power of two, if both are normal.
pub fn exact_reciprocal(ty: Ty, bits: u64) -> Option<u64> {
    let (fraction, bias) = if ty == Ty::F32 { (23, 127) } else { (52, 1023) };
    let sign = bits & !(ty.mask() >> 1);
    let exponent = (bits ^ sign) >> fraction;
    let is_power = bits.trailing_zeros() >= fraction && (1..2 * bias).contains(&exponent);
    is_power.then(|| sign | (2 * bias - exponent) << fraction)
}
