//! How outputs are compared: element by element with the host's, and by a checksum with the CUDA twin's.

use ka::prelude::*;

use crate::keys::random;

/// How closely a kernel's output must agree with the host's and its twin's. A tolerance is relative to the mean.
#[derive(Clone, Copy)]
pub enum Agreement {
    /// Exactly.
    Integers,
    /// Exactly, unless multiplications and additions are fused, as they are in CUDA.
    Arithmetic(f64),
    /// Within the tolerance, because it divides or calls functions.
    Functions(f64),
}

impl Agreement {
    pub fn tolerance(self) -> f64 {
        match self {
            Self::Integers => 0.0,
            Self::Arithmetic(tolerance) | Self::Functions(tolerance) => tolerance,
        }
    }

    /// What is left of it under `fast_math`.
    pub fn approximate(self) -> Self {
        if let Self::Arithmetic(tolerance) = self { Self::Functions(tolerance) } else { self }
    }

    /// Says how two outputs differ, if they differ too much.
    pub fn mismatch<T: Output>(self, ours: &[T], host: &[T]) -> Option<String> {
        let index = ours.iter().zip(host).position(|(ours, host)| ours != host)?;
        let error: f64 = ours.iter().zip(host).map(|(ours, host)| (ours.digest() - host.digest()).abs()).sum();
        let error = error / host.iter().map(|host| host.digest()).sum::<f64>();
        if matches!(self, Self::Functions(_)) && error <= self.tolerance() {
            return None;
        }
        Some(format!(
            "element {index} is {:?}, and {:?} on the host; the mean error is {error:e}",
            ours[index], host[index]
        ))
    }
}

#[device]
pub trait Digest: DeviceType {
    /// A number that is not negative, so that a sum of them does not cancel. An integer's is small, so that it is exact.
    fn digest(self) -> f64;
}

pub trait Output: Digest + PartialEq + std::fmt::Debug {}

impl<T: Digest + PartialEq + std::fmt::Debug> Output for T {}

#[device]
impl Digest for u32 {
    fn digest(self) -> f64 {
        (self % 65521) as f64
    }
}

#[device]
impl Digest for u64 {
    fn digest(self) -> f64 {
        (self % 65521) as f64
    }
}

#[device]
impl Digest for f64 {
    fn digest(self) -> f64 {
        if self < 0.0 { -2.0 * self } else { self }
    }
}

#[device]
impl Digest for f32 {
    fn digest(self) -> f64 {
        (self as f64).digest()
    }
}

#[device]
impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self) -> f64 {
        self.iter().enumerate().map(|(index, part)| (index + 1) as f64 * part.digest()).sum()
    }
}

const PARTIAL_SUMS: usize = 1 << 16;

#[kernel]
fn add_digests<T: Digest>(elements: &[T], sums: &mut [f64]) {
    for index in (global_index()..elements.len()).step_by(PARTIAL_SUMS) {
        sums[global_index()] += (random(index) % 256 + 1) as f64 * elements[index].digest();
    }
}

/// The sum of the digests, each with a weight that depends on its place.
pub fn checksum<T: Digest, const N: usize>(output: &Array<T, N>) -> ka::Result<f64> {
    let mut sums = Array::zeros(output.device(), PARTIAL_SUMS)?;
    add_digests(&output.reshape(output.len())?, &mut sums).launch(PARTIAL_SUMS)?;
    Ok(sums.to_vec()?.iter().sum())
}
