//! A kernel with its arguments, as the caller gave them.

use std::fmt;

use ka_core::tree::Instance;

use crate::Device;
use crate::storage::Argument;

/// A kernel with its arguments. Nothing runs until [`launch`](Self::launch) or
/// [`launch_groups`](Self::launch_groups).
///
/// Launches are asynchronous, and run in order. A kernel's fault is returned by the next
/// [`Device::synchronize`] or download.
///
/// It keeps its arrays' memory alive, but borrows nothing: it sees them as they are when it is launched.
#[must_use = "a kernel only runs once it is launched, as in `.launch(n)?`"]
#[derive(Clone)]
pub struct Launch {
    pub(super) kernel: fn() -> Instance,
    pub(super) arguments: Vec<Argument>,
    /// The shape in the kernel's attribute.
    pub(super) fixed_group: Option<Vec<usize>>,
    pub(super) group: Option<Vec<usize>>,
    pub(super) device: Option<Device>,
}

impl Launch {
    pub(super) fn name(&self) -> &'static str {
        (self.kernel)().function.name
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.name()).finish_non_exhaustive()
    }
}
