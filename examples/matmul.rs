//! A matrix product, first naively and then in tiles whose size the launch chooses. `Array::matmul` is far faster.

use ka::prelude::*;

#[kernel]
fn naive(#[constant] a: &NdSlice<f32, 2>, #[constant] b: &NdSlice<f32, 2>, c: &mut NdSlice<f32, 2>) {
    let [row, column] = global_position();
    c[[row, column]] = (0..a.shape()[1]).map(|k| a[[row, k]] * b[[k, column]]).sum();
}

#[kernel]
fn tiled(
    #[constant] a: &NdSlice<f32, 2>,
    #[constant] b: &NdSlice<f32, 2>,
    c: &mut NdSlice<f32, 2>,
    #[specialize] side: usize,
) {
    let left = shared_slice::<f32>(side * side);
    let right = shared_slice::<f32>(side * side);
    let [row, column] = global_position();
    let [y, x] = local_position();
    let mut sum = 0.0;
    for start in (0..a.shape()[1]).step_by(side) {
        left[y * side + x] = a.get([row, start + x]).copied().unwrap_or(0.0);
        right[y * side + x] = b.get([start + y, column]).copied().unwrap_or(0.0);
        barrier();
        #[unroll]
        for k in 0..side {
            sum += left[y * side + k] * right[k * side + x];
        }
        barrier();
    }
    if let Some(slot) = c.get_mut([row, column]) {
        *slot = sum;
    }
}

pub(crate) fn run(device: &Device, [rows, inner, columns]: [usize; 3]) -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(3);
    let [x, y] = [rows * inner, inner * columns].map(|len| (0..len).map(|_| rng.f32()).collect::<Vec<_>>());
    let expected: Vec<f32> = (0..rows * columns)
        .map(|i| (0..inner).map(|k| x[i / columns * inner + k] * y[k * columns + i % columns]).sum())
        .collect();
    let a = Array::from_slice(device, &x)?.into_shape([rows, inner])?;
    let b = Array::from_slice(device, &y)?.into_shape([inner, columns])?;

    // Both add in the host's order, so they give its very bits.
    let mut c = Array::zeros(device, [rows, columns])?;
    naive(&a, &b, &mut c).launch(c.shape())?;
    assert!(c.to_vec()? == expected);

    c.fill(0.0)?;
    let side = if device.info().max_group_size() >= 256 { 16 } else { 8 };
    tiled(&a, &b, &mut c, side).workgroup([side, side]).launch_groups(c.shape().map(|extent| extent.div_ceil(side)))?;
    assert!(c.to_vec()? == expected);
    println!("multiplied {rows} x {inner} by {inner} x {columns} both ways on {device}");
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, [256, 123, 45])
}
