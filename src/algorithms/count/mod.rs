//! Counts how many elements fall in each bin.

mod bins;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

pub use bins::HistogramElement;
use ka_core::{ensure, error};

use super::arithmetic::bounded_by;
use super::chunked;
use super::elementwise::{fill, update, zeros};
use super::index::{IndexType, Integer, to_index};
use super::operand::{mapped, reading, writing};
use super::reduce::{Reduction, extremum_index};
use super::tile::for_each_strided;
use super::transfer::{element, to_vec};
use crate::lang::*;
use crate::parts::Tiling;
use crate::storage::{Input, Node};
use crate::{Op, Result, kernel, op};

/// Counts in shared memory, where `slots` counters fit all the bins. Each has so many `copies`, which keeps the lanes of a
/// subgroup from waiting for each other.
///
/// # Safety
/// There must be a slot for each count.
#[kernel(unchecked)]
unsafe fn count_few(
    #[constant] elements: &[()],
    bin_of: impl Fn(()) -> u32,
    counts: &[AtomicU32],
    #[specialize] (tiling, slots, copies): (Tiling, usize, usize),
) {
    let own = &*shared_slice::<AtomicU32>(slots * copies);
    let note = |element| {
        let bin = bin_of(element);
        if (bin as usize) < counts.len() {
            own[bin as usize * copies + local_index() % copies].fetch_add(1, Relaxed);
        }
    };
    for_each_strided(elements.len(), tiling, |index| elements[index], note);
    barrier();
    for bin in (local_index()..counts.len()).step_by(group_size()) {
        let count: u32 = (0..copies).map(|copy| own[bin * copies + (copy + bin) % copies].load(Relaxed)).sum();
        if count > 0 {
            counts[bin].fetch_add(count, Relaxed);
        }
    }
}

/// Counts in device memory, behind a cache whose slots go to the first bin that asks. A bin that is frequent in a tile nearly
/// always gets one, so the device's atomics do not queue for it.
///
/// # Safety
/// There must be under 2^32 counts, and `slots` must be a power of two above 1.
#[kernel(unchecked)]
unsafe fn count_many(
    #[constant] elements: &[()],
    bin_of: impl Fn(()) -> u32,
    counts: &[AtomicU32],
    #[specialize] (tiling, slots): (Tiling, usize),
) {
    // A tag is its bin plus one.
    let tags = &*shared_slice::<AtomicU32>(slots);
    let own = &*shared_slice::<AtomicU32>(slots);
    let note = |element| {
        let bin = bin_of(element);
        if (bin as usize) < counts.len() {
            let slot = (bin.wrapping_mul(0x9e37_79b1) >> (32 - slots.ilog2())) as usize;
            let mut tag = tags[slot].load(Relaxed);
            if tag == 0 {
                tag = tags[slot].compare_exchange(0, bin + 1, Relaxed, Relaxed).err().unwrap_or(bin + 1);
            }
            if tag == bin + 1 {
                own[slot].fetch_add(1, Relaxed);
            } else {
                counts[bin as usize].fetch_add(1, Relaxed);
            }
        }
    };
    for_each_strided(elements.len(), tiling, |index| elements[index], note);
    barrier();
    for slot in (local_index()..slots).step_by(group_size()) {
        if let Some(bin) = tags[slot].load(Relaxed).checked_sub(1) {
            counts[bin as usize].fetch_add(own[slot].load(Relaxed), Relaxed);
        }
    }
}

/// Checks a user's number of bins. One more must be left to stand for none.
fn check_bins(len: usize) -> Result<u32> {
    ensure!(len < u32::MAX as usize, InvalidArgument, "there can be at most {} bins, not {len}", u32::MAX - 1);
    Ok(len as u32)
}

/// Counts each of the first `len` bins, which a `map` gives as `u32`. The others are left out. There must be under 2^32 elements and bins.
pub fn count(bins: &Input, len: usize) -> Result<Input> {
    bins.check()?;
    let device = bins.device();
    let tuning = device.tuning();
    let tiling = Tiling::for_words(tuning.count_items.div_ceil(4), 4, 1);
    let tiles = bins.len().div_ceil(tuning.count_group * tiling.items());
    let slots = len.next_power_of_two().max(64);
    // All of an invocation's elements are loaded before the first goes to its bin, which may take a branch. Staging goes
    // by the arguments' own types, so one instance of each kernel serves all.
    let bins = bins.permuted(&bins.memory_order())?;
    if chunked::is_chunked(device) {
        return Reduction::<u32>::sum().along(&chunked::count(&bins, len)?, &[0])?.reshaped(&[len]);
    }
    let Node::Map(elements, bin_of) = &*bins.0 else { unreachable!("bins are computed from elements") };
    let (elements, bin_of) = (&reading(elements), Op::new(bin_of.clone()));
    device.together(|| {
        let counts = zeros::<u32>(device, &[len])?;
        let (launch, groups) = if slots <= tuning.count_words {
            let copies =
                (tuning.count_words / slots).min(device.description().target.capabilities.subgroup_size as usize);
            // SAFETY: there is a slot for each count.
            (
                unsafe { count_few(elements, bin_of, &mut writing(&counts), (tiling, slots, copies)) },
                tiles.min(tuning.count_groups),
            )
        } else {
            // SAFETY: the tuning has only such powers of two.
            (unsafe { count_many(elements, bin_of, &mut writing(&counts), (tiling, tuning.count_cache)) }, tiles)
        };
        launch.workgroup(tuning.count_group).launch_groups(groups).map(|()| counts)
    })
}

/// The same for any number of elements, with a bin for each element of `out`.
pub fn count_into<I: IndexType>(bins: &Input, out: &Input) -> Result<()> {
    const PIECE: usize = 1 << 31;
    bins.check()?;
    out.check_beside(&Input::indices(bins.device(), &[out.len()]), "the output of a count")?;
    fill(out, I::ZERO)?;
    (0..bins.len()).step_by(PIECE).try_for_each(|start| {
        let piece = count(&bins.part(start..bins.len().min(start + PIECE))?, out.len())?;
        update(out, &piece, op!(|total: I, count: u32| total + to_index::<I>(count as usize)))
    })
}

/// Each element's bin among so many of equal width.
pub fn histogram_bins<T: HistogramElement>(elements: &Input, range: RangeInclusive<T>, bins: usize) -> Result<Input> {
    ensure!(bins > 0, InvalidArgument, "a histogram needs at least 1 bin, not 0");
    ensure!(!range.is_empty(), InvalidArgument, "a histogram needs `low <= high`, not {range:?}");
    Ok(mapped(elements, T::__bin(range, check_bins(bins)?)?))
}

/// Calls `count` with each index as a bin and with one more bin than `len`, and returns the counts without that one. It
/// waits to see that no index was out of range.
pub fn count_indices<T: Integer, I: IndexType>(
    indices: &Input,
    len: usize,
    count: impl FnOnce(&Input, usize) -> Result<Input>,
) -> Result<Input> {
    let outside = check_bins(len)?;
    let bins = mapped(indices, bounded_by::<T>(outside));
    let counts = count(&bins, len + 1)?;
    if element::<I>(&counts, &[len])? == I::ZERO {
        return counts.part(0..len);
    }
    let position = extremum_index::<u32, true>(&bins)?.unwrap_or(0);
    let index: Option<i128> = to_vec::<T>(&indices.part(position..position + 1)?)?[0].try_into().ok();
    let index = index.map_or("2^127 or more".to_owned(), |index| index.to_string());
    Err(error!(InvalidArgument, "element {position} is the index {index}, but there are only {len} bins"))
}
