use ka::prelude::*;

#[derive(Clone, Copy)]
pub struct Plain(f32);

#[device]
pub struct Named {
    pub name: String,
}

#[kernel]
fn element(x: &mut [Plain]) {
    x[0] = x[1];
}

#[kernel]
fn narrow(counts: &[std::sync::atomic::AtomicU8]) {
    let _ = counts;
}

pub fn capture(x: &Array<u32>, table: Vec<u32>) -> ka::Result<u32> {
    x.map(op!(|i| i + table[0])).sum()
}

fn main() {}
