//! The elements that one invocation holds.

use std::fmt;
use std::ops::{Deref, DerefMut};

use ka_macros::library;

use crate::device::MAX_ITEMS;

/// From 1 to 64 elements that one invocation holds. It dereferences to a slice.
///
/// Their number should be a constant of the compiled kernel, such as a `#[specialize]` parameter. They then stay in
/// registers, as long as every loop over them is unrolled.
#[library]
#[derive(Clone, Copy)]
pub struct Items<T> {
    values: [T; MAX_ITEMS],
    len: usize,
}

#[library]
impl<T: Copy> Items<T> {
    /// Gets each item by its number. All are got before any is used, so loads are in flight together.
    pub fn from_fn(len: usize, mut get: impl FnMut(usize) -> T) -> Self {
        assert!(0 < len && len <= MAX_ITEMS, "an invocation holds from 1 to 64 items, not {len}");
        let mut values = [get(0); MAX_ITEMS];
        #[unroll]
        for item in 1..len.min(MAX_ITEMS) {
            values[item] = get(item);
        }
        Self { values, len }
    }

    /// Applies a function to each item, padding included.
    pub fn map<U: Copy>(self, mut change: impl FnMut(T) -> U) -> Items<U> {
        Items::from_fn(self.len, |item| change(self.values[item]))
    }
}

#[library]
impl<T> Deref for Items<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[..self.len]
    }
}

#[library]
impl<T> DerefMut for Items<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[..self.len]
    }
}

impl<T: fmt::Debug> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
