//! Works inside another program: on its device, with its buffers and its semaphores.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk;
use ka_core::backend::{self, BUFFER_ALIGN, Backend};
use ka_core::{Result, ensure, error};

use crate::adapter::Adapter;
use crate::batch::SharedQueue;
use crate::block::USAGE;
use crate::device::Device;
use crate::driver::{Driver, Host, Owner};
use crate::enabled;
use crate::instance::Instance;
use crate::memory::Buffer;
use crate::queue::Queue;

impl Adapter {
    /// A physical device of another program's instance, which was made for this version of Vulkan.
    ///
    /// # Safety
    /// The instance must come from this loader and have listed the device. It must outlive the adapter and all that is
    /// opened from it.
    pub unsafe fn borrowed(
        entry: &ash::Entry,
        instance: &ash::Instance,
        api_version: u32,
        physical: vk::PhysicalDevice,
    ) -> Result<Self> {
        Self::query(Arc::new(Instance::borrowed(entry, instance, api_version)), physical, None)?
            .unless_refused("the device")
    }

    fn unless_refused(self, what: &str) -> Result<Self> {
        match &self.refusal {
            Some(why) => Err(error!(Unsupported, "cannot use {what} {}: {why}", self.description.name)),
            None => Ok(self),
        }
    }

    /// Uses a device that is open already.
    ///
    /// # Safety
    /// `raw` must have been made from this adapter with `info`, and must live as long as `owner`. The queue must be one
    /// of its queues of this family, and nothing may use it without the lock.
    pub unsafe fn join(
        &self,
        raw: &ash::Device,
        info: &vk::DeviceCreateInfo<'_>,
        (queue, family): (SharedQueue, u32),
        owner: Owner,
    ) -> Result<Arc<dyn Backend>> {
        // SAFETY: a device was made with `info`, so it is valid.
        let (features, queues) = unsafe {
            (enabled::features(info), enabled::elements(info.p_queue_create_infos, info.queue_create_info_count))
        };
        let families: BTreeSet<u32> = queues.iter().map(|queue| queue.queue_family_index).collect();
        ensure!(
            families.contains(&family),
            InvalidArgument,
            "the queue's family is {family}, and the device was made with the families {families:?}"
        );
        ensure!(
            features.v12.vulkan_memory_model == 0 || features.v12.vulkan_memory_model_device_scope != 0,
            Unsupported,
            "your VkDevice has vulkanMemoryModel, so atomics also need the feature vulkanMemoryModelDeviceScope"
        );
        let adapter = Self::query(self.instance.clone(), self.physical, Some((features, family)))?;
        let host = Host { families: families.into_iter().collect(), _owner: owner };
        // SAFETY: the adapter has the features that were enabled, and the caller vouches for the rest.
        adapter.unless_refused("your VkDevice and queue on")?.open_on(|adapter| unsafe {
            Queue::new(Arc::new(Driver::new(adapter, raw.clone(), Some(host.clone()))), queue.clone(), family)
        })
    }
}

/// A back end that runs on another program's device.
pub struct Guest<'a>(&'a Device);

impl<'a> Guest<'a> {
    /// Fails for any other back end.
    pub fn of(backend: &'a dyn Backend) -> Result<Self> {
        let device = (backend as &dyn Any).downcast_ref::<Device>();
        device.filter(|device| device.queue.driver.host.is_some()).map(Self).ok_or_else(|| {
            let name = &backend.description().name;
            error!(InvalidArgument, "{name} shares no VkDevice with you; make it with `vulkan::Adapter::device`")
        })
    }

    /// Takes `bytes` bytes of a buffer from `start` on.
    ///
    /// # Safety
    /// The buffer must have been made on this device with `info`, and must be bound to memory for as long as `owner` lives.
    pub unsafe fn wrap(
        &self,
        raw: vk::Buffer,
        info: &vk::BufferCreateInfo<'_>,
        [start, bytes]: [u64; 2],
        owner: Owner,
    ) -> Result<backend::Buffer> {
        let missing = USAGE & !info.usage;
        ensure!(missing.is_empty(), InvalidArgument, "the buffer lacks the usage {missing:?}");
        let padded = bytes.max(1).checked_next_multiple_of(BUFFER_ALIGN);
        ensure!(
            padded.and_then(|bytes| bytes.checked_add(start)).is_some_and(|end| end <= info.size),
            InvalidArgument,
            "the array takes {bytes} bytes from byte {start} on, padded to a multiple of {BUFFER_ALIGN}, and the buffer has {}",
            info.size
        );
        let query = vk::BufferDeviceAddressInfo::default().buffer(raw);
        // SAFETY: the buffer is this device's, is bound, and has the usage.
        let address = unsafe { self.0.queue.driver.raw.get_buffer_device_address(&query) } + start;
        ensure!(
            address.is_multiple_of(BUFFER_ALIGN),
            InvalidArgument,
            "byte {start} of the buffer is at the address {address:#x}, which is not a multiple of {BUFFER_ALIGN}"
        );
        Ok(Arc::new(Buffer::borrowed(self.0.memory.clone(), raw, [start, address], owner)))
    }

    /// The Vulkan buffer behind a handle, where the handle's bytes start in it, and their address.
    pub fn lend(&self, buffer: &backend::Buffer) -> Result<(vk::Buffer, u64, u64)> {
        Buffer::of(buffer).map(|buffer| (buffer.raw, buffer.start, buffer.address))
    }

    /// Submits all work so far, and returns the semaphore and the value that follow it.
    pub fn signal(&self) -> Result<(vk::Semaphore, u64)> {
        let queue = &self.0.queue;
        queue.flush(queue.latest()).map(|ticket| (queue.semaphore(), ticket))
    }

    /// Orders later work after a value of a timeline semaphore.
    ///
    /// # Safety
    /// The semaphore must be a timeline of this device, and must live until that work has finished.
    pub unsafe fn wait_for(&self, semaphore: vk::Semaphore, value: u64) -> Result<()> {
        // The signal may be waiting for earlier work, which must not wait for it in turn.
        self.signal()?;
        self.0.queue.record(|recorder| recorder.wait = Some((semaphore, value))).map(drop)
    }
}
