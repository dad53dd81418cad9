//! Binary searches.

use ka::prelude::*;
use ka::{Lazy, Result};

use super::{large, random, special_float, token};
use crate::common::{all_poses, assert_same, devices, offers};

fn counts<T, U>(sorted: &[T], needles: &[U], is_before: impl Fn(&T, &U) -> bool) -> Vec<u32> {
    needles.iter().map(|needle| sorted.partition_point(|element| is_before(element, needle)) as u32).collect()
}

#[test]
fn bounds_match_partition_point() -> Result<()> {
    let needles = random(700, 50, token);
    for device in all_poses() {
        let wanted = Array::from_slice(&device, &needles)?.into_shape([7, 100])?;
        for len in [0, 1, 2, 3, 255, 256, 1000] {
            let mut tokens = random(len, 51, token);
            tokens.sort();
            let sorted = Array::from_slice(&device, &tokens)?;
            assert_same(
                &sorted.lower_bound(&wanted)?.to_vec()?,
                &counts(&tokens, &needles, |a, b| a < b),
                (&device, len),
            );
            assert_same(
                &sorted.upper_bound(&wanted)?.to_vec()?,
                &counts(&tokens, &needles, |a, b| a <= b),
                (&device, len),
            );
        }
    }
    Ok(())
}

#[test]
fn floats_are_found_where_they_sort() -> Result<()> {
    let mut floats = random(900, 52, special_float);
    let needles = random(300, 53, special_float);
    floats.sort_by(f32::total_cmp);
    for device in devices() {
        let found = Array::from_slice(&device, &floats)?.lower_bound(&Array::from_slice(&device, &needles)?)?;
        assert_same(&found.to_vec()?, &counts(&floats, &needles, |a, b| a.total_cmp(b).is_lt()), &device);
    }
    Ok(())
}

#[test]
fn searches_take_keys_comparators_views_and_nothing() -> Result<()> {
    let mut values = random(300, 54, large);
    let keys = (0..52).collect::<Vec<u32>>();
    values.sort_by_key(|value| value.key);
    for device in devices() {
        let sorted = Array::from_slice(&device, &values)?;
        let needles = Lazy::range(&device, 0..52)?;
        assert_same(
            &sorted.lower_bound_by_key(&needles, op!(|x| x.key))?.to_vec()?,
            &counts(&values, &keys, |x, &key| x.key < key),
            &device,
        );
        let falling: Vec<_> = values.iter().rev().collect();
        let found = sorted.flip(0)?.upper_bound_by(&needles, op!(|x, key| key.cmp(&x.key)))?;
        assert_same(&found.to_vec()?, &counts(&falling, &keys, |x, &key| x.key >= key), &device);

        let few = Array::from_slice(&device, &[1, 2, 2, 5])?;
        let needles = Array::from_slice(&device, &[3, -1, 2])?;
        assert_eq!(few.slice(..0)?.lower_bound(&needles)?.to_vec()?, [0, 0, 0]);
        assert_eq!(
            (few.lower_bound(&needles)?.to_vec()?, few.upper_bound(&needles)?.to_vec()?),
            (vec![3, 0, 1], vec![3, 0, 3])
        );
        assert_eq!(few.upper_bound(&needles.slice(..0)?)?.len(), 0);
        if offers(&device, "64-bit integers", device.info().has_int64()) {
            let far = Array::full(&device, 1, 5u64 << 32)?;
            let mut out = Array::<u64>::zeros(&device, 1)?;
            Lazy::range(&device, 3..1u64 << 40)?.lower_bound_into(&far, &mut out)?;
            assert_eq!(out.to_vec()?, [(5 << 32) - 3]);
        }
    }
    Ok(())
}
