//! Views against ndarray, element layouts and transfers.

use fastrand::Rng;
use ka::ErrorKind::InvalidArgument;
use ka::Result;
use ka::prelude::*;
use ndarray::{Array3, Axis, Slice};

use crate::common::{all_poses, assert_error, assert_same, devices};

#[kernel]
fn copy<T: DeviceType>(#[constant] from: &[T], to: &mut [T]) {
    to[global_index()] = from[global_index()];
}

#[kernel]
fn add_grid(from: &NdSlice<u32, 3>, to: &mut NdSlice<u32, 3>) {
    to[global_position()] += from[global_position()];
}

/// Applies one random step to a view, and to the indices that ndarray says it reaches.
fn step<'a>(rng: &mut Rng, view: ViewMut<'a, u32, 3>, model: &mut Array3<u32>) -> Result<ViewMut<'a, u32, 3>> {
    let axis = rng.usize(..3);
    let shape = view.shape();
    match rng.u32(..8) {
        0 => {
            let ranges = shape.map(|extent| rng.usize(..=extent / 4)..extent - rng.usize(..=extent / 4));
            model.slice_each_axis_inplace(|axis| ranges[axis.axis.0].clone().into());
            view.slice_mut(ranges)
        }
        1 => {
            let step = rng.usize(1..4);
            model.slice_axis_inplace(Axis(axis), Slice::new(0, None, step as isize));
            view.step(axis, step)
        }
        2 => {
            model.invert_axis(Axis(axis));
            view.flip(axis)
        }
        3 => {
            model.reverse_axes();
            Ok(view.transpose())
        }
        4 => {
            let mut axes = [0, 1, 2];
            rng.shuffle(&mut axes);
            *model = model.clone().permuted_axes(axes);
            view.permute(axes)
        }
        5 => {
            let middle = rng.usize(..=shape[axis]);
            let second = rng.bool();
            model.slice_axis_inplace(Axis(axis), if second { Slice::from(middle..) } else { Slice::from(..middle) });
            view.split_at_mut(axis, middle).map(|halves| if second { halves.1 } else { halves.0 })
        }
        _ => {
            let mut factor = |of: usize| {
                rng.choice((1..=of).filter(|&factor| of.is_multiple_of(factor)).collect::<Vec<_>>()).unwrap_or(1)
            };
            let first = factor(view.len());
            let second = factor(view.len() / first);
            let shape = [first, second, view.len() / first / second];
            *model = model.to_shape(shape).unwrap().into_owned();
            view.reshape(shape)
        }
    }
}

#[test]
fn random_chains_of_views_agree_with_ndarray() -> Result<()> {
    let numbers: Vec<u32> = (0..6 * 8 * 12).collect();
    for device in devices() {
        for seed in 0..60 {
            let mut rng = Rng::with_seed(seed);
            let mut array = Array::from_slice(&device, &numbers)?.into_shape([6, 8, 12])?;
            let mut model = Array3::from_shape_vec([6, 8, 12], numbers.clone()).unwrap();
            let mut view =
                (0..rng.usize(1..7)).try_fold(array.view_mut(), |view, _| step(&mut rng, view, &mut model))?;
            let reached: Vec<u32> = model.iter().copied().collect();
            let [a, b, c] = view.shape();

            let mut flat = Array::zeros(&device, view.len())?;
            copy(&view.view().reshape(view.len())?, &mut flat).launch(view.len())?;
            assert_same(&flat.to_vec()?, &reached, (&device, seed));
            let repeated: Vec<u32> = model.broadcast([2, a, b, c]).unwrap().iter().copied().collect();
            assert_same(&view.broadcast([2, a, b, c])?.to_vec()?, &repeated, (&device, seed));

            view.copy_from_slice(&reached.iter().map(|index| index + 1000).collect::<Vec<_>>())?;
            add_grid(&Array::full(&device, 1, 5)?.broadcast([a, b, c])?, &mut view).launch([a, b, c])?;
            let expected: Vec<u32> =
                numbers.iter().map(|index| if reached.contains(index) { index + 1005 } else { *index }).collect();
            assert_same(&array.to_vec()?, &expected, (&device, seed));
        }
    }
    Ok(())
}

