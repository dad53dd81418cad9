//! The first step of a merge sort, which sorts what fits in a workgroup.

use std::cmp::Ordering;

use crate::lang::*;
use crate::parts::{Tile, Tiling};
use crate::{DeviceType, device, kernel};

/// Where a row starts, and its length.
pub type Row = [usize; 2];

/// The choices that the kernels of a merge sort are compiled for.
#[device]
#[derive(Clone, Copy)]
pub struct MergeVariant {
    /// The elements of an invocation.
    pub items: usize,
    pub descending: bool,
}

#[device]
impl MergeVariant {
    pub fn precedes<T>(self, a: T, b: T, compare: &impl Fn(T, T) -> Ordering) -> bool {
        if self.descending { compare(b, a) } else { compare(a, b) }.is_lt()
    }
}

/// Sorts each tile of each row. `to` may be `from`. It also clears the word that the later passes keep for each row, if
/// there are any.
///
/// # Safety
/// Both arrays must have the rows, and the first axis of the range must be their number.
#[kernel(unchecked)]
pub unsafe fn sort_tiles<T: DeviceType>(
    from: &[T],
    #[constant] rows: &[Row],
    compare: impl Fn(T, T) -> Ordering,
    to: &mut [T],
    row_words: &mut [u32],
    #[specialize] variant: MergeVariant,
) {
    let [row, index] = group_position();
    let [start, len] = rows[row];
    let first = index * group_size() * variant.items;
    if index == 0
        && local_index() == 0
        && let Some(word) = row_words.get_mut(row)
    {
        *word = 0;
    }
    if first < len {
        let tile = Tile::striped(start + first..start + len, Tiling::new(variant.items, 1));
        let sorted = tile.sort(|index| from[index], |a, b| variant.precedes(a, b, &compare));
        tile.store(sorted, |index, element| to[index] = element);
    }
}

/// Sorts rows that each fit the items of `1 << team_bits` invocations. `to` may be `from`.
///
/// # Safety
/// Both arrays must have the rows, none of which may be empty, and the workgroups must have a team for each.
#[kernel(unchecked)]
pub unsafe fn sort_short_rows<T: DeviceType>(
    from: &[T],
    #[constant] rows: &[Row],
    team_bits: u32,
    compare: impl Fn(T, T) -> Ordering,
    to: &mut [T],
    #[specialize] variant: MergeVariant,
) {
    let items = variant.items;
    let team_bits = team_bits % 16;
    let first_row = group_index() * (group_size() >> team_bits);
    // Neighbouring invocations load neighbouring places, whichever team sorts them. Teams past the last row repeat it.
    let locate = |place: usize| {
        let team = (place / items) >> team_bits;
        let [start, len] = rows[(first_row + team).min(rows.len() - 1)];
        let in_row = place - team * (1 << team_bits) * items;
        (start + in_row.min(len - 1), len, in_row < len && first_row + team < rows.len())
    };
    let tile = Tile::striped(0..group_size() * items, Tiling::new(items, 1));
    let (_, len, _) = locate(local_index() * items);
    let get = |place: usize| from[locate(place).0];
    let sorted = tile.sort_rows(1 << team_bits, len, get, |a, b| variant.precedes(a, b, &compare));
    tile.store(sorted, |place, element| {
        if let (index, _, true) = locate(place) {
            to[index] = element;
        }
    });
}
