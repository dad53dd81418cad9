//! Groups segments by their length, so that each class gets launches of its own size and a long segment holds up no other.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ka_core::ensure;

use super::merge::{Rows, Sizes};
use crate::algorithms::count::count;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::index::{IndexType, to_index, to_usize};
use crate::algorithms::operand::{mapped, reading, scratch, writing};
use crate::algorithms::segments::Offsets;
use crate::algorithms::transfer::to_vec;
use crate::lang::*;
use crate::parts::{Items, Tile, Tiling};
use crate::storage::Input;
use crate::{Result, device, kernel, op};

/// Enough for any length. One more stands for a segment that is not valid.
const CLASSES: usize = 63;
/// The segments of an invocation that lists them.
const ITEMS: usize = 8;

/// The class of a segment, or one past all of them if it has nothing to sort.
#[device]
fn class_of([start, end]: [usize; 2], len: usize, sizes: Sizes) -> u32 {
    match end.saturating_sub(start) {
        _ if end < start || end > len => CLASSES as u32,
        0 | 1 => u32::MAX,
        len => sizes.class(len),
    }
}

/// Lists the segments, with one class after the other. The order within a class does not show in the result.
///
/// # Safety
/// There must be a workgroup for each tile, and `counts` and `listed` must have an element for each class.
#[kernel(unchecked)]
unsafe fn list_by_class<I: IndexType>(
    #[constant] segments: &[[usize; 2]],
    len: usize,
    #[constant] counts: &[u32],
    listed: &[AtomicU32],
    list: &mut [[I; 2]],
    #[specialize] sizes: Sizes,
) {
    let tile = Tile::new(group_index() * group_size() * ITEMS..segments.len(), Tiling::new(ITEMS, 1));
    let own = tile.load(|segment| segments[segment]);
    let classes =
        Items::from_fn(ITEMS, |item| if tile.has(item) { class_of(own[item], len, sizes) as usize } else { CLASSES });
    let places = shared::<AtomicU32, CLASSES>();
    let ranks = classes.map(|class| places.get(class).map_or(0, |place| place.fetch_add(1, Relaxed)));
    let class = local_index();
    let class_start = workgroup_exclusive_scan(counts.get(class).copied().unwrap_or(0), 0, u32::wrapping_add);
    barrier();
    if class < CLASSES && places[class].load(Relaxed) > 0 {
        places[class].store(class_start + listed[class].fetch_add(places[class].load(Relaxed), Relaxed), Relaxed);
    }
    barrier();
    tile.for_each(|item, _| {
        if let Some(place) = places.get(classes[item])
            && let Some(entry) = list.get_mut((place.load(Relaxed) + ranks[item]) as usize)
        {
            *entry = own[item].map(to_index);
        }
    });
}

/// The segments of `len` elements of so many words that need sorting. It waits for their numbers, and checks the offsets.
pub fn rows_by_class(offsets: &Offsets, len: usize, words: usize) -> Result<Vec<Rows>> {
    let segments = offsets.segments();
    ensure!(
        u32::try_from(segments.len()).is_ok(),
        Unsupported,
        "a sort takes under 2^32 segments, and there are {}",
        segments.len()
    );
    let sizes = Sizes::new(segments.device(), words);
    let counts = count(&mapped(&segments, op!(|ends: [usize; 2]| class_of(ends, len, sizes))), CLASSES + 1)?;
    let on_host = to_vec::<u32>(&counts)?;
    if on_host[CLASSES] > 0 || segments.len() == 0 {
        offsets.check(Some(len))?;
    }
    let on_host = &on_host[..CLASSES];
    let total = on_host.iter().map(|&count| count as usize).sum();
    let list = match total {
        0 => return Ok(Vec::new()),
        _ if u32::try_from(len).is_ok() => list::<u32>(&segments, &counts, [total, len], sizes)?,
        _ => list::<u64>(&segments, &counts, [total, len], sizes)?,
    };
    let mut next = 0;
    let rows = |(class, &count): (u32, &u32)| {
        let first = next;
        next += count as usize;
        let longest = sizes.capacity(class).min(len);
        // The sort does not check its rows, and another thread's launch could change the offsets.
        let bounded = op!(|[start, end]: [usize; 2]| {
            let start = start.min(len.saturating_sub(1));
            [start, end.min(len).saturating_sub(start).max(1).min(longest)]
        });
        Ok(Rows { table: mapped(&list.part(first..next)?, bounded), longest, is_all: false })
    };
    (0..).zip(on_host).filter(|&(_, &count)| count > 0).map(rows).collect()
}

/// The start and the end of the `total` segments that have a class.
fn list<I: IndexType>(segments: &Input, counts: &Input, [total, len]: [usize; 2], sizes: Sizes) -> Result<Input> {
    let device = segments.device();
    let group = device.tuning().merge_group;
    let list = scratch::<[I; 2]>(device, &[total])?;
    let listed = &mut writing(&zeros::<u32>(device, &[CLASSES])?);
    // SAFETY: the workgroups cover the segments, and both arrays have the classes.
    unsafe { list_by_class::<I>(&reading(segments), len, &reading(counts), listed, &mut writing(&list), sizes) }
        .workgroup(group)
        .launch_groups(segments.len().div_ceil(group * ITEMS))?;
    Ok(mapped(&list, op!(|ends: [I; 2]| ends.map(to_usize::<I>))))
}
