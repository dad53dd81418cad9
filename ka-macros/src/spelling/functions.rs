//! The functions and methods of `core` whose calls expand differently from others.

use syn::{ExprPath, Ident};

use super::paths::is_among;
use crate::syntax::{last_segment, owner};

/// The free functions of `core` that have twins in the library. A test compares the list with the
/// library, and the first launch proves that a call which found one of these twins means `core`'s.
pub const CORE_FUNCTIONS: &[&str] =
    &["swap", "replace", "take", "min", "max", "from_fn", "identity", "drop", "zip", "size_of", "align_of"];

/// The modules that those functions are in.
const CORE_MODULES: &[&str] = &["mem", "cmp", "array", "convert", "iter"];

/// The methods that write to a slice, apart from those that end in `_mut` or that other types have
/// too. The host must borrow a captured array with `&mut` before the body is typed, so these are
/// listed, and a test compares the list with the library.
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

/// Whether a path could name one of [`CORE_FUNCTIONS`].
pub fn is_core_function(path: &ExprPath) -> bool {
    path.qself.is_none()
        && is_among(&last_segment(&path.path).ident, CORE_FUNCTIONS)
        && owner(&path.path).is_none_or(|module| is_among(module, CORE_MODULES))
}

/// Whether a function of `core` is generic over its result alone, which the compiler must then be told.
pub fn needs_result_type(name: &Ident) -> bool {
    is_among(name, &["default", "unwrap_or_default", "from", "into"])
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
