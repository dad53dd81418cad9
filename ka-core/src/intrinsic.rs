//! The few operations that the kernel language's library is written in.

use crate::ir::{AtomicOp, BarrierScope, BinaryOp, SubgroupOp, UnaryOp};
use crate::syntax::Operator;

/// An operation that the compiler implements. Its declaration in the library gives its signature.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "documented where the library declares them")]
pub enum Intrinsic {
    Geometry(Geometry),
    Barrier(BarrierScope),
    Shared {
        zeroed: bool,
    },
    Subgroup(SubgroupOp),
    Matrix(MatrixIntrinsic),
    Atomic(AtomicOp),
    HasAtomicFloatAdd,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Fma,
    Fuses,
    DividesExactly,
    Approximates,
    HasTightEstimates,
    IsChecked,
    Cast,
    Overflowing(Operator),
    WrappingShift {
        left: bool,
    },
    WrappingOperator(Operator),
    Order(Order),
    WordOf,
    FromWords,
    IsHarmless,
    HasDeviceOrd,
    Clone,
    Convert,
    TryConvert,
    CheckedCast,
    Transmute,
    AsReference(Operator),
    Zeroed {
        is_read: bool,
    },
    Construct,
    Overloaded(Operator),
    HasOverload(Operator),
    Hash,
    IntegerSize,
    IsPrimitive,
    IsRangeWith(RangePart),
    IsTuple,
    TextBytes,
    Computed,
    Default,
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
    Nth,
    ForFolding,
    IsRange,
    Remaining,
    /// Whether `core` relies on an iterator's length and staging knows it, and that length.
    TrustedLen,
}

/// A question about the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "documented on the functions that ask them")]
#[rustfmt::skip]
pub enum Geometry { Global, Local, Group, GlobalSize, GroupSize, GroupCount, SubgroupSize, Subgroup, Lane }

/// What the matrix tiles are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "documented where the library declares them")]
#[rustfmt::skip]
pub enum MatrixIntrinsic { Agree, Parts, Part, Unit, IsDense, Reaches, Load, Store, Fill, Positions, MulAdd, Len, Get, Set }

/// What one of `core`'s ranges can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
#[rustfmt::skip]
pub enum RangePart { Start, ExcludedEnd, IncludedEnd, Nothing }

/// Which order to compare by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// That of `Ord`.
    Ord,
    /// That of `PartialOrd`.
    PartialOrd,
    /// That of `PartialOrd`, or for a type whose device code has only `Ord`, of that.
    Either,
    /// That of `Ord` if the host has it, as in `Iterator::max`, and otherwise [`Either`](Self::Either).
    Extrema,
    /// That of `Ord`, or else `PartialOrd`, with floats by `total_cmp`.
    Total,
}

/// A built-in iterator, and the fields that it is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapter {
    /// A range of indices, a slice, and whether it yields values instead of references.
    Elements,
    /// An iterator and a closure of the library that has no effect, so that a dropped item need not pass it.
    /// Chunks keep their remainder in a third field.
    Project,
    /// An iterator and a closure.
    Map,
    /// The same, where `core` would not trust the length.
    Inspect,
    /// An iterator and a closure whose `None` drops the item.
    FilterMap,
    /// An iterator and a closure whose `None` is the adapter's.
    MapWhile,
    /// An iterator, a test, and whether an item has failed it.
    TakeWhile,
    /// Two iterators. Staging adds whether it finds its end from their lengths, without asking for an item.
    Zip,
    /// Two iterators, and a pair that says which have ended.
    Chain,
    /// An iterator.
    Rev,
    /// An iterator and the next index.
    Enumerate,
    /// An iterator and how many items are left.
    Take,
    /// An iterator and how many items to drop before the next.
    Skip,
    /// The same, and the step. Over a source that may resume, staging adds whether it has been asked yet.
    StepBy,
    /// An iterator and whether it has ended.
    Fuse,
    /// A fused iterator, and an `Option` of the inner iterator at each end.
    Flatten,
    /// An iterator and an `Option` of what its `next` gave ahead of time.
    Peekable,
    /// An iterator that `core` runs by `fold` or `try_fold`, and not by `next`.
    Folded,
}
