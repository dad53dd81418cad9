//! The merge sort: workgroups sort tiles, and each later pass merges four sorted runs at a time.
//!
//! With an inconsistent comparator, the shares of a merge may overlap or leave gaps. Every merge checks
//! that they meet, and otherwise leaves its elements as they were, or is undone. So none is ever lost.

mod runs;
mod splits;
mod tiles;

use std::cmp::Ordering;

use splits::WAYS;
use tiles::MergeVariant;

use crate::algorithms::copy::copy;
use crate::algorithms::index::{IndexType, to_usize};
use crate::algorithms::operand::{mapped, reading, scratch, writing};
use crate::algorithms::tile::words;
use crate::storage::{Input, Operation};
use crate::{DeviceType, Launch, Op, Result, op};

/// Larger elements would leave a tile too few.
const MAX_WORDS: usize = 8;
/// The elements of an invocation that undoes a pass. It nearly always has nothing to do.
const UNDO_ITEMS: usize = 1024;

type Compare<'a, T> = Op<'a, (T, T), Ordering>;

pub fn takes<T: DeviceType>() -> bool {
    words::<T>() <= MAX_WORDS
}

/// How an array's rows are cut into tiles.
#[derive(Clone, Copy)]
struct Tiles {
    rows: usize,
    row: usize,
    /// The invocations of a workgroup.
    group: usize,
    variant: MergeVariant,
    /// Whether a merging workgroup searches for its own elements, which saves time while the device is not full.
    searches: bool,
}

impl Tiles {
    fn new<T: DeviceType>(elements: &Input, row: usize, descending: bool) -> Self {
        let tuning = elements.device().tuning();
        let for_words = |items: usize| match (items / words::<T>()).max(1) {
            items @ ..=2 => items,
            items => (items - 1) | 1,
        };
        let items = for_words(tuning.merge_items);
        let searches = row > tuning.merge_group * items && elements.len() * words::<T>() <= tuning.merge_search_len;
        let (group, items) = match () {
            () if searches => (tuning.merge_search_group, for_words(tuning.merge_search_items)),
            () if row <= tuning.merge_group * items.min(tuning.merge_short_items) => {
                (tuning.merge_group, items.min(tuning.merge_short_items))
            }
            () => (tuning.merge_group, items),
        };
        Self { rows: elements.len() / row, row, group, variant: MergeVariant { items, descending }, searches }
    }

    fn size(self) -> usize {
        self.group * self.variant.items
    }

    fn in_row(self) -> usize {
        self.row.div_ceil(self.size())
    }

    /// How many passes merge them.
    fn passes(self) -> u32 {
        self.in_row().next_power_of_two().ilog2().div_ceil(WAYS.ilog2())
    }
}

/// A launch, and its workgroups.
type Step = (Launch, [usize; 2]);

/// The first step. It clears `row_words`, which has a word for each row or none.
fn sort_tiles<T: DeviceType>(
    [from, to]: [&Input; 2],
    row_words: &Input,
    Tiles { rows, row, group, variant, .. }: Tiles,
    compare: &Compare<'_, T>,
) -> Step {
    // One row gets one shape, so that a new length compiles nothing.
    let team = if rows == 1 { group } else { row.div_ceil(variant.items).next_power_of_two().min(group) };
    let to = &mut writing(to);
    let row_words = &mut writing(row_words);
    // SAFETY: the arrays have equal shapes, which these workgroups cover.
    let launch = unsafe { tiles::sort_tiles(&reading(from), [rows, row], compare.clone(), to, row_words, variant) };
    (launch.workgroup([group / team, team]), [rows.div_ceil(group / team), row.div_ceil(team * variant.items)])
}

/// Sorts each row. A comparator that can fault works on a copy, since a fault would lose elements.
pub fn sort_in_place<T: DeviceType>(
    elements: &Input,
    row: usize,
    compare: &Compare<'_, T>,
    descending: bool,
) -> Result<()> {
    let tiles = Tiles::new::<T>(elements, row, descending);
    let (launch, groups) = sort_tiles([elements; 2], &scratch::<u32>(elements.device(), &[0])?, tiles, compare);
    if !launch.can_fault(&groups)? {
        return sort(elements, elements, row, compare, descending);
    }
    let sorted = scratch::<T>(elements.device(), elements.shape())?;
    let done = elements.device().unless_faulted(|| sort(elements, &sorted, row, compare, descending))?;
    if done.is_some() { copy::<T>(&sorted, elements) } else { Ok(()) }
}

