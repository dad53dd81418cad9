use ka::prelude::*;

#[kernel]
fn copy(from: &[f32], to: &mut [f32]) {
    to[0] = from[0];
}

pub fn aliased(mut y: Array<f32>) -> ka::Result<()> {
    copy(&y, &mut y).launch(1)
}

pub fn overlapping(mut a: Array<f32>) -> ka::Result<()> {
    a.slice(0..4)?.map(op!(|x| x + 1.0)).collect_into(&mut a.slice_mut(1..5)?)
}

pub fn wrong_element(x: Array<u32>, mut y: Array<f32>) -> ka::Result<()> {
    copy(&x, &mut y).launch(1)
}

pub fn wrong_rank(x: Array<f32>, mut y: Array<f32, 2>) -> ka::Result<()> {
    copy(&x, &mut y).launch(1)
}

#[kernel]
fn count(counts: &[AtomicU32]) {
    counts[0].fetch_add(1, Relaxed);
}

pub fn wrong_atomic(mut counts: Array<f32>) -> ka::Result<()> {
    count(&mut counts).launch(1)
}

fn main() {}
