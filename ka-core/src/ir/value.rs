//! Values: the pure part of a module.

use super::handles::Id;
use super::op::{BinaryOp, Builtin, Ty, UnaryOp};

/// One scalar of an invocation.
///
/// A [global](Def::is_global) value is visible everywhere. Any other is defined by exactly one
/// statement, and is visible from there to the end of that statement's block. It leaves the block
/// only as an argument of a jump.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// Its type.
    pub ty: Ty,
    /// How it comes about.
    pub def: Def,
    /// Its range wherever it has an effect. That holds also in an invocation that has faulted.
    pub bounds: Bounds,
}

/// How a value comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Def {
    /// Bits, zero-extended.
    Const(u64),
    /// The launch's number with this index, which is at most `max`.
    Param { index: u32, max: u64 },
    /// An index of the invocation, which is at most `max`.
    Builtin { builtin: Builtin, max: u64 },
    /// An operation on one value.
    Unary { op: UnaryOp, operand: Id },
    /// An operation on two values.
    Binary { op: BinaryOp, left: Id, right: Id },
    /// `if condition { then } else { otherwise }`, where both are already computed.
    Select { condition: Id, then: Id, otherwise: Id },
    /// `left * right + addend`.
    Fma { left: Id, right: Id, addend: Id },
    /// The result of a statement other than a `Let`, or a parameter of a join.
    Result,
}

/// The unsigned range of a value, and how many of its low bits are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// Inclusive.
    pub min: u64,
    /// Inclusive.
    pub max: u64,
    /// The value is a multiple of two to this power.
    pub zeros: u32,
}

impl Value {
    /// A value for a statement to define, of which nothing is known.
    pub fn result(ty: Ty) -> Self {
        Self { ty, def: Def::Result, bounds: Bounds::up_to(ty.mask()) }
    }
}

impl Def {
    /// Whether the value needs no statement.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Const(_) | Self::Param { .. } | Self::Builtin { .. })
    }

    /// The values that this one is computed from.
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let operands = match self {
            Self::Unary { operand, .. } => [Some(operand), None, None],
            Self::Binary { left, right, .. } => [Some(left), Some(right), None],
            Self::Select { condition, then, otherwise } => [condition, then, otherwise].map(Some),
            Self::Fma { left, right, addend } => [left, right, addend].map(Some),
            Self::Const(_) | Self::Param { .. } | Self::Builtin { .. } | Self::Result => [None; 3],
        };
        operands.into_iter().flatten()
    }

    /// The same operation on other operands.
    pub fn map(self, mut f: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Unary { op, operand } => Self::Unary { op, operand: f(operand) },
            Self::Binary { op, left, right } => Self::Binary { op, left: f(left), right: f(right) },
            Self::Select { condition, then, otherwise } => {
                Self::Select { condition: f(condition), then: f(then), otherwise: f(otherwise) }
            }
            Self::Fma { left, right, addend } => Self::Fma { left: f(left), right: f(right), addend: f(addend) },
            Self::Const(_) | Self::Param { .. } | Self::Builtin { .. } | Self::Result => self,
        }
    }
}

impl Bounds {
    /// Every number from 0 to `max`.
    pub fn up_to(max: u64) -> Self {
        Self { min: 0, max, zeros: 0 }
    }

    /// The tightest bounds that cover both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), zeros: self.zeros.min(other.zeros) }
    }
}
