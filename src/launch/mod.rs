//! Launching kernels.

pub(crate) mod array_parameters;
mod bind;
pub(crate) mod bound;
pub(crate) mod captures;
pub(crate) mod for_each;
pub(crate) mod launcher;
mod op;
mod order;
mod prepare;
mod request;
mod run;
mod wipe;

pub use bound::Bound;
pub use op::Op;
pub use order::SortKey;
pub use request::Launch;
