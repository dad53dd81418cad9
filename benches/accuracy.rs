//! Measures the error of each `f32` function over all 2^32 arguments, and fails if one passes the manual's bound.
//!
//! `cargo bench --bench accuracy` takes seconds on a GPU. Any other device tries one argument in 4,099. The reference
//! is the same function in `f64` on the device, which the suite compares with the host's.

use std::error::Error;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ka::prelude::*;
use ka::{DeviceKind, Op};

/// The bounds that docs/language.md states, in units in the last place.
const ARITHMETIC: f32 = 1.0;
const FUNCTION: f32 = 5.0;
/// The arguments of one invocation.
const BATCH: u32 = 256;

/// A second operand. Some make a power that is in range, and the others have any size.
#[device]
fn partner(x: f32) -> f32 {
    let hash = (x.to_bits() ^ x.to_bits() >> 15).wrapping_mul(0x9e37_79b1);
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    if x.to_bits() & 1 == 0 { f32::from_bits(hash) } else { hash as i32 as f32 / 16_777_216.0 / x.abs().log2() }
}

/// Infinite if only one is NaN. A GPU may flush subnormals, so results that small count as equal.
#[device]
fn error_in_ulp(actual: f32, exact: f64) -> f32 {
    let rounded = exact as f32;
    if actual.is_nan() || rounded.is_nan() {
        return if actual.is_nan() == rounded.is_nan() { 0.0 } else { f32::INFINITY };
    }
    if actual.abs().max(rounded.abs()) < 2.0 * f32::MIN_POSITIVE {
        return if actual.is_sign_negative() == rounded.is_sign_negative() { 0.0 } else { f32::INFINITY };
    }
    let overflow = 2f64.powi(128);
    let unit = f64::from(f32::from_bits(rounded.abs().min(f32::MAX).to_bits() & 0x7f80_0000)) * f64::from(f32::EPSILON);
    ((f64::from(actual).clamp(-overflow, overflow) - exact.clamp(-overflow, overflow)) / unit).abs() as f32
}

#[device(fast_math)]
fn with_fast_math(function: impl Fn(f32, f32) -> f32, x: f32, y: f32) -> f32 {
    function(x, y)
}

/// `worst` gets the largest error, with its argument in the low half, and then the largest under `fast_math`.
#[kernel]
fn sweep(
    stride: u32,
    fast_limits: (f32, f32),
    single: impl Fn(f32, f32) -> f32,
    double: impl Fn(f64, f64) -> f64,
    worst: &[AtomicU64],
    misrounded: &[AtomicU32],
) {
    let mut largest = 0;
    let mut largest_fast = 0.0f32;
    let mut count = 0;
    for step in 0..BATCH {
        let x = f32::from_bits((global_index() as u32 * BATCH + step) * stride);
        let y = partner(x);
        if x.is_subnormal() || y.is_subnormal() {
            continue;
        }
        let exact = double(x.into(), y.into());
        let error = error_in_ulp(single(x, y), exact);
        largest = largest.max(u64::from(error.to_bits()) << 32 | u64::from(x.to_bits()));
        count += u32::from(error > 0.5);
        let is_moderate = x.abs() <= fast_limits.0 && (1e-30..fast_limits.1).contains(&y.abs());
        if is_moderate && (1e-37..1e38).contains(&exact.abs()) {
            let distance = (f64::from(with_fast_math(&single, x, y)) - exact).abs();
            largest_fast = largest_fast.max((distance / exact.abs().max(1.0)) as f32);
        }
    }
    worst[0].fetch_max(largest, Relaxed);
    worst[1].fetch_max(largest_fast.to_bits().into(), Relaxed);
    misrounded[0].fetch_add(count, Relaxed);
}

