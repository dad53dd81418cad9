//! The drivers that code is emitted for. A Vulkan device describes itself, so these stand in for one that is not at
//! hand: in the sanitizer's poses, and in tests.

use crate::ir::{Component, MatrixUnit, MatrixUnits};
use crate::target::{Capabilities, DriverBugs, Engine, Estimates, Target, Tuning};

/// A driver, on a typical device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// NVIDIA's 580, on an H100.
    Nvidia,
    /// Mesa's RADV, on RDNA 2.
    Amd,
    /// Mesa's ANV, on a GPU with `f64`.
    Intel,
    /// MoltenVK, on Apple's own GPUs.
    Apple,
    /// Mesa 22.3's software driver.
    Lavapipe22,
    /// Mesa 26.2's.
    Lavapipe26,
    /// The least that Vulkan allows.
    Minimal,
}

impl Driver {
    /// Each of them.
    pub const ALL: [Self; 7] =
        [Self::Nvidia, Self::Amd, Self::Intel, Self::Apple, Self::Lavapipe22, Self::Lavapipe26, Self::Minimal];

    /// What it is compiled for.
    pub fn target(self) -> Target {
        self.target_with(self.capabilities())
    }

    /// The same on a device with other capabilities.
    pub fn target_with(self, capabilities: Capabilities) -> Target {
        let bugs = match self {
            Self::Nvidia => DriverBugs::NVIDIA,
            Self::Apple => DriverBugs::MOLTENVK,
            Self::Lavapipe22 => DriverBugs::lavapipe(22),
            Self::Lavapipe26 => DriverBugs::lavapipe(26),
            Self::Amd | Self::Intel | Self::Minimal => DriverBugs::NONE,
        };
        let is_software = matches!(self, Self::Lavapipe22 | Self::Lavapipe26);
        let tuning = if is_software { Tuning::software(&capabilities) } else { Tuning::gpu(&capabilities) };
        Target { engine: Engine::Vulkan, capabilities, bugs, tuning }
    }

    fn capabilities(self) -> Capabilities {
        use Component::{Bf16, F16, I8, U8};
        let common = Capabilities { rounds_to_even: true, max_shared_bytes: 32 << 10, ..Capabilities::FULL };
        let gpu = Capabilities { reconverges: true, exact_division: false, extrema_ignore_nan: false, ..common };
        let mesa =
            Capabilities { keeps_subnormals32: true, keeps_subnormals64: true, max_shared_bytes: 64 << 10, ..gpu };
        let lavapipe = Capabilities { atomic_add32: true, subgroup_size: 8, ..common };
        let units = |units: &[(Component, [u8; 3])]| {
            MatrixUnits::new(units.iter().map(|&(factor, shape)| MatrixUnit { factor, shape }))
        };
        match self {
            Self::Nvidia => Capabilities {
                matrix_units: units(&[(F16, [16; 3]), (Bf16, [16; 3]), (I8, [16, 16, 32]), (U8, [16, 16, 32])]),
                atomic_add32: true,
                atomic_add64: true,
                reconverges: true,
                estimates: Estimates::Tight,
                max_shared_bytes: 48 << 10,
                ..common
            },
            Self::Amd => Capabilities { subgroup_size: 64, ..mesa },
            Self::Intel => Capabilities { subgroup_size: 16, ..mesa },
            Self::Apple => Capabilities {
                float64: false,
                float_controls64: false,
                atomic64: false,
                shared_atomic64: false,
                atomic_add32: true,
                orders_memory: false,
                ..gpu
            },
            Self::Lavapipe22 => Capabilities { fused_multiply_add: false, ..lavapipe },
            Self::Lavapipe26 => Capabilities { matrix_units: units(&[F16, I8, U8].map(|ty| (ty, [8; 3]))), ..lavapipe },
            Self::Minimal => Capabilities::MINIMAL,
        }
    }
}
