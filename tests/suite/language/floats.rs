//! Floats: the exact operations bit for bit, and the others within their stated bounds.

use ka::f16;
use ka::prelude::*;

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

            #[device]
            fn all(a: $t, b: $t) -> [$t; 23] {
                [
                    a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.log2(), a.log10(), a.ln_1p(), a.cbrt(), a.hypot(b),
                    a.powf(b), a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b), a.sinh(), a.cosh(),
                    a.tanh(), a.asinh(), a.acosh(), a.atanh(),
                ]
            }

            #[test]
            fn functions_are_within_their_bound() {
                let mut rng = fastrand::Rng::with_seed(8);
                let edges = <$t as crate::language::Sample>::samples(&mut rng);
                let mut inputs: Vec<($t, $t)> =
                    edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
                let mut random = |range: i32| (rng.$t() * 2.0 - 1.0) * (2.0 as $t).powi(rng.i32(-range..range));
                inputs.extend((0..9000).map(|i| (random([2, 10, $t::MAX_EXP - 30][i % 3]), random(6))));
                inputs.extend((1..500).map(|k| (k as $t * std::$t::consts::FRAC_PI_2, 1.0)));
                for device in crate::common::devices() {
                    let actual = Array::from_slice(&device, &inputs).unwrap().map(op!(|(a, b)| all(a, b))).to_vec();
                    if size_of::<$t>() == 8 && crate::common::needs_64_bits(&device, &actual) {
                        continue;
                    }
                    let mut worst = [(0.0, 0.0, 0.0); 23];
                    for (&(a, b), actual) in inputs.iter().zip(actual.unwrap()) {
                        let x = f64::from(a);
                        let y = f64::from(b);
                        for ((worst, ours), exact) in worst.iter_mut().zip(actual).zip(reference(x, y)) {
                            let rounded = exact as $t;
                            let are_tiny = [ours, rounded].iter().all(|x| x.abs() < 2.0 * $t::MIN_POSITIVE);
                            let same = ours == rounded || (ours.is_nan() && exact.is_nan()) || are_tiny;
                            let ulp = f64::from(rounded.abs().next_up() - rounded.abs());
                            let error = if same { 0.0 } else { ((f64::from(ours) - exact) / ulp).abs() };
                            *worst = std::cmp::max_by(*worst, (error, x, y), |a, b| a.0.abs().total_cmp(&b.0.abs()));
                        }
                    }
                    let is_within = worst.iter().all(|worst| worst.0 <= MAX_ULP);
                    assert!(is_within, "{device}: (error, a, b) by function: {worst:#?}");
                }
            }
        }
    )*};
}

/// The bound that docs/language.md states, in units in the last place.
const MAX_ULP: f64 = 5.0;

/// The host's results in `f64`. Its own `acosh` and `atanh` lose digits near 1, so those are rewritten.
fn reference(a: f64, b: f64) -> [f64; 23] {
    let acosh = if (1.0..2.0).contains(&a) {
        ((a - 1.0) + ((a - 1.0) * (a + 1.0)).sqrt()).ln_1p()
    } else if a > 1e100 {
        a.ln() + 2f64.ln()
    } else {
        a.acosh()
    };
    [
        a.exp(),
        a.exp2(),
        a.exp_m1(),
        a.ln(),
        a.log2(),
        a.log10(),
        a.ln_1p(),
        a.cbrt(),
        a.hypot(b),
        a.powf(b),
        a.sin(),
        a.cos(),
        a.tan(),
        a.asin(),
        a.acos(),
        a.atan(),
        a.atan2(b),
        a.sinh(),
        a.cosh(),
        a.tanh(),
        a.asinh(),
        acosh,
        a.abs().atanh().copysign(a),
    ]
}

each_type!(of_f32 f32 u32 of_f64 f64 u64);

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
