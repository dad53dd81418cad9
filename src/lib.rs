//! GPU kernels in ordinary, stable Rust.
//!
//! A [`#[kernel]`](macro@kernel) function runs on a Vulkan 1.2 GPU as SPIR-V, or on the CPU with nothing
//! installed. A kernel gives the answer that the same Rust gives on the host, or a
//! clear error.
//!
//! ```
//! use ka::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, #[constant] x: &[f32], y: &mut [f32]) {
//!     let i = global_index();
//!     y[i] += a * x[i];
//! }
//!
//! let device = Device::new()?;
//! let x = Array::from_slice(&device, &[3.0f32, 1.0, 2.0])?;
//! let mut y = Array::<f32>::zeros(&device, 3)?;
//! saxpy(2.0, &x, &mut y).launch(3)?;
//! let dot = x.zip(&y).map(op!(|(a, b)| a * b)).sum()?;
//! y.sort()?;
//! assert_eq!((dot, y.to_vec()?), (28.0, vec![2.0, 4.0, 6.0]));
//! # Ok::<(), ka::Error>(())
//! ```
//!
//! Start from [`Device`], [`Array`] and [`Launch`]. [`lang`] has what a kernel can call, and [`parts`] what the
//! algorithms are made of.

// The macros name this crate as its users do.
extern crate self as ka;

// These are layers, in the order that `scripts/layers` gives and checks.
mod algorithms;
mod array;
mod device;
mod element;
mod interop;
pub mod lang;
mod launch;
mod methods;
pub mod parts;
mod storage;
mod support;

#[doc(hidden)]
pub mod __private {
    pub use crate::support::*;
}

pub use algorithms::{
    HistogramElement, IndexType, Integer, MatmulOutput, Normal, Philox, ReduceShape, ScanAlgorithm, ScanOptions,
    SortAlgorithm, SortOptions, Uniform,
};
pub use array::{Array, Axes, Lazy, Ranges, Shape, View, ViewMut};
pub use device::{Compiled, Device, DeviceInfo, Pending};
pub use element::DeviceType;
#[doc(no_inline)]
pub use half::{bf16, f16};
#[cfg(feature = "ash")]
pub use interop::vulkan;
pub use ka_core::backend::{DeviceKind, MemoryUsage};
pub use ka_core::{Error, ErrorKind, Result};
pub use lang::{MatrixElement, NdSlice};
pub use launch::{Bound, Launch, Op, SortKey};
pub use methods::{Readable, Writable};

/// Turns a function into a kernel. Calling it on arrays gives a [`Launch`].
///
/// | Parameter | The caller passes |
/// |---|---|
/// | `&[T]`, `&NdSlice<T, N>` | `&` an array, view or [`Lazy`] of rank 1 or `N` |
/// | `&mut [T]`, `&mut NdSlice<T, N>` | `&mut` an array or mutable view |
/// | `&[AtomicU32]` and the other atomics | `&mut` an array or mutable view of the plain number |
/// | `T` or `&T`, for a [`DeviceType`] | the value |
/// | `S<'_>`, `&S<'_>` or `&mut S<'_>`, for a struct of slices | a [`bind!`], or a reference to one |
/// | `impl Fn(A, B) -> R` | an [`op!`] |
///
/// `#[constant]` on a read-only array tells the driver that nothing writes or aliases it. On a struct,
/// it does so for each such field.
/// `#[specialize]` on a value compiles it in, so that it can size shared memory and unroll loops;
/// each new value compiles the kernel again. `#[kernel(workgroup = 256)]` or
/// `#[kernel(workgroup = [16, 16])]` fixes the workgroup's shape. In the body, `#[unroll]` or
/// `#[unroll(4)]` goes on a `for` loop.
///
/// `#[kernel(unchecked)]` on an `unsafe fn` leaves out the checks of its own body, and of the methods
/// of `core` that it calls: a bad index, a division by zero or an overflow of `usize` is then undefined
/// behaviour.
///
/// `#[kernel(fast_math)]` gives up the host's rounding for speed, in the body and in all that it
/// calls. The device may then fuse multiplications with additions, and use its approximate `f32`
/// division, roots and functions. Every check stays.
///
/// ```
/// use ka::prelude::*;
///
/// #[kernel(workgroup = 128)]
/// fn group_sums(#[constant] values: &[u32], sums: &mut [u32]) {
///     let value = values.get(global_index()).copied().unwrap_or(0);
///     let sum = workgroup_reduce(value, |a, b| a + b);
///     if local_index() == 0 {
///         sums[group_index()] = sum;
///     }
/// }
///
/// let device = Device::new()?;
/// let values = Array::full(&device, 200, 1)?;
/// let mut sums = Array::zeros(&device, 2)?;
/// group_sums(&values, &mut sums).launch_groups(2)?;
/// assert_eq!(sums.to_vec()?, [128, 72]);
/// # Ok::<(), ka::Error>(())
/// ```
pub use ka_macros::kernel;

