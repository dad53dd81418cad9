//! The names and attributes of generated code, and the one change that originals get.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::Ident;
use syn::visit_mut::{self, VisitMut};

/// The name of a method's twin, at the place of the original.
pub fn twin_name(name: &Ident) -> Ident {
    format_ident!("__ka_{}", name, span = name.span())
}

/// A variable that the user's code cannot name.
pub fn hidden(name: &str, index: usize) -> Ident {
    Ident::new(&format!("__ka_{name}{index}"), Span::mixed_site())
}

/// Keeps lints away from generated code. The original still gets them all.
pub fn allow_all() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, rust_2018_idioms, missing_docs, missing_debug_implementations,
            missing_copy_implementations, unreachable_pub, unused_qualifications, unused_results, trivial_casts,
            trivial_numeric_casts, non_local_definitions, overflowing_literals, private_bounds, private_interfaces,
            deprecated,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction,
        )]
    }
}

/// The `#[cfg]` attributes of an original, which its twin shares.
pub fn conditions(attrs: &[syn::Attribute]) -> TokenStream {
    let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

/// Removes `#[unroll]`, which rustc does not know, from an original.
pub struct StripUnroll;

impl VisitMut for StripUnroll {
    fn visit_expr_for_loop_mut(&mut self, node: &mut syn::ExprForLoop) {
        node.attrs.retain(|attr| !attr.path().is_ident("unroll"));
        visit_mut::visit_expr_for_loop_mut(self, node);
    }

    // A nested function has its own `#[device]`.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
