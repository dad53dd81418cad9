//! With `KA_VALIDATE=1`, every message of the validation layer becomes an error.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::{ext, vk};
use ka_core::{Result, error, lock};

use crate::error::failure;

pub const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// The first message. It is never cleared, so that no caller can swallow it.
static MESSAGE: Mutex<Option<String>> = Mutex::new(None);

pub fn enabled() -> bool {
    ka_core::backend::is_switched_on("KA_VALIDATE")
}

unsafe extern "system" fn record(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, which lasts for the call.
    let text = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    log::error!("{text}");
    lock(&MESSAGE).get_or_insert_with(|| text.into());
    vk::FALSE
}

pub fn listen(entry: &ash::Entry, instance: &ash::Instance) -> Result<()> {
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::WARNING | vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION | vk::DebugUtilsMessageTypeFlagsEXT::PERFORMANCE)
        .pfn_user_callback(Some(record));
    // SAFETY: the instance has the extension, and both live as long as the process.
    let messenger =
        unsafe { ext::debug_utils::Instance::new(entry, instance).create_debug_utils_messenger(&info, None) };
    messenger.map(drop).map_err(|result| failure("listen to the validation layer", result))
}

pub fn check_layer() -> Result<()> {
    lock(&MESSAGE)
        .as_ref()
        .map_or(Ok(()), |message| Err(error!(Internal, "the Vulkan validation layer reports: {message}")))
}
