//! The twins of the traits that the prelude lacks.
//!
//! A user's own trait can have a function of the same name, which the host takes if only that trait is in scope. So a
//! shadow imports these traits only for a call by path, and their methods are the last that a method call meets.
#![allow(missing_docs, reason = "macro support")]

pub mod from;
mod hash;
#[cfg(feature = "num-traits")]
mod num_traits;
#[cfg(feature = "num-traits")]
pub mod numeric;
mod operators;

/// For `Trait::function`.
pub mod named {
    pub use super::hash::*;
    #[cfg(feature = "num-traits")]
    pub use super::num_traits::*;
    pub use super::operators::*;
}

/// For `u32::function`. A user's own `Zero` or `Float` is too likely to have an `impl` for numbers.
pub mod of_numbers {
    #[cfg(feature = "num-traits")]
    pub use super::named::FloatConst as _;
    pub use super::named::{
        Add as _, AddAssign as _, BitAnd as _, BitAndAssign as _, BitOr as _, BitOrAssign as _, BitXor as _,
        BitXorAssign as _, Div as _, DivAssign as _, Hash as _, Into as _, Mul as _, MulAssign as _, Neg as _,
        Not as _, Product as _, Rem as _, RemAssign as _, Shl as _, ShlAssign as _, Shr as _, ShrAssign as _, Sub as _,
        SubAssign as _, Sum as _,
    };
}

/// For `Type::function`.
pub mod of_any_type {
    #[cfg(feature = "num-traits")]
    pub use super::named::{
        AsPrimitive as _, Bounded as _, CheckedAdd as _, CheckedDiv as _, CheckedMul as _, CheckedSub as _, Float as _,
        FromPrimitive as _, One as _, PrimInt as _, Saturating as _, Signed as _, ToPrimitive as _, WrappingAdd as _,
        WrappingMul as _, WrappingSub as _, Zero as _,
    };
    pub use super::named::{Deref as _, DerefMut as _, Hasher as _, Index as _, IndexMut as _, RangeBounds as _};
    pub use super::of_numbers::*;
}

/// For `value.method()`.
pub(crate) mod by_method {
    pub use super::named::{
        AddAssignByMethod, AddByMethod, BitAndAssignByMethod, BitAndByMethod, BitOrAssignByMethod, BitOrByMethod,
        BitXorAssignByMethod, BitXorByMethod, DerefByMethod, DerefMutByMethod, DivAssignByMethod, DivByMethod,
        HashByMethod, HasherByMethod, IndexByMethod, IndexMutByMethod, MulAssignByMethod, MulByMethod, NegByMethod,
        NotByMethod, RangeBoundsByMethod, RemAssignByMethod, RemByMethod, ShlAssignByMethod, ShlByMethod,
        ShrAssignByMethod, ShrByMethod, SubAssignByMethod, SubByMethod,
    };
    #[cfg(feature = "num-traits")]
    pub use super::named::{
        AsPrimitiveByMethod, CheckedAddByMethod, CheckedDivByMethod, CheckedMulByMethod, CheckedSubByMethod,
        FloatByMethod, OneByMethod, PrimIntByMethod, SaturatingByMethod, SignedByMethod, ToPrimitiveByMethod,
        WrappingAddByMethod, WrappingMulByMethod, WrappingSubByMethod, ZeroByMethod,
    };
    #[cfg(feature = "num-traits")]
    pub use super::numeric::{BoundedReceiver, KnownReceiver, NotSkipped};
}
