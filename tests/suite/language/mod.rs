//! The differential suite: each function runs as host Rust and on every device, and they must agree,
//! also on which inputs panic.

use std::fmt::Debug;
use std::panic::catch_unwind;

use fastrand::Rng;
use ka::prelude::*;
use ka::{ErrorKind, Op};

/// Defines a `#[device]` function for each row, and a test of them all.
macro_rules! differential {
    ($($test:ident($a:ident: $left:ty, $b:ident: $right:ty) { $($name:ident -> $output:ty = $body:expr;)* })*) => {$(
        #[test]
        #[allow(unused_variables, clippy::all, reason = "the point is to write each construct out")]
        fn $test() {
            let devices = crate::common::devices();
            let mut failures = Vec::new();
            $(
                #[ka::device]
                fn $name($a: $left, $b: $right) -> $output { $body }
                let on_device = ka::op!(|(a, b)| $name(a, b));
                failures.extend(crate::language::compare(&devices, stringify!($name), $name, on_device));
            )*
            assert!(failures.is_empty(), "{}", failures.join("\n"));
        }
    )*};
}

mod captures;
mod coercions;
mod constants;
mod control;
mod core_iterators;
mod core_log;
mod core_methods;
mod core_nth;
mod core_values;
mod declarations;
mod derefs;
mod fast_math;
mod floats;
mod foreign;
mod fragments;
mod functions;
mod impls;
mod integers;
mod items;
mod macros;
mod names;
#[cfg(feature = "num-traits")]
mod numeric;
mod order;
mod states;
mod temporaries;

/// Edge values, then random ones.
pub trait Sample: DeviceType + Debug {
    fn samples(rng: &mut Rng) -> Vec<Self>;
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            fn samples(rng: &mut Rng) -> Vec<Self> {
                let edges = [0, 1, 2, 3, 7, 33, !0, !1, !6, $ty::MIN, $ty::MIN + 1, $ty::MAX, $ty::MAX / 2 + 1];
                edges.into_iter().chain((0..8).map(|_| rng.$ty(..) >> rng.u32(..$ty::BITS))).collect()
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            fn samples(rng: &mut Rng) -> Vec<Self> {
                let edges = [
                    0.0, -0.0, 0.5, 1.0, 2.0, -2.0, 2.5, -5.5, 255.5, 4_294_967_296.0, -1e15,
                    $ty::INFINITY, $ty::NEG_INFINITY, $ty::NAN,
                ];
                let random = (0..7).map(|_| (rng.$ty() - 0.5) * (10.0 as $ty).powi(rng.i32(-3..9)));
                edges.into_iter().chain(random).collect()
            }
        }
    )*};
}

floats!(f32 f64);

impl<T: Sample> Sample for Option<T> {
    fn samples(rng: &mut Rng) -> Vec<Self> {
        T::samples(rng).into_iter().map(Some).chain([None]).collect()
    }
}

impl Sample for bool {
    fn samples(_: &mut Rng) -> Vec<Self> {
        vec![false, true]
    }
}

/// What is wrong on each device. `Debug` text tells the zeros apart, and NaN from numbers.
pub fn compare<A: Sample, B: Sample, R: DeviceType + Debug>(
    devices: &[Device],
    name: &str,
    host: fn(A, B) -> R,
    op: Op<'_, ((A, B),), R>,
) -> Vec<String> {
    let mut rng = Rng::with_seed(7);
    let left = A::samples(&mut rng);
    let right = B::samples(&mut rng);
    let mut inputs = Vec::new();
    let mut expected = Vec::new();
    let mut panics = Vec::new();
    for (a, b) in left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))) {
        match catch_unwind(std::panic::AssertUnwindSafe(|| host(a, b))) {
            Ok(result) => {
                inputs.push((a, b));
                expected.push(format!("{result:?}"));
            }
            Err(_) => panics.push((a, b)),
        }
    }
    let on_device = |device: &Device| {
        let run = |inputs: &[(A, B)]| Array::from_slice(device, inputs)?.map(op.clone()).to_vec();
        let actual = run(&inputs);
        if crate::common::needs_64_bits(device, &actual) {
            return Ok(());
        }
        let actual = actual.map_err(|error| error.to_string())?;
        if let Some(((input, actual), expected)) =
            inputs.iter().zip(actual).zip(&expected).find(|((_, actual), expected)| format!("{actual:?}") != **expected)
        {
            return Err(format!("{input:?} gives {actual:?}, and the host {expected}"));
        }
        panics.iter().step_by(panics.len() / 6 + 1).try_for_each(|&input| match run(&[input]) {
            Err(error) if error.kind() == ErrorKind::Fault => Ok(()),
            other => Err(format!("{input:?} gives {other:?}, and the host panics")),
        })
    };
    devices
        .iter()
        .filter_map(|device| on_device(device).err().map(|what| format!("FAILED `{name}` on {device}: {what}")))
        .collect()
}