#[test]
fn bad_views_are_errors_that_give_the_values() -> Result<()> {
    let mut a = Array::<u8, 2>::zeros(&devices()[0], [2, 3])?;
    assert_error(a.slice((.., 1..=3)), InvalidArgument, &["1..=3", "axis 1", "[2, 3]"]);
    assert_error(a.slice((3.., ..)), InvalidArgument, &["3..2"]);
    assert_error(a.reshape([4, 2]), InvalidArgument, &["[2, 3]", "[4, 2]"]);
    assert_error(a.reshape([1 << 63, 2, 3]), InvalidArgument, &["overflows"]);
    assert_error(a.flip(2), InvalidArgument, &["axis 2"]);
    assert_error(a.step(0, 0), InvalidArgument, &["step"]);
    assert_error(a.permute([1, 1]), InvalidArgument, &["[1, 1]"]);
    assert_error(a.broadcast([2, 4]), InvalidArgument, &["[2, 3]", "[2, 4]"]);
    assert_error(a.zip(a.transpose()).collect(), InvalidArgument, &["[2, 3]", "[3, 2]"]);
    assert_error(a.split_at_mut(1, 4), InvalidArgument, &["at 4"]);
    assert_error(a.copy_from_slice(&[1]), InvalidArgument, &["1 elements", "6"]);
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Mixed(u8, u64, u16);

#[test]
fn small_empty_and_padded_elements_keep_their_neighbours() -> Result<()> {
    for device in all_poses() {
        let mut bytes = Array::full(&device, 8, 0xAAu8)?;
        bytes.slice_mut(1..4)?.copy_from_slice(&[1; 3])?;
        let (low, mut high) = bytes.split_at_mut(0, 6)?;
        low.slice(..2)?.map(op!(|byte| byte / 2)).collect_into(&mut high)?;
        assert_eq!(bytes.to_vec()?, [0xAA, 1, 1, 1, 0xAA, 0xAA, 0x55, 0]);

        let mut empty = Array::<f32, 2>::full(&device, [4, 0], 1.0)?;
        empty.sort()?;
        assert_eq!((empty.transpose().collect()?.to_vec()?, empty.sum()?), (vec![], 0.0));
        assert_eq!(Array::full(&device, 2, ())?.to_vec()?, [(); 2]);
        assert_eq!(
            Array::from_slice(&device, &[([1f32, 2.0, 3.0], 4f32), ([5.0; 3], 8.0)])?
                .map(op!(|record| record.1))
                .to_vec()?,
            [4.0, 8.0]
        );

        let mixed = Array::from_slice(&device, &[Mixed(1, 2 << 40, 3), Mixed(4, 5, 6)])?;
        assert_eq!(mixed.flip(0)?.to_vec()?, [Mixed(4, 5, 6), Mixed(1, 2 << 40, 3)]);
        assert_eq!(mixed.map(op!(|m| Some(u16::from(m.0) + m.2))).to_vec()?, [Some(4), Some(10)]);
    }
    Ok(())
}

#[test]
fn transfers_longer_than_the_staging_memory_arrive_whole() -> Result<()> {
    let values: Vec<[u32; 3]> = (0..1_000_003).map(|i| [i, !i, i / 3]).collect();
    devices().iter().try_for_each(|device| {
        Array::from_slice(device, &values)?.to_vec().map(|back| assert_same(&back, &values, device))
    })
}

#[test]
fn downloads_go_to_slices_of_the_same_length() -> Result<()> {
    let (plain, tagged): (Vec<u32>, Vec<_>) =
        (0..700_001u32).map(|i| (i.wrapping_mul(0x9e37_79b1), (i % 3 > 0).then_some(i))).unzip();
    for device in devices() {
        let array = Array::from_slice(&device, &plain)?;
        let mut words = vec![0; 700_000];
        let mut options = vec![None; 1000];
        array.slice(1..)?.copy_to_slice(&mut words)?;
        Array::from_slice(&device, &tagged[..1000])?.copy_to_slice(&mut options)?;
        assert!(words == plain[1..] && options == tagged[..1000], "{device}");
        assert_eq!(array.slice(..2)?.max()?, Some(plain[1]));
        assert_error(array.copy_to_slice(&mut words), ka::ErrorKind::InvalidArgument, &["700001", "700000"]);
    }
    Ok(())
}
