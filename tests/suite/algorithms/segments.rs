//! Reductions, sorts and loops over segments.

use std::cmp::Ordering;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Result, SortOptions};

use super::{Affine, affine, around, bits, join, large, links, random, ranges, special_float, token, uneven_offsets};
use crate::common::{all_poses, assert_error, assert_same, devices, offers};

/// The number of elements and their offsets: even, skewed, mostly empty, and covering only a part.
fn spreads() -> Vec<(usize, Vec<u32>)> {
    let lens = around(&[1152, 2304, 3840]).into_iter().zip([0, 13, 4].into_iter().cycle());
    let mut spreads: Vec<_> = lens.map(|(len, bits)| (len, uneven_offsets([0, len], bits, len as u64))).collect();
    spreads.push((0, vec![0; 5000]));
    spreads.push((9000, [vec![2; 4000], vec![8990; 5000]].concat()));
    spreads.push((12_000, uneven_offsets([4100, 11_000], 9, 1)));
    spreads.push((5000, (0..=5000).collect()));
    spreads.push((7, vec![3]));
    spreads
}

#[test]
fn segments_of_any_spread_are_reduced_in_order() -> Result<()> {
    for device in all_poses() {
        for (len, offsets) in spreads() {
            let numbers = random(len, 60, |rng| rng.u32(..));
            let sums: Vec<_> =
                ranges(&offsets).map(|range| numbers[range].iter().copied().fold(0, u32::wrapping_add)).collect();
            let joined: Vec<_> = ranges(&offsets)
                .map(|range| (!range.is_empty()).then_some((range.start as u32, range.end as u32)))
                .collect();
            let offsets = Array::from_slice(&device, &offsets)?;
            assert_same(
                &Array::from_slice(&device, &numbers)?.sum_segments(&offsets)?.to_vec()?,
                &sums,
                (&device, len),
            );
            let links = Array::from_slice(&device, &links(len))?;
            let op = op!(|a: Option<(u32, u32)>, b| a.zip(b).map(|(a, b)| join(a, b)).or(b));
            assert_same(
                &links.map(op!(|link| Some(link))).reduce_segments(&offsets, None, op)?.to_vec()?,
                &joined,
                (&device, len),
            );
        }
    }
    Ok(())
}

#[test]
fn segment_reductions_take_any_element_view_and_offset() -> Result<()> {
    for device in devices() {
        let offsets = uneven_offsets([0, 900], 9, 61);
        let on_device = Array::from_slice(&device, &offsets)?;
        let values = random(901, 62, large);
        let totals: Vec<_> =
            ranges(&offsets).map(|range| values[range].iter().fold(values[900], |a, &b| a + b)).collect();
        let reduced =
            Array::from_slice(&device, &values)?.reduce_segments(&on_device, values[900], op!(|a, b| a + b))?;
        assert_same(&reduced.to_vec()?, &totals, &device);

        let table = Array::from_slice(&device, &random(900, 63, affine))?.into_shape([30, 30])?;
        let maps = table.transpose().to_vec()?;
        let totals: Vec<_> = ranges(&offsets)
            .map(|range| maps[range].iter().copied().reduce(|a, b| a + b).unwrap_or_default())
            .collect();
        let mut out = Array::<Affine>::zeros(&device, totals.len())?;
        if offers(&device, "64-bit integers", device.info().has_int64()) {
            table
                .transpose()
                .sum_segments_into(&on_device.map(op!(|offset| u64::from(offset))), &mut out.view_mut().flip(0)?)?;
            assert_same(&out.reversed().to_vec()?, &totals, &device);
        }
    }
    Ok(())
}

#[test]
fn a_nan_spoils_only_its_own_segment_and_long_sums_stay_accurate() -> Result<()> {
    let mut values = random(70_000, 64, |rng| rng.f32());
    values[5] = f32::NAN;
    let offsets = [0, 5, 6, 9, 70_000];
    for device in devices() {
        let sums =
            || Array::from_slice(&device, &values)?.sum_segments(&Array::from_slice(&device, &offsets)?)?.to_vec();
        for (sum, range) in sums()?.into_iter().zip(ranges(&offsets)) {
            let exact: f64 = values[range].iter().copied().map(f64::from).sum();
            assert!(
                if exact.is_nan() { sum.is_nan() } else { (f64::from(sum) / exact - 1.0).abs() < 1e-6 },
                "{device}"
            );
        }
        assert_eq!(bits(&sums()?), bits(&sums()?));
    }
    Ok(())
}

#[test]
fn bad_offsets_are_named_and_change_nothing() -> Result<()> {
    let mut long: Vec<u32> = (0..=9000).collect();
    long[7000] = 12;
    for device in devices() {
        let numbers = random(9000, 65, |rng| rng.u32(..));
        let mut values = Array::from_slice(&device, &numbers)?;
        let elsewhere = Array::from_slice(&Device::select("sanitize:minimal")?, &[0u32, 1])?;
        assert_error(values.sum_segments(&elsewhere), ErrorKind::InvalidArgument, &["segments", "same device"]);
        assert_error(values.sort_segments(&elsewhere), ErrorKind::InvalidArgument, &["segments", "same device"]);
        for (offsets, words) in [
            (&long[..], &["offset 7000 is 12", "6999"][..]),
            (&[0, 500, 9001], &["offset 2 is 9001", "9000 elements"]),
            (&[u32::MAX], &["4294967295"]),
        ] {
            let mut out = Array::full(&device, offsets.len() - 1, 5)?;
            let offsets = Array::from_slice(&device, offsets)?;
            assert_error(values.sum_segments(&offsets), ErrorKind::InvalidArgument, words);
            assert_error(values.sort_segments(&offsets), ErrorKind::InvalidArgument, words);
            values.sum_segments_into(&offsets, &mut out)?;
            assert_error(device.synchronize(), ErrorKind::Fault, words);
            assert_eq!(out.to_vec()?, vec![5; out.len()]);
        }
        let falling = Array::from_slice(&device, &long)?;
        assert_error(
            ka::foreachitem!(&falling, |item| values[item.index] = 0),
            ErrorKind::InvalidArgument,
            &["offset 7000 is 12"],
        );
        assert_error(values.sum_segments(&Array::zeros(&device, 0)?), ErrorKind::InvalidArgument, &["n + 1"]);
        let faulting = Lazy::range(&device, 0..9000)?;
        assert_error(
            values.sum_segments(&faulting.map(op!(|i: u32| i + i / (i ^ 5000)))),
            ErrorKind::Fault,
            &["divide by zero"],
        );
        assert_same(&values.to_vec()?, &numbers, &device);
    }
    Ok(())
}

