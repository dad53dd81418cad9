//! A device's limits and features.

use std::fmt;

use ka_core::backend::{Description, DeviceKind};
use ka_core::ir::Component;

use crate::lang::{MatrixElement, MatrixShape};

/// What a device can do. `Display` shows all of it.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    selector: Option<String>,
    description: Description,
    refusal: Option<String>,
}

impl DeviceInfo {
    pub(super) fn new(selector: Option<String>, description: Description, refusal: Option<String>) -> Self {
        Self { selector, description, refusal }
    }

    /// For an entry of [`all`](Self::all), what [`Device::select`](crate::Device::select) opens it by.
    pub fn selector(&self) -> Option<&str> {
        self.selector.as_deref()
    }

    /// The name of the GPU or CPU device.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// The driver and its version.
    pub fn driver(&self) -> &str {
        &self.description.driver
    }

    /// What runs its kernels.
    pub fn kind(&self) -> DeviceKind {
        self.description.kind
    }

    /// Why it cannot be used, if it cannot.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// The size of its memory in bytes, unless it simply uses the host's.
    pub fn memory_bytes(&self) -> Option<u64> {
        self.description.memory_bytes
    }

    /// The most invocations in a workgroup.
    pub fn max_group_size(&self) -> usize {
        self.description.target.capabilities.max_group_size as usize
    }

    /// The most shared memory of a workgroup, in bytes.
    pub fn max_shared_bytes(&self) -> usize {
        self.description.target.capabilities.max_shared_bytes as usize
    }

    /// The invocations of a subgroup; 1 if it has no subgroup operations.
    pub fn subgroup_size(&self) -> usize {
        self.description.target.capabilities.subgroup_size as usize
    }

    /// Whether it has 64-bit integers of its own, so that arrays can have over 2³² elements. Without them, kernels
    /// compute `u64` and `i64` in two words.
    pub fn has_int64(&self) -> bool {
        self.description.target.capabilities.int64
    }

    /// Whether kernels can use `f64`.
    pub fn has_float64(&self) -> bool {
        self.description.target.capabilities.float64 && self.has_int64()
    }

    /// Whether kernels can use 64-bit atomics, in device and shared memory.
    pub fn has_atomic64(&self) -> bool {
        self.description.target.capabilities.atomic64 && self.description.target.capabilities.shared_atomic64
    }

    /// The products of `T` that its matrix units have an instruction for, the largest first. Matrix tiles of other types and
    /// shapes work too, in ordinary code.
    pub fn matrix_shapes<T: MatrixElement>(&self) -> Vec<MatrixShape> {
        let units = &self.description.target.capabilities.matrix_units;
        let shapes = Component::FACTORS.get(T::__FACTOR).into_iter().flat_map(|&factor| units.of(factor));
        shapes.map(|unit| unit.shape.map(usize::from)).map(|[m, n, k]| MatrixShape::new(m, n, k)).collect()
    }

    /// Whether a workgroup may wait for one with a lower index.
    pub fn has_forward_progress(&self) -> bool {
        self.description.forward_progress
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.selector.iter().try_for_each(|selector| write!(f, "{selector}: "))?;
        write!(f, "{} ({:?}, {})", self.name(), self.kind(), self.driver())?;
        if let Some(refusal) = &self.refusal {
            return write!(f, "\n  unusable: {refusal}");
        }
        self.memory_bytes().iter().try_for_each(|bytes| write!(f, "\n  memory: {} MiB", bytes >> 20))?;
        write!(
            f,
            "\n  workgroups: up to {} invocations and {} shared bytes, in subgroups of {}",
            self.max_group_size(),
            self.max_shared_bytes(),
            self.subgroup_size()
        )?;
        let features = [
            ("u64", self.has_int64()),
            ("f64", self.has_float64()),
            ("64-bit atomics", self.has_atomic64()),
            ("matrix units", !self.matrix_shapes::<half::f16>().is_empty()),
            ("forward progress", self.has_forward_progress()),
        ];
        write!(
            f,
            "\n  features: {}",
            features.map(|(name, has)| format!("{name} {}", if has { "yes" } else { "no" })).join(", ")
        )
    }
}
