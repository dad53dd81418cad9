//! Runs of equal keys, and the merge. A row's case is the length of the runs.

use ka::Result;
use ka::prelude::*;
use rayon::prelude::*;

use crate::bench::{Bench, Times};
use crate::keys::random;

fn keys_in_runs(bench: &Bench) -> Result<Array<u32>> {
    let run = bench.number();
    bench.indices()?.map(op!(|index| random(index / run))).collect()
}

/// The time includes the download of the length.
pub fn dedup(bench: &Bench) -> Times {
    let keys = keys_in_runs(bench)?;
    let (ours, unique) = bench.time(|| keys.dedup())?;
    bench.check(|| Ok(keys.to_vec()?.chunk_by(u32::eq).map(|run| run[0]).eq(unique.to_vec()?))).map(|()| (ours, None))
}

/// Likewise.
pub fn reduce_by_key(bench: &Bench) -> Times {
    let keys = keys_in_runs(bench)?;
    let values = bench.keys()?;
    let (ours, (unique, sums)) = bench.time(|| keys.reduce_by_key(&values, op!(|a, b| a.wrapping_add(b))))?;
    let total = |run: &[(u32, u32)]| (run[0].0, run.iter().fold(0, |sum, pair| pair.1.wrapping_add(sum)));
    bench.check(|| {
        Ok(keys.zip(&values).to_vec()?.chunk_by(|a, b| a.0 == b.0).map(total).eq(unique.zip(&sums).to_vec()?))
    })?;
    Ok((ours, None))
}

pub fn scan_by_key(bench: &Bench) -> Times {
    let keys = keys_in_runs(bench)?;
    let values = bench.keys()?;
    let (ours, sums) = bench.time(|| keys.scan_by_key(&values, op!(|a, b| a.wrapping_add(b))))?;
    let add = |last: &mut (u32, u32), (key, value): (u32, u32)| {
        *last = (key, if key == last.0 { last.1.wrapping_add(value) } else { value });
        Some(last.1)
    };
    bench
        .check(|| Ok(keys.zip(&values).to_vec()?.into_iter().scan((0, 0), add).eq(sums.to_vec()?)))
        .map(|()| (ours, None))
}

pub fn merge(bench: &Bench) -> Times {
    let mut keys = bench.keys()?.into_shape([2, bench.len / 2])?;
    keys.sort_axis(1)?;
    let (ours, merged) = bench.time(|| keys.row(0)?.merge(&keys.row(1)?))?;
    bench.check(|| {
        let mut host = keys.to_vec()?;
        host.par_sort_unstable();
        Ok(merged.to_vec()? == host)
    })?;
    Ok((ours, None))
}
