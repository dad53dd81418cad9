//! Sorts of keys, pairs and indices.

use std::cmp::Ordering;
use std::fmt::Debug;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, Result, SortAlgorithm, SortKey, SortOptions, f16};

use super::{Token, around, bits, large, lines, random, small_shapes, special_float, token};
use crate::common::{all_poses, assert_error, assert_same, devices};

fn radix_sorts(device: &Device) -> Vec<SortAlgorithm> {
    let single_pass = device.info().has_forward_progress().then_some(SortAlgorithm::RadixSinglePass);
    single_pass.into_iter().chain([SortAlgorithm::RadixMultiPass]).collect()
}

/// The indices of a stable sort.
fn order<T>(values: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<u32> {
    let mut order: Vec<u32> = (0..values.len() as u32).collect();
    order.sort_by(|&a, &b| compare(&values[a as usize], &values[b as usize]));
    order
}

fn picked<T: Copy>(values: &[T], order: &[u32]) -> Vec<T> {
    order.iter().map(|&index| values[index as usize]).collect()
}

/// Sorts the keys alone, and descending with their indices. `rank` must tell all bit patterns apart.
fn check<K: SortKey, R: Ord + Debug>(
    device: &Device,
    keys: &[K],
    algorithms: &[SortAlgorithm],
    rank: impl Fn(&K) -> R,
) -> Result<()> {
    let ranks = |keys: Vec<K>| keys.iter().map(&rank).collect::<Vec<_>>();
    let up = order(keys, |a, b| rank(a).cmp(&rank(b)));
    let down = order(keys, |a, b| rank(b).cmp(&rank(a)));
    for algorithm in algorithms.iter().copied().map(Some).chain((device.name() == "CPU").then_some(None)) {
        let options = algorithm.map_or(SortOptions::new(), |algorithm| SortOptions::new().algorithm(algorithm));
        let mut array = Array::from_slice(device, keys)?;
        let context = (device, keys.len(), algorithm);
        array.sort_with(options.clone())?;
        assert_same(&ranks(array.to_vec()?), &ranks(picked(keys, &up)), context);
        let mut indices = Lazy::range(device, 0..keys.len() as u32)?.collect()?;
        array.copy_from_slice(keys)?;
        array.sort_pairs_with(&mut indices, options.descending())?;
        assert_same(&indices.to_vec()?, &down, context);
        assert_same(&ranks(array.to_vec()?), &ranks(picked(keys, &down)), context);
    }
    Ok(())
}

fn float_rank(key: &f32) -> i32 {
    key.to_bits() as i32 ^ (key.to_bits() as i32 >> 31 & i32::MAX)
}

#[test]
fn radix_sort_matches_std_at_every_tile_edge() -> Result<()> {
    for device in devices() {
        for len in around(&[1536, 2048, 4096, 5632, 11_264, 11_776, 23_552]) {
            check(&device, &random(len, 60, |rng| rng.u32(..)), &radix_sorts(&device), |&key| key)?;
        }
    }
    Ok(())
}

#[test]
fn radix_sort_takes_uneven_keys_in_every_pose() -> Result<()> {
    let low_entropy =
        random(12_000, 61, |rng| if rng.u8(..7) == 0 { i32::MAX } else { rng.i32(..) & rng.i32(..) & !0x00ff_ff00 });
    let floats: Vec<f32> =
        low_entropy.iter().map(|&bits| f32::from_bits(bits as u32)).chain(random(11_000, 62, special_float)).collect();
    all_poses().iter().try_for_each(|device| check(device, &floats, &radix_sorts(device)[..1], float_rank))
}

#[test]
fn radix_sort_takes_every_width_on_any_device() -> Result<()> {
    let wide = random(6001, 63, |rng| rng.i64(..) >> rng.u32(..64));
    fn cast<K>(wide: &[i64], cast: impl Fn(i64) -> K) -> Vec<K> {
        wide.iter().copied().map(cast).collect()
    }
    for device in devices() {
        let radix = &radix_sorts(&device)[..1];
        check(&device, &wide, radix, |&key| key)?;
        check(&device, &cast(&wide, |key| (key >> 20) as f64), radix, |&key| key as i64)?;
        check(&device, &cast(&wide, |key| key as i8), radix, |&key| key)?;
        check(&device, &cast(&wide, |key| f16::from_bits(key as u16)), radix, |key| {
            key.to_bits() as i16 ^ (key.to_bits() as i16 >> 15 & i16::MAX)
        })?;
    }
    Ok(())
}

#[test]
fn merge_sort_matches_std_at_every_tile_edge() -> Result<()> {
    for device in devices() {
        for len in around(&[384, 896, 1152, 1792, 2304, 3840, 7680, 15_360]).into_iter().chain([20_011, 70_001]) {
            check(&device, &random(len, 64, |rng| rng.u32(..500)), &[SortAlgorithm::Merge], |&key| key)?;
        }
    }
    Ok(())
}

#[test]
fn merge_sort_orders_floats_and_enums_in_every_pose() -> Result<()> {
    for device in all_poses() {
        check(&device, &random(4500, 65, special_float), &[SortAlgorithm::Merge], float_rank)?;
    }
    devices()
        .iter()
        .try_for_each(|device| check(device, &random(3000, 66, token), &[SortAlgorithm::Merge], |&token| token))
}

#[test]
fn optional_elements_in_a_merge_sort_with_and_without_values() -> Result<()> {
    let keys: Vec<Option<i32>> = (0..1200).map(|i| (i % 2 == 1).then_some(1)).collect();
    for device in devices().into_iter().chain([Device::select("sanitize:minimal")?]) {
        check(&device, &keys, &[SortAlgorithm::Merge], |&key| key)?;
        let mut array = Array::from_slice(&device, &keys)?;
        array.sort()?;
        assert_same(&array.to_vec()?, &[[None; 600], [Some(1); 600]].concat(), &device);
    }
    Ok(())
}

#[test]
fn floats_sort_by_total_cmp_also_inside_other_types() -> Result<()> {
    for device in devices().into_iter().chain([Device::select("sanitize:minimal")?]) {
        let mut floats = Array::from_slice(&device, &[4.0, f32::NAN, -1.0, f32::INFINITY, 2.0])?;
        floats.sort()?;
        assert_eq!(bits(&floats.to_vec()?), bits(&[-1.0, 2.0, 4.0, f32::INFINITY, f32::NAN]));
        let signs = Array::from_slice(&device, &[0.0, -f32::NAN, -0.0, 1.0])?;
        assert_eq!(signs.argsort()?.to_vec()?, [1, 2, 0, 3]);
        assert_eq!(signs.argsort_by_key(op!(|x| Some((7u8, x))))?.to_vec()?, [1, 2, 0, 3]);
        assert_eq!(signs.argsort_by_key(op!(|x| (f16::from_f32(x),)))?.to_vec()?, [1, 2, 0, 3]);
        let mut wide = Array::from_slice(&device, &[2.0f64, -0.0, -3.0])?;
        wide.sort()?;
        assert_eq!(wide.to_vec()?, [-3.0, -0.0, 2.0]);
        let mut reversed = Lazy::range(&device, 0..10_000)?.reversed().collect()?;
        reversed.sort()?;
        assert_same(&reversed.to_vec()?, &(0..10_000).collect::<Vec<i32>>(), &device);
    }
    Ok(())
}

#[test]
fn comparators_and_keys_are_stable_for_any_element() -> Result<()> {
    let values = random(5000, 67, large);
    let tokens = random(5000, 68, token);
    let by_key = order(&values, |a, b| a.key.cmp(&b.key));
    let by_token = order(&tokens, |a, b| b.cmp(a));
    for device in devices() {
        let mut array = Array::from_slice(&device, &values)?;
        let mut keys = Array::from_slice(&device, &tokens)?;
        assert_same(&array.argsort_by(op!(|a, b| a.key.cmp(&b.key)))?.to_vec()?, &by_key, &device);
        assert_same(&array.argsort_by_key(op!(|x| x.key))?.to_vec()?, &by_key, &device);
        array.sort_by(op!(|a, b| a.key.cmp(&b.key)))?;
        assert_same(&array.to_vec()?, &picked(&values, &by_key), &device);
        array.copy_from_slice(&values)?;
        array.sort_by_key(op!(|x| x.key))?;
        assert_same(&array.to_vec()?, &picked(&values, &by_key), &device);

        let mut indices = Lazy::range(&device, 0..5000u32)?.collect()?;
        indices.sort_by(op!(|a, b| keys[b as usize].cmp(&keys[a as usize])))?;
        assert_same(&indices.to_vec()?, &by_token, &device);
        array.copy_from_slice(&values)?;
        keys.sort_pairs_with(&mut array, SortOptions::new().descending())?;
        assert_eq!((keys.to_vec()?, array.to_vec()?), (picked(&tokens, &by_token), picked(&values, &by_token)));
    }
    Ok(())
}

#[test]
fn values_of_any_size_follow_radix_keys() -> Result<()> {
    let keys = random(5000, 69, |rng| rng.i16(..) >> 6);
    let wide = random(5000, 70, |rng| rng.f64());
    let bytes = random(5000, 71, |rng| rng.u8(..));
    let sorted = order(&keys, Ord::cmp);
    for device in devices() {
        let mut with_wide = Array::from_slice(&device, &wide)?;
        let mut with_bytes = Array::from_slice(&device, &bytes)?;
        Array::from_slice(&device, &keys)?.sort_pairs(&mut with_wide)?;
        Array::from_slice(&device, &keys)?.sort_pairs(&mut with_bytes)?;
        assert_eq!(
            (with_wide.to_vec()?, with_bytes.to_vec()?),
            (picked(&wide, &sorted), picked(&bytes, &sorted)),
            "{device}"
        );
    }
    Ok(())
}

#[test]
fn every_axis_of_small_and_long_shapes() -> Result<()> {
    for device in devices() {
        for shape in small_shapes().chain([[70, 9, 5], [2, 5000, 2]]) {
            let values = random(shape.iter().product(), 72, |rng| rng.i32(-9..9));
            for axis in 0..3 {
                let mut sorted = values.clone();
                let mut places = vec![0; values.len()];
                for line in lines(shape, &[axis]) {
                    for (&index, place) in line.iter().zip(order(&line, |&a, &b| values[a].cmp(&values[b]))) {
                        (sorted[index], places[index]) = (values[line[place as usize]], place);
                    }
                }
                let mut array = Array::from_slice(&device, &values)?.into_shape(shape)?;
                let mut out = Array::<u32, 3>::zeros(&device, shape)?;
                array.argsort_into(SortOptions::new().axis(axis), &mut out)?;
                assert_same(&out.to_vec()?, &places, (&device, shape, axis));
                array.sort_axis(axis)?;
                assert_same(&array.to_vec()?, &sorted, (&device, shape, axis));
            }
        }
        let mut grid = Array::from_slice(&device, &[5u8, 1, 4, 2, 3, 0])?.into_shape([3, 2])?;
        grid.sort_with(SortOptions::new().axis(0).algorithm(SortAlgorithm::RadixMultiPass))?;
        assert_eq!(grid.to_vec()?, [3, 0, 4, 1, 5, 2]);
    }
    Ok(())
}

#[test]
fn sort_of_a_view_leaves_its_neighbours() -> Result<()> {
    for device in devices().into_iter().chain([Device::select("sanitize:minimal")?]) {
        for algorithm in [SortAlgorithm::Merge, radix_sorts(&device)[0]] {
            let mut words = Array::from_slice(&device, &[9u32, 8, 7, 6, 5])?;
            let mut bytes = Array::from_slice(&device, &[9u8, 8, 7, 6, 5])?;
            words.slice_mut(1..4)?.sort_with(SortOptions::new().algorithm(algorithm))?;
            bytes.slice_mut(1..4)?.sort_with(SortOptions::new().algorithm(algorithm))?;
            assert_eq!((words.to_vec()?, bytes.to_vec()?), (vec![9, 6, 7, 8, 5], vec![9, 6, 7, 8, 5]));
            words.view_mut().step(0, 2)?.sort_with(SortOptions::new().algorithm(algorithm))?;
            assert_eq!(words.to_vec()?, [5, 6, 7, 8, 9]);
        }
    }
    Ok(())
}

#[test]
fn an_inconsistent_comparator_loses_nothing() -> Result<()> {
    for device in devices() {
        // From one comparison in two being wrong, to so few that only some merge meets one.
        for (len, rarity) in [(100, 1), (20_011, 1), (20_011, 10), (20_011, 15), (20_011, 17)] {
            let mut values = random(len, 73, |rng| rng.u32(..));
            let mut array = Array::from_slice(&device, &values)?;
            array.sort_by(op!(|a, b| if (a ^ b.rotate_left(7)).wrapping_mul(0x9e37_79b1) >> (32 - rarity) == 0 {
                b.cmp(&a)
            } else {
                a.cmp(&b)
            }))?;
            array.sort_by(op!(|a, b| ((a >> 30).wrapping_sub(b >> 30) % 4).cmp(&2)))?;
            let mut found = array.to_vec()?;
            found.sort();
            values.sort();
            assert_same(&found, &values, (&device, len, rarity));
        }
    }
    Ok(())
}

#[test]
fn a_fault_in_a_comparator_leaves_the_arrays_as_they_were() -> Result<()> {
    let values = random(10_000, 74, |rng| rng.u32(..20_000));
    // Only a late merge compares these two.
    let values = [&[30_000], &values[..], &[30_001]].concat();
    for device in devices() {
        let mut keys = Array::from_slice(&device, &values)?;
        let mut others = Array::from_slice(&device, &values)?;
        let compare = op!(|a: u32, b: u32| if a + b == 60_001 { panic!("no order") } else { a.cmp(&b) });
        keys.sort_by(compare.clone())?;
        assert_error(device.synchronize(), ErrorKind::Fault, &["no order", file!()]);
        keys.sort_pairs_with(&mut others, SortOptions::by(compare))?;
        assert_error(device.synchronize(), ErrorKind::Fault, &["no order"]);
        assert!(keys.to_vec()? == values && others.to_vec()? == values, "{device}");
        keys.sort_by_key(op!(|x| 1 / (30_001 - x)))?;
        assert_error(device.synchronize(), ErrorKind::Fault, &["divide by zero"]);
        assert_eq!(keys.sum()?, values.iter().sum::<u32>());
    }
    Ok(())
}

#[test]
fn a_forced_algorithm_is_obeyed_or_refused() -> Result<()> {
    let device = Device::select("sanitize")?;
    let mut numbers = Array::from_slice(&device, &[2u32, 1])?;
    let mut tokens = Array::full(&device, 3, Token::End)?;
    assert_error(
        numbers.sort_with(SortOptions::new().algorithm(SortAlgorithm::RadixSinglePass)),
        ErrorKind::Unsupported,
        &["forward progress"],
    );
    let radix = SortAlgorithm::RadixMultiPass;
    assert_error(
        numbers.sort_with(SortOptions::<u32>::by(op!(|a, b| b.cmp(&a))).algorithm(radix)),
        ErrorKind::Unsupported,
        &["a comparator"],
    );
    assert_error(tokens.sort_with(SortOptions::new().algorithm(radix)), ErrorKind::Unsupported, &["Token"]);
    assert_error(numbers.sort_pairs(&mut tokens), ErrorKind::InvalidArgument, &["[2]", "[3]"]);
    assert_error(numbers.sort_axis(1), ErrorKind::InvalidArgument, &["no axis 1"]);
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u64)]
enum Huge {
    Top = u64::MAX,
    Low = 1,
    Middle = 1 << 63,
}

