//! The algorithms hold untyped inputs. These functions make them, and give them types for a kernel's call.
//!
//! They hide which array type stands for an input, so that no algorithm calls the public methods that are built on it.

use std::marker::PhantomData;

use ka_core::backend::Placement;

use crate::storage::{Input, Region};
use crate::{Device, DeviceType, Lazy, Op, Result, op};

/// An operator that a reduction or a scan folds with.
pub type Combine<'a, T> = Op<'a, (T, T), T>;

/// An input that a kernel can take, with the element type and the rank that the caller vouches for.
pub struct Operand<T, const N: usize>(pub Input, PhantomData<fn() -> T>);

/// Any input, in row-major order.
pub fn reading<T>(input: &Input) -> Operand<T, 1> {
    reading_nd(input)
}

/// The same for an array or view that the kernel writes.
pub use {reading as writing, reading_nd as writing_nd};

pub fn reading_nd<T, const N: usize>(input: &Input) -> Operand<T, N> {
    Operand(input.clone(), PhantomData)
}

/// Applies an operator to each element, lazily.
pub fn mapped<T, U>(input: &Input, op: Op<'_, (T,), U>) -> Input {
    input.mapped(op.operation)
}

/// An operator that gives the element at a row-major index.
pub fn lookup<T: DeviceType>(input: &Input) -> Op<'static, (usize,), T> {
    let elements = Lazy::<'static, T>::new(input.clone());
    op!(|index: usize| elements[index])
}

/// Applies an operator to each index below `len`, lazily.
pub fn tabulated<T>(device: &Device, len: usize, op: Op<'_, (usize,), T>) -> Input {
    mapped(&Input::indices(device, &[len]), op)
}

/// Memory for one element that the host will wait for. It is in the host's memory, which saves a copy.
pub fn answer<T: DeviceType>(device: &Device) -> Result<Input> {
    Region::place(device, T::__ty(), &[1], Placement::Host).map(Input::from)
}

/// Memory from the pool, which the caller must write before it reads.
pub fn scratch<T: DeviceType>(device: &Device, shape: &[usize]) -> Result<Input> {
    Region::allocate(device, T::__ty(), shape).map(Input::from)
}
