//! Merging, gathering and joining arrays.

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Result};

use super::{Large, around, large, random, token};
use crate::common::{all_poses, assert_error, assert_same, devices};

#[test]
fn a_merge_is_stable_at_every_tile_edge() -> Result<()> {
    for device in all_poses() {
        for (len, tenths) in around(&[1152, 3840, 7680]).into_iter().zip([5, 0, 10, 1].into_iter().cycle()) {
            // The low bits tell equal keys apart.
            let mut keys = random(len, 100, |rng| rng.u32(..));
            let (left, right) = keys.split_at_mut(len * tenths / 10);
            let [left, right] = [left, right].map(|side| {
                side.sort_by_key(|key| key >> 27);
                Array::from_slice(&device, side)
            });
            let merged = left?.merge_by(&right?, op!(|a, b| (a >> 27).cmp(&(b >> 27))))?;
            keys.sort_by_key(|key| key >> 27);
            assert_same(&merged.to_vec()?, &keys, (&device, len));
        }
    }
    Ok(())
}

#[test]
fn merges_take_any_element_and_view() -> Result<()> {
    for device in devices() {
        let mut tokens = random(900, 101, token);
        tokens[..400].sort();
        tokens[400..].sort_by(|a, b| b.cmp(a));
        let array = Array::from_slice(&device, &tokens)?;
        tokens.sort();
        assert_same(&array.slice(..400)?.merge(&array.slice(400..)?.reversed())?.to_vec()?, &tokens, &device);

        let mut values = random(700, 102, large);
        values.chunks_mut(400).for_each(|side| side.sort_by_key(|value| value.key));
        let array = Array::from_slice(&device, &values)?;
        let merged = array.slice(..400)?.merge_by(&array.slice(400..)?, op!(|a: Large, b: Large| a.key.cmp(&b.key)))?;
        values.sort_by_key(|value| value.key);
        assert_same(&merged.to_vec()?, &values, &device);
    }
    Ok(())
}

#[test]
fn any_pair_out_of_order_is_a_fault() -> Result<()> {
    for device in devices() {
        let sorted = Lazy::range(&device, 0..6000u32)?;
        for swapped in [0, 575, 576, 1407, 1408, 1919, 1920, 5998] {
            let unsorted = sorted.map(op!(|i| if i == swapped { i + 2 } else { i }));
            for (left, right) in [(&sorted, &unsorted), (&unsorted, &sorted)] {
                assert_error(left.merge(right)?.to_vec(), ErrorKind::Fault, &["`merge` needs sorted inputs"]);
            }
        }
        let scrambled = Array::from_slice(&device, &random(9000, 103, |rng| rng.u32(..)))?;
        assert_error(scrambled.merge(&scrambled)?.to_vec(), ErrorKind::Fault, &["sorted inputs"]);
    }
    Ok(())
}

#[test]
fn gather_picks_lazily_and_names_a_bad_index() -> Result<()> {
    for device in all_poses() {
        let table = Array::from_slice(&device, &random(35, 104, token))?.into_shape([5, 7])?;
        let tokens = table.transpose().to_vec()?;
        let indices = random(600, 105, |rng| rng.u32(..35));
        let on_device = Array::from_slice(&device, &indices)?.into_shape([20, 30])?;
        let picked = table.transpose().gather(&on_device);
        assert_eq!(picked.shape(), [20, 30]);
        assert_same(
            &picked.to_vec()?,
            &indices.iter().map(|&index| tokens[index as usize]).collect::<Vec<_>>(),
            &device,
        );
        assert_error(table.gather(&Array::from_slice(&device, &[3, 77])?).to_vec(), ErrorKind::Fault, &["77", "35"]);
        assert_eq!(table.slice((..0, ..))?.gather(&Array::<u32>::zeros(&device, 0)?).to_vec()?, []);
    }
    Ok(())
}

#[test]
fn concat_joins_along_the_first_axis() -> Result<()> {
    for device in devices() {
        let values = random(12, 106, large);
        let table = Array::from_slice(&device, &values)?.into_shape([4, 3])?;
        let joined = Array::concat([table.flip(0)?, table.slice((..0, ..))?, table.slice((1..3, ..))?])?;
        assert_eq!(joined.shape(), [6, 3]);
        assert_same(&joined.to_vec()?, &[table.flip(0)?.to_vec()?, values[3..9].to_vec()].concat(), &device);
        assert_error(
            Array::concat([table.view(), table.transpose()]),
            ErrorKind::InvalidArgument,
            &["[4, 3]", "[3, 4]"],
        );
        assert_error(Array::concat(&[&table][..0]), ErrorKind::InvalidArgument, &["needs an array"]);
    }
    Ok(())
}
