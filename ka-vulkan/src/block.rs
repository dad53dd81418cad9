//! Vulkan buffers with their memory, straight from the driver. `memory` reuses them.

use std::sync::{Arc, Mutex};

use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use ka_core::backend::{BUFFER_ALIGN, Placement};
use ka_core::{Error, Result, ensure, error, lock};

use crate::adapter::Adapter;
use crate::driver::Driver;

/// Small buffers on the device are cut from allocations of this size.
const DEVICE_ALLOCATION_BYTES: u64 = 64 << 20;
/// The same for buffers on the host.
const HOST_ALLOCATION_BYTES: u64 = 32 << 20;
/// From this size on, a buffer on the device gets a dedicated allocation. NVIDIA's driver maps only those with pages of
/// 2 MiB. With its usual small pages, scattered loads from over 8 MiB take twice as long.
const DEDICATED_BYTES: u64 = 4 << 20;

/// What we do with a buffer.
pub const USAGE: Usage = Usage::from_raw(
    Usage::STORAGE_BUFFER.as_raw()
        | Usage::SHADER_DEVICE_ADDRESS.as_raw()
        | Usage::TRANSFER_SRC.as_raw()
        | Usage::TRANSFER_DST.as_raw(),
);
/// What else a program that we lend it to may do.
const LENT_USAGE: Usage = Usage::from_raw(
    Usage::VERTEX_BUFFER.as_raw()
        | Usage::INDEX_BUFFER.as_raw()
        | Usage::INDIRECT_BUFFER.as_raw()
        | Usage::UNIFORM_BUFFER.as_raw(),
);

pub struct Allocator {
    /// This comes first, since it frees its memory through the device when it is dropped.
    heaps: Mutex<gpu_allocator::vulkan::Allocator>,
    driver: Arc<Driver>,
}

/// A Vulkan buffer with its memory. Dropping it destroys both at once, so a block that work has used
/// must be handed to the queue to drop.
pub struct Block {
    pub raw: vk::Buffer,
    pub address: u64,
    pub size: u64,
    allocation: Allocation,
    allocator: Arc<Allocator>,
}

impl Allocator {
    pub fn new(adapter: &Adapter, driver: Arc<Driver>) -> Result<Self> {
        let heaps = gpu_allocator::vulkan::Allocator::new(&AllocatorCreateDesc {
            instance: adapter.instance.raw.clone(),
            device: driver.raw.clone(),
            physical_device: adapter.physical,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(DEVICE_ALLOCATION_BYTES, HOST_ALLOCATION_BYTES),
        });
        let heaps = heaps.map_err(|cause| error!(Internal, "cannot set up the device's memory: {cause}"))?;
        Ok(Self { heaps: Mutex::new(heaps), driver })
    }

