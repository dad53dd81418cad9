//! Kernels that compare each point with all those of a set.

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};
use crate::inputs::Random;

#[device]
#[derive(Clone, Copy)]
pub struct Point {
    x: f32,
    y: f32,
    z: f32,
}

#[device]
impl Point {
    fn distance_squared(self, other: Self) -> f32 {
        let (dx, dy, dz) = (self.x - other.x, self.y - other.y, self.z - other.z);
        dx * dx + dy * dy + dz * dz
    }
}

#[device]
impl Random for Point {
    fn draw(seed: u32, index: usize) -> Self {
        Self { x: f32::draw(seed, 3 * index), y: f32::draw(seed, 3 * index + 1), z: f32::draw(seed, 3 * index + 2) }
    }
}

const NEIGHBOURS: usize = 8;

variants! {
    #[kernel]
    fn nearest(#[constant] points: &[Point], #[constant] queries: &[Point], found: &mut [[u32; NEIGHBOURS]]) {
        let query = queries[global_index()];
        let mut distances = [f32::INFINITY; NEIGHBOURS];
        let mut indices = [0; NEIGHBOURS];
        for (index, point) in points.iter().enumerate() {
            let distance = point.distance_squared(query);
            if distance < distances[NEIGHBOURS - 1] {
                let mut slot = NEIGHBOURS - 1;
                while slot > 0 && distances[slot - 1] > distance {
                    distances[slot] = distances[slot - 1];
                    indices[slot] = indices[slot - 1];
                    slot -= 1;
                }
                distances[slot] = distance;
                indices[slot] = index as u32;
            }
        }
        found[global_index()] = indices;
    }
}

pub fn run_nearest(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 22, 1 << 14, 1001);
    let points = bench.random::<Point, 1>(1, [512])?;
    let queries = bench.random::<Point, 1>(2, [len])?;
    let mut found = bench.zeros([len])?;
    measure!(bench, nearest(; points, queries; found), [len])
}

#[device]
#[derive(Clone, Copy)]
pub struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

#[device]
impl Random for Body {
    fn draw(seed: u32, index: usize) -> Self {
        let [x, y, z, mass] = [0, 1, 2, 3].map(|field| f32::draw(seed, 4 * index + field));
        Self { x, y, z, mass }
    }
}

variants! {
    #[kernel]
    fn gravity(softening: f32, #[constant] bodies: &[Body], accelerations: &mut [[f32; 3]]) {
        let own = bodies[global_index()];
        let mut sum = [0.0; 3];
        for other in bodies {
            let (dx, dy, dz) = (other.x - own.x, other.y - own.y, other.z - own.z);
            let r2 = dx * dx + dy * dy + dz * dz + softening;
            let inverse = 1.0 / r2.sqrt();
            let pull = other.mass * inverse * inverse * inverse;
            sum[0] += dx * pull;
            sum[1] += dy * pull;
            sum[2] += dz * pull;
        }
        accelerations[global_index()] = sum;
    }
}

pub fn run_gravity(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 17, 1 << 12, 701);
    let bodies = bench.random::<Body, 1>(1, [len])?;
    let mut accelerations = bench.zeros([len])?;
    measure!(bench, gravity(1e-3; bodies; accelerations), [len])
}

variants! {
    #[kernel]
    fn k_means(dimensions: usize, points: &[f32], centres: &[f32], labels: &mut [u32]) {
        let i = global_index();
        let point = &points[i * dimensions..(i + 1) * dimensions];
        let mut best: Option<(usize, f32)> = None;
        for (label, centre) in centres.chunks(dimensions).enumerate() {
            let distance: f32 = point.iter().zip(centre).map(|(p, c)| (p - c) * (p - c)).sum();
            if best.is_none_or(|(_, least)| distance < least) {
                best = Some((label, distance));
            }
        }
        labels[i] = best.map_or(0, |(label, _)| label as u32);
    }
}

pub fn run_k_means(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 21, 1 << 14, 1001);
    let dimensions = 10;
    let points = bench.random::<f32, 1>(1, [len * dimensions])?;
    let centres = bench.random::<f32, 1>(2, [64 * dimensions])?;
    let mut labels = bench.zeros([len])?;
    measure!(bench, k_means(dimensions; points, centres; labels), [len])
}
