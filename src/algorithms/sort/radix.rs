//! The kernels of the radix sort. Each pass orders the keys by one digit, from the lowest.
//!
//! A workgroup ranks a tile's keys, sorts them in shared memory, and writes each digit's run to its
//! place. The two forms differ in how a tile learns those places: from counts that earlier launches
//! made, or by looking back at the tiles before it (Adinets and Merrill's Onesweep).

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::key::{SortKey, ordered, restored};
use crate::algorithms::tile::{Tiling, for_each_strided, tile_at};
use crate::lang::intrinsics::cast;
use crate::lang::number::{Int, Unsigned};
use crate::lang::*;
use crate::{device, kernel};

/// The most keys that an invocation holds.
pub const MAX_ITEMS: usize = 32;
/// A tile's status for a digit has a count in the low bits, and a state above them.
pub const COUNT_BITS: u32 = 30;
/// How many earlier tiles one step of the look-back reads at once.
const LOOK_BACK: usize = 4;

/// The shape of a pass.
#[device]
#[derive(Clone, Copy)]
pub struct Plan {
    /// The bits of a digit.
    pub bits: u32,
    /// The keys of an invocation.
    pub items: usize,
    pub single_pass: bool,
}

#[device]
impl Plan {
    pub fn digits(self) -> usize {
        1 << self.bits
    }

    fn digit<B: Unsigned>(self, key: B, pass: u32) -> usize {
        (cast::<B, u32>(unsigned_shr(key, pass.wrapping_mul(self.bits))) & ((1 << self.bits) - 1)) as usize
    }

    /// The tile with this index.
    ///
    /// # Safety
    /// The keys must have such a tile.
    unsafe fn tile<K>(self, keys: &[K], index: usize) -> &[K] {
        let size = group_size() * self.items;
        // SAFETY: the caller promises that the tile starts inside the keys.
        unsafe { tile_at(keys, index.unchecked_mul(size), size) }
    }
}

#[device]
fn unsigned_shr<B: Unsigned>(key: B, amount: u32) -> B {
    key >> (amount % B::BITS)
}

/// Counts the digits of every pass at once.
#[kernel]
pub fn histogram<K: SortKey>(
    #[constant] keys: &[K],
    totals: &[AtomicU32],
    #[specialize] plan: Plan,
    #[specialize] tiling: Tiling,
) {
    let passes = K::Bits::BITS / plan.bits;
    let counts = &*shared_slice::<AtomicU32>(passes as usize * plan.digits());
    let count = |_: &mut (), key| {
        #[unroll]
        for pass in 0..passes {
            counts[pass as usize * plan.digits() + plan.digit(ordered(key), pass)].fetch_add(1, Relaxed);
        }
    };
    for_each_strided(keys, tiling, &mut (), count, |_| ());
    barrier();
    for (total, count) in totals.iter().zip(counts).skip(local_index()).step_by(group_size()) {
        total.fetch_add(count.load(Relaxed), Relaxed);
    }
}

/// Counts one pass's digits in each tile, into a row for each digit.
#[kernel]
pub fn count_tiles<K: SortKey>(#[constant] keys: &[K], pass: u32, rows: &mut [u32], #[specialize] plan: Plan) {
    let counts = shared_slice::<AtomicU32>(plan.digits());
    // SAFETY: there is one workgroup for each tile.
    for &key in unsafe { plan.tile(keys, group_index()) }.iter().skip(local_index()).step_by(group_size()) {
        counts[plan.digit(ordered(key), pass)].fetch_add(1, Relaxed);
    }
    barrier();
    if let Some(count) = counts.get(local_index()) {
        rows[local_index() * group_count() + group_index()] = count.load(Relaxed);
    }
}

/// Replaces each row's counts by the sum of those before them, with a workgroup for each digit.
#[kernel]
pub fn scan_tiles(rows: &mut [u32], tiles: usize, pass: u32, totals: &mut [u32]) {
    let (row, mut sum) = (&mut rows[group_index() * tiles..][..tiles], 0);
    for chunk in row.chunks_mut(group_size()) {
        let Prefix { before, total } = scan_group(chunk.get(local_index()).copied().unwrap_or(0), u32::wrapping_add);
        if let Some(count) = chunk.get_mut(local_index()) {
            *count = sum + before.unwrap_or(0);
        }
        sum += total;
    }
    if local_index() == 0 {
        totals[pass as usize * group_count() + group_index()] = sum;
    }
}

