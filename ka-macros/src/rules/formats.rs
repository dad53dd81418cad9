//! The variables that a format string names.

use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Lit, Token, parse_quote};

use super::marks::{respelt, unmarked};
use super::scope::{Namespace, Scope};
use crate::syntax::{bare_expr, placeholders};

/// Gives a named argument to each such variable that has another name in the expanded code.
pub fn name_arguments(args: &mut Punctuated<Expr, Token![,]>, position: usize, scope: &Scope) {
    let Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) = args.get(position).map(bare_expr).cloned() else {
        return;
    };
    let mut given: Vec<Ident> = args.iter().filter_map(argument_name).map(unmarked).collect();
    for name in placeholders(&text) {
        let variable = scope.resolve(Namespace::Variables, &respelt(&name, &format!("{name}{}", text.suffix())));
        if variable != name && !given.contains(&name) {
            args.push(parse_quote!(#name = #variable));
            given.push(name);
        }
    }
}

/// The `name` of `name = value`.
pub fn argument_name(argument: &Expr) -> Option<&Ident> {
    match argument {
        Expr::Assign(assign) if let Expr::Path(name) = &*assign.left => name.path.get_ident(),
        _ => None,
    }
}
