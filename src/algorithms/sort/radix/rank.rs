//! Sorts one tile by one digit, in shared memory.
//!
//! That memory is made of atomics only for the speculative ranking. Every other access is plain, through `get_mut`.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::key::Key;
use super::variant::RadixVariant;
use crate::device;
use crate::device::MAX_ITEMS;
use crate::lang::*;
use crate::parts::Items;

/// A place in the tile for each item. Two share a register, so that two workgroups share a multiprocessor.
#[device]
#[derive(Clone, Copy)]
pub struct Ranks([u32; MAX_ITEMS / 2]);

#[device]
impl Ranks {
    fn add(&mut self, item: usize, amount: u32) {
        self.0[item / 2] = self.0[item / 2].wrapping_add(amount << (item % 2 * 16));
    }

    pub fn get(self, item: usize) -> usize {
        (self.0[item / 2] >> (item % 2 * 16) & 0xffff) as usize
    }
}

/// How many keys with this digit come before this lane's, in this call and the earlier ones.
#[device]
fn rank_by_votes(counter: &mut u32, digit: usize, variant: RadixVariant) -> u32 {
    let mut peers = subgroup_ballot(true).words();
    #[unroll]
    for bit in 0..variant.bits {
        let set = digit & 1 << bit != 0;
        let votes = subgroup_ballot(set).words();
        #[unroll]
        for word in 0..subgroup_size().div_ceil(32) {
            peers[word] &= if set { votes[word] } else { !votes[word] };
        }
    }
    let peers = Ballot::from_words(peers);
    let earlier = *counter;
    let below = peers.count_below(lane_index()) as u32;
    subgroup_barrier();
    if below == 0 {
        *counter = earlier.wrapping_add(peers.count() as u32);
    }
    subgroup_barrier();
    earlier.wrapping_add(below)
}

/// Moves elements of one or two words to their places. The last word stays in `memory`, where a
/// barrier must follow. Any word before it passes through: this returns those of every
/// `group_size()`-th place, and the [`descents`] of their bits in `mask`.
///
/// # Safety
/// `memory` must have room for a word of each element.
#[device(unchecked)]
pub unsafe fn arrange(
    memory: &mut [AtomicU32],
    own: Items<Key>,
    ranks: Ranks,
    (items, words): (usize, usize),
    mask: u32,
) -> (Items<u32>, u32) {
    let exchange = |memory: &mut [AtomicU32], word: usize| {
        #[unroll]
        for item in 0..items {
            *memory[ranks.get(item)].get_mut() = own[item][word];
        }
    };
    exchange(memory, 0);
    if words == 1 {
        return (Items::from_fn(items, |_| 0), 0);
    }
    barrier();
    let lows = Items::from_fn(items, |item| *memory[item * group_size() + local_index()].get_mut());
    let passed = (lows, descents(memory, items, mask, 0));
    barrier();
    exchange(memory, 1);
    passed
}

/// Finds each key's place in the tile, and leaves `memory` free. Each subgroup has consecutive
/// keys. The invocation of each digit gets its count, early through `counted`, and its start.
///
/// With `speculative`, keys may be ranked by atomic additions, which is much faster. That is stable only
/// if the device serves lanes in order, and Vulkan does not say so: see [`descents`].
///
/// # Safety
/// `memory` must have room for a counter for each subgroup and digit.
#[device(unchecked)]
pub unsafe fn rank_tile(
    memory: &mut [AtomicU32],
    own: Items<Key>,
    (variant, pass, speculative): (RadixVariant, u32, bool),
    counted: impl Fn(u32),
) -> (Ranks, u32, u32) {
    let local = local_index();
    let digits = variant.digits();
    let subgroups = group_size() / subgroup_size();
    let counter = |item: usize| subgroup_index() * digits + variant.digit(own[item], pass);
    #[unroll]
    for step in 0..digits.div_ceil(subgroup_size()) {
        if digits >= subgroup_size() || lane_index() < digits {
            *memory[subgroup_index() * digits + step * subgroup_size() + lane_index()].get_mut() = 0;
        }
    }
    subgroup_barrier();

    let mut ranks = Ranks([0; MAX_ITEMS / 2]);
    let by_atomic = |memory: &[AtomicU32], item: usize| memory[counter(item)].fetch_add(1, Relaxed);
    let by_votes = |memory: &mut [AtomicU32], item: usize| {
        rank_by_votes(memory[counter(item)].get_mut(), variant.digit(own[item], pass), variant)
    };
    let first = if speculative { by_atomic(memory, 0) } else { by_votes(memory, 0) };
    ranks.add(0, first);
    if speculative && !subgroup_any(first >= variant.crowded) {
        #[unroll]
        for item in 1..variant.items {
            ranks.add(item, by_atomic(memory, item));
        }
    } else {
        subgroup_barrier();
        #[unroll]
        for item in 1..variant.items {
            ranks.add(item, by_votes(memory, item));
        }
    }
    barrier();

    // An invocation for each digit finds where that digit starts, in the tile and in each subgroup.
    let mut count = 0;
    if local < digits {
        #[unroll(16)]
        for subgroup in 0..subgroups {
            count += *memory[subgroup * digits + local].get_mut();
        }
        counted(count);
    }
    let in_tile = workgroup_exclusive_scan(count, 0, u32::wrapping_add);
    if local < digits {
        let mut start = in_tile;
        #[unroll(16)]
        for subgroup in 0..subgroups {
            start += core::mem::replace(memory[subgroup * digits + local].get_mut(), start);
        }
    }
    barrier();
    #[unroll]
    for item in 0..variant.items {
        ranks.add(item, *memory[counter(item)].get_mut());
    }
    barrier();
    (ranks, count, in_tile)
}

/// A bit for each of this invocation's consecutive places where these bits of the word are less than
/// the last place's. Between equal ones, `ties` decides.
///
/// # Safety
/// `memory` must hold the tile.
#[device(unchecked)]
pub unsafe fn descents(memory: &mut [AtomicU32], items: usize, mask: u32, ties: u32) -> u32 {
    let first = local_index() * items;
    let mut earlier = *memory[first.saturating_sub(1)].get_mut() & mask;
    let mut descents = 0;
    #[unroll]
    for item in 0..items {
        let word = *memory[first + item].get_mut() & mask;
        descents |= if word == earlier { ties & 1 << item } else { u32::from(word < earlier) << item };
        earlier = word;
    }
    descents
}
