//! Barriers, shared memory, atomics and subgroups.

use ka::ErrorKind::InvalidKernel;
use ka::Result;
use ka::prelude::*;

use crate::algorithms::Affine;
use crate::common::{all_poses, assert_error, assert_same, devices, marked};

#[kernel(workgroup = 64)]
fn tree_sum(#[constant] values: &[u16], sums: &mut [u16], lanes: &mut [u8]) {
    let tile = shared::<Option<u16>, 64>();
    let lane = local_index();
    let mut stride = 32;
    tile[lane] = values.get(global_index()).copied();
    while stride > 0 {
        barrier();
        if lane < stride
            && let Some(other) = tile[lane + stride]
        {
            tile[lane] = tile[lane].map(|own| own + other);
        }
        stride /= 2;
    }
    lanes[global_index()] = lane as u8;
    if lane == 0 {
        sums[group_index()] = tile[0].unwrap();
    }
}

#[test]
fn barriers_work_in_uniform_loops_and_with_idle_lanes() -> Result<()> {
    for device in all_poses() {
        let values = Array::from_slice(&device, &(1..=70).collect::<Vec<_>>())?;
        let mut sums = Array::zeros(&device, 2)?;
        let mut lanes = Array::zeros(&device, 128)?;
        tree_sum(&values, &mut sums, &mut lanes).launch_groups(2)?;
        assert_eq!((sums.to_vec()?, lanes.to_vec()?), (vec![2080, 405], (0..128).map(|i| i % 64).collect()));
    }
    Ok(())
}

#[device]
fn wait() {
    barrier(); // helper
}

#[kernel(workgroup = 64)]
#[rustfmt::skip]
fn partial(#[specialize] case: u32, values: &mut [u32]) {
    let own = values[global_index()];
    let many = own > 3;
    let leaves = local_index() > 9;
    match case {
        0 => if many { wait() } else { values[0] = 1 }, // branch
        1 => {
            if leaves { return } // return
            wait();
        }
        2 => (0..own).for_each(|_| wait()), // loop
        3 => values[0] = if many { subgroup_reduce(own, u32::max) } else { 0 }, // subgroup
        _ if group_index() == 1 => (0..values.len()).for_each(|_| wait()),
        _ => {}
    }
}

#[test]
fn a_barrier_that_only_some_reach_is_refused_with_both_lines() -> Result<()> {
    let line = |mark| marked(file!(), include_str!("workgroups.rs"), mark);
    for device in devices() {
        let mut values = Array::zeros(&device, 128)?;
        for (case, mark) in (0..).zip(["branch", "return", "loop"]) {
            assert_error(partial(case, &mut values).launch(128), InvalidKernel, &[&line("helper"), &line(mark)]);
        }
        assert_error(partial(3, &mut values).launch(128), InvalidKernel, &["part of a subgroup", &line("subgroup")]);
        partial(4, &mut values).launch(128)?;
        device.synchronize()?;
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn parting(values: &mut [u32]) {
    let i = global_index();
    if group_index() == 0 {
        if values[i] > 3 {
            return;
        }
        values[i] = 10 / (values[i] + 1);
        return;
    }
    let tile = shared::<u32, 64>();
    tile[local_index()] = values[i];
    barrier();
    values[i] = tile[63 - local_index()];
}

#[test]
fn invocations_may_part_in_a_branch_that_none_comes_back_from() -> Result<()> {
    let input: Vec<u32> = (0..128).collect();
    let first = input[..64].iter().map(|&x| if x > 3 { x } else { 10 / (x + 1) });
    let expected: Vec<u32> = first.chain((64..128).rev()).collect();
    for device in devices() {
        let mut values = Array::from_slice(&device, &input)?;
        parting(&mut values).launch(128)?;
        assert_eq!(values.to_vec()?, expected, "{device}");
    }
    Ok(())
}

macro_rules! atomics {
    ($($test:ident $atomic:ident $ty:ident)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            #[device]
            fn update(cells: &[$atomic], value: $ty) {
                cells[0].fetch_add(value, Relaxed);
                cells[1].fetch_sub(value, AcqRel);
                cells[2].fetch_min(value, Relaxed);
                cells[3].fetch_max(value, SeqCst);
                let mut old = cells[4].load(Acquire);
                while let Err(found) = cells[4].compare_exchange(old, old + value, Release, Relaxed) {
                    old = found;
                }
                cells[0].fetch_add(cells[5].swap(value, Relaxed), Relaxed);
            }

            #[kernel(workgroup = 64)]
            fn contend(#[constant] values: &[$ty], cells: &[$atomic], copies: &[$atomic]) {
                let local = &shared::<[$atomic; 6], 2>()[1];
                update(cells, values[global_index()]);
                update(local, values[local_index()]);
                barrier();
                if global_index() < 6 {
                    copies[local_index()].store(local[local_index()].load(Relaxed), Relaxed);
                }
            }

            // Unsigned types get large values in place of negative ones, but no sum that wraps.
            let shift = (-40.0f32 as $ty) * (-1.0f32 as $ty);
            let values: Vec<$ty> = (0..192).map(|i| (i * 37 % 101) as $ty - shift).collect();
            for device in devices() {
                let mut cells = Array::zeros(&device, 6)?;
                let mut copies = Array::zeros(&device, 6)?;
                let launched = contend(&Array::from_slice(&device, &values)?, &mut cells, &mut copies).launch(192);
                if size_of::<$ty>() == 8 && crate::common::needs_64_bits(&device, &launched) {
                    continue;
                }
                launched?;
                for (cells, values) in [(cells.to_vec()?, &values[..]), (copies.to_vec()?, &values[..64])] {
                    let sum = values.iter().sum::<$ty>();
                    let zero = 0 as $ty;
                    let extrema = [$ty::min, $ty::max].map(|pick| values.iter().copied().fold(zero, pick));
                    let found = [cells[0] + cells[5], cells[2], cells[3], cells[4]];
                    assert_eq!(found, [sum + sum, extrema[0], extrema[1], sum], "{device}");
                    assert_eq!(cells[1] as i128 as i32, -(sum as i32));
                }
            }
            Ok(())
        }
    )*};
}

