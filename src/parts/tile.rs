//! Which invocation holds which element of a tile, and how they are loaded and stored.

use std::ops::Range;

use ka_macros::library;

use super::items::Items;
use crate::DeviceType;
use crate::lang::intrinsics as op;
use crate::lang::{group_size, lane_index, local_index, subgroup_index, subgroup_shuffle, subgroup_size};

/// How invocations read a tile: in rows, from each of which one takes a run of neighbouring elements.
///
/// A run of 16 bytes is one wide access. Longer runs need fewer exchanges between lanes in a scan, but are less well
/// coalesced. Both numbers must be constants of the compiled kernel, and their product at most 64.
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tiling {
    /// The runs of an invocation.
    pub rows: usize,
    /// The elements of a run.
    pub run: usize,
}

#[library]
impl Tiling {
    /// So many runs of so many elements for each invocation.
    pub fn new(rows: usize, run: usize) -> Self {
        Self { rows, run }
    }

    /// The elements of an invocation.
    pub fn items(self) -> usize {
        self.rows * self.run
    }

    /// The place of an item of one of so many readers, among all of theirs.
    pub fn place(self, item: usize, reader: usize, readers: usize) -> usize {
        (item / self.run * readers + reader) * self.run + item % self.run
    }
}

/// Consecutive indices that some invocations take together.
///
/// A tile has room for the [`items`](Tiling::items) of each invocation, and takes as much of its range as fits. If it is
/// not full, the items past its end are *padding*.
#[library]
#[derive(Clone, Copy, Debug)]
#[doc(alias("BlockLoad", "BlockStore"))]
pub struct Tile {
    pub(super) tiling: Tiling,
    pub(super) start: usize,
    pub(super) len: usize,
    pub(super) size: usize,
    /// The place at which this invocation's team starts.
    base: usize,
    reader: usize,
    readers: usize,
    is_by_subgroup: bool,
}

#[library]
impl Tile {
    /// A tile of the workgroup, in which each subgroup takes consecutive elements. Every part takes such a tile. The
    /// range must be the same in the whole workgroup.
    pub fn new(range: Range<usize>, tiling: Tiling) -> Self {
        let base = subgroup_index() * subgroup_size() * tiling.items();
        Self {
            base,
            reader: lane_index(),
            readers: subgroup_size(),
            is_by_subgroup: true,
            ..Self::striped(range, tiling)
        }
    }

    /// A tile of the workgroup, each row of which spans all its invocations. It is for loading, storing and sorting.
    pub fn striped(range: Range<usize>, tiling: Tiling) -> Self {
        Self::among(range, tiling, local_index(), group_size())
    }

    /// A tile of any number of invocations, of which this one is `reader`. It is for loading and storing.
    pub fn among(range: Range<usize>, tiling: Tiling, reader: usize, readers: usize) -> Self {
        let size = readers * tiling.items();
        let len = size.min(range.end.saturating_sub(range.start));
        Self { tiling, start: range.start, len, size, base: 0, reader, readers, is_by_subgroup: false }
    }

    /// The indices that it took.
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// How far an item of this invocation is from the tile's start.
    pub fn place(self, item: usize) -> usize {
        self.base + self.tiling.place(item, self.reader, self.readers)
    }

    /// Whether an item is an element, and not padding.
    pub fn has(self, item: usize) -> bool {
        self.place(item) < self.len
    }

    /// Gets this invocation's elements by their indices. Padding is a copy of the last element, so the tile must not be
    /// empty.
    pub fn load<T: Copy>(self, get: impl Fn(usize) -> T) -> Items<T> {
        assert!(!op::is_checked() || self.len > 0, "an empty tile has nothing to load");
        let items = self.tiling.items();
        if self.len == self.size {
            Items::from_fn(items, |item| get(self.start + self.place(item)))
        } else {
            Items::from_fn(items, |item| get(self.start + self.place(item).min(self.len - 1)))
        }
    }

    /// Gives `put` each of this invocation's elements with its index. Padding is left out.
    pub fn store<T: Copy>(self, own: Items<T>, mut put: impl FnMut(usize, T)) {
        self.for_each(|item, index| put(index, own[item]));
    }

    /// Gives `visit` the number and the index of each of this invocation's items. Padding is left out.
    pub fn for_each(self, mut visit: impl FnMut(usize, usize)) {
        let mut each = |is_full: bool| {
            #[unroll]
            for item in 0..self.tiling.items() {
                if is_full || self.has(item) {
                    visit(item, self.start + self.place(item));
                }
            }
        };
        // A full tile needs no tests.
        if self.len == self.size { each(true) } else { each(false) }
    }

    /// The element before each of those that `get` loaded. It calls `get` again only once in each subgroup, where that may
    /// reach before the tile. Index 0 gets its own element.
    #[doc(alias("BlockDiscontinuity", "BlockAdjacentDifference"))]
    pub fn previous<T: DeviceType>(self, own: Items<T>, get: impl Fn(usize) -> T) -> Items<T> {
        self.shifted(own, get((self.start + self.base.min(self.len)).saturating_sub(1)))
    }

    /// Moves every item up one place. `entering` goes to the subgroup's first.
    pub(super) fn shifted<T: DeviceType>(self, mut own: Items<T>, mut entering: T) -> Items<T> {
        self.require_subgroups();
        let Tiling { rows, run } = self.tiling;
        #[unroll]
        for row in 0..rows {
            let leaving = subgroup_shuffle(own[row * run + run - 1], lane_index() + subgroup_size() - 1);
            #[unroll]
            for step in (1..run).rev() {
                own[row * run + step] = own[row * run + step - 1];
            }
            own[row * run] = if lane_index() > 0 { leaving } else { entering };
            entering = leaving;
        }
        own
    }

    pub(super) fn require_subgroups(self) {
        assert!(self.is_by_subgroup, "this part needs a tile from `Tile::new`");
    }
}
