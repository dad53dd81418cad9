//! The optional features and extensions that we use: what a device has, and what to enable.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use ka_core::target::Capabilities;

use crate::instance::has_extension;

/// Those of a device's extensions that we enable.
pub fn wanted_extensions(available: &[vk::ExtensionProperties]) -> Vec<&'static CStr> {
    let mut wanted = vec![
        khr::portability_subset::NAME,
        ext::shader_atomic_float::NAME,
        ext::subgroup_size_control::NAME,
        khr::shader_subgroup_uniform_control_flow::NAME,
    ];
    if ka_core::backend::profiles() {
        wanted.push(khr::pipeline_executable_properties::NAME);
    }
    wanted.retain(|name| has_extension(available, name));
    wanted
}

/// Vulkan's structures that hold the features.
#[derive(Default)]
pub struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub reconvergence: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR<'static>,
    pub float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    statistics: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
}

impl Features {
    /// What a device of this version, with these extensions, has. One older than Vulkan 1.2 has none.
    pub fn query(instance: &ash::Instance, physical: vk::PhysicalDevice, version: u32, extensions: &[&CStr]) -> Self {
        let mut features = Self::default();
        if version < vk::API_VERSION_1_2 {
            return features;
        }
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut features.v11).push_next(&mut features.v12);
        if version >= vk::API_VERSION_1_3 || extensions.contains(&ext::subgroup_size_control::NAME) {
            all = all.push_next(&mut features.subgroups);
        }
        if extensions.contains(&ext::shader_atomic_float::NAME) {
            all = all.push_next(&mut features.float_atomics);
        }
        if extensions.contains(&khr::shader_subgroup_uniform_control_flow::NAME) {
            all = all.push_next(&mut features.reconvergence);
        }
        // SAFETY: the device has the version or the extension of each structure in the chain.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        features.core = all.features;
        features
    }

    /// What to enable: exactly what is offered to kernels, and what these extensions are wanted for.
    pub fn needed(offered: &Capabilities, extensions: &[&CStr]) -> Self {
        Self {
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
            // A device with the extension must have its one feature.
            statistics: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(extensions.contains(&khr::pipeline_executable_properties::NAME)),
        }
    }

    /// Asks for the features. A structure that has none set is left out, since the device may not know it.
    pub fn enable<'a>(&'a mut self, info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
        let mut info = info.enabled_features(&self.core).push_next(&mut self.v11).push_next(&mut self.v12);
        if self.subgroups.compute_full_subgroups != 0 {
            info = info.push_next(&mut self.subgroups);
        }
        if self.reconvergence.shader_subgroup_uniform_control_flow != 0 {
            info = info.push_next(&mut self.reconvergence);
        }
        if self.float_atomics.shader_buffer_float32_atomic_add != 0
            || self.float_atomics.shader_buffer_float64_atomic_add != 0
        {
            info = info.push_next(&mut self.float_atomics);
        }
        if self.statistics.pipeline_executable_info != 0 {
            info = info.push_next(&mut self.statistics);
        }
        info
    }
}
