//! The greatest elements, the element of one rank, and the extrema of lines.

use std::cmp::Reverse;

use ka::prelude::*;
use ka::{ErrorKind, Result};

use super::{bits, lines, random, small_shapes, special_float, token};
use crate::common::{all_poses, assert_error, assert_same, devices, fast_devices, is_sanitizer};

fn check_ranks(device: &Device, keys: &[u32], ranks: &[usize]) -> Result<()> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    order.sort_by_key(|&index| Reverse(keys[index as usize]));
    let falling: Vec<u32> = order.iter().map(|&index| keys[index as usize]).collect();
    let array = Array::from_slice(device, keys)?;
    for &rank in ranks {
        let (values, indices) = array.top_k(rank)?;
        assert_same(&indices.to_vec()?, &order[..rank], (device, keys.len(), rank));
        assert_same(&values.to_vec()?, &falling[..rank], (device, keys.len(), rank));
        if rank < keys.len() {
            assert_eq!(array.nth_smallest(rank)?, falling[keys.len() - 1 - rank], "{device} {} {rank}", keys.len());
        }
    }
    Ok(())
}

#[test]
fn ranks_are_those_of_a_stable_sort() -> Result<()> {
    for device in all_poses() {
        check_ranks(&device, &[], &[0])?;
        check_ranks(&device, &random(300, 110, |rng| rng.u32(..40)), &[0, 1, 150, 299, 300])?;
        // Enough for a sample where devices are small.
        check_ranks(
            &device,
            &random(33_000, 111, |rng| rng.u32(..5000)),
            if is_sanitizer(&device) { &[100] } else { &[100, 16_000] },
        )?;
    }
    Ok(())
}

#[test]
fn a_sample_copes_with_duplicates_order_and_bad_luck() -> Result<()> {
    const LEN: usize = 1 << 18;
    // This knows where the samples are, on large devices and on small, and gives them the greatest keys.
    let is_sampled = |index: usize, stride: usize| {
        (((index / stride) as u32).wrapping_mul(0x9e37_79b1) >> 7) as usize % stride == index % stride
    };
    let misleading =
        (0..LEN).map(|index| u32::from(is_sampled(index, 16) || is_sampled(index, 128)) << 31 | index as u32).collect();
    for device in fast_devices() {
        for keys in [&vec![7; LEN], &(0..LEN as u32).collect(), &misleading] {
            check_ranks(&device, keys, &[3, LEN / 3, LEN - 1])?;
        }
    }
    Ok(())
}

#[test]
fn ranks_take_any_element_and_view() -> Result<()> {
    for device in devices() {
        let mut floats = random(40_000, 112, special_float);
        let table = Array::from_slice(&device, &floats)?.into_shape([200, 200])?;
        floats.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(bits(&table.transpose().top_k(2500)?.0.to_vec()?), bits(&floats[..2500]), "{device}");

        let mut tokens = random(500, 113, token);
        let array = Array::from_slice(&device, &tokens)?;
        tokens.sort();
        assert_eq!(array.reversed().nth_smallest(321)?, tokens[321]);
        assert_error(table.top_k(40_001), ErrorKind::InvalidArgument, &["40001", "40000"]);
        assert_error(array.nth_smallest(500), ErrorKind::InvalidArgument, &["500"]);
    }
    Ok(())
}

#[test]
fn extrema_along_an_axis_pass_over_nan_and_take_the_first_of_equals() -> Result<()> {
    for device in all_poses() {
        let few_shapes = small_shapes().step_by(if is_sanitizer(&device) { 21 } else { 1 });
        for (shape, axis) in
            few_shapes.chain([[3, 700, 2], [2, 3, 900], [70, 3, 40]]).zip([0, 1, 2].into_iter().cycle())
        {
            let values =
                random(
                    shape.iter().product(),
                    114,
                    |rng| if rng.u8(..4) == 0 { f32::NAN } else { f32::from(rng.u8(1..9)) },
                );
            let array = Array::from_slice(&device, &values)?.into_shape(shape)?;
            let lines = lines(shape, &[axis]);
            if lines.iter().any(Vec::is_empty) {
                assert_error(array.min_axis(axis), ErrorKind::InvalidArgument, &["is empty"]);
                assert_error(array.argmax_axis(axis), ErrorKind::InvalidArgument, &["is empty"]);
                continue;
            }
            let extremes = [f32::min as fn(f32, f32) -> f32, f32::max];
            let actual =
                [(array.min_axis(axis)?, array.argmin_axis(axis)?), (array.max_axis(axis)?, array.argmax_axis(axis)?)];
            for (extreme, (extrema, positions)) in extremes.into_iter().zip(actual) {
                let find = |line: &Vec<usize>| {
                    let best = line.iter().map(|&index| values[index]).fold(f32::NAN, extreme);
                    (best.to_string(), line.iter().position(|&index| values[index] == best).unwrap_or(0) as u32)
                };
                let actual: Vec<_> =
                    extrema.zip(&positions).to_vec()?.into_iter().map(|(best, at)| (best.to_string(), at)).collect();
                assert_same(&actual, &lines.iter().map(find).collect::<Vec<_>>(), (&device, shape, axis));
            }
        }
    }
    Ok(())
}
