//! The renderer's own Vulkan device and vertex buffer. If a step fails, the program ends and frees nothing.

use std::error::Error;
use std::sync::{Arc, Mutex};

use ka::vulkan::Adapter;
use ka::vulkan::ash::prelude::VkResult;
use ka::vulkan::ash::{self, vk};

pub struct Gpu {
    pub raw: ash::Device,
    pub queue: Arc<Mutex<vk::Queue>>,
    pub family: u32,
    /// A timeline that counts the frames which have been drawn.
    pub frames: vk::Semaphore,
    physical: vk::PhysicalDevice,
    instance: ash::Instance,
    _entry: ash::Entry,
}

impl Gpu {
    /// Opens the first GPU that can draw, or else a software driver, and shares it with the library.
    pub fn open() -> Result<(Arc<Self>, ka::Device), Box<dyn Error>> {
        let version = vk::API_VERSION_1_2;
        let application = vk::ApplicationInfo::default().api_version(version);
        // SAFETY: each handle is made from the one before it. The library gets the structure that made the device, the
        // lock of its one queue, and an owner that destroys the device when it is dropped.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let mut all = instance.enumerate_physical_devices()?;
            all.sort_by_key(|&physical| {
                instance.get_physical_device_properties(physical).device_type == vk::PhysicalDeviceType::CPU
            });
            let can_draw = |family: &vk::QueueFamilyProperties| {
                family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
            };
            let with_family = |physical| {
                Some((
                    physical,
                    instance.get_physical_device_queue_family_properties(physical).iter().position(can_draw)? as u32,
                ))
            };
            let (physical, family) = all.into_iter().find_map(with_family).ok_or("no Vulkan device can draw")?;

            let adapter = Adapter::new(&entry, &instance, version, physical)?;
            let mut features = adapter.features();
            features.core.large_points = vk::TRUE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            features.enable(vk::DeviceCreateInfo::default().queue_create_infos(&queues), |info| {
                let raw = instance.create_device(physical, info, None)?;
                let queue = Arc::new(Mutex::new(raw.get_device_queue(family, 0)));
                let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
                let frames =
                    raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut timeline), None)?;
                let gpu = Arc::new(Self { raw, queue, family, frames, physical, instance, _entry: entry });
                let device = adapter.device(&gpu.raw, info, gpu.queue.clone(), family, gpu.clone())?;
                Ok((gpu, device))
            })
        }
    }

    /// Memory on the device, whose buffers can have an address.
    pub fn allocate(&self, needs: vk::MemoryRequirements) -> VkResult<vk::DeviceMemory> {
        // SAFETY: this only queries the device.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let fits = |&index: &u32| {
            needs.memory_type_bits & 1 << index != 0
                && memory.memory_types[index as usize].property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
        };
        let index = (0..memory.memory_type_count).find(fits).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // SAFETY: the device has this type of memory, and addresses are enabled.
        unsafe { self.raw.allocate_memory(&info.push_next(&mut flags), None) }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: whatever else was made from the device held this, and waited for its work as it went.
        unsafe {
            self.raw.destroy_semaphore(self.frames, None);
            self.raw.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

pub struct VertexBuffer {
    pub raw: vk::Buffer,
    pub info: vk::BufferCreateInfo<'static>,
    memory: vk::DeviceMemory,
    gpu: Arc<Gpu>,
}

impl VertexBuffer {
    pub fn new(gpu: &Arc<Gpu>, bytes: u64) -> VkResult<Self> {
        use vk::BufferUsageFlags as Usage;
        let as_array = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(bytes).usage(Usage::VERTEX_BUFFER | as_array);
        // SAFETY: the memory is allocated for the buffer's needs.
        unsafe {
            let raw = gpu.raw.create_buffer(&info, None)?;
            let memory = gpu.allocate(gpu.raw.get_buffer_memory_requirements(raw))?;
            gpu.raw.bind_buffer_memory(raw, memory, 0)?;
            Ok(Self { raw, info, memory, gpu: gpu.clone() })
        }
    }
}

impl Drop for VertexBuffer {
    fn drop(&mut self) {
        // SAFETY: the renderer and the array hold this until their work has finished.
        unsafe {
            self.gpu.raw.destroy_buffer(self.raw, None);
            self.gpu.raw.free_memory(self.memory, None);
        }
    }
}
