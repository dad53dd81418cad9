//! The module of every algorithm and example is valid SPIR-V, for each driver that code is emitted for.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use ka::prelude::*;
use ka::{ScanAlgorithm, SortOptions, f16};

use crate::common::{devices, in_child, offers, scratch_folder};
use crate::{amd, examples, matrix_tiles, metal};

/// The tests run the modules for the other drivers, with validation on.
const POSES: [&str; 6] = ["nvidia", "amd", "intel", "apple", "lavapipe", "minimal"];

/// Reaches each kernel of the algorithms.
fn run_algorithms(device: &Device) -> ka::Result<()> {
    let keys: Vec<u32> = (0..20_000u32).map(|index| index.wrapping_mul(2_654_435_761)).collect();
    let mut values = Array::from_slice(device, &keys)?;
    let table = Array::from_slice(device, &keys)?.into_shape([100, 200])?;
    table.transpose().collect()?;
    for axis in [0, 1] {
        table.sum_axis(axis)?;
        table.scan_axis(axis, op!(|a, b| a ^ b))?;
    }
    values.sum()?;
    values.cumsum()?;
    values.any(op!(|key| key == 1))?;
    values.filter(op!(|key| key % 3 == 0))?;
    values.filter_with(op!(|key| key % 3 == 0), ScanAlgorithm::MultiPass)?;
    values.map(op!(|key| key as u8)).collect()?.cumsum()?;
    values.argsort()?;
    values.reverse()?;
    values.sort_pairs(&mut Array::full(device, keys.len(), [1u32; 40])?)?;
    let falling = SortOptions::by(op!(|a: u32, b: u32| b.cmp(&a)));
    values.sort_pairs_with(&mut Array::from_slice(device, &keys)?, falling)?;
    values.sort_by(op!(|a, b| b.cmp(&a)))?;
    values.sort()?;
    values.lower_bound(&table)?;
    values.merge(&values)?;
    values.run_lengths()?;
    values.scan_by_key(&values, op!(|a, b| a ^ b))?;
    for bins in [10, 10_000] {
        values.histogram(0..=u32::MAX, bins)?;
    }
    let offsets = Array::from_slice(device, &[0, 3, 50, 5000])?;
    values.sum_segments(&offsets)?;
    values.sort_segments(&offsets)?;
    ka::foreachitem!(&offsets, |item| values[item.index] ^= 1)?;
    values.map_in_place(op!(|key| key / 2))?;
    ka::foreachindex!(keys.len(), |index| values[index] += 1)?;
    let floats = table.map(op!(|key| key as f32));
    floats.slice((..9, ..9))?.matmul(&floats.slice((..9, ..))?)?;
    floats.slice((..3, ..3))?.matmul(&floats.slice((..3, ..))?)?;
    // So many rows have the right factor copied first.
    let halves = Array::full(device, [512, 20], f16::ONE)?;
    halves.matmul(&halves.slice((..20, ..9))?)?;
    let mut grid = table.collect()?;
    ka::foreachindex!([100, 200], |[row, column]| grid[[row, column]] = 0)?;
    device.synchronize()
}

/// The names of the kernels that the sources under a folder define.
fn kernels_in(folder: &Path, names: &mut BTreeSet<String>) -> std::io::Result<()> {
    // Only the CPU runs the first. scripts/test-drivers runs the second, with validation.
    if folder.ends_with("chunked") || folder.ends_with("self_test") {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            kernels_in(&path, names)?;
            continue;
        }
        let source = fs::read_to_string(path)?;
        let definitions = source.split("\n#[kernel").skip(1).filter_map(|rest| rest.split_once("fn "));
        names.extend(definitions.filter_map(|(_, rest)| rest.split(['(', '<']).next()).map(String::from));
    }
    Ok(())
}

fn has_matrices(module: &Path) -> std::io::Result<bool> {
    Ok(fs::read_to_string(module.with_extension("spvasm"))?.contains("CooperativeMatrixKHR"))
}

fn validate(path: &Path) -> std::io::Result<()> {
    let output = Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(path).output()?;
    assert!(output.status.success(), "{}: {}", path.display(), String::from_utf8_lossy(&output.stderr));
    Ok(())
}

