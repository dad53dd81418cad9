//! The CPU back end of `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! The interpreter runs the IR a workgroup at a time. Each statement runs over all the group's lanes in
//! one loop, so the cost of interpreting is shared among them, and barriers hold by construction.
//! The sanitizer is the same machine with a record of every access. With the feature `jit`, `native` compiles
//! kernels to machine code instead.

mod access;
mod arithmetic;
mod device;
mod kernel;
mod loops;
mod machine;
mod memory;
#[cfg(feature = "jit")]
mod native;
mod packing;
mod pose;
mod program;
mod register;
mod sanitizer;
mod schedule;
mod threads;
mod worst;

use std::sync::Arc;

pub use device::edit;
use ka_core::Result;
use ka_core::backend::Backend;
pub use threads::{in_pool, threads};

/// The CPU device, with the fastest engine of this build.
pub fn cpu() -> Arc<dyn Backend> {
    let description = if cfg!(feature = "jit") { pose::native() } else { pose::interpreter("CPU") };
    Arc::new(device::Device::new(description, false))
}

/// The CPU device that interprets every kernel.
pub fn interpreter() -> Arc<dyn Backend> {
    Arc::new(device::Device::new(pose::interpreter("CPU (interpreter)"), false))
}

/// The sanitizer, posing as the hardware that these comma-separated options describe.
pub fn sanitizer(options: &str) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(device::Device::new(pose::sanitizer(options)?, pose::has_worst_floats(options))))
}