atomics!(atomic_u32 AtomicU32 u32 atomic_i32 AtomicI32 i32 atomic_u64 AtomicU64 u64 atomic_i64 AtomicI64 i64);
atomics!(atomic_f32 AtomicF32 f32 atomic_f64 AtomicF64 f64);

#[kernel]
fn collectives(#[constant] maps: &[Affine], combined: &mut [[Affine; 6]], counts: &mut [[u32; 7]]) {
    let i = global_index();
    let own = maps[global_index()];
    let add = |a: Affine, b| a + b;
    let within = [subgroup_shuffle(own, lane_index() + 1), subgroup_scan(own, add), subgroup_reduce(own, add)];
    let across =
        [workgroup_scan(own, add), workgroup_exclusive_scan(own, Affine(3, 1), add), workgroup_reduce(own, add)];
    combined[i] = [within[0], within[1], within[2], across[0], across[1], across[2]];
    let ballot = subgroup_ballot(own.1 % 2 == 1);
    let rare = own.1.is_multiple_of(16);
    let votes = u32::from(subgroup_any(rare)) + 2 * u32::from(subgroup_all(!rare));
    let position = (subgroup_index() * subgroup_size() + lane_index()) as u32;
    counts[i] = [
        subgroup_size() as u32,
        position,
        ballot.count() as u32,
        ballot.count_below(lane_index()) as u32,
        votes,
        subgroup_sum(own.1),
        subgroup_cumsum(own.1),
    ];
}

#[kernel]
fn halve_until_small(values: &mut [u32]) {
    while workgroup_reduce(values[global_index()], u32::max) > 9 {
        values[global_index()] /= 2;
        barrier();
    }
}

#[test]
fn a_workgroups_reduction_can_steer_a_barrier() -> Result<()> {
    for (device, group) in all_poses().iter().flat_map(|device| [(device, 16), (device, 64)]) {
        let mut values: Vec<u32> = (0..3 * group as u32).map(|index| index * index % 1000 + index).collect();
        let mut array = Array::from_slice(device, &values)?;
        halve_until_small(&mut array).workgroup(group).launch_groups(3)?;
        for own in values.chunks_mut(group) {
            while own.iter().any(|&value| value > 9) {
                own.iter_mut().for_each(|value| *value /= 2);
            }
        }
        assert_eq!(array.to_vec()?, values, "{device} {group}");
    }
    Ok(())
}