#[test]
#[ignore = "needs spirv-val, spirv-cross, RADV and the sources"]
fn every_module_is_valid_for_each_driver() -> Result<(), Box<dyn Error>> {
    if amd::serve()? {
        return Ok(());
    }
    let folder = scratch_folder("spirv");
    for pose in POSES {
        let name = format!("sanitize:{pose}");
        if in_child(&[("KA_DUMP", &folder.join(pose).to_string_lossy()), ("KA_DEVICE", &name)]).is_none() {
            let device = Device::new()?;
            run_algorithms(&device)?;
            // Some examples ask for larger workgroups than the least that Vulkan allows.
            if device.info().max_group_size() >= 256 {
                examples::run_all(&device, &folder)?;
            }
            examples::missing_barrier::reverse(&mut Array::zeros(&device, 64)?, true).launch(64)?;
            examples::quickstart::main()?;
            return Ok(fs::remove_dir_all(folder)?);
        }
    }
    let mut unseen = BTreeSet::new();
    for sources in ["src/algorithms", "src/launch", "examples"] {
        kernels_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(sources), &mut unseen)?;
    }
    assert!(unseen.contains("scatter"), "{unseen:?}");
    for pose in POSES {
        for entry in fs::read_dir(folder.join(pose))? {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != "spv") {
                continue;
            }
            // Debian's validator is older than cooperative matrices. scripts/test-matrix-units has a newer one.
            if !has_matrices(&path)? {
                validate(&path)?;
            }
            if pose == "apple" {
                metal::translate(&path)?;
            }
            unseen.remove(path.file_name().and_then(|name| name.to_str()?.split('-').next()).unwrap_or_default());
        }
    }
    amd::compile_all(&folder.join("amd"));
    assert!(unseen.is_empty(), "this test does not reach the kernels {unseen:?}");
    Ok(fs::remove_dir_all(folder)?)
}

/// Lavapipe's modules are validated as they run, and this has those for NVIDIA's shapes and for `bf16`.
#[test]
#[ignore = "needs a spirv-val that knows bfloat16 matrices"]
fn modules_for_matrix_units_are_valid() -> Result<(), Box<dyn Error>> {
    let folder = scratch_folder("matrices");
    if in_child(&[("KA_DUMP", &folder.to_string_lossy())]).is_none() {
        let device = Device::select("sanitize:nvidia")?;
        matrix_tiles::check_each_type(&device)?;
        let halves = Array::full(&device, [32, 32], f16::ONE)?;
        halves.matmul_into(&halves.transpose(), &mut Array::<f32, 2>::zeros(&device, [32, 32])?)?;
        return Ok(fs::remove_dir_all(folder)?);
    }
    let mut count = 0;
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "spv") && has_matrices(&path)? {
            validate(&path)?;
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} modules have matrices");
    Ok(fs::remove_dir_all(folder)?)
}

/// A `usize` of 64 bits takes twice the instructions, and one careless call gives it to a whole kernel.
#[test]
fn the_algorithms_index_with_32_bits() -> Result<(), Box<dyn Error>> {
    let folder = scratch_folder("widths");
    if in_child(&[("KA_DUMP", &folder.to_string_lossy())]).is_none() {
        run_algorithms(&Device::select("sanitize:nvidia")?)?;
        return Ok(fs::remove_dir_all(folder)?);
    }
    let mut wide = BTreeSet::new();
    let mut kernels = 0;
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "ir") {
            kernels += 1;
            let has_wide_group = |line: &str| line.contains("I64") && line.contains("builtin Group");
            if fs::read_to_string(&path)?.lines().any(has_wide_group) {
                wide.insert(path);
            }
        }
    }
    assert!(kernels > 30 && wide.is_empty(), "of {kernels} kernels, these are wide: {wide:?}");
    Ok(fs::remove_dir_all(folder)?)
}

#[kernel(workgroup = 64)]
fn sample(x: &[f32], counts: &[AtomicU32], totals: &[AtomicF32], out: &mut [u8]) {
    let own = x[global_index()];
    let mean = workgroup_reduce(own.sqrt().max(own.mul_add(own, 1.0)), |a, b| a + b) / own;
    totals[0].fetch_add(mean, Relaxed);
    out[counts[0].fetch_add(1, Relaxed) as usize] = (mean as u64).saturating_sub(own as u64) as u8;
}

#[test]
fn a_pose_shows_the_module_that_its_driver_gets() -> ka::Result<()> {
    let module = |device: &Device| {
        let x = Array::zeros(device, 64)?;
        sample(&x, &mut Array::zeros(device, 1)?, &mut Array::zeros(device, 1)?, &mut Array::zeros(device, 64)?).spirv()
    };
    for device in devices().into_iter().filter(|device| device.info().memory_bytes().is_some()) {
        let info = device.info();
        let poses = [("NVIDIA 580", "nvidia"), ("llvmpipe Mesa 26", "lavapipe")];
        let pose = poses.into_iter().find(|(driver, _)| info.driver().starts_with(driver));
        if offers(&device, "a driver that has a pose", pose.is_some())
            && let Some((_, pose)) = pose
        {
            let posed = Device::select(&format!("sanitize:{pose},subgroup={}", info.subgroup_size()))?;
            assert_eq!(posed.info().max_shared_bytes(), info.max_shared_bytes());
            assert!(module(&posed)? == module(&device)?, "{device}");
        }
    }
    let limits = |pose| {
        Device::select(pose).map(|device| (device.info().subgroup_size(), device.info().max_shared_bytes() >> 10))
    };
    assert_eq!(
        [limits("sanitize:apple")?, limits("sanitize:intel")?, limits("sanitize:amd,min-limits")?],
        [(32, 32), (16, 64), (64, 16)]
    );
    Ok(())
}
