//! Reductions and scans of a tile. Each works within runs, then between the lanes of a row, then from row to row, and
//! last between subgroups.

use ka_macros::library;

use super::items::Items;
use super::optional::{after, lifted, segmented};
use super::tile::{Tile, Tiling};
use crate::DeviceType;
use crate::lang::collectives::{Prefix, scan_subgroups};
use crate::lang::subgroup::scan_lanes;
use crate::lang::{
    Ballot, can_speculate, lane_index, subgroup_ballot, subgroup_reduce, subgroup_shuffle, subgroup_size,
};

/// The results of [`Tile::scan`] or [`Tile::segmented_scan`].
#[library]
#[derive(Clone, Copy, Debug)]
pub struct Scanned<T> {
    tile: Tile,
    totals: Items<T>,
    /// The result before the subgroup's first.
    entering: Option<T>,
}

#[library]
impl<T: DeviceType> Scanned<T> {
    /// For each item, the total up to and including it.
    pub fn inclusive(self) -> Items<T> {
        self.totals
    }

    /// For each item, and for the first of the padding, the inclusive result of the one before it. At a head, that is the
    /// total of the segment that has ended. The tile's first item gets the carry, or without one its own result.
    pub fn exclusive(self) -> Items<T> {
        self.tile.shifted(self.totals, self.entering.unwrap_or(self.totals[0]))
    }
}

/// The last of these lanes up to and including this one.
#[library]
fn last_up_to(lanes: Ballot, lane: usize) -> Option<usize> {
    let kept = |word: usize| match lane / 32 {
        own if own == word => u32::MAX >> (31 - lane % 32),
        own if own > word => u32::MAX,
        _ => 0,
    };
    Ballot::from_words(core::array::from_fn(|word| lanes.words()[word] & kept(word))).last()
}

#[library]
impl Tile {
    /// Combines the elements in order, and gives each invocation the result. The tile must not be empty. It contains
    /// barriers.
    #[doc(alias = "BlockReduce")]
    pub fn reduce<T: DeviceType>(self, own: Items<T>, combine: impl Fn(T, T) -> T) -> T {
        self.require_subgroups();
        let Tiling { rows, run } = self.tiling;
        let both = |a, b| lifted(a, b, &combine);
        let in_subgroup = |is_full: bool| {
            let mut total = None;
            #[unroll]
            for row in 0..rows {
                let mut in_run = None;
                #[unroll]
                for item in row * run..row * run + run {
                    in_run = both(in_run, (is_full || self.has(item)).then_some(own[item]));
                }
                let in_row = match in_run {
                    Some(in_run) if is_full => Some(subgroup_reduce(in_run, &combine)),
                    _ => subgroup_reduce(in_run, both),
                };
                total = both(total, in_row);
            }
            total
        };
        let total = if self.len == self.size { in_subgroup(true) } else { in_subgroup(false) };
        scan_subgroups(total, &both).total.unwrap_or(own[0])
    }

