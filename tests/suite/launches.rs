//! Ranges, indices, arguments and what a launch refuses.

use ka::ErrorKind::{InvalidArgument, InvalidKernel, NoDevice, OutOfMemory, Unsupported};
use ka::Result;
use ka::prelude::*;

use crate::common::{all_poses, assert_error, assert_same, devices, in_child, scratch_folder};

#[kernel]
fn increment(values: &mut [u32]) {
    values[global_index()] += 1;
}

#[kernel(workgroup = 2)]
fn number_groups(out: &mut [u32]) {
    barrier();
    out[global_index()] += group_index() as u32;
}

#[test]
fn a_launch_runs_exactly_its_range_at_any_size() -> Result<()> {
    for device in devices() {
        let sanitizes = device.info().kind() == ka::DeviceKind::Sanitizer;
        for len in [0, 1, 255, 256, 257, 1023, 1025, if sanitizes { 5000 } else { 16_776_961 }] {
            let mut values = Array::zeros(&device, len + 3)?;
            increment(&mut values).launch(len)?;
            let values = values.to_vec()?;
            assert!(values[..len].iter().all(|&value| value == 1) && values[len..] == [0; 3], "{device} {len}");
        }
        // More groups than one dispatch takes, with and without coarsening.
        let mut out = Array::zeros(&device, 300_001)?;
        increment(&mut out).workgroup(1).launch(300_001)?;
        number_groups(&mut out).launch_groups(70_000)?;
        assert_same(
            &out.to_vec()?,
            &(0..300_001).map(|i| if i < 140_000 { 1 + i / 2 } else { 1 }).collect::<Vec<_>>(),
            &device,
        );
    }
    Ok(())
}

#[kernel]
fn where_am_i<const N: usize>(out: &mut NdSlice<([[usize; N]; 5], [usize; 6]), N>) {
    let linear = [global_index(), local_index(), group_index(), global_size(), group_size(), group_count()];
    out[global_position()] =
        ([local_position(), group_position(), global_shape(), group_shape(), grid_shape()], linear);
}

#[kernel]
fn number<const N: usize>(out: &mut NdSlice<u32, N>) {
    out[global_position()] = global_index() as u32;
}

fn check_indices<const N: usize>(device: &Device, shape: [usize; N], group: [usize; N]) -> Result<()> {
    let mut out = Array::zeros(device, shape)?;
    let mut numbers = Array::zeros(device, shape)?;
    where_am_i(&mut out).workgroup(group).launch(shape)?;
    number(&mut numbers).launch(shape)?;
    let grid: [usize; N] = std::array::from_fn(|axis| shape[axis].div_ceil(group[axis]));
    let flat = |position: [usize; N], shape: [usize; N]| {
        position.iter().zip(shape).fold(0, |index, (at, extent)| index * extent + at)
    };
    let expected = (0..out.len()).map(|i| {
        let at = |axis: usize| i / shape[axis + 1..].iter().product::<usize>() % shape[axis];
        let local = std::array::from_fn(|axis| at(axis) % group[axis]);
        let own = std::array::from_fn(|axis| at(axis) / group[axis]);
        (
            [local, own, shape, group, grid],
            [i, flat(local, group), flat(own, grid), out.len(), group.iter().product(), grid.iter().product()],
        )
    });
    assert_same(&out.to_vec()?, &expected.collect::<Vec<_>>(), (device, shape));
    assert!(numbers.to_vec()?.into_iter().eq(0..out.len() as u32));
    Ok(())
}

#[test]
fn indices_are_right_at_every_rank_and_ragged_edge() -> Result<()> {
    for device in devices() {
        check_indices(&device, [20], [6])?;
        check_indices(&device, [7, 33], [4, 8])?;
        check_indices(&device, [4, 0], [2, 2])?;
        check_indices(&device, [3, 1, 10], [2, 2, 3])?;
        check_indices(&device, [2, 3, 5, 2], [1, 2, 4, 3])?;
        check_indices(&device, [3, 2, 3, 4, 5], [2, 1, 2, 3, 2])?;
    }
    Ok(())
}

