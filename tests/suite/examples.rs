//! The examples check their own results, so running them is a test.
#![allow(dead_code, clippy::duplicate_mod, reason = "each example is also a program of its own")]

#[path = "../../examples/black_scholes.rs"]
mod black_scholes;
#[path = "../../examples/copy.rs"]
mod copy;
#[path = "../../examples/graph.rs"]
mod graph;
#[path = "../../examples/heat.rs"]
mod heat;
#[path = "../../examples/histogram.rs"]
mod histogram;
#[path = "../../examples/matmul.rs"]
mod matmul;
#[path = "../../examples/missing_barrier.rs"]
pub mod missing_barrier;
#[path = "../../examples/n_body.rs"]
mod n_body;
#[path = "../../examples/neighbours.rs"]
mod neighbours;
#[path = "../../examples/network.rs"]
mod network;
#[cfg(feature = "ash")]
#[path = "../../examples/particles/main.rs"]
pub mod particles;
#[path = "../../examples/quickstart.rs"]
pub mod quickstart;
#[path = "../../examples/ray_tracer/main.rs"]
mod ray_tracer;
#[path = "../../examples/sensitivity.rs"]
mod sensitivity;
#[path = "../../examples/sort_npy.rs"]
mod sort_npy;
#[path = "../../examples/transpose.rs"]
mod transpose;

/// scripts/test-drivers runs the whole of it.
#[path = "../../examples/self_test"]
pub mod self_test {
    pub mod check;
    pub mod maths;
}

use std::error::Error;
use std::fs;
use std::path::Path;

use crate::common::{devices, fast_devices, in_child, offers, scratch_folder};

/// Runs the examples that take a device. Their pictures go to `folder`.
pub fn run_all(device: &ka::Device, folder: &Path) -> Result<(), Box<dyn Error>> {
    if offers(device, "f64 for black_scholes", device.info().has_float64()) {
        black_scholes::run(device, 1000)?;
    }
    copy::run(device)?;
    graph::run(device, 500)?;
    heat::run(device, 40, 30, &folder.join("heat.png"))?;
    histogram::run(device, 10_001)?;
    matmul::run(device, [50, 37, 19])?;
    n_body::run(device, 300)?;
    neighbours::run(device, 300, 0.2)?;
    network::run(device, 30, 2, &folder.join("loss.svg"))?;
    ray_tracer::run(device, [90, 120], &folder.join("rays.png"))?;
    sensitivity::run(device, 70)?;
    transpose::run(device, [70, 33])?;
    Ok(())
}

#[test]
fn examples_match_the_host() -> Result<(), Box<dyn Error>> {
    let folder = scratch_folder("examples");
    missing_barrier::main()?;
    for device in devices() {
        run_all(&device, &folder)?;
    }
    assert!(fs::read(folder.join("heat.png"))?.starts_with(b"\x89PNG"));
    Ok(fs::remove_dir_all(folder)?)
}

#[test]
fn the_network_learns_its_spirals() -> Result<(), Box<dyn Error>> {
    let folder = scratch_folder("network");
    for device in fast_devices() {
        let [first, last] = network::run(&device, 90, 60, &folder.join("loss.svg"))?;
        assert!((first - 3f32.ln()).abs() < 0.2 && last < 0.1, "{device}: from {first} to {last}");
    }
    assert!(fs::read_to_string(folder.join("loss.svg"))?.contains("<polyline"));
    Ok(fs::remove_dir_all(folder)?)
}

#[test]
fn the_quickstart_falls_back_to_the_cpu_and_vulkan_does_not() -> ka::Result<()> {
    let Some(child) = in_child(&[("VK_DRIVER_FILES", "none"), ("VK_ICD_FILENAMES", "none"), ("KA_DEVICE", "")]) else {
        crate::common::assert_error(ka::Device::select("vulkan"), ka::ErrorKind::NoDevice, &["Vulkan"]);
        return quickstart::main();
    };
    assert!(String::from_utf8_lossy(&child.stdout).contains("device: CPU"));
    Ok(())
}

#[test]
fn sort_npy_sorts_a_file_or_names_what_is_wrong() -> Result<(), Box<dyn Error>> {
    let folder = scratch_folder("npy");
    let device = &devices()[0];
    let input = folder.join("in.npy");
    let output = folder.join("out.npy");
    npyz::to_file_1d(&input, [7i32, -2, i32::MAX, 4])?;
    let whole = fs::read(&input)?;
    let as_text = whole.iter().map(|&byte| if byte == b'i' { b'S' } else { byte }).collect::<Vec<_>>();
    for (bytes, cause) in [
        (&whole[..whole.len() - 3], "truncated"),
        (&whole[..20], "truncated"),
        (b"1,2,3,4,5,6,7,8,9", "not a .npy"),
        (&as_text, "unsupported"),
    ] {
        fs::write(&input, bytes)?;
        let message = sort_npy::run(device, &input, &output).unwrap_err().to_string();
        assert!(message.contains(cause) && !output.exists(), "{message}");
    }
    fs::write(&input, whole)?;
    assert_eq!(
        sort_npy::run(device, &input, &output)?,
        "count: 4\nsum: 2147483656\nminimum: -2\nmedian: 5.5\nmaximum: 2147483647"
    );
    assert_eq!(npyz::NpyFile::new(fs::File::open(&output)?)?.into_vec::<i32>()?, [-2, 4, 7, i32::MAX]);
    Ok(fs::remove_dir_all(folder)?)
}
