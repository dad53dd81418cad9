//! Repeats and sizes that take a GPU. Other devices run the repeats on less.

use ka::prelude::*;
use ka::{Lazy, Result, SortOptions};

use super::scan::scanned;
use super::{affine, bits, random};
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
fn float_sums_and_scans_repeat_bit_for_bit() -> Result<()> {
    for (device, len, repeats) in workloads(5_000_000, 20).chain(workloads(1 << 26, 20).filter(|load| is_gpu(&load.0)))
    {
        let values =
            Array::from_slice(&device, &random(len, 82, |rng| (rng.f32() - 0.5) * 10f32.powi(rng.i32(-6..7))))?;
        let sum = values.sum()?;
        let sums = bits(&values.cumsum()?.to_vec()?);
        for _ in 0..repeats {
            assert_eq!(values.sum()?.to_bits(), sum.to_bits());
            assert!(bits(&values.cumsum()?.to_vec()?) == sums, "{device}");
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
    Ok(())
}
