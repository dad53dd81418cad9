//! Scans, flat and along an axis.

use std::ops::Add;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Result, ScanAlgorithm, ScanOptions};

use super::{Affine, Token, affine, around, bits, join, large, lines, random, small_shapes, token};
use crate::common::{all_poses, assert_error, assert_same, devices, devices_with, fast_devices, is_gpu};

pub fn algorithms(device: &Device) -> Vec<ScanAlgorithm> {
    let single_pass = device.info().has_forward_progress().then_some(ScanAlgorithm::SinglePass);
    single_pass.into_iter().chain([ScanAlgorithm::MultiPass]).collect()
}

pub fn scanned<T: Copy>(values: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    let step = |total: &mut Option<T>, &value: &T| Some(*total.insert(total.map_or(value, |total| op(total, value))));
    values.iter().scan(None, step).collect()
}

/// With `init`, the scan is exclusive.
fn along<T: Copy + Add<Output = T>>(values: &[T], shape: [usize; 3], axis: usize, init: Option<T>) -> Vec<T> {
    let mut out = values.to_vec();
    for line in lines(shape, &[axis]) {
        let operands: Vec<T> = init.into_iter().chain(line.iter().map(|&index| values[index])).collect();
        line.iter().zip(scanned(&operands, Add::add)).for_each(|(&index, total)| out[index] = total);
    }
    out
}

#[test]
fn cumsum_wraps_like_the_host_at_every_tile_edge() -> Result<()> {
    for device in all_poses() {
        for len in around(&[512, 2048, 4096, 8192]) {
            let values = random(len, 30, |rng| rng.u32(..));
            assert_same(
                &Array::from_slice(&device, &values)?.cumsum()?.to_vec()?,
                &scanned(&values, u32::wrapping_add),
                (&device, len),
            );
        }
        let bytes = random(5000, 31, |rng| rng.i8(..) | 1);
        assert_same(
            &Array::from_slice(&device, &bytes)?.cumprod()?.to_vec()?,
            &scanned(&bytes, i8::wrapping_mul),
            &device,
        );
    }
    Ok(())
}

#[test]
fn cumsum_takes_larger_tiles_once_there_are_enough() -> Result<()> {
    for device in
        devices_with("a GPU or the CPU device", |device| is_gpu(device) || device.info().kind() == ka::DeviceKind::Cpu)
    {
        for len in around(&[256 * 16_384, 257 * 16_384]).into_iter().take(if is_gpu(&device) { 9 } else { 4 }) {
            let values = random(len, 38, |rng| rng.u32(..));
            assert_same(
                &Array::from_slice(&device, &values)?.cumsum()?.to_vec()?,
                &scanned(&values, u32::wrapping_add),
                len,
            );
        }
    }
    Ok(())
}

#[test]
fn an_operator_gets_its_operands_in_order_and_no_padding() -> Result<()> {
    for device in all_poses() {
        for (len, algorithm) in around(&[130, 2048, 4096])
            .into_iter()
            .flat_map(|len| algorithms(&device).into_iter().map(move |a| (len as u32, a)))
        {
            let ranges = Lazy::range(&device, 7..7 + len)?.map(op!(|i| (i, i + 1)));
            let options = ScanOptions::new().algorithm(algorithm);
            let join = op!(|a, b| join(a, b));
            let expected: Vec<_> = (7..=7 + len).map(|end| (0, end)).collect();
            assert_same(
                &ranges.scan_with(join.clone(), options.inclusive((0, 7)))?.to_vec()?,
                &expected[1..],
                (&device, algorithm),
            );
            // The last element, which no result needs, does not fit.
            let ranges = ranges.map(op!(|range| if range.1 == 7 + len { (0, 0) } else { range }));
            assert_same(
                &ranges.scan_with(join, options.exclusive((0, 7)))?.to_vec()?,
                &expected[..len as usize],
                (&device, algorithm),
            );
        }
    }
    Ok(())
}

