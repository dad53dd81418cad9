//! `sum` and `sort` against the standard library.

use std::fmt::Debug;
use std::ops::Add;

use fastrand::Rng;
use ka::prelude::*;
use ka::{ErrorKind, Result, SortAlgorithm, SortKey};

use crate::common::{all_poses, assert_error, assert_same, devices, is_gpu};

/// 0, 1, and both sides of the edges of every tile size in use.
fn lengths() -> impl Iterator<Item = usize> {
    [1, 128, 2048, 4096, 11_264, 22_528].into_iter().flat_map(|edge| edge - 1..=edge + 1)
}

fn check_sort<K: SortKey, B: Ord + Debug>(device: &Device, keys: &[K], order: impl Fn(&K) -> B) -> Result<()> {
    let mut expected: Vec<B> = keys.iter().map(&order).collect();
    expected.sort();
    for multi_pass in
        [false, true].into_iter().take(1 + usize::from(device.info().has_forward_progress() || device.name() == "CPU"))
    {
        let mut array = Array::from_slice(device, keys)?;
        if multi_pass { array.sort_with(SortAlgorithm::RadixMultiPass) } else { array.sort() }?;
        assert_same(
            &array.to_vec()?.iter().map(&order).collect::<Vec<_>>(),
            &expected,
            (device, keys.len(), multi_pass),
        );
    }
    Ok(())
}

#[test]
fn sum_wraps_like_the_host_at_every_tile_edge() -> Result<()> {
    let mut rng = Rng::with_seed(10);
    for device in all_poses() {
        for len in lengths() {
            let values: Vec<i32> = (0..len).map(|_| rng.i32(..)).collect();
            let array = Array::from_slice(&device, &values)?;
            assert_eq!(array.sum()?, values.iter().fold(0i32, |a, &b| a.wrapping_add(b)), "{device} {len}");
            assert_eq!(array.map(op!(|x| x as u8)).sum()?, values.iter().fold(0u8, |a, &b| a.wrapping_add(b as u8)));
        }
    }
    Ok(())
}

#[test]
fn float_sums_are_accurate_and_repeatable() -> Result<()> {
    let mut rng = Rng::with_seed(11);
    let values: Vec<f32> = (0..100_003).map(|_| rng.f32() * 10f32.powi(rng.i32(-4..5))).collect();
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    for device in devices() {
        let array = Array::from_slice(&device, &values)?;
        let sum = array.sum()?;
        assert!((f64::from(sum) / exact - 1.0).abs() < 1e-6);
        (0..5).try_for_each(|_| array.sum().map(|again| assert_eq!(again.to_bits(), sum.to_bits())))?;
        assert_eq!(array.slice(1..)?.slice(..0)?.sum()?, 0.0);
    }
    Ok(())
}

/// Composition of affine maps, which does not commute.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Affine(pub u32, pub u32);

#[device]
impl Add for Affine {
    type Output = Self;

    fn add(self, then: Self) -> Self {
        assert!(self.0 & then.0 & 1 == 1, "the operator saw padding");
        Self(self.0.wrapping_mul(then.0), self.1.wrapping_mul(then.0).wrapping_add(then.1))
    }
}

#[test]
fn sum_keeps_the_order_of_a_users_operator() -> Result<()> {
    let mut rng = Rng::with_seed(12);
    for device in all_poses() {
        for len in [0, 1, 17, 2048, 2049, 10_003] {
            let maps: Vec<Affine> = (0..len).map(|_| Affine(rng.u32(..) | 1, rng.u32(..))).collect();
            assert_eq!(
                Array::from_slice(&device, &maps)?.sum()?,
                maps.iter().copied().reduce(Add::add).unwrap_or_default(),
                "{device} {len}"
            );
        }
    }
    Ok(())
}

#[test]
fn sort_matches_std_at_every_tile_edge() -> Result<()> {
    let mut rng = Rng::with_seed(13);
    for device in devices() {
        lengths()
            .try_for_each(|len| check_sort(&device, &(0..len).map(|_| rng.u32(..)).collect::<Vec<_>>(), |&key| key))?;
    }
    Ok(())
}

