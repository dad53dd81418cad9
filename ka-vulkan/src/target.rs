//! Turns what a driver reports into the compiler's target: capabilities, known bugs and tuning.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::{ext, khr, vk};
use ka_core::backend::DeviceKind;
use ka_core::ir::{MatrixUnit, MatrixUnits};
use ka_core::target::{Capabilities, DriverBugs, Engine, Estimates, Target, Tuning};

use crate::features::Features;
use crate::instance::{Instance, has_extension};
use crate::matrix;

const APPLE: u32 = 0x106b;
const INTEL: u32 = 0x8086;
/// Intel's GPUs report 32 lanes, which leaves each only about 32 registers.
const INTEL_SUBGROUP_SIZE: u32 = 16;
/// Earlier ones compile with fast maths, and up to 1.2.7 they cannot translate our atomics.
const OLDEST_MOLTENVK: [u32; 2] = [1, 4];

/// What a physical device says of itself. Structures that it is too old for stay zero.
#[derive(Default)]
pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub sizes: vk::PhysicalDeviceMaintenance4Properties<'static>,
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub matrix_units: Vec<MatrixUnit>,
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

impl Properties {
    pub fn query(instance: &Instance, physical: vk::PhysicalDevice, available: &[vk::ExtensionProperties]) -> Self {
        // SAFETY: this only queries a device that the instance listed.
        let mut core = unsafe { instance.raw.get_physical_device_properties(physical) };
        core.api_version = core.api_version.min(instance.api_version);
        let mut properties = Self { core, ..Self::default() };
        if core.api_version >= vk::API_VERSION_1_2 {
            let mut all =
                vk::PhysicalDeviceProperties2::default().push_next(&mut properties.v11).push_next(&mut properties.v12);
            if core.api_version >= vk::API_VERSION_1_3 || has_extension(available, khr::maintenance4::NAME) {
                all = all.push_next(&mut properties.sizes);
            }
            if core.api_version >= vk::API_VERSION_1_3 || has_extension(available, ext::subgroup_size_control::NAME) {
                all = all.push_next(&mut properties.subgroups);
            }
            // SAFETY: the device has the version or the extension of each structure in the chain.
            unsafe { instance.raw.get_physical_device_properties2(physical, &mut all) };
            if has_extension(available, khr::cooperative_matrix::NAME) {
                properties.matrix_units = matrix::query(instance, physical);
            }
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

    /// Why the driver cannot be used, whatever its features.
    pub fn refusal(&self) -> Option<String> {
        let version = text(self.v12.driver_info_as_c_str());
        let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
        let [major, minor] = OLDEST_MOLTENVK;
        (self.v12.driver_id == vk::DriverId::MOLTENVK && numbers[..] < OLDEST_MOLTENVK[..])
            .then(|| format!("MoltenVK {version} would give wrong results, and {major}.{minor} is needed"))
    }

    /// Whether its multiply-add rounds only once, if that is known without a probe.
    pub fn is_known_to_fuse(&self) -> bool {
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
    fn rounds_division(&self, features: &Features) -> bool {
        let major = self.core.driver_version >> 22;
        self.v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY && major == 580 && self.rounds_to_even(features)
    }

    fn rounds_to_even(&self, features: &Features) -> bool {
        self.v12.shader_rounding_mode_rte_float32 != 0
            && (features.core.shader_float64 == 0 || self.v12.shader_rounding_mode_rte_float64 != 0)
    }

    /// For `f32` and `f64`. Some devices can only treat all widths alike.
    fn keeps_subnormals(&self, features: &Features) -> [bool; 2] {
        let single = self.v12.shader_denorm_preserve_float32 != 0;
        let double = self.v12.shader_denorm_preserve_float64 != 0;
        let are_tied = self.v12.denorm_behavior_independence == vk::ShaderFloatControlsIndependence::NONE;
        if are_tied && features.core.shader_float64 != 0 { [single && double; 2] } else { [single, double] }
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
        let [keeps_subnormals32, keeps_subnormals64] = self.keeps_subnormals(features);
        // These compute with the host's instructions.
        let is_on_host = matches!(v12.driver_id, vk::DriverId::MESA_LLVMPIPE | vk::DriverId::GOOGLE_SWIFTSHADER);
        let is_nvidia = v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY;
        let max_group_size = limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        let in_subgroups = |size: u32| size.saturating_mul(self.subgroups.max_compute_workgroup_subgroups);
        let is_usable = |unit: &MatrixUnit| self.has_subgroups(features) && features.allows_matrices_of(unit.factor);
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
            rounds_to_even: self.rounds_to_even(features),
            keeps_subnormals32,
            keeps_subnormals64,
            exact_division: is_on_host || self.rounds_division(features),
            // Vulkan does not promise this. The suite has seen it on these drivers.
            extrema_ignore_nan: is_on_host || is_nvidia,
            // Opening the device tests this.
            fused_multiply_add: true,
            estimates: if is_nvidia { Estimates::Tight } else { Estimates::Loose },
            // Metal's atomics are all relaxed, and older versions have no fence.
            orders_memory: v12.driver_id != vk::DriverId::MOLTENVK,
            reconverges: features.reconvergence.shader_subgroup_uniform_control_flow != 0,
            matrix_units: MatrixUnits::new(self.matrix_units.iter().copied().filter(is_usable)),
            subgroup_size: self.subgroup_size(features),
            max_group_size: max_group_size.min(self.pinned_subgroup_size(features).map_or(u32::MAX, in_subgroups)),
            max_private_bytes: Capabilities::MINIMAL.max_private_bytes,
            max_shared_bytes: limits.max_compute_shared_memory_size,
        }
    }

    /// 1 where kernels cannot use subgroups.
    fn subgroup_size(&self, features: &Features) -> u32 {
        let usual = if self.has_subgroups(features) { self.v11.subgroup_size } else { 1 };
        self.pinned_subgroup_size(features).unwrap_or(usual)
    }

    fn has_subgroups(&self, features: &Features) -> bool {
        use vk::SubgroupFeatureFlags as Subgroup;
        let needed = Subgroup::BASIC | Subgroup::BALLOT | Subgroup::SHUFFLE | Subgroup::ARITHMETIC;
        let has_operations = self.v11.subgroup_supported_operations.contains(needed);
        let can_be_full = features.subgroups.compute_full_subgroups != 0;
        // On other makers' GPUs, Metal varies the size whatever MoltenVK reports.
        let varies = self.v12.driver_id == vk::DriverId::MOLTENVK && self.core.vendor_id != APPLE;
        has_operations && can_be_full && !varies
    }

    /// The size that pipelines must ask for, if it is not the device's usual one.
    pub fn pinned_subgroup_size(&self, features: &Features) -> Option<u32> {
        let sizes = &self.subgroups;
        let can_pin = features.subgroups.subgroup_size_control != 0
            && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && (sizes.min_subgroup_size..=sizes.max_subgroup_size).contains(&INTEL_SUBGROUP_SIZE);
        (self.core.vendor_id == INTEL && self.has_subgroups(features) && can_pin).then_some(INTEL_SUBGROUP_SIZE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intel_gpu_gets_subgroups_of_16() {
        let mut gpu = Properties::default();
        gpu.core.limits.max_compute_work_group_invocations = 1024;
        gpu.core.limits.max_compute_work_group_size = [1024; 3];
        gpu.v11 = gpu.v11.subgroup_size(32).subgroup_supported_operations(vk::SubgroupFeatureFlags::from_raw(0xff));
        gpu.subgroups = gpu.subgroups.min_subgroup_size(8).max_subgroup_size(32).max_compute_workgroup_subgroups(56);
        gpu.subgroups.required_subgroup_size_stages = vk::ShaderStageFlags::COMPUTE;
        let mut features = Features::default();
        features.subgroups = features.subgroups.compute_full_subgroups(true).subgroup_size_control(true);
        let sizes = |gpu: &Properties| {
            let offered = gpu.capabilities(&features);
            (gpu.pinned_subgroup_size(&features), offered.subgroup_size, offered.max_group_size)
        };
        assert_eq!(sizes(&gpu), (None, 32, 1024));
        gpu.core.vendor_id = INTEL;
        assert_eq!(sizes(&gpu), (Some(16), 16, 896));
    }

    #[test]
    fn an_old_moltenvk_is_refused() {
        let refusal = |version: &CStr| {
            let v12 = vk::PhysicalDeviceVulkan12Properties::default().driver_id(vk::DriverId::MOLTENVK);
            Properties { v12: v12.driver_info(version).unwrap(), ..Properties::default() }.refusal()
        };
        assert!(refusal(c"1.2.11").is_some_and(|why| why.contains("1.2.11") && why.contains("1.4 is needed")));
        assert!(refusal(c"1.3.0").is_some());
        assert_eq!([c"1.4.0", c"1.10.2", c"2.0.0"].map(refusal), [None, None, None]);
    }

    #[test]
    fn subnormals_are_kept_at_one_width_only_if_the_widths_are_independent() {
        let mut gpu = Properties::default();
        let mut features = Features::default();
        features.core.shader_float64 = 1;
        gpu.v12 = gpu.v12.shader_denorm_preserve_float64(true);
        gpu.v12.denorm_behavior_independence = vk::ShaderFloatControlsIndependence::TYPE_32_ONLY;
        assert_eq!(gpu.keeps_subnormals(&features), [false, true]);
        gpu.v12.denorm_behavior_independence = vk::ShaderFloatControlsIndependence::NONE;
        assert_eq!(gpu.keeps_subnormals(&features), [false, false]);
    }
}
