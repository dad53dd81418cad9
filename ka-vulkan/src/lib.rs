//! The Vulkan back end of `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! One queue runs everything in order, with a barrier between commands and one timeline semaphore
//! to wait on. No state is kept for a resource, and kernels reach buffers by address.

mod adapter;
mod cache;
mod context;
mod device;
mod inject;
mod instance;
mod memory;
mod order;
mod pipeline;
mod queue;
mod transfer;
mod validation;

pub use adapter::{Adapter, adapters};
pub use inject::{Failure, Injector};

use ash::vk;
use ka_core::lock;
use ka_core::{Error, error};

/// The error for a failed call. `action` completes "cannot ...".
fn failure(action: &str, result: vk::Result) -> Error {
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