/// A function's name, its bound, the largest argument to try under `fast_math`, and its two forms.
struct Row(&'static str, f32, f32, Op<'static, (f32, f32), f32>, Op<'static, (f64, f64), f64>);

macro_rules! rows {
    ($($name:literal $bound:ident $limit:literal |$x:ident, $y:ident| $body:expr;)*) => {
        [$(Row($name, $bound, $limit, op!(|$x: f32, $y: f32| $body), op!(|$x: f64, $y: f64| $body))),*]
    };
}

fn main() -> Result<(), Box<dyn Error>> {
    let rows = rows! {
        "x / y" ARITHMETIC 1e30 |x, y| x / y;
        "recip" ARITHMETIC 1e30 |x, _y| x.recip();
        "sqrt" ARITHMETIC 1e30 |x, _y| x.sqrt();
        "cbrt" FUNCTION 1e30 |x, _y| x.cbrt();
        "hypot" FUNCTION 1e30 |x, y| x.hypot(y);
        "powf" FUNCTION 1e30 |x, y| x.powf(y);
        "exp" FUNCTION 1e30 |x, _y| x.exp();
        "exp2" FUNCTION 1e30 |x, _y| x.exp2();
        "exp_m1" FUNCTION 1e30 |x, _y| x.exp_m1();
        "ln" FUNCTION 1e30 |x, _y| x.ln();
        "log2" FUNCTION 1e30 |x, _y| x.log2();
        "log10" FUNCTION 1e30 |x, _y| x.log10();
        "ln_1p" FUNCTION 1e30 |x, _y| x.ln_1p();
        "sin" FUNCTION 100.0 |x, _y| x.sin();
        "cos" FUNCTION 100.0 |x, _y| x.cos();
        "tan" FUNCTION 1.5 |x, _y| x.tan();
        "asin" FUNCTION 1e30 |x, _y| x.asin();
        "acos" FUNCTION 1e30 |x, _y| x.acos();
        "atan" FUNCTION 1e30 |x, _y| x.atan();
        "atan2" FUNCTION 1e30 |x, y| x.atan2(y);
        "sinh" FUNCTION 1e30 |x, _y| x.sinh();
        "cosh" FUNCTION 1e30 |x, _y| x.cosh();
        "tanh" FUNCTION 1e30 |x, _y| x.tanh();
        "asinh" FUNCTION 1e30 |x, _y| x.asinh();
        "acosh" FUNCTION 1e30 |x, _y| x.acosh();
        "atanh" FUNCTION 1e30 |x, _y| x.atanh();
    };
    let device = Device::new()?;
    let is_gpu = matches!(device.info().kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
    let stride = if is_gpu { 1 } else { 4099 };
    let invocations = ((1 << 32) / u64::from(stride * BATCH)) as usize;
    println!("# {device} ({})\n", device.info().driver());
    println!("| Function | Worst, ULP | At | Not the nearest | With `fast_math` |\n|---|---|---|---|---|");
    let mut failures = Vec::new();
    for Row(name, bound, fast_limit, single, double) in rows {
        let mut worst = Array::<u64>::zeros(&device, 2)?;
        let mut misrounded = Array::<u32>::zeros(&device, 1)?;
        // The error of an approximate power grows with its exponent.
        let fast_limits = (fast_limit, if name == "powf" { 100.0 } else { 1e30 });
        sweep(stride, fast_limits, single, double, &mut worst, &mut misrounded).launch(invocations)?;
        let worst = worst.to_vec()?;
        let [error, at, fast] = [worst[0] >> 32, worst[0], worst[1]].map(|bits| f32::from_bits(bits as u32));
        let share = f64::from(misrounded.to_vec()?[0]) / (invocations as f64 * f64::from(BATCH));
        println!("| `{name}` | {error:.2} | {at:e} | {share:.1e} | {fast:.1e} |");
        failures.extend((error > bound).then_some(name));
    }
    if failures.is_empty() { Ok(()) } else { Err(format!("past their bounds: {}", failures.join(", ")).into()) }
}
