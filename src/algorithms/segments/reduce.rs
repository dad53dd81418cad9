//! Reduces each segment. A workgroup takes a fixed number of steps, and writes the segments that lie within them. The
//! first one that ends there may have begun in earlier workgroups, so a last launch joins its pieces.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::offsets::{Findings, Offsets, are_valid, verdict};
use crate::algorithms::chunked;
use crate::algorithms::copy::copy;
use crate::algorithms::index::{IndexType, narrowed};
use crate::algorithms::operand::{answer, reading, scratch, writing};
use crate::algorithms::reduce::Reduction;
use crate::algorithms::scan::{ScanOptions, scan};
use crate::algorithms::tile::{fitting_group, words};
use crate::lang::*;
use crate::parts::optional::{after, lifted, segmented};
use crate::parts::{Items, Tile, Tiling, split_segments};
use crate::storage::Input;
use crate::{DeviceType, Result, device, kernel, op};

/// The choices that a reduction of segments is compiled for.
#[device]
#[derive(Clone, Copy)]
struct SegmentVariant {
    /// The elements of an invocation, and how many of them are one access.
    items: usize,
    align: usize,
    /// The offsets that it has in flight.
    batch: usize,
}

/// Whether a segment ends in a tile, and the total of the elements after the last such end.
type Tail<T> = (bool, Option<T>);

/// Finds the segment and the index at which each tile starts. A segment costs less than an element, so a `bundle` of them
/// count as one step. Offsets that are not valid leave every tile empty.
///
/// # Safety
/// There must be an offset and an element of `is_valid`, and `splits` must have two elements for each invocation.
#[kernel(unchecked)]
unsafe fn split_steps(
    #[constant] offsets: &[usize],
    #[constant] is_valid: &[bool],
    [size, steps]: [usize; 2],
    splits: &mut [usize],
    #[specialize] bundle: usize,
) {
    let segments = offsets.len() - 1;
    let steps = if global_index() + 1 == global_size() { steps } else { global_index() * size };
    let first_of = |bundles: usize| if bundles > segments / bundle { segments } else { bundles * bundle };
    let [bundles, index] = split_segments(segments.div_ceil(bundle), |bundles| offsets[first_of(bundles)], steps);
    let first = first_of(bundles);
    // The first tile also takes any empty segments at the start.
    let has_ended = |&count: &usize| steps > 0 && count <= segments - first && offsets[first + count] <= index;
    let split = if is_valid[0] { [first + (1..bundle).filter(has_ended).count(), index] } else { [0, 0] };
    [splits[2 * global_index()], splits[2 * global_index() + 1]] = split;
}

/// Gives `visit` each of some segments, with what `get` loads for it.
///
/// # Safety
/// The range must not fall.
#[device(unchecked)]
unsafe fn for_each_segment<T: Copy>(
    segments: Range<usize>,
    batch: usize,
    get: impl Fn(usize) -> T,
    mut visit: impl FnMut(usize, T),
) {
    if segments.len() > group_size() {
        for first in segments.clone().step_by(batch * group_size()) {
            let tile = Tile::striped(first..segments.end, Tiling::new(batch, 1));
            tile.store(tile.load(&get), &mut visit);
        }
    } else if local_index() < segments.len() {
        visit(segments.start + local_index(), get(segments.start + local_index()));
    }
}

