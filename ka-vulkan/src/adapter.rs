//! The physical devices: what each can do, and why one cannot be used.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{ext, khr, vk};
use ka_core::Result;
use ka_core::backend::{Backend, Description, DeviceKind};
use ka_core::target::{Capabilities, DriverBugs, Engine, Target, Tuning};

use crate::instance::{Instance, has_extension, instance};
use crate::{device, failure};

const APPLE: u32 = 0x106b;

/// A physical device.
pub struct Adapter {
    /// What it can do.
    pub description: Description,
    /// Why it cannot be used.
    pub refusal: Option<String>,
    pub(crate) instance: &'static Instance,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) queue_family: u32,
    pub(crate) extensions: Vec<&'static CStr>,
    pub(crate) limits: Limits,
    /// What the driver's compiled code is valid for.
    pub(crate) cache_identity: (u32, u32, u32, [u8; vk::UUID_SIZE]),
    /// A fault of the driver that no code of ours avoids.
    warning: Option<&'static str>,
}

/// What only this crate needs to know.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub groups_per_dispatch: u32,
    pub allocation_bytes: u64,
    pub timestamp_bits: u32,
    pub nanoseconds_per_tick: f64,
}

/// The optional features that we use.
#[derive(Default)]
pub(crate) struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub reconvergence: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR<'static>,
    pub float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
}

/// Every physical device, in the loader's order.
pub fn adapters() -> Result<Vec<Adapter>> {
    let instance = instance()?;
    // SAFETY: the instance lives as long as the process.
    match unsafe { instance.raw.enumerate_physical_devices() } {
        Ok(devices) => devices.into_iter().map(|physical| Adapter::query(instance, physical)).collect(),
        // Mesa's drivers answer so where their hardware is absent.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Ok(Vec::new()),
        Err(result) => Err(failure("list the Vulkan devices", result)),
    }
}