#[test]
fn sort_takes_uneven_keys_in_every_pose() -> Result<()> {
    let mut rng = Rng::with_seed(14);
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-42, -1e-42];
    let floats: Vec<f32> =
        (0..2500).map(|i| if i % 3 == 0 { special[rng.usize(..8)] } else { f32::from_bits(rng.u32(..)) }).collect();
    let low_entropy: Vec<i32> = (0..23_000)
        .map(|i| if i % 7 == 0 { i32::MAX } else { rng.i32(..) & rng.i32(..) & rng.i32(..) & !0x00ff_ff00 })
        .collect();
    for device in all_poses() {
        check_sort(&device, &floats, |key| key.to_bits() as i32 ^ (key.to_bits() as i32 >> 31 & i32::MAX))?;
        check_sort(&device, &low_entropy, |&key| key)?;
    }
    Ok(())
}

#[test]
fn sort_takes_every_width() -> Result<()> {
    let mut rng = Rng::with_seed(15);
    let wide: Vec<i64> = (0..6001).map(|_| rng.i64(..) >> rng.u32(..64)).collect();
    for device in devices() {
        check_sort(&device, &wide, |&key| key)?;
        check_sort(&device, &wide.iter().map(|&key| key as i8).collect::<Vec<_>>(), |&key| key)?;
        check_sort(&device, &wide.iter().map(|&key| key as u16).collect::<Vec<_>>(), |&key| key)?;
        check_sort(&device, &wide.iter().map(|&key| (key >> 20) as f64).collect::<Vec<_>>(), |&key| key as i64)?;
    }
    Ok(())
}

#[test]
fn sort_of_a_view_leaves_its_neighbours() -> Result<()> {
    for device in all_poses() {
        let (mut words, mut bytes) =
            (Array::from_slice(&device, &[9u32, 8, 7, 6, 5])?, Array::from_slice(&device, &[9u8, 8, 7, 6, 5])?);
        words.slice_mut(1..4)?.sort()?;
        bytes.slice_mut(1..4)?.sort()?;
        assert_eq!((words.to_vec()?, bytes.to_vec()?), (vec![9, 6, 7, 8, 5], vec![9, 6, 7, 8, 5]));
        words.view_mut().step(0, 2)?.sort()?;
        assert_eq!(words.to_vec()?, [5, 6, 7, 8, 9]);
    }
    Ok(())
}

#[test]
fn a_forced_algorithm_is_obeyed_or_refused() -> Result<()> {
    assert_error(
        Array::from_slice(&Device::select("sanitize")?, &[2, 1])?.sort_with(SortAlgorithm::RadixSinglePass),
        ErrorKind::Unsupported,
        &["forward progress"],
    );
    Ok(())
}

#[test]
fn a_large_sort_repeats_and_needs_little_scratch() -> Result<()> {
    let mut rng = Rng::with_seed(16);
    for device in devices().into_iter().filter(|device| device.info().kind() != ka::DeviceKind::Sanitizer) {
        let keys: Vec<u32> = (0..if is_gpu(&device) { 16_777_259 } else { 300_007 }).map(|_| rng.u32(..)).collect();
        let mut array = Array::from_slice(&device, &keys)?;
        let (before, mut expected, mut allocations) = (device.memory_usage().used, keys.clone(), None);
        expected.sort_unstable();
        for _ in 0..if is_gpu(&device) { 10 } else { 2 } {
            array.copy_from_slice(&keys)?;
            array.sort()?;
            assert_same(&array.to_vec()?, &expected, &device);
            assert_eq!(
                *allocations.get_or_insert(device.memory_usage().allocations),
                device.memory_usage().allocations
            );
        }
        assert!((device.memory_usage().peak - before) as f64 <= 1.15 * size_of_val(&keys[..]) as f64);
    }
    Ok(())
}