/// How many keys with this digit come before this lane's, in this call and the earlier ones.
#[device]
fn rank(counter: &mut u32, digit: usize, plan: Plan) -> u32 {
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
#[device]
unsafe fn look_back(statuses: &[AtomicU32], tile: usize, pass: u32, plan: Plan) -> u32 {
    let (mut next, mut start) = (tile, 0u32);
    loop {
        let read = |back: usize| {
            // SAFETY: the tile is an earlier one, and the caller has one invocation for each digit.
            unsafe {
                statuses.get_unchecked(
                    next.saturating_sub(back + 1).unchecked_mul(plan.digits()).unchecked_add(local_index()),
                )
            }
            .load(Relaxed)
        };
        for status in core::array::from_fn::<u32, LOOK_BACK, _>(read) {
            let state = (status >> COUNT_BITS).wrapping_sub(pass << 1) & 3;
            if state == 0 {
                break;
            }
            (next, start) = (next.saturating_sub(1), start.wrapping_add(status & ((1 << COUNT_BITS) - 1)));
            if state == 2 {
                return start;
            }
        }
    }
}

/// One pass. With `single_pass`, `statuses` is the look-back's, after a ticket counter for each
/// pass; otherwise it has the rows of `scan_tiles`.
///
/// # Safety
/// There must be one workgroup for each tile, with an invocation for each digit. `sorted` must be as
/// long as `keys`, and the counts must be those of `keys`.
#[kernel]
pub unsafe fn scatter<K: SortKey>(
    #[constant] keys: &[K],
    sorted: &mut [K],
    pass: u32,
    #[constant] totals: &[u32],
    statuses: &[AtomicU32],
    #[specialize] plan: Plan,
) {
    let (local, digits, size) = (local_index(), plan.digits(), group_size() * plan.items);
    let subgroups = group_size() / subgroup_size();
    let counters = shared_slice::<u32>(subgroups * digits);
    // SAFETY: each is written before the barrier that its reads follow.
    let (ticket, tile_keys, shifts) = unsafe {
        (shared_uninit::<u32, 1>(), shared_uninit_slice::<K::Bits>(size), shared_uninit_slice::<u32>(digits))
    };

    // Tiles are taken in the order that workgroups start, so none waits for one that has not.
    let (index, statuses) = if plan.single_pass {
        if local == 0 {
            // SAFETY: the counters come first, in a row of their own.
            ticket[0] = unsafe { statuses.get_unchecked(pass as usize) }.fetch_add(1, Relaxed);
        }
        barrier();
        // SAFETY: as above.
        (ticket[0] as usize, unsafe { statuses.get_unchecked(digits..) })
    } else {
        (group_index(), statuses)
    };
    // SAFETY: there is one workgroup for each tile.
    let tile = unsafe { plan.tile(keys, index) };

    // A subgroup takes consecutive keys. Padding is the greatest key, and so stays at the end.
    let mut own = [K::Bits::MAX; MAX_ITEMS];
    let position = |item: usize| (subgroup_index() * plan.items + item) * subgroup_size() + lane_index();
    let mut load = || {
        #[unroll]
        for (item, own) in own[..plan.items].iter_mut().enumerate() {
            *own = tile.get(position(item)).map_or(K::Bits::MAX, |&key| ordered(key));
        }
    };
    // In a whole tile, the tests fold away.
    #[allow(clippy::if_same_then_else)]
    if tile.len() == size {
        load()
    } else {
        load()
    }

    // Two ranks share a register, which lets two workgroups share a multiprocessor.
    let mut ranks = [0u32; MAX_ITEMS / 2];
    let counter = |key: K::Bits| subgroup_index() * digits + plan.digit(key, pass);
    #[unroll]
    for item in 0..plan.items {
        ranks[item / 2] |=
            rank(&mut counters[counter(own[item])], plan.digit(own[item], pass), plan) << (item % 2 * 16);
    }
    barrier();

    // An invocation for each digit finds where that digit starts, in the tile and in each subgroup.
    let mut count = 0u32;
    if local < digits {
        #[unroll(16)]
        for subgroup in 0..subgroups {
            count = count.wrapping_add(counters[subgroup * digits + local]);
        }
    }
    // SAFETY: only invocations that have a digit call these.
    let status_of = || unsafe {
        statuses.get_unchecked(if plan.single_pass {
            index.unchecked_mul(digits).unchecked_add(local)
        } else {
            local.unchecked_mul(group_count()).unchecked_add(index)
        })
    };
    if plan.single_pass && local < digits && index > 0 {
        status_of().store(status(pass, 1, count), Relaxed);
    }
    let in_tile = workgroup_exclusive_scan(count, 0, u32::wrapping_add);
    if local < digits {
        let mut start = in_tile;
        #[unroll(16)]
        for subgroup in 0..subgroups {
            start = start.wrapping_add(core::mem::replace(&mut counters[subgroup * digits + local], start));
        }
    }
    barrier();
    #[unroll]
    for item in 0..plan.items {
        ranks[item / 2] = ranks[item / 2].wrapping_add(counters[counter(own[item])] << (item % 2 * 16));
    }
    barrier();
    #[unroll]
    for item in 0..plan.items {
        // SAFETY: the ranks are a permutation of the tile's positions.
        unsafe { *tile_keys.get_unchecked_mut((ranks[item / 2] >> (item % 2 * 16) & 0xffff) as usize) = own[item] };
    }

    // Where the digit starts in the output. Only the first tile of a look-back needs the totals.
    let mut start = 0;
    if !plan.single_pass || index == 0 {
        let total = if local < digits {
            // SAFETY: there are totals for each pass and digit.
            unsafe { *totals.get_unchecked((pass as usize).unchecked_mul(digits).unchecked_add(local)) }
        } else {
            0
        };
        start = workgroup_exclusive_scan(total, 0, u32::wrapping_add);
    }
    if local < digits {
        if plan.single_pass {
            if index > 0 {
                // SAFETY: the statuses have a row for each tile.
                start = unsafe { look_back(statuses, index, pass, plan) };
            }
            status_of().store(status(pass, 2, start.wrapping_add(count)), Relaxed);
        } else {
            start = start.wrapping_add(status_of().load(Relaxed));
        }
        shifts[local] = start.wrapping_sub(in_tile);
    }
    barrier();

    let mut store = || {
        #[unroll]
        for item in 0..plan.items {
            let position = item * group_size() + local;
            if position < tile.len() {
                let key = tile_keys[position];
                // SAFETY: the counts are those of the keys, so each has a place of its own.
                unsafe {
                    *sorted.get_unchecked_mut(shifts[plan.digit(key, pass)].wrapping_add(position as u32) as usize) =
                        restored(key)
                };
            }
        }
    };
    #[allow(clippy::if_same_then_else)]
    if tile.len() == size { store() } else { store() }
}
