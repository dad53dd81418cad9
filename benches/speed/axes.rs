//! The algorithms along axes, whose peer is PyTorch. A matrix has a middle axis of 1.

use ka::prelude::*;

use crate::bench::{Bench, Times, is_close};
use crate::kernels::is_gathered;

pub fn square(bench: &Bench) -> [usize; 3] {
    [bench.len.isqrt(), 1, bench.len.isqrt()]
}

pub fn cube(bench: &Bench) -> [usize; 3] {
    let side = 1 << (bench.len.ilog2() / 3);
    [side, bench.len / side / side, side]
}

/// Adds each element to its line's total, and shows `visit` its index and that total so far.
fn totals(values: &[f32], shape: [usize; 3], axes: &[usize], mut visit: impl FnMut(usize, f64)) -> Vec<f64> {
    let kept: [usize; 3] = std::array::from_fn(|axis| if axes.contains(&axis) { 1 } else { shape[axis] });
    let mut totals = vec![0.0; kept.iter().product()];
    for (row, values) in values.chunks(shape[2]).enumerate() {
        let first = ((row / shape[1]).min(kept[0] - 1) * kept[1] + (row % shape[1]).min(kept[1] - 1)) * kept[2];
        for (column, &value) in values.iter().enumerate() {
            let total = &mut totals[first + column.min(kept[2] - 1)];
            *total += f64::from(value);
            visit(row * shape[2] + column, *total);
        }
    }
    totals
}

pub fn sum(bench: &Bench, shape: [usize; 3], axes: &[usize]) -> Times {
    let x = bench.floats(shape)?;
    let (ours, sums) = bench.time(|| x.sum_axis(axes))?;
    let exact = || Ok(totals(&x.to_vec()?, shape, axes, |_, _| ()));
    bench
        .check(|| Ok(sums.to_vec()?.into_iter().zip(exact()?).all(|(sum, exact)| is_close(sum, exact))))
        .map(|()| (ours, None))
}

pub fn scan(bench: &Bench, axis: usize) -> Times {
    let x = bench.floats(square(bench))?;
    let (ours, sums) = bench.time(|| x.scan_axis(axis, op!(|a, b| a + b)))?;
    bench.check(|| {
        let sums = sums.to_vec()?;
        let mut is_right = true;
        totals(&x.to_vec()?, x.shape(), &[axis], |index, exact| is_right &= is_close(sums[index], exact));
        Ok(is_right)
    })?;
    Ok((ours, None))
}

pub fn transpose(bench: &Bench) -> Times {
    let side = bench.len.isqrt();
    let x = bench.floats([side, side])?;
    let (ours, copy) = bench.time(|| x.transpose().collect())?;
    bench.check(|| is_gathered(&copy, &x, |i| i % side * side + i / side)).map(|()| (ours, None))
}
