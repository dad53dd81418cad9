//! Writes straight-line code with the meaning that Rust gives it.
//!
//! Nothing here knows a variable, a place or a branch. Operands are scalars, or values that hold
//! no references.

mod arithmetic;
mod cast;
mod decode;
mod emitter;
mod encode;
mod report;
mod sizes;

pub use emitter::Emitter;
pub use report::Stream;
