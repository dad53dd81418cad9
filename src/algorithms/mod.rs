//! The algorithms: kernels in the language that users get, and the host code that launches them.
//!
//! A kernel's slice parameter takes any array, view or lazy expression in row-major order, so each
//! algorithm is written once, for slices.

pub(crate) mod elementwise;
pub(crate) mod reduce;
pub(crate) mod sort;
mod tile;
mod tuning;

pub use sort::{SortAlgorithm, SortKey};
pub(crate) use tuning::Tuning;
