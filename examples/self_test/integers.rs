//! Integer idioms that a driver's optimiser may turn into one instruction.
//!
//! Each gets a kernel of its own, since a value that has other uses hides the pattern. Which patterns a driver
//! looks for also depends on the rest of the kernel, so that has a barrier, a loop and a quotient of floats.

use ka::prelude::*;

use super::check::{Check, PASSED, Result, Verdict, pairs, same};

pub const CHECKS: &[Check] = &[
    ("integers: u8", of_u8::check),
    ("integers: u16", of_u16::check),
    ("integers: i16", of_i16::check),
    ("integers: u32", of_u32::check),
    ("integers: i32", of_i32::check),
    ("integers: u64", of_u64::check),
    ("integers: i64", of_i64::check),
];

const IDIOMS: u32 = 28;
#[rustfmt::skip]
const EDGES: [u64; 20] = [
    0, 1, 2, 9, 10, 127, 128, 0x7fff, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 32, (1 << 32) + 5,
    (1 << 63) - 1, 1 << 63, !0, !7, 0x9e37_79b9_7f4a_7c15, 0x1234_5678_9abc_def1,
];

macro_rules! each_type {
    ($($module:ident $t:ident $wide:ident)*) => {$(
        pub mod $module {
            use super::*;

            #[device]
            #[allow(clippy::all, reason = "the point is to write each idiom out")]
            fn idiom(which: u32, a: $t, b: $t) -> $t {
                match which {
                    0 => a.saturating_sub(b),
                    1 => a.saturating_add(b),
                    2 => b.min(a.saturating_sub(1)),
                    3 => a.saturating_add(7),
                    4 => a.max(b).wrapping_sub(b),
                    5 => a.wrapping_sub(a.min(b)),
                    6 => if a > 9 { a.wrapping_add(!8) } else { 0 },
                    7 => a.min(!b).wrapping_add(b),
                    8 => if a > !b { !0 } else { a.wrapping_add(b) },
                    9 => (a as $wide + b as $wide).clamp($t::MIN as $wide, $t::MAX as $wide) as $t,
                    10 => a.abs_diff(b) as $t,
                    11 => a.midpoint(b),
                    12 => ((a as $wide).wrapping_mul(b as $wide) >> $t::BITS) as $t,
                    13 => a.rotate_left(b as u32),
                    14 => a.wrapping_shr(b as u32),
                    15 => a.swap_bytes(),
                    16 => a.reverse_bits(),
                    17 => (a.leading_zeros() ^ b.trailing_zeros()) as $t,
                    18 => a.count_ones() as $t,
                    19 => a.checked_mul(b).unwrap_or(3),
                    20 => a.cmp(&b) as $t,
                    21 => a / 7 ^ b % 10,
                    22 => a.checked_div(b).unwrap_or(3) ^ a.checked_rem(b).unwrap_or(5),
                    23 => ((a > b) as $t).wrapping_sub((a < b) as $t),
                    24 => (if a < b { 0 } else if a == b { 1 } else { 2 as $t }).wrapping_sub(1),
                    25 => (a as $wide - b as $wide).clamp($t::MIN as $wide, $t::MAX as $wide) as $t,
                    26 => a.wrapping_add(b) | ((a.wrapping_add(b) < a) as $t).wrapping_neg(),
                    _ => (a as f32 * 0.5) as $t ^ (b as f32) as $t,
                }
            }

            /// GPUs have a separate unit for the values that all invocations share.
            #[device]
            fn idioms(which: u32, [a, b]: [$t; 2], [c, d]: [$t; 2]) -> [$t; 3] {
                [idiom(which, a, b), idiom(which, c, d), idiom(which, c, b)]
            }

            #[kernel(workgroup = 64)]
            fn apply(inputs: &[[$t; 2]], common: [$t; 2], one: f32, out: &mut [[$t; 3]], #[specialize] which: u32) {
                let passes = shared::<u32, 64>();
                passes[local_index()] = 1;
                barrier();
                let index = global_index().min(inputs.len() - 1);
                for _ in 0..(passes[63 - local_index()] as f32 / one) as u32 {
                    out[global_index()] = idioms(which, inputs[index], common);
                }
            }

            pub fn check(device: &Device) -> Result<Verdict> {
                let host = pairs(&EDGES.map(|bits| bits as $t));
                let inputs = Array::from_slice(device, &host)?;
                let mut out = Array::zeros(device, host.len().next_multiple_of(64))?;
                for which in 0..IDIOMS {
                    for &common in host.iter().step_by(53) {
                        let len = out.len();
                        apply(&inputs, common, 1.0, &mut out, which).launch(len)?;
                        let expected: Vec<_> = host.iter().map(|&own| idioms(which, own, common)).collect();
                        same(&format!("idiom {which} with {common:?}"), &out.to_vec()?[..host.len()], &expected)?;
                    }
                }
                PASSED
            }
        }
    )*};
}

each_type!(of_u8 u8 i32 of_u16 u16 i64 of_i16 i16 i32 of_u32 u32 i64 of_i32 i32 i64 of_u64 u64 i128 of_i64 i64 i128);