#[test]
fn subgroup_and_workgroup_operations_keep_their_order_at_any_size() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(20);
    let fold = |maps: &[Affine]| maps.iter().copied().reduce(|a, b| a + b).unwrap();
    for (device, group) in all_poses().iter().flat_map(|device| [(device, 128), (device, 6)]) {
        let maps: Vec<Affine> = (0..2 * group).map(|_| Affine(rng.u32(..) | 1, rng.u32(..1 << 20))).collect();
        let mut combined = Array::zeros(device, maps.len())?;
        let mut counts = Array::zeros(device, maps.len())?;
        collectives(&Array::from_slice(device, &maps)?, &mut combined, &mut counts)
            .workgroup(group)
            .launch_groups(2)?;
        let size = if group == 6 { 1 } else { device.info().subgroup_size() };
        let expected = (0..maps.len()).map(|i| {
            let lanes = &maps[i / size * size..][..size];
            let all = &maps[i / group * group..][..group];
            let lane = i % size;
            let local = i % group;
            let odd = |maps: &[Affine]| maps.iter().map(|map| map.1 % 2).sum();
            let sum = |maps: &[Affine]| maps.iter().map(|map| map.1).sum();
            let votes = if lanes.iter().any(|map| map.1 % 16 == 0) { 1 } else { 2 };
            let exclusive = fold(&[&[Affine(3, 1)], &all[..local]].concat());
            let combined = [
                lanes[(lane + 1) % size],
                fold(&lanes[..=lane]),
                fold(lanes),
                fold(&all[..=local]),
                exclusive,
                fold(all),
            ];
            (
                combined,
                [size as u32, local as u32, odd(lanes), odd(&lanes[..lane]), votes, sum(lanes), sum(&lanes[..=lane])],
            )
        });
        assert_same(&combined.zip(&counts).to_vec()?, &expected.collect::<Vec<_>>(), (device, group));
    }
    Ok(())
}

#[kernel(workgroup = 128)]
fn row_sums(#[constant] matrix: &NdSlice<f32, 2>, sums: &mut [(f32, i32)], first: &mut [f32]) {
    if global_index() < subgroup_size() {
        first[lane_index()] = subgroup_cumsum(0.5);
    }
    let row = global_index() / subgroup_size();
    if row >= sums.len() {
        return;
    }
    let part = (lane_index()..matrix.shape()[1]).step_by(subgroup_size()).map(|column| matrix[[row, column]]).sum();
    let totals = (subgroup_sum::<f32>(part), subgroup_sum(-(part as i32)));
    if lane_index() == 0 {
        sums[row] = totals;
    }
}

/// NVIDIA's driver cannot tell that a loop with checks keeps the subgroup together, and then guards a sum wrongly.
#[kernel(workgroup = 128)]
fn count_in_a_loop(flags: &[bool], counts: &mut [u32]) {
    for start in (0..flags.len()).step_by(768) {
        let tile = ka::parts::Tile::new(start..flags.len(), ka::parts::Tiling::new(2, 3));
        let own = tile.load(|index| flags[index]);
        let count = subgroup_sum((0..6).map(|item| u32::from(own[item] & tile.has(item))).sum());
        barrier();
        tile.for_each(|_, index| counts[index] = count);
    }
}

#[test]
fn a_subgroup_sum_in_a_checked_loop_has_every_lane() -> Result<()> {
    let flags: Vec<bool> =
        (0..767u32).map(|index| index.wrapping_mul(0x9e37_79b1).wrapping_mul(index | 1) >> 31 == 1).collect();
    for device in devices() {
        let mut counts = Array::zeros(&device, flags.len())?;
        count_in_a_loop(&Array::from_slice(&device, &flags)?, &mut counts).launch_groups(1)?;
        let count = |own: &[bool]| vec![own.iter().filter(|&&flag| flag).count() as u32; own.len()];
        let expected: Vec<_> = flags.chunks(6 * device.info().subgroup_size()).flat_map(count).collect();
        assert_eq!(counts.to_vec()?, expected, "{device}");
    }
    let posed = Device::select("sanitize:nvidia")?;
    let code = count_in_a_loop(&Array::zeros(&posed, 1)?, &mut Array::zeros(&posed, 1)?).inspect(128)?;
    assert!(code.assembly().contains("InclusiveScan") && !code.assembly().contains(" Reduce "));
    Ok(())
}

