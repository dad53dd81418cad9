//! Matrix tiles, which the lanes of a subgroup hold together.
//!
//! `spread` cuts a tile into parts, `share` is one lane's parts with the operations on them, and `tiles` gives those
//! their public types.

mod element;
mod share;
mod spread;
mod tiles;

pub use element::MatrixElement;
pub use spread::MatrixShape;
pub use tiles::{LeftMatrix, RightMatrix, SumMatrix};
