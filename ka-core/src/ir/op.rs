//! The types and operations of the IR.

use super::matrix::MatrixTy;

/// The type of a value. Integers have no sign, and those under 32 bits are held in 32. A matrix can be zero, be selected
/// and be passed by a jump; all else that is done with one is a [`Matrix`](super::Matrix) statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
#[rustfmt::skip]
pub enum Ty { Bool, I32, I64, F32, F64, Matrix(MatrixTy) }

impl Ty {
    /// The width. A matrix counts as a word of which nothing is known.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I32 | Self::F32 | Self::Matrix(_) => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// All bits set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether this is `F32` or `F64`.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer type of the same width.
    pub fn as_int(self) -> Self {
        if self.bits() == 64 { Self::I64 } else { Self::I32 }
    }
}

/// An operation on one value. The result's type says what a conversion converts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Of a boolean or of each bit.
    Not,
    /// 32 bits only.
    CountOnes,
    /// 32 bits only; 32 for zero.
    LeadingZeros,
    /// 32 bits only.
    ReverseBits,
    /// Flips a float's sign.
    Negate,
    /// Clears a float's sign.
    Abs,
    /// Rounds down.
    Floor,
    /// The square root.
    Sqrt,
    /// The device's approximation of a function of an `F32`.
    Estimate(Estimate),
    /// Zero-extends or truncates an integer.
    Resize,
    /// From 32 to 64 bits.
    SignExtend,
    /// Keeps the bits.
    Bitcast,
    /// From an unsigned integer.
    UnsignedToFloat,
    /// From a signed integer.
    SignedToFloat,
    /// The float must be in range.
    FloatToUnsigned,
    /// The float must be in range.
    FloatToSigned,
    /// Between the float widths.
    FloatToFloat,
}

/// A function that GPUs approximate in hardware. [`Estimates`](crate::target::Estimates) says how well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
#[rustfmt::skip]
pub enum Estimate { Reciprocal, Sqrt, InverseSqrt, Exp2, Log2, Sin, Cos }

/// An operation on two values of one type. Integers wrap. A divisor is not zero, a signed division
/// does not overflow, and the amount of a shift is an `I32` below the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "U is unsigned, S signed and F float")]
#[rustfmt::skip]
pub enum BinaryOp {
    Add,
    /// An addition that does not wrap in an invocation that has not faulted.
    Offset,
    Sub, Mul,
    /// The high half of the unsigned product.
    MulHigh,
    UDiv, SDiv, URem, And, Or, Xor, Shl, UShr, SShr, UMin, UMax,
    Eq, ULt, SLt,
    FAdd, FSub, FMul, FDiv, FEq, FLt, FLe,
    /// The lesser float, or the one that is not NaN.
    FMin,
    /// The greater likewise.
    FMax,
    /// The `Fast` operations may be fused and regrouped with each other.
    FastAdd, FastSub, FastMul,
}

impl BinaryOp {
    /// Whether the result is a boolean.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::ULt | Self::SLt | Self::FEq | Self::FLt | Self::FLe)
    }

    /// Whether the second operand is a shift amount.
    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::UShr | Self::SShr)
    }

    /// Whether the operands are floats.
    pub fn takes_floats(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FEq | FLt | FLe | FMin | FMax | FastAdd | FastSub | FastMul)
    }

    pub(crate) fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Offset | Mul | MulHigh | And | Or | Xor | UMin | UMax | Eq)
    }
}

/// An index that the device supplies, as an `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// Of the workgroup in its dispatch.
    Group,
    /// Of the invocation in its workgroup.
    Local,
    /// Of the subgroup in its workgroup.
    Subgroup,
    /// Of the invocation in its subgroup.
    Lane,
}

/// An atomic operation. `CompareExchange` takes the new value, then the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "U is unsigned, S signed and F float")]
#[rustfmt::skip]
pub enum AtomicOp { Load, Store, Swap, CompareExchange, Add, And, Or, Xor, UMin, UMax, SMin, SMax, FAdd }

impl AtomicOp {
    /// The operation that gives the new value from the old one and the operand, if there is such a one.
    #[inline]
    pub fn as_binary(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Add => BinaryOp::Add,
            Self::FAdd => BinaryOp::FAdd,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::UMin => BinaryOp::UMin,
            Self::UMax => BinaryOp::UMax,
            Self::Load | Self::Store | Self::Swap | Self::CompareExchange | Self::SMin | Self::SMax => return None,
        })
    }
}

/// What an atomic operation or a fence orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryOrder {
    /// Later accesses stay after it.
    pub acquire: bool,
    /// Earlier accesses stay before it.
    pub release: bool,
}

/// An operation of the active invocations of a subgroup, on `I32` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupOp {
    /// A bit for each lane whose boolean is true, in one result for each 32 lanes.
    Ballot,
    /// The first operand of the lane that the second names.
    Shuffle,
    /// The sum over all lanes.
    Sum,
    /// The sum over this lane and the lower ones.
    InclusiveSum,
}

/// Who takes part in a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierScope {
    /// All invocations of the workgroup.
    Workgroup,
    /// All invocations of the subgroup.
    Subgroup,
    /// Emits nothing, but all invocations of the subgroup must get here together.
    Converged,
    /// No other invocation: a memory fence.
    Fence,
}
