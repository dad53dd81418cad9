//! Repeats and sizes that take a GPU. Other devices run the repeats on less.

use ka::prelude::*;
use ka::{Lazy, Result, SortOptions};

use super::scan::scanned;
use super::{Affine, affine, bits, random, ranges, uneven_offsets};
use crate::common::{assert_same, devices, fast_devices, is_gpu};

/// Each device but the sanitizer, with a length and a number of repeats.
fn workloads(len: usize, repeats: usize) -> impl Iterator<Item = (Device, usize, usize)> {
    fast_devices()
        .into_iter()
        .map(move |device| if is_gpu(&device) { (device, len, repeats) } else { (device, 200_003, 2) })
}

fn differences<T: DeviceType + PartialEq>(a: &Array<T>, b: &Array<T>) -> Result<usize> {
    assert_eq!(a.len(), b.len());
    a.zip(b).count(op!(|(a, b)| a != b))
}

#[test]
fn repeats_of_a_scan_a_filter_and_a_sort_all_match_the_host() -> Result<()> {
    for (device, len, repeats) in workloads(1 << 24, 200) {
        let keys = random(len, 80, |rng| rng.u32(..));
        let maps = random(len, 81, affine);
        let mut sorted = keys.clone();
        let odd = keys.iter().copied().filter(|key| key % 2 == 1).collect::<Vec<_>>();
        sorted.sort_unstable();
        let upload = |values: &[u32]| Array::from_slice(&device, values);
        let sums = upload(&scanned(&keys, u32::wrapping_add))?;
        let sorted = upload(&sorted)?;
        let odd = upload(&odd)?;
        let keys = upload(&keys)?;
        let composed = Array::from_slice(&device, &scanned(&maps, std::ops::Add::add))?;
        let maps = Array::from_slice(&device, &maps)?;
        let mut allocations = None;
        for _ in 0..repeats {
            let mut copy = keys.collect()?;
            copy.sort()?;
            let wrong = [
                differences(&copy, &sorted)?,
                differences(&keys.cumsum()?, &sums)?,
                differences(&maps.cumsum()?, &composed)?,
                differences(&keys.filter(op!(|key| key % 2 == 1))?, &odd)?,
            ];
            assert_eq!(wrong, [0; 4], "{device}");
            assert_eq!(
                *allocations.get_or_insert(device.memory_usage().allocations),
                device.memory_usage().allocations
            );
        }
    }
    Ok(())
}

#[test]
fn repeats_of_work_on_runs_and_segments_all_match_the_host() -> Result<()> {
    for (device, len, repeats) in workloads(1 << 24, 50) {
        let len = if is_gpu(&device) { len } else { 50_000 };
        let offsets = uneven_offsets([0, len], len.ilog2() - 4, 84);
        let maps = random(len, 85, affine);
        let scans: Vec<_> = ranges(&offsets).flat_map(|range| scanned(&maps[range], std::ops::Add::add)).collect();
        let totals: Vec<_> = ranges(&offsets).map(|range| range.last().map(|last| scans[last])).collect();
        let keys: Vec<_> = ranges(&offsets).zip(0u32..).flat_map(|(range, key)| range.map(move |_| key)).collect();
        let mut sorted: Vec<_> = maps.iter().map(|map| map.1).collect();
        ranges(&offsets).for_each(|range| sorted[range].sort_unstable());

        let upload = |maps: Vec<Affine>| Array::from_slice(&device, &maps);
        let by_key = upload(totals.iter().copied().flatten().collect())?;
        let by_segment = upload(totals.into_iter().map(Option::unwrap_or_default).collect())?;
        let [maps, scans] = [upload(maps)?, upload(scans)?];
        let [offsets, keys, sorted] = [offsets, keys, sorted].map(|numbers| Array::from_slice(&device, &numbers));
        let [offsets, keys, sorted] = [offsets?, keys?, sorted?];
        for _ in 0..repeats {
            let mut numbers = maps.map(op!(|map| map.1)).collect()?;
            numbers.sort_segments(&offsets)?;
            let wrong = [
                differences(&keys.scan_by_key(&maps, op!(|a, b| a + b))?, &scans)?,
                differences(&keys.reduce_by_key(&maps, op!(|a, b| a + b))?.1, &by_key)?,
                differences(&maps.sum_segments(&offsets)?, &by_segment)?,
                differences(&numbers, &sorted)?,
            ];
            assert_eq!(wrong, [0; 4], "{device}");
        }
    }
    Ok(())
}

#[test]
fn float_sums_and_scans_repeat_bit_for_bit() -> Result<()> {
    for (device, len, repeats) in workloads(5_000_000, 20).chain(workloads(1 << 26, 20).filter(|load| is_gpu(&load.0)))
    {
        let values =
            Array::from_slice(&device, &random(len, 82, |rng| (rng.f32() - 0.5) * 10f32.powi(rng.i32(-6..7))))?;
        let sum = values.sum()?;
        let sums = bits(&values.cumsum()?.to_vec()?);
        let keys = Lazy::range(&device, 0..len as u32)?.map(op!(|index| index / 700_000));
        let by_key = || keys.reduce_by_key(&values, op!(|a, b| a + b))?.1.to_vec().map(|totals| bits(&totals));
        let totals = by_key()?;
        for _ in 0..repeats {
            assert_eq!(values.sum()?.to_bits(), sum.to_bits());
            assert!(bits(&values.cumsum()?.to_vec()?) == sums, "{device}");
            assert_eq!(by_key()?, totals, "{device}");
        }
    }
    Ok(())
}

