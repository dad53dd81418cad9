//! The Vulkan back end of `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! One queue runs everything in order, with a barrier between commands and one timeline semaphore
//! to wait on. No state is kept for a resource, and kernels reach buffers by address.
//!
//! The modules form layers, and each uses only its own and those above it in this table.
//!
//! | Layer | Modules |
//! |---|---|
//! | Finding devices | `error`, `validation`, `loader`, `instance`, `matrix`, `features`, `enabled`, `target`, `adapter` |
//! | Calling one | `inject`, `driver` |
//! | Running work in order | `timeline`, `order`, `batch`, `queue`, `timer`, `notifier` |
//! | Memory | `block`, `memory`, `transfer` |
//! | Kernels | `cache`, `cost`, `pipeline`, `launch` |
//! | The back-end interface | `device`, `open`, `guest` |
//!
//! Each type destroys the handles that it made, and keeps alive what they were made from. So
//! everything can be dropped in any order, and only `Driver` knows who opened the Vulkan device.

mod adapter;
mod batch;
mod block;
mod cache;
mod cost;
mod device;
mod driver;
mod enabled;
mod error;
mod features;
mod guest;
#[cfg(feature = "inject")]
mod inject;
mod instance;
mod launch;
mod loader;
mod matrix;
mod memory;
mod notifier;
mod open;
mod order;
mod pipeline;
mod queue;
mod target;
mod timeline;
mod timer;
mod transfer;
mod validation;

pub use adapter::{Adapter, adapters};
pub use features::Features;
pub use guest::Guest;
#[cfg(feature = "inject")]
pub use inject::{Failure, Injector};
