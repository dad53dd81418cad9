//! Floats: the exact operations bit for bit, and the others within their stated bounds.

use ka::prelude::*;
use ka::{bf16, f16};

use crate::common::{devices_and, offers};
use crate::examples::self_test::check::Verdict;
use crate::examples::self_test::maths;

macro_rules! each_type {
    ($($module:ident $t:ident $bits:ident)*) => {$(
        mod $module {
            use super::*;

            differential! {
                exact(a: $t, b: $t) {
                    arithmetic -> [$t; 5] = [a + b, a - b, a * b, a / b, -a];
                    zeros -> [$t; 9] = [
                        a + 0.0, a - -0.0, 0.0 - a, a * 0.0, -0.0 * a, a / 0.0, 0.0 / a, a.mul_add(0.0, b),
                        (0..3).map(|k| k as $t * a).fold(0.0, |sum, term| sum + term),
                    ];
                    unfused -> $t = a * b + a;
                    remainder -> [$t; 3] = [a % b, a.rem_euclid(b), a.div_euclid(b)];
                    rounding -> [$t; 6] = [a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(), a.round_ties_even()];
                    signs -> [$t; 5] = [a.abs(), a.signum(), a.copysign(b), a.sqrt(), a.recip()];
                    extrema -> [$t; 3] = if a == b { [a; 3] } else { [a.min(b), $t::max(a, b), a.clamp(-1.0, 3.0)] };
                    order -> ([bool; 6], Option<std::cmp::Ordering>, std::cmp::Ordering) =
                        ([a < b, a <= b, a == b, a != b, a > b, a >= b], a.partial_cmp(&b), a.total_cmp(&b));
                    classes -> ([bool; 5], $bits) = (
                        [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_sign_negative()],
                        a.to_bits(),
                    );
                    casts -> (u8, i8, i16, u32, i32, u64, i64, usize, f32, f64) = (
                        a as u8, a as i8, a as i16, a as u32, a as i32, a as u64, a as i64, a as usize, a as f32,
                        a as f64,
                    );
                    halves -> ([f32; 3], bool) = {
                        let x = f16::from_f32(a as f32);
                        let y = f16::from_f32(b as f32);
                        ([x, x + y, -x * y].map(f32::from), x < y)
                    };
                }
            }
        }
    )*};
}

each_type!(of_f32 f32 u32 of_f64 f64 u64);

/// The self-test's checks, also with the worst floats that each kind of driver may give.
#[test]
fn quotients_roots_and_functions_are_within_their_bounds() {
    let worst =
        "sanitize:nvidia,worst-floats sanitize:amd,worst-floats sanitize:apple,worst-floats sanitize:worst-floats";
    for device in devices_and(worst) {
        for (name, check) in maths::CHECKS {
            let verdict = check(&device).unwrap_or_else(|error| panic!("{name} on {device}: {error}"));
            offers(&device, "f64", !matches!(verdict, Verdict::Skipped(_)));
        }
    }
}

/// The other test shows nothing unless the option does its harm.
#[test]
fn the_worst_floats_are_worse_than_the_hosts() -> ka::Result<()> {
    #[kernel(fast_math)]
    fn spoil(values: &mut [f32]) {
        values[0] = values[0].recip();
        values[1] *= 2.0;
    }
    for (name, is_exact) in [("sanitize:apple", true), ("sanitize:apple,worst-floats", false)] {
        let mut values = Array::from_slice(&Device::select(name)?, &[3.0, 1e-40])?;
        spoil(&mut values).launch(1)?;
        let values = values.to_vec()?;
        assert_eq!([values[0] == 1.0 / 3.0, values[1] != 0.0], [is_exact; 2], "{name}");
    }
    Ok(())
}

