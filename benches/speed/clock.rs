//! An idle GPU lowers its clock, as it does while the host checks a result, and can take seconds to raise it.

use std::time::{Duration, Instant};

use ka::prelude::*;
use ka::{Lazy, Result};

use crate::bench::random;

/// How long the first probes run, and the longest wait for the clock.
const PATIENCE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

/// The time of some arithmetic at the full clock.
pub struct FullClock(Duration);

fn probe(device: &Device) -> Result<Duration> {
    let hashes = Lazy::range(device, 0..1usize << 24)?;
    let hashes = hashes.map(op!(|index| (0..50).fold(index as u32, |hash, _| random(hash as usize))));
    let mut sum = Array::zeros(device, 1)?;
    device.time(|| hashes.sum_into(&mut sum))
}

impl FullClock {
    pub fn measure(device: &Device) -> Result<Self> {
        let (mut best, start) = (probe(device)?, Instant::now());
        while start.elapsed() < PATIENCE[0] {
            best = best.min(probe(device)?);
        }
        Ok(Self(best))
    }

    /// Keeps the device busy until it is that fast again.
    pub fn regain(&self, device: &Device) -> Result<()> {
        let start = Instant::now();
        while probe(device)? > self.0.mul_f64(1.05) {
            if start.elapsed() > PATIENCE[1] {
                println!("# the next row ran below the full clock");
                break;
            }
        }
        Ok(())
    }
}
