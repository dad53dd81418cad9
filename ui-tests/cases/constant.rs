use ka::prelude::*;

#[kernel]
fn written(#[constant] x: &[f32]) {
    x[0] = 1.0;
}

#[kernel]
fn mutable(#[constant] x: &mut [f32]) {
    x[0] = 1.0;
}

#[kernel]
fn atomic(#[constant] x: &[AtomicU32]) {
    x[0].store(1, Relaxed);
}

#[kernel]
fn scalar(#[constant] a: f32, x: &mut [f32]) {
    x[0] = a;
}

#[kernel]
fn returns(x: &[f32]) -> f32 {
    x[0]
}

#[kernel(unchecked)]
fn safe(x: &mut [f32]) {
    x[0] = 1.0;
}

#[kernel]
fn borrowed(#[specialize] a: &f32, x: &mut [f32]) {
    x[0] = *a;
}

fn main() {}
