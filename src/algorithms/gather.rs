//! Picks elements by their indices.

use super::operand::{lookup, mapped, reading, writing};
use crate::lang::{global_index, global_position};
use crate::storage::{Input, Region, checked_len};
use crate::{DeviceType, Result, kernel, op};

/// The elements at some row-major indices of `u32`, lazily.
pub fn gathered<T: DeviceType>(from: &Input, indices: &Input) -> Input {
    let element = lookup::<T>(from);
    mapped(indices, op!(|index: u32| (element)(index as usize)))
}

/// Staging goes by the arguments' own element types, so this one instance serves all units.
///
/// # Safety
/// The range must be the number of indices and the units of an element, and `from` must have each index.
#[kernel(unchecked)]
unsafe fn gather_units(#[constant] from: &[()], #[constant] indices: &[usize], units: usize, to: &mut [()]) {
    let [element, unit] = global_position();
    to[global_index()] = from[indices[element] * units + unit];
}

/// The elements of an array or view at some row-major indices, in the shape of those.
///
/// # Safety
/// It must have each index.
pub unsafe fn gather(from: &Input, indices: &Input) -> Result<Input> {
    checked_len(&[from.len(), from.region().ty.size as usize])?;
    let to = Region::allocate(from.device(), from.region().ty, indices.shape())?;
    let [from_units, to_units] = [from.region(), &to].map(|region| Input::from(region.units()));
    let units = to_units.len() / indices.len().max(1);
    // SAFETY: the caller vouches for the indices.
    unsafe { gather_units(&reading(&from_units), &reading(indices), units, &mut writing(&to_units)) }
        .launch([indices.len(), units])?;
    Ok(to.into())
}
