//! What the checks have in common.

use std::error::Error;
use std::fmt::Debug;

use ka::prelude::*;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A name, and what to run.
pub type Check = (&'static str, fn(&Device) -> Result<Verdict>);

pub enum Verdict {
    /// With anything that was measured.
    Passed(String),
    Skipped(&'static str),
}

pub const PASSED: Result<Verdict> = Ok(Verdict::Passed(String::new()));

/// Fails with the first difference.
pub fn same<T: PartialEq + Debug>(what: &str, actual: &[T], expected: &[T]) -> Result<()> {
    if actual.len() != expected.len() {
        return Err(format!("{what}: {} results, and the host has {}", actual.len(), expected.len()).into());
    }
    match actual.iter().zip(expected).position(|(a, b)| a != b) {
        Some(at) => {
            Err(format!("{what}: result {at} is {:?}, and the host's is {:?}", actual[at], expected[at]).into())
        }
        None => Ok(()),
    }
}

/// The same for an array on the device.
pub fn holds<T: DeviceType + PartialEq + Debug, const N: usize>(
    what: &str,
    actual: &Array<T, N>,
    expected: &[T],
) -> Result<()> {
    same(what, &actual.to_vec()?, expected)
}

/// Every pair of some values.
pub fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}
