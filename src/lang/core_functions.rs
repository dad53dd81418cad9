//! The free functions of `core`.
#![allow(missing_docs)]

use std::cmp::Ordering;
use std::iter::{self, Zip};

use ka_macros::library;

use super::intrinsics::{self as op, pretend};
use super::iterator::generated;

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

#[library(twins)]
#[twin_of(core::mem::forget)]
pub fn forget<T>(_: T) {}

#[library(twins)]
#[twin_of()]
pub fn transmute<T, U>(value: T) -> U {
    op::transmute(value)
}

#[library(twins)]
#[twin_of()]
pub fn zeroed<T>() -> T {
    op::zeroed::<T, true>()
}

#[library(twins)]
#[twin_of(core::cmp::min_by)]
pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b).is_le() { a } else { b }
}

#[library(twins)]
#[twin_of(core::cmp::max_by)]
pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b).is_gt() { a } else { b }
}

#[library(twins)]
#[twin_of(core::cmp::min_by_key)]
pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

#[library(twins)]
#[twin_of(core::cmp::max_by_key)]
pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

#[library(twins)]
#[twin_of(core::iter::empty)]
pub fn empty<T>() -> iter::Empty<T> {
    pretend(None::<T>.into_iter())
}

#[library(twins)]
#[twin_of(core::iter::once)]
pub fn once<T>(value: T) -> iter::Once<T> {
    pretend(Some(value).into_iter())
}

#[library(twins)]
#[twin_of(core::iter::once_with)]
pub fn once_with<T, F: FnOnce() -> T>(value: F) -> iter::OnceWith<F> {
    pretend(Some(value).into_iter().map(|value| value()))
}

#[library(twins)]
#[twin_of(core::iter::repeat)]
pub fn repeat<T: Clone>(value: T) -> iter::Repeat<T> {
    op::mapped(().., move |_: bool| op::clone(&value))
}

#[library(twins)]
#[twin_of(core::iter::repeat_with)]
pub fn repeat_with<T, F: FnMut() -> T>(mut value: F) -> iter::RepeatWith<F> {
    op::mapped(().., move |_: bool| value())
}

#[library(twins)]
#[twin_of(core::iter::repeat_n)]
pub fn repeat_n<T: Clone>(value: T, count: usize) -> iter::RepeatN<T> {
    let mut left = count;
    // As in `core`, the last item is the value itself.
    op::mapped(0..count, move |_: usize| {
        left = op::exact_sub(left, 1);
        if left == 0 { value } else { op::clone(&value) }
    })
}

#[library(twins)]
#[twin_of(core::iter::successors)]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(mut next: Option<T>, mut after: F) -> iter::Successors<T, F> {
    generated(move |_| {
        let item = next.take()?;
        next = after(&item);
        Some(item)
    })
}

#[library(twins)]
#[twin_of(core::iter::from_fn)]
pub fn iter_from_fn<T, F: FnMut() -> Option<T>>(mut next: F) -> iter::FromFn<F> {
    generated(move |_| next())
}

#[library(twins)]
#[twin_of(core::slice::from_ref)]
pub fn from_ref<T>(value: &T) -> &[T] {
    op::computed(1, move |_: usize| value)
}

#[library(twins)]
#[twin_of(core::slice::from_mut)]
pub fn from_mut<T>(value: &mut T) -> &mut [T] {
    op::computed(1, move |_: usize| value)
}

#[library(twins)]
#[twin_of(core::char::from_u32)]
pub fn from_u32(code: u32) -> Option<char> {
    char::from_u32(code)
}

#[library(twins)]
#[twin_of(core::char::from_digit)]
pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
    char::from_digit(digit, radix)
}

#[library(twins)]
#[twin_of(core::hint::black_box)]
pub fn black_box<T>(value: T) -> T {
    value
}

#[library(twins)]
#[twin_of()]
pub fn unreachable_unchecked() -> ! {
    panic!("`unreachable_unchecked` was reached")
}

#[library(twins)]
#[twin_of()]
pub fn assert_unchecked(_: bool) {}
