//! The free functions of `core`.
#![allow(missing_docs)]

use std::iter::Zip;

use ka_macros::library;

use super::intrinsics as op;

#[library(twins)]
#[twin_of(core::mem::swap)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[library(twins)]
#[twin_of(core::mem::replace)]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[library(twins)]
#[twin_of(core::mem::take)]
pub fn take<T: Default>(place: &mut T) -> T {
    let default = op::default_like(*place);
    core::mem::replace(place, default)
}

#[library(twins)]
#[twin_of(core::mem::drop)]
pub fn drop<T>(_: T) {}

#[library(twins)]
#[twin_of(core::mem::size_of::<T>)]
pub fn size_of<T>() -> usize {
    const { core::mem::size_of::<T>() }
}

#[library(twins)]
#[twin_of(core::mem::align_of::<T>)]
pub fn align_of<T>() -> usize {
    const { core::mem::align_of::<T>() }
}

#[library(twins)]
#[twin_of(core::convert::identity)]
pub fn identity<T>(value: T) -> T {
    value
}

#[library(twins)]
#[twin_of(core::cmp::min)]
pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[library(twins)]
#[twin_of(core::cmp::max)]
pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[library(twins)]
#[twin_of(core::array::from_fn)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(item: F) -> [T; N] {
    op::array_from_fn(item)
}

#[library(twins)]
#[twin_of(core::iter::zip)]
pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}
