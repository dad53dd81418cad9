//! How a kernel is timed and checked. `bench.cuh` times its twin in the same way.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use ka::Result;
use ka::prelude::*;
use rayon::prelude::*;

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
    /// Rayon's for the same code, if the device is the CPU.
    pub rayon: Option<f64>,
    pub checksum: f64,
    /// How the output differs from the host's.
    pub mismatch: Option<String>,
}

/// Runs a kernel's body on the host: once for its output, or with a timing on rayon's threads.
pub struct Host<T, const N: usize> {
    pub output: host::NdSlice<T, N>,
    timing: Option<Timing>,
    time: Option<f64>,
}

impl<T: Clone + Send + Sync, const N: usize> Host<T, N> {
    pub fn run<const M: usize>(
        &mut self,
        range: [usize; M],
        invoke: impl Fn(&mut host::NdSlice<T, N>) + Sync,
    ) -> Result<()> {
        let len = range.iter().product();
        let run = |indices, output: &mut _| host::for_each_invocation(range, indices, || invoke(output));
        let Some(timing) = self.timing else {
            run(0..len, &mut self.output);
            return Ok(());
        };
        // Threads cannot share a `&mut`, so each writes its part of a copy.
        let threads = rayon::current_num_threads();
        let outputs: Vec<_> = (0..threads).map(|_| Mutex::new(self.output.clone())).collect();
        let share = len.div_ceil(64 * threads);
        self.time = Some(timing.median(|| {
            (0..len.div_ceil(share)).into_par_iter().for_each(|index| {
                let mut output = outputs[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
                run(index * share..len.min((index + 1) * share), &mut output);
            });
            Ok(())
        })?);
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub enum Size {
    Gpu,
    Cpu,
    Small,
}

pub struct Bench {
    pub device: Device,
    pub variant: Variant,
    pub agreement: Agreement,
    pub size: Size,
    /// `None` to compare with the host instead.
    pub timing: Option<Timing>,
}

impl Bench {
    /// Sizes are arguments of a launch, so all run the same compiled code.
    pub fn size<S>(&self, gpu: S, cpu: S, small: S) -> S {
        match self.size {
            Size::Gpu => gpu,
            Size::Cpu => cpu,
            Size::Small => small,
        }
    }

    pub fn random<T: Random, const N: usize>(&self, seed: u32, shape: [usize; N]) -> Result<Array<T, N>> {
        random_array(&self.device, seed, shape)
    }

    pub fn zeros<T: DeviceType, const N: usize>(&self, shape: [usize; N]) -> Result<Array<T, N>> {
        Array::zeros(&self.device, shape)
    }

    /// The checksum is that of the first launch, since a kernel may add to its output.
    pub fn measure<T: Output + Send + Sync, const N: usize>(
        &self,
        output: &mut Array<T, N>,
        mut launch: impl FnMut(&mut Array<T, N>) -> Result<()>,
        on_host: impl FnOnce(&mut Host<T, N>) -> Result<()>,
    ) -> Result<Measurement> {
        let runs_on_host = self.timing.is_none() || self.device.info().kind() == ka::DeviceKind::Cpu;
        let initial = runs_on_host.then(|| host::NdSlice::download(output)).transpose()?;
        launch(output)?;
        let mut measurement = Measurement { time: 0.0, rayon: None, checksum: checksum(output)?, mismatch: None };
        if let Some(initial) = initial {
            let mut host = Host { output: initial, timing: self.timing, time: None };
            on_host(&mut host)?;
            measurement.rayon = host.time;
            if self.timing.is_none() {
                measurement.mismatch = self.agreement.mismatch(&output.to_vec()?, &host.output);
            }
        }
        if let Some(timing) = self.timing {
            measurement.time = timing.median(|| launch(output).and_then(|()| self.device.synchronize()))?;
        }
        Ok(measurement)
    }
}
