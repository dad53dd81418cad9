//! Wall times: launches, waits, transfers and the first call.

use ka::prelude::*;

use crate::bench::{Bench, Times, median, wall};
use crate::keys::random;

#[kernel]
fn increment(counts: &mut [u32]) {
    counts[global_index()] += 1;
}

/// So many launches that each depend on the last, and then a wait.
pub fn launches(bench: &Bench, count: u32) -> Times {
    let mut counts = Array::zeros(&bench.device, 32)?;
    let mut expected = 0;
    let mut run = || {
        expected += count;
        (0..count).try_for_each(|_| increment(&mut counts).launch(32)).and_then(|()| bench.device.synchronize())
    };
    let ours = bench.median(|| wall(&mut run))?;
    bench.check(|| Ok(counts.to_vec()? == [expected; 32])).map(|()| (ours, None))
}

/// The peer is the device's time for the same sum, without its download.
pub fn sum_wall(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let mut sum = Array::zeros(&bench.device, 1)?;
    Ok((bench.median(|| wall(|| keys.sum()))?, Some(bench.time(|| keys.sum_into(&mut sum))?.0)))
}

/// The peer is the device's time. Both sort the keys that the last run left.
pub fn sort_wall(bench: &Bench) -> Times {
    let mut keys = bench.keys()?;
    let ours = bench.median(|| wall(|| keys.sort().and_then(|()| bench.device.synchronize())))?;
    Ok((ours, Some(bench.time(|| keys.sort())?.0)))
}

fn memcpy(from: &[u32]) -> ka::Result<f64> {
    let mut to = from.to_vec();
    median(|| {
        wall(|| {
            std::hint::black_box(&mut to).copy_from_slice(from);
            Ok(())
        })
    })
}

pub fn upload(bench: &Bench) -> Times {
    let host = bench.keys()?.to_vec()?;
    let mut array = Array::zeros(&bench.device, bench.len)?;
    let ours = median(|| wall(|| array.copy_from_slice(&host).and_then(|()| bench.device.synchronize())))?;
    bench.check(|| Ok(array.to_vec()? == host))?;
    Ok((ours, Some(memcpy(&host)?)))
}

pub fn download(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let mut host = vec![0; bench.len];
    let ours = median(|| wall(|| keys.copy_to_slice(&mut host)))?;
    bench.check(|| Ok(host.iter().enumerate().all(|(index, &key)| key == random(index))))?;
    Ok((ours, Some(memcpy(&host)?)))
}

/// Both sides fill new memory.
pub fn to_vec(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let host = keys.to_vec()?;
    Ok((median(|| wall(|| keys.to_vec()))?, Some(median(|| wall(|| Ok(host.clone())))?)))
}

/// One call, which compiles its kernels if this is the process's first sort.
pub fn first_sort(bench: &Bench) -> Times {
    let mut keys = bench.keys()?;
    bench.device.synchronize()?;
    Ok((wall(|| keys.sort().and_then(|()| bench.device.synchronize()))?.as_secs_f64() * 1e3, None))
}
