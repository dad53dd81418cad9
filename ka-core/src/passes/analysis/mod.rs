//! What the passes and the back ends can learn about a module without changing it.

pub mod races;
pub mod spans;
pub mod uniformity;
