//! How a row is timed and checked.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use ka::Result;
use ka::prelude::*;

use crate::keys::random;

/// A name, and what gives our milliseconds and rayon's.
pub type Row = (&'static str, fn(&Bench) -> Result<[f64; 2]>);

/// A row takes at least this many runs of each side, and this long.
const RUNS: usize = 5;
const DURATION: Duration = Duration::from_millis(400);

pub struct Bench {
    pub device: Device,
    pub len: usize,
}

impl Bench {
    /// Elements on the host and on the device, each made from its index and a random word.
    pub fn input<T: DeviceType>(&self, len: usize, element: impl Fn(usize, u32) -> T) -> Result<(Vec<T>, Array<T>)> {
        let host: Vec<T> = (0..len).map(|index| element(index, random(index))).collect();
        let array = Array::from_slice(&self.device, &host)?;
        Ok((host, array))
    }

    pub fn words(&self) -> Result<(Vec<u32>, Array<u32>)> {
        self.input(self.len, |_, word| word)
    }

    /// `download` makes our result like rayon's. It is not timed.
    pub fn compare<A, B: PartialEq + Debug>(
        &self,
        mut ours: impl FnMut() -> Result<A>,
        download: impl FnOnce(A) -> Result<B>,
        mut rayon: impl FnMut() -> B,
    ) -> Result<[f64; 2]> {
        assert!(download(ours()?)? == rayon(), "the results differ");
        self.time(|| ours().map(drop), || drop(std::hint::black_box(rayon())))
    }

    /// The same where the result is an array, which rayon's side writes into memory that it keeps, as our pool does.
    pub fn compare_arrays<T: DeviceType + PartialEq + Default, const N: usize>(
        &self,
        mut ours: impl FnMut() -> Result<Array<T, N>>,
        mut rayon: impl FnMut(&mut [T]),
    ) -> Result<[f64; 2]> {
        let actual = ours()?.to_vec()?;
        let mut expected = vec![T::default(); actual.len()];
        rayon(&mut expected);
        assert!(actual == expected, "the results differ");
        self.time(|| ours().map(drop), || rayon(&mut expected))
    }

    fn time(&self, mut ours: impl FnMut() -> Result<()>, mut rayon: impl FnMut()) -> Result<[f64; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        let start = Instant::now();
        while times[0].len() < RUNS || start.elapsed() < DURATION {
            let first = Instant::now();
            ours().and_then(|()| self.device.synchronize())?;
            let second = Instant::now();
            rayon();
            times[0].push(second - first);
            times[1].push(second.elapsed());
        }
        Ok(times.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1e3
        }))
    }
}
