//! The optional features and extensions that we use: what a device has, and what to enable.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use ka_core::ir::Component;
use ka_core::target::Capabilities;

use crate::matrix::{BFLOAT16_NAME, Bfloat16Features, has_any};

/// The extensions that we use where a device has them.
pub fn wanted_extensions(is_available: impl Fn(&CStr) -> bool) -> Vec<&'static CStr> {
    let mut wanted = vec![
        khr::portability_subset::NAME,
        ext::shader_atomic_float::NAME,
        ext::subgroup_size_control::NAME,
        khr::shader_subgroup_uniform_control_flow::NAME,
        khr::cooperative_matrix::NAME,
        BFLOAT16_NAME,
    ];
    if ka_core::backend::profiles() {
        wanted.push(khr::pipeline_executable_properties::NAME);
    }
    wanted.retain(|name| is_available(name));
    wanted
}

/// Extensions and features of a Vulkan device. Add your own to those that are set.
///
/// Only `bufferDeviceAddress` and `timelineSemaphore` are needed. Without any other, kernels are slower, or those
/// that need it are refused with its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Features {
    /// The extensions.
    pub extensions: Vec<&'static CStr>,
    /// The features of Vulkan 1.0.
    pub core: vk::PhysicalDeviceFeatures,
    /// Those of 1.1.
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    /// Those of 1.2.
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    /// To use `VkPhysicalDeviceVulkan13Features`, set these two features there, and clear them here.
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    /// That of `VK_KHR_shader_subgroup_uniform_control_flow`.
    pub reconvergence: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR<'static>,
    /// Those of `VK_EXT_shader_atomic_float`.
    pub float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    /// Those of `VK_KHR_cooperative_matrix`.
    pub matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    pub(crate) bfloat16: Bfloat16Features,
    pub(crate) statistics: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
}

impl Features {
    /// What a device of this version, with these extensions, has. One older than Vulkan 1.2 has none.
    pub(crate) fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        version: u32,
        extensions: &[&'static CStr],
    ) -> Self {
        let mut features = Self { extensions: extensions.into(), ..Self::default() };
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
        if extensions.contains(&khr::cooperative_matrix::NAME) {
            all = all.push_next(&mut features.matrices);
        }
        if extensions.contains(&BFLOAT16_NAME) {
            all = all.push_next(&mut features.bfloat16);
        }
        if extensions.contains(&khr::pipeline_executable_properties::NAME) {
            all = all.push_next(&mut features.statistics);
        }
        // SAFETY: the device has the version or the extension of each structure in the chain.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        features.core = all.features;
        features
    }

    /// Whether these allow matrices of such factors.
    pub(crate) fn allows_matrices_of(&self, factor: Component) -> bool {
        let has_type = match factor {
            Component::F16 => self.v12.shader_float16 != 0,
            Component::Bf16 => self.bfloat16.has_matrices(),
            _ => self.v12.shader_int8 != 0 && self.v12.storage_buffer8_bit_access != 0,
        };
        // Once the model is enabled, the atomics of all other kernels need its device scope.
        let has_model = self.v12.vulkan_memory_model != 0 && self.v12.vulkan_memory_model_device_scope != 0;
        has_type && has_model && self.matrices.cooperative_matrix != 0
    }

    /// Which of these to enable: exactly what is offered to kernels, and what the extensions are wanted for.
    pub(crate) fn needed(&self, offered: &Capabilities, pins_subgroups: bool) -> Self {
        let multiplies = |factors: &[Component]| has_any(&offered.matrix_units, factors);
        Self {
            extensions: self.extensions.clone(),
            core: vk::PhysicalDeviceFeatures::default().shader_int64(offered.int64).shader_float64(offered.float64),
            v11: vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(offered.storage16),
            v12: vk::PhysicalDeviceVulkan12Features::default()
                .buffer_device_address(true)
                .timeline_semaphore(true)
                .vulkan_memory_model(multiplies(&Component::FACTORS))
                .vulkan_memory_model_device_scope(multiplies(&Component::FACTORS))
                .shader_float16(multiplies(&[Component::F16]))
                .shader_int8(multiplies(&[Component::I8, Component::U8]))
                .storage_buffer8_bit_access(offered.storage8)
                .shader_buffer_int64_atomics(offered.atomic64)
                .shader_shared_int64_atomics(offered.shared_atomic64),
            subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
                .compute_full_subgroups(offered.subgroup_size > 1)
                .subgroup_size_control(pins_subgroups),
            reconvergence: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR::default()
                .shader_subgroup_uniform_control_flow(offered.reconverges),
            float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
                .shader_buffer_float32_atomic_add(offered.atomic_add32)
                .shader_buffer_float64_atomic_add(offered.atomic_add64),
            matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default()
                .cooperative_matrix(multiplies(&Component::FACTORS)),
            bfloat16: Bfloat16Features::new(multiplies(&[Component::Bf16])),
            statistics: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(self.statistics.pipeline_executable_info != 0),
        }
    }

    /// Calls `create` with `info` and all of these, in place of any extensions and 1.0 features that it had.
    ///
    /// The structures of extensions that are not used are left out. `info` must not have one of these
    /// structures already, or one whose features they include.
    pub fn enable<R>(&self, info: vk::DeviceCreateInfo<'_>, create: impl FnOnce(&vk::DeviceCreateInfo<'_>) -> R) -> R {
        let Self {
            extensions,
            core,
            mut v11,
            mut v12,
            mut subgroups,
            mut reconvergence,
            mut float_atomics,
            mut matrices,
            mut bfloat16,
            mut statistics,
        } = self.clone();
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let has_float_atomics = extensions.contains(&ext::shader_atomic_float::NAME);
        let mut info =
            info.enabled_extension_names(&names).enabled_features(&core).push_next(&mut v11).push_next(&mut v12);
        if subgroups.compute_full_subgroups != 0 || subgroups.subgroup_size_control != 0 {
            info = info.push_next(&mut subgroups);
        }
        if reconvergence.shader_subgroup_uniform_control_flow != 0 {
            info = info.push_next(&mut reconvergence);
        }
        if has_float_atomics {
            info = info.push_next(&mut float_atomics);
        }
        if matrices.cooperative_matrix != 0 {
            info = info.push_next(&mut matrices);
        }
        if bfloat16.has_matrices() {
            info = info.push_next(&mut bfloat16);
        }
        if statistics.pipeline_executable_info != 0 {
            info = info.push_next(&mut statistics);
        }
        create(&info)
    }
}
