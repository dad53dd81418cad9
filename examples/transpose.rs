//! A transpose, first naively and then through shared memory, so that both sides are coalesced.

use ka::prelude::*;

const TILE: usize = 32;
const ROWS: usize = 4;

#[kernel]
fn naive<T: DeviceType>(#[constant] a: &NdSlice<T, 2>, b: &mut NdSlice<T, 2>) {
    let [row, column] = global_position();
    b[[column, row]] = a[[row, column]];
}

#[kernel(workgroup = [ROWS, TILE])]
fn tiled<T: DeviceType>(#[constant] a: &NdSlice<T, 2>, b: &mut NdSlice<T, 2>) {
    // The extra column puts each element of a column in another bank.
    let tile = shared::<[T; TILE + 1], TILE>();
    let [top, left] = group_position().map(|group| group * TILE);
    let [first, column] = local_position();
    for row in (0..TILE / ROWS).map(|step| step * ROWS + first) {
        if let Some(&value) = a.get([top + row, left + column]) {
            tile[row][column] = value;
        }
    }
    barrier();
    for row in (0..TILE / ROWS).map(|step| step * ROWS + first) {
        if let Some(slot) = b.get_mut([left + row, top + column]) {
            *slot = tile[column][row];
        }
    }
}

pub(crate) fn run(device: &Device, [rows, columns]: [usize; 2]) -> ka::Result<()> {
    let values: Vec<f32> = (0..rows * columns).map(|i| i as f32).collect();
    let expected: Vec<f32> = (0..values.len()).map(|i| values[i % rows * columns + i / rows]).collect();
    let a = Array::from_slice(device, &values)?.into_shape([rows, columns])?;

    let mut b = Array::zeros(device, [columns, rows])?;
    naive(&a, &mut b).launch(a.shape())?;
    assert!(b.to_vec()? == expected);

    b.fill(0.0)?;
    tiled(&a, &mut b).launch_groups(a.shape().map(|extent| extent.div_ceil(TILE)))?;
    assert!(b.to_vec()? == expected);
    println!("transposed {rows} x {columns} both ways on {device}");
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, [1000, 3000])
}
