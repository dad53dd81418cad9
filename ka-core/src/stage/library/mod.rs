//! What `core` does for slices, operators, comparisons and iterators, and the intrinsics that the
//! rest of the kernel language's library is written in.
//!
//! These are functions over values and places, with no state of their own. One that may run the
//! user's code takes a [`Caller`]. Any other takes only the machine.

mod caller;
mod clone;
pub mod compare;
pub mod conversions;
mod default;
mod hash;
pub mod index;
pub mod intrinsics;
pub mod iterators;
mod lanes;
mod matrix;
pub mod operators;
mod order;
mod overloads;
pub mod slices;
pub mod snapshot;

pub use caller::Caller;
pub use iterators::length;
pub use overloads::{Operand, Overloads, missing_overload, refuse_drop};
