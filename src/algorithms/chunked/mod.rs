//! The forms for a device that runs one invocation at a time, as the CPU does in machine code. Each invocation goes
//! through a chunk of the elements in a plain loop.
//!
//! They only replace a step of an algorithm. Its checks, errors and results are defined where it calls them. Their kernels
//! take `()` for any element, since staging goes by the arguments' own types, so a user's crate compiles none of them.
#![allow(clippy::unit_arg, clippy::let_unit_value, reason = "`()` stands for any element")]

mod chunks;
mod count;
mod filter;
mod merge;
mod reduce;
mod runs;
mod segments;
mod sort;

pub use chunks::is_chunked;
pub use count::count;
pub use filter::compact;
pub use merge::merge_between;
pub use reduce::{LEAST_COLUMNS, find_any, reduce_columns};
pub use runs::Runs;
pub use segments::{for_each_item, reduce_stretches};
pub use sort::sort_steps;
