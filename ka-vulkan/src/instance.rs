//! The Vulkan instance, which a process opens once.

use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};
use ka_core::{Result, error};

use crate::error::failure;
use crate::{loader, validation};

/// The newest version whose structures we use.
const API_VERSION: u32 = vk::API_VERSION_1_3;

pub struct Instance {
    pub raw: ash::Instance,
    /// The version that it was made for, which bounds those of its devices.
    pub api_version: u32,
    /// Whether commands can be labelled for profilers.
    pub has_labels: bool,
    /// The loader, which this keeps in memory.
    pub entry: ash::Entry,
}

impl Instance {
    /// An instance that its owner keeps alive.
    pub fn borrowed(entry: &ash::Entry, raw: &ash::Instance, api_version: u32) -> Self {
        Self { raw: raw.clone(), api_version, has_labels: false, entry: entry.clone() }
    }
}

pub fn instance() -> Result<Arc<Instance>> {
    static INSTANCE: OnceLock<Result<Arc<Instance>>> = OnceLock::new();
    INSTANCE.get_or_init(|| open().map(Arc::new)).clone()
}

pub fn has_extension(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn open() -> Result<Instance> {
    let entry = loader::load()?;
    // SAFETY: this only queries the loader.
    let available = unsafe { entry.enumerate_instance_extension_properties(None) }
        .map_err(|result| failure("list Vulkan's extensions", result))?;
    let has_debug_utils = has_extension(&available, ext::debug_utils::NAME);
    // Without the portability extension and flag, the loader hides MoltenVK.
    let is_portable = has_extension(&available, khr::portability_enumeration::NAME);
    let wanted = [
        is_portable.then_some(khr::portability_enumeration::NAME),
        has_debug_utils.then_some(ext::debug_utils::NAME),
        validation::enabled().then_some(ext::validation_features::NAME),
    ];
    let extensions: Vec<_> = wanted.into_iter().flatten().map(CStr::as_ptr).collect();
    let application = vk::ApplicationInfo::default().engine_name(c"kernel-abstractions").api_version(API_VERSION);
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
    if validation::enabled() && has_debug_utils {
        validation::listen(&entry, &raw)?;
    }
    // The layer 1.3.239 keeps the labels of all devices in one table, and crashes if several threads' devices use it.
    let has_labels = has_debug_utils && !validation::enabled();
    Ok(Instance { raw, api_version: API_VERSION, has_labels, entry })
}
