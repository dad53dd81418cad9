//! An idle GPU lowers its clock, as it does while the host checks a result, and can take seconds to raise it.

use std::time::{Duration, Instant};

use ka::prelude::*;
use ka::{Lazy, Result};

use crate::keys::random;

/// How long the first probes run.
const PROBING: Duration = Duration::from_secs(1);
/// The longest wait for the clock.
const PATIENCE: Duration = Duration::from_secs(5);

/// The time of some arithmetic at the full clock.
#[derive(Clone, Copy)]
pub struct FullClock(Duration);

fn probe(device: &Device) -> Result<Duration> {
    let hashes = Lazy::range(device, 0..1usize << 24)?;
    let hashes = hashes.map(op!(|index| (0..50).fold(index as u32, |hash, _| random(hash as usize))));
    let mut sum = Array::zeros(device, 1)?;
    device.time(|| hashes.sum_into(&mut sum))
}

impl FullClock {
    pub fn measure(device: &Device) -> Result<Self> {
        let mut best = probe(device)?;
        let start = Instant::now();
        while start.elapsed() < PROBING {
            best = best.min(probe(device)?);
        }
        Ok(Self(best))
    }

    fn holds(&self, device: &Device) -> Result<bool> {
        Ok(probe(device)? <= self.0.mul_f64(1.05))
    }

    /// Calls `measure` until the device is that fast both before and after.
    pub fn around(&self, device: &Device, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if self.holds(device)? {
                let time = measure()?;
                if self.holds(device)? {
                    return Ok(time);
                }
            }
        }
        println!("# the next row ran below the full clock");
        measure()
    }
}
