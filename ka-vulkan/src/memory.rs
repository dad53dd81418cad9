//! Buffers and their pool.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};
use ka_core::backend::{BUFFER_ALIGN, Placement, Ticket};
use ka_core::pool::block_size;
use ka_core::{ErrorKind, Result, ensure, error};

use crate::context::Context;
use crate::lock;

/// Host blocks up to this size are kept for reuse. A thread holds one only while it waits.
const ANSWER_BYTES: u64 = 4096;

/// A Vulkan buffer with its memory.
#[derive(Default)]
pub struct Block {
    pub raw: vk::Buffer,
    pub address: u64,
    size: u64,
    allocation: Allocation,
    /// All work that used it while it was last in use comes before this.
    released: Ticket,
}

/// A block that is in use.
pub struct Buffer {
    pub block: Block,
    pub placement: Placement,
    context: Arc<Context>,
}

impl Buffer {
    /// A pointer to `bytes` bytes of a host buffer. Host memory is always coherent.
    pub fn mapped(&self, offset: u64, bytes: usize) -> Result<*mut u8> {
        let start = self.block.allocation.mapped_ptr().filter(|_| offset + bytes as u64 <= self.block.size);
        start
            .map(|start| start.as_ptr().cast::<u8>().wrapping_add(offset as usize))
            .ok_or_else(|| error!(Internal, "a buffer is not mapped where it is accessed"))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let block = Block { released: self.context.recording.load(Relaxed), ..std::mem::take(&mut self.block) };
        match self.placement {
            Placement::Device => lock(&self.context.pool).release(block.size, block),
            Placement::Host if block.size == ANSWER_BYTES => lock(&self.context.answers).push(block),
            Placement::Host => self.context.retire(block),
        }
    }
}

impl Context {
    pub fn allocate(self: &Arc<Self>, bytes: u64, placement: Placement) -> Result<Buffer> {
        self.ensure_alive()?;
        let limit = self.limits.allocation_bytes;
        let size = block_size(bytes).unwrap_or(u64::MAX).min(limit / BUFFER_ALIGN * BUFFER_ALIGN);
        ensure!(
            size >= bytes,
            OutOfMemory,
            "cannot allocate {bytes} bytes: an array on {} has at most {limit}",
            self.description.name
        );
        let (size, reused) = match placement {
            Placement::Device => (size, lock(&self.pool).reuse(size)),
            Placement::Host if size <= ANSWER_BYTES => (ANSWER_BYTES, lock(&self.answers).pop()),
            Placement::Host => (size, None),
        };
        let block = match reused {
            Some(block) => block,
            None => {
                self.evict(false);
                let block = match self.create(size, placement) {
                    Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                        self.evict(true);
                        self.create(size, placement)?
                    }
                    other => other?,
                };
                if placement == Placement::Device {
                    lock(&self.pool).count_new(size);
                }
                block
            }
        };
        Ok(Buffer { block, placement, context: self.clone() })
    }

    pub fn evict(&self, all: bool) {
        let blocks = lock(&self.pool).evict(all);
        blocks.into_iter().for_each(|block| self.retire(block));
    }

    /// Destroys a block once the device is done with it.
    fn retire(&self, block: Block) {
        self.destroy_after(block.released, |context| context.destroy(block));
    }

    pub fn create(&self, size: u64, placement: Placement) -> Result<Block> {
        use vk::BufferUsageFlags as Usage;
        let action = format!("allocate {size} bytes");
        let info = vk::BufferCreateInfo::default()
            .size(size)
            .usage(Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: the size is not zero, and the device has buffer addresses enabled.
        let raw = self.call(&action, |raw| unsafe { raw.create_buffer(&info, None) })?;
        let mut block = Block { raw, size, ..Block::default() };
        match self.bind(&mut block, placement, &action) {
            Ok(()) => Ok(block),
            Err(error) => {
                self.destroy(block);
                Err(error)
            }
        }
    }

    fn bind(&self, block: &mut Block, placement: Placement, action: &str) -> Result<()> {
        // SAFETY: the buffer is this device's.
        let mut requirements = unsafe { self.raw.get_buffer_memory_requirements(block.raw) };
        requirements.alignment = requirements.alignment.max(16 * BUFFER_ALIGN);
        let location = if placement == Placement::Device { MemoryLocation::GpuOnly } else { MemoryLocation::GpuToCpu };
        let request = AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear: true,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let fits = self.injector.as_ref().is_none_or(|injector| injector.count_memory(block.size as i64));
        let allocation = lock(&self.allocator)
            .as_mut()
            .filter(|_| fits)
            .map_or(Err(AllocationError::OutOfMemory), |allocator| allocator.allocate(&request));
        block.allocation = allocation.map_err(|cause| match cause {
            AllocationError::OutOfMemory => {
                error!(OutOfMemory, "cannot {action}: {} is out of memory", self.description.name)
            }
            other => error!(Internal, "cannot {action}: {other}"),
        })?;
        let is_coherent = block.allocation.memory_properties().contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        // Vulkan promises a coherent type for every buffer, so nothing here ever flushes.
        ensure!(
            placement == Placement::Device || is_coherent,
            Internal,
            "cannot {action}: the host's memory is not coherent"
        );
        if let Some(start) = block.allocation.mapped_ptr().filter(|_| placement == Placement::Host) {
            // SAFETY: the block is mapped and not yet shared. Zeroing lets it be viewed as bytes.
            unsafe { start.cast::<u8>().write_bytes(0, block.size as usize) };
        }
        // SAFETY: the memory meets the buffer's requirements, and is freed only with it.
        unsafe {
            self.call(action, |raw| {
                raw.bind_buffer_memory(block.raw, block.allocation.memory(), block.allocation.offset())
            })?;
            block.address =
                self.raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(block.raw));
        }
        Ok(())
    }

    /// Destroys a block that no pending work uses.
    pub fn destroy(&self, block: Block) {
        self.injector.iter().for_each(|injector| _ = injector.count_memory(-(block.size as i64)));
        // SAFETY: callers have waited for the block's last use, and this consumes it.
        unsafe { self.raw.destroy_buffer(block.raw, None) };
        if let Some(Err(cause)) = lock(&self.allocator).as_mut().map(|allocator| allocator.free(block.allocation)) {
            log::error!("cannot free device memory: {cause}");
        }
    }
}
