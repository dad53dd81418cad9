//! Histograms, selection and random numbers.

use std::cmp::Reverse;

use ka::prelude::*;
use ka::{Lazy, Philox, SortOptions};

use crate::algorithms;
use crate::bench::{Bench, Times};

/// A row's case is the number of bins. Each has one of the keys' values, or with `is_crowded` one has all the keys.
pub fn histogram(bench: &Bench, is_crowded: bool) -> Times {
    let bins = bench.number() as u32;
    let keys = bench.keys()?.map(op!(|key| if is_crowded { 7 } else { key % bins })).collect()?;
    let (ours, counts) = bench.time(|| keys.histogram(0..=bins, bins as usize))?;
    bench
        .check(|| Ok(counts.to_vec()? == counted(keys.to_vec()?.into_iter().map(|key| key as usize), bins as usize)))?;
    Ok((ours, None))
}

pub fn histogram_floats(bench: &Bench) -> Times {
    let bins = bench.number();
    let x = bench.floats([bench.len])?;
    let (ours, counts) = bench.time(|| x.histogram(0.0..=1.0, bins))?;
    bench.check(|| {
        Ok(counts.to_vec()? == counted(x.to_vec()?.into_iter().map(|x| (f64::from(x) * bins as f64) as usize), bins))
    })?;
    Ok((ours, None))
}

fn counted(bins: impl Iterator<Item = usize>, len: usize) -> Vec<u32> {
    let mut counts = vec![0; len];
    bins.for_each(|bin| counts[bin] += 1);
    counts
}

pub fn top_k(bench: &Bench) -> Times {
    let x = bench.floats([bench.len])?;
    let (ours, (_, indices)) = bench.time(|| x.top_k(100))?;
    bench.check(|| {
        let mut host: Vec<_> = x.to_vec()?.into_iter().map(|x| Reverse(x.to_bits())).zip(0..).collect();
        host.select_nth_unstable(100).0.sort_unstable();
        Ok(host[..100].iter().map(|pair| pair.1).eq(indices.to_vec()?))
    })?;
    Ok((ours, None))
}

/// The peer is our sort.
pub fn median(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let (ours, median) = bench.time(|| keys.nth_smallest(bench.len / 2))?;
    bench.check(|| Ok(*keys.to_vec()?.select_nth_unstable(bench.len / 2).1 == median))?;
    Ok((ours, Some(algorithms::sort(bench, keys, SortOptions::new())?.0)))
}

pub fn uniform(bench: &Bench) -> Times {
    let (ours, x) = bench.time(|| Lazy::<f32>::uniform(&bench.device, bench.len, 1)?.collect())?;
    let mut random = Philox::new(1, 0);
    bench.check(|| Ok(x.to_vec()?.into_iter().all(|x| x == random.uniform::<f32>()))).map(|()| (ours, None))
}

pub fn normal(bench: &Bench) -> Times {
    let (ours, x) = bench.time(|| Lazy::<f32>::normal(&bench.device, bench.len, 1)?.collect())?;
    let mut random = Philox::new(1, 0);
    // The generator gives the first of each pair.
    bench.check(|| Ok(x.to_vec()?.into_iter().step_by(2).all(|x| (x - random.normal::<f32>()).abs() < 1e-5)))?;
    Ok((ours, None))
}
