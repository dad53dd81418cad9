//! What the CPU device and the sanitizer say that they can do.

use ka_core::backend::{Description, DeviceKind};
use ka_core::driver::Driver;
use ka_core::ir::MatrixUnits;
use ka_core::target::{Capabilities, DriverBugs, Engine, Estimates, Target, Tuning};
use ka_core::{Result, error};

const POSES: [(&str, Driver); 6] = [
    ("nvidia", Driver::Nvidia),
    ("amd", Driver::Amd),
    ("intel", Driver::Intel),
    ("apple", Driver::Apple),
    ("lavapipe", Driver::Lavapipe26),
    ("minimal", Driver::Minimal),
];

/// The option that makes floats as bad as the device may.
const WORST_FLOATS: &str = "worst-floats";

pub fn has_worst_floats(options: &str) -> bool {
    options.split(',').any(|option| option.trim() == WORST_FLOATS)
}

fn describe(name: String, kind: DeviceKind, target: Target) -> Description {
    let driver = format!("ka-cpu {}", env!("CARGO_PKG_VERSION"));
    Description { name, driver, kind, target, memory_bytes: None, forward_progress: false, poses_as: None }
}

const CPU: Capabilities = Capabilities { max_shared_bytes: 64 << 10, estimates: Estimates::None, ..Capabilities::FULL };

pub fn interpreter(name: &str) -> Description {
    // With this many lanes, interpreting a statement costs little next to its loop.
    let tuning = Tuning { hidden_group_size: Some(2048), ..Tuning::plain(&CPU) };
    let target = Target { engine: Engine::Interpreter, capabilities: CPU, bugs: DriverBugs::NONE, tuning };
    describe(name.into(), DeviceKind::Cpu, target)
}

pub fn native() -> Description {
    let tuning = Tuning { hidden_group_size: Some(256), reshapes_loops: true, ..Tuning::plain(&CPU) };
    let target = Target { engine: Engine::Native, capabilities: CPU, bugs: DriverBugs::NONE, tuning };
    let plain = describe("CPU".into(), DeviceKind::Cpu, target);
    Description { driver: format!("{} with Cranelift", plain.driver), ..plain }
}

/// The other options change the pose's device, wherever they stand.
pub fn sanitizer(options: &str) -> Result<Description> {
    let pose = |option: &str| POSES.iter().find(|(name, _)| *name == option.trim()).map(|&(_, driver)| driver);
    let poses_as = options.rsplit(',').find_map(pose);
    let (mut offered, bugs) = match poses_as.map(Driver::target) {
        Some(target) => (target.capabilities, target.bugs),
        None if has_worst_floats(options) => {
            (Capabilities { exact_division: false, fused_multiply_add: false, ..Capabilities::FULL }, DriverBugs::NONE)
        }
        None => (Capabilities { estimates: Estimates::None, ..Capabilities::FULL }, DriverBugs::NONE),
    };
    let mut forward_progress = poses_as == Some(Driver::Nvidia);
    for option in options.split(',').map(str::trim).filter(|option| pose(option).is_none()) {
        let Capabilities { max_group_size, max_shared_bytes, .. } = Capabilities::MINIMAL;
        let no_f64 =
            Capabilities { float64: false, atomic64: false, shared_atomic64: false, atomic_add64: false, ..offered };
        match option.strip_prefix("subgroup=").map_or((option, None), |size| ("subgroup", size.parse::<u32>().ok())) {
            ("" | WORST_FLOATS, _) => {}
            ("subgroup", Some(size @ 4..=128)) if size.is_power_of_two() => offered.subgroup_size = size,
            ("basic-subgroups", _) => offered.subgroup_size = 1,
            ("min-limits", _) => offered = Capabilities { max_group_size, max_shared_bytes, ..offered },
            ("no-f64", _) => offered = no_f64,
            ("only-32-bit", _) => offered = Capabilities { int64: false, storage8: false, storage16: false, ..no_f64 },
            ("forward-progress", _) => forward_progress = true,
            _ => {
                return Err(error!(
                    NoDevice,
                    "the sanitizer has no option `{option}`; it has `subgroup=` 4, 8, 16, 32, 64 or 128, `basic-subgroups`, \
                     `min-limits`, `no-f64`, `only-32-bit`, `forward-progress`, `{WORST_FLOATS}`, and the poses `nvidia`, \
                     `amd`, `intel`, `apple`, `lavapipe` and `minimal`"
                ));
            }
        }
    }
    if poses_as.is_some_and(|driver| driver.target().capabilities.subgroup_size != offered.subgroup_size) {
        offered.matrix_units = MatrixUnits::NONE;
    }
    let name = if options.is_empty() { "CPU sanitizer".into() } else { format!("CPU sanitizer ({options})") };
    let target = Target { engine: Engine::Sanitizer, capabilities: offered, bugs, tuning: Tuning::plain(&offered) };
    Ok(Description { forward_progress, poses_as, ..describe(name, DeviceKind::Sanitizer, target) })
}
