//! The algorithms hold untyped inputs. These functions make them, and give them types for a kernel's call.
//!
//! They hide which array type stands for an input, so that no algorithm calls the public methods that are built on it.

use ka_core::backend::Placement;

use crate::storage::{Input, Region};
use crate::{Device, DeviceType, Lazy, Op, Readable, Result, ViewMut, Writable, op};

/// An operator that a reduction or a scan folds with.
pub type Combine<'a, T> = Op<'a, (T, T), T>;

/// Any input as a kernel's `&[T]`.
pub fn reading<T: DeviceType>(input: &Input) -> impl Readable<T, 1> + use<T> {
    Lazy::new(input.clone())
}

/// Any array or view as a kernel's `&mut [T]`.
pub fn writing<T: DeviceType>(input: &Input) -> impl Writable<T, 1> + use<T> {
    ViewMut::new(input.clone())
}

/// An input of rank `N` as a kernel's `&NdSlice<T, N>`.
pub fn reading_nd<T: DeviceType, const N: usize>(input: &Input) -> impl Readable<T, N> + use<T, N> {
    Lazy::new(input.clone())
}

/// An array or view of rank `N` as a kernel's `&mut NdSlice<T, N>`.
pub fn writing_nd<T: DeviceType, const N: usize>(input: &Input) -> impl Writable<T, N> + use<T, N> {
    ViewMut::new(input.clone())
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

/// Memory for one element that the host will wait for. It is in the host's memory, which saves a copy.
pub fn answer<T: DeviceType>(device: &Device) -> Result<Input> {
    Region::place(device, T::__ty(), &[1], Placement::Host).map(Input::from)
}

/// Memory from the pool, which the caller must write before it reads.
pub fn scratch<T: DeviceType>(device: &Device, shape: &[usize]) -> Result<Input> {
    Region::allocate(device, T::__ty(), shape).map(Input::from)
}
