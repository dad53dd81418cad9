//! The matrix units of a device, as `VK_KHR_cooperative_matrix` and `VK_KHR_shader_bfloat16` report them.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use ash::{khr, vk};
use ka_core::ir::{Component, MatrixUnit, MatrixUnits};

use crate::instance::Instance;

// ash does not know this extension yet.
pub const BFLOAT16_NAME: &CStr = c"VK_KHR_shader_bfloat16";
const BFLOAT16_ENUMERANT: i32 = 1_000_141_000;
const BFLOAT16: vk::ComponentTypeKHR = vk::ComponentTypeKHR::from_raw(BFLOAT16_ENUMERANT);

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bfloat16Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    has_type: vk::Bool32,
    has_dot_product: vk::Bool32,
    has_matrices: vk::Bool32,
}

impl Bfloat16Features {
    /// With the features that matrices need, or with none.
    pub fn new(for_matrices: bool) -> Self {
        Self {
            s_type: <Self as vk::TaggedStructure>::STRUCTURE_TYPE,
            p_next: null_mut(),
            has_type: for_matrices.into(),
            has_dot_product: 0,
            has_matrices: for_matrices.into(),
        }
    }

    pub fn has_matrices(&self) -> bool {
        self.has_type != 0 && self.has_matrices != 0
    }
}

impl Default for Bfloat16Features {
    fn default() -> Self {
        Self::new(false)
    }
}

// SAFETY: it has the layout and the structure type that Vulkan gives it...
unsafe impl vk::TaggedStructure for Bfloat16Features {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(BFLOAT16_ENUMERANT);
}
// SAFETY: ...and the specification allows it in this chain...
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Bfloat16Features {}
// SAFETY: ...and in this one.
unsafe impl vk::ExtendsDeviceCreateInfo for Bfloat16Features {}
// SAFETY: only the driver follows its pointer, during a call that borrows the whole chain.
unsafe impl Send for Bfloat16Features {}
// SAFETY: likewise.
unsafe impl Sync for Bfloat16Features {}

/// The units that a device with the extension lists, whatever features they need.
pub fn query(instance: &Instance, physical: vk::PhysicalDevice) -> Vec<MatrixUnit> {
    let extension = khr::cooperative_matrix::Instance::new(&instance.entry, &instance.raw);
    // SAFETY: this only queries a device that the instance listed, and that has the extension.
    let listed = unsafe { extension.get_physical_device_cooperative_matrix_properties(physical) };
    // Without the list, ordinary code does the work.
    listed.unwrap_or_default().iter().filter_map(unit).collect()
}

/// Only a subgroup's products with sums of 32 bits that do not saturate are of use.
fn unit(listed: &vk::CooperativeMatrixPropertiesKHR<'_>) -> Option<MatrixUnit> {
    use vk::ComponentTypeKHR as Type;
    let factor = match (listed.a_type, listed.c_type) {
        (Type::FLOAT16, Type::FLOAT32) => Component::F16,
        (BFLOAT16, Type::FLOAT32) => Component::Bf16,
        (Type::SINT8, Type::SINT32) => Component::I8,
        (Type::UINT8, Type::UINT32) => Component::U8,
        _ => return None,
    };
    let sides = [listed.m_size, listed.n_size, listed.k_size];
    let is_of_use = (listed.b_type, listed.result_type) == (listed.a_type, listed.c_type)
        && listed.scope == vk::ScopeKHR::SUBGROUP
        && listed.saturating_accumulation == 0
        && sides.iter().all(|side| [4, 8, 16, 32, 64].contains(side));
    is_of_use.then(|| MatrixUnit { factor, shape: sides.map(|side| side as u8) })
}

/// Whether any unit takes one of these factors.
pub fn has_any(units: &MatrixUnits, factors: &[Component]) -> bool {
    factors.iter().any(|&factor| units.of(factor).next().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exact_subgroup_products_with_wide_sums_are_used() {
        use vk::ComponentTypeKHR as Type;
        let listed = |factor, sum| {
            let shape = vk::CooperativeMatrixPropertiesKHR::default().m_size(16).n_size(8).k_size(32);
            shape.a_type(factor).b_type(factor).c_type(sum).result_type(sum).scope(vk::ScopeKHR::SUBGROUP)
        };
        assert_eq!(
            unit(&listed(BFLOAT16, Type::FLOAT32)),
            Some(MatrixUnit { factor: Component::Bf16, shape: [16, 8, 32] })
        );
        let bytes = listed(Type::SINT8, Type::SINT32);
        assert!(unit(&bytes).is_some());
        let others = [
            listed(Type::FLOAT16, Type::FLOAT16),
            listed(Type::FLOAT32, Type::FLOAT32),
            bytes.b_type(Type::UINT8),
            bytes.saturating_accumulation(true),
            bytes.scope(vk::ScopeKHR::WORKGROUP),
            bytes.m_size(24),
        ];
        assert_eq!(others.map(|other| unit(&other)), [None; 6]);
    }
}
