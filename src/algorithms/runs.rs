//! Runs of equal neighbouring keys. A key that differs from the one before it is the *head* of its run.

use std::sync::atomic::AtomicU64;

use super::chunked::{Runs, is_chunked};
use super::index::{IndexType, to_index, to_usize};
use super::operand::{Combine, answer, reading, scratch, writing};
use super::prefetch::{Prefetch, prefetch_ahead};
use super::scan::chain::{Chain, before_tile};
use super::scan::{ScanOptions, scan};
use super::select::first_of;
use super::tile::{fitting_group, is_large, words};
use super::transfer::to_vec;
use crate::lang::*;
use crate::parts::optional::segmented;
use crate::parts::{Items, Tile, Tiling};
use crate::storage::Input;
use crate::{DeviceType, Launch, Result, device, kernel, op};

/// The choices that a kernel over runs is compiled for.
#[device]
#[derive(Clone, Copy)]
struct RunVariant {
    tiling: Tiling,
    chain: Chain,
    /// Whether this is the first of several passes, which writes only the totals of the tiles.
    only_totals: bool,
    prefetch: Prefetch,
}

/// The workgroup's tile, its keys, which of them are heads, and its values.
///
/// # Safety
/// The keys must have this tile, and there must be as many values.
#[device(unchecked)]
unsafe fn load_runs<K: DeviceType + PartialEq, V: DeviceType>(
    keys: &[K],
    values: &[V],
    variant: RunVariant,
) -> (Tile, Items<K>, Items<bool>, Items<V>) {
    let size = group_size() * variant.tiling.items();
    let start = group_index() * size;
    let tile = Tile::new(start..keys.len(), variant.tiling);
    let own = tile.load(|index| keys[index]);
    let own_values = tile.load(|index| values[index]);
    let previous = tile.previous(own, |index| keys[index]);
    prefetch_ahead(keys, start, size, variant.prefetch);
    prefetch_ahead(values, start, size, variant.prefetch);
    // As in `Vec::dedup`, the later key is on the left of `==`.
    let is_head = |item: usize| (item == 0 && start + tile.place(0) == 0) | !(own[item] == previous[item]);
    (tile, own, Items::from_fn(own.len(), is_head), own_values)
}

