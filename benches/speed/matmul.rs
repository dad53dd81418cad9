//! Matrix products. A case such as `f16-nt-4096x512x64` has the factors' type, `t` for each that is transposed, and the rows,
//! the depth and the columns.

use ka::prelude::*;
use ka::{MatmulOutput, MatrixElement, Result, bf16, f16};

use crate::bench::{Bench, Times};
use crate::keys::random;

pub fn product(bench: &Bench) -> Times {
    let parts: Vec<&str> = bench.case.split(['-', 'x']).collect();
    let [ty, order @ ("nn" | "nt" | "tn" | "tt"), rows, depth, columns] = parts[..] else {
        panic!("this row's case is like `f16-nt-4096x512x64`")
    };
    let sizes = [rows, depth, columns].map(|size| size.parse().expect("the sizes are numbers"));
    let transposed = [order.starts_with('t'), order.ends_with('t')];
    match ty {
        "f16" => time::<f16>(bench, sizes, transposed),
        "bf16" => time::<bf16>(bench, sizes, transposed),
        "f32" => time::<f32>(bench, sizes, transposed),
        "f64" => time::<f64>(bench, sizes, transposed),
        "i8" => time::<i8>(bench, sizes, transposed),
        _ => panic!("the type is one of f16, bf16, f32, f64 and i8"),
    }
}

/// Whole numbers from -8 to 7, so that sums are exact in any order.
fn element(index: usize) -> i8 {
    (random(index) >> 28) as i8 - 8
}

fn times_vector(shape: [usize; 2], vector: &[f64], at: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..shape[0]).map(|row| (0..shape[1]).map(|column| at(row, column) * vector[column]).sum()).collect()
}

fn time<T>(bench: &Bench, [rows, depth, columns]: [usize; 3], transposed: [bool; 2]) -> Times
where
    T: MatrixElement<Sum: Into<f64>> + MatmulOutput<T::Sum> + From<i8>,
{
    let shapes = [[rows, depth], [depth, columns]];
    let first = [0, rows * depth];
    let stored = |side: usize| -> Result<Array<T, 2>> {
        let [height, width] = shapes[side];
        let elements: Vec<T> = (first[side]..first[side] + height * width).map(|index| element(index).into()).collect();
        Array::from_slice(&bench.device, &elements)?.into_shape(if transposed[side] {
            [width, height]
        } else {
            [height, width]
        })
    };
    let arrays = [stored(0)?, stored(1)?];
    let [left, right] =
        [0, 1].map(|side| if transposed[side] { arrays[side].transpose() } else { arrays[side].view() });
    let mut out = Array::<T::Sum, 2>::zeros(&bench.device, [rows, columns])?;
    let (ours, ()) = bench.time(|| left.matmul_into(&right, &mut out))?;
    // Freivalds' check: both sides times a vector without zeros, which any wrong element changes.
    bench.check(|| {
        let factor = |side: usize, vector: &[f64]| {
            let [height, width] = shapes[side];
            let strides = if transposed[side] { [1, height] } else { [width, 1] };
            times_vector(shapes[side], vector, |i, j| element(first[side] + i * strides[0] + j * strides[1]).into())
        };
        let vector: Vec<f64> = (0..columns).map(|index| f64::from(1 + random(index) % 1000)).collect();
        let sums = out.to_vec()?;
        Ok(times_vector([rows, columns], &vector, |i, j| sums[i * columns + j].into())
            == factor(0, &factor(1, &vector)))
    })?;
    Ok((ours, None))
}
