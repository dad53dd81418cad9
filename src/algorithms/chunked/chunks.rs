//! What the chunked forms share.

use std::cmp::Ordering;
use std::ops::Range;

use crate::{Device, Op, device};

/// An operator on elements of any type.
pub type Combine = Op<'static, ((), ()), ()>;
pub type Compare = Op<'static, ((), ()), Ordering>;

pub fn is_chunked(device: &Device) -> bool {
    device.tuning().chunk_len > 0
}

/// The indices of one chunk of `len` elements.
///
/// # Safety
/// It must start within them.
#[device(unchecked)]
pub unsafe fn chunk_of(index: usize, size: usize, len: usize) -> Range<usize> {
    let start = index * size;
    start..start + size.min(len - start)
}

/// Folds some elements, in fours so that one combination need not wait for the last.
///
/// # Safety
/// There must be at least one, and all must exist.
#[device(unchecked)]
pub unsafe fn fold<T: Copy>(elements: &[T], Range { start, end }: Range<usize>, combine: &impl Fn(T, T) -> T) -> T {
    let mut total = elements[start];
    let mut next = start + 1;
    while end - next >= 4 {
        let pairs = (combine(elements[next], elements[next + 1]), combine(elements[next + 2], elements[next + 3]));
        total = combine(total, combine(pairs.0, pairs.1));
        next += 4;
    }
    while next < end {
        total = combine(total, elements[next]);
        next += 1;
    }
    total
}
