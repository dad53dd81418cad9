//! Proves from the numbers of one launch that checks cannot fail, and removes those checks.
//!
//! The host knows each length, extent and scalar argument before a kernel runs. A [`Prover`] runs the
//! kernel's integer arithmetic on intervals, with the indices of all invocations at once, and gives a
//! verdict on each claim. [`specialize`] then makes a module for the launches where those claims hold.
//!
//! No proof relies on a check that stays, so what is proved also holds in an invocation that has faulted.

mod claims;
mod conditions;
mod interval;
mod loops;
mod narrow;
mod operations;
mod prover;
mod ranges;
mod relations;
mod slice;
mod specialize;
mod walk;

pub use claims::{Facts, Verdicts};
pub use prover::Prover;
pub use specialize::specialize;
