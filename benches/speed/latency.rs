//! Wall times: launches, waits, transfers and the first call.

use ka::SortOptions;
use ka::prelude::*;

use crate::algorithms::{is_cumsum, is_odd_part, is_sorted_copy};
use crate::bench::{Bench, Times, WARM_UP, median, wall};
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

/// The second time is the device's for the same sum, without its download.
pub fn sum_wall(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let (ours, sum) = bench.wall_time(|| keys.sum())?;
    let mut out = Array::zeros(&bench.device, 1)?;
    let (on_device, ()) = bench.time(|| keys.sum_into(&mut out))?;
    bench.check(|| Ok(sum == keys.to_vec()?.into_iter().fold(0, u32::wrapping_add)))?;
    Ok((ours, Some(on_device)))
}

pub fn cumsum_wall(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let (ours, sums) = bench.wall_time(|| keys.cumsum())?;
    bench.check(|| is_cumsum(&sums, &keys)).map(|()| (ours, None))
}

pub fn filter_wall(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let (ours, odd) = bench.wall_time(|| keys.filter(op!(|key| key % 2 == 1)))?;
    bench.check(|| is_odd_part(&odd, &keys)).map(|()| (ours, None))
}

/// The second time is the device's.
pub fn sort_wall(bench: &Bench, options: SortOptions<'_, u32>) -> Times {
    let device = &bench.device;
    let keys = bench.keys()?;
    let mut sorted = keys.collect()?;
    let ours = bench.median(|| {
        sorted.copy_from(&keys)?;
        device.synchronize()?;
        wall(|| sorted.sort_with(options.clone()).and_then(|()| device.synchronize()))
    })?;
    let on_device = bench.median(|| {
        sorted.copy_from(&keys)?;
        device.time(|| sorted.sort_with(options.clone()))
    })?;
    bench.check(|| is_sorted_copy(&sorted, &keys)).map(|()| (ours, Some(on_device)))
}

fn memcpy(from: &[u32]) -> ka::Result<f64> {
    let mut to = from.to_vec();
    median(WARM_UP, || {
        wall(|| {
            std::hint::black_box(&mut to).copy_from_slice(from);
            Ok(())
        })
    })
}

pub fn upload(bench: &Bench) -> Times {
    let host = bench.keys()?.to_vec()?;
    let mut array = Array::zeros(&bench.device, bench.len)?;
    let ours = median(WARM_UP, || wall(|| array.copy_from_slice(&host).and_then(|()| bench.device.synchronize())))?;
    bench.check(|| Ok(array.to_vec()? == host))?;
    Ok((ours, Some(memcpy(&host)?)))
}

pub fn download(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let mut host = vec![0; bench.len];
    let ours = median(WARM_UP, || wall(|| keys.copy_to_slice(&mut host)))?;
    bench.check(|| Ok(host.iter().enumerate().all(|(index, &key)| key == random(index))))?;
    Ok((ours, Some(memcpy(&host)?)))
}

/// Both sides fill new memory.
pub fn to_vec(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let host = keys.to_vec()?;
    bench.check(|| Ok(host.iter().enumerate().all(|(index, &key)| key == random(index))))?;
    Ok((median(WARM_UP, || wall(|| keys.to_vec()))?, Some(median(WARM_UP, || wall(|| Ok(host.clone())))?)))
}

/// One call, which compiles its kernels if this is the process's first sort.
pub fn first_sort(bench: &Bench) -> Times {
    let mut keys = bench.keys()?;
    bench.device.synchronize()?;
    Ok((wall(|| keys.sort().and_then(|()| bench.device.synchronize()))?.as_secs_f64() * 1e3, None))
}
