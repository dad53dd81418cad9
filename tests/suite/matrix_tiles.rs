//! The matrix tiles of the language, in matrix units and in ordinary code.

use std::fmt::Debug;

use ka::lang::{LeftMatrix, MatrixShape, RightMatrix, SumMatrix, shared_uninit};
use ka::prelude::*;
use ka::{ErrorKind, Launch, MatrixElement, Result, bf16, f16};

use crate::common::{all_poses, assert_error, assert_same, devices, devices_with, is_sanitizer, marked};

const SQUARE: MatrixShape = MatrixShape::new(16, 16, 16);

fn at(mark: &str) -> String {
    marked(file!(), include_str!("matrix_tiles.rs"), mark)
}

/// Without subgroups each invocation holds whole tiles, which are slow to compile at the sizes of these tests.
fn with_subgroups() -> Vec<Device> {
    devices_with("subgroups", |device| device.info().subgroup_size() > 1)
}

fn one_subgroup(device: &Device, launch: Launch) -> Result<()> {
    launch.workgroup(device.info().subgroup_size()).launch_groups(1).and_then(|()| device.synchronize())
}

/// Each subgroup computes a tile of `2 * (bias + 2a * b)`, with a bias that depends on the position.
#[kernel]
fn by_blocks<T: MatrixElement>(
    a: &NdSlice<T, 2>,
    b: &NdSlice<T, 2>,
    out: &mut NdSlice<T::Sum, 2>,
    double: impl Fn(T) -> T,
    bias: impl Fn(usize) -> T::Sum,
    twice: impl Fn(T::Sum) -> T::Sum,
    #[specialize] shape: MatrixShape,
) {
    let [down, across] = group_position();
    let [row, column] = [(2 * down + subgroup_index()) * shape.rows, across * shape.columns];
    let mut sums = SumMatrix::from_fn(shape, |[i, j]| bias(3 * (row + i) + column + j));
    for k in (0..a.shape()[1]).step_by(shape.depth) {
        let left = LeftMatrix::load_block(shape, a, [row, k]).map(&double);
        sums.add_product(&left, &RightMatrix::load_block(shape, b, [k, column]));
    }
    sums.map(twice).store_block(out, [row, column]);
}

macro_rules! check_blocks {
    ($device:expr, $ty:ty, $sum:ty, $shape:expr, $sizes:expr) => {{
        let (device, shape, [m, k, n]): (&Device, MatrixShape, [usize; 3]) = ($device, $shape, $sizes);
        let mut rng = fastrand::Rng::with_seed(1);
        let mut elements = |len| (0..len).map(|_| <$ty>::from_sum(rng.i8(-60..60) as $sum)).collect::<Vec<$ty>>();
        let [x, y] = [elements(m * k), elements(k * n)];
        let double = |x: $ty| <$ty>::from_sum(x.to_sum() + x.to_sum());
        let expected = (0..m * n).map(|index| {
            let [i, j] = [index / n, index % n];
            let sum: $sum = (0..k).map(|step| double(x[i * k + step]).to_sum() * y[step * n + j].to_sum()).sum();
            (sum + (3 * i + j) as $sum) * 2 as $sum
        });
        let a = Array::from_slice(device, &x)?.into_shape([m, k])?;
        let b = Array::from_slice(device, &y)?.into_shape([k, n])?;
        let mut out = Array::zeros(device, [m, n])?;
        let double = op!(|x: $ty| <$ty>::from_sum(x.to_sum() + x.to_sum()));
        by_blocks(&a, &b, &mut out, double, op!(|i: usize| i as $sum), op!(|x: $sum| x + x), shape)
            .workgroup([1, 2 * device.info().subgroup_size()])
            .launch_groups([m.div_ceil(2 * shape.rows), n.div_ceil(shape.columns)])?;
        assert_same(&out.to_vec()?, &expected.collect::<Vec<_>>(), (device, stringify!($ty), shape));
    }};
}

#[test]
fn tiles_multiply_on_every_kind_of_device() -> Result<()> {
    for device in all_poses() {
        let shape =
            if device.info().subgroup_size() < 8 { MatrixShape::new(4, 4, 2) } else { MatrixShape::new(16, 8, 8) };
        check_blocks!(&device, f16, f32, shape, [35, 40, 24]);
    }
    Ok(())
}

#[test]
fn tiles_take_each_type_and_any_shape() -> Result<()> {
    with_subgroups().iter().try_for_each(check_each_type)
}

