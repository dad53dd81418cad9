//! Floats, against the bounds that the manual states.

use ka::prelude::*;

use super::check::{Check, PASSED, Result, Verdict, pairs};

pub const CHECKS: &[Check] = &[
    ("f32: arithmetic", of_f32::arithmetic),
    ("f32: quotients and roots", of_f32::quotients_and_roots),
    ("f32: subnormals", of_f32::subnormals),
    ("f32: functions", of_f32::functions),
    ("f64: arithmetic", of_f64::arithmetic),
    ("f64: quotients and roots", of_f64::quotients_and_roots),
    ("f64: subnormals", of_f64::subnormals),
    ("f64: functions", of_f64::functions),
];

/// The bound of the functions, in units in the last place.
const MAX_ULP: f64 = 5.0;
const EXACT: [&str; 13] =
    ["+", "-", "*", "%", "a * b + a", "mul_add", "min", "max", "floor", "round", "as i32", "as u64", "as f32"];
#[rustfmt::skip]
const FUNCTIONS: [&str; 23] = [
    "exp", "exp2", "exp_m1", "ln", "log2", "log10", "ln_1p", "cbrt", "hypot", "powf", "sin", "cos", "tan", "asin",
    "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
];

macro_rules! each_type {
    ($($module:ident $t:ident)*) => {$(
        pub mod $module {
            use super::*;

            fn is_missing(device: &Device) -> bool {
                size_of::<$t>() == 8 && !device.info().has_float64()
            }

            /// Pairs of edge values, then random ones whose exponents are up to these.
            fn inputs(ranges: &[[i32; 2]]) -> Vec<[$t; 2]> {
                let mut rng = fastrand::Rng::with_seed(8);
                let mut random = |range: i32| (rng.$t() * 2.0 - 1.0) * (2.0 as $t).powi(rng.i32(-range..range));
                let edges = [
                    0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.0, 2.5, -5.5, 49.0, 255.5, 4_294_967_296.0, -1e15,
                    $t::INFINITY, $t::NEG_INFINITY, $t::NAN,
                ];
                let randoms = ranges.iter().cycle().take(9000).map(|ranges| ranges.map(&mut random));
                pairs(&edges).into_iter().chain(randoms).collect()
            }

            fn is_same(a: $t, b: $t) -> bool {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }

            #[device]
            fn exact(a: $t, b: $t) -> [$t; 13] {
                // Of two zeros, either is the least.
                let [least, greatest] = if a == b { [a; 2] } else { [a.min(b), a.max(b)] };
                [
                    a + b, a - b, a * b, a % b, a * b + a, a.mul_add(b, -(a * b)), least, greatest, a.floor(), a.round(),
                    a as i32 as $t, a as u64 as $t, a as f32 as $t,
                ]
            }

            pub fn arithmetic(device: &Device) -> Result<Verdict> {
                if is_missing(device) {
                    return Ok(Verdict::Skipped("the device has no f64"));
                }
                let inputs = inputs(&[[3, 3], [20, 20]]);
                let results = Array::from_slice(device, &inputs)?.map(op!(|[a, b]| exact(a, b))).to_vec()?;
                for ([a, b], actual) in inputs.into_iter().zip(results) {
                    for ((name, ours), host) in EXACT.into_iter().zip(actual).zip(exact(a, b)) {
                        if !is_same(ours, host) {
                            return Err(format!("{name} of {a:?} and {b:?} is {ours:?}, and the host's is {host:?}").into());
                        }
                    }
                }
                PASSED
            }

            pub fn quotients_and_roots(device: &Device) -> Result<Verdict> {
                if is_missing(device) {
                    return Ok(Verdict::Skipped("the device has no f64"));
                }
                let all = $t::MAX_EXP - 1;
                let mut inputs = inputs(&[[3, 3], [all, all], [all, 30]]);
                inputs.extend(pairs(&[$t::MAX, $t::MAX / 3.0, $t::MIN_POSITIVE, 3.0 * $t::MIN_POSITIVE, 0.0, $t::INFINITY, 1.5]));
                inputs.extend((1..2000u16).map(|k| [$t::from(k) * $t::from(k), $t::from(k)]));
                inputs.retain(|pair| pair.iter().all(|x| !x.is_subnormal()));
                let results = Array::from_slice(device, &inputs)?.map(op!(|[a, b]| [a / b, b / b, a.sqrt()])).to_vec()?;
                let mut misses = 0;
                for (&[a, b], actual) in inputs.iter().zip(results) {
                    #[allow(clippy::eq_op, reason = "a device must get 1 too")]
                    let expected = [a / b, b / b, a.sqrt()];
                    for (index, (ours, host)) in actual.into_iter().zip(expected).enumerate() {
                        if is_same(ours, host) || (host.is_subnormal() && (ours == 0.0 || ours.is_subnormal())) {
                            continue;
                        }
                        // A result with few bits is exact, and may not be missed.
                        let is_near = ours.to_bits().abs_diff(host.to_bits()) == 1 && host.to_bits().trailing_zeros() < 12;
                        if !is_near {
                            let name = ["a / b", "b / b", "sqrt(a)"][index];
                            return Err(format!("{name} of {a:?} and {b:?} is {ours:?}, and the host's is {host:?}").into());
                        }
                        misses += 1;
                    }
                }
                let note = format!("{misses} of {} are 1 ULP off", 3 * inputs.len());
                if misses > 3 * inputs.len() / 100 { Err(note.into()) } else { Ok(Verdict::Passed(note)) }
            }

            /// They may be flushed, but they may not be anything else.
            pub fn subnormals(device: &Device) -> Result<Verdict> {
                if is_missing(device) {
                    return Ok(Verdict::Skipped("the device has no f64"));
                }
                let tiny = $t::MIN_POSITIVE / 16.0;
                let results = Array::from_slice(device, &[tiny])?.map(op!(|x| [-x, x * 3.0, x / (x + x), x.sqrt()])).get(0)?;
                let kept = [-tiny, tiny * 3.0, 0.5, tiny.sqrt()];
                let flushed = [-tiny, 0.0, $t::NAN, 0.0];
                // Only the divisor may be flushed.
                let partly = [-tiny, 0.0, $t::INFINITY, 0.0];
                let matches = |expected: [$t; 4]| std::array::from_fn::<_, 4, _>(|index| is_same(results[index], expected[index]));
                if (0..4).any(|index| [kept, flushed, partly].into_iter().all(|expected| !matches(expected)[index])) {
                    return Err(format!("-x, 3x, x / 2x and sqrt(x) of {tiny:?} are {results:?}").into());
                }
                Ok(Verdict::Passed(if results == kept { "kept" } else { "some are flushed to zero" }.into()))
            }

            #[device]
            fn all(a: $t, b: $t) -> [$t; 23] {
                [
                    a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.log2(), a.log10(), a.ln_1p(), a.cbrt(), a.hypot(b),
                    a.powf(b), a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b), a.sinh(), a.cosh(),
                    a.tanh(), a.asinh(), a.acosh(), a.atanh(),
                ]
            }

            fn error_in_ulp(ours: $t, exact: f64) -> f64 {
                let rounded = exact as $t;
                let are_tiny = [ours, rounded].iter().all(|x| x.abs() < 2.0 * $t::MIN_POSITIVE);
                let is_same = ours == rounded || (ours.is_nan() && exact.is_nan()) || are_tiny;
                let ulp = f64::from(rounded.abs().next_up() - rounded.abs());
                if is_same { 0.0 } else { ((f64::from(ours) - exact) / ulp).abs() }
            }

            pub fn functions(device: &Device) -> Result<Verdict> {
                if is_missing(device) {
                    return Ok(Verdict::Skipped("the device has no f64"));
                }
                let mut inputs = inputs(&[[2, 6], [10, 6], [$t::MAX_EXP - 30, 6]]);
                inputs.extend((1..500u16).map(|k| [$t::from(k) * std::$t::consts::FRAC_PI_2, 1.0]));
                let results = Array::from_slice(device, &inputs)?.map(op!(|[a, b]| all(a, b))).to_vec()?;
                let mut worst = (0.0, "");
                for ([a, b], actual) in inputs.into_iter().zip(results) {
                    for ((name, ours), exact) in FUNCTIONS.into_iter().zip(actual).zip(reference(a.into(), b.into())) {
                        let error = error_in_ulp(ours, exact);
                        if error.is_nan() || error > MAX_ULP {
                            return Err(format!("{name} of {a:?} and {b:?} is {ours:?}, and should be {exact:?}").into());
                        }
                        worst = std::cmp::max_by(worst, (error, name), |a, b| a.0.total_cmp(&b.0));
                    }
                }
                Ok(Verdict::Passed(format!("the worst is {}, at {:.1} ULP", worst.1, worst.0)))
            }
        }
    )*};
}

each_type!(of_f32 f32 of_f64 f64);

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
