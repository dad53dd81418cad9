//! Short jobs as a user would write them. `pytorch.py` has the same.

use ka::parts::{Tile, Tiling};
use ka::prelude::*;
use ka::{Lazy, Result};
use rayon::prelude::*;

use crate::bench::{Bench, Times, is_close};
use crate::keys::random;

const WIDTH: usize = 4096;
const STEPS: usize = 20;

/// For rows of up to 4096.
#[kernel(workgroup = 256)]
fn softmax_rows(#[constant] scores: &NdSlice<f32, 2>, shares: &mut NdSlice<f32, 2>) {
    let scores = scores.row(group_index());
    let shares = shares.row_mut(group_index());
    let tile = Tile::new(0..scores.len(), Tiling::new(4, 4));
    let own = tile.load(|column| scores[column]);
    let largest = tile.reduce(own, f32::max);
    let own = own.map(|score| (score - largest).exp());
    let scale = tile.reduce(own, |a, b| a + b).recip();
    tile.store(own, |column, weight| shares[column] = weight * scale);
}

pub fn softmax(bench: &Bench) -> Times {
    let shape = [bench.len / WIDTH, WIDTH];
    let scores = bench.floats(shape)?;
    let mut shares = Array::zeros(&bench.device, shape)?;
    let (ours, ()) = bench.time(|| softmax_rows(&scores, &mut shares).launch_groups(shape[0]))?;
    let is_softmax = |(scores, shares): (&[f32], &[f32])| {
        let total: f64 = scores.iter().map(|&score| f64::from(score.exp())).sum();
        scores.iter().zip(shares).all(|(&score, &share)| is_close(share, f64::from(score.exp()) / total))
    };
    bench.check(|| Ok(scores.to_vec()?.chunks(WIDTH).zip(shares.to_vec()?.chunks(WIDTH)).all(is_softmax)))?;
    Ok((ours, None))
}

/// The edges into vertex `v` come from `sources[offsets[v]..offsets[v + 1]]`.
fn rank_pages(offsets: &Array<u32>, sources: &Array<u32>, degrees: &Array<f32>) -> Result<Array<f32>> {
    let vertices = degrees.len();
    let jump = 0.15 / vertices as f32;
    let mut received = Array::full(degrees.device(), vertices, 1.0 / vertices as f32)?;
    let mut shares = Array::zeros(degrees.device(), vertices)?;
    for _ in 0..STEPS {
        shares.copy_from(&((&received * 0.85 + jump) / degrees))?;
        shares.gather(sources).sum_segments_into(offsets, &mut received)?;
    }
    (&received * 0.85 + jump).collect()
}

/// There is a vertex for each 16 edges. The first vertices are hubs: with 2^26 edges, the largest has 1.5 million.
pub fn page_rank(bench: &Bench) -> Times {
    let vertices = bench.len / 16;
    let edges_before = |vertex: usize| ((vertex as f64 / vertices as f64).sqrt().sqrt() * bench.len as f64) as u32;
    let on_host: Vec<u32> = (0..=vertices).map(edges_before).collect();
    let offsets = Array::from_slice(&bench.device, &on_host)?;
    let sources =
        Lazy::range(&bench.device, 0..bench.len)?.map(op!(|edge| random(edge) % vertices as u32)).collect()?;
    let degrees = sources.bincount(vertices)?.map(op!(|degree| degree.max(1) as f32)).collect()?;
    let (ours, ranks) = bench.wall_time(|| rank_pages(&offsets, &sources, &degrees))?;
    bench.check(|| {
        let sources = sources.to_vec()?;
        let degrees = degrees.to_vec()?;
        let mut exact = vec![1.0 / vertices as f64; vertices];
        for _ in 0..STEPS {
            let shares: Vec<f64> = exact.iter().zip(&degrees).map(|(rank, &degree)| rank / f64::from(degree)).collect();
            let received = |ends: &[u32]| {
                sources[ends[0] as usize..ends[1] as usize].iter().map(|&source| shares[source as usize]).sum::<f64>()
            };
            exact = on_host.par_windows(2).map(|ends| 0.85 * received(ends) + 0.15 / vertices as f64).collect();
        }
        Ok(ranks.to_vec()?.into_iter().zip(exact).all(|(rank, exact)| is_close(rank, exact)))
    })?;
    Ok((ours, None))
}
