//! The merge sort: workgroups sort tiles, and each later pass merges four sorted runs at a time.
//!
//! With an inconsistent comparator, the shares of a merge may overlap or leave gaps. Every merge checks
//! that they meet, and otherwise leaves its elements as they were, or is undone. So none is ever lost.

mod runs;
mod shape;
mod splits;
mod tiles;

use std::cmp::Ordering;

use shape::Tiles;
pub use shape::{Rows, Sizes};
use splits::WAYS;

use crate::algorithms::chunked;
use crate::algorithms::copy::{collect, copy};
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

/// A launch, and its workgroups.
type Step = (Launch, [usize; 2]);

/// The first step. It clears `row_words`, which has a word for each row or none.
fn sort_tiles<T: DeviceType>(
    [from, to]: [&Input; 2],
    [table, row_words]: [&Input; 2],
    tiles @ Tiles { rows, group, variant, .. }: Tiles,
    compare: &Compare<'_, T>,
) -> Step {
    let from = &reading(from);
    let table = &reading(table);
    let to = &mut writing(to);
    let compare = compare.clone();
    let (launch, groups) = match tiles.team_bits {
        // SAFETY: both arrays have the rows, and these workgroups have a team for each.
        Some(bits) => (
            unsafe { tiles::sort_short_rows(from, table, bits, compare, to, variant) },
            [1, rows.div_ceil(group >> bits)],
        ),
        // SAFETY: likewise, with a row of workgroups for each.
        None => (
            unsafe { tiles::sort_tiles(from, table, compare, to, &mut writing(row_words), variant) },
            [rows, tiles.in_row()],
        ),
    };
    (launch.workgroup(group), groups)
}

fn in_chunks<T>(arrays: [&Input; 3], rows: &Rows, compare: &Compare<'_, T>, descending: bool) -> Result<Vec<Step>> {
    // SAFETY: the arrays have one shape, which the rows are made for.
    unsafe { chunked::sort_steps(arrays, (&rows.table, rows.longest), compare.erased(), descending) }
}

/// Sorts each row. A comparator that can fault works on a copy, since a fault would lose elements.
pub fn sort_in_place<T: DeviceType>(
    elements: &Input,
    classes: &[Rows],
    compare: &Compare<'_, T>,
    descending: bool,
) -> Result<()> {
    let device = elements.device();
    let Some(first) = classes.first() else { return Ok(()) };
    let (launch, groups) = if chunked::is_chunked(device) {
        in_chunks([elements; 3], first, compare, descending)?.swap_remove(0)
    } else {
        let tiles = Tiles::new(first, words::<T>(), descending);
        sort_tiles([elements; 2], [&first.table, &scratch::<u32>(device, &[0])?], tiles, compare)
    };
    if !launch.can_fault(&groups)? {
        return sort(elements, elements, classes, compare, descending);
    }
    let sorted = if first.is_all { scratch::<T>(device, elements.shape())? } else { collect::<T>(elements)? };
    let done = device.unless_faulted(|| sort(elements, &sorted, classes, compare, descending))?;
    if done.is_some() { copy::<T>(&sorted, elements) } else { Ok(()) }
}

/// Sorts each row of `from` into `to`, which may be the same. It gets all its memory before it changes anything.
pub fn sort<T: DeviceType>(
    from: &Input,
    to: &Input,
    classes: &[Rows],
    compare: &Compare<'_, T>,
    descending: bool,
) -> Result<()> {
    let device = from.device();
    let shapes: Vec<_> = classes.iter().map(|rows| Tiles::new(rows, words::<T>(), descending)).collect();
    let is_chunked = chunked::is_chunked(device);
    let has_passes = is_chunked || shapes.iter().any(|tiles| tiles.passes() > 0);
    let other = if has_passes { scratch::<T>(device, from.shape())? } else { to.clone() };
    let mut steps = Vec::new();
    for (rows @ Rows { table, .. }, tiles) in classes.iter().zip(shapes) {
        if is_chunked {
            steps.extend(in_chunks([from, to, &other], rows, compare, descending)?);
            continue;
        }
        let passes = tiles.passes();
        let row_words = scratch::<u32>(device, &[if passes > 0 { tiles.rows } else { 0 }])?;
        let by_row = [table, &row_words];
        let buffers = if passes.is_multiple_of(2) { [to, &other] } else { [&other, to] };
        steps.push(sort_tiles([from, buffers[0]], by_row, tiles, compare));
        steps.extend(match () {
            () if passes == 0 => Vec::new(),
            () if tiles.searches => searching_merges(buffers, by_row, tiles, compare),
            () if u32::try_from(tiles.longest).is_ok() => {
                partitioned_merges::<T, u32>(buffers, by_row, tiles, compare)?
            }
            () => partitioned_merges::<T, u64>(buffers, by_row, tiles, compare)?,
        });
    }
    let launch = |(launch, groups): Step| launch.launch_groups(groups);
    let mut steps = steps.into_iter();
    // The device sorts the first tiles while the host records the rest.
    steps.next().map_or(Ok(()), launch)?;
    device.together(|| steps.try_for_each(launch))
}

