//! Reductions, whole and along axes.

use std::ops::Add;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, ReduceShape, Result};

use super::{Affine, affine, around, join, large, lines, optional_flags, random, small_shapes, special_float, token};
use crate::common::{all_poses, assert_error, assert_same, devices, devices_with};

const SHAPES: [ReduceShape; 5] = [
    ReduceShape::ByThread,
    ReduceShape::ShortRows,
    ReduceShape::ByGroup,
    ReduceShape::TiledStrided,
    ReduceShape::MultiGroup,
];

fn folded<T: Copy>(values: &[T], shape: [usize; 3], axes: &[usize], init: T, op: impl Fn(T, T) -> T) -> Vec<T> {
    lines(shape, axes).iter().map(|line| line.iter().map(|&index| values[index]).fold(init, &op)).collect()
}

#[test]
fn integers_wrap_like_the_host_at_every_tile_edge() -> Result<()> {
    for device in all_poses() {
        for len in around(&[128, 2048, 4096, 8192, 16_384, 32_768]) {
            let values = random(len, 10, |rng| rng.i32(..) | 1);
            let array = Array::from_slice(&device, &values)?;
            assert_eq!(array.sum()?, values.iter().fold(0i32, |a, &b| a.wrapping_add(b)), "{device} {len}");
            let product = values.iter().fold(1u8, |a, &b| a.wrapping_mul(b as u8));
            assert_eq!(array.map(op!(|x| x as u8)).product()?, product, "{device} {len}");
        }
        let widest = Array::from_slice(&device, &[u128::MAX, 3, 1 << 127])?;
        assert_eq!((widest.sum()?, widest.product()?), (2 + (1 << 127), 1 << 127), "{device}");
    }
    Ok(())
}

#[test]
fn float_sums_are_accurate_and_repeatable() -> Result<()> {
    let values = random(100_003, 11, |rng| rng.f32() * 10f32.powi(rng.i32(-4..5)));
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    for device in devices() {
        let array = Array::from_slice(&device, &values)?;
        let sum = array.sum()?;
        assert!((f64::from(sum) / exact - 1.0).abs() < 1e-6);
        (0..5).try_for_each(|_| array.sum().map(|again| assert_eq!(again.to_bits(), sum.to_bits())))?;
    }
    Ok(())
}

#[test]
fn an_operator_gets_its_operands_in_order_and_no_padding() -> Result<()> {
    for device in all_poses() {
        for len in around(&[8, 256, 1024, 2048, 8192, 16_384]) {
            let ranges = Lazy::range(&device, 7..7 + len as u32)?.map(op!(|i| (i, i + 1)));
            assert_eq!(ranges.reduce_from((0, 7), op!(|a, b| join(a, b)))?, (0, 7 + len as u32), "{device}");
        }
        let maps = random(100_003, 12, affine);
        assert_eq!(Some(Array::from_slice(&device, &maps)?.sum()?), maps.into_iter().reduce(Add::add), "{device}");
    }
    Ok(())
}

#[test]
fn init_counts_once_and_nothing_is_ordinary_input() -> Result<()> {
    for device in devices() {
        let ones = Array::full(&device, 20_000, 1u32)?;
        assert_eq!(ones.reduce_from(7, op!(|a, b| a + b))?, 20_007);
        let none = ones.slice(..0)?;
        let mut out = Array::zeros(&device, 1)?;
        assert_eq!((none.sum()?, none.product()?, none.count(op!(|x| x > 0))?), (0, 1, 0));
        assert_eq!((none.any(op!(|x| x > 0))?, none.all(op!(|x| x > 1))?), (false, true));
        assert_eq!((none.min()?, none.argmax()?, none.reduce(op!(|a, b| a + b))?), (None, None, None));
        none.reduce_into(9, op!(|a, b| a + b), &mut out)?;
        assert_eq!((none.reduce_from(9, op!(|a, b| a + b))?, out.to_vec()?), (9, vec![9]));
        assert_eq!(Array::full(&device, [70_000, 2], 1)?.sum_axis(1)?.to_vec()?, vec![2; 70_000]);
    }
    Ok(())
}

#[test]
fn every_set_of_axes_of_every_small_shape() -> Result<()> {
    for device in devices() {
        for shape in small_shapes() {
            let maps = random(shape.iter().product(), 13, affine);
            let array = Array::from_slice(&device, &maps)?.into_shape(shape)?;
            for axes in [&[][..], &[0], &[1], &[2], &[1, 0], &[0, 2, 0], &[1, 2], &[0, 1, 2]] {
                let reduced = array.reduce_axis(axes, Affine(3, 5), op!(|a, b| a + b))?;
                assert_eq!(
                    reduced.shape(),
                    std::array::from_fn(|axis| if axes.contains(&axis) { 1 } else { shape[axis] })
                );
                assert_same(
                    &reduced.to_vec()?,
                    &folded(&maps, shape, axes, Affine(3, 5), Add::add),
                    (&device, shape, axes),
                );
            }
        }
        let empty = Array::<f32, 2>::zeros(&device, [0, 3])?;
        assert_eq!((empty.sum_axis(0)?.to_vec()?, empty.sum_axis(1)?.to_vec()?), (vec![0.0; 3], vec![]));
    }
    Ok(())
}

