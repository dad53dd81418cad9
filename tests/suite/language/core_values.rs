//! Slices, `Option`, conversions, `Default` and `mul_add` against `core`'s.
#![allow(clippy::obfuscated_if_else, reason = "the methods are what is tested")]

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fastrand::Rng;
use ka::prelude::*;
use ka::{ErrorKind, f16};

use super::core_log::Log;
use crate::common::{assert_error, assert_same, devices, in_child, needs_64_bits};

/// Its clone is one generation older.
#[device]
struct Aging(u32);

#[device]
impl Clone for Aging {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

/// Its traits disagree, so the results show which of them ran, and with which operand on the left.
#[device]
#[derive(Clone, Copy)]
struct Skewed(u8);

#[device]
impl PartialEq for Skewed {
    fn eq(&self, other: &Self) -> bool {
        self.0 <= other.0
    }
}

impl Eq for Skewed {}

#[device]
#[allow(clippy::non_canonical_partial_ord_impl, reason = "it must differ from `cmp`")]
impl PartialOrd for Skewed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[device]
impl Ord for Skewed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct NoDefault(u8);

#[device]
impl Default for NoDefault {
    fn default() -> Self {
        panic!("there is no default")
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Seven(u8);

impl Default for Seven {
    fn default() -> Self {
        Self("7".parse().unwrap())
    }
}

#[device]
#[derive(Clone, Copy, Debug, Default)]
enum Mode {
    _Off,
    #[default]
    On,
}

#[device]
#[derive(Clone, Copy, Debug, Default)]
struct Mixed<T> {
    numbers: (T, f32, char, bool),
    plain: [Seven; 2],
    mode: Mode,
    missing: Option<NoDefault>,
}

differential! {
    slices_call_what_core_calls(a: u8, b: u8) {
        fill -> [u32; 3] = {
            let mut items = [Aging(0), Aging(0), Aging(0)];
            items[..usize::from(b % 4)].fill(Aging(a.into()));
            items.map(|item| item.0)
        };
        searches -> (Log, Result<usize, usize>, usize) = {
            let data = [1, 3, 3, 3, 7, 2, 33, 200];
            let slice = &data[..usize::from(b % 9)];
            let mut log = Log::new();
            let found = slice.binary_search_by(|&v| log.pass(v).cmp(&a.into()));
            let point = slice.partition_point(|&v| log.pass(v) < a.into());
            (log, found, point)
        };
        zero_sized_sorts -> Log = {
            let mut log = Log::new();
            [(); 4].sort_by_key(|()| log.pass(a.into()));
            log
        };
        sorts -> (Log, [u8; 5], [u8; 5]) = {
            let mut log = Log::new();
            let mut by_key = [a, 9, b, 4, a ^ b];
            by_key.sort_by_key(|&v| log.pass(v.into()) % 4);
            let mut skewed = by_key.map(Skewed);
            skewed.sort();
            (log, by_key, skewed.map(|v| v.0))
        };
        operands -> [u8; 6] = {
            let items = [Skewed(a), Skewed(3)];
            [
                items.starts_with(&[Skewed(b)]).into(),
                items.contains(&Skewed(b)).into(),
                items.is_sorted().into(),
                (Skewed(a)..=Skewed(3)).contains(&Skewed(b)).into(),
                Skewed(a).max(Skewed(b)).0,
                items.iter().max().unwrap().0,
            ]
        };
    }

    conversions_between_primitives(a: u8, b: bool) {
        narrow -> ([f32; 4], [i32; 5], char, [f16; 2]) = (
            [f32::from(b), b.into(), f32::from(a), f32::from(a as i8)],
            [i32::from(b), i8::from(b).into(), i16::from(a).into(), i32::from(a as i8), u32::from(char::from(a)) as i32],
            a.into(),
            [f16::from(a), f16::from(a as i8)],
        );
        wide -> ([f64; 3], [u64; 2], usize, isize) = (
            [f64::from(b), f64::from(a as i8), f64::from(f32::from(a))],
            [u64::from(b), u64::from(char::from(a))],
            usize::from(b),
            isize::from(a as i8),
        );
    }

    defaults_run_when_called(a: u8, b: bool) {
        unused -> NoDefault = Some(NoDefault(a)).unwrap_or_default();
        sometimes -> NoDefault = b.then_some(NoDefault(a)).unwrap_or_default();
        as_a_field -> u8 = if b { a } else { <(u8, [NoDefault; 1])>::default().0 };
        by_field -> (Mixed<i16>, [NoDefault; 0]) = Default::default();
        taken -> (u8, bool, (u8, i8, u16)) = {
            let mut reference = Some(&a);
            let mut parts = (a, -1, 2u16);
            let old = core::mem::take(&mut reference).unwrap() / 2 + core::mem::take(&mut parts).0 / 2;
            (old, reference.is_none(), parts)
        };
    }
}

#[test]
fn a_device_default_runs_at_every_call() {
    #[device]
    #[derive(Clone, Copy)]
    struct Noisy(u32);

    #[device]
    impl Default for Noisy {
        fn default() -> Self {
            println!("a default was made");
            Self(2)
        }
    }

    #[device]
    #[derive(Clone, Copy, Default)]
    struct Pair<T>(T, [Noisy; 2]);

    if let Some(output) = in_child(&[]) {
        // There are 1 + 3 pairs, and each has three of them.
        let calls = String::from_utf8_lossy(&output.stdout).matches("a default was made").count();
        return assert_eq!(calls, 12 * devices().len());
    }
    for device in devices() {
        let sum = op!(|n: u32| (0..n).map(|_| Pair::<Noisy>::default().0.0).sum::<u32>());
        assert_same(&Array::from_slice(&device, &[1, 0, 3]).unwrap().map(sum).to_vec().unwrap(), &[2, 0, 6], &device);
    }
}

#[test]
fn a_plain_default_that_is_no_constant_is_refused() {
    #[device]
    #[derive(Clone, Copy)]
    struct Ticket(u32);

    impl Default for Ticket {
        fn default() -> Self {
            static NEXT: AtomicU32 = AtomicU32::new(0);
            Self(NEXT.fetch_add(1, Relaxed))
        }
    }

    for device in devices() {
        let tickets = Array::full(&device, 2, 1u32).unwrap().map(op!(|n| n + Ticket::default().0)).to_vec();
        assert_error(tickets, ErrorKind::InvalidKernel, &["`Default` of `Ticket`", "#[device]", file!()]);
    }
}

#[test]
fn a_plain_default_that_panics_is_a_fault_only_where_it_is_called() {
    #[device]
    #[derive(Clone, Copy)]
    struct Required(u32);

    impl Default for Required {
        fn default() -> Self {
            panic!("a value is required")
        }
    }

    for device in devices() {
        let unwrap = op!(|n: u32| (n > 0).then_some(Required(n)).unwrap_or_default().0);
        let run = |inputs: &[u32]| Array::from_slice(&device, inputs)?.map(unwrap.clone()).to_vec();
        assert_same(&run(&[3, 8]).unwrap(), &[3, 8], &device);
        assert_error(run(&[3, 0]), ErrorKind::Fault, &["a value is required", file!()]);
    }
}

macro_rules! mul_add_tests {
    ($($test:ident $float:ident $bits:ident)*) => {$(
        #[test]
        fn $test() {
            let mut rng = Rng::with_seed(3);
            let edges = [0.0, -0.0, 1.0, -1.5, 2.0, $float::MAX, $float::MIN, $float::MIN_POSITIVE, $float::INFINITY, $float::NAN];
            let mut inputs: Vec<_> =
                edges.iter().flat_map(|&x| edges.iter().flat_map(move |&y| edges.map(|z| (x, y, z)))).collect();
            for _ in 0..2000 {
                // Short significands make ties, and an addend near the product cancels its digits.
                let [x, y, z] = [(); 3].map(|()| $float::from_bits(rng.$bits(..) & !0 << rng.u32(..$float::MANTISSA_DIGITS)));
                let near = $float::from_bits((-x * y).to_bits() ^ rng.$bits(..4));
                let scaled = x * y * (rng.$float() - 0.5) * (2.0 as $float).powi(rng.i32(-110..110));
                inputs.extend([(x, y, z), (x, y, near), (x, y, scaled), (x, y, 0.0)]);
            }
            let bits = |value: $float| if value.is_nan() { $bits::MAX } else { value.to_bits() };
            for device in devices() {
                // A GPU may flush subnormal numbers.
                let is_kept = |&&(x, y, z): &&($float, $float, $float)| {
                    !crate::common::is_gpu(&device) || ![x, y, z, x.mul_add(y, z)].iter().any(|v| v.is_subnormal())
                };
                let inputs: Vec<_> = inputs.iter().filter(is_kept).copied().collect();
                let on_device = Array::from_slice(&device, &inputs).unwrap();
                let actual = on_device.map(op!(|(x, y, z): ($float, $float, $float)| x.mul_add(y, z))).to_vec();
                if !needs_64_bits(&device, &actual) {
                    let expected: Vec<_> = inputs.iter().map(|&(x, y, z)| bits(x.mul_add(y, z))).collect();
                    assert_same(&Vec::from_iter(actual.unwrap().into_iter().map(bits)), &expected, &device);
                }
            }
        }
    )*};
}

mul_add_tests!(mul_add_of_f32_rounds_once f32 u32 mul_add_of_f64_rounds_once f64 u64);
