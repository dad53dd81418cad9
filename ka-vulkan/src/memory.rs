//! Hands out buffers, and keeps the blocks of dropped ones for reuse.

use std::sync::{Arc, Mutex};

use ash::vk;
use ka_core::backend::{self, BUFFER_ALIGN, MemoryUsage, Placement, Ticket};
use ka_core::pool::{Pool, block_size};
use ka_core::{ErrorKind, Result, ensure, error, lock};

use crate::block::{Allocator, Block};
use crate::driver::Owner;
use crate::queue::Queue;

/// Host blocks up to this size are kept for reuse. They carry a result while somebody waits for it.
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

/// Bytes of a Vulkan buffer that are in use. It can be dropped while work that uses it is pending.
pub struct Buffer {
    pub raw: vk::Buffer,
    /// Where the bytes start in it, and on the device.
    pub start: u64,
    pub address: u64,
    pub placement: Placement,
    /// `None` only while it is dropped.
    backing: Option<Backing>,
    memory: Arc<Memory>,
}

enum Backing {
    Own(Block),
    Borrowed(Owner),
}

impl Buffer {
    /// The buffer behind a handle of the back-end interface.
    pub fn of(handle: &backend::Buffer) -> Result<&Self> {
        handle.downcast_ref().ok_or_else(|| error!(Internal, "a buffer belongs to another back end"))
    }

    /// Another program's buffer, from a byte on, which is at this address.
    pub fn borrowed(memory: Arc<Memory>, raw: vk::Buffer, [start, address]: [u64; 2], owner: Owner) -> Self {
        Self { raw, start, address, placement: Placement::Device, backing: Some(Backing::Borrowed(owner)), memory }
    }

    /// A pointer to `bytes` bytes of a buffer on the host.
    pub fn mapped(&self, offset: u64, bytes: usize) -> Result<*mut u8> {
        let Some(Backing::Own(block)) = &self.backing else {
            return Err(error!(Internal, "another program's buffer is not mapped"));
        };
        block.mapped(offset, bytes)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let queue = &self.memory.queue;
        match self.backing.take() {
            Some(Backing::Own(block)) => self.memory.release(block, self.placement),
            Some(Backing::Borrowed(owner)) => queue.drop_after(queue.latest(), owner),
            None => {}
        }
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
        let Block { raw, address, .. } = block;
        Ok(Buffer { raw, start: 0, address, placement, backing: Some(Backing::Own(block)), memory: self.clone() })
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
        if placement == Placement::Device {
            self.evict(false);
        }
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
            Placement::Host => self.queue.drop_later(block),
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
