//! Kernels as users write them, and copies.

#[path = "../../examples/ray_tracer/scene.rs"]
mod scene;

use ka::Result;
use ka::prelude::*;
use rayon::prelude::*;

use crate::bench::{Bench, Times};

const TILE: usize = 64;

#[kernel]
fn saxpy(a: f32, #[constant] x: &[f32], y: &mut [f32]) {
    let i = global_index();
    y[i] += a * x[i];
}

#[kernel(workgroup = [4, TILE])]
fn transpose(#[constant] a: &NdSlice<f32, 2>, b: &mut NdSlice<f32, 2>) {
    let tile = shared::<[f32; TILE + 1], TILE>();
    let [down, across] = group_position();
    let [row, column] = local_position();
    for step in 0..TILE / 4 {
        tile[4 * step + row][column] = a[[down * TILE + 4 * step + row, across * TILE + column]];
    }
    barrier();
    for step in 0..TILE / 4 {
        b[[across * TILE + 4 * step + row, down * TILE + column]] = tile[column][4 * step + row];
    }
}

fn any_saxpy(bench: &Bench, run: impl Fn(f32, &Array<f32>, &mut Array<f32>) -> Result<()>) -> Times {
    let x = bench.floats([bench.len])?;
    let mut y = Array::zeros(&bench.device, bench.len)?;
    let (ours, ()) = bench.time(|| run(2.0, &x, &mut y))?;
    y.fill(1.0)?;
    run(2.0, &x, &mut y)?;
    bench.check(|| Ok(y.to_vec()?.par_iter().zip(&x.to_vec()?).all(|(y, x)| *y == 1.0 + 2.0 * x)))?;
    let on_host = |(x, y): &mut (Vec<f32>, Vec<f32>)| y.par_iter_mut().zip(&*x).for_each(|(y, x)| *y += 2.0 * x);
    Ok((ours, bench.rayon(|| Ok((x.to_vec()?, y.to_vec()?)), on_host)?))
}

pub fn saxpy_kernel(bench: &Bench) -> Times {
    any_saxpy(bench, |a, x, y| saxpy(a, x, y).launch(x.len()))
}

pub fn saxpy_map(bench: &Bench) -> Times {
    any_saxpy(bench, |a, x, y| y.zip_map_in_place(x, op!(|y, x| y + a * x)))
}

pub fn copy(bench: &Bench) -> Times {
    let from = bench.floats([bench.len])?;
    let (ours, to) = bench.time(|| from.collect())?;
    bench.check(|| Ok(to.to_vec()? == from.to_vec()?)).map(|()| (ours, None))
}

/// The corner of a 4-D array, flattened: its rows are contiguous, and nothing else is.
pub fn copy_view(bench: &Bench) -> Times {
    let outer = bench.len / (16 * 16 * 256);
    let from = bench.floats([outer, 17, 17, 264])?;
    let view = from.slice([0..outer, 0..16, 0..16, 0..256])?.reshape(bench.len)?;
    let (ours, to) = bench.time(|| view.collect())?;
    let source = |i: usize| (((i >> 16) * 17 + (i >> 12 & 15)) * 17 + (i >> 8 & 15)) * 264 + (i & 255);
    bench.check(|| is_gathered(&to, &from, source)).map(|()| (ours, None))
}

pub fn is_gathered<const N: usize, const M: usize>(
    to: &Array<f32, N>,
    from: &Array<f32, M>,
    source: impl Fn(usize) -> usize + Sync,
) -> Result<bool> {
    let from = from.to_vec()?;
    Ok(to.to_vec()?.par_iter().enumerate().all(|(i, &x)| x == from[source(i)]))
}

pub fn transpose_kernel(bench: &Bench) -> Times {
    let side = bench.len.isqrt() / TILE * TILE;
    let a = bench.floats([side, side])?;
    let mut b = Array::zeros(&bench.device, [side, side])?;
    let (ours, ()) = bench.time(|| transpose(&a, &mut b).launch_groups([side / TILE; 2]))?;
    bench.check(|| is_gathered(&b, &a, |i| i % side * side + i / side)).map(|()| (ours, None))
}

pub fn ray_tracer(bench: &Bench) -> Times {
    let shape = [600, 800];
    let bodies = scene::bodies();
    let on_device = Array::from_slice(&bench.device, &bodies)?;
    let mut image = Array::zeros(&bench.device, shape)?;
    let (ours, ()) = bench.time(|| scene::render(&on_device, &mut image).launch(shape))?;
    let on_host =
        || (0..600 * 800).into_par_iter().map(|i| scene::pixel(&bodies, [i / 800, i % 800], shape)).collect::<Vec<_>>();
    bench.check(|| Ok(scene::agree(&image.to_vec()?, &on_host())))?;
    Ok((ours, bench.rayon(|| Ok(()), |()| on_host())?))
}