fn text(name: std::result::Result<&CStr, std::ffi::FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

impl Adapter {
    /// Opens the device, which must not have been refused.
    pub fn open(&self) -> Result<Arc<dyn Backend>> {
        self.warning.inspect(|warning| log::warn!("{}: {warning}", self.description.name));
        Ok(Arc::new(device::Device::open(self)?))
    }

    fn query(instance: &'static Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        let raw = &instance.raw;
        // SAFETY: these only query a device that the instance listed.
        let (properties, families, memory, available) = unsafe {
            (
                raw.get_physical_device_properties(physical),
                raw.get_physical_device_queue_family_properties(physical),
                raw.get_physical_device_memory_properties(physical),
                raw.enumerate_device_extension_properties(physical)
                    .map_err(|result| failure("list a device's extensions", result))?,
            )
        };
        let (version, limits) = (properties.api_version, properties.limits);
        let wanted = [
            khr::portability_subset::NAME,
            ext::shader_atomic_float::NAME,
            ext::subgroup_size_control::NAME,
            khr::shader_subgroup_uniform_control_flow::NAME,
        ];
        let statistics = ka_core::backend::profiles().then_some(khr::pipeline_executable_properties::NAME);
        let extensions: Vec<&CStr> =
            wanted.into_iter().chain(statistics).filter(|name| has_extension(&available, name)).collect();
        let (mut features, mut v11, mut v12) = (
            Features::default(),
            vk::PhysicalDeviceVulkan11Properties::default(),
            vk::PhysicalDeviceVulkan12Properties::default(),
        );
        let mut sizes = vk::PhysicalDeviceMaintenance4Properties::default();
        if version >= vk::API_VERSION_1_2 {
            let mut all =
                vk::PhysicalDeviceFeatures2::default().push_next(&mut features.v11).push_next(&mut features.v12);
            if version >= vk::API_VERSION_1_3 || extensions.contains(&ext::subgroup_size_control::NAME) {
                all = all.push_next(&mut features.subgroups);
            }
            if extensions.contains(&ext::shader_atomic_float::NAME) {
                all = all.push_next(&mut features.float_atomics);
            }
            if extensions.contains(&khr::shader_subgroup_uniform_control_flow::NAME) {
                all = all.push_next(&mut features.reconvergence);
            }
            let mut more = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
            if version >= vk::API_VERSION_1_3 || has_extension(&available, khr::maintenance4::NAME) {
                more = more.push_next(&mut sizes);
            }
            // SAFETY: the device has the version or the extension of each structure in the chains.
            unsafe {
                raw.get_physical_device_features2(physical, &mut all);
                raw.get_physical_device_properties2(physical, &mut more);
            }
            features.core = all.features;
        }
        let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let refusal = if version < vk::API_VERSION_1_2 {
            Some(format!(
                "it has Vulkan {}.{}, and 1.2 is needed",
                vk::api_version_major(version),
                vk::api_version_minor(version)
            ))
        } else if features.v12.buffer_device_address == 0 {
            Some("it lacks the feature bufferDeviceAddress".into())
        } else {
            family.is_none().then(|| "it has no compute queue".into())
        };
        let kind = match properties.device_type {
            vk::PhysicalDeviceType::CPU => DeviceKind::SoftwareVulkan,
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
            _ => DeviceKind::IntegratedGpu,
        };
        let (software, driver) = (kind == DeviceKind::SoftwareVulkan, text(v12.driver_info_as_c_str()));
        let lavapipe = (v12.driver_id == vk::DriverId::MESA_LLVMPIPE)
            .then(|| driver.trim_start_matches("Mesa ").split('.').next()?.parse::<u32>().ok())
            .flatten();
        let heaps =
            memory.memory_heaps_as_slice().iter().filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let memory_bytes = heaps.map(|heap| heap.size).max().unwrap_or(0);
        let (offered, is_metal) =
            (capabilities(&features, &limits, &v11, &v12), v12.driver_id == vk::DriverId::MOLTENVK);
        let capabilities = Capabilities {
            exact_division: software,
            // Metal's atomics are all relaxed, and older versions have no fence.
            orders_memory: !is_metal,
            // On other makers' GPUs, Metal varies the size whatever MoltenVK reports.
            subgroup_size: if is_metal && properties.vendor_id != APPLE { 1 } else { offered.subgroup_size },
            ..offered
        };
        let bugs = match lavapipe {
            Some(version) => DriverBugs::lavapipe(version),
            None if v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY => DriverBugs::NVIDIA,
            None => DriverBugs::NONE,
        };
        let tuning = Tuning { prefetches: !software, ..Tuning::gpu(&capabilities) };
        let target = Target { engine: Engine::Vulkan, capabilities, bugs, tuning };
        Ok(Self {
            description: Description {
                name: text(properties.device_name_as_c_str()),
                driver: format!("{} {driver}", text(v12.driver_name_as_c_str())).trim().into(),
                kind,
                target,
                memory_bytes: Some(memory_bytes),
                // CUDA's own libraries rest on this. No other vendor promises it.
                forward_progress: v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY,
            },
            refusal,
            instance,
            physical,
            queue_family: family.unwrap_or(0) as u32,
            extensions,
            cache_identity: (
                properties.vendor_id,
                properties.device_id,
                properties.driver_version,
                properties.pipeline_cache_uuid,
            ),
            limits: Limits {
                groups_per_dispatch: limits.max_compute_work_group_count[0].min(i32::MAX as u32 / tuning.coarsening),
                // A GPU's driver may be asked for a larger allocation than it promises, but not a larger
                // buffer. A software one would not refuse.
                allocation_bytes: memory_bytes.min(if software || sizes.max_buffer_size == 0 {
                    v11.max_memory_allocation_size
                } else {
                    sizes.max_buffer_size
                }),
                timestamp_bits: family.map_or(0, |family| families[family].timestamp_valid_bits),
                nanoseconds_per_tick: limits.timestamp_period.into(),
            },
            warning: lavapipe.filter(|&major| major < 26).map(
                |_| "this driver may silently end a kernel's loops after 65,535 iterations in all; prefer the `cpu` device",
            ),
        })
    }

    /// What to enable: exactly what the target offers to kernels.
    pub(crate) fn features(&self) -> Features {
        let offered = &self.description.target.capabilities;
        Features {
            core: vk::PhysicalDeviceFeatures::default().shader_int64(offered.int64).shader_float64(offered.float64),
            v11: vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(offered.storage16),
            v12: vk::PhysicalDeviceVulkan12Features::default()
                .buffer_device_address(true)
                .timeline_semaphore(true)
                .storage_buffer8_bit_access(offered.storage8)
                .shader_buffer_int64_atomics(offered.atomic64)
                .shader_shared_int64_atomics(offered.shared_atomic64),
            subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
                .compute_full_subgroups(offered.subgroup_size > 1),
            reconvergence: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR::default()
                .shader_subgroup_uniform_control_flow(offered.reconverges),
            float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
                .shader_buffer_float32_atomic_add(offered.atomic_add32)
                .shader_buffer_float64_atomic_add(offered.atomic_add64),
        }
    }
}

fn capabilities(
    features: &Features,
    limits: &vk::PhysicalDeviceLimits,
    v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
    v12: &vk::PhysicalDeviceVulkan12Properties<'_>,
) -> Capabilities {
    use vk::SubgroupFeatureFlags as Subgroup;
    let has_subgroups = features.subgroups.compute_full_subgroups != 0
        && v11
            .subgroup_supported_operations
            .contains(Subgroup::BASIC | Subgroup::BALLOT | Subgroup::SHUFFLE | Subgroup::ARITHMETIC);
    let max_group_size = limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
    Capabilities {
        int64: features.core.shader_int64 != 0,
        float64: features.core.shader_float64 != 0,
        storage8: features.v12.storage_buffer8_bit_access != 0,
        storage16: features.v11.storage_buffer16_bit_access != 0,
        atomic64: features.v12.shader_buffer_int64_atomics != 0,
        shared_atomic64: features.v12.shader_shared_int64_atomics != 0,
        atomic_add32: features.float_atomics.shader_buffer_float32_atomic_add != 0,
        atomic_add64: features.float_atomics.shader_buffer_float64_atomic_add != 0,
        float_controls32: v12.shader_signed_zero_inf_nan_preserve_float32 != 0,
        float_controls64: v12.shader_signed_zero_inf_nan_preserve_float64 != 0,
        rounds_to_even: v12.shader_rounding_mode_rte_float32 != 0
            && (features.core.shader_float64 == 0 || v12.shader_rounding_mode_rte_float64 != 0),
        reconverges: features.reconvergence.shader_subgroup_uniform_control_flow != 0,
        subgroup_size: if has_subgroups { v11.subgroup_size } else { 1 },
        max_group_size,
        max_shared_bytes: limits.max_compute_shared_memory_size,
        ..Capabilities::MINIMAL
    }
}
