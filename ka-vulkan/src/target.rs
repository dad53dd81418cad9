//! Turns what a driver reports into the compiler's target: capabilities, known bugs and tuning.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::{khr, vk};
use ka_core::backend::DeviceKind;
use ka_core::target::{Capabilities, DriverBugs, Engine, Estimates, Target, Tuning};

use crate::features::Features;
use crate::instance::has_extension;

const APPLE: u32 = 0x106b;

/// What a physical device says of itself. Structures that it is too old for stay zero.
#[derive(Default)]
pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub sizes: vk::PhysicalDeviceMaintenance4Properties<'static>,
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

impl Properties {
    pub fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        available: &[vk::ExtensionProperties],
    ) -> Self {
        // SAFETY: this only queries a device that the instance listed.
        let core = unsafe { instance.get_physical_device_properties(physical) };
        let mut properties = Self { core, ..Self::default() };
        if core.api_version >= vk::API_VERSION_1_2 {
            let mut all =
                vk::PhysicalDeviceProperties2::default().push_next(&mut properties.v11).push_next(&mut properties.v12);
            if core.api_version >= vk::API_VERSION_1_3 || has_extension(available, khr::maintenance4::NAME) {
                all = all.push_next(&mut properties.sizes);
            }
            // SAFETY: the device has the version or the extension of each structure in the chain.
            unsafe { instance.get_physical_device_properties2(physical, &mut all) };
        }
        properties
    }

    pub fn name(&self) -> String {
        text(self.core.device_name_as_c_str())
    }

    /// The driver's name and version.
    pub fn driver(&self) -> String {
        let name = text(self.v12.driver_name_as_c_str());
        let version = text(self.v12.driver_info_as_c_str());
        format!("{name} {version}").trim().into()
    }

    pub fn kind(&self) -> DeviceKind {
        match self.core.device_type {
            vk::PhysicalDeviceType::CPU => DeviceKind::SoftwareVulkan,
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
            _ => DeviceKind::IntegratedGpu,
        }
    }

    pub fn is_software(&self) -> bool {
        self.kind() == DeviceKind::SoftwareVulkan
    }

    /// CUDA's own libraries rest on this. No other vendor promises it.
    pub fn has_forward_progress(&self) -> bool {
        self.v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
    }

    /// On an H100, work comes back 2 µs sooner from a queue that cannot draw. Other drivers have not been measured.
    pub fn prefers_compute_only(&self) -> bool {
        self.v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
    }

    /// A limit of the driver that no code of ours avoids.
    pub fn warning(&self) -> Option<&'static str> {
        let cuts_loops = self.lavapipe_version().is_some_and(|major| major < 26);
        cuts_loops.then_some(
            "a kernel whose loops run over 65,535 times in all faults on this driver; prefer the `cpu` device",
        )
    }

    /// Told to round to the nearest, NVIDIA's driver 580 does so for quotients too. Vulkan does not ask that,
    /// so it holds only for the versions that `benches/accuracy.rs` has swept.
    fn rounds_division(&self) -> bool {
        let major = self.core.driver_version >> 22;
        self.v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
            && major == 580
            && self.v12.shader_rounding_mode_rte_float32 != 0
    }

    /// Mesa's major version, if the driver is lavapipe.
    fn lavapipe_version(&self) -> Option<u32> {
        if self.v12.driver_id != vk::DriverId::MESA_LLVMPIPE {
            return None;
        }
        text(self.v12.driver_info_as_c_str()).trim_start_matches("Mesa ").split('.').next()?.parse().ok()
    }

    /// What to compile for, where these features can be used.
    pub fn target(&self, features: &Features) -> Target {
        let capabilities = self.capabilities(features);
        let bugs = match self.lavapipe_version() {
            Some(version) => DriverBugs::lavapipe(version),
            None if self.v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY => DriverBugs::NVIDIA,
            None if self.v12.driver_id == vk::DriverId::MOLTENVK => DriverBugs::MOLTENVK,
            None => DriverBugs::NONE,
        };
        let tuning = if self.is_software() { Tuning::software(&capabilities) } else { Tuning::gpu(&capabilities) };
        Target { engine: Engine::Vulkan, capabilities, bugs, tuning }
    }

    fn capabilities(&self, features: &Features) -> Capabilities {
        let Self { core, v12, .. } = self;
        let limits = &core.limits;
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
            exact_division: self.is_software() || self.rounds_division(),
            // Vulkan does not say. GPUs have the instruction, and lavapipe 22.3 rounds the product.
            fused_multiply_add: !self.is_software(),
            estimates: if v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY {
                Estimates::Tight
            } else {
                Estimates::Loose
            },
            // Metal's atomics are all relaxed, and older versions have no fence.
            orders_memory: v12.driver_id != vk::DriverId::MOLTENVK,
            reconverges: features.reconvergence.shader_subgroup_uniform_control_flow != 0,
            subgroup_size: self.subgroup_size(features),
            max_group_size: limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]),
            max_private_bytes: Capabilities::MINIMAL.max_private_bytes,
            max_shared_bytes: limits.max_compute_shared_memory_size,
        }
    }

    /// 1 where kernels cannot use subgroups.
    fn subgroup_size(&self, features: &Features) -> u32 {
        use vk::SubgroupFeatureFlags as Subgroup;
        let needed = Subgroup::BASIC | Subgroup::BALLOT | Subgroup::SHUFFLE | Subgroup::ARITHMETIC;
        let has_operations = self.v11.subgroup_supported_operations.contains(needed);
        let can_be_full = features.subgroups.compute_full_subgroups != 0;
        // On other makers' GPUs, Metal varies the size whatever MoltenVK reports.
        let varies = self.v12.driver_id == vk::DriverId::MOLTENVK && self.core.vendor_id != APPLE;
        if has_operations && can_be_full && !varies { self.v11.subgroup_size } else { 1 }
    }
}
