//! The names and attributes of generated code, and the one change that originals get.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::Ident;
use syn::visit_mut::{self, VisitMut};

use crate::syntax::{is_punct, last_segment, refilled};

/// The name of a method's twin, at the place of the original.
pub fn twin_name(name: &Ident) -> Ident {
    format_ident!("__ka_{}", name, span = name.span())
}

/// A number that stands for a name in a type.
pub fn name_key(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(name)
}

/// Whether a parameter of the library stands for a receiver, in a twin that must not be a method itself.
pub fn is_this(pattern: &syn::Pat) -> bool {
    matches!(pattern, syn::Pat::Ident(binding) if binding.ident == "this")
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

/// The first statement of a body whose macros are expanded. It holds the body as it was written.
pub fn written_form(body: &syn::Block) -> syn::Stmt {
    let statements = &body.stmts;
    syn::parse_quote!(::ka::__private::written_form! { #(#statements)* })
}

pub fn is_written_form(statement: &syn::Stmt) -> bool {
    matches!(statement, syn::Stmt::Macro(call) if last_segment(&call.mac.path).ident == "written_form")
}

/// Tokens without `#[unroll]`, which rustc does not know.
pub fn without_unroll(tokens: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            kept.push(token);
            continue;
        };
        let is_unroll = group.stream().into_iter().next().is_some_and(|first| first.to_string() == "unroll");
        if kept.pop_if(|before| is_unroll && is_punct(before, '#')).is_none() {
            kept.push(refilled(&group, without_unroll(group.stream())));
        }
    }
    kept.into_iter().collect()
}

/// Makes an original of a function: its body as it was written, without `#[unroll]`.
pub struct AsWritten;

impl VisitMut for AsWritten {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        match block.stmts.first() {
            Some(first @ syn::Stmt::Macro(call)) if is_written_form(first) => {
                block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(without_unroll(call.mac.tokens.clone())), None)];
            }
            _ => visit_mut::visit_block_mut(self, block),
        }
    }

    fn visit_expr_for_loop_mut(&mut self, node: &mut syn::ExprForLoop) {
        node.attrs.retain(|attr| !attr.path().is_ident("unroll"));
        visit_mut::visit_expr_for_loop_mut(self, node);
    }

    // A nested function has its own `#[device]`.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