/// Lets kernels use a function, struct, enum, trait or `impl`. The item stays ordinary Rust for the
/// host. On a type, it must stand above `#[derive]`. A free `unsafe fn` can be
/// `#[device(unchecked)]`, as a [`#[kernel]`](macro@kernel) can. Likewise `#[device(fast_math)]` goes on
/// a free function, or on an `impl` or a trait for each of its methods. It does not change the host's code.
///
/// ```
/// use ka::prelude::*;
///
/// #[device]
/// #[derive(Clone, Copy)]
/// enum Shape { Empty, Square(f32) }
///
/// #[device]
/// impl Shape {
///     fn area(&self) -> Option<f32> {
///         match *self {
///             Shape::Empty => None,
///             Shape::Square(side) => Some(side * side),
///         }
///     }
/// }
///
/// let shapes = Array::from_slice(&Device::new()?, &[Shape::Square(3.0), Shape::Empty])?;
/// assert_eq!(shapes.map(op!(|shape| shape.area())).collect()?.to_vec()?, [Some(9.0), None]);
/// # Ok::<(), ka::Error>(())
/// ```
pub use ka_macros::device;

/// Builds a `#[device]` struct of slices from arrays on a device, and gives a [`Bound`]. A kernel can take that for
/// the struct, and [`op!`] can capture it.
///
/// | Field | Bound to |
/// |---|---|
/// | `&[T]`, `&NdSlice<T, N>` | `&` an array, view or [`Lazy`]; or a view or `Lazy` itself |
/// | `&mut [T]`, `&mut NdSlice<T, N>`, a slice of atomics | `&mut` an array or mutable view; or a mutable view itself |
/// | `T` or `&T`, for a [`DeviceType`] | the value, or a reference to it |
/// | `S<'a>` or `&S<'a>`, for another such struct | another `bind!` |
///
/// ```
/// use ka::prelude::*;
///
/// #[device]
/// struct Rows<'a> { starts: &'a [u32], values: &'a [f32] }
///
/// #[device]
/// impl Rows<'_> {
///     fn sum(&self, row: usize) -> f32 {
///         self.values[self.starts[row] as usize..self.starts[row + 1] as usize].iter().sum()
///     }
/// }
///
/// #[kernel]
/// fn row_sums(#[constant] rows: Rows<'_>, sums: &mut [f32]) {
///     sums[global_index()] = rows.sum(global_index());
/// }
///
/// let device = Device::new()?;
/// let starts = Array::from_slice(&device, &[0, 1, 3])?;
/// let values = Array::from_slice(&device, &[1.0, 2.0, 4.0])?;
/// let mut sums = Array::zeros(&device, 2)?;
/// row_sums(ka::bind!(Rows { starts: &starts, values: &values }), &mut sums).launch(2)?;
/// assert_eq!(sums.to_vec()?, [1.0, 6.0]);
/// # Ok::<(), ka::Error>(())
/// ```
pub use ka_macros::bind;

/// Makes an [`Op`] from a closure whose body is device code.
///
/// It can capture [`DeviceType`] values, which it copies, and arrays and views, which it can read.
/// Captures are arguments, so new values compile nothing.
///
/// ```
/// use ka::prelude::*;
///
/// let device = Device::new()?;
/// let table = Array::from_slice(&device, &[10, 20, 30])?;
/// let scale = 2;
/// let indices = Array::from_slice(&device, &[2u32, 0])?;
/// assert_eq!(indices.map(op!(|i| table[i as usize] * scale)).collect()?.to_vec()?, [60, 20]);
/// # Ok::<(), ka::Error>(())
/// ```
pub use ka_macros::op;

