//! What generated programs are written against. They share these items, so that rustc checks them once.
//!
//! No two `impl`s here agree, so that a device which runs the wrong one gives another answer.
#![allow(dead_code, unused_imports, reason = "a few programs use only some of the items")]

mod data;
mod foreign;
mod functions;
mod point;
mod trace;

pub use std::cmp::Ordering;
pub use std::mem::MaybeUninit;
pub use std::num::{NonZero, Saturating, Wrapping};

pub use data::{Grid, Id, Odd, Shape, State, Stutter};
pub(crate) use foreign::reordered;
pub use foreign::{Two, hashed, of_floats, of_integers, second};
pub use functions::{Measure, add_at, apply, either, larger, scale, tens, total};
pub use ka::device;
pub use point::Point;
pub use trace::{Digest, Trace};

/// A generated program. `src` and `dst` are parts of a kernel's buffers.
#[device]
pub trait Program: 'static {
    fn run(t: Trace<'_>, s: &mut State, src: &[u32], dst: &mut [u32], x: u32, y: i32) -> Option<u32>;
}
