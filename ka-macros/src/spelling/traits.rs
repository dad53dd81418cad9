//! The traits of `core`, which cannot hold twins. An `impl` is checked against its entry here, and
//! so is a derive.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Type};

use super::paths::is_among;
use crate::syntax::last_segment;

/// The traits whose methods can be called by path, as in `Ord::max(a, b)`. The library holds their
/// twins in a trait named with `Twins` appended, and a test checks that.
pub const TRAITS_WITH_TWINS: &[&str] =
    &["Default", "Clone", "Ord", "PartialOrd", "PartialEq", "From", "TryFrom", "Iterator"];

/// A trait of `core` whose `impl` can have device code.
#[derive(Clone, Copy)]
pub struct OperatorTrait {
    module: &'static str,
    pub name: &'static str,
    /// The method that every `impl` has. No import can rename it, so it tells which trait this is.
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
    cmp: PartialEq eq, PartialOrd partial_cmp, Ord cmp;
    clone: Clone clone;
    convert: From from;
    default: Default default;
    iter: Iterator next;
};

/// The common traits that a device cannot use. They get a better error than other foreign traits.
#[rustfmt::skip]
const REFUSED: &[&str] = &[
    "Drop", "Deref", "DerefMut", "Display", "Debug", "Hash", "Sum", "Product", "IntoIterator", "Into", "TryFrom", "AsRef",
];

impl OperatorTrait {
    /// The trait that requires this method.
    pub fn with_method(method: &Ident) -> Option<Self> {
        OPERATOR_TRAITS.iter().copied().find(|known| method == known.method)
    }

    fn named(name: &Ident) -> Option<Self> {
        OPERATOR_TRAITS.iter().copied().find(|known| name == known.name)
    }

    /// Its variant of the tree's `Operator`.
    pub fn operator(self) -> Ident {
        let name = match self.name {
            "PartialEq" => "Eq",
            "PartialOrd" => "PartialCmp",
            "Ord" => "Cmp",
            "Iterator" => "Next",
            other => other,
        };
        format_ident!("{name}")
    }

    /// Its path, with this right operand if it takes one.
    pub fn path(self, right: &Type) -> TokenStream {
        let module = format_ident!("{}", self.module);
        let name = format_ident!("{}", self.name);
        let takes_operand = !matches!(self.name, "Neg" | "Not" | "Ord" | "Clone" | "Default" | "Iterator");
        let argument = takes_operand.then(|| quote!(<#right>));
        quote!(::core::#module::#name #argument)
    }

    /// Whether it has further methods, which a device derives from the required one.
    pub fn provides_methods(self) -> bool {
        matches!(self.name, "PartialEq" | "PartialOrd" | "Ord" | "Clone" | "Iterator")
    }
}

/// Whether `core` has a trait of this name that needs no twins or can have none.
pub fn may_be_of_core(name: &Ident) -> bool {
    OperatorTrait::named(name).is_some() || is_refused(name) || is_among(name, &["Copy", "Eq"])
}

pub fn is_refused(name: &Ident) -> bool {
    is_among(name, REFUSED)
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
    (is_standard && is_among(name, &["PartialEq", "PartialOrd", "Ord", "Clone", "Copy", "Default"])).then_some(name)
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
