//! What `ka-mpi` needs beyond the public API. It has the same version, so nothing here is stable.
#![allow(missing_docs, reason = "it is no part of the documented API")]

use std::cmp::Ordering;
use std::ops::Range;

pub use crate::algorithms::arithmetic::{add, multiply};
use crate::algorithms::{scratch, sort, transfer};
use crate::element::{copy_initialized, decode_into, decode_over, encode_all, encode_into, host_vec};
use crate::{Array, Device, DeviceType, Lazy, Op, Result, SortOptions};

/// The bytes of an element on a device.
pub fn size<T: DeviceType>() -> usize {
    T::__ty().size as usize
}

pub fn to_bytes<T: DeviceType>(values: &[T]) -> Vec<u8> {
    encode_all(values)
}

pub fn write_bytes<T: DeviceType>(values: &[T], bytes: &mut [u8]) {
    encode_into(T::__ty(), values, bytes);
}

pub fn read_bytes<T: DeviceType>(bytes: &[u8], values: &mut [T]) {
    decode_over(T::__ty(), bytes, values);
}

/// So many values, of which those past the bytes are zeros.
pub fn from_bytes<T: DeviceType>(bytes: &[u8], len: usize) -> Result<Vec<T>> {
    let mut values = host_vec(len)?;
    decode_into(T::__ty(), bytes, &mut values);
    values.resize(len, T::__decode(T::__ty(), &vec![0; size::<T>()]));
    Ok(values)
}

/// An array that the caller must write before anything reads it.
pub fn unwritten<T: DeviceType, const N: usize>(device: &Device, shape: [usize; N]) -> Result<Array<T, N>> {
    scratch::<T>(device, &shape).map(Array::new)
}

/// Waits for the bytes of some elements, in row-major order.
pub fn download<T: DeviceType, const N: usize>(
    from: &Lazy<'_, T, N>,
    range: Range<usize>,
    mut bytes: &mut [u8],
) -> Result<()> {
    let part = from.input.part(range)?;
    transfer::read::<T>(&part, &mut |piece| {
        let own = bytes.split_off_mut(..piece.len()).expect("the caller has room for the elements");
        copy_initialized(piece, own);
    })
}

pub fn upload<T: DeviceType, const N: usize>(
    to: &mut Array<T, N>,
    range: Range<usize>,
    mut bytes: &[u8],
) -> Result<()> {
    let part = to.input.part(range)?;
    transfer::write(part.region(), &mut |piece| {
        let own = bytes.split_off(..piece.len()).expect("the caller has the elements");
        copy_initialized(own, piece);
    })
}

/// `sort_by`, for elements that may be lost after a fault.
pub fn sort_disposable<T: DeviceType, const N: usize>(
    array: &mut Array<T, N>,
    compare: Op<'_, (T, T), Ordering>,
) -> Result<()> {
    sort::sort_disposable(&array.input, &SortOptions::by(compare))
}