/// [`before_tile`], or in a first pass nothing but a note of the total.
///
/// # Safety
/// As for that function. In a first pass, `carries` must have an element for each workgroup.
#[device(unchecked)]
unsafe fn link<T: DeviceType>(
    variant: RunVariant,
    statuses: &[AtomicU64],
    carries: &mut [T],
    total: Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> Option<T> {
    if !variant.only_totals {
        return before_tile(variant.chain, statuses, carries, None, total, combine);
    }
    if let Some(total) = total.filter(|_| local_index() == 0) {
        carries[group_index()] = total;
    }
    None
}

/// Joins two stretches. Each has its number of heads, and the total since the last.
///
/// # Safety
/// None: it is unchecked only so that the counts wrap, as they may after a fault.
#[device(unchecked)]
unsafe fn join_counted<V: DeviceType, I: IndexType>(a: (I, V), b: (I, V), combine: &impl Fn(V, V) -> V) -> (I, V) {
    (a.0 + b.0, if b.0 > I::ZERO { b.1 } else { combine(a.1, b.1) })
}

/// # Safety
/// As for [`link`], with one row. `values` and `out` must be as long as the keys.
#[kernel(unchecked)]
unsafe fn scan_runs<K: DeviceType + PartialEq, V: DeviceType>(
    #[constant] keys: &[K],
    #[constant] values: &[V],
    combine: impl Fn(V, V) -> V,
    statuses: &[AtomicU64],
    carries: &mut [(bool, V)],
    out: &mut [V],
    #[specialize] variant: RunVariant,
) {
    let (tile, _, heads, own) = load_runs(keys, values, variant);
    let carry =
        |total| link(variant, statuses, carries, total, &|a, b| segmented(a, b, &combine)).map(|(_, total)| total);
    let scanned = tile.segmented_scan(own, heads, &combine, carry);
    if !variant.only_totals {
        tile.store(scanned.inclusive(), |index, total| out[index] = total);
    }
}

/// Each head writes its own key, and the total of the run before it. The last element writes how many runs there are.
///
/// # Safety
/// As for [`link`], with one row. There must be as many values as keys, and `count` must have an element.
#[kernel(unchecked)]
unsafe fn reduce_runs<K: DeviceType + PartialEq, V: DeviceType, I: IndexType>(
    #[constant] keys: &[K],
    #[constant] values: &[V],
    combine: impl Fn(V, V) -> V,
    statuses: &[AtomicU64],
    carries: &mut [(I, V)],
    run_keys: &mut [K],
    totals: &mut [V],
    count: &mut [I],
    #[specialize] variant: RunVariant,
) {
    let (tile, own_keys, heads, own) = load_runs(keys, values, variant);
    let ranks = tile.rank(heads);
    let mut earlier = 0;
    let mut carry = |total: Option<V>| {
        let total = total.map(|total| (to_index::<I>(ranks.total()), total));
        let (runs, before) = link(variant, statuses, carries, total, &|a, b| join_counted(a, b, &combine))?;
        earlier = to_usize(runs);
        Some(before)
    };
    let (ended, last) = if size_of::<V>() == 0 {
        carry(Some(own[0]));
        (own, own)
    } else {
        let scanned = tile.segmented_scan(own, heads, &combine, |total| carry(total.map(|(_, total)| total)));
        (scanned.exclusive(), scanned.inclusive())
    };
    if variant.only_totals {
        return;
    }
    // After a fault, the counts mean nothing.
    let earlier = earlier.min(tile.range().start);
    ranks.for_each(earlier, |item, run| {
        run_keys[run] = own_keys[item];
        if run > 0 {
            totals[run - 1] = ended[item];
        }
    });
    let runs = earlier + ranks.total();
    if tile.range().end == keys.len() {
        tile.store(last, |index, total| {
            if index + 1 == keys.len() {
                totals[runs.saturating_sub(1)] = total;
                count[0] = to_index(runs);
            }
        });
    }
}

/// Launches a kernel once or twice, given its statuses and carries. `join` combines the totals of its tiles.
fn run_passes<T: DeviceType>(
    keys: &Input,
    item_words: usize,
    join: &Combine<'_, T>,
    kernel: impl Fn(&Input, &Input, RunVariant) -> Launch,
) -> Result<()> {
    let device = keys.device();
    let tuning = device.tuning();
    let items = (tuning.run_words / item_words).clamp(1, tuning.run_items);
    let run = tuning.run_run.min(1 << items.ilog2());
    let tiling = Tiling::new(items / run, run);
    // Each subgroup needs shared memory for a total. A workgroup for large ones may be too small to have subgroups.
    let lanes = if is_large::<T>() { 1 } else { device.description().target.capabilities.subgroup_size as usize };
    let group = fitting_group(device, tuning.run_group, (words::<T>() + 2).div_ceil(lanes));
    let tiles = keys.len().div_ceil(group * tiling.items());
    let chain = if tiles > 1 { Chain::new::<T>(device, None)? } else { Chain::MultiPass };
    let prefetch = Prefetch::new(device, chain.is_single_pass(), group * tiling.items(), item_words);
    let carries = scratch::<T>(device, &[if chain.is_single_pass() { 0 } else { tiles - 1 }])?;
    let launch = |only_totals: bool, tiles: usize| {
        let variant = RunVariant { tiling, chain, only_totals, prefetch };
        kernel(&chain.statuses(device, tiles)?, &carries, variant).workgroup(group).launch_groups([1, tiles])
    };
    device.together(|| {
        if carries.len() > 0 {
            launch(true, carries.len())?;
            scan(&carries, join, ScanOptions::new(), &carries)?;
        }
        launch(false, tiles)
    })
}

fn in_chunks<'a, K: DeviceType + PartialEq, V>(
    keys: &'a Input,
    values: &'a Input,
    combine: &Combine<'_, V>,
) -> Runs<'a> {
    Runs { keys, values, same: op!(|key: K, previous: K| key == previous).erased(), combine: combine.erased() }
}

