//! The traits of `core`, which cannot hold twins. An `impl` is checked against its entry here, and
//! so is a derive.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Type, parse_quote};

use super::paths::is_among;
use crate::syntax::last_segment;

/// The traits of the prelude whose methods can be called by path, as in `Ord::max(a, b)`. The library holds their
/// twins in a trait named with `Twins` appended, and a test checks that.
pub const TRAITS_WITH_TWINS: &[&str] =
    &["Default", "Clone", "Ord", "PartialOrd", "PartialEq", "From", "TryFrom", "Iterator", "IntoIterator"];

/// A trait of `core` whose `impl` has one method that a device runs.
#[derive(Clone, Copy)]
pub struct OperatorTrait {
    module: &'static str,
    pub name: &'static str,
    pub method: &'static str,
}

macro_rules! operator_traits {
    ($($module:ident: $($name:ident $method:ident),*;)*) => {
        &[$($(OperatorTrait { module: stringify!($module), name: stringify!($name), method: stringify!($method) },)*)*]
    };
}

const OPERATOR_TRAITS: &[OperatorTrait] = operator_traits! {
    ops: Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor, Shl shl, Shr shr;
    ops: AddAssign add_assign, SubAssign sub_assign, MulAssign mul_assign, DivAssign div_assign, RemAssign rem_assign;
    ops: BitAndAssign bitand_assign, BitOrAssign bitor_assign, BitXorAssign bitxor_assign;
    ops: ShlAssign shl_assign, ShrAssign shr_assign, Neg neg, Not not, Index index, IndexMut index_mut;
    ops: Deref deref, DerefMut deref_mut;
    cmp: PartialEq eq, PartialOrd partial_cmp, Ord cmp;
    clone: Clone clone;
    convert: From from, Into into, TryFrom try_from, TryInto try_into, AsRef as_ref, AsMut as_mut;
    default: Default default;
    hash: Hash hash;
    iter: Iterator next, DoubleEndedIterator next_back, ExactSizeIterator len, IntoIterator into_iter, Sum sum, Product product;
};

/// The traits of num-traits that the library has twins for.
#[rustfmt::skip]
pub const NUM_TRAITS: &[&str] = &[
    "Zero", "One", "Bounded", "Signed", "Float", "FloatConst", "PrimInt", "ToPrimitive", "FromPrimitive", "NumCast",
    "AsPrimitive", "CheckedAdd", "CheckedSub", "CheckedMul", "CheckedDiv", "Saturating", "WrappingAdd", "WrappingSub",
    "WrappingMul",
];

/// The traits that a device never calls. `#[device]` leaves an `impl` of one as it is.
#[rustfmt::skip]
const WITHOUT_CODE: &[&str] = &[
    "Copy", "Eq", "FusedIterator", "Display", "Debug", "Error", "FromStr", "Binary", "Octal", "LowerHex", "UpperHex",
    "LowerExp", "UpperExp", "Num",
];

impl OperatorTrait {
    pub fn named(name: &Ident) -> Option<Self> {
        OPERATOR_TRAITS.iter().copied().find(|known| name == known.name)
    }

    /// The trait that `use .. as` may have renamed, given the methods and the types of its `impl`.
    pub fn with_items(methods: &[&Ident], has_types: bool) -> Option<Self> {
        let known =
            OPERATOR_TRAITS.iter().copied().find(|known| methods.iter().any(|method| *method == known.method))?;
        let is_alone = methods.iter().all(|method| *method == known.method || *method == "size_hint");
        let needs_type = match known.module {
            "ops" => !known.name.ends_with("Assign") && !known.name.ends_with("Mut"),
            _ => known.name == "Iterator",
        };
        let is_distinctive = !matches!(known.name, "Hash" | "ExactSizeIterator" | "Sum" | "Product");
        (is_alone && is_distinctive && has_types == needs_type).then_some(known)
    }

    /// Its variant of the tree's `Operator`.
    pub fn operator(self) -> Ident {
        let name = match self.name {
            "PartialEq" => "Eq",
            "PartialOrd" => "PartialCmp",
            "Ord" => "Cmp",
            "Iterator" => "Next",
            "DoubleEndedIterator" => "NextBack",
            "ExactSizeIterator" => "Len",
            "IntoIterator" => "IntoIter",
            other => other,
        };
        format_ident!("{name}")
    }

