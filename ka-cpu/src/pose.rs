//! What the CPU device and the sanitizer say that they can do.

use ka_core::backend::{Description, DeviceKind};
use ka_core::target::{Capabilities, Driver, DriverBugs, Engine, Estimates, Target, Tuning};
use ka_core::{Result, error};

/// Each pose's name, the options that it stands for, and its driver.
const POSES: &[(&str, &str, Driver)] = &[
    ("nvidia", "subgroup=32,forward-progress", Driver::Nvidia),
    ("amd", "subgroup=64", Driver::Amd),
    ("intel", "subgroup=16", Driver::Intel),
    ("apple", "subgroup=32,no-f64", Driver::Apple),
    ("lavapipe", "subgroup=8", Driver::Lavapipe26),
    ("minimal", "min-limits,only-32-bit,basic-subgroups", Driver::Minimal),
];

fn describe(name: String, kind: DeviceKind, target: Target) -> Description {
    let driver = format!("ka-cpu {}", env!("CARGO_PKG_VERSION"));
    Description { name, driver, kind, target, memory_bytes: None, forward_progress: false, poses_as: None }
}

pub fn cpu() -> Description {
    // With this many lanes, interpreting a statement costs little next to its loop.
    let tuning = Tuning { hidden_group_size: Some(2048), ..Tuning::plain(&Capabilities::FULL) };
    let capabilities = Capabilities { max_shared_bytes: 64 << 10, estimates: Estimates::None, ..Capabilities::FULL };
    let target = Target { engine: Engine::Interpreter, capabilities, bugs: DriverBugs::NONE, tuning };
    describe("CPU".into(), DeviceKind::Cpu, target)
}

pub fn sanitizer(options: &str) -> Result<Description> {
    let pose = |option: &str| POSES.iter().find(|(name, ..)| *name == option);
    let expand = |option| pose(option).map_or(option, |(_, options, _)| options).split(',');
    let poses_as = options.rsplit(',').find_map(|option| pose(option.trim())).map(|&(.., driver)| driver);
    // A pose computes the float functions by the same steps as its driver.
    let estimates = poses_as.map_or(Estimates::None, |driver| driver.target().capabilities.estimates);
    let mut offered = Capabilities { estimates, ..Capabilities::FULL };
    let mut forward_progress = false;
    for option in options.split(',').map(str::trim).flat_map(expand) {
        let Capabilities { max_group_size, max_shared_bytes, .. } = Capabilities::MINIMAL;
        match option.strip_prefix("subgroup=").map_or((option, None), |size| ("subgroup", size.parse::<u32>().ok())) {
            ("", _) => {}
            ("subgroup", Some(size @ 4..=128)) if size.is_power_of_two() => offered.subgroup_size = size,
            ("basic-subgroups", _) => offered.subgroup_size = 1,
            ("min-limits", _) => offered = Capabilities { max_group_size, max_shared_bytes, ..offered },
            ("no-f64", _) => {
                offered = Capabilities { float64: false, atomic64: false, shared_atomic64: false, ..offered }
            }
            ("only-32-bit", _) => {
                offered = Capabilities {
                    int64: false,
                    float64: false,
                    storage8: false,
                    storage16: false,
                    atomic64: false,
                    shared_atomic64: false,
                    ..offered
                }
            }
            ("forward-progress", _) => forward_progress = true,
            _ => {
                return Err(error!(
                    NoDevice,
                    "the sanitizer has no option `{option}`; it has `subgroup=` 4, 8, 16, 32, 64 or 128, `basic-subgroups`, `min-limits`, `no-f64`, \
                     `only-32-bit`, `forward-progress`, and the poses `nvidia`, `amd`, `intel`, `apple`, `lavapipe` and `minimal`"
                ));
            }
        }
    }
    let name = if options.is_empty() { "CPU sanitizer".into() } else { format!("CPU sanitizer ({options})") };
    let target = Target {
        engine: Engine::Sanitizer,
        capabilities: offered,
        bugs: DriverBugs::NONE,
        tuning: Tuning::plain(&offered),
    };
    Ok(Description { forward_progress, poses_as, ..describe(name, DeviceKind::Sanitizer, target) })
}
