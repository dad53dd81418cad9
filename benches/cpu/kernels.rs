//! Kernels whose invocations do very uneven work, and the cost of a launch.

use ka::Result;
use ka::prelude::*;
use rayon::prelude::*;

use crate::bench::{Bench, Row};

pub const ROWS: &[Row] = &[("hub", hub), ("power-law", power_law), ("few-and-slow", few_and_slow), ("launch", launch)];

#[device]
fn row_sum(starts: &[u32], values: &[f32], row: usize) -> f32 {
    values[starts[row] as usize..starts[row + 1] as usize].iter().sum()
}

/// Sums sparse rows of these lengths.
fn sparse_rows(bench: &Bench, len: impl Fn(usize, u32) -> u32) -> Result<[f64; 2]> {
    let mut starts = bench.input(bench.len / 16 + 1, len)?.0;
    let total = starts.iter_mut().fold(0, |start, len| start + std::mem::replace(len, start));
    let (host, values) = bench.input(total as usize, |_, word| (word % 3) as f32)?;
    let on_device = Array::from_slice(&bench.device, &starts)?;
    let rows = ka::Lazy::range(&bench.device, 0..starts.len() - 1)?;
    let on_host =
        |out: &mut [f32]| out.par_iter_mut().enumerate().for_each(|(row, out)| *out = row_sum(&starts, &host, row));
    bench.compare_arrays(|| rows.map(op!(|row| row_sum(on_device, values, row))).collect(), on_host)
}

/// One row has a third of the values.
fn hub(bench: &Bench) -> Result<[f64; 2]> {
    sparse_rows(bench, |row, word| if row == 1000 { bench.len as u32 / 8 } else { word % 9 })
}

fn power_law(bench: &Bench) -> Result<[f64; 2]> {
    sparse_rows(bench, |_, word| 100_000 / (word % 100_000 + 1))
}

#[device]
fn churn(seed: u32, steps: u32) -> u32 {
    (0..steps).fold(seed, |x, step| (x ^ x >> 7).wrapping_mul(0x2c1b_3c6d).wrapping_add(step))
}

/// Fewer invocations than a workgroup has.
fn few_and_slow(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.input(100, |_, word| word % (bench.len as u32 / 64))?;
    let on_host = |out: &mut [u32]| out.par_iter_mut().zip(&host).for_each(|(out, &steps)| *out = churn(steps, steps));
    bench.compare_arrays(|| array.map(op!(|steps| churn(steps, steps))).collect(), on_host)
}

#[kernel]
fn increment(values: &mut [u32]) {
    values[global_index()] += 1;
}

/// 1,000 invocations and a wait.
fn launch(bench: &Bench) -> Result<[f64; 2]> {
    let (mut host, mut array) = bench.input(1000, |_, _| 0)?;
    let on_device = || increment(&mut array).launch(1000).and_then(|()| array.get(999));
    bench.compare(on_device, Ok, || {
        host.par_iter_mut().for_each(|x| *x += 1);
        host[999]
    })
}
