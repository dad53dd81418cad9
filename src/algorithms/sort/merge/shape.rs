//! How the rows of a merge sort are cut into tiles.

use super::splits::WAYS;
use super::tiles::{MergeVariant, Row};
use crate::algorithms::operand::tabulated;
use crate::storage::Input;
use crate::{Device, device, op};

/// Rows that the same launches sort.
#[derive(Clone)]
pub struct Rows {
    /// Each is a [`Row`]. None is empty.
    pub table: Input,
    pub longest: usize,
    /// Whether they are known to hold every element.
    pub is_all: bool,
}

impl Rows {
    /// All of some elements, in rows of one length.
    pub fn equal(elements: &Input, len: usize) -> Self {
        // SAFETY: the product is an index of the elements. A check would make each sort work on a copy.
        let row = op!(|row: usize| [unsafe { row.unchecked_mul(len) }, len]);
        let table = tabulated::<Row>(elements.device(), elements.len() / len, row);
        Self { table, longest: len, is_all: true }
    }
}

/// The elements of an invocation that sorts the very shortest rows.
const TINY: usize = 3;

/// The sizes of a device's tiles, for elements of one size.
///
/// Rows of one *class* are sorted in the same way. The first is for tiny rows. Then each size of team has two, with few items
/// and with all, up to a whole workgroup. The next is for one long tile, and each later one takes one more pass.
#[device]
#[derive(Clone, Copy)]
pub struct Sizes {
    group: usize,
    /// The elements of an invocation: usually, for rows that would leave much of that room empty, and for a row that would
    /// just need a second tile.
    items: usize,
    few_items: usize,
    many_items: usize,
}

/// An odd number of items spreads them over the banks of shared memory.
fn items_for(items: usize, words: usize) -> usize {
    match (items / words).max(1) {
        items @ ..=2 => items,
        items => (items - 1) | 1,
    }
}

impl Sizes {
    pub fn new(device: &Device, words: usize) -> Self {
        let tuning = device.tuning();
        let items = items_for(tuning.merge_items, words);
        let few_items = items_for(tuning.merge_short_items, words).min(items);
        let many_items = items_for(tuning.merge_search_items, words).max(items).min(2 * items);
        Self { group: tuning.merge_group, items, few_items, many_items }
    }

    /// The logarithm of the invocations that share a row or a tile of a class, and the elements of each.
    fn team(self, class: u32) -> (u32, usize) {
        match class {
            0 => (0, TINY.min(self.few_items)),
            _ if class < self.long_tile() => ((class - 1) / 2, [self.items, self.few_items][class as usize % 2]),
            _ => (self.group.ilog2(), if class == self.long_tile() { self.many_items } else { self.items }),
        }
    }

    /// The longest row of a class.
    pub fn capacity(self, class: u32) -> usize {
        let (bits, items) = self.team(class);
        (items << bits).saturating_mul(WAYS.saturating_pow(class.saturating_sub(self.long_tile())))
    }
}

#[device]
impl Sizes {
    fn long_tile(self) -> u32 {
        2 * self.group.ilog2() + 3
    }

    pub fn class(self, len: usize) -> u32 {
        let last = len.saturating_sub(1);
        let team_bits = 32 - ((last / self.items).min(u32::MAX as usize) as u32).leading_zeros();
        match team_bits.checked_sub(self.group.ilog2() + 1) {
            _ if last < TINY.min(self.few_items) => 0,
            None => 1 + 2 * team_bits + u32::from(last as u32 >> team_bits >= self.few_items as u32),
            Some(_) if last < self.group * self.many_items => self.long_tile(),
            Some(excess) => self.long_tile() + 1 + excess / WAYS.ilog2(),
        }
    }
}

/// The launch shape for some rows.
#[derive(Clone, Copy)]
pub struct Tiles {
    pub rows: usize,
    pub longest: usize,
    /// The invocations of a workgroup.
    pub group: usize,
    pub variant: MergeVariant,
    /// Where a row takes only part of a workgroup, the logarithm of its invocations.
    pub team_bits: Option<u32>,
    /// Whether a merging workgroup searches for its own elements, which saves time while the device is not full.
    pub searches: bool,
}

impl Tiles {
    pub fn new(Rows { table, longest, .. }: &Rows, words: usize, descending: bool) -> Self {
        let (rows, longest) = (table.len(), *longest);
        let tuning = table.device().tuning();
        let sizes = Sizes::new(table.device(), words);
        // One row gets a whole workgroup, so that a new length compiles nothing.
        let class = sizes.class(if rows == 1 { longest.max(sizes.group * sizes.few_items) } else { longest });
        let searches =
            class > sizes.long_tile() && rows.saturating_mul(longest).saturating_mul(words) <= tuning.merge_search_len;
        let (bits, items) = sizes.team(class);
        let (group, items) = if searches {
            (tuning.merge_search_group, items_for(tuning.merge_search_items, words))
        } else {
            (sizes.group, items)
        };
        let team_bits = (bits < sizes.group.ilog2()).then_some(bits);
        Self { rows, longest, group, variant: MergeVariant { items, descending }, team_bits, searches }
    }

    pub fn size(self) -> usize {
        self.group * self.variant.items
    }

    /// The tiles of the longest row.
    pub fn in_row(self) -> usize {
        self.longest.div_ceil(self.size())
    }

    /// How many passes merge them.
    pub fn passes(self) -> u32 {
        self.in_row().next_power_of_two().ilog2().div_ceil(WAYS.ilog2())
    }
}
