//! Puts the driver's result codes into words.

use ash::vk;
use ka_core::{Error, error};

/// The error for a failed call. `action` completes "cannot ...".
pub fn failure(action: &str, result: vk::Result) -> Error {
    match result {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => error!(OutOfMemory, "cannot {action}: the device is out of memory"),
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => error!(OutOfMemory, "cannot {action}: the host is out of memory"),
        vk::Result::ERROR_DEVICE_LOST => error!(
            DeviceLost,
            "cannot {action}: the device is lost, by a driver reset, a time limit or a bad unchecked index"
        ),
        other => error!(Internal, "cannot {action}: the Vulkan driver reports {other:?}"),
    }
}
