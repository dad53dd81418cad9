//! A whole job, written with the public API: conjugate gradients on a sparse matrix. `pytorch.py` has the same.

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Times};
use crate::keys::random;

const STEPS: usize = 100;

/// How the results of the dot products reach the updates of the vectors.
#[derive(Clone, Copy)]
pub enum Scalars {
    /// They stay on the device, in arrays that an `op!` captures.
    Captured,
    /// They stay on the device, and are broadcast to the vectors' length.
    Broadcast,
    OnHost,
}

/// Compressed sparse rows.
struct Matrix {
    starts: Array<u32>,
    columns: Array<u32>,
    values: Array<f64>,
}

#[kernel]
fn multiply(
    #[constant] starts: &[u32],
    #[constant] columns: &[u32],
    #[constant] values: &[f64],
    #[constant] x: &[f64],
    y: &mut [f64],
) {
    let row = global_index();
    y[row] = (starts[row] as usize..starts[row + 1] as usize).map(|at| values[at] * x[columns[at] as usize]).sum();
}

/// One of the five entries in each row of a Laplacian on a ring of rows, with a little more on the diagonal.
#[device]
fn entry(at: usize, len: usize, side: usize) -> (usize, f64) {
    let offset = [len - side, len - 1, 0, 1, side][at % 5];
    ((at / 5 + offset) % len, if offset == 0 { 4.01 } else { -1.0 })
}

impl Matrix {
    fn laplacian(device: &Device, len: usize) -> Result<Self> {
        let side = len.isqrt();
        let entries = ka::Lazy::range(device, 0..5 * len)?;
        Ok(Self {
            starts: ka::Lazy::range(device, 0..=len as u32)?.map(op!(|row| 5 * row)).collect()?,
            columns: entries.map(op!(|at| entry(at, len, side).0 as u32)).collect()?,
            values: entries.map(op!(|at| entry(at, len, side).1)).collect()?,
        })
    }

    fn times(&self, x: &Array<f64>, y: &mut Array<f64>) -> Result<()> {
        multiply(&self.starts, &self.columns, &self.values, x, y).launch(x.len())
    }
}

fn solve_with_captures(a: &Matrix, b: &Array<f64>) -> Result<Array<f64>> {
    let zeros = |len: usize| Array::<f64>::zeros(b.device(), len);
    let [mut x, mut ap] = [zeros(b.len())?, zeros(b.len())?];
    let [mut r, mut p] = [b.collect()?, b.collect()?];
    let [mut rr, mut pap, mut next] = [zeros(1)?, zeros(1)?, zeros(1)?];
    r.map(op!(|r| r * r)).sum_into(&mut rr)?;
    for _ in 0..STEPS {
        a.times(&p, &mut ap)?;
        p.zip(&ap).map(op!(|(p, ap)| p * ap)).sum_into(&mut pap)?;
        x.zip_map_in_place(&p, op!(|x, p| x + rr[0] / pap[0] * p))?;
        r.zip_map_in_place(&ap, op!(|r, ap| r - rr[0] / pap[0] * ap))?;
        r.map(op!(|r| r * r)).sum_into(&mut next)?;
        p.zip_map_in_place(&r, op!(|p, r| r + next[0] / rr[0] * p))?;
        std::mem::swap(&mut rr, &mut next);
    }
    Ok(x)
}

fn solve_with_broadcasts(a: &Matrix, b: &Array<f64>) -> Result<Array<f64>> {
    let len = b.len();
    let [mut x, mut ap] = [Array::zeros(b.device(), len)?, Array::zeros(b.device(), len)?];
    let [mut r, mut p] = [b.collect()?, b.collect()?];
    let quotient = |a: &Array<f64>, b: &Array<f64>| a.zip(b).map(op!(|(a, b)| a / b)).collect();
    let mut rr = r.map(op!(|r| r * r)).sum_axis(0)?;
    for _ in 0..STEPS {
        a.times(&p, &mut ap)?;
        let alpha = quotient(&rr, &p.zip(&ap).map(op!(|(p, ap)| p * ap)).sum_axis(0)?)?;
        x.zip_map_in_place(&p.zip(&alpha.broadcast(len)?), op!(|x, (p, alpha)| x + alpha * p))?;
        r.zip_map_in_place(&ap.zip(&alpha.broadcast(len)?), op!(|r, (ap, alpha)| r - alpha * ap))?;
        let next = r.map(op!(|r| r * r)).sum_axis(0)?;
        let beta = quotient(&next, &rr)?;
        p.zip_map_in_place(&r.zip(&beta.broadcast(len)?), op!(|p, (r, beta)| r + beta * p))?;
        rr = next;
    }
    Ok(x)
}

fn solve_with_downloads(a: &Matrix, b: &Array<f64>) -> Result<Array<f64>> {
    let [mut x, mut ap] = [Array::zeros(b.device(), b.len())?, Array::zeros(b.device(), b.len())?];
    let [mut r, mut p] = [b.collect()?, b.collect()?];
    let mut rr: f64 = r.map(op!(|r| r * r)).sum()?;
    for _ in 0..STEPS {
        a.times(&p, &mut ap)?;
        let alpha: f64 = rr / p.zip(&ap).map(op!(|(p, ap)| p * ap)).sum()?;
        x.zip_map_in_place(&p, op!(|x, p| x + alpha * p))?;
        r.zip_map_in_place(&ap, op!(|r, ap| r - alpha * ap))?;
        let next: f64 = r.map(op!(|r| r * r)).sum()?;
        let beta = next / rr;
        p.zip_map_in_place(&r, op!(|p, r| r + beta * p))?;
        rr = next;
    }
    Ok(x)
}

/// Whether `x` leaves under a thousandth of each element of `b`, which is at most 1.
fn solves(x: &[f64], b: &[f64]) -> bool {
    let term = |at: usize| entry(at, b.len(), b.len().isqrt());
    let product = |row: usize| (5 * row..5 * row + 5).map(term).map(|(column, value)| value * x[column]).sum::<f64>();
    b.iter().enumerate().all(|(row, b)| (b - product(row)).abs() < 1e-3)
}

/// The matrix has a row for each 64 of the benchmark's length.
pub fn conjugate_gradients(bench: &Bench, scalars: Scalars) -> Times {
    let len = bench.len / 64;
    let a = Matrix::laplacian(&bench.device, len)?;
    let b = ka::Lazy::range(&bench.device, 0..len)?.map(op!(|row| random(row) as f64 / 4_294_967_296.0)).collect()?;
    let (ours, x) = bench.wall_time(|| match scalars {
        Scalars::Captured => solve_with_captures(&a, &b),
        Scalars::Broadcast => solve_with_broadcasts(&a, &b),
        Scalars::OnHost => solve_with_downloads(&a, &b),
    })?;
    bench.check(|| Ok(solves(&x.to_vec()?, &b.to_vec()?))).map(|()| (ours, None))
}
