//! Reductions. Workgroups reduce their shares to partial results, and one more reduces those.

use std::any::TypeId;

use ka_core::ensure;
use ka_core::types::Prim;

use super::elementwise;
use super::tile::{Tiling, for_each_strided, tile_at};
use crate::array::Input;
use crate::lang::intrinsics::wrapping_sum;
use crate::lang::{group_index, group_size, local_index, workgroup_reduce};
use crate::{Array, DeviceType, Lazy, Op, Readable, Result, ViewMut, device, kernel, op};

/// The workgroup of the ordered reduction, which every device allows.
const ORDERED_GROUP: usize = 128;
/// How many neighbouring elements each of its invocations folds.
const ORDERED_RUN: usize = 16;

/// For an operator that commutes and has a neutral element.
#[kernel]
fn reduce_unordered<T: DeviceType>(
    #[constant] elements: &[T],
    neutral: T,
    combine: impl Fn(T, T) -> T,
    partials: &mut [T],
    #[specialize] tiling: Tiling,
) {
    // Each tile is summed apart, which keeps a float's rounding error small.
    let mut sums = (neutral, None);
    let add = |sums: &mut (T, Option<T>), element| sums.1 = Some(sums.1.map_or(element, |sum| combine(sum, element)));
    for_each_strided(elements, tiling, &mut sums, add, |sums| {
        sums.0 = sums.1.take().map_or(sums.0, |sum| combine(sums.0, sum))
    });
    let total = workgroup_reduce(sums.0, &combine);
    if let (0, Some(partial)) = (local_index(), partials.get_mut(group_index())) {
        *partial = total;
    }
}

/// An operator on values that may be missing, so that it never sees padding.
#[device]
fn lifted<T: DeviceType>(a: Option<T>, b: Option<T>, combine: impl Fn(T, T) -> T) -> Option<T> {
    if let (Some(a), Some(b)) = (a, b) { Some(combine(a, b)) } else { a.or(b) }
}

/// For any associative operator: each workgroup reduces one tile, in order.
#[kernel(workgroup = ORDERED_GROUP)]
fn reduce_ordered<T: DeviceType>(#[constant] elements: &[T], combine: impl Fn(T, T) -> T, partials: &mut [T]) {
    let size = group_size() * ORDERED_RUN;
    // SAFETY: there is one workgroup for each tile.
    let tile = unsafe { tile_at(elements, group_index().unchecked_mul(size), size) };
    let own = tile.iter().skip(local_index() * ORDERED_RUN).take(ORDERED_RUN).copied().reduce(&combine);
    if let (Some(total), 0) = (workgroup_reduce(own, |a, b| lifted(a, b, &combine)), local_index()) {
        partials[group_index()] = total;
    }
}

/// Writes the reduction of at least one element to `out`.
fn reduce<T: DeviceType>(
    input: &Input,
    combine: &Op<'_, (T, T), T>,
    neutral: Option<T>,
    out: &Input,
    is_first: bool,
) -> Result<()> {
    let (device, elements) = (input.device(), Lazy::<T, 1>::new(input.clone()));
    let tuning = device.tuning();
    let tiling = Tiling::for_size(tuning.reduce_rows, tuning.reduce_run, size_of::<T>());
    let groups = match neutral {
        Some(_) if is_first => {
            input.len().div_ceil(tuning.reduce_group * tiling.rows * tiling.run).min(tuning.reduce_groups)
        }
        Some(_) => 1,
        None => input.len().div_ceil(ORDERED_GROUP * ORDERED_RUN),
    };
    let partials = if groups == 1 { out.clone() } else { Array::<T>::uninit(device, [groups])?.__input() };
    let target = &mut ViewMut::<T, 1>::new(partials.clone());
    match neutral {
        Some(neutral) => {
            reduce_unordered(&elements, neutral, combine.clone(), target, tiling).workgroup(tuning.reduce_group)
        }
        None => reduce_ordered(&elements, combine.clone(), target),
    }
    .launch_groups(groups)?;
    if groups == 1 { Ok(()) } else { reduce(&partials, combine, neutral, out, false) }
}

/// `T` must implement `Add`.
pub fn sum<T: DeviceType + Default>(input: &Input, out: &Input) -> Result<()> {
    ensure!(out.len() == 1, InvalidArgument, "a sum goes to an array of 1 element, and this one has {}", out.len());
    if input.len() == 0 {
        // Launching nothing still finds the errors of a `zip`.
        return elementwise::collect(input, T::__ty()).and_then(|_| elementwise::fill(out, T::default()));
    }
    // Adding a negative zero changes no float, not even another negative zero.
    let neutral = Prim::of(TypeId::of::<T>())
        .map(|prim| T::__decode(T::__ty(), &(u64::from(prim.is_float()) << (8 * prim.bytes() - 1)).to_le_bytes()));
    reduce(input, &op!(|a: T, b: T| wrapping_sum(a, b)), neutral, out, true)
}
