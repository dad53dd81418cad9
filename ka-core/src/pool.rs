//! Keeps freed blocks of memory for reuse.
//!
//! A device runs its work in order, so a block can be handed out again at once: whatever still
//! uses it runs before whatever will.

use std::collections::VecDeque;

use crate::backend::{BUFFER_ALIGN, MemoryUsage};

/// The pool keeps as much as was ever in use at once, and at least this.
const MIN_KEPT_BYTES: u64 = 64 << 20;
/// This bounds the search for a block.
const MAX_KEPT_BLOCKS: usize = 512;

/// Free blocks, oldest first, and the account of all blocks.
pub struct Pool<T> {
    free: VecDeque<Free<T>>,
    usage: MemoryUsage,
}

struct Free<T> {
    size: u64,
    block: T,
}

/// The size of the block for a request: at most 1/16 more, with room for an access of
/// [`BUFFER_ALIGN`] bytes at any position. `None` if that overflows.
pub fn block_size(bytes: u64) -> Option<u64> {
    let bytes = bytes.max(1);
    bytes.checked_next_multiple_of((1 << bytes.ilog2() >> 4).max(16 * BUFFER_ALIGN))
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { free: VecDeque::new(), usage: MemoryUsage::default() }
    }
}

impl<T> Pool<T> {
    /// The account.
    pub fn usage(&self) -> MemoryUsage {
        self.usage
    }

    fn count_use(&mut self, size: u64) {
        self.usage.used += size;
        self.usage.peak = self.usage.peak.max(self.usage.used);
    }

    /// The latest free block of this size.
    pub fn reuse(&mut self, size: u64) -> Option<T> {
        let latest = self.free.iter().rposition(|free| free.size == size)?;
        let Free { block, .. } = self.free.remove(latest)?;
        self.usage.pooled -= size;
        self.count_use(size);
        Some(block)
    }

    /// Counts a block that was newly allocated.
    pub fn count_new(&mut self, size: u64) {
        self.usage.allocations += 1;
        self.count_use(size);
    }

    /// Takes a block back.
    pub fn release(&mut self, size: u64, block: T) {
        self.usage.used -= size;
        self.usage.pooled += size;
        self.free.push_back(Free { size, block });
    }

    /// Removes the blocks that are not worth keeping, or with `all` every one.
    pub fn evict(&mut self, all: bool) -> Vec<T> {
        let mut evicted = Vec::new();
        while (all || self.usage.pooled > self.usage.peak.max(MIN_KEPT_BYTES) || self.free.len() > MAX_KEPT_BLOCKS)
            && let Some(Free { size, block }) = self.free.pop_front()
        {
            self.usage.pooled -= size;
            evicted.push(block);
        }
        evicted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changing_sizes_keep_the_pool_bounded() {
        let mut pool = Pool::default();
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..10_000 {
            let bytes = rng.u64(..1 << 28) >> rng.u32(0..28);
            let size = block_size(bytes).unwrap();
            assert!(size >= bytes && size <= bytes + bytes / 16 + 256 && size.is_multiple_of(BUFFER_ALIGN));
            if pool.reuse(size).is_none() {
                pool.evict(false);
                pool.count_new(size);
            }
            pool.release(size, ());
            assert!(pool.usage().used == 0 && pool.usage().pooled <= 2 << 28);
        }
        assert_eq!(block_size(u64::MAX), None);
    }
}
