//! Reductions and scans over a workgroup.

use ka_macros::library;

use super::subgroup::scan_lanes;
use super::{
    barrier, group_size, lane_index, local_index, shared_uninit_slice, subgroup_index, subgroup_reduce, subgroup_scan,
    subgroup_shuffle, subgroup_size,
};
use crate::DeviceType;

/// What comes before an invocation or a subgroup, and the total of the workgroup.
#[library]
#[derive(Clone, Copy)]
pub(crate) struct Prefix<T> {
    /// `None` for the first.
    pub before: Option<T>,
    pub total: T,
}

/// Scans the subgroups' totals, which the last lane of each must have.
#[library]
pub(crate) fn scan_subgroups<T: DeviceType>(total: T, combine: &impl Fn(T, T) -> T) -> Prefix<T> {
    let prefix = scan_totals(total, combine);
    // In a loop, the next iteration writes the totals again.
    barrier();
    prefix
}

/// The same, but the caller must end with a barrier.
#[library]
fn scan_totals<T: DeviceType>(total: T, combine: &impl Fn(T, T) -> T) -> Prefix<T> {
    let count = group_size() / subgroup_size();
    let own = subgroup_index();
    let local = local_index();
    // SAFETY: each subgroup writes its element before the barrier.
    let totals = unsafe { shared_uninit_slice::<T>(count) };
    if lane_index() == subgroup_size() - 1 {
        totals[own] = total;
    }
    barrier();
    let previous = own.saturating_sub(1);
    let (before, total) = if count <= subgroup_size() {
        let scanned = scan_lanes(totals[lane_index().min(count - 1)], count, lane_index() < count, combine);
        (subgroup_shuffle(scanned, previous), subgroup_shuffle(scanned, count - 1))
    } else {
        #[unroll]
        for step in 0..count.next_power_of_two().ilog2() {
            let sum = if local >= 1 << step && local < count {
                Some(combine(totals[local - (1 << step)], totals[local]))
            } else {
                None
            };
            barrier();
            if let Some(sum) = sum {
                totals[local.min(count - 1)] = sum;
            }
            barrier();
        }
        (totals[previous], totals[count - 1])
    };
    Prefix { before: (own > 0).then_some(before), total }
}

/// An exclusive scan that needs no neutral element.
#[library]
fn scan_group<T: DeviceType>(value: T, combine: impl Fn(T, T) -> T) -> Prefix<T> {
    let inclusive = subgroup_scan(value, &combine);
    let in_subgroup = subgroup_shuffle(inclusive, lane_index() + subgroup_size() - 1);
    let Prefix { before, total } = scan_subgroups(inclusive, &combine);
    Prefix {
        before: if lane_index() == 0 {
            before
        } else {
            Some(before.map_or(in_subgroup, |before| combine(before, in_subgroup)))
        },
        total,
    }
}

/// Combines the values of all invocations of the workgroup, in the order of [`local_index`], and
/// gives each the result. The operator need only be associative. It contains barriers.
#[doc(alias = "BlockReduce")]
#[library]
pub fn workgroup_reduce<T: DeviceType>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let total = scan_totals(subgroup_reduce(value, &combine), &combine).total;
    // One invocation hands it to all, so that it is known to be the same for all, and can steer a barrier.
    // SAFETY: it is written before the barrier.
    let result = unsafe { shared_uninit_slice::<T>(1) };
    if local_index() == 0 {
        result[0] = total;
    }
    barrier();
    result[0]
}

/// Combines the values of the invocations up to and including this one, as [`workgroup_reduce`].
#[doc(alias = "BlockScan")]
#[library]
pub fn workgroup_scan<T: DeviceType>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let inclusive = subgroup_scan(value, &combine);
    scan_subgroups(inclusive, &combine).before.map_or(inclusive, |before| combine(before, inclusive))
}

/// Combines `init` and the values of the invocations before this one, as [`workgroup_reduce`].
#[library]
pub fn workgroup_exclusive_scan<T: DeviceType>(value: T, init: T, combine: impl Fn(T, T) -> T) -> T {
    scan_group(value, &combine).before.map_or(init, |before| combine(init, before))
}
