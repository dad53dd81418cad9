//! Filling, updating and reversing in place.

use super::{reading, writing};
use crate::array::{Input, Region};
use crate::lang::{global_index, global_size};
use crate::support::Data;
use crate::{DeviceType, Op, Result, kernel};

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

/// All of a region's allocation, with the padding that its block always has.
fn whole_block(region: &Region) -> Input {
    region.reinterpret(<[u32; 4]>::__ty(), region.storage.bytes.div_ceil(16) as usize)
}

/// Zeroes a new allocation.
pub fn zero(region: &Region) -> Result<()> {
    if region.storage.bytes == 0 { Ok(()) } else { fill(&whole_block(region), [0u32; 4]) }
}

/// # Safety
/// `latest` and `record` must have an element.
#[kernel(unchecked)]
unsafe fn zero_if_faulted(latest: &[u32], record: &[u32], serial: u32, block: &mut [[u32; 4]]) {
    // The record is in the host's memory, so it is read only if this launch or a later one has faulted.
    if latest[0].wrapping_sub(serial) < 1 << 31 && record[0] == serial {
        for index in (global_index()..block.len()).step_by(global_size()) {
            block[index] = [0; 4];
        }
    }
}

/// A launch that faults leaves elements unwritten. In a new allocation, they would show an earlier array's.
pub fn zero_after_fault(region: &Region, [latest, record]: &[Input; 2], serial: u32) -> Result<()> {
    let block = whole_block(region);
    // SAFETY: each is one word.
    unsafe { zero_if_faulted(&reading(latest), &reading(record), serial, &mut writing(&block)) }
        .launch(block.len().min(1 << 16))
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

/// Staging goes by the argument's own element type, so this one instance serves all.
///
/// # Safety
/// The range must be half the length.
#[kernel(unchecked)]
unsafe fn swap_ends(elements: &mut [()]) {
    let (front, back) = (global_index(), elements.len() - 1 - global_index());
    (elements[front], elements[back]) = (elements[back], elements[front]);
}

pub fn reverse(elements: &Input) -> Result<()> {
    // SAFETY: the range is half the length.
    unsafe { swap_ends(&mut writing(elements)) }.launch(elements.len() / 2)
}
