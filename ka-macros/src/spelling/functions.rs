//! The functions and methods of `core` whose calls expand differently from others.

use syn::{ExprPath, Ident};

use super::paths::{is_among, is_number};
use crate::syntax::{last_segment, owner};

/// The free functions of `core` that have twins in the library. A test compares the list with the
/// library, and the first launch proves that a call which found one of these twins means `core`'s.
#[rustfmt::skip]
pub const CORE_FUNCTIONS: &[&str] = &[
    "swap", "replace", "take", "drop", "forget", "size_of", "align_of", "transmute", "zeroed", "min", "max",
    "min_by", "max_by", "min_by_key", "max_by_key", "from_fn", "identity", "zip", "empty", "once", "once_with", "repeat",
    "repeat_n", "repeat_with", "successors", "from_ref", "from_mut", "from_u32", "from_digit", "black_box",
    "unreachable_unchecked", "assert_unchecked", "iter_from_fn",
];

/// The modules that those functions are in.
const CORE_MODULES: &[&str] = &["mem", "cmp", "array", "convert", "iter", "slice", "char", "hint"];

/// The methods that write to a slice, apart from those that end in `_mut` or that other types have
/// too. The host must borrow a captured array with `&mut` before the body is typed, so these are
/// listed, and a test compares the list with the library.
#[rustfmt::skip]
pub const WRITING_METHODS: &[&str] = &[
    "fill", "fill_with", "copy_from_slice", "clone_from_slice", "copy_within", "swap_with_slice", "sort", "sort_by",
    "sort_by_key", "sort_unstable", "sort_unstable_by", "sort_unstable_by_key", "select_nth_unstable",
    "select_nth_unstable_by", "select_nth_unstable_by_key", "as_mut_array", "split_at_mut_checked",
    "split_at_mut_unchecked",
];

/// Which of [`CORE_FUNCTIONS`] a path could name.
pub fn core_function(path: &ExprPath) -> Option<Ident> {
    let name = &last_segment(&path.path).ident;
    let module = owner(&path.path);
    if name == "from_fn" && module.is_some_and(|module| module == "iter") {
        return Some(Ident::new("iter_from_fn", name.span()));
    }
    let is_one = is_among(name, CORE_FUNCTIONS) && module.is_none_or(|module| is_among(module, CORE_MODULES));
    (is_one && path.qself.is_none()).then(|| name.clone())
}

/// Whether a function of `core` is generic over its result alone, which the compiler must then be told.
pub fn needs_result_type(name: &Ident) -> bool {
    is_among(
        name,
        &["default", "unwrap_or_default", "from", "into", "get_or_insert_default", "transmute", "zeroed", "uninit"],
    )
}

/// Whether a function converts its argument by an `impl From`.
pub fn converts_argument(name: &Ident) -> bool {
    name == "from"
}

/// Whether a method converts its receiver by an `impl From`.
pub fn converts_receiver(name: &Ident) -> bool {
    name == "into"
}

/// Whether a method updates its receiver atomically.
pub fn updates_atomically(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with("fetch_") || name.starts_with("compare_exchange") || name == "store"
}

/// Whether a method writes to its receiver.
pub fn writes(name: &Ident) -> bool {
    name.to_string().ends_with("_mut") || is_among(name, WRITING_METHODS)
}

/// Whether a name is that of a function of num-traits' `FloatConst`, and so hardly a variant's.
pub fn is_float_constant(name: &Ident) -> bool {
    let text = name.to_string();
    ["FRAC_", "LN_", "LOG2_", "LOG10_", "SQRT_"].iter().any(|start| text.starts_with(start))
        || is_among(name, &["PI", "TAU", "E"])
}

/// Whether a function's result may be a `MaybeUninit` whose layout nothing else shows.
pub fn may_give_uninitialized(name: &Ident) -> bool {
    is_among(name, &["uninit", "zeroed"])
}

/// The methods that both a number and a trait of num-traits have.
#[rustfmt::skip]
const NUMERIC_METHODS: &[&str] = &[
    "abs", "abs_sub", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "checked_add",
    "checked_div", "checked_mul", "checked_sub", "clamp", "classify", "copysign", "cos", "cosh", "count_ones",
    "count_zeros", "exp", "exp2", "exp_m1", "floor", "fract", "hypot", "is_finite", "is_infinite", "is_nan",
    "is_negative", "is_normal", "is_positive", "is_sign_negative", "is_sign_positive", "is_subnormal", "leading_ones",
    "leading_zeros", "ln", "ln_1p", "log", "log10", "log2", "max", "min", "mul_add", "pow", "powf", "powi", "recip",
    "reverse_bits", "rotate_left", "rotate_right", "round", "saturating_add", "saturating_sub", "signum", "sin",
    "sin_cos", "sinh", "sqrt", "swap_bytes", "tan", "tanh", "to_be", "to_degrees", "to_le", "to_radians",
    "trailing_ones", "trailing_zeros", "trunc", "wrapping_add", "wrapping_mul", "wrapping_sub",
];

/// Whether the twins of num-traits compete with a number's own for this method.
pub fn is_numeric(name: &Ident) -> bool {
    cfg!(feature = "num-traits") && is_among(name, NUMERIC_METHODS)
}

/// The trait of num-traits that gives numbers this function, and for `from_u8` and the like the parameter's type.
pub fn numeric_constructor(name: &Ident) -> Option<(&'static str, Option<Ident>)> {
    let text = name.to_string();
    let source = text.strip_prefix("from_").and_then(|source| syn::parse_str(source).ok()).filter(is_number);
    let found = match text.as_str() {
        "zero" => "Zero",
        "one" => "One",
        "min_value" | "max_value" => "Bounded",
        _ if source.is_some() => "FromPrimitive",
        _ => return None,
    };
    cfg!(feature = "num-traits").then_some((found, source))
}

/// The free functions of glam. As for `core`, the first launch proves that a call means glam's.
#[rustfmt::skip]
const GLAM_FUNCTIONS: &[&str] = &[
    "vec2", "vec3", "vec3a", "vec4", "dvec2", "dvec3", "dvec4", "ivec2", "ivec3", "ivec4", "uvec2", "uvec3", "uvec4",
    "mat2", "mat3", "mat4", "quat",
];

pub fn is_of_glam(name: &Ident) -> bool {
    cfg!(feature = "glam") && is_among(name, GLAM_FUNCTIONS)
}