#[test]
fn affine_maps_compose_in_order_and_init_counts_once() -> Result<()> {
    let maps = random(100_003, 32, affine);
    for device in devices() {
        let few = Array::from_slice(&device, &[Affine(2, 1), Affine(3, 4), Affine(5, 0)])?;
        assert_eq!(few.cumsum()?.to_vec()?, [Affine(2, 1), Affine(6, 7), Affine(30, 35)]);
        assert_same(&Array::from_slice(&device, &maps)?.cumsum()?.to_vec()?, &scanned(&maps, Add::add), &device);
        let mut ones = Array::full(&device, 20_000, 1)?;
        assert_same(&ones.exclusive_scan(7, op!(|a, b| a + b))?.to_vec()?, &(7..20_007).collect::<Vec<_>>(), &device);
        ones.scan_in_place(op!(|a, b| a + b), ScanOptions::new().inclusive(7))?;
        assert_same(&ones.to_vec()?, &(8..20_008).collect::<Vec<_>>(), &device);
    }
    Ok(())
}

#[test]
fn enums_and_large_elements_scan() -> Result<()> {
    let tokens = random(4000, 33, token);
    let values = random(700, 34, large);
    for device in devices().into_iter().chain([Device::select("sanitize:nvidia")?, Device::select("sanitize:minimal")?])
    {
        let latest = Array::from_slice(&device, &tokens)?.scan(op!(|a, b| if b == Token::End { a } else { b }))?;
        assert_same(&latest.to_vec()?, &scanned(&tokens, |a, b| if b == Token::End { a } else { b }), &device);
        assert_same(&Array::from_slice(&device, &values)?.cumsum()?.to_vec()?, &scanned(&values, Add::add), &device);
    }
    Ok(())
}

#[test]
fn every_axis_of_every_small_shape() -> Result<()> {
    for device in devices() {
        for (shape, axis) in small_shapes().flat_map(|shape| (0..3).map(move |axis| (shape, axis))) {
            let maps = random(shape.iter().product(), 35, affine);
            let array = Array::from_slice(&device, &maps)?.into_shape(shape)?;
            assert_same(
                &array.scan_axis(axis, op!(|a, b| a + b))?.to_vec()?,
                &along(&maps, shape, axis, None),
                (&device, shape, axis),
            );
        }
    }
    Ok(())
}

#[test]
fn lines_of_several_tiles_scan_in_place_and_in_views() -> Result<()> {
    for device in all_poses() {
        for shape in [[3, 1025, 1], [2, 9000, 1], [1, 1025, 3], [70, 63, 1], [2, 100, 37]] {
            let maps = random(shape.iter().product(), 36, affine);
            let mut array = Array::from_slice(&device, &maps)?.into_shape(shape)?;
            let add = op!(|a: Affine, b: Affine| a + b);
            assert_same(
                &array.transpose().scan_axis(1, add.clone())?.transpose().to_vec()?,
                &along(&maps, shape, 1, None),
                (&device, shape),
            );
            array.scan_in_place(add, ScanOptions::new().axis(1).exclusive(Affine(3, 5)))?;
            assert_same(&array.to_vec()?, &along(&maps, shape, 1, Some(Affine(3, 5))), (&device, shape));
        }
    }
    Ok(())
}

#[test]
fn long_lines_of_ones_count_up() -> Result<()> {
    for device in fast_devices() {
        for (shape, axis) in [[3, 1025], [1025, 3], [3, 1_000_000], [1_000_000, 3]]
            .into_iter()
            .flat_map(|shape| [(shape, 0), (shape, 1)])
        {
            let expected: Vec<u32> =
                (0..shape[0] * shape[1]).map(|i| 1 + [i / shape[1], i % shape[1]][axis] as u32).collect();
            assert_same(
                &Array::full(&device, shape, 1)?.scan_axis(axis, op!(|a, b| a + b))?.to_vec()?,
                &expected,
                (&device, shape, axis),
            );
        }
    }
    Ok(())
}

#[test]
fn float_scans_are_accurate_and_repeatable() -> Result<()> {
    let values = random(30_011, 37, |rng| rng.f32() * 10f32.powi(rng.i32(-4..5)));
    let exact = scanned(&values.iter().copied().map(f64::from).collect::<Vec<_>>(), Add::add);
    for device in devices().into_iter().chain([Device::select("sanitize:nvidia")?]) {
        let array = Array::from_slice(&device, &values)?;
        let sums = array.cumsum()?.to_vec()?;
        assert!(sums.iter().zip(&exact).all(|(&sum, exact)| (f64::from(sum) / exact - 1.0).abs() < 2e-6), "{device}");
        assert_same(&bits(&array.cumsum()?.to_vec()?), &bits(&sums), &device);
    }
    Ok(())
}

