//! The devices to test on, and checks that say where results differ.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::io::Write;
use std::process::{Command, Output};
use std::sync::Mutex;

use ka::{Device, DeviceKind, ErrorKind};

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
    let usual = if cfg!(feature = "jit") { "cpu sanitize vulkan cpu:interpreter" } else { "cpu sanitize vulkan" };
    let devices = open(&std::env::var("KA_TEST_DEVICES").unwrap_or(usual.into()));
    assert!(!devices.is_empty(), "KA_TEST_DEVICES names no device");
    if let Ok(size) = std::env::var("KA_TEST_SUBGROUP") {
        assert!(
            devices.iter().all(|device| device.info().subgroup_size().to_string() == size),
            "the driver ignores its width"
        );
    }
    devices
}

/// Whether the user has chosen the devices, so that a test may find none that suits it.
fn is_narrowed() -> bool {
    std::env::var_os("KA_TEST_DEVICES").is_some()
}

/// Says that a device sits out some or all of the test. Where the user has chosen the devices, the line
/// goes past the harness's capture, since the test may then pass without having run.
#[expect(clippy::explicit_write, reason = "the harness captures `eprintln!`")]
fn report_skip(device: &Device, need: &str) {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("skipped on {device}: {} needs {need}", std::thread::current().name().unwrap_or("a test"));
    if !is_narrowed() {
        eprintln!("{line}");
    } else if REPORTED.lock().unwrap().insert(line.clone()) {
        writeln!(std::io::stderr(), "{line}").unwrap();
    }
}

/// The devices that have what a test needs. Of the default ones, at least one must.
pub fn devices_with(need: &str, is_fit: impl Fn(&Device) -> bool) -> Vec<Device> {
    let (fit, unfit): (Vec<_>, Vec<_>) = devices().into_iter().partition(is_fit);
    unfit.iter().for_each(|device| report_skip(device, need));
    assert!(!fit.is_empty() || is_narrowed(), "the test needs {need}, and found no such device");
    fit
}

/// The devices but for the sanitizer, which takes too long over large inputs.
pub fn fast_devices() -> Vec<Device> {
    devices_with("a faster device than the sanitizer", |device| !is_sanitizer(device))
}

/// Whether a device can run one part of a test. The CPU device must, so that every part runs by default.
pub fn offers(device: &Device, need: &str, is_offered: bool) -> bool {
    if !is_offered {
        assert!(device.info().kind() != DeviceKind::Cpu, "the CPU device lacks {need}");
        report_skip(device, need);
    }
    is_offered
}

/// The devices to test, and the sanitizer posing as other hardware.
pub fn all_poses() -> Vec<Device> {
    devices_and(
        "sanitize:nvidia sanitize:amd sanitize:intel sanitize:apple sanitize:minimal \
         sanitize:subgroup=4 sanitize:subgroup=8 sanitize:subgroup=128",
    )
}

/// The devices to test and, unless the user has chosen those, some more.
pub fn devices_and(names: &str) -> Vec<Device> {
    devices().into_iter().chain(open(if is_narrowed() { "" } else { names })).collect()
}

pub fn is_sanitizer(device: &Device) -> bool {
    device.info().kind() == DeviceKind::Sanitizer
}

pub fn is_gpu(device: &Device) -> bool {
    matches!(device.info().kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu)
}

/// Whether a device without 64-bit types refused the work for that reason. If so, this says "skipped".
pub fn needs_64_bits<T>(device: &Device, result: &ka::Result<T>) -> bool {
    let is_refused = result.as_ref().is_err_and(|error| {
        let text = error.to_string();
        !device.info().has_int64() && (text.contains("shaderInt64") || text.contains("shaderFloat64"))
    });
    !offers(device, "64-bit types", !is_refused)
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

/// Whether this is a process that [`in_child`] started.
pub fn is_child() -> bool {
    std::env::var_os("KA_TEST_CHILD").is_some()
}

/// Runs the calling test again in a process of its own. There, this returns `None`.
pub fn in_child(variables: &[(&str, &str)]) -> Option<Output> {
    if is_child() {
        return None;
    }
    let thread = std::thread::current();
    let test = thread.name().expect("the harness names a test's thread");
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test, "--include-ignored", "--nocapture"])
        .env("KA_TEST_CHILD", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // A name that matches no test would succeed too.
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "the child did not run `{test}`");
    Some(output)
}

pub fn scratch_folder(name: &str) -> std::path::PathBuf {
    let folder = std::env::temp_dir().join(format!("ka-{name}-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    folder
}
