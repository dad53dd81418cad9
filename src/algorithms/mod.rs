//! The algorithms: kernels in the language that users get, and the host code that launches them.
//!
//! A kernel's slice parameter takes any array, view or lazy expression in row-major order, so each
//! algorithm is written once, for slices. The kernels are `unchecked`. The sanitizer checks them
//! all the same, and a user's operator keeps its own checks.
#![allow(unsafe_op_in_unsafe_fn, reason = "all of an `unchecked` body rests on its `# Safety` section")]
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, reason = "an unrolled index keeps items in registers")]

mod chain;
pub(crate) mod copy;
pub(crate) mod elementwise;
mod index;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod search;
pub(crate) mod select;
pub(crate) mod sort;
mod tile;
mod tuning;

pub(crate) use index::index_fits;
pub use index::{IndexType, Integer};
pub use reduce::ReduceShape;
pub use scan::{ScanAlgorithm, ScanOptions};
pub use sort::{SortAlgorithm, SortKey, SortOptions};
pub(crate) use tuning::Tuning;

use ka_core::backend::Placement;

use crate::array::{Input, Region};
use crate::{Device, DeviceType, Lazy, Op, Result, ViewMut};

/// An operator that a reduction or a scan folds with.
type Combine<'a, T> = Op<'a, (T, T), T>;

/// Any input as a kernel's `&[T]`.
fn reading<T>(input: &Input) -> Lazy<'static, T> {
    Lazy::new(input.clone())
}

/// Any array or view as a kernel's `&mut [T]`.
fn writing<T>(input: &Input) -> ViewMut<'static, T> {
    ViewMut::new(input.clone())
}

/// Memory for one element that the host will wait for. It is in the host's memory, which saves a copy.
fn answer<T: DeviceType>(device: &Device) -> Result<Input> {
    Region::place(device, T::__ty(), &[1], Placement::Host).map(Input::from)
}

/// Memory from the pool, which the caller must write before it reads.
fn scratch<T: DeviceType>(device: &Device, shape: &[usize]) -> Result<Input> {
    Region::allocate(device, T::__ty(), shape).map(Input::from)
}