pub fn check_each_type(device: &Device) -> Result<()> {
    let unit = |shapes: Vec<MatrixShape>| shapes.first().copied().unwrap_or(MatrixShape::new(4, 8, 2));
    let info = device.info();
    let MatrixShape { rows, columns, depth } = unit(info.matrix_shapes::<f16>());
    // Several fragments in each direction, with rows that are aligned and then with rows that are not.
    for sizes in [[70, 80, 72], [37, 35, 33]] {
        check_blocks!(device, f16, f32, MatrixShape::new(2 * rows, 2 * columns, 2 * depth), sizes);
    }
    check_blocks!(device, bf16, f32, unit(info.matrix_shapes::<bf16>()), [35, 40, 24]);
    check_blocks!(device, i8, i32, unit(info.matrix_shapes::<i8>()), [35, 80, 48]);
    check_blocks!(device, u8, u32, unit(info.matrix_shapes::<u8>()), [35, 80, 48]);
    check_blocks!(device, f32, f32, MatrixShape::new(3, 6, 5), [10, 11, 13]);
    Ok(())
}

/// Passes a product through shared memory, transposed, and multiplies it again.
#[kernel]
fn through_shared(x: &[f16], start: usize, stride: usize, turns: usize, out: &mut [f32]) {
    let halves = shared::<f16, 512>();
    let left = LeftMatrix::load(SQUARE, x, start, [stride, 1]); // loads
    let rights = [RightMatrix::load(SQUARE, x, 0, [1, 16]), RightMatrix::filled(SQUARE, f16::ONE)];
    let mut sums = SumMatrix::filled(SQUARE, 1.0);
    for turn in 0..turns {
        sums.add_product(&left, &rights[turn % 2]);
    }
    sums.store(halves, 8, [1, 24]);
    sums.add_product(&LeftMatrix::load(SQUARE, &halves[8..], 0, [24, 1]), &rights[1]);
    sums.store(out, start % 7, [20, 1]); // stores
}

fn through_shared_on_host(x: &[f16], start: usize, stride: usize) -> Vec<f32> {
    let term = |i: usize, j: usize, k: usize| x[start + i * stride + k].to_f32() * (2.0 * x[16 * j + k].to_f32() + 1.0);
    let first = |i, j| 1.0 + (0..16).map(|k| term(i, j, k)).sum::<f32>();
    let mut out = vec![0.0; 330];
    for (i, j) in (0..256).map(|index| (index / 16, index % 16)) {
        out[start % 7 + 20 * i + j] = first(i, j) + (0..16).map(|k| first(k, i)).sum::<f32>();
    }
    out
}

#[test]
fn tiles_go_through_slices_and_are_checked() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(2);
    let halves: Vec<f16> = (0..600).map(|_| rng.i8(-3..=3).into()).collect();
    for device in with_subgroups() {
        let x = Array::from_slice(&device, &halves)?;
        let mut out = Array::zeros(&device, 330)?;
        // Aligned, unaligned, with rows that overlap, and up to the last element.
        for [start, stride] in [[56, 24], [3, 16], [0, 17], [56, 0], [104, 32]] {
            out.fill(0.0)?;
            one_subgroup(&device, through_shared(&x, start, stride, 3, &mut out))?;
            assert_same(&out.to_vec()?, &through_shared_on_host(&halves, start, stride), (&device, start, stride));
        }
        out.fill(0.0)?;
        for [start, stride] in [[112, 32], [105, 32], [600, 0], [1 << 30, 16], [0, 1 << 21], [8, (1 << 32) / 15 + 7]] {
            let parts = [&at("loads"), "tile out of bounds", "the len is 600", &format!("start at {start}")];
            assert_error(
                one_subgroup(&device, through_shared(&x, start, stride, 3, &mut out)),
                ErrorKind::Fault,
                &parts,
            );
        }
        let short = through_shared(&x, 0, 16, 3, &mut out.slice_mut(..315)?);
        assert_error(one_subgroup(&device, short), ErrorKind::Fault, &[&at("stores"), "the len is 315"]);
        assert_same(&out.to_vec()?, &[0.0; 330], (&device, "nothing is written after a fault"));
    }
    Ok(())
}

