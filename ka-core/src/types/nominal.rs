//! Tells structs and enums apart, and declares those of `core` that the compiler knows.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use super::facts::{Adt, Impls, Nominal, Variant};
use crate::primitive::Prim;
use crate::syntax::Operator;

macro_rules! core_adts {
    ($($constant:ident = $name:literal, $is_enum:literal, [$($variant:literal $fields:tt $discriminant:literal),*] $(+ $more:ident)* $(, $repr:ident)?;)*) => {$(
        #[doc = concat!("`core`'s `", $name, "`.")]
        pub static $constant: Adt = Adt {
            name: $name,
            is_enum: $is_enum,
            variants: &[$(Variant { name: $variant, fields: &$fields, discriminant: $discriminant }),*],
            derived: &[Operator::Eq, Operator::PartialCmp, Operator::Cmp, Operator::Clone, Operator::Hash $(, Operator::$more)*],
            impls: Impls { $(repr: Prim::$repr,)? ..Impls::NONE },
        };
    )*};
}

core_adts! {
    OPTION = "Option", true, ["None" [] 0, "Some" ["0"] 1];
    RESULT = "Result", true, ["Ok" ["0"] 0, "Err" ["0"] 1];
    ORDERING = "Ordering", true, ["Less" [] -1, "Equal" [] 0, "Greater" [] 1], I8;
    MEMORY_ORDERING = "Ordering", true, ["Relaxed" [] 0, "Release" [] 1, "Acquire" [] 2, "AcqRel" [] 3, "SeqCst" [] 4];
    REVERSE = "Reverse", false, ["Reverse" ["0"] 0] + Default;
    PHANTOM_DATA = "PhantomData", false, ["PhantomData" [] 0] + Default;
    BOUND = "Bound", true, ["Included" ["0"] 0, "Excluded" ["0"] 1, "Unbounded" [] 2];
    CONTROL_FLOW = "ControlFlow", true, ["Continue" ["0"] 0, "Break" ["0"] 1];
    FP_CATEGORY = "FpCategory", true, ["Nan" [] 0, "Infinite" [] 1, "Zero" [] 2, "Subnormal" [] 3, "Normal" [] 4];
    DISJOINT_ERROR = "GetDisjointMutError", true, ["IndexOutOfBounds" [] 0, "OverlappingIndices" [] 1];
    TRY_FROM_INT_ERROR = "TryFromIntError", false, ["TryFromIntError" ["0"] 0];
    TRY_FROM_CHAR_ERROR = "TryFromCharError", false, ["TryFromCharError" ["0"] 0];
    TRY_FROM_SLICE_ERROR = "TryFromSliceError", false, ["TryFromSliceError" ["0"] 0];
    CHAR_TRY_FROM_ERROR = "CharTryFromError", false, ["CharTryFromError" ["0"] 0];
    RANGE = "Range", false, ["Range" ["start", "end"] 0];
    RANGE_INCLUSIVE = "RangeInclusive", false, ["RangeInclusive" ["start", "end", "exhausted"] 0];
    RANGE_FROM = "RangeFrom", false, ["RangeFrom" ["start"] 0];
    RANGE_TO = "RangeTo", false, ["RangeTo" ["end"] 0];
    RANGE_TO_INCLUSIVE = "RangeToInclusive", false, ["RangeToInclusive" ["end"] 0];
    RANGE_FULL = "RangeFull", false, ["RangeFull" [] 0];
}

impl Adt {
    /// This declaration, with no particular generic arguments.
    pub fn nominal(&'static self) -> Nominal {
        Nominal { adt: self, id: None }
    }
}

impl Nominal {
    /// Whether this is an instantiation of one of the `static` declarations above.
    pub fn is(self, adt: &'static Adt) -> bool {
        std::ptr::eq(self.adt, adt)
    }

    /// Whether this is one of `core`'s ranges.
    pub fn is_range(self) -> bool {
        [&RANGE, &RANGE_INCLUSIVE, &RANGE_FROM, &RANGE_TO, &RANGE_TO_INCLUSIVE, &RANGE_FULL]
            .iter()
            .any(|adt| self.is(adt))
    }

    /// Whether a user declared this.
    pub fn is_users(self) -> bool {
        self.adt.impls.is_users
    }

    /// Whether this is `half::f16` or `half::bf16`.
    pub fn is_half(self) -> bool {
        self.id == Some(TypeId::of::<half::f16>()) || self.is_bf16()
    }

    /// Whether this is `half::bf16`.
    pub fn is_bf16(self) -> bool {
        self.id == Some(TypeId::of::<half::bf16>())
    }
}

// A user's declaration is a `const`, which may have several addresses, so its type's identity decides.
impl PartialEq for Nominal {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && (self.id.is_some() || self.is(other.adt))
    }
}

impl Eq for Nominal {}

impl Hash for Nominal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