/// Sorts each row of `from`, which must have elements, into `to`, which may be the same.
pub fn sort<T: DeviceType>(
    from: &Input,
    to: &Input,
    row: usize,
    compare: &Compare<'_, T>,
    descending: bool,
) -> Result<()> {
    let device = from.device();
    let tiles = Tiles::new::<T>(from, row, descending);
    let passes = tiles.passes();
    let other = if passes > 0 { scratch::<T>(device, from.shape())? } else { to.clone() };
    let row_words = &scratch::<u32>(device, &[if passes > 0 { tiles.rows } else { 0 }])?;
    let buffers = if passes.is_multiple_of(2) { [to, &other] } else { [&other, to] };
    let first = sort_tiles([from, buffers[0]], row_words, tiles, compare);
    let merges = match () {
        () if passes == 0 => Vec::new(),
        () if tiles.searches => searching_merges(buffers, row_words, tiles, compare),
        () if u32::try_from(row).is_ok() => partitioned_merges::<T, u32>(buffers, row_words, tiles, compare)?,
        () => partitioned_merges::<T, u64>(buffers, row_words, tiles, compare)?,
    };
    let launch = |(launch, groups): Step| launch.launch_groups(groups);
    // The device sorts the tiles while the host records the rest.
    launch(first)?;
    device.together(|| merges.into_iter().try_for_each(launch))
}

/// Sorts `u32` or `u64` indices by a comparator of their type. It is not generic, so that a user's
/// crate need not compile it.
pub fn sort_indices(from: &Input, to: &Input, row: usize, compare: Operation, descending: bool) -> Result<()> {
    if to.region().ty.size == 4 {
        sort::<u32>(from, to, row, &Op::new(compare), descending)
    } else {
        sort::<u64>(from, to, row, &Op::new(compare), descending)
    }
}

/// What a pass reads and what it writes. Passes count from 1.
fn buffers_of([first, second]: [&Input; 2], pass: u32) -> [&Input; 2] {
    if pass % 2 == 1 { [first, second] } else { [second, first] }
}

/// One step for each pass, and one that ends them.
fn searching_merges<T: DeviceType>(
    buffers: [&Input; 2],
    skipped: &Input,
    tiles @ Tiles { rows, row, group, variant, .. }: Tiles,
    compare: &Compare<'_, T>,
) -> Vec<Step> {
    let merge = |pass: u32| {
        let [from, to] = buffers_of(buffers, pass);
        let sizes = [row, WAYS.pow(pass - 1)];
        let skipped = &mut writing(skipped);
        // SAFETY: there is a workgroup for each row and tile, and the tuning keeps such rows short.
        let launch = unsafe {
            runs::search_and_merge(&reading(from), sizes, pass, compare.clone(), skipped, &mut writing(to), variant)
        };
        (launch.workgroup(group), [rows, tiles.in_row()])
    };
    let passes = tiles.passes();
    let [from, to] = buffers_of(buffers, passes);
    // SAFETY: the arrays are those of the last pass, and there is a row of workgroups for each row.
    let undo =
        unsafe { runs::undo_if_broken::<T>(&reading(from), row, passes + 1, &reading(skipped), &mut writing(to)) };
    (1..=passes).map(merge).chain([(undo.workgroup(group), [rows, row.div_ceil(group * UNDO_ITEMS)])]).collect()
}

/// Two steps for each pass, with their memory.
fn partitioned_merges<T: DeviceType, I: IndexType>(
    buffers: [&Input; 2],
    broken: &Input,
    tiles @ Tiles { rows, row, group, variant, .. }: Tiles,
    compare: &Compare<'_, T>,
) -> Result<Vec<Step>> {
    let device = broken.device();
    let searchers = device.tuning().partition_group;
    let splits = scratch::<[[I; WAYS]; 2]>(device, &[rows, tiles.in_row()])?;
    let ends = reading(&mapped(&splits, op!(|ends: [[I; WAYS]; 2]| ends.map(|end| end.map(to_usize::<I>)))));
    let steps = |pass: u32| {
        let [from, to] = buffers_of(buffers, pass);
        let from = &reading(from);
        let sizes = [row, WAYS.pow(pass - 1)];
        let splits = &mut writing(&splits);
        let shape = (variant, tiles.size());
        // SAFETY: both cover the rows and their tiles, which the arrays are made for.
        let [partition, merge] = unsafe {
            [
                splits::partition::<T, I>(from, sizes, pass, compare.clone(), splits, &mut writing(broken), shape),
                runs::merge_runs(
                    from,
                    sizes,
                    pass,
                    compare.clone(),
                    &ends,
                    &reading(broken),
                    &mut writing(to),
                    variant,
                ),
            ]
        };
        [
            (partition.workgroup(searchers), [rows, tiles.in_row().div_ceil(searchers - 1)]),
            (merge.workgroup(group), [rows, tiles.in_row()]),
        ]
    };
    Ok((1..=tiles.passes()).flat_map(steps).collect())
}
