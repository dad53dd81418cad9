//! Launching kernels.

mod bind;
pub(crate) mod for_each;
pub(crate) mod launcher;
mod op;
mod order;
mod prepare;
mod request;
mod run;
mod wipe;

pub(crate) use crate::storage as argument;
pub use op::Op;
pub use order::SortKey;
pub use request::Launch;
