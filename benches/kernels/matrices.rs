//! Kernels on dense and sparse matrices.

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};
use crate::inputs::{rising, word};

variants! {
    #[kernel]
    fn matmul(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        let [row, column] = global_position();
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + column];
        }
        c[row * n + column] = sum;
    }
}

pub fn run_matmul(bench: &Bench) -> Result<Measurement> {
    let n = bench.size(2048, 400, 75);
    let a = bench.random::<f32, 1>(1, [n * n])?;
    let b = bench.random::<f32, 1>(2, [n * n])?;
    let mut c = bench.zeros([n * n])?;
    measure!(bench, matmul(n; a, b; c), [n, n])
}

const TILE: usize = 16;

variants! {
    #[kernel(workgroup = [TILE, TILE])]
    fn matmul_tiled(#[constant] a: &NdSlice<f32, 2>, #[constant] b: &NdSlice<f32, 2>, c: &mut NdSlice<f32, 2>) {
        let left = shared::<[f32; TILE], TILE>();
        let right = shared::<[f32; TILE], TILE>();
        let [row, column] = global_position();
        let [y, x] = local_position();
        let mut sum = 0.0;
        for start in (0..a.shape()[1]).step_by(TILE) {
            left[y][x] = a[[row, start + x]];
            right[y][x] = b[[start + y, column]];
            barrier();
            for k in 0..TILE {
                sum += left[y][k] * right[k][x];
            }
            barrier();
        }
        c[[row, column]] = sum;
    }
}

pub fn run_matmul_tiled(bench: &Bench) -> Result<Measurement> {
    let n = bench.size(4096, 400, 80);
    let a = bench.random::<f32, 2>(1, [n, n])?;
    let b = bench.random::<f32, 2>(2, [n, n])?;
    bench.measure(
        &mut bench.zeros([n, n])?,
        |c| variant!(bench, matmul_tiled(&a, &b, c)).launch([n, n]),
        |host| {
            let (a, b) = (a.to_vec()?, b.to_vec()?);
            host.run([n, n], |c| matmul::host::invoke(n, &a, &b, c))
        },
    )
}

// The matrix is in compressed sparse rows.
variants! {
    #[kernel]
    fn sparse_product(
        #[constant] starts: &[u32],
        #[constant] columns: &[u32],
        #[constant] values: &[f32],
        #[constant] x: &[f32],
        y: &mut [f32],
    ) {
        let row = global_index();
        let mut sum = 0.0;
        for entry in starts[row] as usize..starts[row + 1] as usize {
            sum += values[entry] * x[columns[entry] as usize];
        }
        y[row] = sum;
    }
}

/// A row has from 1 to 31 entries, in a band of 4,096 columns.
pub fn run_sparse_product(bench: &Bench) -> Result<Measurement> {
    let rows = bench.size(1 << 22, 1 << 19, 5001);
    let entries = 16 * (rows + 1);
    let starts = rising(&bench.device, rows + 1, 16, 16)?;
    let mut columns = bench.zeros::<u32, 1>([entries])?;
    foreachindex!(entries, |i| columns[i] = (i as u32 / 16 + word(1, i) % 4096) % rows as u32)?;
    let values = bench.random::<f32, 1>(2, [entries])?;
    let x = bench.random::<f32, 1>(3, [rows])?;
    let mut y = bench.zeros([rows])?;
    measure!(bench, sparse_product(; starts, columns, values, x; y), [rows])
}

variants! {
    #[kernel]
    fn softmax(width: usize, scores: &[f32], shares: &mut [f32]) {
        let start = global_index() * width;
        let row = &scores[start..start + width];
        let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let total: f32 = row.iter().map(|score| (score - largest).exp()).sum();
        for (share, score) in shares[start..start + width].iter_mut().zip(row) {
            *share = (score - largest).exp() / total;
        }
    }
}

pub fn run_softmax(bench: &Bench) -> Result<Measurement> {
    let rows = bench.size(1 << 23, 1 << 18, 1001);
    let width = 10;
    let scores = bench.random::<f32, 1>(1, [rows * width])?;
    let mut shares = bench.zeros([rows * width])?;
    measure!(bench, softmax(width; scores; shares), [rows])
}

// Long rows get a workgroup each.
variants! {
    #[kernel]
    fn softmax_groups(#[constant] scores: &NdSlice<f32, 2>, shares: &mut NdSlice<f32, 2>) {
        let row = group_index();
        let columns = || (local_index()..scores.shape()[1]).step_by(group_size());
        let largest = columns().map(|column| scores[[row, column]]).fold(f32::NEG_INFINITY, f32::max);
        let largest = workgroup_reduce(largest, f32::max);
        let total: f32 = columns().map(|column| (scores[[row, column]] - largest).exp()).sum();
        let total = workgroup_reduce(total, |a, b| a + b);
        for column in columns() {
            shares[[row, column]] = (scores[[row, column]] - largest).exp() / total;
        }
    }
}

pub fn run_softmax_groups(bench: &Bench) -> Result<Measurement> {
    let [rows, width] = bench.size([1 << 15, 4096], [1 << 9, 4096], [21, 1001]);
    let scores = bench.random::<f32, 2>(1, [rows, width])?;
    bench.measure(
        &mut bench.zeros([rows, width])?,
        |shares| variant!(bench, softmax_groups(&scores, shares)).launch_groups(rows),
        |host| {
            let scores = scores.to_vec()?;
            host.run([rows], |shares| softmax::host::invoke(width, &scores, shares))
        },
    )
}
