//! Tiles: the consecutive elements that a workgroup takes at a time.

use crate::device;
use crate::lang::{group_count, group_index, group_size, local_index};

/// How a workgroup reads a tile: in rows, from each of which an invocation takes a run of
/// neighbouring elements. Accesses are then coalesced and wide.
#[device]
#[derive(Clone, Copy)]
pub struct Tiling {
    pub rows: usize,
    pub run: usize,
}

impl Tiling {
    /// The same bytes in flight as `rows` by `run` elements of 4 bytes would be.
    pub fn for_size(rows: usize, run: usize, element_bytes: usize) -> Self {
        let words = element_bytes.div_ceil(4).max(1);
        Self { rows: (rows * run / words.max(run)).max(1), run: (run / words).max(1) }
    }
}

/// The tile at `start`, which the last one cuts short.
///
/// # Safety
/// `start` must be at most the length.
#[device]
pub unsafe fn tile_at<T>(elements: &[T], start: usize, size: usize) -> &[T] {
    // SAFETY: the range starts inside the slice, and takes at most what is left of it.
    unsafe { elements.get_unchecked(start..start.unchecked_add(size.min(elements.len().unchecked_sub(start)))) }
}

/// Shares the elements among all invocations of the launch. Each gets its own in a fixed order,
/// but they are not neighbours. `end_tile` runs after each batch of them.
#[device]
pub fn for_each_strided<T: Copy, S>(
    elements: &[T],
    tiling: Tiling,
    state: &mut S,
    visit: impl Fn(&mut S, T),
    end_tile: impl Fn(&mut S),
) {
    let size = group_size() * tiling.rows * tiling.run;
    for index in (group_index()..elements.len().div_ceil(size)).step_by(group_count().max(1)) {
        // SAFETY: the index is below the number of tiles.
        let tile = unsafe { tile_at(elements, index.unchecked_mul(size), size) };
        if tile.len() == size {
            #[unroll]
            for row in 0..tiling.rows {
                #[unroll]
                for step in 0..tiling.run {
                    visit(state, tile[(row * group_size() + local_index()) * tiling.run + step]);
                }
            }
        } else {
            for &element in tile.iter().skip(local_index()).step_by(group_size()) {
                visit(state, element);
            }
        }
        end_tile(state);
    }
}
