//! Turns the host's values into a device's bytes, and back.

use std::mem::MaybeUninit;

use ka_core::types::{Kind, Type};
use ka_core::{Result, error};
use rayon::prelude::*;

use super::Data;

/// An empty vector with room for so many elements.
pub fn host_vec<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let reserved = values.try_reserve_exact(len);
    reserved.map_err(|_| error!(OutOfMemory, "the host has no room for {len} elements of {} bytes", size_of::<T>()))?;
    Ok(values)
}

/// A value's size on a device, in words of 4 bytes.
pub(crate) fn word_count<T: Data>() -> usize {
    (T::__ty().size as usize).div_ceil(4)
}

/// Whether a type holds floats, whose sums depend on how they are grouped.
pub(crate) fn has_floats(ty: Type) -> bool {
    match &ty.kind {
        Kind::Scalar(prim) => prim.is_float(),
        Kind::Array(element, _) => has_floats(element),
        Kind::Record(Some(nominal), _) if nominal.is_half() => true,
        Kind::Record(_, fields) => fields.iter().any(|field| has_floats(field.ty)),
        Kind::Enum { variants, .. } => variants.iter().flatten().any(|field| has_floats(field.ty)),
    }
}

pub(crate) fn encode<T: Data>(value: &T) -> Vec<u8> {
    encode_all(std::slice::from_ref(value))
}

pub(crate) fn encode_all<T: Data>(values: &[T]) -> Vec<u8> {
    let ty = T::__ty();
    let mut bytes = vec![0; values.len() * ty.size as usize];
    encode_into(ty, values, &mut bytes);
    bytes
}

/// One core cannot keep up with the bus to a GPU.
fn copy_bytes(from: &[u8], to: &mut [MaybeUninit<u8>]) {
    const SHARE: usize = 512 << 10;
    let copy = |(to, from): (&mut [MaybeUninit<u8>], &[u8])| _ = to.write_copy_of_slice(from);
    if to.len() < 2 * SHARE {
        return copy((to, from));
    }
    ka_cpu::in_pool(|| to.par_chunks_mut(SHARE).zip(from.par_chunks(SHARE)).for_each(copy));
}

pub(crate) fn copy_initialized(from: &[u8], to: &mut [u8]) {
    // SAFETY: only initialised bytes are written.
    copy_bytes(from, unsafe { as_bytes(to) });
}

/// # Safety
/// The caller must leave valid values there.
unsafe fn as_bytes<T>(values: &mut [T]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: any memory is a valid `MaybeUninit`.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

/// `ty` is the type of `T`, and `bytes` has exactly the size of the values.
pub(crate) fn encode_into<T: Data>(ty: Type, values: &[T], bytes: &mut [u8]) {
    if ty.pod {
        // SAFETY: a `pod` type has no padding, so all of its bytes are initialised.
        unsafe { copy_bytes(std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)), as_bytes(bytes)) };
    } else {
        bytes.fill(0);
        values
            .iter()
            .zip(bytes.chunks_exact_mut(ty.size.max(1) as usize))
            .for_each(|(value, bytes)| value.__encode(ty, bytes));
    }
}

/// Appends the values in `bytes`. `ty` is the type of `T`.
pub(crate) fn decode_into<T: Data>(ty: Type, bytes: &[u8], values: &mut Vec<T>) {
    let size = ty.size.max(1) as usize;
    if ty.pod {
        let count = bytes.len() / size;
        values.reserve(count);
        // SAFETY: there is room for `count` more values, and any bytes are a valid `pod` value.
        unsafe {
            copy_bytes(&bytes[..count * size_of::<T>()], as_bytes(&mut values.spare_capacity_mut()[..count]));
            values.set_len(values.len() + count);
        }
    } else {
        values.extend(bytes.chunks_exact(size).map(|bytes| T::__decode(ty, bytes)));
    }
}

/// The same over as many values as `bytes` has.
pub(crate) fn decode_over<T: Data>(ty: Type, bytes: &[u8], values: &mut [T]) {
    if ty.pod {
        // SAFETY: a `pod` type has no padding, and any bytes are a valid value of it.
        copy_bytes(bytes, unsafe { as_bytes(values) });
    } else {
        values
            .iter_mut()
            .zip(bytes.chunks_exact(ty.size.max(1) as usize))
            .for_each(|(value, bytes)| *value = T::__decode(ty, bytes));
    }
}
