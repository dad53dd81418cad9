//! What the macros know by name.

use proc_macro2::Span;
use quote::format_ident;
use syn::ext::IdentExt;
use syn::{Ident, Type};

const SIGNED: &[&str] = &["i8", "i16", "i32", "i64", "isize"];
const UNSIGNED: &[&str] = &["u8", "u16", "u32", "u64", "usize"];
const FLOAT: &[&str] = &["f32", "f64"];

/// The inherent functions of numbers that the library implements, by the trait that holds their
/// twins. `f32::sqrt` must name that trait, or a user's trait with a `sqrt` would make it ambiguous.
const NUMBER_FUNCTIONS: &[(&str, &[&[&str]], &str)] = &[
    (
        "IntTwins",
        &[SIGNED, UNSIGNED],
        "wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_shl wrapping_shr wrapping_pow \
         wrapping_div_euclid wrapping_rem_euclid checked_add checked_sub checked_mul checked_div checked_rem checked_neg checked_shl \
         checked_shr checked_pow checked_div_euclid checked_rem_euclid checked_ilog checked_ilog2 checked_ilog10 saturating_add \
         saturating_sub saturating_mul saturating_div saturating_pow overflowing_add overflowing_sub overflowing_mul overflowing_div \
         overflowing_rem overflowing_neg overflowing_shl overflowing_shr overflowing_pow unchecked_add unchecked_sub unchecked_mul \
         unbounded_shl unbounded_shr pow abs_diff div_euclid rem_euclid midpoint isqrt ilog ilog2 ilog10 count_ones count_zeros \
         leading_zeros trailing_zeros leading_ones trailing_ones rotate_left rotate_right swap_bytes reverse_bits to_le_bytes \
         to_be_bytes to_ne_bytes from_le_bytes from_be_bytes from_ne_bytes to_le to_be from_le from_be",
    ),
    (
        "SignedTwins",
        &[SIGNED],
        "abs unsigned_abs wrapping_abs checked_abs saturating_abs overflowing_abs saturating_neg signum is_positive is_negative \
         cast_unsigned wrapping_add_unsigned wrapping_sub_unsigned",
    ),
    (
        "UnsignedTwins",
        &[UNSIGNED],
        "div_ceil is_multiple_of next_multiple_of is_power_of_two next_power_of_two checked_next_power_of_two cast_signed \
         wrapping_add_signed checked_add_signed saturating_add_signed overflowing_add_signed",
    ),
    (
        "FloatTwins",
        FLOAT_FAMILY,
        "abs signum copysign floor ceil round round_ties_even trunc fract min max clamp recip mul_add sqrt cbrt hypot powi powf exp \
         exp2 exp_m1 ln log log2 log10 ln_1p sin cos tan sin_cos asin acos atan atan2 sinh cosh tanh asinh acosh atanh to_degrees \
         to_radians div_euclid rem_euclid midpoint is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive \
         is_sign_negative to_bits from_bits total_cmp next_up next_down",
    ),
];
const FLOAT_FAMILY: &[&[&str]] = &[FLOAT];

/// The free functions of `core` that have twins in the library.
pub const CORE_FUNCTIONS: &[&str] = &["swap", "replace", "take", "min", "max", "from_fn", "identity", "drop", "zip"];

/// The traits of `core` whose methods have twins, in a trait named with `Twins` appended.
pub const CORE_TRAITS: &[&str] = &["Default", "Clone", "Ord", "PartialOrd", "PartialEq", "From", "TryFrom", "Iterator"];

/// The methods of slices that write, apart from those that end in `_mut` or that other types have too.
pub const WRITING_METHODS: &[&str] = &[
    "fill",
    "copy_from_slice",
    "sort",
    "sort_by",
    "sort_by_key",
    "sort_unstable",
    "sort_unstable_by",
    "sort_unstable_by_key",
];

/// The trait that holds the twin of `primitive::function`.
pub fn number_trait(primitive: &str, function: &str) -> Option<&'static str> {
    let applies = |(_, types, functions): &&(&str, &[&[&str]], &str)| {
        types.iter().any(|family| family.contains(&primitive))
            && functions.split_whitespace().any(|name| name == function)
    };
    NUMBER_FUNCTIONS.iter().find(applies).map(|entry| entry.0)
}

/// Whether the table above lists a function under a trait.
pub fn is_listed(twins: &str, function: &str) -> bool {
    NUMBER_FUNCTIONS
        .iter()
        .any(|(name, _, functions)| *name == twins && functions.split_whitespace().any(|name| name == function))
}

pub fn is_primitive(name: &str) -> bool {
    [SIGNED, UNSIGNED, FLOAT, &["bool", "char", "f16"]].iter().any(|family| family.contains(&name))
}

/// Types, variants and constants start with a capital; variables and functions do not.
pub fn is_capitalized(ident: &Ident) -> bool {
    ident.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn is_type_name(ident: &Ident) -> bool {
    is_capitalized(ident) || is_primitive(&ident.to_string())
}

/// The name of a method's twin, at the place of the original.
pub fn twin_name(name: &Ident) -> Ident {
    format_ident!("__ka_{}", name, span = name.span())
}

/// A variable that the user's code cannot name.
pub fn hidden(name: &str, index: usize) -> Ident {
    Ident::new(&format!("__ka_{name}{index}"), Span::mixed_site())
}

/// A type without the parentheses and the invisible groups that `macro_rules` leaves.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        other => other,
    }
}

/// The last segment of a type that is a plain path.
pub fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    if let Type::Path(syn::TypePath { qself: None, path }) = bare(ty) { path.segments.last() } else { None }
}

/// Whether some identifier in `tokens` satisfies `test`.
pub fn mentions(tokens: &impl quote::ToTokens, test: &impl Fn(&Ident) -> bool) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(ident) => test(&ident),
        proc_macro2::TokenTree::Group(group) => mentions(&group.stream(), test),
        _ => false,
    })
}

/// The inputs and output of `impl Fn(..) -> ..`.
pub fn closure_bound(ty: &Type) -> Option<&syn::ParenthesizedGenericArguments> {
    let Type::ImplTrait(bounds) = bare(ty) else { return None };
    bounds.bounds.iter().find_map(|bound| match bound {
        syn::TypeParamBound::Trait(bound)
            if let syn::PathArguments::Parenthesized(signature) = &bound.path.segments.last()?.arguments =>
        {
            Some(signature)
        }
        _ => None,
    })
}

pub fn has_impl_trait(ty: &impl quote::ToTokens) -> bool {
    mentions(ty, &|ident| ident == "impl")
}