/// Writes the segments that end in each tile. For the first of them, that is only the total of the tile's part.
///
/// An invocation scans consecutive elements into shared memory, where the one that has a segment's offsets finds its total.
///
/// # Safety
/// There must be a workgroup and a tail for each tile, and one more split. `out` must have an element for each segment.
#[kernel(unchecked)]
unsafe fn reduce_tiles<T: DeviceType>(
    #[constant] elements: &[T],
    #[constant] offsets: &[usize],
    #[constant] splits: &[usize],
    combine: impl Fn(T, T) -> T,
    finish: impl Fn(Option<T>) -> T,
    out: &mut [T],
    tails: &mut [Tail<T>],
    #[specialize] SegmentVariant { items, align, batch }: SegmentVariant,
) {
    // After a fault, the splits mean nothing.
    let [first, start, last, end] = core::array::from_fn(|part| splits[2 * group_index() + part]);
    let [last, end] = [last.min(out.len()), end.min(elements.len())];
    let [first, start] = [first.min(last), start.min(end)];
    // The tile starts a little early and ends a little late, so that its loads are wide and need no bounds.
    let size = group_size() * items;
    let base = start / align * align;
    let [lead, len] = [start - base, size.min(end - base)];
    let place = |offset: usize| offset.saturating_sub(base).min(len).max(lead);
    // An odd stride spreads the invocations over the banks of shared memory.
    let slot = |place: usize| if items % 2 == 0 { place + place / items } else { place };
    let first_place = local_index() * items;
    let first_slot = local_index() * (items | 1);
    let totals = shared_uninit_slice::<T>(slot(size));
    // The total of a segment's elements before each invocation's.
    let carries = shared_uninit_slice::<T>(group_size());

    let loaded = (lead < len).then(|| {
        let own = if offsets[0] <= base && size <= offsets[out.len()].min(elements.len()).saturating_sub(base) {
            Items::from_fn(items, |item| elements[base + first_place + item])
        } else {
            Items::from_fn(items, |item| elements[base + (first_place + item).min(len - 1).max(lead)])
        };
        let is_head = shared_uninit_slice::<AtomicU32>(slot(size) + 1);
        #[unroll]
        for item in 0..items {
            *is_head[first_slot + item].get_mut() = u32::from(item < align && first_place + item <= lead);
        }
        barrier();
        for_each_segment(
            first + 1..last + 1,
            batch,
            |segment| offsets[segment],
            |_, offset| {
                is_head[slot(place(offset))].store(1, Relaxed);
            },
        );
        barrier();
        let takes_any = can_speculate(&combine);
        let heads = Items::from_fn(items, |item| {
            (*is_head[first_slot + item].get_mut() != 0) | !(takes_any || first_place + item < len)
        });
        (own, heads)
    });
    // The totals take the memory of the heads.
    barrier();
    if let Some((own, heads)) = loaded {
        let mut running = (heads[0], own[0]);
        #[unroll]
        for item in 0..items {
            if item > 0 {
                running = segmented(running, (heads[item], own[item]), &combine);
            }
            totals[first_slot + item] = running.1;
        }
        let (has_head, total) = (Items::from_fn(1, |_| running.0), Items::from_fn(1, |_| running.1));
        let runs = Tile::new(0..group_size(), Tiling::new(1, 1));
        carries[local_index()] = runs.segmented_scan(total, has_head, &combine, |_| None).exclusive()[0];
    }
    barrier();

    let total = |[start, end]: [usize; 2]| {
        (start < end).then(|| {
            let owner = (end - 1) / items;
            after((start < owner * items).then_some(carries[owner]), totals[slot(end - 1)], &combine)
        })
    };
    let ends = |segment: usize| [offsets[segment], offsets[segment + 1]];
    for_each_segment(first..last, batch, ends, |segment, ends| {
        out[segment] = match total(ends.map(place)) {
            Some(total) if segment == first => total,
            total => finish(total),
        };
    });
    if local_index() == 0 {
        tails[group_index()] = (first < last, total([place(offsets[last]), len]));
    }
}

/// Completes the first segment that ends in each tile, from the scanned tails before it.
///
/// # Safety
/// The arrays must be those of [`reduce_tiles`], and the range its tiles.
#[kernel(unchecked)]
unsafe fn join_tiles<T: DeviceType>(
    #[constant] offsets: &[usize],
    #[constant] splits: &[usize],
    #[constant] tails: &[Tail<T>],
    combine: impl Fn(T, T) -> T,
    finish: impl Fn(Option<T>) -> T,
    out: &mut [T],
) {
    let tile = global_index();
    let [segment, start, last] = core::array::from_fn(|part| splits[2 * tile + part]);
    if segment < last.min(out.len()) {
        let earlier = if tile > 0 { tails[tile - 1].1 } else { None };
        let own = (start < offsets[segment + 1]).then_some(out[segment]);
        out[segment] = finish(lifted(earlier, own, &combine));
    }
}

