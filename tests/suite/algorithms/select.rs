//! Filters.

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Result};

use super::scan::algorithms;
use super::{Token, around, large, optional_flags, random, small_shapes, token};
use crate::common::{all_poses, assert_error, assert_same, devices, offers};

#[test]
fn filter_is_stable_at_every_tile_edge_and_density() -> Result<()> {
    for device in all_poses() {
        for (len, limit) in
            around(&[1024, 2048, 4096, 8192, 16_384]).into_iter().zip([500, 0, 1000, 20].into_iter().cycle())
        {
            let values = random(len, 40, |rng| rng.u32(..));
            let expected: Vec<u32> = values.iter().copied().filter(|x| x % 1000 < limit).collect();
            for algorithm in algorithms(&device) {
                let kept = Array::from_slice(&device, &values)?.filter_with(op!(|x| x % 1000 < limit), algorithm)?;
                assert_same(&kept.to_vec()?, &expected, (&device, len, algorithm));
            }
        }
    }
    Ok(())
}

#[test]
fn optional_elements_in_find_all() -> Result<()> {
    let flags = optional_flags();
    let expected: Vec<u32> = (0..).zip(&flags).filter(|(_, flag)| flag.is_some()).map(|(index, _)| index).collect();
    for device in devices().into_iter().chain([Device::select("sanitize:nvidia")?, Device::select("sanitize:minimal")?])
    {
        let array = Array::from_slice(&device, &flags)?.into_shape([300, 1000])?;
        assert_same(&array.find_all(op!(|flag| flag.is_some()))?.to_vec()?, &expected, &device);
    }
    Ok(())
}

#[test]
fn filters_take_any_element_and_view() -> Result<()> {
    for device in devices() {
        for shape in small_shapes().chain([[9, 31, 17]]) {
            let array = Array::from_slice(&device, &random(shape.iter().product(), 41, token))?.into_shape(shape)?;
            let tokens = array.transpose().to_vec()?.into_iter();
            let expected: Vec<_> = tokens.clone().filter(|&token| token > Token::Number(0)).collect();
            assert_same(
                &array.transpose().filter(op!(|token| token > Token::Number(0)))?.to_vec()?,
                &expected,
                (&device, shape),
            );
            let numbers =
                array.transpose().filter_map(op!(|token| if let Token::Number(n) = token { Some(n) } else { None }))?;
            let expected: Vec<_> =
                tokens.filter_map(|token| if let Token::Number(n) = token { Some(n) } else { None }).collect();
            assert_same(&numbers.to_vec()?, &expected, (&device, shape));
        }
        let mut values = random(900, 42, large);
        let kept = Array::from_slice(&device, &values)?.filter(op!(|value| value.key < 20))?;
        values.retain(|value| value.key < 20);
        assert_same(&kept.to_vec()?, &values, &device);
    }
    Ok(())
}

#[test]
fn indices_that_do_not_fit_name_the_wide_form() -> Result<()> {
    for device in devices() {
        let huge = Lazy::range(&device, 0..1u64 << 32)?;
        let one = Array::from_slice(&device, &[0u64])?;
        assert_error(huge.find_all(op!(|i| i == 0)), ErrorKind::InvalidArgument, &["4294967296", "find_all_u64"]);
        assert_error(huge.argsort(), ErrorKind::InvalidArgument, &["argsort_into", "u64"]);
        assert_error(huge.upper_bound(&one), ErrorKind::InvalidArgument, &["upper_bound_into", "u64"]);
        if offers(&device, "64-bit integers", device.info().has_int64()) {
            assert_eq!(Lazy::range(&device, 0..9)?.find_all_u64(op!(|i: i32| i % 4 == 0))?.to_vec()?, [0, 4, 8]);
        }
    }
    let narrow = Array::full(&Device::select("sanitize:only-32-bit")?, 1, 1u8)?;
    assert_error(narrow.broadcast(1 << 32)?.sum(), ErrorKind::Unsupported, &["64-bit integers"]);
    Ok(())
}

#[test]
fn a_fault_in_the_test_is_reported() -> Result<()> {
    for device in devices().into_iter().chain([Device::select("sanitize:nvidia")?]) {
        let numbers = Lazy::range(&device, -10_000..30_000)?;
        assert_error(numbers.filter(op!(|x: i32| 100 / x > 0)), ErrorKind::Fault, &["divide by zero", file!()]);
        assert_eq!(numbers.filter(op!(|x| x > 29_997))?.to_vec()?, [29_998, 29_999]);
    }
    Ok(())
}
