//! What the CPU device and the sanitizer say that they can do.

use ka_core::backend::{Description, DeviceKind};
use ka_core::target::{Capabilities, DriverBugs, Engine, Target, Tuning};
use ka_core::{Result, error};

/// Options that stand for others.
const PRESETS: &[(&str, &str)] = &[
    ("nvidia", "subgroup=32,forward-progress"),
    ("amd", "subgroup=64"),
    ("intel", "subgroup=16"),
    ("apple", "subgroup=32,no-f64"),
    ("minimal", "min-limits,only-32-bit,basic-subgroups"),
];

fn describe(name: String, kind: DeviceKind, target: Target, forward_progress: bool) -> Description {
    Description {
        name,
        driver: format!("ka-cpu {}", env!("CARGO_PKG_VERSION")),
        kind,
        target,
        memory_bytes: None,
        forward_progress,
    }
}

pub fn cpu() -> Description {
    // With this many lanes, interpreting a statement costs little next to its loop.
    let tuning = Tuning { hidden_group_size: Some(2048), ..Tuning::plain(&Capabilities::FULL) };
    let capabilities = Capabilities { max_shared_bytes: 64 << 10, ..Capabilities::FULL };
    let target = Target { engine: Engine::Interpreter, capabilities, bugs: DriverBugs::NONE, tuning };
    describe("CPU".into(), DeviceKind::Cpu, target, false)
}

pub fn sanitizer(options: &str) -> Result<Description> {
    let expand = |option| PRESETS.iter().find(|preset| preset.0 == option).map_or(option, |preset| preset.1).split(',');
    let mut offered = Capabilities::FULL;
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
                     `only-32-bit`, `forward-progress`, and the poses `nvidia`, `amd`, `intel`, `apple` and `minimal`"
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
    Ok(describe(name, DeviceKind::Sanitizer, target, forward_progress))
}
