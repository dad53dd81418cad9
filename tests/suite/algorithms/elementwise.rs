//! Maps, fills, ranges, reversals and copies.

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Result};

use super::{large, lines, random, small_shapes, token};
use crate::common::{all_poses, assert_error, assert_same, devices};

#[test]
fn maps_take_several_sources_and_go_anywhere() -> Result<()> {
    for device in devices() {
        for len in [0, 1, 1023, 1024, 2049] {
            let a = random(len, 1, |rng| rng.i16(..));
            let b = random(len, 2, token);
            let x = Array::from_slice(&device, &a)?;
            let y = Array::from_slice(&device, &b)?;
            let three = x.zip(&y).zip(x.reversed()).map(op!(|((a, b), c)| (a < c).then_some(b)));
            let expected: Vec<_> = (0..len).map(|i| (a[i] < a[len - 1 - i]).then_some(b[i])).collect();
            assert_same(&three.collect()?.to_vec()?, &expected, &device);

            let mut spaced = Array::zeros(&device, 2 * len)?;
            three.collect_into(&mut spaced.view_mut().step(0, 2)?)?;
            spaced.view_mut().step(0, 2)?.zip_map_in_place(&x, op!(|own, a| own.filter(|_| a > 0)))?;
            spaced.map_in_place(op!(|own| own.or(Some(super::Token::End))))?;
            let each = |i: usize| [expected[i].filter(|_| a[i] > 0), None].map(|own| own.or(Some(super::Token::End)));
            assert_same(&spaced.to_vec()?, &(0..len).flat_map(each).collect::<Vec<_>>(), &device);
        }
        let a = Array::<u32>::zeros(&device, 3)?;
        let mut b = Array::<u32>::zeros(&device, 4)?;
        assert_error(b.zip_map_in_place(&a, op!(|a, b| a + b)), ErrorKind::InvalidArgument, &["[4]", "[3]"]);
    }
    Ok(())
}

#[test]
fn ranges_are_sources() -> Result<()> {
    for device in devices() {
        assert_same(&Lazy::range(&device, -128i8..127)?.to_vec()?, &(-128..127).collect::<Vec<_>>(), &device);
        assert_eq!(Lazy::range(&device, 1u32..1001)?.sum()?, 500_500);
        assert_same(&Lazy::range(&device, 0..=u8::MAX)?.to_vec()?, &(0..=u8::MAX).collect::<Vec<_>>(), &device);
        assert_error(Lazy::range(&device, 3u32..), ka::ErrorKind::InvalidArgument, &["both ends"]);
        assert_eq!(Lazy::range(&device, 3usize..6)?.reversed().enumerate().to_vec()?, [(0, 5), (1, 4), (2, 3)]);
        let start = 5;
        let end = 2;
        assert_eq!(Lazy::range(&device, start..end)?.max()?, None::<i32>);
        assert_error(Lazy::range(&device, 0..u64::MAX), ErrorKind::InvalidArgument, &["overflows"]);
    }
    Ok(())
}

#[test]
fn reversal_is_flat_at_every_small_shape() -> Result<()> {
    for device in devices() {
        for shape in small_shapes().chain([[7, 11, 29]]) {
            let mut values = random(shape.iter().product(), 3, token);
            let mut array = Array::from_slice(&device, &values)?.into_shape(shape)?;
            values.reverse();
            assert_same(&array.reversed().to_vec()?, &values, (&device, shape));
            array.reverse()?;
            assert_same(&array.to_vec()?, &values, (&device, shape));
        }
    }
    Ok(())
}

#[test]
fn copies_that_transpose_match_at_tile_edges() -> Result<()> {
    for device in all_poses() {
        for shape in [[1, 16, 17], [2, 65, 63], [1, 128, 33]] {
            let values = random(shape.iter().product(), 4, |rng| rng.bool().then(|| rng.u8(..)));
            let array = Array::from_slice(&device, &values)?.into_shape(shape)?;
            let expected: Vec<_> = lines(shape, &[1]).concat().into_iter().map(|index| values[index]).collect();
            assert_same(&array.permute([0, 2, 1])?.to_vec()?, &expected, (&device, shape));

            let mut out = Array::zeros(&device, [shape[0], shape[2], shape[1]])?;
            array.map(op!(|x| x.map(f32::from))).collect_into(&mut out.view_mut().permute([0, 2, 1])?)?;
            assert_same(
                &out.to_vec()?,
                &expected.iter().map(|x| x.map(f32::from)).collect::<Vec<_>>(),
                (&device, shape),
            );
        }
        let values = random(20 * 17, 5, large);
        let array = Array::from_slice(&device, &values)?.into_shape([20, 17])?;
        let expected: Vec<_> = lines([1, 20, 17], &[1]).concat().into_iter().map(|index| values[index]).collect();
        assert_same(
            &array.transpose().reshape([2, 170])?.slice((.., 1..))?.to_vec()?,
            &[&expected[1..170], &expected[171..]].concat(),
            &device,
        );
    }
    Ok(())
}