#[test]
fn every_item_is_visited_once_with_its_segment_and_place() -> Result<()> {
    for device in all_poses() {
        for (len, offsets) in spreads() {
            let mut expected = vec![(0, 0, 0); len];
            for (segment, range) in ranges(&offsets).enumerate() {
                range.enumerate().for_each(|(place, index)| expected[index] = (1, segment, place));
            }
            let mut seen = Array::<(u32, usize, usize)>::zeros(&device, len)?;
            ka::foreachitem!(&Array::from_slice(&device, &offsets)?, |item| {
                seen[item.index] = (seen[item.index].0 + 1, item.segment, item.place);
            })?;
            assert_same(&seen.to_vec()?, &expected, (&device, len));
        }
    }
    Ok(())
}

fn sorted<T: Clone>(values: &[T], offsets: &[u32], compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let mut values = values.to_vec();
    ranges(offsets).for_each(|range| values[range].sort_by(&compare));
    values
}

#[test]
fn segments_of_every_class_are_sorted_stably() -> Result<()> {
    let edges = around(&[5, 9, 15, 18, 30, 44, 576, 1152, 2304, 2816, 3840]).into_iter().chain([16_000]);
    let by_class: Vec<u32> = super::scan::scanned(&edges.map(|len| len as u32).collect::<Vec<_>>(), |a, b| a + b);
    let len = by_class[by_class.len() - 1] as usize + 3;
    for device in all_poses() {
        for (len, offsets) in
            [(len, by_class.clone()), (6000, uneven_offsets([9, 5990], 7, 66)), (0, vec![0, 0]), (4, vec![2])]
        {
            // The low bits tell equal keys apart.
            let keys = random(len, 67, |rng| rng.u32(..));
            let mut array = Array::from_slice(&device, &keys)?;
            let options = SortOptions::by(op!(|a: u32, b: u32| (a >> 26).cmp(&(b >> 26))));
            array.sort_segments_with(&Array::from_slice(&device, &offsets)?, options)?;
            assert_same(&array.to_vec()?, &sorted(&keys, &offsets, |a, b| (a >> 26).cmp(&(b >> 26))), (&device, len));
        }
    }
    Ok(())
}

#[test]
fn segment_sorts_take_any_comparators_and_keys() -> Result<()> {
    let offsets = uneven_offsets([3, 590], 2, 68);
    for device in devices() {
        let on_device = Array::from_slice(&device, &offsets)?;
        let mut floats = Array::from_slice(&device, &random(1200, 69, special_float))?;
        let before = floats.step(0, 2)?.to_vec()?;
        floats.view_mut().step(0, 2)?.sort_segments(&on_device)?;
        assert_eq!(bits(&floats.step(0, 2)?.to_vec()?), bits(&sorted(&before, &offsets, f32::total_cmp)));

        let tokens = random(600, 70, token);
        let mut array = Array::from_slice(&device, &tokens)?;
        array.sort_segments_with(&on_device, SortOptions::new().descending())?;
        assert_same(&array.to_vec()?, &sorted(&tokens, &offsets, |a, b| b.cmp(a)), &device);

        let values = random(600, 71, large);
        let mut array = Array::from_slice(&device, &values)?;
        array.sort_segments_with(
            &on_device,
            SortOptions::by(op!(|a: super::Large, b: super::Large| a.key.cmp(&b.key))),
        )?;
        assert_same(&array.to_vec()?, &sorted(&values, &offsets, |a, b| a.key.cmp(&b.key)), &device);
    }
    Ok(())
}

#[test]
fn a_bad_comparator_loses_nothing_and_spoils_only_its_segment() -> Result<()> {
    let offsets: Vec<u32> = (0..=20).map(|segment| 3 + 50 * segment).collect();
    let mut keys = random(1010, 72, |rng| rng.u32(100..));
    (110..150).for_each(|index| keys[index] %= 100);
    for device in devices() {
        let on_device = Array::from_slice(&device, &offsets)?;
        let mut array = Array::from_slice(&device, &keys)?;
        let faulting = op!(|a: u32, b: u32| (a / (a / 100)).cmp(&b));
        array.sort_segments_with(&on_device, SortOptions::by(faulting))?;
        assert_error(device.synchronize(), ErrorKind::Fault, &["divide by zero"]);
        assert_same(&array.to_vec()?, &keys, &device);

        let inconsistent =
            op!(|a: u32, b: u32| if a.min(b) < 100 { (a.wrapping_add(b) % 3).cmp(&1) } else { a.cmp(&b) });
        array.sort_segments_with(&on_device, SortOptions::by(inconsistent))?;
        let mut actual = array.to_vec()?;
        actual[103..153].sort_unstable();
        assert_same(&actual, &sorted(&keys, &offsets, u32::cmp), &device);
    }
    Ok(())
}
