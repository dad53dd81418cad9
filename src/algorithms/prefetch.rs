//! Brings a later workgroup's tile into the cache.

use crate::lang::{group_size, local_index, prefetch};
use crate::{Device, device};

/// Which later tile a workgroup brings into the cache, so that the one which takes it need not wait.
#[device]
#[derive(Clone, Copy)]
pub struct Prefetch {
    /// How many tiles later; 0 for none.
    pub ahead: usize,
    /// The elements that one load brings.
    pub stride: usize,
}

impl Prefetch {
    /// For tiles of `size` elements of so many words. Only a single pass prefetches.
    pub fn new(device: &Device, single_pass: bool, size: usize, words: usize) -> Self {
        if !single_pass {
            return Self { ahead: 0, stride: 1 };
        }
        Self {
            ahead: (device.tuning().prefetch_kib << 8).div_ceil(size * words),
            stride: device.tuning().prefetch_words.div_ceil(words),
        }
    }
}

/// Prefetches for a workgroup whose own tile of `size` elements is at `start`.
///
/// # Safety
/// `start` must be inside the elements.
#[device(unchecked)]
pub unsafe fn prefetch_ahead<T>(elements: &[T], start: usize, size: usize, Prefetch { ahead, stride }: Prefetch) {
    if ahead > 0 && elements.len() - start >= (ahead + 1) * size {
        #[unroll]
        for step in 0..size.div_ceil(stride * group_size()) {
            prefetch(elements, start + ahead * size + ((step * group_size() + local_index()) * stride).min(size - 1));
        }
    }
}
