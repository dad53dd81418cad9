//! Gives `#[device]` to the functions that a device body declares and calls.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Ident, Item, ItemFn, Stmt, parse_quote};

use crate::generated::is_written_form;
use crate::syntax::{last_segment, mentions};

/// An item with those functions marked. One that has none, or that cannot be parsed, stays as it is.
pub fn mark_functions(tokens: TokenStream) -> TokenStream {
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    let mut marker = Marker { has_marked: false };
    visit_mut::visit_item_mut(&mut marker, &mut item);
    if marker.has_marked { item.into_token_stream() } else { tokens }
}

struct Marker {
    has_marked: bool,
}

fn is_marked(attrs: &[syn::Attribute]) -> bool {
    attrs.iter().any(|attr| last_segment(attr.path()).ident == "device")
}

impl VisitMut for Marker {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        while let Some(function) = called_function(block) {
            function.attrs.push(parse_quote!(#[::ka::device]));
            self.has_marked = true;
        }
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut syn::ImplItemFn) {
        // This may be `#[device(host)]`.
        if !is_marked(&method.attrs) {
            self.visit_block_mut(&mut method.block);
        }
    }

    // The host computes constants, and a nested item has its own attribute.
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
    fn visit_impl_item_const_mut(&mut self, _: &mut syn::ImplItemConst) {}
    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// A plain function of the block that its device code uses.
fn called_function(block: &mut Block) -> Option<&mut ItemFn> {
    let is_plain =
        |statement: &Stmt| matches!(statement, Stmt::Item(Item::Fn(function)) if !is_marked(&function.attrs));
    if !block.stmts.iter().any(is_plain) {
        return None;
    }
    let mut used = Used::default();
    used.visit_block_mut(block);
    block.stmts.iter_mut().find_map(|statement| match statement {
        Stmt::Item(Item::Fn(function)) if !is_marked(&function.attrs) && used.has(&function.sig.ident) => {
            Some(function)
        }
        _ => None,
    })
}

/// The names in device code, and the arguments of its macros.
#[derive(Default)]
struct Used(TokenStream);

impl Used {
    fn has(&self, name: &Ident) -> bool {
        mentions(&self.0, |used| used == name)
    }
}

impl VisitMut for Used {
    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        if let [segment] = &Vec::from_iter(&path.path.segments)[..] {
            segment.ident.to_tokens(&mut self.0);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens.to_tokens(&mut self.0);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Item(Item::Fn(function)) if is_marked(&function.attrs) => self.visit_block_mut(&mut function.block),
            Stmt::Item(_) => {}
            _ if is_written_form(statement) => {}
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }

    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}