#[test]
fn a_driver_that_can_keep_subnormals_is_asked_to() -> ka::Result<()> {
    #[kernel]
    fn halve(singles: &mut [f32], doubles: &mut [f64]) {
        singles[0] *= 0.5;
        doubles[0] *= 0.5;
    }
    for (pose, modes) in [("sanitize:amd", 2), ("sanitize:nvidia", 0)] {
        let device = Device::select(pose)?;
        let compiled = halve(&mut Array::zeros(&device, 1)?, &mut Array::zeros(&device, 1)?).inspect(1)?;
        let asks = |line: &&str| line.contains("OpExecutionMode") && line.contains("DenormPreserve");
        assert_eq!(compiled.assembly().lines().filter(asks).count(), modes, "{pose}");
    }
    Ok(())
}

#[test]
fn every_f16_converts_as_on_the_host() {
    let halves: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).filter(|half| !half.is_nan()).collect();
    for device in crate::common::devices() {
        let actual = Array::from_slice(&device, &halves)
            .unwrap()
            .map(op!(|half| (half.to_f32().to_bits(), f16::from_f32(half.to_f32() * 1.000_488_3).to_bits())))
            .to_vec()
            .unwrap();
        let expected: Vec<_> = halves
            .iter()
            .map(|half| (half.to_f32().to_bits(), f16::from_f32(half.to_f32() * 1.000_488_3).to_bits()))
            .collect();
        crate::common::assert_same(&actual, &expected, device);
    }
}

/// A module may have the type's name, and functions with the names of the type's.
mod own {
    pub mod bf16 {
        #[ka::device]
        pub fn to_f32(bits: u16) -> f32 {
            f32::from_bits(u32::from(bits) << 16)
        }
    }
}

#[device]
fn with_bf16(bits: u16, noise: u64) -> [u32; 7] {
    let x = bf16::from_bits(bits);
    let y = bf16::from_bits(noise as u16 & 0xbfff);
    let wide = u32::from(bits) << 16;
    // These have every kind of tie, and numbers on both sides of each.
    let single = f32::from_bits(wide | (noise as u32 & 0xc001));
    let double = f64::from_bits(f64::from(x.to_f32()).to_bits() ^ (noise & 0x3801_8000_0001));
    let number = |x: bf16| if x.is_nan() { 1 << 16 } else { u32::from(x.to_bits()) };
    let flags = [x.is_nan(), x.is_finite(), x.is_normal(), x.is_infinite(), x < y, x.total_cmp(&y).is_lt()];
    [
        x.to_f32().to_bits(),
        bf16::from_f32(single).to_bits().into(),
        number(bf16::from_f64(double)),
        number(x * y + bf16::ONE),
        number(bf16::from(bits as i8) - x.max(y)),
        flags.into_iter().fold(0, |all, flag| 2 * all + u32::from(flag)),
        own::bf16::to_f32(bits).to_bits(),
    ]
}

#[test]
fn every_bf16_behaves_as_on_the_host() -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(8);
    let is_subnormal = |bits: u16| bits & 0x7f80 == 0 && bits & 0x7f > 0;
    for device in crate::common::devices_with("f64", |device| device.info().has_float64()) {
        // A driver may take a subnormal `f32` for zero.
        let is_tested = |&bits: &u16| !is_subnormal(bits) || device.info().memory_bytes().is_none();
        let inputs: Vec<(u16, u64)> =
            (0..=u16::MAX).filter(is_tested).map(|bits| (bits, rng.u64(..) | 0x2000)).collect();
        let actual = Array::from_slice(&device, &inputs)?.map(op!(|(bits, noise)| with_bf16(bits, noise))).to_vec()?;
        let expected: Vec<_> = inputs.iter().map(|&(bits, noise)| with_bf16(bits, noise)).collect();
        crate::common::assert_same(&actual, &expected, &device);

        let mut keys: Vec<bf16> =
            inputs.iter().step_by(13).map(|&(_, noise)| bf16::from_bits((noise >> 16) as u16)).collect();
        let mut array = Array::from_slice(&device, &keys)?;
        array.sort()?;
        keys.sort_by(bf16::total_cmp);
        let bits = |keys: Vec<bf16>| keys.into_iter().map(bf16::to_bits).collect::<Vec<_>>();
        crate::common::assert_same(&bits(array.to_vec()?), &bits(keys), &device);
    }
    Ok(())
}
