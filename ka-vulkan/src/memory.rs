//! Hands out buffers, and keeps the blocks of dropped ones for reuse.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use ka_core::backend::{self, BUFFER_ALIGN, MemoryUsage, Placement, Ticket};
use ka_core::pool::{Pool, block_size};
use ka_core::{ErrorKind, Result, ensure, error, lock};

use crate::block::{Allocator, Block};
use crate::queue::Queue;

/// Host blocks up to this size are kept for reuse. A thread holds one only while it waits.
const ANSWER_BYTES: u64 = 4096;

pub struct Memory {
    allocator: Arc<Allocator>,
    pool: Mutex<Pool<FreeBlock>>,
    /// Free host blocks of the smallest size, which carry results.
    answers: Mutex<Vec<Block>>,
    pub queue: Arc<Queue>,
}

struct FreeBlock {
    block: Block,
    /// All work that uses the block comes before this.
    released: Ticket,
}

/// A block that is in use. It can be dropped while work that uses it is pending.
pub struct Buffer {
    pub block: ManuallyDrop<Block>,
    pub placement: Placement,
    memory: Arc<Memory>,
}

impl Buffer {
    /// The buffer behind a handle of the back-end interface.
    pub fn of(handle: &backend::Buffer) -> Result<&Self> {
        handle.downcast_ref().ok_or_else(|| error!(Internal, "a buffer belongs to another back end"))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let block = unsafe { ManuallyDrop::take(&mut self.block) };
        self.memory.release(block, self.placement);
    }
}

impl Memory {
    pub fn new(allocator: Arc<Allocator>, queue: Arc<Queue>) -> Self {
        Self { allocator, pool: Mutex::default(), answers: Mutex::default(), queue }
    }

    pub fn usage(&self) -> MemoryUsage {
        lock(&self.pool).usage()
    }

    pub fn allocate(self: &Arc<Self>, bytes: u64, placement: Placement) -> Result<Buffer> {
        self.queue.driver.ensure_alive()?;
        let size = self.size_for(bytes, placement)?;
        let reused = match placement {
            Placement::Device => lock(&self.pool).reuse(size).map(|free| free.block),
            Placement::Host if size == ANSWER_BYTES => lock(&self.answers).pop(),
            Placement::Host => None,
        };
        let block = match reused {
            Some(block) => block,
            None => self.create(size, placement)?,
        };
        Ok(Buffer { block: ManuallyDrop::new(block), placement, memory: self.clone() })
    }

    /// The size of the block that serves a request.
    fn size_for(&self, bytes: u64, placement: Placement) -> Result<u64> {
        let driver = &self.queue.driver;
        let limit = driver.limits.allocation_bytes;
        let size = block_size(bytes).unwrap_or(u64::MAX).min(limit / BUFFER_ALIGN * BUFFER_ALIGN);
        ensure!(
            size >= bytes,
            OutOfMemory,
            "cannot allocate {bytes} bytes: an array on {} has at most {limit}",
            driver.description.name
        );
        Ok(if placement == Placement::Host { size.max(ANSWER_BYTES) } else { size })
    }

    fn create(&self, size: u64, placement: Placement) -> Result<Block> {
        self.evict(false);
        let block = match self.allocator.create(size, placement) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.trim();
                self.allocator.create(size, placement)?
            }
            other => other?,
        };
        if placement == Placement::Device {
            lock(&self.pool).count_new(size);
        }
        Ok(block)
    }

    fn release(&self, block: Block, placement: Placement) {
        let released = self.queue.recording();
        match placement {
            Placement::Device => lock(&self.pool).release(block.size, FreeBlock { block, released }),
            Placement::Host if block.size == ANSWER_BYTES => lock(&self.answers).push(block),
            Placement::Host => self.queue.drop_after(released, block),
        }
    }

    /// Gives all the pool's free blocks back to the driver.
    pub fn trim(&self) {
        self.evict(true);
    }

    fn evict(&self, all: bool) {
        // The pool is not locked while we wait for the device.
        let evicted = lock(&self.pool).evict(all);
        for free in evicted {
            self.queue.drop_after(free.released, free.block);
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.queue.drop_at_end(std::mem::take(&mut self.pool));
        self.queue.drop_at_end(std::mem::take(&mut self.answers));
    }
}
