//! Heat spreading through a plate, by a five-point stencil. It shows progress and writes a PNG.
//!
//! `cargo run --release --example heat -- [picture.png]`

#[path = "common/picture.rs"]
mod picture;

use std::error::Error;
use std::path::Path;

use ka::prelude::*;

#[device]
fn relaxed(at: impl Fn(usize, usize) -> f32, row: usize, column: usize) -> f32 {
    0.2 * (at(row, column) + at(row - 1, column) + at(row + 1, column) + at(row, column - 1) + at(row, column + 1))
}

/// `inside` is a view without the edge, which keeps its temperature.
#[kernel]
fn diffuse(#[constant] plate: &NdSlice<f32, 2>, inside: &mut NdSlice<f32, 2>) {
    let [row, column] = global_position();
    inside[[row, column]] = relaxed(|row, column| plate[[row, column]], row + 1, column + 1);
}

pub(crate) fn run(device: &Device, side: usize, steps: usize, path: &Path) -> Result<(), Box<dyn Error>> {
    let mut plate = Array::full(device, [side, side], 0.01f32)?;
    plate.slice_mut((..1, ..))?.fill(1.0)?;
    plate.slice_mut([side / 2..side * 3 / 4, side / 4..side / 2])?.fill(1.0)?;
    let mut next = plate.collect()?;
    let mut on_host = plate.to_vec()?;

    for step in 1..=steps {
        diffuse(&plate, &mut next.slice_mut([1..side - 1, 1..side - 1])?).launch([side - 2; 2])?;
        std::mem::swap(&mut plate, &mut next);
        if step.is_multiple_of(steps.div_ceil(10)) {
            eprintln!("step {step} of {steps}: mean temperature {:.4}", plate.sum()? / plate.len() as f32);
        }
    }

    for _ in 0..steps {
        let before = on_host.clone();
        for (row, column) in (1..side - 1).flat_map(|row| (1..side - 1).map(move |column| (row, column))) {
            on_host[row * side + column] = relaxed(|row, column| before[row * side + column], row, column);
        }
    }
    assert!(plate.to_vec()? == on_host);
    let colours = plate.map(op!(|heat| [3.0, 1.5, 0.6].map(|gain| (heat * gain * 255.0) as u8)));
    picture::save(path, [side, side], &colours.to_vec()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    run(&Device::new()?, 256, 2000, std::env::args_os().nth(1).unwrap_or("heat.png".into()).as_ref())
}
