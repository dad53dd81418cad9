//! The CPU back end of `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! It interprets the IR a workgroup at a time. Each statement runs over all the group's lanes in
//! one loop, so the cost of interpreting is shared among them, and barriers hold by construction.
//! The sanitizer is the same machine with a record of every access.

mod access;
mod arithmetic;
mod device;
mod machine;
mod memory;
mod pose;
mod program;
mod register;
mod sanitizer;
mod threads;
mod worst;

use std::sync::Arc;

use ka_core::Result;
use ka_core::backend::Backend;
pub use threads::in_pool;

/// The CPU device.
pub fn cpu() -> Arc<dyn Backend> {
    Arc::new(device::Device::new(pose::cpu(), false))
}

/// The sanitizer, posing as the hardware that these comma-separated options describe.
pub fn sanitizer(options: &str) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(device::Device::new(pose::sanitizer(options)?, pose::has_worst_floats(options))))
}
