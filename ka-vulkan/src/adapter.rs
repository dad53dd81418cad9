//! The physical devices: what each can do, and why one cannot be used.

use std::sync::Arc;

use ash::vk;
use ka_core::Result;
use ka_core::backend::Description;

use crate::error::failure;
use crate::features::{Features, wanted_extensions};
use crate::instance::{Instance, has_extension, instance};
use crate::target::Properties;

/// A physical device.
#[derive(Clone)]
pub struct Adapter {
    /// What it can do.
    pub description: Description,
    /// Why it cannot be used.
    pub refusal: Option<String>,
    pub(crate) instance: Arc<Instance>,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) queue_family: u32,
    /// What to enable.
    pub features: Features,
    /// Whether the description holds without a probe.
    pub(crate) is_known_to_fuse: bool,
    pub(crate) limits: Limits,
    pub(crate) compiler: CompilerIdentity,
    /// What to log when the device is opened.
    pub(crate) warning: Option<&'static str>,
}

/// What only this crate needs to know.
#[derive(Clone, Copy)]
pub struct Limits {
    pub groups_per_dispatch: u32,
    pub allocation_bytes: u64,
    /// A device full of allocations of this size has half as many as it allows.
    pub plentiful_bytes: u64,
    /// The size that a kernel with subgroups must ask for.
    pub pinned_subgroup_size: Option<u32>,
    pub timestamp_bits: u32,
    pub nanoseconds_per_tick: f64,
}

/// What the driver's compiled code is valid for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CompilerIdentity {
    vendor: u32,
    device: u32,
    driver_version: u32,
    uuid: [u8; vk::UUID_SIZE],
}

/// Every physical device, in the loader's order.
pub fn adapters() -> Result<Vec<Adapter>> {
    let instance = instance()?;
    // SAFETY: the instance lives as long as the process.
    match unsafe { instance.raw.enumerate_physical_devices() } {
        Ok(devices) => devices.into_iter().map(|physical| Adapter::query(instance.clone(), physical, None)).collect(),
        // Mesa's drivers answer so where their hardware is absent.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Ok(Vec::new()),
        Err(result) => Err(failure("list the Vulkan devices", result)),
    }
}

impl Adapter {
    /// For a device that is open already, `opened` has its features and our queue's family.
    pub(crate) fn query(
        instance: Arc<Instance>,
        physical: vk::PhysicalDevice,
        opened: Option<(Features, u32)>,
    ) -> Result<Self> {
        let raw = &instance.raw;
        // SAFETY: this only queries a device that the instance listed.
        let available = unsafe { raw.enumerate_device_extension_properties(physical) }
            .map_err(|result| failure("list a device's extensions", result))?;
        // SAFETY: so does this.
        let families = unsafe { raw.get_physical_device_queue_family_properties(physical) };
        let memory_bytes = largest_heap(raw, physical);
        let properties = Properties::query(&instance, physical, &available);
        let core = &properties.core;
        let (features, family) = match opened {
            Some((features, family)) => {
                (features, families.get(family as usize).is_some_and(computes).then_some(family as usize))
            }
            None => {
                let extensions = wanted_extensions(|name| has_extension(&available, name));
                (Features::query(raw, physical, core.api_version, &extensions), compute_family(&families))
            }
        };
        let pinned_subgroup_size = properties.pinned_subgroup_size(&features);
        let target = properties.target(&features);
        let limits = Limits {
            groups_per_dispatch: core.limits.max_compute_work_group_count[0]
                .min(i32::MAX as u32 / target.tuning.coarsening),
            allocation_bytes: memory_bytes.min(largest_buffer(&properties)),
            plentiful_bytes: 2 * (memory_bytes / u64::from(core.limits.max_memory_allocation_count.max(1))),
            pinned_subgroup_size,
            timestamp_bits: family.map_or(0, |family| families[family].timestamp_valid_bits),
            nanoseconds_per_tick: core.limits.timestamp_period.into(),
        };
        Ok(Self {
            description: Description {
                name: properties.name(),
                driver: properties.driver(),
                kind: properties.kind(),
                target,
                memory_bytes: Some(memory_bytes),
                forward_progress: properties.has_forward_progress(),
                poses_as: None,
            },
            refusal: properties.refusal().or_else(|| refusal(core.api_version, &features, family)),
            instance,
            physical,
            queue_family: family.unwrap_or(0) as u32,
            features: features.needed(&target.capabilities, pinned_subgroup_size.is_some()),
            is_known_to_fuse: properties.is_known_to_fuse(),
            limits,
            compiler: CompilerIdentity {
                vendor: core.vendor_id,
                device: core.device_id,
                driver_version: core.driver_version,
                uuid: core.pipeline_cache_uuid,
            },
            warning: properties.warning(),
        })
    }
}

fn computes(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags.contains(vk::QueueFlags::COMPUTE)
}

/// The first family that can compute and keep time and cannot draw, or else the first that can compute. Work there does
/// not hold up the desktop, and on an H100 it comes back 2 µs sooner.
fn compute_family(families: &[vk::QueueFamilyProperties]) -> Option<usize> {
    let is_preferred = |family: &vk::QueueFamilyProperties| {
        computes(family) && !family.queue_flags.contains(vk::QueueFlags::GRAPHICS) && family.timestamp_valid_bits > 0
    };
    families.iter().position(is_preferred).or_else(|| families.iter().position(computes))
}

fn refusal(version: u32, features: &Features, compute_family: Option<usize>) -> Option<String> {
    if version < vk::API_VERSION_1_2 {
        let major = vk::api_version_major(version);
        let minor = vk::api_version_minor(version);
        Some(format!("it has Vulkan {major}.{minor}, and 1.2 is needed"))
    } else if features.v12.buffer_device_address == 0 {
        Some("it lacks the feature bufferDeviceAddress".into())
    } else if features.v12.timeline_semaphore == 0 {
        Some("it lacks the feature timelineSemaphore".into())
    } else {
        compute_family.is_none().then(|| "it has no compute queue".into())
    }
}

/// The bytes of the largest heap on the device.
fn largest_heap(instance: &ash::Instance, physical: vk::PhysicalDevice) -> u64 {
    // SAFETY: this only queries a device that the instance listed.
    let memory = unsafe { instance.get_physical_device_memory_properties(physical) };
    let heaps = memory.memory_heaps_as_slice().iter();
    let local = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    local.map(|heap| heap.size).max().unwrap_or(0)
}

/// A GPU's driver may be asked for a larger allocation than it promises, but not for a larger buffer.
/// A software one would not refuse.
fn largest_buffer(properties: &Properties) -> u64 {
    if properties.is_software() || properties.sizes.max_buffer_size == 0 {
        properties.v11.max_memory_allocation_size
    } else {
        properties.sizes.max_buffer_size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_that_cannot_draw_is_preferred_if_it_keeps_time() {
        use vk::QueueFlags as Flags;
        let family = |queue_flags, timestamp_valid_bits| vk::QueueFamilyProperties {
            queue_flags,
            timestamp_valid_bits,
            ..Default::default()
        };
        let families = [
            family(Flags::TRANSFER, 64),
            family(Flags::GRAPHICS | Flags::COMPUTE, 64),
            family(Flags::COMPUTE, 0),
            family(Flags::COMPUTE, 64),
        ];
        assert_eq!(compute_family(&families), Some(3));
        assert_eq!(compute_family(&families[..3]), Some(1));
        assert_eq!(compute_family(&families[..1]), None);
    }
}
