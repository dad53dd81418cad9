//! Arrays of [`kernel-abstractions`](ka) across several GPUs and machines, with one MPI rank for each GPU.
//!
//! ```no_run
//! use ka::prelude::*;
//! use ka_mpi::{Distributed, mpi};
//!
//! let universe = mpi::initialize().unwrap();
//! let world = universe.world();
//! let device = ka_mpi::device(&world)?;
//! let mut x = Distributed::new(&world, Array::from_slice(&device, &[3u32, 1, 2])?)?;
//! x.sort()?;
//! let all: Option<Vec<u32>> = x.cumsum()?.gather(0)?;
//! # Ok::<(), ka::Error>(())
//! ```
//!
//! Each function that returns a `Result` is *collective*: all ranks must call it, in the same order. It waits for the
//! device. If any rank fails, all get the same error, which names that rank. The data is then as it was.

// These are layers: each uses only those before it.
mod group;

mod exchange;

mod distributed;

mod splitters;

mod count;
mod movement;
mod reduce;
mod scan;
mod select;
mod sort;
mod world;

pub use distributed::Distributed;
#[doc(hidden)]
pub use group::Traffic;
#[doc(no_inline)]
pub use mpi;
#[doc(hidden)]
pub use world::traffic;
pub use world::{agree, device};

/// Compiles the manual's program.
#[cfg(doctest)]
#[doc = include_str!("../../docs/mpi.md")]
struct Manual;