/// Runs a loop body on the device for each index of an array, a length or a shape, and returns a
/// [`Result`]. The index is a `usize` at rank 1 and a `[usize; N]` above it.
///
/// The body captures as [`op!`] does, and can also write to arrays: those whose elements it
/// assigns, borrows with `&mut`, or updates with an atomic method or one such as `fill` or `iter_mut`.
///
/// ```
/// use ka::prelude::*;
///
/// let device = Device::new()?;
/// let x = Array::from_slice(&device, &[1, 2, 3])?;
/// let mut y = Array::<i32>::zeros(&device, 3)?;
/// foreachindex!(&x, |i| y[i] = x[x.len() - 1 - i])?;
/// assert_eq!(y.to_vec()?, [3, 2, 1]);
/// # Ok::<(), ka::Error>(())
/// ```
pub use ka_macros::foreachindex;

/// [`foreachindex!`] over the indices of one axis of an array.
///
/// ```
/// use ka::prelude::*;
///
/// let mut a = Array::full(&Device::new()?, [2, 3], 1)?;
/// foraxes!(&a, 0, |row| {
///     for column in 1..a.shape()[1] {
///         a[[row, column]] += a[[row, column - 1]];
///     }
/// })?;
/// assert_eq!(a.to_vec()?, [1, 2, 3, 1, 2, 3]);
/// # Ok::<(), ka::Error>(())
/// ```
pub use ka_macros::foraxes;

/// [`foreachindex!`] over the items of segments, which `n + 1` rising offsets of `u32` or `u64` mark. The body gets a
/// [`SegmentItem`](parts::SegmentItem). The items are spread evenly over the invocations, however uneven the segments are.
///
/// It first waits for a check of the offsets. If one falls, it returns an error and visits nothing.
///
/// ```
/// use ka::prelude::*;
///
/// let device = Device::new()?;
/// let offsets = Array::from_slice(&device, &[0u32, 2, 2, 3])?;
/// let mut owners = Array::zeros(&device, 3)?;
/// ka::foreachitem!(&offsets, |item| owners[item.index] = (item.segment, item.place))?;
/// assert_eq!(owners.to_vec()?, [(0, 0), (0, 1), (2, 0)]);
/// # Ok::<(), ka::Error>(())
/// ```
#[doc(alias("transform_lbs", "for_each_in_segments"))]
pub use ka_macros::foreachitem;

/// What most programs need: `use ka::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use std::sync::atomic::{
        AtomicI32, AtomicI64, AtomicU32, AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst},
    };

    #[doc(hidden)]
    pub use crate::lang::atomic::Atomic as _;
    #[doc(no_inline)]
    pub use crate::lang::{
        AtomicF32, AtomicF64, barrier, global_index, global_position, global_shape, global_size, grid_shape,
        group_count, group_index, group_position, group_shape, group_size, lane_index, local_index, local_position,
        shared, shared_slice, subgroup_all, subgroup_any, subgroup_ballot, subgroup_barrier, subgroup_cumsum,
        subgroup_index, subgroup_reduce, subgroup_scan, subgroup_shuffle, subgroup_size, subgroup_sum,
        workgroup_exclusive_scan, workgroup_reduce, workgroup_scan,
    };
    #[doc(no_inline)]
    pub use crate::{Array, Device, DeviceType, NdSlice, View, ViewMut};
    #[doc(no_inline)]
    pub use ka_macros::{device, foraxes, foreachindex, kernel, op};
}

/// Compiles and runs the manual's programs.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/algorithms.md")]
#[doc = include_str!("../docs/architecture.md")]
#[doc = include_str!("../docs/arrays.md")]
#[doc = include_str!("../docs/devices.md")]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/matrices.md")]
#[doc = include_str!("../docs/recipes.md")]
#[doc = include_str!("../docs/tutorial.md")]
struct Manual;
