//! Where an invocation is in its launch. `N` must be the rank of the launch's range.

use ka_macros::library;

use super::intrinsics::ask::{GLOBAL, GLOBAL_SIZE, GROUP, GROUP_COUNT, GROUP_SIZE, LOCAL};
use super::intrinsics::{linear, per_axis};

/// The invocation's row-major index in the launch's range.
#[doc(alias("get_global_id"))]
#[library]
pub fn global_index() -> usize {
    linear::<GLOBAL>()
}

/// The invocation's row-major index in its workgroup.
#[doc(alias("threadIdx", "get_local_id"))]
#[library]
pub fn local_index() -> usize {
    linear::<LOCAL>()
}

/// The workgroup's row-major index among the launch's workgroups.
#[doc(alias("blockIdx", "get_group_id"))]
#[library]
pub fn group_index() -> usize {
    linear::<GROUP>()
}

/// The invocation's coordinates in the launch's range.
#[library]
pub fn global_position<const N: usize>() -> [usize; N] {
    per_axis::<GLOBAL, N>()
}

/// The invocation's coordinates in its workgroup.
#[library]
pub fn local_position<const N: usize>() -> [usize; N] {
    per_axis::<LOCAL, N>()
}

/// The workgroup's coordinates among the launch's workgroups.
#[library]
pub fn group_position<const N: usize>() -> [usize; N] {
    per_axis::<GROUP, N>()
}

/// How many invocations the launch has.
#[doc(alias("get_global_size"))]
#[library]
pub fn global_size() -> usize {
    linear::<GLOBAL_SIZE>()
}

/// How many invocations a workgroup has. It is a constant, so it can size shared memory.
#[doc(alias("blockDim", "groupsize"))]
#[library]
pub fn group_size() -> usize {
    linear::<GROUP_SIZE>()
}

/// How many workgroups the launch has.
#[doc(alias("gridDim", "get_num_groups"))]
#[library]
pub fn group_count() -> usize {
    linear::<GROUP_COUNT>()
}

/// The launch's range.
#[doc(alias("ndrange"))]
#[library]
pub fn global_shape<const N: usize>() -> [usize; N] {
    per_axis::<GLOBAL_SIZE, N>()
}

/// The shape of a workgroup. It is a constant, so it can size shared memory.
#[library]
pub fn group_shape<const N: usize>() -> [usize; N] {
    per_axis::<GROUP_SIZE, N>()
}

/// How many workgroups the launch has along each axis.
#[library]
pub fn grid_shape<const N: usize>() -> [usize; N] {
    per_axis::<GROUP_COUNT, N>()
}
