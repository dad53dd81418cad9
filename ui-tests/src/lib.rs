//! A user's crate with strict lints. Clippy checks that the macros' output trips none of them, and
//! `tests/ui.rs` uses these items from another crate.
#![forbid(unsafe_code)]
#![deny(missing_docs, missing_debug_implementations, rust_2018_idioms, unreachable_pub, unused_qualifications)]
#![warn(clippy::pedantic)]

use ka::prelude::*;

/// A value that may be out of range.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading<T> {
    /// Out of range.
    Clipped,
    /// In range.
    Valid(T),
}

/// Has a limit.
#[device]
pub trait Sensor {
    /// The limit.
    fn limit(&self) -> u32;

    /// A value, if it is within the limit.
    fn read(&self, value: u32) -> Reading<u32> {
        if value > self.limit() {
            Reading::Clipped
        } else {
            Reading::Valid(value)
        }
    }
}

/// The first value over a limit.
#[device]
#[must_use]
pub fn first_over(values: &[u32], limit: u32) -> Option<&u32> {
    values.iter().find(|&&value| value > limit)
}

/// Doubles each element.
#[kernel(workgroup = 64)]
pub fn double(#[constant] from: &[u32], to: &mut [u32]) {
    #[unroll]
    for _ in 0..2 {
        to[global_index()] += from[global_index()];
    }
}

/// Plain data, whatever its name suggests.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct AtomicMass(pub u32);

/// An atomic, though its name does not say so.
pub type Counter = AtomicU32;

/// Adds each mass to the total for its remainder by two.
#[kernel]
pub fn weigh(#[constant] masses: &[AtomicMass], totals: &[Counter]) {
    let AtomicMass(mass) = masses[global_index()];
    totals[mass as usize % 2].fetch_add(mass, Relaxed);
}

/// Adds to each element.
///
/// # Errors
/// Those of a launch.
pub fn raise(values: &mut Array<u32>, amount: u32) -> ka::Result<u32> {
    foreachindex!(&values, |i| values[i] += amount)?;
    values.map(op!(|value| value * amount)).sum()
}
