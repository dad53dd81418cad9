//! The random numbers that every row starts from.

use ka::prelude::*;

/// The same as `random_key` in `common.cuh`.
#[device]
pub fn random(index: usize) -> u32 {
    let mut x = index as u32;
    for factor in [0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35] {
        x = x.wrapping_mul(factor);
        x ^= x >> 15;
    }
    x
}
