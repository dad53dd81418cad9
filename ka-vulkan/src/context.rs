//! The logical device and all that lives as long as it does.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Condvar, Mutex, OnceLock};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use ka_core::backend::{Description, Ticket};
use ka_core::pool::Pool;
use ka_core::spirv::PUSH_WORDS;
use ka_core::{Error, Result, error};

use crate::adapter::{Adapter, Limits};
use crate::cache::DiskCache;
use crate::inject::Injector;
use crate::memory::Block;
use crate::queue::Queue;
use crate::{failure, lock, validation};

/// Small buffers are cut from blocks of these sizes, on the device and on the host.
const BLOCK_BYTES: (u64, u64) = (64 << 20, 32 << 20);

type Leftover = Box<dyn FnOnce(&Context) + Send>;

/// Buffers keep this alive, so everything can be dropped in any order.
pub struct Context {
    pub raw: ash::Device,
    pub description: Description,
    pub limits: Limits,
    pub labels: Option<ext::debug_utils::Device>,
    pub statistics: Option<khr::pipeline_executable_properties::Device>,
    pub validates: bool,
    pub cache: Option<DiskCache>,
    pub layout: vk::PipelineLayout,
    pub timeline: vk::Semaphore,
    pub queue: Mutex<Queue>,
    /// Wakes [`Self::feed`].
    pub has_batch: Condvar,
    /// The ticket of the batch that is being recorded, or will be next.
    pub recording: AtomicU64,
    /// The latest ticket that is known to have passed.
    pub completed: AtomicU64,
    pub allocator: Mutex<Option<Allocator>>,
    pub pool: Mutex<Pool<Block>>,
    /// Free host blocks of the smallest size, which carry results.
    pub answers: Mutex<Vec<Block>>,
    pub pipelines: Mutex<Vec<vk::Pipeline>>,
    /// Holds the arguments that push constants have no room for.
    pub spill: OnceLock<Block>,
    pub injector: Option<Arc<Injector>>,
    leftovers: Mutex<Vec<Leftover>>,
    lost: OnceLock<Error>,
}

impl Context {
    pub fn open(adapter: &Adapter) -> Result<Self> {
        let (instance, target) = (&adapter.instance.raw, &adapter.description.target);
        let mut features = adapter.features();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family).queue_priorities(&[1.0])];
        let extensions: Vec<_> = adapter.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features.core);
        info = info.push_next(&mut features.v11).push_next(&mut features.v12);
        if target.capabilities.subgroup_size > 1 {
            info = info.push_next(&mut features.subgroups);
        }
        if target.capabilities.reconverges {
            info = info.push_next(&mut features.reconvergence);
        }
        if target.capabilities.atomic_add32 || target.capabilities.atomic_add64 {
            info = info.push_next(&mut features.float_atomics);
        }
        // A device with the extension must have its one feature.
        let has_statistics = adapter.extensions.contains(&khr::pipeline_executable_properties::NAME);
        let mut statistics =
            vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
        if has_statistics {
            info = info.push_next(&mut statistics);
        }
        // SAFETY: `info` asks only for what the adapter reported, and outlives the call.
        let raw = unsafe { instance.create_device(adapter.physical, &info, None) }
            .map_err(|result| failure("open the device", result))?;
        // From here on, dropping the context undoes whatever has been made.
        let mut context = Self {
            description: adapter.description.clone(),
            limits: adapter.limits,
            labels: adapter.instance.has_labels.then(|| ext::debug_utils::Device::new(instance, &raw)),
            statistics: has_statistics.then(|| khr::pipeline_executable_properties::Device::new(instance, &raw)),
            validates: validation::enabled(),
            // Statistics need a real compilation.
            cache: DiskCache::from_environment(adapter.cache_identity).filter(|_| !has_statistics),
            layout: vk::PipelineLayout::null(),
            timeline: vk::Semaphore::null(),
            queue: Mutex::new(Queue::new(&raw, adapter.queue_family)),
            has_batch: Condvar::new(),
            recording: AtomicU64::new(1),
            completed: AtomicU64::new(0),
            allocator: Mutex::new(None),
            pool: Mutex::default(),
            answers: Mutex::default(),
            pipelines: Mutex::default(),
            spill: OnceLock::new(),
            injector: Injector::take_next(),
            leftovers: Mutex::default(),
            lost: OnceLock::new(),
            raw,
        };
        let pushed =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(4 * PUSH_WORDS as u32)];
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: the device is open, and both descriptions outlive the calls.
        unsafe {
            let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed);
            context.layout = context.call("open the device", |raw| raw.create_pipeline_layout(&layout, None))?;
            let timeline = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
            context.timeline = context.call("open the device", |raw| raw.create_semaphore(&timeline, None))?;
        }
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: context.raw.clone(),
            physical_device: adapter.physical,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES.0, BLOCK_BYTES.1),
        });
        *lock(&context.allocator) =
            Some(allocator.map_err(|cause| error!(Internal, "cannot set up the device's memory: {cause}"))?);
        Ok(context)
    }

    /// Calls the driver, and remembers a lost device: its later calls may seem to succeed.
    pub fn call<T>(&self, action: &str, call: impl FnOnce(&ash::Device) -> VkResult<T>) -> Result<T> {
        let result =
            self.injector.as_ref().map_or(Ok(()), |injector| injector.before_call()).and_then(|()| call(&self.raw));
        result.map_err(|result| match failure(action, result) {
            lost if result == vk::Result::ERROR_DEVICE_LOST => self.lost.get_or_init(|| lost).clone(),
            other => other,
        })
    }

    /// Gives the device up, and returns the error that every later call gets.
    pub fn lose(&self, cause: Error) -> Error {
        self.lost.get_or_init(|| error!(DeviceLost, "the device is lost, with work undone: {cause}")).clone()
    }

    /// Runs `destroy` once the work up to a ticket is done. If that cannot be seen, it runs at the device's end.
    pub fn destroy_after(&self, ticket: Ticket, destroy: impl FnOnce(&Self) + Send + 'static) {
        match self.wait(ticket) {
            Ok(()) => destroy(self),
            Err(_) => lock(&self.leftovers).push(Box::new(destroy)),
        }
    }

    pub fn ensure_alive(&self) -> Result<()> {
        if let Some(lost) = self.lost.get() {
            return Err(lost.clone());
        }
        if self.validates { validation::check_layer() } else { Ok(()) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the context, and so the queue. A lost device counts as idle.
        let _ = unsafe { self.raw.device_wait_idle() };
        let leftovers = std::mem::take(&mut *lock(&self.leftovers));
        leftovers.into_iter().for_each(|destroy| destroy(self));
        let blocks = lock(&self.pool).evict(true);
        let answers = std::mem::take(&mut *lock(&self.answers));
        blocks.into_iter().chain(answers).chain(self.spill.take()).for_each(|block| self.destroy(block));
        *lock(&self.allocator) = None;
        // SAFETY: the device is idle, each handle is ours or null, and none is used again.
        unsafe {
            lock(&self.queue).destroy(&self.raw);
            lock(&self.pipelines).iter().for_each(|&pipeline| self.raw.destroy_pipeline(pipeline, None));
            self.raw.destroy_pipeline_layout(self.layout, None);
            self.raw.destroy_semaphore(self.timeline, None);
            self.raw.destroy_device(None);
        }
    }
}
