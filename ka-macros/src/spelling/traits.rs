//! The traits of `core`. They cannot hold twins, so they are told from a user's traits by name.

use quote::format_ident;
use syn::Ident;

use super::paths::is_among;

/// The traits whose methods can be called by path, as in `Ord::max(a, b)`. The library holds their
/// twins in a trait named with `Twins` appended, and a test checks that.
pub const TRAITS_WITH_TWINS: &[&str] =
    &["Default", "Clone", "Ord", "PartialOrd", "PartialEq", "From", "TryFrom", "Iterator"];

const ARITHMETIC: &[&str] = &["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// What an `impl` of a trait of `core` is to a device.
pub enum CoreTrait {
    /// A device cannot use it. The common ones get a better error than other foreign traits.
    Refused,
    /// It has no code that a device runs.
    HostOnly,
    /// It implements a variant of the tree's `Operator`.
    Operator {
        operator: Ident,
        /// The method that the device derives the trait's others from, if there are others.
        basis: Option<&'static str>,
    },
}

impl CoreTrait {
    /// `None` if the name is taken for that of a `#[device]` trait.
    pub fn named(name: &Ident) -> Option<Self> {
        let operator = |operator: &str, basis| Self::Operator { operator: format_ident!("{operator}"), basis };
        let name = name.to_string();
        Some(match name.as_str() {
            "Drop" | "Deref" | "DerefMut" | "Display" | "Debug" | "Hash" | "Sum" | "Product" | "IntoIterator"
            | "Into" | "TryFrom" | "AsRef" => Self::Refused,
            // A default value is a constant, which the host computes.
            "Copy" | "Eq" | "Default" => Self::HostOnly,
            "PartialEq" => operator("Eq", Some("eq")),
            "PartialOrd" => operator("PartialCmp", Some("partial_cmp")),
            "Ord" => operator("Cmp", Some("cmp")),
            "Iterator" => operator("Next", Some("next")),
            "Clone" => operator("Clone", Some("clone")),
            "Neg" | "Not" | "Index" | "IndexMut" | "From" => operator(&name, None),
            _ if ARITHMETIC.contains(&name.strip_suffix("Assign").unwrap_or(&name)) => operator(&name, None),
            _ => return None,
        })
    }
}

/// The library's trait that holds the twins of the trait with this name.
pub fn twins_of(name: &Ident) -> Option<Ident> {
    is_among(name, TRAITS_WITH_TWINS).then(|| format_ident!("{}Twins", name.to_string()))
}

/// Whether a trait's function has `Self` only in its result, so that rustc infers it late.
pub fn infers_self_from_result(name: &Ident) -> bool {
    is_among(name, &["Default", "From"])
}

/// The operator that a device derives field by field when the host derives this trait.
pub fn derived_operator(name: &Ident) -> Option<Ident> {
    match CoreTrait::named(name) {
        Some(CoreTrait::Operator { operator, .. }) if is_among(name, &["PartialEq", "PartialOrd", "Ord", "Clone"]) => {
            Some(operator)
        }
        _ => None,
    }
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
