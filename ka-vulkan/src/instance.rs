//! The Vulkan loader and instance, which a process opens once.

use std::ffi::CStr;
use std::sync::OnceLock;

use ash::{ext, khr, vk};
use ka_core::{Result, error};

use crate::error::failure;
use crate::validation;

pub struct Instance {
    pub raw: ash::Instance,
    /// Whether commands can be labelled for profilers.
    pub has_labels: bool,
    /// Keeps the loader in memory.
    _entry: ash::Entry,
}

pub fn instance() -> Result<&'static Instance> {
    static INSTANCE: OnceLock<Result<Instance>> = OnceLock::new();
    INSTANCE.get_or_init(open).as_ref().map_err(Clone::clone)
}

pub fn has_extension(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn open() -> Result<Instance> {
    // SAFETY: the system's Vulkan loader is trusted to be one, and is never unloaded.
    let entry = unsafe { ash::Entry::load() }.map_err(|cause| {
        error!(NoDevice, "no Vulkan loader is installed (on Debian and Ubuntu it is `libvulkan1`): {cause}")
    })?;
    // SAFETY: this only queries the loader.
    let available = unsafe { entry.enumerate_instance_extension_properties(None) }
        .map_err(|result| failure("list Vulkan's extensions", result))?;
    let has_labels = has_extension(&available, ext::debug_utils::NAME);
    // Without the portability extension and flag, the loader hides MoltenVK.
    let is_portable = has_extension(&available, khr::portability_enumeration::NAME);
    let wanted = [
        is_portable.then_some(khr::portability_enumeration::NAME),
        has_labels.then_some(ext::debug_utils::NAME),
        validation::enabled().then_some(ext::validation_features::NAME),
    ];
    let extensions: Vec<_> = wanted.into_iter().flatten().map(CStr::as_ptr).collect();
    let application =
        vk::ApplicationInfo::default().engine_name(c"kernel-abstractions").api_version(vk::API_VERSION_1_3);
    let mut info =
        vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
    if is_portable {
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    let layers = [validation::LAYER.as_ptr()];
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    if validation::enabled() {
        info = info.enabled_layer_names(&layers).push_next(&mut features);
    }
    // SAFETY: `info` and all that it points to outlive the call.
    let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
        vk::Result::ERROR_INCOMPATIBLE_DRIVER => error!(
            NoDevice,
            "no Vulkan driver starts; install your GPU's. NVIDIA's also needs `libegl1` and the glvnd libraries, \
             which containers often lack"
        ),
        vk::Result::ERROR_LAYER_NOT_PRESENT => {
            error!(NoDevice, "KA_VALIDATE is set, but the Vulkan validation layer is not installed")
        }
        other => failure("start Vulkan", other),
    })?;
    if validation::enabled() && has_labels {
        validation::listen(&entry, &raw)?;
    }
    Ok(Instance { raw, has_labels, _entry: entry })
}
