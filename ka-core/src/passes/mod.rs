//! From a staged module to one that a back end can run, in three steps.
//!
//! [`optimize()`] knows of no device. [`check()`] refuses what the device cannot run, and changes
//! nothing. [`lower()`] makes the form that one back end needs. Before that, [`specialize()`] can
//! remove the checks that a [`Prover`] has proved for a launch.

pub mod analysis;
mod check;
mod lower;
mod observer;
mod optimize;
mod prove;
mod rebuild;

pub use check::{Checked, check};
pub use lower::{lower, too_much_private_memory};
pub use observer::{Observer, Pass};
pub use optimize::optimize;
pub use prove::{Facts, Prover, Verdicts, specialize};
