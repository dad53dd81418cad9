//! The compiler behind `kernel-abstractions`. Use that crate: nothing here is a stable API.
//!
//! [`stage`] turns a kernel's syntax tree and the types that rustc inferred into [`ir`], [`passes`]
//! check and optimise it, and [`spirv`] emits it. [`backend`] is what a device implements.

pub mod backend;
mod compile;
pub mod divisor;
pub mod driver;
mod error;
mod intrinsic;
pub mod ir;
pub mod message;
pub mod passes;
pub mod pool;
mod primitive;
pub mod probe;
pub mod signature;
pub mod spirv;
pub mod stage;
mod syntax;
pub mod target;
pub mod tree;
pub mod types;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use compile::Program;
pub use error::{Error, ErrorKind, Location, Result};

/// Locks a mutex, poisoned or not: the state behind ours stays consistent if a caller's closure panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
