//! Sorts a tile: each invocation sorts its own items, and then ever longer runs are merged.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ka_macros::library;

use super::items::Items;
use super::merge::workgroup_merge;
use super::tile::Tile;
use crate::DeviceType;
use crate::lang::intrinsics as op;
use crate::lang::*;

/// Sorts the first `len` items. Odd-even transposition is stable, as it only swaps neighbours.
#[library]
fn sort_items<T: Copy>(mut own: Items<T>, len: usize, is_less: &impl Fn(T, T) -> bool) -> Items<T> {
    #[unroll]
    for round in 0..own.len() {
        #[unroll]
        for pair in 0..(own.len() - round % 2) / 2 {
            let low = 2 * pair + round % 2;
            let high = 2 * pair + round % 2 + 1;
            let swaps = high < len && is_less(own[high], own[low]);
            (own[low], own[high]) = if swaps { (own[high], own[low]) } else { (own[low], own[high]) };
        }
    }
    own
}

#[library]
impl Tile {
    /// [Loads](Self::load) the elements of a workgroup's tile, and sorts them stably. It contains barriers, and takes shared
    /// memory for the whole tile. An odd number of items avoids bank conflicts.
    ///
    /// An inconsistent `is_less` gives some order of the same elements, for which it may call `get` again.
    #[doc(alias = "BlockMergeSort")]
    pub fn sort<T: DeviceType>(self, get: impl Fn(usize) -> T, is_less: impl Fn(T, T) -> bool) -> Items<T> {
        self.sort_rows(group_size().next_power_of_two(), self.len, get, is_less)
    }

    /// [`sort`](Self::sort) for many short rows at once. Each `team` consecutive invocations, a power of two, have a row with
    /// room for their items. `len` is how many elements this invocation's row has. `get` is also called for the rest of that
    /// room, where the results are unspecified.
    pub fn sort_rows<T: DeviceType>(
        self,
        team: usize,
        len: usize,
        get: impl Fn(usize) -> T,
        is_less: impl Fn(T, T) -> bool,
    ) -> Items<T> {
        let items = self.tiling.items();
        assert!(self.size == group_size() * items, "a sort needs a tile of the whole workgroup");
        assert!(!op::is_checked() || team.is_power_of_two(), "a team of a sort must be a power of two");
        let local = local_index();
        // SAFETY: all of both is written before the first barrier.
        let memory = unsafe { shared_uninit_slice::<T>(self.size + items + 1) };
        // A word that says whether any row has lost elements, and then a bit at each such row's first invocation.
        // SAFETY: likewise.
        let lost = unsafe { &*shared_uninit_slice::<AtomicU32>(1 + group_size().div_ceil(32)) };
        let loaded = self.load(&get);
        #[unroll]
        for item in 0..items {
            memory[self.place(item)] = loaded[item];
        }
        for spare in (local..items + 1).step_by(group_size()) {
            memory[self.size + spare] = loaded[0];
        }
        for word in (local..lost.len()).step_by(group_size()) {
            lost[word].store(0, Relaxed);
        }
        barrier();

        let leader = |member: usize, members: usize| member - (member & (members - 1));
        let end = leader(local, team) * items + len;
        let own = Items::from_fn(items, |item| memory[local * items + item]);
        let own = sort_items(own, end.saturating_sub(local * items), &is_less);
        #[unroll]
        for item in 0..items {
            memory[local * items + item] = own[item];
        }
        barrier();
        let mut width = 1;
        while width < team && width * items < self.len {
            let start = leader(local, 2 * width) * items;
            let places = [start, start + width * items, start + 2 * width * items].map(|place| place.min(end));
            workgroup_merge(memory, places, items, &is_less, || {
                lost[0].store(1, Relaxed);
                lost[1 + leader(local, team) / 32].fetch_or(1 << (leader(local, team) % 32), Relaxed);
            });
            width *= 2;
        }

        let mut sorted = Items::from_fn(items, |item| memory[self.place(item)]);
        if lost[0].load(Relaxed) != 0 {
            let loaded = self.load(&get);
            sorted = Items::from_fn(items, |item| {
                let row = leader(self.place(item) / items, team);
                if lost[1 + row / 32].load(Relaxed) >> (row % 32) & 1 == 1 { loaded[item] } else { sorted[item] }
            });
        }
        // In a loop, the next iteration writes the memory again.
        barrier();
        sorted
    }
}
