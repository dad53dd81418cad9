//! Reads what another program enabled, from the structure that it made its device with.

use std::ffi::CStr;

use ash::vk::{self, TaggedStructure};

use crate::features::{Features, wanted_extensions};

/// The elements behind one of Vulkan's pointers, which may be null if there are none.
///
/// # Safety
/// There must be so many, and they must outlive `'a`.
pub unsafe fn elements<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller vouches for them.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// The structure of a type in the chain, or else one with no feature set.
///
/// # Safety
/// `info` must be valid for `vkCreateDevice`.
unsafe fn find<T: TaggedStructure + Copy + Default>(info: &vk::DeviceCreateInfo<'_>) -> T {
    let mut next = info.p_next.cast::<vk::BaseInStructure<'_>>();
    // SAFETY: each link of a valid chain is null, or points to a structure of the type that its header names.
    unsafe {
        while let Some(header) = next.as_ref() {
            if header.s_type == T::STRUCTURE_TYPE {
                return *next.cast::<T>();
            }
            next = header.p_next;
        }
    }
    T::default()
}

/// Those that we use. Most can be in a version's structure or in one of their own.
///
/// # Safety
/// `info` must be valid for `vkCreateDevice`.
pub unsafe fn features(info: &vk::DeviceCreateInfo<'_>) -> Features {
    // SAFETY: the caller vouches for every pointer in it. Those in the copies are never followed.
    unsafe {
        let names = elements(info.pp_enabled_extension_names, info.enabled_extension_count);
        let mut features = Features {
            extensions: wanted_extensions(|wanted| names.iter().any(|&name| CStr::from_ptr(name) == wanted)),
            core: info
                .p_enabled_features
                .as_ref()
                .map_or(find::<vk::PhysicalDeviceFeatures2>(info).features, |core| *core),
            v11: find(info),
            v12: find(info),
            subgroups: find(info),
            reconvergence: find(info),
            float_atomics: find(info),
            matrices: find(info),
            bfloat16: find(info),
            statistics: find(info),
        };
        let Features { v11, v12, subgroups, .. } = &mut features;
        let v13 = find::<vk::PhysicalDeviceVulkan13Features>(info);
        let atomics = find::<vk::PhysicalDeviceShaderAtomicInt64Features>(info);
        let model = find::<vk::PhysicalDeviceVulkanMemoryModelFeatures>(info);
        let narrow = find::<vk::PhysicalDeviceShaderFloat16Int8Features>(info);
        v11.storage_buffer16_bit_access |=
            find::<vk::PhysicalDevice16BitStorageFeatures>(info).storage_buffer16_bit_access;
        v12.storage_buffer8_bit_access |=
            find::<vk::PhysicalDevice8BitStorageFeatures>(info).storage_buffer8_bit_access;
        v12.buffer_device_address |= find::<vk::PhysicalDeviceBufferDeviceAddressFeatures>(info).buffer_device_address;
        v12.timeline_semaphore |= find::<vk::PhysicalDeviceTimelineSemaphoreFeatures>(info).timeline_semaphore;
        v12.vulkan_memory_model |= model.vulkan_memory_model;
        v12.vulkan_memory_model_device_scope |= model.vulkan_memory_model_device_scope;
        v12.shader_float16 |= narrow.shader_float16;
        v12.shader_int8 |= narrow.shader_int8;
        v12.shader_buffer_int64_atomics |= atomics.shader_buffer_int64_atomics;
        v12.shader_shared_int64_atomics |= atomics.shader_shared_int64_atomics;
        subgroups.compute_full_subgroups |= v13.compute_full_subgroups;
        subgroups.subgroup_size_control |= v13.subgroup_size_control;
        features
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_found_in_each_structure_that_can_hold_it() {
        let core = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut all = vk::PhysicalDeviceFeatures2::default().features(core);
        let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default().compute_full_subgroups(true);
        let names = [ash::khr::swapchain::NAME.as_ptr(), ash::ext::shader_atomic_float::NAME.as_ptr()];
        let info = vk::DeviceCreateInfo::default().enabled_extension_names(&names);
        // SAFETY: each pointer is to a local of the right type.
        let found = unsafe { features(&info.push_next(&mut all).push_next(&mut addresses).push_next(&mut v13)) };
        assert_eq!(found.extensions, [ash::ext::shader_atomic_float::NAME]);
        assert_eq!(
            [found.core.shader_int64, found.v12.buffer_device_address, found.subgroups.compute_full_subgroups],
            [1; 3]
        );
        assert_eq!([found.core.shader_float64, found.v12.timeline_semaphore], [0; 2]);
    }
}
