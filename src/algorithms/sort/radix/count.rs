//! Counts digits, for all passes at once or for each tile of one.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::key::{Unit, read};
use super::variant::RadixVariant;
use crate::algorithms::tile::{Tiling, for_each_inside, for_each_strided, load_tile};
use crate::kernel;
use crate::lang::*;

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
    let size = group_size() * variant.items;
    let start = group_index() * size;
    let place = |item: usize| item * group_size() + local_index();
    let fill = [size.min(keys.len() / words - start), size];
    let own = load_tile(variant.items, fill, place, |place| read(keys, start + place, words));
    for_each_inside(variant.items, fill, place, |item, _| {
        counts[variant.digit(variant.format.ordered(own[item]), pass)].fetch_add(1, Relaxed);
    });
    barrier();
    if let Some(count) = counts.get(local_index()) {
        rows[local_index() * group_count() + group_index()] = count.load(Relaxed);
    }
}