/// Sorts `u32` or `u64` indices by a comparator of their type. It is not generic, so that a user's
/// crate need not compile it.
pub fn sort_indices(from: &Input, to: &Input, classes: &[Rows], compare: Operation, descending: bool) -> Result<()> {
    if to.region().ty.size == 4 {
        sort::<u32>(from, to, classes, &Op::new(compare), descending)
    } else {
        sort::<u64>(from, to, classes, &Op::new(compare), descending)
    }
}

/// What a pass reads and what it writes. Passes count from 1.
fn buffers_of([first, second]: [&Input; 2], pass: u32) -> [&Input; 2] {
    if pass % 2 == 1 { [first, second] } else { [second, first] }
}

/// One step for each pass, and one that ends them.
fn searching_merges<T: DeviceType>(
    buffers: [&Input; 2],
    [table, skipped]: [&Input; 2],
    tiles @ Tiles { rows, longest, group, variant, .. }: Tiles,
    compare: &Compare<'_, T>,
) -> Vec<Step> {
    let table = &reading(table);
    let merge = |pass: u32| {
        let [from, to] = buffers_of(buffers, pass);
        let width = WAYS.pow(pass - 1);
        let skipped = &mut writing(skipped);
        // SAFETY: there is a workgroup for each row and tile, and the tuning keeps such rows short.
        let launch = unsafe {
            runs::search_and_merge(
                &reading(from),
                table,
                width,
                pass,
                compare.clone(),
                skipped,
                &mut writing(to),
                variant,
            )
        };
        (launch.workgroup(group), [rows, tiles.in_row()])
    };
    let passes = tiles.passes();
    let [from, to] = buffers_of(buffers, passes);
    // SAFETY: the arrays are those of the last pass, and there is a row of workgroups for each row.
    let undo =
        unsafe { runs::undo_if_broken::<T>(&reading(from), table, passes + 1, &reading(skipped), &mut writing(to)) };
    (1..=passes).map(merge).chain([(undo.workgroup(group), [rows, longest.div_ceil(group * UNDO_ITEMS)])]).collect()
}

/// Two steps for each pass, with their memory.
fn partitioned_merges<T: DeviceType, I: IndexType>(
    buffers: [&Input; 2],
    [table, broken]: [&Input; 2],
    tiles @ Tiles { rows, group, variant, .. }: Tiles,
    compare: &Compare<'_, T>,
) -> Result<Vec<Step>> {
    let table = &reading(table);
    let device = broken.device();
    let searchers = device.tuning().partition_group;
    let splits = scratch::<[[I; WAYS]; 2]>(device, &[rows, tiles.in_row()])?;
    let ends = reading(&mapped(&splits, op!(|ends: [[I; WAYS]; 2]| ends.map(|end| end.map(to_usize::<I>)))));
    let steps = |pass: u32| {
        let [from, to] = buffers_of(buffers, pass);
        let from = &reading(from);
        let width = WAYS.pow(pass - 1);
        let splits = &mut writing(&splits);
        let shape = (variant, tiles.size());
        // SAFETY: both cover the rows and their tiles, which the arrays are made for.
        let [partition, merge] = unsafe {
            [
                splits::partition::<T, I>(
                    from,
                    table,
                    [tiles.in_row(), width],
                    pass,
                    compare.clone(),
                    splits,
                    &mut writing(broken),
                    shape,
                ),
                runs::merge_runs(
                    from,
                    table,
                    width,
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