pub fn scan_by_key<K: DeviceType + PartialEq, V: DeviceType>(
    keys: &Input,
    values: &Input,
    combine: Combine<'_, V>,
) -> Result<Input> {
    keys.check_beside(values, "`scan_by_key`")?;
    let out = scratch::<V>(keys.device(), keys.shape())?;
    if keys.len() == 0 {
        return Ok(out);
    }
    if is_chunked(keys.device()) {
        return in_chunks::<K, V>(keys, values, &combine).scan(&out).map(|()| out);
    }
    let join = op!(|a: (bool, V), b: (bool, V)| segmented(a, b, &combine));
    run_passes(keys, words::<(K, V)>(), &join, |statuses, carries, variant| {
        let (statuses, carries) = (&mut writing(statuses), &mut writing(carries));
        // SAFETY: the shapes are equal, and `run_passes` does the rest.
        unsafe {
            scan_runs::<K, V>(
                &reading(keys),
                &reading(values),
                combine.clone(),
                statuses,
                carries,
                &mut writing(&out),
                variant,
            )
        }
    })?;
    Ok(out)
}

/// The first key and the total of each run. It waits for their number.
pub fn reduce_by_key<K: DeviceType + PartialEq, V: DeviceType>(
    keys: &Input,
    values: &Input,
    combine: Combine<'_, V>,
) -> Result<[Input; 2]> {
    keys.check_beside(values, "`reduce_by_key`")?;
    let device = keys.device();
    if keys.len() > 0 && is_chunked(device) {
        let outputs = |runs| Ok([scratch::<K>(device, &[runs])?, scratch::<V>(device, &[runs])?]);
        in_chunks::<K, V>(keys, values, &combine).reduce(outputs)
    } else if u32::try_from(keys.len()).is_ok() {
        counted::<K, V, u32>(keys, values, combine)
    } else {
        counted::<K, V, u64>(keys, values, combine)
    }
}

fn counted<K: DeviceType + PartialEq, V: DeviceType, I: IndexType>(
    keys: &Input,
    values: &Input,
    combine: Combine<'_, V>,
) -> Result<[Input; 2]> {
    let device = keys.device();
    // The number is known only afterwards, so this needs room for all.
    let run_keys = scratch::<K>(device, &[keys.len()])?;
    let totals = scratch::<V>(device, &[keys.len()])?;
    if keys.len() == 0 {
        return Ok([run_keys, totals]);
    }
    let count = answer::<I>(device)?;
    // SAFETY: it has no conditions.
    let join = op!(|a: (I, V), b: (I, V)| unsafe { join_counted(a, b, &combine) });
    run_passes(keys, words::<(K, V)>(), &join, |statuses, carries, variant| {
        let (statuses, carries) = (&mut writing(statuses), &mut writing(carries));
        let (run_keys, totals, count) = (&mut writing(&run_keys), &mut writing(&totals), &mut writing(&count));
        // SAFETY: the outputs have room for all, and `run_passes` does the rest.
        unsafe {
            reduce_runs::<K, V, I>(
                &reading(keys),
                &reading(values),
                combine.clone(),
                statuses,
                carries,
                run_keys,
                totals,
                count,
                variant,
            )
        }
    })?;
    let runs = to_usize(to_vec::<I>(&count)?[0]);
    Ok([first_of::<K>(&run_keys, runs), first_of::<V>(&totals, runs)])
}
