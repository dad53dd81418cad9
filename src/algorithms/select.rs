//! Stream compaction: keeps the values of a sequence of `Option`s, in order.

use std::sync::atomic::AtomicU64;

use ka_core::ErrorKind;

use super::arithmetic::add;
use super::copy;
use super::index::{IndexType, to_index, to_usize};
use super::operand::{answer, mapped, reading, scratch, writing};
use super::prefetch::{Prefetch, prefetch_ahead};
use super::reduce::{Pass, Reduction};
use super::scan::chain::{Chain, before_tile};
use super::scan::{ScanAlgorithm, ScanOptions, scan};
use super::tile::{Extents, Tiling, load_tile, words};
use super::transfer::to_vec;
use crate::lang::*;
use crate::storage::Input;
use crate::{DeviceType, Op, Result, kernel, op};

/// One workgroup for each tile. The last writes how many values there are.
///
/// # Safety
/// As for [`before_tile`], with one row, and `count` must have an element.
#[kernel(unchecked)]
unsafe fn compact<T: DeviceType, I: IndexType>(
    #[constant] options: &[Option<T>],
    statuses: &[AtomicU64],
    #[constant] carries: &[I],
    out: &mut [T],
    count: &mut [I],
    #[specialize] items: usize,
    #[specialize] chain: Chain,
    #[specialize] prefetch: Prefetch,
) {
    let size = group_size() * items;
    let lane = lane_index();
    let start = group_index() * size;
    let left = options.len() - group_index() * size;
    // A subgroup takes consecutive elements, so the values of each of its rows are neighbours too.
    let place = |item: usize| (subgroup_index() * items + item) * subgroup_size() + lane;
    let mut own = load_tile(items, [left.min(size), size], place, |place| options[start + place]);
    prefetch_ahead(options, start, size, prefetch);
    let mut kept = 0;
    #[unroll]
    for (item, own) in own[..items].iter_mut().enumerate() {
        *own = own.filter(|_| place(item) < left);
        kept += u32::from(own.is_some());
    }

    let Prefix { before, total } = scan_subgroups(subgroup_sum(kept), &|a, b| a + b);
    let total = to_index::<I>(total as usize);
    let earlier = before_tile(chain, statuses, carries, None, Some(total), &|a: I, b: I| a + b).unwrap_or(I::ZERO);
    if local_index() == 0 && left <= size {
        count[0] = earlier + total;
    }
    let mut next = to_usize(earlier) + before.unwrap_or(0) as usize;
    #[unroll]
    for own in &own[..items] {
        let keeping = subgroup_ballot(own.is_some());
        // After a fault, the counts mean nothing.
        if let (&Some(value), Some(slot)) = (own, out.get_mut(next + keeping.count_below(lane))) {
            *slot = value;
        }
        next += keeping.count();
    }
}

pub fn passing<T: DeviceType>(input: &Input, test: Op<'_, (T,), bool>, forced: Option<ScanAlgorithm>) -> Result<Input> {
    values::<T>(&mapped(input, op!(|element: T| (test)(element).then_some(element))), forced)
}

/// The indices of the flags that are set.
pub fn indices<I: IndexType>(flags: &Input) -> Result<Input> {
    let options = mapped(&flags.enumerated(), op!(|(index, flag): (usize, bool)| flag.then_some(to_index::<I>(index))));
    values::<I>(&options, None)
}

/// Waits for the number of values.
pub fn values<T: DeviceType>(options: &Input, forced: Option<ScanAlgorithm>) -> Result<Input> {
    options.check()?;
    if u32::try_from(options.len()).is_ok() {
        counted::<T, u32>(options, forced)
    } else {
        counted::<T, u64>(options, forced)
    }
}

fn counted<T: DeviceType, I: IndexType>(options: &Input, forced: Option<ScanAlgorithm>) -> Result<Input> {
    let device = options.device();
    let len = options.len();
    let tuning = options.device().tuning();
    let chain = Chain::new::<I>(device, forced)?;
    let items = (tuning.filter_items / words::<T>()).max(1);
    let is_small = len < tuning.filter_tiles * tuning.filter_group * items;
    let items = if is_small { (tuning.filter_small_items / words::<T>()).max(1) } else { items };
    let tiles = len.div_ceil(tuning.filter_group * items);
    if len == 0 {
        return scratch::<T>(device, &[0]);
    }
    let last = |counts: &Input| Ok(to_vec::<I>(counts)?.pop().map_or(0, to_usize));
    let count = answer::<I>(device)?;
    let prefetch = Prefetch::new(device, chain.single_pass, tuning.filter_group * items, words::<T>());
    let launch = |carries: &Input, out: &Input| {
        let statuses = &mut writing(&chain.statuses(device, tiles)?);
        // SAFETY: there is a workgroup for each tile, with new statuses or else with its carry.
        unsafe {
            compact::<T, I>(
                &reading(options),
                statuses,
                &reading(carries),
                &mut writing(out),
                &mut writing(&count),
                items,
                chain,
                prefetch,
            )
        }
        .workgroup(tuning.filter_group)
        .launch_groups([1, tiles])
    };

    if chain.single_pass {
        // The number is known only afterwards, so this needs room for all.
        let room = match scratch::<T>(device, &[len]) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && forced.is_none() => {
                return counted::<T, I>(options, Some(ScanAlgorithm::MultiPass));
            }
            room => room?,
        };
        device.together(|| launch(&scratch::<I>(device, &[0])?, &room))?;
        let kept = last(&count)?;
        let out = room.region().reinterpret(T::__ty(), kept).into();
        return if kept < len / tuning.filter_waste { copy::collect::<T>(&out).or(Ok(out)) } else { Ok(out) };
    }
    let add = add::<I>();
    let ones = mapped(options, op!(|option: Option<T>| to_index::<I>(usize::from(option.is_some()))));
    let pass = Pass { tiling: Tiling { rows: items, run: 1 }, group: Some([1, tuning.filter_group, 1]), passes: 1 };
    let sums =
        Reduction::built_in(add.clone(), None).partials(&ones, Extents { outer: 1, len, inner: 1 }, pass, tiles)?;
    scan(&sums, &add, ScanOptions::new().algorithm(ScanAlgorithm::MultiPass), &sums)?;
    let total = sums.part(tiles - 1..tiles)?;
    let out = scratch::<T>(device, &[last(&total)?])?;
    launch(&sums, &out).map(|()| out)
}