#[kernel]
fn misused(x: &[f16], out: &mut [f32], side: usize, #[specialize] mistake: u32) {
    let mut sums = SumMatrix::<f16>::filled(SQUARE, 0.0);
    let other = SumMatrix::filled(SQUARE, 1.0);
    let left = LeftMatrix::filled(SQUARE, f16::ONE);
    match mistake {
        0 => sums.add_product(&left, &RightMatrix::load(SQUARE, x, local_index(), [16, 1])), // start
        1 => sums.add_product(&left, &RightMatrix::load(SQUARE, &x[local_index()..], 0, [16, 1])), // slice
        2 if lane_index() == 0 => sums = sums.map(|sum| sum + 1.0),                          // branch
        3 if lane_index() == 0 => sums = other,
        4 => sums = SumMatrix::filled(MatrixShape::new(side, 16, 16), 0.0), // unknown
        5 => sums = SumMatrix::filled(MatrixShape::new(0, 16, 300), 0.0),
        6 if side > 0 => sums = SumMatrix::filled(MatrixShape::new(16, 16, 32), 0.0),
        7 => sums.add_product(&left, &RightMatrix::filled(MatrixShape::new(16, 32, 16), f16::ONE)), // shapes
        8 => sums = sums.map(|sum| [1.0][sum as usize + side]),                                     // closure
        9 => sums.store(&mut [0.0f32; 256], 0, [16, 1]),                                            // local
        10 => {
            let own = [lane_index() as f32; 256];
            sums = SumMatrix::load(SQUARE, &own[..], 0, [16, 1]); // own
        }
        11 => sums = SumMatrix::filled(MatrixShape::new(256, 256, 256), 0.0),
        _ => {}
    }
    sums.store(out, 0, [16, 1]); // last
}

#[test]
fn mistakes_with_tiles_are_named() -> Result<()> {
    use ErrorKind::{Fault, InvalidKernel};
    let cases: [(ErrorKind, &[&str]); 12] = [
        (InvalidKernel, &[&at("start"), "different arguments"]),
        (InvalidKernel, &[&at("slice"), "different arguments"]),
        (InvalidKernel, &[&at("branch"), "only part of a subgroup"]),
        (InvalidKernel, &[&at("last"), "different arguments"]),
        (InvalidKernel, &[&at("unknown"), "known when the kernel is compiled"]),
        (InvalidKernel, &["1..=256", "[0, 16, 300]"]),
        (InvalidKernel, &["shape of a matrix tile cannot depend"]),
        (Fault, &[&at("shapes"), "[16, 16, 16]", "[16, 32, 16]"]),
        (Fault, &[&at("closure"), "the index is 16"]),
        (InvalidKernel, &[&at("local"), "local array"]),
        (InvalidKernel, &[&at("own"), "local array"]),
        (InvalidKernel, &["too large for a subgroup", "[256, 256, 256]"]),
    ];
    for device in with_subgroups() {
        let x = Array::zeros(&device, 600)?;
        let mut out = Array::zeros(&device, 256)?;
        for (mistake, (kind, parts)) in (0..).zip(cases) {
            assert_error(one_subgroup(&device, misused(&x, &mut out, 16, mistake)), kind, parts);
        }
    }
    Ok(())
}

#[kernel]
fn unordered(out: &mut [f32], #[specialize] writes: bool) {
    // SAFETY: it is not, unless it `writes`, and only the sanitizer runs it.
    let memory = unsafe { shared_uninit::<f32, 256>() };
    if writes && subgroup_index() == 0 {
        SumMatrix::<f16>::filled(SQUARE, 1.0).store(memory, 0, [16, 1]);
    }
    SumMatrix::<f16>::load(SQUARE, memory, 0, [1, 16]).store(out, 256 * subgroup_index(), [16, 1]); // reads
}

#[test]
fn the_sanitizer_checks_tiles() -> Result<()> {
    for device in devices_with("the sanitizer", is_sanitizer) {
        let mut out = Array::zeros(&device, 512)?;
        for (writes, finding) in [(true, "race"), (false, "uninitialised")] {
            unordered(&mut out, writes).workgroup(2 * device.info().subgroup_size()).launch_groups(1)?;
            let error = device.synchronize().unwrap_err().to_string();
            assert!(error.contains(finding) && error.contains(&at("reads")), "{error}");
        }
    }
    Ok(())
}

