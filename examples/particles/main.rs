//! Sorts particles by depth in the vertex buffer that a renderer draws them from.
//!
//! The renderer owns the Vulkan device, the queue and the buffer. Semaphores order each frame's sort and draw, so the host
//! waits only for the last picture. Run it with `--features ash`; it writes `particles.png`.

pub(crate) mod gpu;
#[path = "../common/picture.rs"]
mod picture;
mod renderer;
mod shaders;

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use gpu::{Gpu, VertexBuffer};
use ka::prelude::*;
use ka::{Philox, vulkan};
use renderer::Renderer;

const SIDE: usize = 512;
/// The side of a particle, in pixels.
const DOT: usize = 5;
const FRAMES: u64 = 8;

/// The vertex shader reads `screen` and `colour`.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Particle {
    screen: [f32; 4],
    colour: [f32; 4],
    position: [f32; 3],
    depth: f32,
}

/// A point near a trefoil knot.
#[device]
fn new_particle(index: u64) -> Particle {
    let mut random = Philox::new(1, index);
    let turn = random.uniform::<f32>() * std::f32::consts::TAU;
    let knot = [turn.sin() + 2.0 * (2.0 * turn).sin(), turn.cos() - 2.0 * (2.0 * turn).cos(), -(3.0 * turn).sin()];
    let position = knot.map(|coordinate| 0.26 * coordinate + 0.03 * random.normal::<f32>());
    let shade = 0.7 + 0.3 * random.uniform::<f32>();
    let [red, green, blue] = [0.0f32, 2.1, 4.2].map(|phase| shade * (0.55 + 0.45 * (turn + phase).cos()));
    Particle { screen: [0.0; 4], colour: [red, green, blue, 0.5], position, depth: 0.0 }
}

/// Turns a particle about the vertical, and puts it at the centre of a pixel.
#[device]
fn project(particle: Particle, angle: f32) -> Particle {
    let (sin, cos) = angle.sin_cos();
    let [x, y, z] = particle.position;
    let half = SIDE as f32 / 2.0;
    let snap = |coordinate: f32| ((coordinate.clamp(-0.98, 0.98) * half).floor() + 0.5) / half;
    Particle { screen: [snap(cos * x + sin * z), snap(y), 0.0, 1.0], depth: cos * z - sin * x, ..particle }
}

/// What the renderer should draw.
fn paint(particles: &[Particle]) -> Vec<[f32; 3]> {
    let mut pixels = vec![[0.0; 3]; SIDE * SIDE];
    for Particle { screen, colour, .. } in particles {
        let [left, top] =
            [screen[0], screen[1]].map(|coordinate| ((coordinate + 1.0) * SIDE as f32 / 2.0) as usize - DOT / 2);
        for place in 0..DOT * DOT {
            let pixel = &mut pixels[(top + place / DOT) * SIDE + left + place % DOT];
            *pixel = std::array::from_fn(|channel| colour[3] * colour[channel] + (1.0 - colour[3]) * pixel[channel]);
        }
    }
    pixels
}

pub(crate) fn run(count: usize, path: &Path) -> Result<(), Box<dyn Error>> {
    let (gpu, device) = Gpu::open()?;
    println!("device: {device}");
    let vertices = Arc::new(VertexBuffer::new(&gpu, (count * size_of::<Particle>()) as u64)?);
    // SAFETY: the buffer is bound, its owner keeps it so, and the semaphores below order each draw against our work.
    let mut particles = unsafe { vulkan::wrap(&device, vertices.raw, &vertices.info, 0, count, vertices.clone()) }?;
    particles.copy_from(&ka::Lazy::range(&device, 0..count as u64)?.map(op!(|index| new_particle(index))))?;
    let pixels = Array::<[u8; 4]>::zeros(&device, SIDE * SIDE)?;
    let renderer = Renderer::new(&gpu, &vertices, count as u32, vulkan::lend(&pixels)?)?;

    for frame in 1..=FRAMES {
        let angle = 0.08 * frame as f32;
        particles.map_in_place(op!(|particle| project(particle, angle)))?;
        particles.sort_by_key(op!(|particle: Particle| -particle.depth))?;
        renderer.draw(&vulkan::signal(&device)?, frame)?;
        // SAFETY: the semaphore is a timeline, and lives as long as the device's owner.
        unsafe { vulkan::wait_for(&device, gpu.frames, frame) }?;
    }
    let drawn = pollster::block_on(pixels.to_vec_async()?)?;

    let sorted = particles.to_vec()?;
    assert!(sorted.is_sorted_by_key(|particle| -particle.depth));
    let is_close =
        |(drawn, painted): (&[u8; 4], [f32; 3])| (0..3).all(|c| (f32::from(drawn[c]) - 255.0 * painted[c]).abs() < 4.0);
    assert!(drawn.iter().zip(paint(&sorted)).all(is_close), "the picture is not that of the sorted particles");
    picture::save(path, [SIDE; 2], &drawn.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect::<Vec<_>>())
}

fn main() -> Result<(), Box<dyn Error>> {
    run(200_000, Path::new("particles.png"))
}
