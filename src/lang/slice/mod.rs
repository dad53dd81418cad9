//! The methods of slices and arrays.

mod elements;
mod order;
mod parts;

pub use elements::*;
pub use order::*;
pub use parts::*;