/// It waits for the check of the offsets, but only once all the work is queued.
pub fn reduce_segments<T: DeviceType, I: IndexType>(
    elements: &Input,
    offsets: &Input,
    reduction: &Reduction<'_, T>,
) -> Result<Input> {
    let out = scratch::<T>(elements.device(), &[offsets.len().saturating_sub(1)])?;
    let findings = answer::<Findings>(elements.device())?;
    queue::<T>(elements, &Offsets::of::<I>(elements, offsets)?, reduction, &out, Some(&findings))?;
    verdict(&findings, Some(elements.len())).map(|_| out)
}

/// A flaw in the offsets is a fault, and leaves `out` as it was.
pub fn reduce_segments_into<T: DeviceType, I: IndexType>(
    elements: &Input,
    offsets: &Input,
    reduction: &Reduction<'_, T>,
    out: &Input,
) -> Result<()> {
    queue::<T>(elements, &Offsets::of::<I>(elements, offsets)?, reduction, out, None)
}

/// The findings of the check go to `report`. Without one, a flaw is a fault.
fn queue<T: DeviceType>(
    elements: &Input,
    offsets: &Offsets,
    Reduction { combine, init, empty, .. }: &Reduction<'_, T>,
    out: &Input,
    report: Option<&Input>,
) -> Result<()> {
    let device = elements.device();
    out.check_beside(&Input::indices(device, &[offsets.count()]), "the output of a reduction of segments")?;
    elements.check()?;
    let tuning = device.tuning();
    let items = (tuning.segment_items / words::<T>()).max(1);
    let align = 1 << (4 / words::<T>()).max(1).ilog2().min(items.trailing_zeros());
    let group = fitting_group(device, tuning.segment_group, ((items | 1) + 2) * words::<T>() + 3);
    // A tile starts at the multiple of `align` before its first element.
    let is_chunked = chunked::is_chunked(device);
    let size = if is_chunked { tuning.chunk_len } else { group * items - (align - 1) };
    let bundle = tuning.segment_bundle;
    let steps = if offsets.count() > 0 { elements.len() + offsets.count().div_ceil(bundle) } else { 0 };
    let tiles = steps.div_ceil(size);
    let bound = elements.len().max(offsets.count());
    let variant = SegmentVariant { items, align, batch: tuning.segment_batch };

    let splits = scratch::<usize>(device, &[2 * (tiles + 1)])?;
    let tails = scratch::<Tail<T>>(device, &[tiles])?;
    let combine = combine.clone();
    let (init, empty) = (*init, empty.expect("a sum and a fold have a value for no elements"));
    let finish = op!(|total: Option<T>| total.map_or(empty, |total| after(init, total, &combine)));
    let join = op!(|a: Tail<T>, b: Tail<T>| segmented(a, b, &|a, b| lifted(a, b, &combine)));
    device.together(|| {
        let findings = offsets.inspect(Some(elements.len()))?;
        report.map_or(Ok(()), |report| copy::<Findings>(&findings, report))?;
        let is_valid = &reading(&are_valid(&findings, elements.len(), report.is_none()));
        let own_offsets = &offsets.0;
        let offsets = &reading(own_offsets);
        // SAFETY: a check has one finding.
        unsafe { split_steps(offsets, is_valid, [size, steps], &mut writing(&splits), bundle) }
            .workgroup(tuning.partition_group)
            .launch(tiles + 1)?;
        let own_splits = &narrowed(&splits, bound);
        let splits = &reading(own_splits);
        if is_chunked {
            chunked::reduce_stretches(
                [elements, own_offsets, own_splits],
                (combine.erased(), finish.erased()),
                [out, &tails],
            )?;
        } else {
            let (out, tails) = (&mut writing(out), &mut writing(&tails));
            // SAFETY: the arrays were made for these tiles.
            unsafe {
                reduce_tiles(&reading(elements), offsets, splits, combine.clone(), finish.clone(), out, tails, variant)
            }
            .workgroup(group)
            .launch_groups(tiles)?;
        }
        scan(&tails, &join, ScanOptions::new(), &tails)?;
        // SAFETY: likewise.
        unsafe { join_tiles(offsets, splits, &reading(&tails), combine.clone(), finish, &mut writing(out)) }
            .launch(tiles)
    })
}
