//! Counts the flags that come before each item of a tile, which is how a filter finds where its elements go.
//!
//! With one element in a run, a ballot counts each row. Otherwise the counts of several rows share a word, so that one scan
//! between the lanes serves them all.

use ka_macros::library;

use super::items::Items;
use super::tile::{Tile, Tiling};
use crate::lang::collectives::{Prefix, scan_subgroups};
use crate::lang::{lane_index, subgroup_ballot, subgroup_reduce, subgroup_scan, subgroup_shuffle, subgroup_size};

/// A number of some bits for each row.
#[library]
#[derive(Clone, Copy, Debug)]
struct Packed {
    words: Items<u32>,
    bits: usize,
}

#[library]
impl Packed {
    fn from_fn(rows: usize, bits: usize, get: impl Fn(usize) -> u32) -> Self {
        let per_word = 32 / bits;
        let mut words = Items::from_fn(rows.div_ceil(per_word), |_| 0);
        #[unroll]
        for row in 0..rows {
            words[row / per_word] |= get(row) << (row % per_word * bits);
        }
        Self { words, bits }
    }

    fn get(self, row: usize) -> u32 {
        let per_word = 32 / self.bits;
        self.words[row / per_word] >> (row % per_word * self.bits) & (u32::MAX >> (32 - self.bits))
    }
}

/// How a subgroup knows where its flags are.
#[library]
#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "a compiled kernel has only one variant, in registers")]
enum Counted {
    /// It takes a ballot of each row.
    ByBallot(Items<bool>),
    /// It has a bit for each item, and in each row the count of the earlier lanes and that of all.
    ByScan { bits: Packed, before_lane: Packed, in_row: Packed },
}

/// The result of [`Tile::rank`].
#[library]
#[derive(Clone, Copy, Debug)]
pub struct Ranks {
    tiling: Tiling,
    counted: Counted,
    in_subgroup: u32,
    before_subgroup: u32,
    total: u32,
}

/// How many of these bits are set in each row.
#[library]
fn count_rows(flags: Packed, Tiling { rows, run }: Tiling) -> Packed {
    Packed::from_fn(rows, (subgroup_size() * run).ilog2() as usize + 1, |row| {
        let mut count = 0;
        #[unroll]
        for word in row * run / 32..(row * run + run).div_ceil(32) {
            let from = |item: usize| u32::MAX.unbounded_shl(item.saturating_sub(32 * word) as u32);
            count += (flags.words[word] & from(row * run) & !from(row * run + run)).count_ones();
        }
        count
    })
}

#[library]
impl Tile {
    /// Counts the flags that are set, apart from those of padding. It contains barriers.
    pub fn rank(self, flags: Items<bool>) -> Ranks {
        self.require_subgroups();
        let (counted, in_subgroup) =
            if self.tiling.run == 1 { self.count_by_ballot(flags) } else { self.count_by_scan(flags) };
        let Prefix { before, total } = scan_subgroups(in_subgroup, &u32::wrapping_add);
        Ranks { tiling: self.tiling, counted, in_subgroup, before_subgroup: before.unwrap_or(0), total }
    }

    fn count_by_ballot(self, flags: Items<bool>) -> (Counted, u32) {
        let mut count = 0;
        let flags = Items::from_fn(self.tiling.rows, |item| {
            let flag = flags[item] & self.has(item);
            count += u32::from(flag);
            flag
        });
        (Counted::ByBallot(flags), subgroup_reduce(count, u32::wrapping_add))
    }

    fn count_by_scan(self, flags: Items<bool>) -> (Counted, u32) {
        // A GPU has few registers for conditions, so these become bits.
        let mut bits = Packed::from_fn(self.tiling.items(), 1, |item| flags[item].into());
        if self.len < self.size {
            bits = Packed::from_fn(self.tiling.items(), 1, |item| bits.get(item) & u32::from(self.has(item)));
        }
        let own = count_rows(bits, self.tiling);
        let scanned = own.words.map(|word| subgroup_scan(word, u32::wrapping_add));
        let before_lane =
            Packed { words: Items::from_fn(scanned.len(), |word| scanned[word].wrapping_sub(own.words[word])), ..own };
        let in_row = Packed { words: scanned.map(|word| subgroup_shuffle(word, subgroup_size() - 1)), ..own };
        let mut count = 0;
        #[unroll]
        for row in 0..self.tiling.rows {
            count += in_row.get(row);
        }
        (Counted::ByScan { bits, before_lane, in_row }, count)
    }
}

#[library]
impl Ranks {
    /// How many flags of the tile are set.
    pub fn total(self) -> usize {
        self.total as usize
    }

    /// Gives `visit` each of this invocation's items whose flag is set, with `first` plus the number of such items before
    /// it in the tile. The whole subgroup must call it.
    pub fn for_each(self, first: usize, mut visit: impl FnMut(usize, usize)) {
        let Tiling { rows, run } = self.tiling;
        let mut row_start = first + self.before_subgroup as usize;
        match self.counted {
            Counted::ByBallot(flags) =>
            {
                #[unroll]
                for row in 0..rows {
                    let lanes = subgroup_ballot(flags[row]);
                    if flags[row] {
                        visit(row, row_start + lanes.count_below(lane_index()));
                    }
                    row_start += lanes.count();
                }
            }
            Counted::ByScan { .. } if self.in_subgroup == 0 => {}
            Counted::ByScan { bits, before_lane, in_row } =>
            {
                #[unroll]
                for row in 0..rows {
                    let mut next = row_start + before_lane.get(row) as usize;
                    row_start += in_row.get(row) as usize;
                    #[unroll]
                    for item in row * run..row * run + run {
                        if bits.get(item) == 1 {
                            visit(item, next);
                            next += 1;
                        }
                    }
                }
            }
        }
    }
}