#[test]
fn the_chosen_launch_shape_is_right_on_both_sides_of_each_threshold() -> Result<()> {
    let shapes = [[300, 17, 1], [9, 512, 1], [3, 4099, 1], [2, 20_000, 1], [1, 5001, 3], [2, 257, 33], [5, 16, 40]];
    for device in all_poses() {
        for shape in shapes {
            let maps = random(shape.iter().product(), 14, affine);
            let array = Array::from_slice(&device, &maps)?.into_shape(shape)?;
            let reduced = array.reduce_axis(1, Affine(3, 5), op!(|a, b| a + b))?;
            assert_same(&reduced.to_vec()?, &folded(&maps, shape, &[1], Affine(3, 5), Add::add), (&device, shape));
            let numbers: Vec<u32> = maps.iter().map(|map| map.1).collect();
            let sums = array.map(op!(|map| map.1)).collect()?.sum_axis(1)?;
            assert_same(&sums.to_vec()?, &folded(&numbers, shape, &[1], 0, u32::wrapping_add), (&device, shape));
        }
    }
    Ok(())
}

#[test]
fn views_are_reduced_in_their_own_order() -> Result<()> {
    for device in devices() {
        let array = Array::from_slice(&device, &random(6 * 40 * 35, 15, affine))?.into_shape([6, 40, 35])?;
        for view in [
            array.transpose(),
            array.permute([1, 0, 2])?.flip(2)?,
            array.slice((..1, .., 1..))?.broadcast([3, 40, 34])?,
        ] {
            let maps = view.to_vec()?;
            let shape = view.shape();
            for axes in [&[0][..], &[0, 2], &[0, 1, 2]] {
                let mut out = Array::zeros(&device, view.sum_axis(axes)?.transpose().shape())?;
                view.reduce_axis_into(axes, Affine(3, 5), op!(|a, b| a + b), &mut out.view_mut().transpose())?;
                assert_same(
                    &out.transpose().to_vec()?,
                    &folded(&maps, shape, axes, Affine(3, 5), Add::add),
                    (&device, shape, axes),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn count_and_reduce_take_a_flattened_strided_view() -> Result<()> {
    let values = random(90 * 70, 16, |rng| rng.u32(..1000));
    let inside: Vec<u32> = (0..90 * 70).filter(|i| i / 70 % 2 == 0 && i % 70 >= 3).map(|i| values[i]).collect();
    for device in all_poses() {
        let array = Array::from_slice(&device, &values)?.into_shape([90, 70])?;
        let flat = array.slice((.., 3..))?.step(0, 2)?.reshape(45 * 67)?;
        assert_eq!(flat.count(op!(|x| x % 3 == 0))?, inside.iter().filter(|&x| x % 3 == 0).count());
        assert_eq!(flat.reduce(op!(|a, b| a + b))?, Some(inside.iter().sum()));
    }
    Ok(())
}

fn optional_elements_along_each_axis(shape: ReduceShape) -> Result<()> {
    let flags = optional_flags();
    let codes: Vec<u8> = flags.iter().map(|flag| flag.map_or(0, |set| 1 + u8::from(set))).collect();
    for device in devices() {
        let array = Array::from_slice(&device, &flags)?.into_shape([1, 300, 1000])?;
        for axis in [1, 2] {
            let mapped = array.map(op!(|flag| flag.map_or(0, |set| 1 + u8::from(set))));
            let greatest = mapped.reduce_axis_with(axis, 0, op!(|a, b| a.max(b)), shape)?;
            assert_same(&greatest.to_vec()?, &folded(&codes, [1, 300, 1000], &[axis], 0, u8::max), (&device, axis));
        }
    }
    Ok(())
}

macro_rules! by_name {
    ($($name:ident $shape:ident)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            optional_elements_along_each_axis(ReduceShape::$shape)
        }
    )*};
}

by_name! {
    optional_elements_by_thread ByThread
    optional_elements_in_short_rows ShortRows
    optional_elements_by_group ByGroup
    optional_elements_tiled_strided TiledStrided
    optional_elements_multi_group MultiGroup
}

#[test]
fn optional_elements_in_a_whole_reduction_and_in_any_and_all() -> Result<()> {
    for device in all_poses() {
        let mut array = Array::from_slice(&device, &optional_flags())?.into_shape([300, 1000])?;
        assert_eq!(
            array.map(op!(|flag| flag.map_or(0, |set| 1 + u8::from(set)))).reduce(op!(|a, b| a.max(b)))?,
            Some(2)
        );
        assert!(array.any(op!(|flag| flag.is_none()))? && !array.all(op!(|flag| flag.is_none()))?);
        let mut corner = array.slice_mut((..9, ..))?;
        corner.fill(Some(false))?;
        assert!(!corner.any(op!(|flag| flag.is_none()))? && corner.all(op!(|flag| flag == Some(false)))?);
        corner.view_mut().slice_mut((8.., 999..))?.fill(None)?;
        assert!(corner.any(op!(|flag| flag.is_none()))?, "{device}");
    }
    Ok(())
}

#[test]
fn every_forced_shape_keeps_the_order() -> Result<()> {
    for device in all_poses() {
        let ranges =
            Array::from_slice(&device, &(1..=2100).map(|i| (i, i + 1)).collect::<Vec<_>>())?.into_shape([2100, 1])?;
        for shape in SHAPES {
            let joined = ranges.broadcast([2, 2100, 3])?.reduce_axis_with(1, (0, 1), op!(|a, b| join(a, b)), shape)?;
            assert_same(&joined.to_vec()?, &[(0, 2101); 6], (&device, shape));
        }
    }
    Ok(())
}

#[test]
fn any_stops_once_it_knows() -> Result<()> {
    for device in devices_with("64-bit integers", |device| device.info().has_int64()) {
        // Visiting them all would take hours.
        assert!(Lazy::range(&device, 0..1u64 << 50)?.any(op!(|i| i % 1000 == 999))?);
    }
    Ok(())
}

#[test]
fn extrema_pass_over_nan_and_take_the_first_index() -> Result<()> {
    let mut floats = random(5000, 17, |rng| rng.f32());
    (floats[7], floats[0], floats[40], floats[4100], floats[99], floats[3000]) =
        (f32::NAN, -f32::NAN, -1.0, -1.0, 2.0, 2.0);
    let tokens = random(4500, 18, token);
    for device in all_poses() {
        let array = Array::from_slice(&device, &floats)?;
        assert_eq!(
            (array.argmin()?, array.argmax()?, array.min()?, array.max()?),
            (Some(40), Some(99), Some(-1.0), Some(2.0))
        );
        let nans = Array::full(&device, 70, f32::NAN)?;
        assert!(nans.min()?.is_some_and(f32::is_nan) && nans.argmax()? == Some(0));
    }
    for device in devices() {
        let array = Array::from_slice(&device, &tokens)?;
        let greatest = tokens.iter().copied().max();
        assert_eq!((array.min()?, array.max()?), (tokens.iter().copied().min(), greatest));
        assert_eq!(array.argmax()?, tokens.iter().position(|&token| Some(token) == greatest));
        let floats: Vec<f32> = random(3000, 19, special_float).into_iter().filter(|x| !x.is_infinite()).collect();
        let least = floats.iter().copied().reduce(f32::min);
        assert_eq!(Array::from_slice(&device, &floats)?.min()?, least);
    }
    Ok(())
}

#[test]
fn large_elements_reduce_by_thread_only() -> Result<()> {
    let values = random(2 * 1100, 20, large);
    for device in devices().into_iter().chain([Device::select("sanitize:minimal")?]) {
        let array = Array::from_slice(&device, &values)?.into_shape([1, 1100, 2])?;
        assert_eq!(array.reduce(op!(|a, b| a + b))?, values.iter().copied().reduce(Add::add));
        assert_same(
            &array.reduce_axis(1, values[5], op!(|a, b| a + b))?.to_vec()?,
            &folded(&values, [1, 1100, 2], &[1], values[5], Add::add),
            &device,
        );
        assert_error(
            array.reduce_axis_with(1, values[5], op!(|a, b| a + b), ReduceShape::ByGroup),
            ErrorKind::Unsupported,
            &["ByThread", "76"],
        );
    }
    Ok(())
}

#[test]
fn mistakes_and_faults_are_reported() -> Result<()> {
    for device in devices() {
        let array = Array::full(&device, [50, 300], 1u32)?;
        let mut out = Array::zeros(&device, [50, 2])?;
        assert_error(array.sum_axis([0, 2]), ErrorKind::InvalidArgument, &["no axis 2", "[50, 300]"]);
        assert_error(array.sum_axis_into(1, &mut out), ErrorKind::InvalidArgument, &["[50, 2]", "[50, 1]"]);
        assert_error(
            array.slice((..0, ..))?.zip(&array).count(op!(|(a, b)| a == b)),
            ErrorKind::InvalidArgument,
            &["zip"],
        );
        let bounded = op!(|a: u32, b: u32| if a < 4000 { a + b } else { panic!("too much") });
        assert_error(array.reduce(bounded), ErrorKind::Fault, &["too much", file!()]);
        assert_error(array.any(op!(|x| 1 / (x - 1) == 0)), ErrorKind::Fault, &["divide by zero"]);
        assert_eq!(array.sum()?, 15_000);
    }
    Ok(())
}
