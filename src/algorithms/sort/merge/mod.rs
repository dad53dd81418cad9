//! The merge sort: workgroups sort tiles, and each later pass merges four sorted runs at a time.
//!
//! With an inconsistent comparator, the shares of a merge may overlap or leave gaps. Every merge checks
//! that they meet, and otherwise leaves its elements as they were, so none is ever lost.

mod runs;
mod tiles;

use std::cmp::Ordering;

use runs::WAYS;
use tiles::MergeVariant;

use crate::algorithms::copy::copy;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::index::{IndexType, to_usize};
use crate::algorithms::operand::{mapped, reading, scratch, writing};
use crate::algorithms::tile::words;
use crate::storage::{Input, Operation};
use crate::{Device, DeviceType, Launch, Op, Result, op};

/// Larger elements would leave a tile too few.
const MAX_WORDS: usize = 8;
/// A row that is shorter than a tile goes to fewer invocations, with so many elements each.
const SHORT_ITEMS: usize = 7;

/// Each search waits for memory at every step, so they are spread over many multiprocessors.
const PARTITION_GROUP: usize = 64;

type Compare<'a, T> = Op<'a, (T, T), Ordering>;

pub fn takes<T: DeviceType>() -> bool {
    words::<T>() <= MAX_WORDS
}

/// The invocations of a workgroup, and the elements of each.
fn tiling<T: DeviceType>(device: &Device) -> (usize, usize) {
    let tuning = device.tuning();
    let items = (tuning.merge_items / words::<T>()).max(1);
    (tuning.merge_group, if items > 2 { (items - 1) | 1 } else { items })
}

pub fn tile_size<T: DeviceType>(device: &Device) -> usize {
    let (group, items) = tiling::<T>(device);
    group * items
}

/// The first launch, and its workgroups.
fn sort_tiles<T: DeviceType>(
    from: &Input,
    to: &Input,
    row: usize,
    compare: &Compare<'_, T>,
    descending: bool,
) -> (Launch, [usize; 2]) {
    let (group, items) = tiling::<T>(from.device());
    let rows = from.len() / row;
    let items = if row <= group * SHORT_ITEMS { items.min(SHORT_ITEMS) } else { items };
    // One row gets one shape, so that a new length compiles nothing.
    let team = if rows == 1 { group } else { row.div_ceil(items).next_power_of_two().min(group) };
    let variant = MergeVariant { items, descending };
    // SAFETY: the arrays have equal shapes, which these workgroups cover.
    let launch = unsafe { tiles::sort_tiles(&reading(from), [rows, row], compare.clone(), &mut writing(to), variant) };
    (launch.workgroup([group / team, team]), [rows.div_ceil(group / team), row.div_ceil(team * items)])
}

/// Sorts each row. A comparator that can fault works on a copy, since a fault would lose elements.
pub fn sort_in_place<T: DeviceType>(
    elements: &Input,
    row: usize,
    compare: &Compare<'_, T>,
    descending: bool,
) -> Result<()> {
    let (launch, groups) = sort_tiles(elements, elements, row, compare, descending);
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
    let passes = row.div_ceil(tile_size::<T>(from.device())).next_power_of_two().ilog2().div_ceil(WAYS.ilog2());
    let other = if passes > 0 { scratch::<T>(from.device(), from.shape())? } else { to.clone() };
    let buffers = if passes.is_multiple_of(2) { [to, &other] } else { [&other, to] };
    let (launch, groups) = sort_tiles(from, buffers[0], row, compare, descending);
    let merges = if u32::try_from(row).is_ok() { merges::<T, u32> } else { merges::<T, u64> };
    let merges = merges(buffers, row, passes, compare, descending)?;
    launch.launch_groups(groups)?;
    merges.into_iter().try_for_each(|[partition, merge]| {
        partition
            .workgroup(PARTITION_GROUP)
            .launch_groups([groups[0], groups[1].div_ceil(PARTITION_GROUP - 1)])
            .and_then(|()| merge.launch_groups(groups))
    })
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

/// The two launches of each pass, with their memory.
fn merges<T: DeviceType, I: IndexType>(
    mut buffers: [&Input; 2],
    row: usize,
    passes: u32,
    compare: &Compare<'_, T>,
    descending: bool,
) -> Result<Vec<[Launch; 2]>> {
    if passes == 0 {
        return Ok(Vec::new());
    }
    let device = buffers[0].device();
    let rows = buffers[0].len() / row;
    let (group, items) = tiling::<T>(device);
    let variant = MergeVariant { items, descending };
    let size = group * items;
    let splits = scratch::<[[I; WAYS]; 2]>(device, &[rows, row.div_ceil(size)])?;
    let broken = zeros::<u32>(device, &[rows])?;
    let ends = reading(&mapped(&splits, op!(|ends: [[I; WAYS]; 2]| ends.map(|end| end.map(to_usize::<I>)))));
    let launches = |pass: u32| {
        let from = &reading(buffers[0]);
        let to = &mut writing(buffers[1]);
        let sizes = [row, WAYS.pow(pass - 1)];
        buffers.reverse();
        // SAFETY: the caller launches both over the rows and their tiles, which the arrays are made for.
        unsafe {
            let partition = runs::partition::<T, I>(
                from,
                sizes,
                pass,
                compare.clone(),
                &mut writing(&splits),
                &mut writing(&broken),
                (variant, size),
            );
            [
                partition,
                runs::merge_runs(from, sizes, pass, compare.clone(), &ends, &reading(&broken), to, variant)
                    .workgroup(group),
            ]
        }
    };
    Ok((1..=passes).map(launches).collect())
}
