//! What makes a kernel faster, and changes none of its results.

use ka_macros::library;

use super::intrinsics as op;
use crate::DeviceType;

/// Starts to bring an element of a kernel's argument into the cache, without waiting for it. The host, and a device
/// that would gain nothing, only check the index.
///
/// # Panics
/// If the index is out of bounds. An `unchecked` kernel leaves this check out, as it does for indexing.
///
/// ```
/// use ka::{lang::prefetch, prelude::*};
///
/// #[kernel]
/// fn copy(from: &[u32], to: &mut [u32]) {
///     let i = global_index();
///     prefetch(from, (i + 4096).min(from.len() - 1));
///     to[i] = from[i];
/// }
///
/// let device = Device::new()?;
/// let mut to = Array::zeros(&device, 2)?;
/// copy(&Array::from_slice(&device, &[5, 6])?, &mut to).launch(2)?;
/// assert_eq!(to.to_vec()?, [5, 6]);
/// # Ok::<(), ka::Error>(())
/// ```
pub fn prefetch<T>(elements: &[T], index: usize) {
    let _ = &elements[index];
}

#[library(twins)]
pub fn prefetch<T>(elements: &[T], index: usize) {
    let _ = &elements[index];
    op::prefetch(elements, index);
}

/// Whether nobody could tell if this operator also ran on values whose results are thrown away: it cannot fault, loop,
/// print or touch memory. A scan or a reduction can then skip the tests that keep padding from it.
///
/// Like [`subgroup_size`](super::subgroup_size), it is a constant of the compiled kernel, and the host has none. It may
/// be `false` for any operator, so a kernel must give the same results either way.
///
/// ```
/// use ka::{lang::can_speculate, prelude::*};
///
/// #[kernel]
/// fn join_pairs(x: &[u32], join: impl Fn(u32, u32) -> u32, out: &mut [u32]) {
///     let i = global_index();
///     let is_pair = 2 * i + 1 < x.len();
///     let second = if is_pair { x[2 * i + 1] } else { 0 };
///     let joined = if is_pair || can_speculate(&join) { join(x[2 * i], second) } else { 0 };
///     out[i] = if is_pair { joined } else { x[2 * i] };
/// }
///
/// let device = Device::new()?;
/// let mut out = Array::zeros(&device, 2)?;
/// join_pairs(&Array::from_slice(&device, &[8, 2, 5])?, op!(|a, b| a / b), &mut out).launch(2)?;
/// assert_eq!(out.to_vec()?, [4, 5]);
/// # Ok::<(), ka::Error>(())
/// ```
#[library]
pub fn can_speculate<T: DeviceType>(combine: &impl Fn(T, T) -> T) -> bool {
    op::is_harmless::<T, _>(combine)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Array, Device, ErrorKind, Result, kernel};

    #[kernel]
    fn checked(elements: &[u32], index: usize) {
        prefetch(elements, index);
    }

    /// # Safety
    /// The index must be in bounds.
    #[kernel(unchecked)]
    unsafe fn unchecked(elements: &[u32], index: usize) {
        prefetch(elements, index);
    }

    #[test]
    fn a_prefetch_is_checked_as_an_index_is() -> Result<()> {
        for device in Device::all() {
            let elements = Array::<u32>::zeros(&device, 3)?;
            checked(&elements, 2).launch(1)?;
            device.synchronize()?;
            checked(&elements, 1 << 30).launch(1)?;
            assert_eq!(device.synchronize().map_err(|error| error.kind()), Err(ErrorKind::Fault), "{device}");
            // SAFETY: it is never launched.
            assert!(!unsafe { unchecked(&elements, 0) }.can_fault(&[1])?, "{device}");
        }
        Ok(())
    }
}