#[test]
fn mistakes_and_faults_are_reported() -> Result<()> {
    for device in devices().into_iter().chain([Device::select("sanitize:nvidia")?]) {
        let array = Array::full(&device, [30_000, 2], 1u32)?;
        let add = op!(|a: u32, b: u32| a + b);
        assert_error(array.scan_axis(2, add.clone()), ErrorKind::InvalidArgument, &["no axis 2"]);
        let single_pass = ScanOptions::new().axis(0).algorithm(ScanAlgorithm::SinglePass);
        let why = if device.info().has_forward_progress() { "last axis" } else { "forward progress" };
        assert_error(array.scan_with(add, single_pass), ErrorKind::Unsupported, &[why]);
        // The tiles after the one that faults must not wait for it for ever.
        let bounded = op!(|a: u32, b: u32| if a < 9000 { a + b } else { panic!("too much") });
        assert_error(array.scan(bounded)?.to_vec(), ErrorKind::Fault, &["too much", file!()]);
        assert_eq!(array.cumsum()?.max()?, Some(60_000));
    }
    Ok(())
}

#[test]
fn floats_drift_no_more_down_columns_than_along_rows() {
    const LEN: usize = 4096;
    for device in fast_devices() {
        // Few columns are cut into chunks, and on the CPU device many are not.
        for columns in [3, 1024, 2050] {
            let ones = Array::full(&device, [LEN, columns], ka::f16::ONE).unwrap();
            let sums = ones.scan_axis(0, op!(|a, b| a + b)).unwrap();
            let last = sums.slice((LEN - 1.., ..)).unwrap().to_vec().unwrap();
            assert_same(&last, &vec![ka::f16::from_f32(4096.0); columns], (&device, columns));

            let worst_error = |shape: [usize; 2], axis: usize| {
                let sums = Array::full(&device, shape, 0.1f32).unwrap().scan_axis(axis, op!(|a, b| a + b)).unwrap();
                let line = sums.slice([0..[LEN, 1][axis], 0..[1, LEN][axis]]).unwrap().to_vec().unwrap();
                let error =
                    |(count, sum): (u32, f32)| (f64::from(sum) / (f64::from(count) * f64::from(0.1f32)) - 1.0).abs();
                (1..).zip(line).map(error).fold(0.0, f64::max)
            };
            let down_columns = worst_error([LEN, columns], 0);
            let along_rows = worst_error([2, LEN], 1);
            assert!(
                down_columns <= along_rows + 2.0 * f64::from(f32::EPSILON),
                "{device}, {columns}: {down_columns:e}"
            );
        }
    }
}

#[test]
fn float_columns_keep_their_order_and_show_the_operator_no_padding() {
    for device in devices() {
        for len in [1, 15, 16, 17, 64, 65, 300] {
            // Each element is an interval, and only neighbours may be joined. Nothing may follow the last.
            let spans: Vec<_> = (0..2 * len).map(|i| ((i / 2) as f32, (i / 2 + 1) as f32)).collect();
            let spans = Array::from_slice(&device, &spans).unwrap();
            let spans = spans.reshape([len, 2]).unwrap();
            for exclusive in [false, true] {
                let end = (len - usize::from(exclusive)) as f32;
                let join = op!(|a: (f32, f32), b: (f32, f32)| {
                    assert!(a.1 == b.0 && b.1 <= end);
                    (a.0, b.1)
                });
                let options = ka::ScanOptions::new().axis(0);
                let options = if exclusive { options.exclusive((-1.0, 0.0)) } else { options };
                let actual = spans.scan_with(join, options).unwrap().to_vec().unwrap();
                let shift = f32::from(exclusive);
                let expected: Vec<_> = (0..2 * len).map(|i| (0.0 - shift, (i / 2 + 1) as f32 - shift)).collect();
                assert_same(&actual, &expected, (&device, len, exclusive));
            }
        }
    }
}
