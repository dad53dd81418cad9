//! A kernel, a fused dot product and a sort, on the best device that this machine has.

use ka::prelude::*;

#[kernel]
fn saxpy(a: f32, #[constant] x: &[f32], y: &mut [f32]) {
    let i = global_index();
    y[i] += a * x[i];
}

pub(crate) fn main() -> ka::Result<()> {
    let device = Device::new()?;
    println!("device: {}", device.name());

    let x = Array::from_slice(&device, &[3.0f32, 1.0, 2.0])?;
    let mut y = Array::<f32>::zeros(&device, 3)?;
    saxpy(2.0, &x, &mut y).launch(3)?;
    let dot = x.zip(&y).map(op!(|(a, b)| a * b)).sum()?;
    y.sort()?;

    let sorted = y.to_vec()?;
    println!("dot product: {dot}, sorted: {sorted:?}");
    assert_eq!((dot, sorted), (28.0, vec![2.0, 4.0, 6.0]));
    Ok(())
}