#[test]
fn a_large_sort_needs_little_scratch() -> Result<()> {
    for (device, len, _) in workloads(16_777_259, 1) {
        let mut keys = random(len, 83, |rng| rng.u32(..) & rng.u32(..));
        let mut array = Array::from_slice(&device, &keys)?;
        let before = device.memory_usage().used;
        array.sort()?;
        keys.sort_unstable();
        assert_same(&array.to_vec()?, &keys, &device);
        assert!((device.memory_usage().peak - before) as f64 <= 1.15 * size_of_val(&keys[..]) as f64);
    }
    Ok(())
}

/// A byte that depends on all of an index.
#[device]
fn byte(index: u64) -> u8 {
    (index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

#[test]
#[ignore = "needs a GPU with more than 24 GiB"]
fn sizes_past_32_bits() -> Result<()> {
    const LEN: u64 = (1 << 32) + 5;
    let is_roomy = |device: &Device| is_gpu(device) && device.info().memory_bytes() > Some(24 << 30);
    let device = devices().into_iter().find(is_roomy).expect("this test needs a GPU with more than 24 GiB");
    let mut array = Array::full(&device, LEN as usize, 9u8)?;
    assert_eq!((array.slice(LEN as usize - 2..)?.to_vec()?, array.count(op!(|x| x == 9))?), (vec![9, 9], LEN as usize));

    let host = (0..LEN).map(byte).collect::<Vec<_>>();
    let mut counts = [0; 256];
    host.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    array.copy_from(&Lazy::range(&device, 0..LEN)?.map(op!(|index| byte(index))))?;
    assert_eq!(array.map(op!(|x| u64::from(x))).sum()?, host.iter().map(|&x| u64::from(x)).sum::<u64>());
    assert!(array.cumsum()?.to_vec()? == scanned(&host, u8::wrapping_add));
    let needle = host[LEN as usize - 2];
    let places: Vec<u64> = (0..LEN).filter(|&index| host[index as usize] == needle).collect();
    assert!(array.find_all_u64(op!(|x| x == needle))?.to_vec()? == places);
    let kept = array.enumerate().filter_map(op!(|(index, x)| (index != 3).then_some(x)))?.to_vec()?;
    assert!(kept[..3] == host[..3] && kept[3..] == host[4..]);

    let sorted: Vec<u8> = (0..=255).flat_map(|byte| std::iter::repeat_n(byte, counts[usize::from(byte)])).collect();
    for options in [SortOptions::new(), SortOptions::by(op!(|a: u8, b: u8| a.cmp(&b)))] {
        array.copy_from_slice(&host)?;
        array.sort_with(options)?;
        assert!(array.to_vec()? == sorted);
    }
    check_sorted_bytes(&array, &counts)?;

    array.copy_from_slice(&host)?;
    let mut counted = Array::<u64>::zeros(&device, 256)?;
    array.bincount_into(&mut counted)?;
    assert_eq!(counted.to_vec()?, counts.map(|count| count as u64));
    assert_eq!(array.nth_smallest(LEN as usize - 3)?, 255);
    let greatest = (0..LEN).filter(|&index| host[index as usize] == 255).take(9);
    assert!(greatest.eq(array.top_k_u64(9)?.1.to_vec()?));
    let offsets = [1, 9, LEN - 3, LEN - 1];
    array.sort_segments_with(&Array::from_slice(&device, &offsets)?, SortOptions::new())?;
    let mut host = host;
    offsets.windows(2).for_each(|ends| host[ends[0] as usize..ends[1] as usize].sort_unstable());
    assert!(array.to_vec()? == host);
    Ok(())
}

/// Runs, segments and merges of over 2^32 sorted bytes, given how often each occurs.
fn check_sorted_bytes(bytes: &Array<u8>, counts: &[usize; 256]) -> Result<()> {
    let device = bytes.device();
    let counts = counts.map(|count| count as u64);
    let ones = bytes.map(op!(|_| 1u64));
    let (keys, lengths) = bytes.reduce_by_key(&ones, op!(|a, b| a + b))?;
    assert_eq!((keys.to_vec()?, lengths.to_vec()?), ((0..=255).collect(), counts.to_vec()));
    let places = bytes.scan_by_key(&ones.map(op!(|one| one as u8)), op!(|a, b| a.wrapping_add(b)))?;
    assert_eq!(places.get(bytes.len() - 1)?, counts[255] as u8);
    drop(places);

    let offsets = Array::from_slice(device, &[vec![0], scanned(&counts, |a, b| a + b)].concat())?;
    let mut sums = Array::zeros(device, 256)?;
    bytes.map(op!(|byte| u64::from(byte))).sum_segments_into(&offsets, &mut sums)?;
    assert!(sums.to_vec()?.into_iter().eq((0..).zip(counts).map(|(byte, count)| byte * count)));
    let mut ends = Array::<u64>::zeros(device, 256)?;
    ka::foreachitem!(&offsets, |item| {
        if item.index as u64 + 1 == offsets[item.segment + 1] {
            ends[item.segment] = item.place as u64 + 1;
        }
    })?;
    assert_eq!(ends.to_vec()?, counts);

    let merged = bytes.merge(&keys)?;
    assert!(
        merged.reduce_by_key(&merged.map(op!(|_| 1u64)), op!(|a, b| a + b))?.1.to_vec()?
            == counts.map(|count| count + 1)
    );
    Ok(())
}