/// Several lanes load each element of so odd a tile, and one of them stores it.
#[kernel]
fn in_place(matrix: &mut NdSlice<f32, 2>) {
    SumMatrix::<f32>::load_block(MatrixShape::new(3, 3, 1), matrix, [0, 1])
        .map(|x| x + 1.0)
        .store_block(matrix, [0, 1]);
}

#[test]
fn a_tile_can_change_in_place() -> Result<()> {
    for device in devices() {
        let mut matrix = Array::from_slice(&device, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?.into_shape([2, 3])?;
        one_subgroup(&device, in_place(&mut matrix))?;
        assert_eq!(matrix.to_vec()?, [1.0, 3.0, 4.0, 4.0, 6.0, 7.0], "{device}");
    }
    Ok(())
}

/// Subgroups exchange tiles through a buffer, and count themselves, in the memory model that matrices need.
#[kernel]
fn through_buffer(scratch: &mut [f32], count: &[AtomicU32], out: &mut [f32]) {
    SumMatrix::<f16>::filled(SQUARE, subgroup_index() as f32 + 1.0).store(scratch, 256 * subgroup_index(), [16, 1]);
    count[0].fetch_add(1, Relaxed);
    barrier();
    let other = SumMatrix::<f16>::load(SQUARE, scratch, 256 * (1 - subgroup_index()), [16, 1]);
    other.for_each(|[i, j], sum| out[256 * subgroup_index() + 16 * i + j] = sum * (i + 2 * j) as f32);
}

#[test]
fn a_barrier_orders_tiles_in_device_memory() -> Result<()> {
    let expected: Vec<f32> = (0..512).map(|at| ((2 - at / 256) * (at / 16 % 16 + 2 * (at % 16))) as f32).collect();
    for device in devices() {
        let group = 2 * device.info().subgroup_size();
        let [mut scratch, mut out] = [Array::zeros(&device, 512)?, Array::zeros(&device, 512)?];
        let mut count = Array::zeros(&device, 1)?;
        through_buffer(&mut scratch, &mut count, &mut out).workgroup(group).launch_groups(1)?;
        assert_same(&out.to_vec()?, &expected, &device);
        assert_eq!(count.to_vec()?, [group as u32]);
    }
    Ok(())
}

#[kernel]
fn square<T: MatrixElement>(x: &[T], out: &mut [T::Sum]) {
    let shape = MatrixShape::new(16, 16, 32);
    let mut sums = SumMatrix::filled(shape, Default::default());
    let left = LeftMatrix::load(shape, x, 0, [32, 1]).map(|element| element);
    sums.add_product(&left, &RightMatrix::load(shape, x, 0, [1, 32]));
    sums.store(out, 0, [16, 1]);
}

fn uses_units<T: MatrixElement + Debug>(device: &Device) -> Result<bool> {
    let x = Array::<T>::zeros(device, 512)?;
    let launch = square(&x, &mut Array::zeros(device, 256)?).workgroup(device.info().subgroup_size());
    let module = rspirv::dr::load_words(launch.spirv()?).unwrap();
    Ok(module
        .all_inst_iter()
        .any(|instruction| instruction.class.opcode == rspirv::spirv::Op::CooperativeMatrixMulAddKHR))
}

#[test]
fn a_device_uses_the_units_that_it_has() -> Result<()> {
    let poses = ["sanitize:nvidia", "sanitize:lavapipe", "sanitize:amd"].map(|pose| Device::select(pose).unwrap());
    let drivers = devices_with("a driver", |device| !device.info().driver().starts_with("ka-cpu"));
    for device in poses.iter().chain(drivers.iter().filter(|device| device.info().subgroup_size() > 1)) {
        let info = device.info();
        assert_eq!(uses_units::<f16>(device)?, !info.matrix_shapes::<f16>().is_empty(), "{device}");
        assert_eq!(uses_units::<bf16>(device)?, !info.matrix_shapes::<bf16>().is_empty(), "{device}");
        assert_eq!(uses_units::<i8>(device)?, !info.matrix_shapes::<i8>().is_empty(), "{device}");
        assert!(!uses_units::<f32>(device)? && info.matrix_shapes::<f32>().is_empty(), "{device}");
    }
    assert_eq!(poses[0].info().matrix_shapes::<bf16>(), [SQUARE]);
    if std::env::var_os("KA_TEST_MATRIX_UNITS").is_some() {
        assert!(drivers.iter().all(|device| !device.info().matrix_shapes::<f16>().is_empty()) && !drivers.is_empty());
    }
    Ok(())
}
