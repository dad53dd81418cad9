//! The algorithms: kernels in the language and of the parts that users get, and the host code that launches them.
//!
//! A kernel's slice parameter takes any array, view or lazy expression in row-major order, so each
//! algorithm is written once, for slices. The kernels are `unchecked`. The sanitizer checks them
//! all the same, and a user's operator keeps its own checks.
#![allow(unsafe_op_in_unsafe_fn, reason = "all of an `unchecked` body rests on its `# Safety` section")]
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, reason = "an unrolled index keeps items in registers")]

pub(crate) mod arithmetic;
mod chunked;
pub(crate) mod copy;
pub(crate) mod count;
pub(crate) mod elementwise;
pub(crate) mod gather;
mod index;
pub(crate) mod matmul;
pub(crate) mod merge;
mod operand;
pub(crate) mod order_statistics;
mod prefetch;
pub(crate) mod random;
pub(crate) mod reduce;
pub(crate) mod runs;
pub(crate) mod scan;
pub(crate) mod search;
pub(crate) mod segments;
pub(crate) mod select;
pub(crate) mod sort;
mod tile;
pub(crate) mod transfer;

pub use count::HistogramElement;
pub(crate) use index::index_fits;
pub use index::{IndexType, Integer};
pub use matmul::MatmulOutput;
pub(crate) use operand::{Operand, mapped, scratch};
pub use random::{Normal, Philox, Uniform};
pub use reduce::ReduceShape;
pub use scan::{ScanAlgorithm, ScanOptions};
pub use sort::{SortAlgorithm, SortOptions};
