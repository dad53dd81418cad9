//! The flat algorithms, whose peer is CUB.

use ka::prelude::*;
use ka::{Result, ScanAlgorithm, ScanOptions, SortKey, SortOptions};
use rayon::prelude::*;

use crate::bench::{Bench, Times, is_close};
use crate::keys::random;

pub fn sum(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let mut sum = Array::zeros(&bench.device, 1)?;
    let (ours, ()) = bench.time(|| keys.sum_into(&mut sum))?;
    let on_host = |keys: &mut Vec<u32>| keys.par_iter().copied().reduce(|| 0, u32::wrapping_add);
    bench.check(|| Ok(sum.to_vec()? == [on_host(&mut keys.to_vec()?)]))?;
    Ok((ours, bench.rayon(|| keys.to_vec(), on_host)?))
}

pub fn dot(bench: &Bench) -> Times {
    let x = bench.floats([bench.len])?;
    let mut dot = Array::zeros(&bench.device, 1)?;
    let y = x.reversed().collect()?;
    let (ours, ()) = bench.time(|| x.zip(&y).map(op!(|(x, y)| x * y)).sum_into(&mut dot))?;
    let exact = || Ok(x.to_vec()?.par_iter().zip(&y.to_vec()?).map(|(x, y)| f64::from(x * y)).sum());
    bench.check(|| Ok(is_close(dot.to_vec()?[0], exact()?))).map(|()| (ours, None))
}

pub fn reduce(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let mut out = Array::zeros(&bench.device, 1)?;
    let (ours, ()) = bench.time(|| keys.reduce_into(7, op!(|a, b| a ^ b), &mut out))?;
    bench.check(|| Ok(out.to_vec()? == [keys.to_vec()?.iter().fold(7, |a, b| a ^ b)])).map(|()| (ours, None))
}

pub fn cumsum(bench: &Bench, forced: Option<ScanAlgorithm>) -> Times {
    let keys = bench.keys()?;
    let (ours, sums) = bench.time(|| match forced {
        Some(forced) => keys.scan_with(op!(|a, b| a.wrapping_add(b)), ScanOptions::new().algorithm(forced)),
        None => keys.cumsum(),
    })?;
    bench.check(|| is_cumsum(&sums, &keys)).map(|()| (ours, None))
}

pub fn is_cumsum(sums: &Array<u32>, keys: &Array<u32>) -> Result<bool> {
    let add = |sum: &mut u32, key: u32| {
        *sum = sum.wrapping_add(key);
        Some(*sum)
    };
    Ok(keys.to_vec()?.into_iter().scan(0, add).eq(sums.to_vec()?))
}

pub fn cumsum_floats(bench: &Bench) -> Times {
    let x = bench.floats([bench.len])?;
    let (ours, sums) = bench.time(|| x.cumsum())?;
    let mut exact = 0.0;
    let is_right = |(&sum, &x): (&f32, &f32)| {
        exact += f64::from(x);
        is_close(sum, exact)
    };
    bench.check(|| {
        Ok(sums.to_vec()?.iter().zip(&x.to_vec()?).all(is_right) && x.cumsum()?.zip(&sums).all(op!(|(a, b)| a == b))?)
    })?;
    Ok((ours, None))
}

/// The time includes the download of the length.
pub fn filter(bench: &Bench, forced: Option<ScanAlgorithm>) -> Times {
    let keys = bench.keys()?;
    let is_odd = op!(|key: u32| key % 2 == 1);
    let (ours, odd) = bench.time(|| {
        forced.map_or_else(|| keys.filter(is_odd.clone()), |forced| keys.filter_with(is_odd.clone(), forced))
    })?;
    bench.check(|| is_odd_part(&odd, &keys)).map(|()| (ours, None))
}

pub fn is_odd_part(odd: &Array<u32>, keys: &Array<u32>) -> Result<bool> {
    Ok(keys.to_vec()?.into_iter().filter(|key| key % 2 == 1).eq(odd.to_vec()?))
}

pub fn is_sorted_copy<K: SortKey + Ord>(sorted: &Array<K>, keys: &Array<K>) -> Result<bool> {
    let mut host = keys.to_vec()?;
    host.par_sort_unstable();
    Ok(sorted.to_vec()? == host)
}

pub fn sort<K: SortKey + Ord>(bench: &Bench, keys: Array<K>, options: SortOptions<'_, K>) -> Times {
    let mut sorted = keys.collect()?;
    let ours = bench.median(|| {
        sorted.copy_from(&keys)?;
        bench.device.time(|| sorted.sort_with(options.clone()))
    })?;
    bench.check(|| is_sorted_copy(&sorted, &keys))?;
    Ok((ours, bench.rayon(|| keys.to_vec(), |keys| keys.par_sort_unstable())?))
}

pub fn sort_wide(bench: &Bench) -> Times {
    let keys = bench.keys()?.map(op!(|key| u64::from(key) << 32 | u64::from(random(key as usize)))).collect()?;
    sort(bench, keys, SortOptions::new())
}

/// One bit in sixteen is set.
pub fn sort_low_entropy(bench: &Bench) -> Times {
    let keys =
        bench.indices()?.map(op!(|i| (0..4).fold(u32::MAX, |key, part| key & random(4 * i + part)))).collect()?;
    sort(bench, keys, SortOptions::new())
}

pub fn sort_sorted(bench: &Bench) -> Times {
    let mut keys = bench.keys()?;
    keys.sort()?;
    sort(bench, keys, SortOptions::new())
}

pub fn sort_pairs(bench: &Bench) -> Times {
    let keys = bench.keys()?;
    let indices = bench.indices()?.map(op!(|index| index as u32));
    let mut sorted = keys.collect()?;
    let mut values = indices.collect()?;
    let ours = bench.median(|| {
        sorted.copy_from(&keys)?;
        values.copy_from(&indices)?;
        bench.device.time(|| sorted.sort_pairs(&mut values))
    })?;
    bench.check(|| {
        let mut host = keys.zip(&indices).to_vec()?;
        host.par_sort_unstable();
        Ok(sorted.zip(&values).to_vec()? == host)
    })?;
    Ok((ours, None))
}
