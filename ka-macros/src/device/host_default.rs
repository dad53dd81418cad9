//! Tells an `impl Default` that is device code from one that the host computes as a constant.

use proc_macro2::TokenTree;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ImplItemFn};

use crate::spelling::paths::{is_among, is_capitalized};
use crate::syntax::last_segment;

/// Finds what may be code without `#[device]` in a `default`, which is allowed to have such code.
struct HostCode(bool);

impl VisitMut for HostCode {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.0 |= match expr {
            Expr::Call(call) if let Expr::Path(callee) = &*call.func => {
                let name = &last_segment(&callee.path).ident;
                !is_capitalized(name) && name != "default"
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Closure(_) | Expr::Unsafe(_) => true,
            _ => false,
        };
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {
        self.0 = true;
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let name = &last_segment(&call.path).ident;
        let may_call = call.tokens.clone().into_iter().any(|token| matches!(token, TokenTree::Group(_)));
        self.0 |= may_call || !is_among(name, &["assert", "eprintln", "panic", "println", "todo", "unimplemented"]);
    }
}

/// The host computes any other default, as a constant.
pub fn is_device_code(method: &ImplItemFn) -> bool {
    let mut host_code = HostCode(false);
    if method.sig.ident == "default" {
        host_code.visit_block_mut(&mut method.block.clone());
    }
    !host_code.0
}