    /// A new block of a size above zero. One on the host is mapped and zeroed.
    pub fn create(self: &Arc<Self>, size: u64, placement: Placement) -> Result<Block> {
        let action = format!("allocate {size} bytes");
        let info = vk::BufferCreateInfo::default().size(size);
        let info = match self.driver.host.as_ref().map(|host| &host.families[..]) {
            None => info.usage(USAGE),
            Some([_]) => info.usage(USAGE | LENT_USAGE),
            Some(families) => {
                info.usage(USAGE | LENT_USAGE).sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families)
            }
        };
        // SAFETY: the size is not zero, and the device has buffer addresses enabled.
        let raw = self.driver.call(&action, |raw| unsafe { raw.create_buffer(&info, None) })?;
        // From here on, dropping the block undoes whatever has been made.
        let mut block = Block { raw, address: 0, size, allocation: Allocation::default(), allocator: self.clone() };
        block.allocation = self.allocate(&block, placement).map_err(|cause| self.explain(&action, cause))?;
        if placement == Placement::Host {
            block.prepare_for_host(&action)?;
        }
        // SAFETY: the memory meets the buffer's requirements, and is freed only with it.
        unsafe {
            let memory = block.allocation.memory();
            self.driver.call(&action, |device| device.bind_buffer_memory(raw, memory, block.allocation.offset()))?;
            let info = vk::BufferDeviceAddressInfo::default().buffer(raw);
            block.address = self.driver.raw.get_buffer_device_address(&info);
        }
        Ok(block)
    }

    fn allocate(&self, block: &Block, placement: Placement) -> gpu_allocator::Result<Allocation> {
        #[cfg(feature = "inject")]
        if self.driver.injector.as_ref().is_some_and(|injector| !injector.take_memory(block.size)) {
            return Err(AllocationError::OutOfMemory);
        }
        // SAFETY: the buffer is this device's.
        let mut requirements = unsafe { self.driver.raw.get_buffer_memory_requirements(block.raw) };
        requirements.alignment = requirements.alignment.max(16 * BUFFER_ALIGN);
        let location = match placement {
            Placement::Device => MemoryLocation::GpuOnly,
            Placement::Host => MemoryLocation::GpuToCpu,
        };
        let is_large =
            placement == Placement::Device && block.size >= DEDICATED_BYTES.max(self.driver.limits.plentiful_bytes);
        let allocation_scheme =
            if is_large { AllocationScheme::DedicatedBuffer(block.raw) } else { AllocationScheme::GpuAllocatorManaged };
        lock(&self.heaps).allocate(&AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear: true,
            allocation_scheme,
        })
    }

    fn explain(&self, action: &str, cause: AllocationError) -> Error {
        if is_shortage(&cause) {
            error!(OutOfMemory, "cannot {action}: {} is out of memory", self.driver.description.name)
        } else {
            error!(Internal, "cannot {action}: {cause}")
        }
    }
}

/// Whether freeing memory could help. The allocator has a variant only for the device's memory, and not for the host's.
fn is_shortage(cause: &AllocationError) -> bool {
    match cause {
        AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => true,
        AllocationError::Internal(text) => text.contains("ERROR_OUT_OF_HOST_MEMORY"),
        _ => false,
    }
}

impl Block {
    /// A pointer to `bytes` bytes of a block on the host.
    pub fn mapped(&self, offset: u64, bytes: usize) -> Result<*mut u8> {
        let start = self.allocation.mapped_ptr().filter(|_| offset + bytes as u64 <= self.size);
        let start = start.ok_or_else(|| error!(Internal, "a buffer is not mapped where it is accessed"))?;
        Ok(start.as_ptr().cast::<u8>().wrapping_add(offset as usize))
    }

    fn prepare_for_host(&mut self, action: &str) -> Result<()> {
        // Vulkan promises a coherent type for every buffer, so nothing here ever flushes.
        let is_coherent = self.allocation.memory_properties().contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        ensure!(is_coherent, Internal, "cannot {action}: the host's memory is not coherent");
        let start = self.mapped(0, self.size as usize)?;
        // SAFETY: the block is mapped and not yet shared. Zeroing lets it be viewed as bytes.
        unsafe { start.write_bytes(0, self.size as usize) };
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let driver = &self.allocator.driver;
        #[cfg(feature = "inject")]
        if let Some(injector) = &driver.injector {
            injector.return_memory(self.size);
        }
        // SAFETY: no work has used the block, or the queue has waited for that work.
        unsafe { driver.raw.destroy_buffer(self.raw, None) };
        if let Err(cause) = lock(&self.allocator.heaps).free(std::mem::take(&mut self.allocation)) {
            log::error!("cannot free device memory: {cause}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lack_of_host_memory_or_of_addresses_is_a_shortage() {
        let failure = |result: vk::Result| AllocationError::Internal(format!("in vkAllocateMemory: {result:?}"));
        assert!(is_shortage(&failure(vk::Result::ERROR_OUT_OF_HOST_MEMORY)));
        assert!(is_shortage(&AllocationError::FailedToMap(vk::Result::ERROR_MEMORY_MAP_FAILED.to_string())));
        assert!(!is_shortage(&failure(vk::Result::ERROR_UNKNOWN)));
    }
}
