//! Refuses what the device lacks, at the first line that needs it.

use crate::ir::{Kind, Module, Space, Ty};
use crate::target::Capabilities;
use crate::{Location, Result, error};

#[derive(Clone, Copy, PartialEq)]
enum Feature {
    Float64,
    Int64,
    MemoryOrder,
    Atomic64,
    SharedAtomic64,
}

impl Feature {
    fn describe(self) -> &'static str {
        match self {
            Self::Float64 => "`f64` (shaderFloat64)",
            Self::Int64 => "64-bit integers (shaderInt64), which `f64` and 64-bit atomics need",
            Self::MemoryOrder => "fences, and atomic orderings other than `Relaxed`",
            Self::Atomic64 => "64-bit atomics (shaderBufferInt64Atomics)",
            Self::SharedAtomic64 => "64-bit atomics in shared memory (shaderSharedInt64Atomics)",
        }
    }
}

pub fn check(module: &Module, offered: &Capabilities) -> Result<()> {
    let mut lacking: Vec<(Feature, Location)> = Vec::new();
    module.body.visit(&mut |statement| {
        lacking.extend(missing(module, &statement.kind, offered).map(|feature| (feature, statement.location)));
    });
    // A load of an `f64` looks like one of a `u64`, so the float is the better answer.
    let float = lacking.iter().find(|(feature, _)| *feature == Feature::Float64);
    let Some((feature, at)) = float.or(lacking.first()) else { return Ok(()) };
    let name = module.name;
    Err(error!(Unsupported, "kernel `{name}` at {at} uses a feature that this device lacks: {}", feature.describe()))
}

fn missing(module: &Module, kind: &Kind, offered: &Capabilities) -> Option<Feature> {
    let uses = |ty| kind.results().iter().chain(&module.operands(kind)).any(|&id| module.ty(id) == ty);
    match kind {
        _ if !offered.float64 && uses(Ty::F64) => Some(Feature::Float64),
        _ if !offered.int64 && uses(Ty::I64) => Some(Feature::Int64),
        _ if !offered.orders_memory && kind.orders_memory() => Some(Feature::MemoryOrder),
        Kind::Atomic(atomic) if module.ty(atomic.result).bits() == 64 => match module.space(atomic.address.memory) {
            Space::Buffer(_) if !offered.atomic64 => Some(Feature::Atomic64),
            Space::Shared { .. } if !offered.shared_atomic64 => Some(Feature::SharedAtomic64),
            _ => None,
        },
        _ => None,
    }
}