#[test]
fn reversed_keys_and_large_discriminants_order_as_on_the_host() -> Result<()> {
    use std::cmp::Reverse;
    let values = random(500, 77, |rng| ([Huge::Top, Huge::Low, Huge::Middle][rng.usize(..3)], rng.i32(-9..9)));
    let mut expected = values.clone();
    expected.sort_by_key(|&(huge, number)| (huge, Reverse(number / 2)));
    for device in devices() {
        let mut array = Array::from_slice(&device, &values)?;
        array.sort_by_key(op!(|(huge, number)| (huge, Reverse(number / 2))))?;
        assert_same(&array.to_vec()?, &expected, &device);
        assert_eq!(array.map(op!(|(_, number)| Reverse(number))).max()?, Some(Reverse(-9)));
    }
    Ok(())
}

#[kernel]
fn scramble(seed: u32, keys: &mut [u32]) {
    keys[global_index()] = (global_index() as u32).wrapping_mul(seed);
}

/// If the keys changed between their count and their scatter, the sanitizer would see a write out of bounds.
#[test]
fn another_threads_launch_never_comes_inside_a_radix_sort() -> Result<()> {
    let device = Device::select("sanitize")?;
    let mut keys = Array::zeros(&device, 3000)?;
    let sorting = std::sync::atomic::AtomicBool::new(true);
    let launches = [0x9e37_79b1, 0].map(|seed| scramble(seed, &mut keys));
    std::thread::scope(|scope| {
        let mut launches = launches.iter().cycle().take_while(|_| sorting.load(Relaxed));
        let other = scope.spawn(move || launches.try_for_each(|launch| launch.clone().launch(3000)));
        let options = SortOptions::new().algorithm(SortAlgorithm::RadixMultiPass);
        let sorted = (0..6).try_for_each(|_| keys.sort_with(options.clone())).and_then(|()| device.synchronize());
        sorting.store(false, Relaxed);
        sorted.and(other.join().unwrap())
    })
}
