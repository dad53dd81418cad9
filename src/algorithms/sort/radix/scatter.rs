//! One pass: a workgroup sorts a tile by a digit, and writes each digit's run to its place.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::key::{Unit, read, write};
use super::rank::{arrange, descents, rank_tile};
use super::variant::RadixVariant;
use crate::device::MAX_ITEMS;
use crate::lang::*;
use crate::parts::{Items, Tile, Tiling};
use crate::{device, kernel};

/// A tile's status for a digit has a count in the low bits, and a state above them.
pub const COUNT_BITS: u32 = 30;

/// A status is stale, then has the tile's own count, then the place after its last key. Each pass
/// ends with all of them in the last state, so states are numbered on from there and never cleared.
#[device]
fn status(pass: u32, state: u32, count: u32) -> u32 {
    (pass << 1).wrapping_add(state) << COUNT_BITS | count & ((1 << COUNT_BITS) - 1)
}

/// Where this tile's keys with this invocation's digit start. It waits for earlier tiles.
///
/// # Safety
/// `statuses` must hold the tiles before this one, which must not be the first.
#[device(unchecked)]
unsafe fn look_back(statuses: &[AtomicU32], pass: u32, variant: RadixVariant) -> u32 {
    let mut next = group_index();
    let mut start = 0;
    loop {
        let seen = Items::from_fn(variant.look_back, |back| {
            statuses[next.saturating_sub(back + 1) * variant.digits() + local_index()].load(Relaxed)
        });
        #[unroll]
        for &status in seen.iter() {
            let state = (status >> COUNT_BITS).wrapping_sub(pass << 1) & 3;
            if state == 0 {
                break;
            }
            next = next.saturating_sub(1);
            start += status & ((1 << COUNT_BITS) - 1);
            if state == 2 {
                return start;
            }
        }
    }
}

/// In a single pass, `counts` has the total of each pass and digit, and then a status for each tile
/// and digit. Otherwise `starts` has the sums of the rows of `count_tiles`, and `earlier` is also from there.
///
/// # Safety
/// There must be one workgroup for each tile, with an invocation for each digit. The arrays must
/// have as many elements as each other, and the counts must be those of `keys`.
#[kernel(unchecked)]
pub unsafe fn scatter<U: Unit>(
    #[constant] keys: &[U],
    sorted_keys: &mut [U],
    #[constant] values: &[u32],
    sorted_values: &mut [u32],
    (pass, batch_bits): (u32, u32),
    counts: &[AtomicU32],
    #[constant] starts: &[usize],
    #[constant] earlier: &[u32],
    #[specialize] variant: RadixVariant,
) {
    let local = local_index();
    let tile = group_index();
    let digits = variant.digits();
    let items = variant.items;
    let words = variant.format.words();
    let size = group_size() * items;
    let value_words = variant.value_words;
    let base = tile * size;
    let len = size.min(keys.len() / words - tile * size);
    let memory = shared_uninit_slice::<AtomicU32>(size.max(group_size() / subgroup_size() * digits));
    let statuses = &counts[if variant.single_pass { variant.passes() as usize * digits } else { 0 }..];

    // A subgroup takes consecutive keys. Padding is the greatest key, and so stays at the end.
    let sources = Tile::new(base..base + len, Tiling::new(items, 1));
    let source = |item: usize| sources.place(item);
    let whole = |item: usize| variant.format.ordered(read(keys, base + source(item), words));
    let padded = |item: usize| {
        let key = variant.format.ordered(read(keys, base + source(item).min(len - 1), words));
        if source(item) < len { key } else { [u32::MAX, if words > 1 { u32::MAX } else { 0 }] }
    };
    let (own, speculative) = if len == size {
        (Items::from_fn(items, whole), variant.speculative)
    } else {
        (Items::from_fn(items, padded), false)
    };

    let is_spoilt = &shared_uninit::<AtomicU32, 1>()[0];
    if variant.speculative && local == 0 {
        is_spoilt.store(0, Relaxed);
    }
    let publish = |count: u32| {
        if variant.single_pass && tile > 0 {
            statuses[tile * digits + local].store(status(pass, 1, count), Relaxed);
        }
    };
    let (ranks, count, in_tile) = rank_tile(memory, own, (variant, pass, speculative), publish);
    let counted_start = if !variant.single_pass && local < digits {
        starts[local * (starts.len() / digits) + (tile >> (batch_bits % 8))] + earlier[tile * digits + local] as usize
    } else {
        0
    };
    let (mut lows, low_descents) = arrange(memory, own, ranks, (items, words), variant.known_bits(pass, 0));
    // Stable ranks leave the keys in order by all digits so far, and keys without values need no
    // more. The first pass has no order to keep.
    if speculative && pass > 0 {
        barrier();
        if descents(memory, items, variant.known_bits(pass, words as u32 - 1), low_descents) != 0 {
            is_spoilt.store(1, Relaxed);
        }
    }

    // Where each digit starts in the output. Only the first tile of a look-back needs the totals.
    let mut start = 0;
    if variant.single_pass && tile == 0 {
        let total = if local < digits { counts[pass as usize * digits + local].load(Relaxed) } else { 0 };
        start = workgroup_exclusive_scan(total, 0, u32::wrapping_add);
    }
    let shifts = shared_uninit_slice::<u32>(digits);
    let wide_shifts = shared_uninit_slice::<usize>(digits);
    if local < digits {
        if variant.single_pass {
            if tile > 0 {
                start = look_back(statuses, pass, variant);
            }
            statuses[tile * digits + local].store(status(pass, 2, start + count), Relaxed);
        }
        let start = if variant.single_pass { start as usize } else { counted_start };
        if variant.wide {
            wide_shifts[local] = start - in_tile as usize
        } else {
            shifts[local] = start as u32 - in_tile
        }
    }
    barrier();
    if variant.speculative && is_spoilt.load(Relaxed) != 0 {
        let own = Items::from_fn(items, whole);
        let (ranks, ..) = rank_tile(memory, own, (variant, pass, false), |_| ());
        (lows, _) = arrange(memory, own, ranks, (items, words), 0);
        barrier();
    }

    // Loading the values any earlier would take more registers than there are.
    let own_values = if value_words > 0 { sources.load(|index| read(values, index, value_words)) } else { own };
    let places = Tile::striped(0..len, Tiling::new(items, 1));
    let arranged = |memory: &mut [AtomicU32], lows: Items<u32>, words: usize, item: usize| {
        let last = *memory[places.place(item)].get_mut();
        if words > 1 { [lows[item], last] } else { [last, 0] }
    };
    let target =
        |digit: usize, place: usize| place + if variant.wide { wide_shifts[digit] } else { shifts[digit] as usize };
    // The values follow their keys' digits, four of which share a register.
    let mut own_digits = [0; MAX_ITEMS / 4];
    places.for_each(|item, place| {
        let key = arranged(memory, lows, words, item);
        let digit = variant.digit(key, pass);
        own_digits[item / 4] |= (digit as u32) << (item % 4 * 8);
        write(sorted_keys, target(digit, place), words, variant.format.restored(key));
    });
    if value_words > 0 {
        barrier();
        let (lows, _) = arrange(memory, own_values, ranks, (items, value_words), 0);
        barrier();
        places.for_each(|item, place| {
            let digit = (own_digits[item / 4] >> (item % 4 * 8) & 0xff) as usize;
            write(sorted_values, target(digit, place), value_words, arranged(memory, lows, value_words, item));
        });
    }
}
