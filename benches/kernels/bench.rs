//! How a kernel is timed and checked. `bench.cuh` times its twin in the same way.

use std::time::{Duration, Instant};

use ka::Result;
use ka::prelude::*;

use crate::host;
use crate::inputs::{Random, random_array};
use crate::output::{Agreement, Output, checksum};
use crate::variants::Variant;

#[derive(Clone, Copy)]
pub struct Timing {
    pub warm_up: Duration,
    pub runs: usize,
}

impl Timing {
    fn median(self, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        while start.elapsed() < self.warm_up {
            run()?;
        }
        let time = |_| {
            let start = Instant::now();
            run().map(|()| start.elapsed())
        };
        let mut times = (0..self.runs).map(time).collect::<Result<Vec<_>>>()?;
        times.sort();
        Ok(times[self.runs / 2].as_secs_f64() * 1e3)
    }
}

pub struct Measurement {
    /// In milliseconds.
    pub time: f64,
    pub checksum: f64,
    /// How the output differs from the host's.
    pub mismatch: Option<String>,
}

pub struct Bench {
    pub device: Device,
    pub variant: Variant,
    pub agreement: Agreement,
    pub is_small: bool,
    /// `None` to compare with the host instead.
    pub timing: Option<Timing>,
}

impl Bench {
    /// Sizes are arguments of a launch, so both run the same compiled code.
    pub fn size<S>(&self, full: S, small: S) -> S {
        if self.is_small { small } else { full }
    }

    pub fn random<T: Random, const N: usize>(&self, seed: u32, shape: [usize; N]) -> Result<Array<T, N>> {
        random_array(&self.device, seed, shape)
    }

    pub fn zeros<T: DeviceType, const N: usize>(&self, shape: [usize; N]) -> Result<Array<T, N>> {
        Array::zeros(&self.device, shape)
    }

    /// The checksum is that of the first launch, since a kernel may add to its output.
    pub fn measure<T: Output, const N: usize>(
        &self,
        output: &mut Array<T, N>,
        mut launch: impl FnMut(&mut Array<T, N>) -> Result<()>,
        on_host: impl FnOnce(&mut host::NdSlice<T, N>) -> Result<()>,
    ) -> Result<Measurement> {
        let expected = self.timing.is_none().then(|| host::NdSlice::download(output)).transpose()?;
        launch(output)?;
        let mut measurement = Measurement { time: 0.0, checksum: checksum(output)?, mismatch: None };
        if let Some(mut expected) = expected {
            on_host(&mut expected)?;
            measurement.mismatch = self.agreement.mismatch(&output.to_vec()?, &expected);
        }
        if let Some(timing) = self.timing {
            measurement.time = timing.median(|| launch(output).and_then(|()| self.device.synchronize()))?;
        }
        Ok(measurement)
    }
}
