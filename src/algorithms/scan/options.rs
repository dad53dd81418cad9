//! What a caller can choose about a scan.

/// A way to pass totals from tile to tile, in a scan or a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScanAlgorithm {
    /// Reads the elements once. Workgroups wait for each other, so it needs
    /// [forward progress](crate::DeviceInfo::has_forward_progress) and 64-bit atomics. A scan takes
    /// elements of up to 64 bytes, flat or along the last axis.
    #[doc(alias = "DecoupledLookback")]
    SinglePass,
    /// Reads the elements twice, and runs on any device.
    #[doc(alias = "ScanPrefixes")]
    MultiPass,
}

/// The choices of [`scan_with`](crate::Array::scan_with). The default is an inclusive, flat scan.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[must_use]
pub struct ScanOptions<T> {
    pub(super) init: Option<T>,
    pub(super) exclusive: bool,
    pub(super) axis: Option<usize>,
    pub(super) algorithm: Option<ScanAlgorithm>,
}

impl<T> Default for ScanOptions<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> ScanOptions<T> {
    /// The default.
    pub fn new() -> Self {
        Self { init: None, exclusive: false, axis: None, algorithm: None }
    }

    /// Result `i` combines `init` and the elements up to and including `i`.
    pub fn inclusive(self, init: T) -> Self {
        Self { init: Some(init), exclusive: false, ..self }
    }

    /// Result `i` combines `init` and the elements before `i`.
    pub fn exclusive(self, init: T) -> Self {
        Self { init: Some(init), exclusive: true, ..self }
    }

    /// Scans each line along this axis separately.
    pub fn axis(self, axis: usize) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// Forces an algorithm. One that cannot run is refused, never replaced.
    pub fn algorithm(self, algorithm: ScanAlgorithm) -> Self {
        Self { algorithm: Some(algorithm), ..self }
    }
}
