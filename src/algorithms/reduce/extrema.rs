//! The least and the greatest element, and their indices.

use std::cmp::Ordering;

use ka_core::ensure;

use super::Reduction;
use crate::algorithms::copy::collect;
use crate::algorithms::index::index_fits;
use crate::algorithms::operand::mapped;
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
fn of_elements<T: SortKey, const GREATEST: bool>() -> Reduction<'static, T> {
    let compare = Op::<(T, T), _>::partial_order();
    let wins = op!(|a: T, b: T| match rank(a, b, GREATEST, compare) {
        Ordering::Less => a,
        Ordering::Equal if !GREATEST => a,
        _ => b,
    });
    Reduction::built_in(wins, None)
}

/// Ties go to the first.
fn of_indexed<T: SortKey, I: DeviceType + Ord, const GREATEST: bool>() -> Reduction<'static, (I, T)> {
    let compare = Op::<(T, T), _>::partial_order();
    let wins =
        op!(|a: (I, T), b: (I, T)| if rank(a.1, b.1, GREATEST, compare).then(a.0.cmp(&b.0)).is_lt() { a } else { b });
    Reduction { commutes: true, ..Reduction::ordered(wins, None) }
}

pub fn extremum<T: SortKey, const GREATEST: bool>(input: &Input) -> Result<Option<T>> {
    of_elements::<T, GREATEST>().whole(input)
}

pub fn extremum_index<T: SortKey, const GREATEST: bool>(input: &Input) -> Result<Option<usize>> {
    Ok(of_indexed::<T, usize, GREATEST>().whole(&input.enumerated())?.map(|(index, _)| index))
}

/// Refuses lines that have no elements.
fn check_lines(input: &Input, axes: &[usize]) -> Result<()> {
    let shape = input.shape();
    let has_lines = (0..shape.len()).all(|axis| axes.contains(&axis) || shape[axis] > 0);
    axes.iter().try_for_each(|&axis| {
        ensure!(
            input.extent(axis)? > 0 || !has_lines,
            InvalidArgument,
            "axis {axis} of the shape {shape:?} is empty, so it has no extremum"
        );
        Ok(())
    })
}

pub fn extrema<T: SortKey, const GREATEST: bool>(input: &Input, axes: &[usize]) -> Result<Input> {
    check_lines(input, axes)?;
    of_elements::<T, GREATEST>().along(input, axes)
}

/// Their positions on the axis, as `u32`.
pub fn extrema_indices<T: SortKey, const GREATEST: bool>(input: &Input, axis: usize) -> Result<Input> {
    check_lines(input, &[axis])?;
    index_fits::<u32>(input.extent(axis)?, "`argmin` or `argmax` on each line")?;
    let mut line = vec![1; input.shape().len()];
    line[axis] = input.extent(axis)?;
    let positions = Input::indices(input.device(), &line).viewed(|layout| layout.broadcast(input.shape()))?;
    let indexed = mapped(&positions, op!(|position: usize| position as u32)).zipped(input.clone());
    let found = of_indexed::<T, u32, GREATEST>().along(&indexed, &[axis])?;
    collect::<u32>(&mapped(&found, op!(|(position, _): (u32, T)| position)))
}
