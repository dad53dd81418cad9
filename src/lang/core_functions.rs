//! The free functions of `core`.
#![allow(missing_docs)]

use std::iter::Zip;

use ka_macros::library;

use super::intrinsics as op;

#[library(twins)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[library(twins)]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[library(twins)]
pub fn take<T: Default>(place: &mut T) -> T {
    let default = op::default_like(*place);
    core::mem::replace(place, default)
}

#[library(twins)]
pub fn drop<T>(_: T) {}

#[library(twins)]
pub fn identity<T>(value: T) -> T {
    value
}

#[library(twins)]
pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[library(twins)]
pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[library(twins)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(item: F) -> [T; N] {
    op::array_from_fn(item)
}

#[library(twins)]
pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}
