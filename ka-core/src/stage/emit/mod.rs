//! Writes straight-line code with the meaning that Rust gives it.
//!
//! Nothing here knows a variable, a place or a branch. Operands are scalars, or values that hold
//! no references.

mod arithmetic;
mod budget;
mod cast;
mod decode;
mod emitter;
mod encode;
mod float;
pub mod limbs;
mod numbers;
mod origins;
mod report;
mod sizes;

pub use emitter::Emitter;
pub use origins::{MAX_REGISTER_ARRAY_BYTES, any_memory};
pub use report::Stream;
