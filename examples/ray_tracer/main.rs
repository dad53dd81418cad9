//! Traces an enum of shapes, checks the picture against the host's, and writes it as a PNG.
//!
//! `cargo run --release --example ray_tracer -- [picture.png]`

#[path = "../common/picture.rs"]
mod picture;
mod scene;

use std::error::Error;
use std::path::Path;

use ka::prelude::*;

pub(crate) fn run(device: &Device, shape: [usize; 2], path: &Path) -> Result<(), Box<dyn Error>> {
    let bodies = scene::bodies();
    let mut image = Array::zeros(device, shape)?;
    scene::render(&Array::from_slice(device, &bodies)?, &mut image).launch(shape)?;
    let pixels = image.to_vec()?;

    let on_host: Vec<_> =
        (0..pixels.len()).map(|i| scene::pixel(&bodies, [i / shape[1], i % shape[1]], shape)).collect();
    assert!(scene::agree(&pixels, &on_host));
    picture::save(path, shape, &pixels)
}

fn main() -> Result<(), Box<dyn Error>> {
    run(&Device::new()?, [600, 800], std::env::args_os().nth(1).unwrap_or("ray_tracer.png".into()).as_ref())
}
