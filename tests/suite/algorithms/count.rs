//! Counts in bins.

use std::fmt::Debug;

use ka::prelude::*;
use ka::{ErrorKind, HistogramElement, Result, f16};

use super::{around, random, special_float};
use crate::common::{all_poses, assert_error, assert_same, devices, offers};

fn counted(bins: impl Iterator<Item = usize>, len: usize) -> Vec<u32> {
    let mut counts = vec![0; len];
    bins.for_each(|bin| counts[bin] += 1);
    counts
}

#[test]
fn indices_are_counted_in_few_bins_or_many_however_crowded() -> Result<()> {
    for device in all_poses() {
        for (len, bins) in around(&[2048, 8192]).into_iter().zip([1, 255, 4096, 70_000].into_iter().cycle()) {
            let indices = random(len, 90, |rng| if rng.bool() { bins - 1 } else { rng.u32(..bins) });
            let counts = Array::from_slice(&device, &indices)?.bincount(bins as usize)?;
            assert_same(
                &counts.to_vec()?,
                &counted(indices.iter().map(|&index| index as usize), bins as usize),
                (&device, len, bins),
            );
        }
    }
    Ok(())
}

/// `exact` gives a number as an integer, in any unit.
fn check_histogram<T: HistogramElement + Debug>(
    device: &Device,
    values: &[T],
    [low, high]: [T; 2],
    exact: impl Fn(T) -> i128,
) -> Result<()> {
    for bins in [1, 7, 49, 5000] {
        let span = exact(high) - exact(low);
        let bin = |&x: &T| ((exact(x) - exact(low)) * bins).checked_div(span).unwrap_or(bins).min(bins - 1) as usize;
        let expected = counted(values.iter().filter(|&&x| low <= x && x <= high).map(bin), bins as usize);
        let counts = Array::from_slice(device, values)?.histogram(low..=high, bins as usize)?;
        assert_same(&counts.to_vec()?, &expected, (device, low, high, bins));
    }
    Ok(())
}

#[test]
fn histograms_are_exact_at_the_edges_of_their_bins() -> Result<()> {
    for device in devices() {
        let small: Vec<i8> = (i8::MIN..=i8::MAX).collect();
        for ends in [[-49, 49], [i8::MIN, i8::MAX], [3, 3]] {
            check_histogram(&device, &small, ends, i128::from)?;
        }
        let edges = (0..=49).flat_map(|edge| [-1, 0, 1].map(|side| (u64::MAX / 49 * edge).wrapping_add_signed(side)));
        let wide: Vec<u64> = edges.chain(random(500, 91, |rng| rng.u64(..))).collect();
        check_histogram(&device, &wide, [0, u64::MAX], i128::from)?;
        check_histogram(
            &device,
            &wide.iter().map(|x| (x >> 32) as u32).collect::<Vec<_>>(),
            [0, u32::MAX],
            i128::from,
        )?;

        let edges = (-60..60)
            .map(|edge| edge as f32 / 49.0 * 3.0)
            .flat_map(|x| if x == 0.0 { [x; 3] } else { [x.next_down(), x, x.next_up()] });
        let floats: Vec<f32> = edges.chain([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]).collect();
        check_histogram(&device, &floats, [-3.0, 3.0], |x| (f64::from(x) * 2f64.powi(60)) as i128)?;
        let any: Vec<f32> = random(3000, 92, special_float).into_iter().filter(|x| !x.is_subnormal()).collect();
        check_histogram(&device, &any, [f32::MIN, f32::MAX], |x| (f64::from(x) / 2f64.powi(40)).floor() as i128)?;
        let halves: Vec<f16> = floats.iter().copied().map(f16::from_f32).collect();
        check_histogram(&device, &halves, [f16::ZERO, f16::ONE], |x| (x.to_f64() * 2f64.powi(30)) as i128)?;
        if offers(&device, "f64", device.info().has_float64()) {
            let doubles: Vec<f64> = floats.iter().map(|&x| f64::from(x) * 2f64.powi(-1000)).collect();
            check_histogram(&device, &doubles, [0.0, 3.0 * 2f64.powi(-1000)], |x| {
                (x * 2f64.powi(1000) * 2f64.powi(60)) as i128
            })?;
        }
    }
    Ok(())
}

#[test]
fn counts_take_views_and_go_to_views() -> Result<()> {
    for device in devices() {
        let table = Array::from_slice(&device, &[0i16, 2, 2, 1, 2, 2])?.into_shape([2, 3])?;
        let mut out = Array::<u64>::zeros(&device, 6)?;
        table.transpose().bincount_into(&mut out.slice_mut(..3)?)?;
        table.map(op!(|x| x * 10)).histogram_into(0..=20, &mut out.slice_mut(4..)?)?;
        assert_eq!(out.to_vec()?, [1, 1, 4, 0, 1, 5]);
        assert_eq!(table.slice((..0, ..))?.bincount(0)?.to_vec()?, []);
    }
    Ok(())
}

#[test]
fn bad_indices_ranges_and_bins_are_named() -> Result<()> {
    use ErrorKind::InvalidArgument;
    for device in devices() {
        let indices = Array::from_slice(&device, &[1, 4, -7])?;
        assert_error(indices.bincount(4), InvalidArgument, &["element 1", "index 4", "4 bins"]);
        assert_error(indices.bincount(5), InvalidArgument, &["index -7"]);
        assert_error(indices.bincount(usize::MAX), InvalidArgument, &["at most"]);
        assert_error(indices.histogram(0..=1, 0), InvalidArgument, &["at least 1 bin"]);
        let floats = Array::from_slice(&device, &[1.0f32])?;
        assert_error(floats.histogram(2.0..=1.0, 3), InvalidArgument, &["2.0..=1.0"]);
        assert_error(floats.histogram(f32::NAN..=1.0, 3), InvalidArgument, &["NaN"]);
        assert_error(floats.histogram(0.0..=f32::INFINITY, 3), InvalidArgument, &["finite"]);
        assert_error(floats.broadcast(1 << 32)?.histogram(0.0..=1.0, 3), InvalidArgument, &["histogram_into"]);
    }
    Ok(())
}