#[kernel]
fn apply(
    f: impl Fn(u32, u32) -> u32,
    table: &[u32; 70],
    offset: (u8, u32),
    #[constant] input: &[u32],
    out: &mut [u32],
) {
    let i = global_index();
    out[i] = f(input[i], table[i * 9]) + u32::from(offset.0) + (offset.1 >> 20);
}

#[test]
fn kernels_take_operators_lazy_inputs_and_more_than_push_constants_hold() -> Result<()> {
    for device in devices() {
        let input = Array::from_slice(&device, &[1, 2, 3])?;
        let mut out = Array::zeros(&device, 3)?;
        for round in 0..3 {
            let table = std::array::from_fn(|i| (i as u32 + round) * 100);
            apply(op!(|a, b| a * 2 + b), &table, (10, 20 << 20), &input.map(op!(|x| x + round)), &mut out).launch(3)?;
            assert_eq!(out.to_vec()?, [32, 934, 1836].map(|x| x + round * 102));
        }
    }
    Ok(())
}

#[test]
fn loop_bodies_read_write_and_update_what_they_capture() -> Result<()> {
    for device in all_poses() {
        let a = Array::from_slice(&device, &[3u32, 1, 4, 1, 5, 1])?.into_shape([2, 3])?;
        let mut b = Array::<u32, 2>::zeros(&device, [3, 2])?;
        let mut counts = Array::<u32>::zeros(&device, 6)?;
        let mut sums = Array::<u32>::zeros(&device, 3)?;
        foreachindex!(&a, |[row, column]| {
            b[[column, row]] = a[[row, column]];
            counts[a[[row, column]] as usize].fetch_add(1, Relaxed);
        })?;
        let out = &mut sums;
        foraxes!(&a, 1, |column| out[column] = a[[0, column]] + a[[1, column]])?;
        assert_eq!(
            (b.to_vec()?, counts.to_vec()?, sums.to_vec()?),
            (vec![3, 1, 1, 5, 4, 1], vec![0, 3, 0, 1, 1, 1], vec![4, 6, 5])
        );
        foreachindex!(1, |_| counts[1..].iter_mut().for_each(|count| *count += 1))?;
        foreachindex!(1, |_| counts[4..].fill(9))?;
        assert_eq!(counts.to_vec()?, [0, 4, 1, 2, 9, 9]);
        assert_error(foraxes!(&a, 2, |i| sums[i] = 0), InvalidArgument, &["axis 2", "[2, 3]"]);
    }
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Body {
    position: i32,
    speed: i32,
}

#[device]
impl Body {
    fn advance(&mut self) {
        self.position += self.speed;
    }
}

#[test]
#[allow(clippy::needless_borrow, reason = "the borrow tells the macro that the array is written")]
fn a_loop_body_updates_a_borrowed_element_by_its_method() -> Result<()> {
    let mut host = [(1, 5), (-3, 2), (0, -7)].map(|(position, speed)| Body { position, speed });
    for device in devices() {
        let mut bodies = Array::from_slice(&device, &host)?;
        foreachindex!(3, |i| (&mut bodies[i]).advance())?;
        host.iter_mut().for_each(Body::advance);
        assert_eq!(bodies.to_vec()?, host);
    }
    Ok(())
}

#[kernel]
fn hoard(#[specialize] words: usize, out: &mut [u32]) {
    let tile = shared_slice::<u32>(words);
    out[0] = tile[out[0] as usize];
}

#[test]
fn bad_launches_are_errors_that_give_the_values() -> Result<()> {
    for device in devices() {
        let mut values = Array::zeros(&device, 9)?;
        let mut elsewhere = Array::zeros(&Device::select("cpu")?, 9)?;
        assert_error(number_groups(&mut values).launch(9), InvalidArgument, &["launch_groups", "[9]"]);
        assert_error(number_groups(&mut values).workgroup(4).launch(8), InvalidArgument, &["[2]", "[4]"]);
        assert_error(increment(&mut values).workgroup([2, 2]).launch(9), InvalidArgument, &["rank 1"]);
        assert_error(increment(&mut values).workgroup(0).launch(9), InvalidArgument, &["empty"]);
        assert_error(increment(&mut values).workgroup(5000).launch(9), Unsupported, &["5000"]);
        assert_error(increment(&mut values).launch([usize::MAX, 2]), InvalidArgument, &["too many"]);
        assert_error(number(&mut values).launch([3, 3]), InvalidKernel, &["rank 2", file!()]);
        assert_error(hoard(1 << 20, &mut values).launch_groups(1), Unsupported, &["4194304 bytes of shared memory"]);
        assert_error(elsewhere.copy_from(&values), InvalidArgument, &["same device", device.name()]);
        assert_error(Array::<u32, 2>::zeros(&device, [usize::MAX, 2]), InvalidArgument, &["overflows"]);
        assert_error(Array::<u32>::zeros(&device, 1 << 50), OutOfMemory, &["bytes"]);
        assert_eq!(values.to_vec()?, [0; 9]);
    }
    let minimal = Device::select("sanitize:minimal")?;
    assert_error(
        Array::full(&minimal, 1, 2u32)?.map(op!(|x| f64::from(x).sqrt() as f32)).sum(),
        Unsupported,
        &["shaderFloat64", file!()],
    );
    assert_eq!(Array::full(&minimal, 3, u32::MAX)?.map(op!(|x| u64::from(x))).sum()?, 3 * u64::from(u32::MAX));
    assert_error(Device::select("no such card"), NoDevice, &["no such card"]);
    assert_error(Device::select("vulkan:99"), NoDevice, &["vulkan:99"]);
    assert_error(Device::select("sanitize:subgroup=3"), NoDevice, &["subgroup=3"]);
    Ok(())
}

#[test]
fn many_dependent_launches_from_several_threads_stay_in_order() -> Result<()> {
    for device in devices() {
        let work = || {
            let mut values = Array::zeros(&device, 3)?;
            let time = device.time(|| (0..1500).try_for_each(|_| increment(&mut values).launch(3)))?;
            values.to_vec().map(|values| assert!(values == [1500; 3] && !time.is_zero()))
        };
        std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }
    Ok(())
}

#[test]
fn an_environment_variable_dumps_each_kernel() -> Result<()> {
    let folder = scratch_folder("dump");
    if in_child(&[("KA_DUMP", folder.to_str().unwrap())]).is_none() {
        std::fs::remove_dir(folder).unwrap();
        return increment(&mut Array::zeros(&devices()[0], 1)?).launch(1);
    }
    let texts: Vec<String> = std::fs::read_dir(&folder)
        .unwrap()
        .filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok())
        .collect();
    assert!(
        texts.iter().any(|text| text.contains("kernel increment") && text.contains(file!()))
            && texts.iter().any(|text| text.contains("OpEntryPoint"))
    );
    std::fs::remove_dir_all(folder).unwrap();
    Ok(())
}

#[kernel]
fn totals<T: DeviceType + std::iter::Sum + std::iter::Product>(values: &[T], out: &mut [[T; 2]]) {
    out[0] = [values.iter().copied().sum(), values.iter().copied().product()];
}

#[test]
fn a_generic_sum_refuses_a_type_without_device_code() -> Result<()> {
    fn run<T: DeviceType + std::iter::Sum + std::iter::Product>(device: &Device, values: &[T]) -> Result<[T; 2]> {
        let mut out = Array::zeros(device, 1)?;
        totals(&Array::from_slice(device, values)?, &mut out).launch(1)?;
        Ok(out.to_vec()?[0])
    }
    for device in devices() {
        assert_eq!((run(&device, &[2, -3, 7])?, run(&device, &[0.5f32, 6.0])?), ([6, -42], [6.5, 3.0]));
        assert_error(run(&device, &[Some(1)]), ka::ErrorKind::InvalidKernel, &["`Sum`", "`fold`", file!()]);
    }
    Ok(())
}
