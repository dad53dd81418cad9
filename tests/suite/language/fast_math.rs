//! `fast_math`: how far it reaches, how close its results are, and what it leaves alone.

use std::ops::Mul;

use ka::prelude::*;
use ka::{ErrorKind, Launch};

use crate::common::{all_poses, assert_error, assert_same, devices, needs_64_bits};

fn samples(len: usize, low: f32, high: f32) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(3);
    (0..len).map(|_| low + (high - low) * rng.f32()).collect()
}

#[device]
fn approximated(x: f32, y: f32) -> [f32; 18] {
    [
        x * y + x,
        y / x,
        x.sqrt(),
        1.0 / x.sqrt(),
        y / x.sqrt(),
        y.exp(),
        y.exp2(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.powf(y),
        (-x).powf(y.round()),
        (x * 0.0).powf(y * 0.0),
        (x * 5.0).sin(),
        (x * 5.0).cos(),
        (y / 4.0).tan(),
        (y * x * x).tanh(),
        y.atan2(x - 4.0),
    ]
}

#[kernel(fast_math)]
fn approximate(x: &[f32], y: &[f32], out: &mut [[f32; 18]]) {
    let i = global_index();
    out[i] = approximated(x[i], y[i]);
}

#[test]
fn results_are_close() -> ka::Result<()> {
    let x = samples(1001, 0.01, 9.0);
    let y: Vec<f32> = samples(1001, -4.0, 4.0).into_iter().rev().collect();
    for device in all_poses() {
        let mut out = Array::zeros(&device, x.len())?;
        approximate(&Array::from_slice(&device, &x)?, &Array::from_slice(&device, &y)?, &mut out).launch(x.len())?;
        for ((&x, &y), actual) in x.iter().zip(&y).zip(out.to_vec()?) {
            for (index, (actual, expected)) in actual.into_iter().zip(approximated(x, y)).enumerate() {
                // Vulkan promises sines to 11 bits, and the rest to about 20.
                let tolerance = if (13..16).contains(&index) { 2e-3 } else { 2e-5 };
                let is_close = (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
                assert!(is_close, "{device}: function {index} of {x} and {y} is {actual}, not {expected}");
            }
        }
    }
    Ok(())
}

#[device]
fn plain_exp(x: f32) -> f32 {
    x.exp()
}

#[device(fast_math)]
fn fast_exp(x: f32) -> f32 {
    plain_exp(x)
}

#[device(fast_math)]
fn fast_closure() -> impl Fn(f32) -> f32 {
    |x| x.exp()
}

#[device]
#[derive(Clone, Copy)]
struct Rate(f32);

#[device(fast_math)]
impl Rate {
    fn growth(self) -> f32 {
        self.0.exp()
    }
}

#[device(fast_math)]
impl Mul<f32> for Rate {
    type Output = f32;

    fn mul(self, time: f32) -> f32 {
        (self.0 * time).exp()
    }
}

#[kernel]
fn apply(x: &[f32], out: &mut [f32], function: impl Fn(f32) -> f32) {
    out[global_index()] = function(x[global_index()]);
}

#[kernel(fast_math)]
fn apply_fast(x: &[f32], out: &mut [f32], function: impl Fn(f32) -> f32) {
    out[global_index()] = function(x[global_index()]);
}

/// Whether the SPIR-V has the hardware's exponential, and whether it has exactly rounded arithmetic.
fn kinds_of_math(launch: Launch) -> ka::Result<[bool; 2]> {
    let compiled = launch.inspect(4)?;
    Ok(["Exp2", "NoContraction"].map(|word| compiled.assembly().contains(word)))
}

#[test]
fn it_reaches_what_is_called_and_no_further() -> ka::Result<()> {
    let device = Device::select("sanitize:amd")?;
    let x = Array::from_slice(&device, &[1.0f32; 4])?;
    let out = &mut Array::zeros(&device, 4)?;
    let fast = [true, false];
    let exact = [false, true];
    assert_eq!(kinds_of_math(apply(&x, out, op!(|x| plain_exp(x))))?, exact);
    assert_eq!(kinds_of_math(apply_fast(&x, out, op!(|x| plain_exp(x) * x + x)))?, fast);
    assert_eq!(kinds_of_math(apply(&x, out, op!(|x| fast_exp(x))))?, fast);
    assert_eq!(kinds_of_math(apply(&x, out, op!(|x| fast_closure()(x))))?, fast);
    assert_eq!(kinds_of_math(apply(&x, out, op!(|x| Rate(x).growth())))?, fast);
    assert_eq!(kinds_of_math(apply(&x, out, op!(|x| Rate(x) * x)))?, fast);
    assert_eq!(kinds_of_math(apply(&x, out, op!(|x| fast_exp(x) * x)))?, [true, true]);
    assert_eq!(kinds_of_math(apply_fast(&x.map(op!(|x| x.exp())), out, op!(|x| x + x)))?, exact);
    Ok(())
}

#[device]
fn accurate(x: f32) -> [u32; 9] {
    [x % 0.3, x.fract(), x.round(), x.exp_m1(), x.ln_1p(), x.asin(), x.asinh(), x.cbrt(), x.mul_add(x, x)]
        .map(f32::to_bits)
}

#[device(fast_math)]
fn accurate_in_fast_code(x: f32) -> [u32; 9] {
    accurate(x)
}

#[device]
fn doubles(x: f64) -> [u64; 6] {
    [x.exp(), x.abs().ln(), x.sin(), x.abs().powf(x), x.tanh(), x.abs().sqrt()].map(f64::to_bits)
}

#[device(fast_math)]
fn doubles_in_fast_code(x: f64) -> [u64; 6] {
    doubles(x)
}

#[test]
fn the_other_functions_keep_their_bits() -> ka::Result<()> {
    for device in devices() {
        let x = Array::from_slice(&device, &samples(515, -0.99, 0.99))?;
        let actual = x.map(op!(|x| accurate_in_fast_code(x))).to_vec()?;
        assert_same(&actual, &x.map(op!(|x| accurate(x))).to_vec()?, &device);
        let actual = x.map(op!(|x| doubles_in_fast_code(x.into()))).to_vec();
        if !needs_64_bits(&device, &actual) {
            assert_same(&actual?, &x.map(op!(|x| doubles(x.into()))).to_vec()?, &device);
        }
    }
    Ok(())
}

#[device(fast_math)]
fn classify(a: f32, b: f32) -> (u32, i32, u8, [bool; 5]) {
    let x = a * b + a;
    (x as u32, x as i32, x as u8, [x < a, x >= a, x == a, x != a, x.is_nan()])
}

#[kernel(fast_math)]
fn look_up(table: &[u32], x: f32, out: &mut [u32]) {
    out[0] = table[(x * x + 1.0) as u32 as usize];
}

#[test]
fn casts_comparisons_and_checks_stay_right() -> ka::Result<()> {
    let values = [0.0, 1.0, -3.0, 64.0, 2f32.powi(40), f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let pairs: Vec<(f32, f32)> = values.iter().flat_map(|&a| values.map(|b| (a, b))).collect();
    let expected: Vec<_> = pairs.iter().map(|&(a, b)| classify(a, b)).collect();
    for device in devices() {
        let actual = Array::from_slice(&device, &pairs)?.map(op!(|(a, b)| classify(a, b))).to_vec()?;
        assert_same(&actual, &expected, &device);

        let table = Array::from_slice(&device, &[7, 8, 9])?;
        let mut out = Array::zeros(&device, 1)?;
        look_up(&table, f32::NAN, &mut out).launch(1)?;
        assert_eq!(out.to_vec()?, [7], "{device}");
        let beyond = look_up(&table, f32::INFINITY, &mut out).launch(1).and_then(|()| device.synchronize());
        assert_error(beyond, ErrorKind::Fault, &["4294967295"]);
    }
    Ok(())
}
