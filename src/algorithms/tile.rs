//! Tiles: the consecutive elements that some invocations take together.

use crate::device::MAX_ITEMS;
use crate::element::word_count;
use crate::lang::{group_count, group_index, group_size, local_index};
use crate::{DeviceType, device};

/// Larger elements are not passed between invocations: each would take too much shared memory.
pub const MAX_SHARED_ELEMENT: usize = 64;

/// An invocation's elements. They stay in registers, as every loop over them is unrolled.
pub type Items<T> = [T; MAX_ITEMS];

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

/// How invocations read a tile: in rows, from each of which one takes a run of neighbouring
/// elements. Accesses are then coalesced and wide.
#[device]
#[derive(Clone, Copy)]
pub struct Tiling {
    pub rows: usize,
    pub run: usize,
}

impl Tiling {
    /// No more bytes in flight than `rows` by `run` words, as far as an element allows.
    pub fn for_words(rows: usize, run: usize, words: usize) -> Self {
        Self { rows: (rows * run / words.max(run)).max(1), run: (run / words).max(1) }
    }

    /// The same number of elements, with none of them neighbours.
    pub fn striped(self) -> Self {
        Self { rows: self.items(), run: 1 }
    }
}

#[device]
impl Tiling {
    pub fn items(self) -> usize {
        self.rows * self.run
    }
}

/// The place in the tile of an item of one of so many readers.
///
/// # Safety
/// The tile's size must fit a `usize`.
#[device(unchecked)]
pub unsafe fn position(tiling: Tiling, item: usize, reader: usize, readers: usize) -> usize {
    (item / tiling.run * readers + reader) * tiling.run + item % tiling.run
}

/// Gets all of an invocation's items before any is used, so that their loads are in flight together.
#[device]
pub fn load<T: Copy>(items: usize, mut get: impl FnMut(usize) -> T) -> Items<T> {
    let mut own = [get(0); MAX_ITEMS];
    #[unroll]
    for (item, own) in (1..items).zip(&mut own[1..items]) {
        *own = get(item);
    }
    own
}

/// Loads from a tile of `len` elements that has room for `size`. An item past the end is a copy of
/// the last element, which the caller must keep from any operator.
///
/// # Safety
/// `len` must not be 0, and each item's `place` must be below `size`.
#[device(unchecked)]
pub unsafe fn load_tile<T: Copy>(
    items: usize,
    [len, size]: [usize; 2],
    place: impl Fn(usize) -> usize,
    get: impl Fn(usize) -> T,
) -> Items<T> {
    if len == size { load(items, |item| get(place(item))) } else { load(items, |item| get(place(item).min(len - 1))) }
}

/// Visits the items that such a tile has, with their places. A whole tile needs no tests.
#[device]
pub fn for_each_inside(
    items: usize,
    [len, size]: [usize; 2],
    place: impl Fn(usize) -> usize,
    mut visit: impl FnMut(usize, usize),
) {
    let mut each = |is_whole: bool| {
        #[unroll]
        for item in 0..items {
            if is_whole || place(item) < len {
                visit(item, place(item));
            }
        }
    };
    if len == size { each(true) } else { each(false) }
}

/// Shares `len` elements among all invocations of the launch. One stops when `go_on` says so, which
/// it asks before each tile.
///
/// # Safety
/// `len` must be a size of the launch.
#[device(unchecked)]
pub unsafe fn for_each_strided<T: Copy>(
    len: usize,
    tiling: Tiling,
    go_on: impl Fn() -> bool,
    get: impl Fn(usize) -> T,
    visit: impl Fn(T),
) {
    let size = group_size() * tiling.items();
    let mut tile = group_index();
    while tile < len.div_ceil(size) && go_on() {
        let start = tile * size;
        let place = |item| position(tiling, item, local_index(), group_size());
        let fill = [size.min(len - start), size];
        let own = load_tile(tiling.items(), fill, place, |place| get(start + place));
        for_each_inside(tiling.items(), fill, place, |item, _| visit(own[item]));
        tile += group_count();
    }
}

/// An operator on values that may be missing, so that it never sees padding.
#[device]
pub fn lifted<T: DeviceType>(a: Option<T>, b: Option<T>, combine: &impl Fn(T, T) -> T) -> Option<T> {
    if let (Some(a), Some(b)) = (a, b) { Some(combine(a, b)) } else { a.or(b) }
}

/// Puts `before`, if there is one, on the left of a value.
#[device]
pub fn after<T: DeviceType>(before: Option<T>, value: T, combine: &impl Fn(T, T) -> T) -> T {
    if let Some(before) = before { combine(before, value) } else { value }
}
