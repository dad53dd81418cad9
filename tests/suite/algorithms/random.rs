//! Random numbers.

use std::fmt::Debug;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Philox, Result, Uniform, f16};

use crate::common::{all_poses, assert_error, assert_same, devices, offers};

/// The counter, the key and the result of Random123's known-answer tests for Philox4x32-10.
const PUBLISHED: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

#[test]
fn philox_matches_its_published_vectors() -> Result<()> {
    let expected = PUBLISHED.map(|vector| vector.2);
    assert_eq!(PUBLISHED.map(|(counter, key, _)| Philox::block(counter, key)), expected);
    for device in all_poses() {
        let vectors = Array::from_slice(&device, &PUBLISHED)?;
        assert_eq!(vectors.map(op!(|(counter, key, _)| Philox::block(counter, key))).to_vec()?, expected, "{device}");
        assert_eq!(Lazy::<u32>::uniform(&device, 4, 0)?.to_vec()?, expected[0], "{device}");
    }
    Ok(())
}

fn check_uniform<T: Uniform + PartialEq + Debug>(device: &Device) -> Result<()> {
    const SEED: u64 = 0x1234_5678_9abc_def0;
    let mut random = Philox::new(SEED, 0);
    let expected: Vec<T> = (0..1001).map(|_| random.uniform()).collect();
    let values = Lazy::<T, 2>::uniform(device, [7, 143], SEED)?;
    assert_same(&values.to_vec()?, &expected, device);
    // These are computed one by one.
    assert_same(&values.reshape(1001)?.slice(1..)?.to_vec()?, &expected[1..], device);
    Ok(())
}

#[test]
fn uniform_values_are_the_hosts_on_every_device() -> Result<()> {
    for device in all_poses() {
        check_uniform::<f32>(&device)?;
        check_uniform::<u64>(&device)?;
    }
    for device in devices() {
        check_uniform::<i8>(&device)?;
        check_uniform::<u128>(&device)?;
        check_uniform::<bool>(&device)?;
        check_uniform::<f16>(&device)?;
        check_uniform::<ka::bf16>(&device)?;
        if offers(&device, "f64", device.info().has_float64()) {
            check_uniform::<f64>(&device)?;
        }
        assert_eq!(Lazy::<f32>::uniform(&device, 0, 1)?.to_vec()?, []);
        assert_error(Lazy::<f32, 2>::uniform(&device, [usize::MAX, 2], 1), ErrorKind::InvalidArgument, &["overflow"]);
    }
    Ok(())
}

#[device]
fn draws(stream: u32) -> (u32, f32, u64) {
    let mut random = Philox::new(9, u64::from(stream) << 20);
    let skipped = (0..stream % 7).fold(0, |all, _| all ^ random.uniform::<u32>());
    (skipped, random.uniform(), random.uniform())
}

#[test]
fn a_generator_draws_the_same_in_a_kernel() -> Result<()> {
    let expected: Vec<_> = (0..9000).map(draws).collect();
    assert!(expected.windows(2).all(|pair| pair[0].2 != pair[1].2));
    for device in devices() {
        assert_same(&Lazy::range(&device, 0..9000)?.map(op!(|stream| draws(stream))).to_vec()?, &expected, &device);
    }
    Ok(())
}

/// The share below each of some points is within four standard errors of the distribution's.
fn check_shares(values: &[f64], points: &[(f64, f64)]) {
    for &(point, share) in points {
        let found = values.iter().filter(|&&value| value < point).count() as f64 / values.len() as f64;
        assert!(
            (found - share).abs() <= 4.0 * (share * (1.0 - share) / values.len() as f64).sqrt(),
            "{found} lie below {point}"
        );
    }
}

#[test]
fn values_have_their_distributions() -> Result<()> {
    const NORMAL: [(f64, f64); 7] =
        [(-7.0, 0.0), (-3.0, 0.00135), (-1.0, 0.158_655), (0.0, 0.5), (0.5, 0.691_462), (2.0, 0.977_25), (7.0, 1.0)];
    let widened =
        |values: Lazy<'_, f32>| values.to_vec().map(|values| values.into_iter().map(f64::from).collect::<Vec<_>>());
    for device in devices() {
        check_shares(
            &widened(Lazy::uniform(&device, 40_000, 3)?)?,
            &[(0.0, 0.0), (0.01, 0.01), (0.6, 0.6), (1.0, 1.0)],
        );
        let normal = Lazy::normal(&device, 40_001, 4)?;
        let values = widened(normal.clone())?;
        check_shares(&values, &NORMAL);
        check_shares(
            &values.chunks_exact(2).map(|pair| (pair[0] + pair[1]) / 2f64.sqrt()).collect::<Vec<_>>(),
            &NORMAL,
        );
        assert_same(&widened(normal.slice(1..)?)?, &values[1..], &device);
        let mut random = Philox::new(4, 0);
        assert!(
            values.iter().step_by(2).all(|value| (value - f64::from(random.normal::<f32>())).abs() < 1e-5),
            "{device}"
        );
        check_shares(&widened(Lazy::<f16>::normal(&device, 9000, 5)?.map(op!(|x| x.to_f32())))?, &NORMAL);
        if offers(&device, "f64", device.info().has_float64()) {
            check_shares(&Lazy::normal(&device, 9000, 6)?.to_vec()?, &NORMAL);
        }
    }
    Ok(())
}
