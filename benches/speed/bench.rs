//! The inputs, and how a row is timed and checked.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ka::prelude::*;
use ka::{DeviceKind, Lazy, Result};

use crate::clock::FullClock;
use crate::keys::random;

/// A median is of this many runs at least, and of more if they take less than `MEASURING`. The peers do the same.
const RUNS: usize = 15;
const MEASURING: Duration = Duration::from_millis(10);
pub const WARM_UP: Duration = Duration::from_millis(200);

/// Our time, and the peer's where that is ours or the host's.
pub type Times = Result<(f64, Option<f64>)>;

pub fn median(warm_up: Duration, mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    // The first run compiles, and the next ones fill the pool and the caches.
    run()?;
    let start = Instant::now();
    while start.elapsed() < warm_up {
        run()?;
    }
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < RUNS || start.elapsed() < MEASURING {
        times.push(run()?);
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}

pub fn wall<R>(work: impl FnOnce() -> Result<R>) -> Result<Duration> {
    let start = Instant::now();
    let result = black_box(work()?);
    let elapsed = start.elapsed();
    drop(result);
    Ok(elapsed)
}

pub struct Bench<'a> {
    pub device: Device,
    pub len: usize,
    /// What follows the `/` in a row's name.
    pub case: &'a str,
    pub checks: bool,
    pub warm_up: Duration,
    pub clock: Option<FullClock>,
}

impl Bench<'_> {
    /// The case of a row that takes a number.
    pub fn number(&self) -> usize {
        self.case.parse().ok().filter(|&number| number > 0).expect("this row's case is a positive number")
    }

    /// The median at a GPU's full clock.
    pub fn median(&self, mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
        match self.clock {
            Some(clock) => clock.around(&self.device, || median(self.warm_up, &mut run)),
            None => median(self.warm_up, run),
        }
    }

    /// The device's time, and the last result.
    pub fn time<R>(&self, mut work: impl FnMut() -> Result<R>) -> Result<(f64, R)> {
        Ok((self.median(|| self.device.time(|| work().map(drop)))?, work()?))
    }

    /// The wall time of some work and a wait, and the last result.
    pub fn wall_time<R>(&self, mut work: impl FnMut() -> Result<R>) -> Result<(f64, R)> {
        let mut run = || work().and_then(|result| self.device.synchronize().map(|()| result));
        Ok((self.median(|| wall(&mut run))?, work()?))
    }

    /// The host's time, on the CPU device only.
    pub fn rayon<T, R>(
        &self,
        prepare: impl Fn() -> Result<T>,
        mut work: impl FnMut(&mut T) -> R,
    ) -> Result<Option<f64>> {
        let run = || prepare().and_then(|mut input| wall(|| Ok(work(&mut input))));
        (self.device.info().kind() == DeviceKind::Cpu).then(|| median(self.warm_up, run)).transpose()
    }

    #[track_caller]
    pub fn check(&self, is_right: impl FnOnce() -> Result<bool>) -> Result<()> {
        assert!(!self.checks || is_right()?, "the result differs from the host's");
        Ok(())
    }

    pub fn indices(&self) -> Result<Lazy<'static, usize>> {
        Lazy::range(&self.device, 0..self.len)
    }

    pub fn keys(&self) -> Result<Array<u32>> {
        self.indices()?.map(op!(|index| random(index))).collect()
    }

    /// Random floats from 0 to 1.
    pub fn floats<const N: usize>(&self, shape: [usize; N]) -> Result<Array<f32, N>> {
        let indices = Lazy::range(&self.device, 0..shape.iter().product::<usize>())?;
        indices.map(op!(|index| (random(index) >> 8) as f32 / 16_777_216.0)).collect()?.into_shape(shape)
    }
}

/// Whether a sum of positive floats is within the rounding of a tree of additions.
pub fn is_close(sum: f32, exact: f64) -> bool {
    (f64::from(sum) - exact).abs() <= 2e-5 * exact
}
