//! Kernels that read a cell's neighbours.

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};

variants! {
    #[kernel]
    fn stencil(rate: f32, #[constant] from: &NdSlice<f32, 3>, to: &mut NdSlice<f32, 3>) {
        let [z, y, x] = global_position();
        let [depth, height, width] = from.shape();
        if x == 0 || y == 0 || z == 0 || x == width - 1 || y == height - 1 || z == depth - 1 {
            return;
        }
        let centre = from[[z, y, x]];
        let around = from[[z, y, x - 1]]
            + from[[z, y, x + 1]]
            + from[[z, y - 1, x]]
            + from[[z, y + 1, x]]
            + from[[z - 1, y, x]]
            + from[[z + 1, y, x]];
        to[[z, y, x]] = centre + rate * (around - 6.0 * centre);
    }
}

pub fn run_stencil(bench: &Bench) -> Result<Measurement> {
    let shape = bench.size([512; 3], [200; 3], [19, 21, 45]);
    let from = bench.random::<f32, 3>(1, shape)?;
    let mut to = bench.zeros(shape)?;
    measure!(bench, stencil(0.1; from; to), shape)
}

variants! {
    #[kernel]
    fn blur(width: i32, height: i32, #[constant] weights: &[f32], #[constant] image: &[f32], blurred: &mut [f32]) {
        let [row, column] = global_position();
        let mut sum = 0.0;
        for dy in -3..=3 {
            for dx in -3..=3 {
                let y = (row as i32 + dy).clamp(0, height - 1);
                let x = (column as i32 + dx).clamp(0, width - 1);
                sum += weights[((dy + 3) * 7 + dx + 3) as usize] * image[(y * width + x) as usize];
            }
        }
        blurred[row * width as usize + column] = sum;
    }
}

pub fn run_blur(bench: &Bench) -> Result<Measurement> {
    let [height, width] = bench.size([8192; 2], [1000; 2], [67, 101]);
    let weights = bench.random::<f32, 1>(1, [49])?;
    let image = bench.random::<f32, 1>(2, [height * width])?;
    let mut blurred = bench.zeros([height * width])?;
    measure!(bench, blur(width as i32, height as i32; weights, image; blurred), [height, width])
}

const DIRECTIONS: [(i32, i32); 9] = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
const WEIGHTS: [f32; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

// One step of D2Q9 on a torus: each cell pulls from its neighbours, and relaxes towards equilibrium.
variants! {
    #[kernel]
    fn lattice_boltzmann(omega: f32, from: &NdSlice<f32, 3>, to: &mut NdSlice<f32, 3>) {
        let [y, x] = global_position();
        let [_, height, width] = from.shape();
        let mut f = [0.0; 9];
        let mut density = 0.0;
        let mut ux = 0.0;
        let mut uy = 0.0;
        for (q, &(dx, dy)) in DIRECTIONS.iter().enumerate() {
            let source_x = (x as i32 - dx + width as i32) % width as i32;
            let source_y = (y as i32 - dy + height as i32) % height as i32;
            f[q] = from[[q, source_y as usize, source_x as usize]];
            density += f[q];
            ux += f[q] * dx as f32;
            uy += f[q] * dy as f32;
        }
        ux /= density;
        uy /= density;
        for (q, &(dx, dy)) in DIRECTIONS.iter().enumerate() {
            let along = 3.0 * (dx as f32 * ux + dy as f32 * uy);
            let equilibrium = WEIGHTS[q] * density * (1.0 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy));
            to[[q, y, x]] = f[q] + omega * (equilibrium - f[q]);
        }
    }
}

pub fn run_lattice_boltzmann(bench: &Bench) -> Result<Measurement> {
    let [height, width] = bench.size([4096; 2], [1000; 2], [37, 75]);
    let from = bench.random::<f32, 3>(1, [9, height, width])?;
    let mut to = bench.zeros(from.shape())?;
    measure!(bench, lattice_boltzmann(0.8; from; to), [height, width])
}
