//! The least and the greatest element, and their indices.

use std::cmp::Ordering;

use super::Reduction;
use crate::storage::Input;
use crate::{DeviceType, Op, Result, SortKey, device, op};

/// Compares for an extremum: `Less` if `a` wins. A value that has no order, such as NaN, never does.
#[device]
fn rank<T: DeviceType>(a: T, b: T, greatest: bool, compare: impl Fn(T, T) -> Option<Ordering>) -> Ordering {
    let is_unordered = |value: T| compare(value, value).is_none();
    let order = if greatest { compare(b, a) } else { compare(a, b) };
    order.unwrap_or(is_unordered(a).cmp(&is_unordered(b)))
}

/// Ties go as in `Iterator::min` and `max`: to the first and to the last.
pub fn extremum<T: SortKey, const GREATEST: bool>(input: &Input) -> Result<Option<T>> {
    let compare = Op::<(T, T), _>::partial_order();
    let wins = op!(|a: T, b: T| match rank(a, b, GREATEST, compare) {
        Ordering::Less => a,
        Ordering::Equal if !GREATEST => a,
        _ => b,
    });
    Reduction::built_in(wins, None).whole(input)
}

/// Ties go to the first.
pub fn extremum_index<T: SortKey, const GREATEST: bool>(input: &Input) -> Result<Option<usize>> {
    let compare = Op::<(T, T), _>::partial_order();
    let wins = op!(|a: (usize, T), b: (usize, T)| if rank(a.1, b.1, GREATEST, compare).then(a.0.cmp(&b.0)).is_lt() {
        a
    } else {
        b
    });
    let reduction = Reduction { commutes: true, ..Reduction::ordered(wins, None) };
    Ok(reduction.whole(&input.enumerated())?.map(|(index, _)| index))
}
