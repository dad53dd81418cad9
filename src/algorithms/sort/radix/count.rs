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
    for_each_strided(keys.len() / words, tiling, |index| read(keys, index, words), count);
    barrier();
    for counter in (local_index()..counters).step_by(group_size()) {
        let count = (0..copies).map(|copy| counts[counter * copies + (copy + counter) % copies].load(Relaxed)).sum();
        totals[counter].fetch_add(count, Relaxed);
    }
}

/// Counts one pass's digits in each batch of `1 << batch_bits` tiles, into a row for each digit. `earlier` gets a row for
/// each tile, with the counts of the tiles before it in its batch. So the scan is short, and most writes are neighbours.
///
/// # Safety
/// There must be a workgroup for each batch, with an invocation for each digit. A batch must have at most `most` tiles.
#[kernel(unchecked)]
pub unsafe fn count_tiles<U: Unit>(
    #[constant] keys: &[U],
    (pass, batch_bits): (u32, u32),
    rows: &mut [u32],
    earlier: &mut [u32],
    #[specialize] (variant, most): (RadixVariant, usize),
) {
    let digits = variant.digits();
    let counts = shared_slice::<AtomicU32>(most * digits);
    let words = variant.format.words();
    let size = group_size() * variant.items;
    let run = (1 << variant.items.trailing_zeros()).min(4 / words);
    let len = keys.len() / words;
    let batch = (1u32 << (batch_bits % 8)) as usize;
    let first = group_index() * batch;
    let tiles = batch.min(len.div_ceil(size) - first);
    for index in 0..tiles {
        let tile = Tile::striped((first + index) * size..len, Tiling::new(variant.items / run, run));
        tile.store(tile.load(|index| read(keys, index, words)), |_, key| {
            counts[index * digits + variant.digit(variant.format.ordered(key), pass)].fetch_add(1, Relaxed);
        });
    }
    barrier();
    let digit = local_index();
    if digit < digits {
        let mut total = 0;
        for index in 0..tiles {
            earlier[(first + index) * digits + digit] = total;
            total += counts[index * digits + digit].load(Relaxed);
        }
        rows[digit * group_count() + group_index()] = total;
    }
}
