//! The devices to test on, and checks that say where results differ.

use std::fmt::Debug;
use std::process::{Command, Output};

use ka::{Device, ErrorKind};

fn open(names: &str) -> Vec<Device> {
    names
        .split_whitespace()
        .map(|name| {
            Device::select(name).unwrap_or_else(|cause| panic!("the tests need `{name}`; see docs/testing.md: {cause}"))
        })
        .collect()
}

/// Fresh devices, so that no test sees another's fault. `KA_TEST_DEVICES` names others.
pub fn devices() -> Vec<Device> {
    let devices = open(&std::env::var("KA_TEST_DEVICES").unwrap_or("cpu sanitize vulkan".into()));
    if let Ok(size) = std::env::var("KA_TEST_SUBGROUP") {
        assert!(
            devices.iter().all(|device| device.info().subgroup_size().to_string() == size),
            "the driver ignores its width"
        );
    }
    devices
}

/// Those, and the sanitizer posing as other hardware.
pub fn all_poses() -> Vec<Device> {
    let poses = "sanitize:nvidia sanitize:amd sanitize:intel sanitize:apple sanitize:minimal sanitize:subgroup=4 sanitize:subgroup=8 sanitize:subgroup=128";
    devices().into_iter().chain(open(if std::env::var_os("KA_TEST_DEVICES").is_some() { "" } else { poses })).collect()
}

pub fn is_gpu(device: &Device) -> bool {
    matches!(device.info().kind(), ka::DeviceKind::DiscreteGpu | ka::DeviceKind::IntegratedGpu)
}

/// Whether a device without 64-bit types refused the work for that reason. If so, this says "skipped".
pub fn needs_64_bits<T>(device: &Device, result: &ka::Result<T>) -> bool {
    let refusal = result.as_ref().err().filter(|error| {
        let text = error.to_string();
        !device.info().has_int64() && (text.contains("shaderInt64") || text.contains("shaderFloat64"))
    });
    refusal.inspect(|error| eprintln!("skipped on {device}: {error}")).is_some()
}

#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T], context: impl Debug) {
    assert_eq!(actual.len(), expected.len(), "{context:?}: lengths");
    let wrong: Vec<_> = actual.iter().zip(expected).enumerate().filter(|(_, (a, b))| a != b).take(4).collect();
    assert!(wrong.is_empty(), "{context:?}: (index, (device, host)) {wrong:?}");
}

#[track_caller]
pub fn assert_error<T>(result: ka::Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {parts:?}") };
    assert!(
        error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)),
        "expected {kind:?} with {parts:?}, got {error:?}"
    );
}

/// `file:line:` of the line of `source` that ends in this comment.
pub fn marked(file: &str, source: &str, mark: &str) -> String {
    format!(
        "{file}:{}:",
        1 + source.lines().position(|line| line.ends_with(&format!("// {mark}"))).expect("the mark exists")
    )
}

/// Runs the calling test again in a process of its own. There, this returns `None`.
pub fn in_child(variables: &[(&str, &str)]) -> Option<Output> {
    let test = std::thread::current().name()?.to_owned();
    std::env::var_os("KA_TEST_CHILD").is_none().then(|| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command
            .args(["--exact", &test, "--nocapture"])
            .env("KA_TEST_CHILD", "1")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output
    })
}

pub fn scratch_folder(name: &str) -> std::path::PathBuf {
    let folder = std::env::temp_dir().join(format!("ka-{name}-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    folder
}
