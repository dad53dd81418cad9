//! One copy kernel serves a dense array and a reshaped view of a strided one, both `#[constant]`.

use ka::prelude::*;

#[kernel]
fn copy<T: DeviceType>(#[constant] from: &[T], to: &mut [T]) {
    let i = global_index();
    to[i] = from[i];
}

pub(crate) fn run(device: &Device) -> ka::Result<()> {
    let numbers: Vec<u32> = (0..25).collect();
    let dense = Array::from_slice(device, &numbers)?;
    let mut all = Array::zeros(device, 25)?;
    copy(&dense, &mut all).launch(25)?;
    assert_eq!(all.to_vec()?, numbers);

    // No strides describe the top-left 4 x 4 of a 5 x 5 array as one row, and nothing is copied for it.
    let square = dense.into_shape([5, 5])?;
    let corner = square.slice([0..4, 0..4])?.reshape(16)?;
    let mut flat = Array::zeros(device, 16)?;
    copy(&corner, &mut flat).launch(16)?;
    println!("{:?}", flat.to_vec()?);
    assert_eq!(flat.to_vec()?, [0, 1, 2, 3, 5, 6, 7, 8, 10, 11, 12, 13, 15, 16, 17, 18]);
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?)
}