    /// Scans the elements. It contains barriers.
    ///
    /// All invocations call `carry` together, so it may have barriers too. It gets the tile's total, or `None` if the tile
    /// is not full. It returns what comes before the tile: `None`, an initial value, or the result of a
    /// [`LookBack`](super::LookBack).
    #[doc(alias = "BlockScan")]
    pub fn scan<T: DeviceType>(
        self,
        mut own: Items<T>,
        combine: impl Fn(T, T) -> T,
        carry: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Scanned<T> {
        self.require_subgroups();
        let Tiling { rows, run } = self.tiling;
        let lane = lane_index();
        let lanes = subgroup_size();
        let live = self.len.saturating_sub(self.place(0));
        // Padding changes no result, so only an operator that would notice is kept from it.
        let takes_any = can_speculate(&combine);
        let is_live = |item: usize| takes_any || self.tiling.place(item, 0, lanes) < live;

        let mut in_subgroup = None;
        #[unroll]
        for row in 0..rows {
            let first = row * run;
            let last = row * run + run - 1;
            #[unroll]
            for item in first + 1..last + 1 {
                if is_live(item) {
                    own[item] = combine(own[item - 1], own[item]);
                }
            }
            let earlier = subgroup_shuffle(scan_lanes(own[last], lanes, is_live(last), &combine), lane + lanes - 1);
            let before =
                if lane > 0 && is_live(first) { Some(after(in_subgroup, earlier, &combine)) } else { in_subgroup };
            #[unroll]
            for item in first..last + 1 {
                if is_live(item) {
                    own[item] = after(before, own[item], &combine);
                }
            }
            in_subgroup = Some(subgroup_shuffle(own[last], lanes - 1));
        }

        let both = |a, b| lifted(a, b, &combine);
        let Prefix { before, total } = scan_subgroups(in_subgroup.filter(|_| is_live(rows * run - 1)), &both);
        let entering = both(carry(total.filter(|_| self.len == self.size)), before.flatten());
        #[unroll]
        for item in 0..rows * run {
            if is_live(item) {
                own[item] = after(entering, own[item], &combine);
            }
        }
        Scanned { tile: self, totals: own, entering }
    }

    /// Scans each segment by itself. A segment starts at each item that is a *head*. It contains barriers.
    ///
    /// `carry` is as for [`scan`](Self::scan), but gets whether the tile has a head, and the total of its last segment. It
    /// returns the total so far of the segment that comes before the tile.
    pub fn segmented_scan<T: DeviceType>(
        self,
        mut own: Items<T>,
        heads: Items<bool>,
        combine: impl Fn(T, T) -> T,
        carry: impl FnOnce(Option<(bool, T)>) -> Option<T>,
    ) -> Scanned<T> {
        self.require_subgroups();
        let Tiling { rows, run } = self.tiling;
        let lane = lane_index();
        let lanes = subgroup_size();
        // Whether a head has been met within the run. Padding is all heads, which keeps it from an operator that would notice.
        let takes_any = can_speculate(&combine);
        let mut is_closed = Items::from_fn(rows * run, |item| heads[item] | !(takes_any || self.has(item)));
        // What comes before each run in the subgroup.
        let mut before_run = Items::from_fn(rows, |_| None);
        let mut in_subgroup: Option<(bool, T)> = None;
        let join = |a, b| segmented(a, b, &combine);
        #[unroll]
        for row in 0..rows {
            let last = row * run + run - 1;
            #[unroll]
            for item in row * run + 1..last + 1 {
                if !is_closed[item] {
                    own[item] = combine(own[item - 1], own[item]);
                }
                is_closed[item] |= is_closed[item - 1];
            }
            let closing = subgroup_ballot(is_closed[last]);
            let head = last_up_to(closing, lane);
            let reach = lane - head.unwrap_or(0);
            let mut total = own[last];
            #[unroll]
            for step in 0..lanes.ilog2() {
                let earlier = subgroup_shuffle(total, lane + lanes - (1 << step));
                if reach >= 1 << step {
                    total = combine(earlier, total);
                }
            }
            let (_, total) = after(in_subgroup, (head.is_some(), total), &join);
            let had_head = in_subgroup.is_some_and(|(has_head, _)| has_head);
            let earlier = (had_head | (closing.count_below(lane) > 0), subgroup_shuffle(total, lane + lanes - 1));
            before_run[row] = if lane > 0 { Some(earlier) } else { in_subgroup };
            in_subgroup = Some((had_head | (closing.count() > 0), subgroup_shuffle(total, lanes - 1)));
        }

        let Prefix { before, total } = scan_subgroups(in_subgroup.unwrap_or((true, own[0])), &join);
        let carried = carry((self.len == self.size).then_some(total));
        let entering = lifted(carried.map(|total| (false, total)), before, &join);
        #[unroll]
        for row in 0..rows {
            if let Some((_, before)) = lifted(entering, before_run[row], &join) {
                #[unroll]
                for item in row * run..row * run + run {
                    if !is_closed[item] {
                        own[item] = combine(before, own[item]);
                    }
                }
            }
        }
        Scanned { tile: self, totals: own, entering: entering.map(|(_, total)| total) }
    }
}
