//! Filling, updating and reversing in place.

use super::operand::{reading, writing};
use crate::lang::global_index;
use crate::storage::{Input, Region};
use crate::{Device, DeviceType, Op, Result, kernel, op};

/// # Safety
/// The range must be the length.
#[kernel(unchecked)]
unsafe fn fill_with<T: DeviceType>(value: T, to: &mut [T]) {
    to[global_index()] = value;
}

pub fn fill<T: DeviceType>(to: &Input, value: T) -> Result<()> {
    // SAFETY: the range is the length.
    unsafe { fill_with(value, &mut writing(&to.permuted(&to.memory_order())?)) }.launch(to.len())
}

/// New memory with all its bytes zero.
pub fn zeros<T: DeviceType>(device: &Device, shape: &[usize]) -> Result<Input> {
    let region = Region::allocate(device, T::__ty(), shape)?;
    if region.storage.bytes > 0 {
        fill(&region.whole_block().into(), [0u32; 4])?;
    }
    Ok(region.into())
}

/// # Safety
/// The range must be the length of both.
#[kernel(unchecked)]
unsafe fn map_in_place<T: DeviceType, U: DeviceType>(own: &mut [T], #[constant] other: &[U], new: impl Fn(T, U) -> T) {
    let i = global_index();
    own[i] = new(own[i], other[i]);
}

pub fn update<T: DeviceType, U: DeviceType>(own: &Input, other: &Input, new: Op<'_, (T, U), T>) -> Result<()> {
    own.check_beside(other, "an update in place")?;
    let order = own.memory_order();
    // SAFETY: the shapes are equal.
    unsafe { map_in_place(&mut writing(&own.permuted(&order)?), &reading(&other.permuted(&order)?), new) }
        .launch(own.len())
}

/// Replaces each element by the operator's result on it.
pub fn apply<T: DeviceType>(own: &Input, change: Op<'_, (T,), T>) -> Result<()> {
    update(own, &Input::indices(own.device(), own.shape()), op!(|own: T, _: usize| (change)(own)))
}

/// Staging goes by the argument's own element type, so this one instance serves all.
///
/// # Safety
/// The range must be half the length.
#[kernel(unchecked)]
unsafe fn swap_ends(elements: &mut [()]) {
    let front = global_index();
    let back = elements.len() - 1 - global_index();
    (elements[front], elements[back]) = (elements[back], elements[front]);
}

pub fn reverse(elements: &Input) -> Result<()> {
    // SAFETY: the range is half the length.
    unsafe { swap_ends(&mut writing(elements)) }.launch(elements.len() / 2)
}
