//! Random inputs, which are made on the device. `bench.cuh` makes the same.

use ka::prelude::*;

use crate::keys::random;

#[device]
pub fn word(seed: u32, index: usize) -> u32 {
    random(random(seed as usize).wrapping_add(index as u32) as usize)
}

/// From 0 to 1.
#[device]
pub fn unit(word: u32) -> f32 {
    (word >> 8) as f32 * (1.0 / 16_777_216.0)
}

/// A number, or several. Those of a whole array follow each other in one sequence.
#[device]
pub trait Random: DeviceType {
    fn draw(seed: u32, index: usize) -> Self;
}

#[device]
impl Random for u32 {
    fn draw(seed: u32, index: usize) -> Self {
        word(seed, index)
    }
}

#[device]
impl Random for f32 {
    fn draw(seed: u32, index: usize) -> Self {
        unit(word(seed, index))
    }
}

#[device]
impl Random for f64 {
    fn draw(seed: u32, index: usize) -> Self {
        unit(word(seed, index)) as f64
    }
}

#[kernel]
fn draw_all<T: Random>(seed: u32, elements: &mut [T]) {
    elements[global_index()] = T::draw(seed, global_index());
}

pub fn random_array<T: Random, const N: usize>(
    device: &Device,
    seed: u32,
    shape: [usize; N],
) -> ka::Result<Array<T, N>> {
    let len = shape.iter().product::<usize>();
    let mut elements = Array::<T>::zeros(device, len)?;
    draw_all(seed, &mut elements).launch(len)?;
    elements.into_shape(shape)
}

/// Rising numbers, whose gaps are `step` on average and differ from it by less than `spread`.
pub fn rising(device: &Device, len: usize, step: u32, spread: u32) -> ka::Result<Array<u32>> {
    let mut numbers = Array::<u32>::zeros(device, len)?;
    foreachindex!(len, |i| numbers[i] = step * i as u32 + random(i) % spread)?;
    Ok(numbers)
}
