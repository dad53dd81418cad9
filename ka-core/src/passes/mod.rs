//! From a staged module to one that a back end can run, in three steps.
//!
//! [`optimize()`] knows of no device. [`check()`] refuses what the device cannot run, and changes
//! nothing. [`lower()`] makes the form that one back end needs.

pub mod analysis;
mod check;
mod lower;
mod observer;
mod optimize;
mod rebuild;

pub use check::{Checked, check};
pub use lower::{lower, too_much_private_memory};
pub use observer::{Observer, Pass};
pub use optimize::optimize;
