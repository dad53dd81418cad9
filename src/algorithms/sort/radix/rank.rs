//! Sorts one tile by one digit, in shared memory.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Plan;
use super::key::Key;
use crate::algorithms::tile::{Items, MAX_ITEMS};
use crate::device;
use crate::lang::intrinsics::pretend;
use crate::lang::*;

/// With so many equal digits in a subgroup, its atomics would queue for longer than votes take.
const CROWDED: u32 = 5;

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
fn rank_by_votes(counter: &mut u32, digit: usize, plan: Plan) -> u32 {
    let mut peers = subgroup_ballot(true).words();
    #[unroll]
    for bit in 0..plan.bits {
        let set = digit & 1 << bit != 0;
        let votes = subgroup_ballot(set).words();
        #[unroll]
        for word in 0..subgroup_size().div_ceil(32) {
            peers[word] &= if set { votes[word] } else { !votes[word] };
        }
    }
    let peers = Ballot::from_words(peers);
    let (earlier, below) = (*counter, peers.count_below(lane_index()) as u32);
    subgroup_barrier();
    if below == 0 {
        *counter = earlier.wrapping_add(peers.count() as u32);
    }
    subgroup_barrier();
    earlier.wrapping_add(below)
}

/// Writes each item's words to its place. The tile's low words come first, and then its high ones.
///
/// # Safety
/// `memory` must have room for them.
#[device(unchecked)]
pub unsafe fn exchange(memory: &mut [u32], own: Items<Key>, ranks: Ranks, items: usize, words: usize) {
    #[unroll]
    for item in 0..items {
        #[unroll]
        for word in 0..words {
            memory[word * items * group_size() + ranks.get(item)] = own[item][word];
        }
    }
}

/// # Safety
/// As for [`exchange`].
#[device(unchecked)]
pub unsafe fn exchanged(memory: &[u32], place: usize, items: usize, words: usize) -> Key {
    [memory[place], if words > 1 { memory[items * group_size() + place] } else { 0 }]
}

/// Sorts the workgroup's keys into `memory`, where a barrier must follow. Each subgroup has
/// consecutive keys. The invocation of each digit gets its count, early through `counted`, and its start.
///
/// With `hopeful`, keys may be ranked by atomic additions, which is much faster. That is stable only
/// if the device serves lanes in order, and Vulkan does not say so: see [`is_sorted`].
///
/// # Safety
/// `memory` must have room for the tile, and for a counter for each subgroup and digit.
#[device(unchecked)]
pub unsafe fn sort_tile(
    memory: &mut [u32],
    own: Items<Key>,
    (plan, pass, hopeful): (Plan, u32, bool),
    counted: impl Fn(u32),
) -> (Ranks, u32, u32) {
    let (local, digits, subgroups) = (local_index(), plan.digits(), group_size() / subgroup_size());
    let counter = |item: usize| subgroup_index() * digits + plan.digit(own[item], pass);
    #[unroll]
    for step in 0..digits.div_ceil(subgroup_size()) {
        if digits >= subgroup_size() || lane_index() < digits {
            memory[subgroup_index() * digits + step * subgroup_size() + lane_index()] = 0;
        }
    }
    subgroup_barrier();

    let mut ranks = Ranks([0; MAX_ITEMS / 2]);
    let by_atomic =
        |memory: &[u32], item: usize| pretend::<&u32, &AtomicU32>(&memory[counter(item)]).fetch_add(1, Relaxed);
    let by_votes =
        |memory: &mut [u32], item: usize| rank_by_votes(&mut memory[counter(item)], plan.digit(own[item], pass), plan);
    let first = if hopeful { by_atomic(memory, 0) } else { by_votes(memory, 0) };
    ranks.add(0, first);
    if hopeful && !subgroup_any(first >= CROWDED) {
        #[unroll]
        for item in 1..plan.items {
            ranks.add(item, by_atomic(memory, item));
        }
    } else {
        subgroup_barrier();
        #[unroll]
        for item in 1..plan.items {
            ranks.add(item, by_votes(memory, item));
        }
    }
    barrier();

    // An invocation for each digit finds where that digit starts, in the tile and in each subgroup.
    let mut count = 0;
    if local < digits {
        #[unroll(16)]
        for subgroup in 0..subgroups {
            count += memory[subgroup * digits + local];
        }
        counted(count);
    }
    let in_tile = workgroup_exclusive_scan(count, 0, u32::wrapping_add);
    if local < digits {
        let mut start = in_tile;
        #[unroll(16)]
        for subgroup in 0..subgroups {
            start += core::mem::replace(&mut memory[subgroup * digits + local], start);
        }
    }
    barrier();
    #[unroll]
    for item in 0..plan.items {
        ranks.add(item, memory[counter(item)]);
    }
    barrier();
    exchange(memory, own, ranks, plan.items, plan.format.words());
    (ranks, count, in_tile)
}

/// Whether this invocation's part of the tile is in order by all digits so far. A stable pass leaves
/// it so, and keys without values need no more.
///
/// # Safety
/// `memory` must hold the tile.
#[device(unchecked)]
pub unsafe fn is_sorted(memory: &[u32], plan: Plan, pass: u32) -> bool {
    let known = (pass + 1) * plan.bits;
    let masks = [u32::MAX >> 32u32.saturating_sub(known), if known > 32 { u32::MAX >> (64 - known) } else { 0 }];
    let at = |place: usize| {
        let [low, high] = exchanged(memory, place, plan.items, plan.format.words());
        (high & masks[1], low & masks[0])
    };
    let first = local_index() * plan.items;
    let (mut earlier, mut is_sorted) = (at(first.saturating_sub(1)), true);
    #[unroll]
    for item in 0..plan.items {
        let key = at(first + item);
        (earlier, is_sorted) = (key, is_sorted & (earlier <= key));
    }
    is_sorted
}
