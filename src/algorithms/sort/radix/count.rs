//! Counts digits, for all passes at once or for each tile of one.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::key::{Unit, read};
use super::variant::RadixVariant;
use crate::algorithms::tile::for_each_strided;
use crate::kernel;
use crate::lang::*;
use crate::parts::{Tile, Tiling};

/// Adds the digits of every pass to `totals`. Each counter has so many `copies` in shared memory,
/// which keeps the lanes of a subgroup from waiting for each other.
///
/// # Safety
/// `totals` must have a counter for each pass and digit.
#[kernel(unchecked)]
pub unsafe fn histogram<U: Unit>(
    #[constant] keys: &[U],
    totals: &[AtomicU32],
    #[specialize] variant: RadixVariant,
    #[specialize] tiling: Tiling,
    #[specialize] copies: usize,
) {
    let counters = variant.passes() as usize * variant.digits();
    let words = variant.format.words();
    let counts = &*shared_slice::<AtomicU32>(counters * copies);
    let count = |key| {
        #[unroll]
        for pass in 0..variant.passes() {
            let counter = pass as usize * variant.digits() + variant.digit(variant.format.ordered(key), pass);
            counts[counter * copies + local_index() % copies].fetch_add(1, Relaxed);
        }
    };
    for_each_strided(keys.len() / words, tiling, || true, |index| read(keys, index, words), count);
    barrier();
    for counter in (local_index()..counters).step_by(group_size()) {
        let count = (0..copies).map(|copy| counts[counter * copies + (copy + counter) % copies].load(Relaxed)).sum();
        totals[counter].fetch_add(count, Relaxed);
    }
}

/// Counts one pass's digits in each tile, into a row for each digit.
///
/// # Safety
/// There must be a workgroup for each tile, with an invocation for each digit.
#[kernel(unchecked)]
pub unsafe fn count_tiles<U: Unit>(
    #[constant] keys: &[U],
    pass: u32,
    rows: &mut [u32],
    #[specialize] variant: RadixVariant,
) {
    let counts = shared_slice::<AtomicU32>(variant.digits());
    let words = variant.format.words();
    let start = group_index() * group_size() * variant.items;
    let tile = Tile::striped(start..keys.len() / words, Tiling::new(variant.items, 1));
    tile.store(tile.load(|index| read(keys, index, words)), |_, key| {
        counts[variant.digit(variant.format.ordered(key), pass)].fetch_add(1, Relaxed);
    });
    barrier();
    if let Some(count) = counts.get(local_index()) {
        rows[local_index() * group_count() + group_index()] = count.load(Relaxed);
    }
}
