//! Segments. A row's case is their length, or the name of an uneven spread.

use ka::prelude::*;
use rayon::prelude::*;

use crate::bench::{Bench, Times};
use crate::keys::random;

/// The same as `offsets_of` in `cub_keyed.cu`.
fn offsets(bench: &Bench) -> Vec<u32> {
    let length = |segment: usize| match bench.case {
        "half" if segment == 0 => bench.len / 2,
        "half" => 8,
        // The share of the segments that are longer than `n` is `1 / n`.
        "power" => ((1 << 32) / (random(segment + 1) as usize + 1)).min(1 << 25),
        "random" => random(segment) as usize % 2000,
        "sparse" => usize::from(segment % 64 == 63) * 128,
        _ => bench.number(),
    };
    let mut offsets = vec![0];
    let mut end = 0;
    while end < bench.len {
        end = bench.len.min(end + length(offsets.len() - 1));
        offsets.push(end as u32);
    }
    offsets
}

/// The peer is our copy of the values and the offsets. The time includes the wait for the offsets' check.
pub fn sum(bench: &Bench) -> Times {
    let values = bench.keys()?;
    let on_host = offsets(bench);
    let offsets = Array::from_slice(&bench.device, &on_host)?;
    let (ours, sums) = bench.time(|| values.sum_segments(&offsets))?;
    let (copy, _) = bench.time(|| Ok((values.collect()?, offsets.collect()?)))?;
    bench.check(|| {
        let values = values.to_vec()?;
        let sum =
            |ends: &[u32]| values[ends[0] as usize..ends[1] as usize].iter().fold(0u32, |a, &b| a.wrapping_add(b));
        Ok(on_host.windows(2).map(sum).eq(sums.to_vec()?))
    })?;
    Ok((ours, Some(copy)))
}

pub fn sort(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let on_host = offsets(bench);
    let offsets = Array::from_slice(&bench.device, &on_host)?;
    let mut sorted = keys.collect()?;
    let ours = bench.median(|| {
        sorted.copy_from(&keys)?;
        bench.device.time(|| sorted.sort_segments(&offsets))
    })?;
    bench.check(|| {
        let mut host = keys.to_vec()?;
        let mut rest = &mut host[..];
        let segments: Vec<_> =
            on_host.windows(2).filter_map(|ends| rest.split_off_mut(..(ends[1] - ends[0]) as usize)).collect();
        segments.into_par_iter().for_each(|segment| segment.par_sort_unstable());
        Ok(sorted.to_vec()? == host)
    })?;
    Ok((ours, None))
}
