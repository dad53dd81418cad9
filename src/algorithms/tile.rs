//! How the algorithms size their tiles.

use crate::element::word_count;
use crate::lang::{group_count, group_index, group_size};
use crate::parts::{Tile, Tiling};
use crate::{Device, DeviceType, device};

/// Larger elements are not passed between invocations: each would take too much shared memory.
pub const MAX_SHARED_ELEMENT: usize = 64;

/// An element's size on a device, in words of 4 bytes. It is at least 1, so that sizes can be divided by it.
pub fn words<T: DeviceType>() -> usize {
    word_count::<T>().max(1)
}

pub fn is_large<T: DeviceType>() -> bool {
    4 * words::<T>() > MAX_SHARED_ELEMENT
}

/// An array around one axis: the products of the extents before and after it, and its own.
#[device]
#[derive(Clone, Copy)]
pub struct Extents {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}

impl Extents {
    pub fn around(shape: &[usize], axes: std::ops::Range<usize>) -> Self {
        let [outer, len, inner] =
            [&shape[..axes.start], &shape[axes.clone()], &shape[axes.end..]].map(|part| part.iter().product());
        Self { outer, len, inner }
    }

    /// Whether each row starts at a multiple of a run, so that the run can be one access.
    pub fn is_aligned(self, tiling: Tiling) -> bool {
        self.inner == 1 && (self.outer == 1 || self.len.is_multiple_of(tiling.run))
    }
}

impl Tiling {
    /// No more bytes in flight than `rows` by `run` words, as far as an element allows.
    pub(super) fn for_words(rows: usize, run: usize, words: usize) -> Self {
        Self::new((rows * run / words.max(run)).max(1), (run / words).max(1))
    }
}

/// Up to `most` invocations, but so few that each can have this many words of shared memory.
pub fn fitting_group(device: &Device, most: usize, words: usize) -> usize {
    let room = device.description().target.capabilities.max_shared_bytes as usize / (4 * words);
    if room >= most { most } else { 1 << room.max(1).ilog2() }
}

/// Shares `len` elements among all invocations of the launch.
///
/// # Safety
/// `len` must be a size of the launch.
#[device(unchecked)]
pub unsafe fn for_each_strided<T: Copy>(len: usize, tiling: Tiling, get: impl Fn(usize) -> T, visit: impl Fn(T)) {
    let size = group_size() * tiling.items();
    let mut index = group_index();
    while index < len.div_ceil(size) {
        let tile = Tile::striped(index * size..len, tiling);
        tile.store(tile.load(&get), |_, element| visit(element));
        index += group_count();
    }
}
