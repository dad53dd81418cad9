//! The few operations that the kernel language's library is written in.

use crate::ir::{AtomicOp, BarrierScope, BinaryOp, SubgroupOp, UnaryOp};
use crate::syntax::Operator;

/// An operation that the compiler implements. Its declaration in the library gives its signature.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "documented where the library declares them")]
pub enum Intrinsic {
    Geometry(Geometry),
    Barrier(BarrierScope),
    Shared { zeroed: bool },
    Subgroup(SubgroupOp),
    Atomic(AtomicOp),
    HasAtomicFloatAdd,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Fma,
    Cast,
    Overflowing(Operator),
    WrappingShift { left: bool },
    WrappingOperator(Operator),
    Order(Order),
    WordOf,
    FromWords,
    IsHarmless,
    Clone,
    Convert,
    Constant,
    Identity,
    Len,
    Shape,
    IndexUnchecked,
    InBounds,
    Prefetch,
    ArrayFromFn,
    IntoIterator,
    Adapt(Adapter),
    Next,
    Discard,
    Remaining,
}

/// A question about the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "documented on the functions that ask them")]
#[rustfmt::skip]
pub enum Geometry { Global, Local, Group, GlobalSize, GroupSize, GroupCount, SubgroupSize, Subgroup, Lane }

/// Which order to compare by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// That of `Ord`.
    Ord,
    /// That of `PartialOrd`.
    PartialOrd,
    /// That of `PartialOrd`, or for a type whose device code has only `Ord`, of that.
    Either,
    /// That of `Ord`, or else `PartialOrd`, with floats by `total_cmp`.
    Total,
}

/// A built-in iterator, and the fields that it is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapter {
    /// A range of indices, a slice, and whether it yields values instead of references.
    Elements,
    /// An iterator and a closure.
    Map,
    /// Two iterators.
    Zip,
    /// An iterator.
    Rev,
    /// An iterator and the next index.
    Enumerate,
    /// An iterator and how many items are left.
    Take,
    /// An iterator, the step, and whether items are still to be skipped before the next.
    StepBy,
    /// A closure from "is this `next_back`" to an `Option`.
    Generator,
}