    /// Its path, with this right operand if it takes one.
    pub fn path(self, right: &Type) -> TokenStream {
        let module = format_ident!("{}", self.module);
        let name = format_ident!("{}", self.name);
        let is_unary = matches!(self.name, "Neg" | "Not" | "Ord" | "Clone" | "Default" | "Deref" | "DerefMut" | "Hash");
        let argument = (!is_unary && !self.name.ends_with("Iterator")).then(|| quote!(<#right>));
        quote!(::core::#module::#name #argument)
    }

    /// Whether it has further methods, which a device derives from the required one.
    pub fn provides_methods(self) -> bool {
        matches!(self.name, "PartialEq" | "PartialOrd" | "Ord" | "Clone" | "Iterator" | "DoubleEndedIterator" | "Hash")
    }

    /// The trait whose associated types its method uses.
    pub fn supertrait(self, right: &Type) -> Option<syn::Path> {
        match self.name {
            "IndexMut" => Some(parse_quote!(::core::ops::Index<#right>)),
            "DerefMut" => Some(parse_quote!(::core::ops::Deref)),
            "DoubleEndedIterator" => Some(parse_quote!(::core::iter::Iterator)),
            _ => None,
        }
    }
}

/// Whether the library has a twin for each method of this trait, which looks for the type's own.
pub fn has_method_twins(name: &Ident) -> bool {
    name == "Hasher" || (cfg!(feature = "num-traits") && is_among(name, NUM_TRAITS))
}

/// Whether the library has the twins of this trait's methods in `by_path`, since it is not in the prelude.
pub fn is_outside_prelude(name: &Ident) -> bool {
    let of_operator = OperatorTrait::named(name).is_some_and(|known| known.module == "ops");
    of_operator || has_method_twins(name) || is_among(name, &["Hash", "RangeBounds", "Sum", "Product", "Into", "AsRef"])
}

pub fn has_no_code(name: &Ident) -> bool {
    is_among(name, WITHOUT_CODE)
}

/// Whether a bound on this trait gives a type no methods but those of `core`.
pub fn is_of_core(name: &Ident) -> bool {
    let others = ["Sized", "Send", "Sync", "Fn", "FnMut", "FnOnce", "DeviceType"];
    OperatorTrait::named(name).is_some() || has_no_code(name) || is_outside_prelude(name) || is_among(name, &others)
}

/// The library's trait that holds the twins of the trait with this name.
pub fn twins_of(name: &Ident) -> Option<Ident> {
    is_among(name, TRAITS_WITH_TWINS).then(|| format_ident!("{}Twins", name.to_string()))
}

/// Whether a trait's function has `Self` only in its result, so that rustc infers it late.
pub fn infers_self_from_result(name: &Ident) -> bool {
    is_among(name, &["Default", "From"])
}

/// The name of the standard derive that a path means, if a device needs to know of it. A name alone
/// needs a proof that nothing hides the prelude's.
pub fn standard_derive(path: &syn::Path) -> Option<&Ident> {
    let name = &last_segment(path).ident;
    let is_standard = path.get_ident().is_some() || is_among(&path.segments[0].ident, &["core", "std"]);
    (is_standard && is_among(name, &["PartialEq", "PartialOrd", "Ord", "Clone", "Copy", "Default", "Hash"]))
        .then_some(name)
}

/// The operator that a device derives field by field when the host derives this trait.
pub fn derived_operator(name: &Ident) -> Option<Ident> {
    OperatorTrait::named(name).map(OperatorTrait::operator)
}

/// The methods of a trait that a type is likely to have inherent ones of.
pub fn often_hidden_methods(name: &Ident) -> Vec<Ident> {
    let methods: &[&str] = match name.to_string().as_str() {
        "Ord" => &["cmp", "min", "max", "clamp"],
        "PartialOrd" => &["partial_cmp", "lt", "le", "gt", "ge"],
        "PartialEq" => &["eq", "ne"],
        "Iterator" => &["next"],
        _ => &[],
    };
    methods.iter().map(|method| format_ident!("{method}")).collect()
}
