//! A device, and the state that all its arrays and launches share.

mod compile;
mod faults;
mod handle;
mod info;
mod kernel;
mod pending;
mod printing;
mod profile;
mod queue;
mod select;
mod tuning;
mod variants;
mod zeroed;

pub use compile::Compiled;
pub(crate) use compile::Numbers;
pub use handle::Device;
pub use info::DeviceInfo;
pub use pending::Pending;
pub(crate) use queue::Call;
pub(crate) use tuning::{MAX_ITEMS, Tuning};
