//! Binary search, with an invocation for each needle.

use std::cmp::Ordering;

use super::chunked::is_chunked;
use super::index::{IndexType, index_fits, to_index};
use super::operand::{reading, scratch, writing};
use crate::lang::global_index;
use crate::storage::Input;
use crate::{DeviceType, Op, Result, kernel};

/// # Safety
/// The range must be the length of `needles` and of `out`.
#[kernel(unchecked)]
unsafe fn search<T: DeviceType, U: DeviceType, I: IndexType>(
    #[constant] sorted: &[T],
    #[constant] needles: &[U],
    compare: impl Fn(T, U) -> Ordering,
    out: &mut [I],
    #[specialize] (upper, is_chunked): (bool, bool),
) {
    let needle = needles[global_index()];
    let is_before = |order: Ordering| if upper { order.is_le() } else { order.is_lt() };
    // Every needle then takes as many steps, so a processor can start on the next before this one is done.
    if is_chunked {
        out[global_index()] = to_index(sorted.partition_point(|&element| is_before(compare(element, needle))));
        return;
    }
    // This loads one element less than `partition_point` does.
    let mut low = 0;
    let mut high = sorted.len();
    while low < high {
        // SAFETY: the sum is below `high`.
        let middle = unsafe { low.unchecked_add((high - low) / 2) };
        if is_before(compare(sorted[middle], needle)) {
            // SAFETY: so this one is at most `high`.
            low = unsafe { middle.unchecked_add(1) }
        } else {
            high = middle
        }
    }
    out[global_index()] = to_index(low);
}

/// Counts the elements that are less than each needle, or with `upper` no greater.
pub fn bounds<T: DeviceType, U: DeviceType>(
    sorted: &Input,
    needles: &Input,
    compare: Op<'_, (T, U), Ordering>,
    upper: bool,
) -> Result<Input> {
    let out = scratch::<u32>(needles.device(), needles.shape())?;
    bounds_into::<T, U, u32>(sorted, needles, compare, upper, &out).map(|()| out)
}

pub fn bounds_into<T: DeviceType, U: DeviceType, I: IndexType>(
    sorted: &Input,
    needles: &Input,
    compare: Op<'_, (T, U), Ordering>,
    upper: bool,
    out: &Input,
) -> Result<()> {
    let side = if upper { "upper" } else { "lower" };
    index_fits::<I>(
        sorted.len(),
        format_args!("`{side}_bound_into` or `{side}_bound_by_into` with an array of `u64`"),
    )?;
    needles.check_beside(out, "the output of a search")?;
    // SAFETY: the shapes are equal.
    unsafe {
        search::<T, U, I>(
            &reading(sorted),
            &reading(needles),
            compare,
            &mut writing(out),
            (upper, is_chunked(out.device())),
        )
    }
    .launch(out.len())
}