#[kernel(workgroup = 128)]
fn straddles(shift: usize, out: &mut [f32]) {
    if (global_index() + shift) / subgroup_size() == 0 {
        out[lane_index()] = subgroup_sum(1.0);
    }
}

#[test]
fn a_subgroup_agrees_on_an_index_divided_by_its_size() -> Result<()> {
    let values: Vec<f32> = (0..7 * 150).map(|i| (i * i % 23) as f32).collect();
    let expected: Vec<_> = values.chunks(150).map(|row| row.iter().sum()).map(|sum: f32| (sum, -sum as i32)).collect();
    for device in all_poses() {
        let matrix = Array::from_slice(&device, &values)?.into_shape([7, 150])?;
        let size = device.info().subgroup_size();
        let mut sums = Array::zeros(&device, 7)?;
        let mut first = Array::zeros(&device, size)?;
        row_sums(&matrix, &mut sums, &mut first).launch_groups((7 * size).div_ceil(128))?;
        assert_eq!(sums.to_vec()?, expected, "{device}");
        assert!(first.to_vec()?.into_iter().eq((1..=size).map(|lanes| lanes as f32 / 2.0)), "{device}");
        if size > 1 {
            assert_error(straddles(1, &mut first).launch(128), ka::ErrorKind::InvalidKernel, &["part of a subgroup"]);
        }
    }
    Ok(())
}

#[test]
fn a_float_atomic_takes_any_update() -> Result<()> {
    for device in devices() {
        let mut cell = Array::full(&device, 1, 1.0f32)?;
        foreachindex!(50, |_| _ = cell[0].fetch_update(Relaxed, Relaxed, |x| (x < 1e6).then_some(2.0 * x)))?;
        assert_eq!(cell.to_vec()?, [1_048_576.0]);
    }
    Ok(())
}

/// Accesses of 8 and 16 bits that fill words, which are merged: whole, moved within a word, and computed.
#[kernel(workgroup = 32)]
fn narrow_runs(bytes: &[i8], halves: &[[u16; 6]], out: &mut [i8], wide: &mut [u16]) {
    let own = local_index();
    let staged = shared::<i8, 256>();
    let mut local = [0u16; 12];
    #[unroll]
    for item in 0..8 {
        staged[8 * own + item] = bytes[8 * own + if item < 4 { item } else { 11 - item }];
    }
    #[unroll]
    for item in 0..6 {
        local[own % 2 * 6 + item] = halves[own][item].rotate_left(item as u32);
    }
    barrier();
    #[unroll]
    for item in 0..4 {
        out[4 * own + item] = staged[4 * (63 - own) + item] >> 1;
        wide[4 * own + item] = local[own % 2 * 8 + item];
    }
}

#[test]
fn narrow_elements_that_fill_words_keep_their_places() -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(9);
    let bytes: Vec<i8> = (0..256).map(|_| rng.i8(..)).collect();
    let halves: Vec<[u16; 6]> = (0..32).map(|_| [(); 6].map(|()| rng.u16(..))).collect();
    let staged = |at: usize| bytes[if at % 8 < 4 { at } else { at / 8 * 8 + 11 - at % 8 }];
    let expected: Vec<i8> = (0..128).map(|at| staged(4 * (63 - at / 4) + at % 4) >> 1).collect();
    let rotated = |own: usize, item: usize| halves[own][item].rotate_left(item as u32);
    let expected_wide: Vec<u16> = (0..128).map(|at| rotated(at / 4, at / 4 % 2 * 2 + at % 4)).collect();
    for device in devices() {
        let (mut out, mut wide) = (Array::zeros(&device, 128)?, Array::zeros(&device, 128)?);
        narrow_runs(&Array::from_slice(&device, &bytes)?, &Array::from_slice(&device, &halves)?, &mut out, &mut wide)
            .launch(32)?;
        assert_same(&out.to_vec()?, &expected, &device);
        assert_same(&wide.to_vec()?, &expected_wide, &device);
    }
    Ok(())
}
