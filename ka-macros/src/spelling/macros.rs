//! The macros of the standard library that device code knows. A shadow proves that a call means one of them.

use syn::Ident;

/// What a standard macro takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StandardMacro {
    /// Expressions, with a format string at this position.
    Expressions {
        format: usize,
    },
    Matches,
    /// The host expands and evaluates it, so that it does not matter whose it is.
    Constant,
}

pub fn standard_macro(name: &Ident) -> Option<StandardMacro> {
    let with_format = |format| StandardMacro::Expressions { format };
    Some(match name.to_string().as_str() {
        "panic" | "unreachable" | "unimplemented" | "todo" => with_format(0),
        "print" | "println" | "eprint" | "eprintln" | "format" => with_format(0),
        "assert" | "debug_assert" => with_format(1),
        "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => with_format(2),
        "dbg" | "vec" => with_format(usize::MAX),
        "matches" => StandardMacro::Matches,
        "cfg" | "line" | "column" | "file" | "module_path" | "stringify" | "concat" | "env" => StandardMacro::Constant,
        "include_bytes" | "include_str" | "offset_of" | "compile_error" => StandardMacro::Constant,
        _ => return None,
    })
}
