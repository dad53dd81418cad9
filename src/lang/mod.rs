//! What a kernel can call beyond ordinary Rust: its indices, shared memory, barriers, atomics,
//! subgroup operations and matrix tiles. The prelude has the common ones.
//!
//! [`prefetch`], [`to_words`] and [`from_words`] also run on the host. The other functions only work on a device, and
//! panic on the host.

pub(crate) mod atomic;
pub(crate) mod collectives;
mod core_traits;
mod exclusive;
mod float;
mod half;
mod hints;
pub(crate) mod index_type;
mod indices;
mod integer;
pub(crate) mod intrinsics;
mod iterator;
mod math;
mod matrix;
mod nd_slice;
pub(crate) mod number;
mod option;
pub(crate) mod order;
mod range;
mod shared_type;
mod slice;
pub(crate) mod subgroup;
mod text;
mod words;
mod workgroup_memory;
mod wrappers;

#[doc(hidden)]
pub mod by_path;
#[doc(hidden)]
pub mod core_functions;

pub use atomic::{AtomicF32, AtomicF64, AtomicNumber, fence};
pub use collectives::{workgroup_exclusive_scan, workgroup_reduce, workgroup_scan};
pub use hints::{can_speculate, prefetch};
pub use indices::*;
pub use matrix::{LeftMatrix, MatrixElement, MatrixShape, RightMatrix, SumMatrix};
pub use nd_slice::NdSlice;
pub use shared_type::SharedType;
pub use subgroup::{
    Ballot, lane_index, subgroup_all, subgroup_any, subgroup_ballot, subgroup_barrier, subgroup_cumsum, subgroup_index,
    subgroup_reduce, subgroup_reduce_lanes, subgroup_scan, subgroup_shuffle, subgroup_size, subgroup_sum,
};
pub use words::{from_words, to_words};
pub use workgroup_memory::{barrier, shared, shared_slice, shared_uninit, shared_uninit_slice};

use ka_core::tree::Operator;
use ka_core::types::Overload;

/// The twins of `core`'s methods.
pub(crate) mod twins {
    pub use super::atomic::twins::*;
    pub use super::by_path::by_method::*;
    pub use super::core_traits::*;
    pub use super::exclusive::*;
    pub use super::float::*;
    pub use super::half::{BrainFloatTwins, HalfTwins};
    pub use super::integer::*;
    pub use super::iterator::*;
    pub use super::option::*;
    pub use super::range::*;
    pub use super::slice::*;
    pub use super::text::*;
    pub use super::wrappers::*;
}

/// The operators of primitives that are written in the kernel language, and those that the program has registered.
pub(crate) fn operators() -> Vec<Overload> {
    fn of_float<T: number::Float>() -> [Overload; 2] {
        let callees = [
            (Operator::Div, crate::support::callee_of(math::divide::__ka_twin(T::ONE, T::ONE))),
            (Operator::Rem, crate::support::callee_of(math::remainder::__ka_twin(T::ONE, T::ONE))),
        ];
        let operands = [crate::support::operand_type::<T>(); 2];
        callees.map(|(operator, callee)| Overload { operator: operator as u8, operands, callee })
    }
    of_float::<f32>().into_iter().chain(of_float::<f64>()).chain(crate::support::registered_mirrors()).collect()
}
