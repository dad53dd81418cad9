//! Memory that a workgroup shares, and the barrier that orders it.

use ka_macros::library;

use super::SharedType;
use super::intrinsics as op;

/// An array that all invocations of the workgroup share. It starts as zero bytes: 0, `false`,
/// `None`, an enum's first variant.
///
/// Each call site has its own, and in a loop it is the same array on each iteration. For more
/// dimensions, nest arrays: `shared::<[f32; 33], 32>()`.
#[doc(alias("localmem", "__shared__"))]
#[library]
pub fn shared<T: SharedType, const N: usize>() -> &'static mut [T; N] {
    op::shared::<T, _, true>(N)
}

/// [`shared`] with a length that is known when the kernel is compiled for a launch: one computed
/// from constants, [`group_size`](super::group_size) and `#[specialize]` parameters.
#[library]
pub fn shared_slice<T: SharedType>(len: usize) -> &'static mut [T] {
    op::shared::<T, _, true>(len)
}

/// [`shared`] without the zeroing. Such arrays reuse each other's memory where a barrier stands
/// between their uses.
///
/// # Safety
/// An element must be written before it is read. Until then it holds what other work left there.
#[library]
pub unsafe fn shared_uninit<T: SharedType, const N: usize>() -> &'static mut [T; N] {
    op::shared::<T, _, false>(N)
}

/// [`shared_slice`] without the zeroing.
///
/// # Safety
/// As for [`shared_uninit`].
#[library]
pub unsafe fn shared_uninit_slice<T: SharedType>(len: usize) -> &'static mut [T] {
    op::shared::<T, _, false>(len)
}

/// Waits for all invocations of the workgroup, and makes their writes to shared and device memory
/// visible to each other. A kernel in which only some of them could get here is refused.
#[doc(alias("synchronize", "__syncthreads"))]
#[library]
pub fn barrier() {
    op::workgroup_barrier();
}
