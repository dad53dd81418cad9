//! Runs of equal neighbours.

use std::fmt::Debug;
use std::ops::Add;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Op, Result};

use super::scan::scanned;
use super::{affine, around, bits, join, large, links, random, ranges, token, uneven_offsets};
use crate::common::{all_poses, assert_error, assert_same, devices};

/// Keys in runs of up to `2^bits`. Neighbouring runs may be equal too.
fn keys_in_runs(len: usize, bits: u32) -> Vec<u32> {
    let offsets = uneven_offsets([0, len], bits, 50);
    ranges(&offsets)
        .zip(random(offsets.len(), 51, |rng| rng.u32(..9)))
        .flat_map(|(run, key)| run.map(move |_| key))
        .collect()
}

/// An operator for the device, and the same for the host.
type Twins<'a, V> = (Op<'a, (V, V), V>, fn(V, V) -> V);

fn check_by_key<K: DeviceType + PartialEq + Debug, V: DeviceType + PartialEq + Debug>(
    device: &Device,
    keys: &[K],
    values: &[V],
    (op, on_host): Twins<'_, V>,
) -> Result<()> {
    let pairs: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
    let runs = pairs.chunk_by(|a, b| a.0 == b.0);
    let scans: Vec<_> =
        runs.clone().map(|run| scanned(&run.iter().map(|pair| pair.1).collect::<Vec<_>>(), on_host)).collect();
    let totals: Vec<_> = runs.zip(&scans).map(|(run, scan)| (run[0].0, scan[scan.len() - 1])).collect();
    let context = (device, keys.len());
    let keys = Array::from_slice(device, keys)?;
    let values = Array::from_slice(device, values)?;
    assert_same(&keys.scan_by_key(&values, op.clone())?.to_vec()?, &scans.concat(), context);
    let (keys, values) = keys.reduce_by_key(&values, op)?;
    assert_same(&keys.to_vec()?.into_iter().zip(values.to_vec()?).collect::<Vec<_>>(), &totals, context);
    assert_eq!(keys.len(), values.len());
    Ok(())
}

#[test]
fn runs_keep_their_order_and_hide_padding_at_every_tile_edge() -> Result<()> {
    for device in all_poses() {
        for (len, bits) in
            around(&[512, 1024, 4096, 8192]).into_iter().chain([21_000]).zip([0, 15, 3, 9].into_iter().cycle())
        {
            check_by_key(&device, &keys_in_runs(len, bits), &links(len), (op!(|a, b| join(a, b)), join))?;
        }
    }
    Ok(())
}

#[test]
fn runs_are_counted_at_every_tile_edge() -> Result<()> {
    for device in all_poses() {
        for (len, bits) in around(&[1024, 4096, 16_384]).into_iter().zip([1, 16, 6].into_iter().cycle()) {
            let keys = keys_in_runs(len, bits);
            let (heads, lengths): (Vec<_>, Vec<_>) =
                keys.chunk_by(u32::eq).map(|run| (run[0], run.len() as u32)).unzip();
            let keys = Array::from_slice(&device, &keys)?;
            assert_same(&keys.dedup()?.to_vec()?, &heads, (&device, len));
            let (values, counts) = keys.run_lengths()?;
            assert_eq!((values.to_vec()?, counts.to_vec()?), (heads, lengths), "{device} {len}");
        }
    }
    Ok(())
}

#[test]
fn runs_take_any_element_and_view() -> Result<()> {
    for device in devices() {
        let tokens = random(9, 52, token);
        let keys: Vec<_> = keys_in_runs(700, 7).into_iter().map(|key| tokens[key as usize]).collect();
        check_by_key(&device, &keys, &random(700, 53, large), (op!(|a, b| a + b), Add::add))?;

        let table = Array::from_slice(&device, &[1u8, 2, 1, 2, 2, 2])?.into_shape([3, 2])?;
        let maps = random(6, 54, affine);
        let values = Array::from_slice(&device, &maps)?.into_shape([2, 3])?;
        let (keys, totals) = table.transpose().map(op!(|key| key * 2)).reduce_by_key(&values, op!(|a, b| a + b))?;
        assert_eq!(
            (keys.to_vec()?, totals.to_vec()?),
            (vec![2, 4], vec![maps[0] + maps[1], maps[2] + maps[3] + maps[4] + maps[5]])
        );
        assert_error(table.scan_by_key(&values, op!(|a, b| a + b)), ErrorKind::InvalidArgument, &["[3, 2]", "[2, 3]"]);

        let floats = Array::from_slice(&device, &[0.0, -0.0, f32::NAN, f32::NAN, 1.0])?;
        assert_eq!(bits(&floats.dedup()?.to_vec()?), bits(&[0.0, f32::NAN, f32::NAN, 1.0]));
    }
    Ok(())
}

#[test]
fn a_fault_in_a_key_is_reported() -> Result<()> {
    for device in devices().into_iter().chain([Device::select("sanitize:nvidia")?]) {
        let numbers = Lazy::range(&device, -20_000..30_000)?;
        assert_error(numbers.map(op!(|x: i32| 100 / x)).run_lengths(), ErrorKind::Fault, &["divide by zero", file!()]);
        assert_eq!(numbers.map(op!(|x| x.signum())).run_lengths()?.1.to_vec()?, [20_000, 1, 29_999]);
    }
    Ok(())
}
