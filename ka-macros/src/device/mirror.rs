//! An `impl` of a trait of `core` cannot hold twins, so it gets a *mirror*: an `impl` of `Overloaded`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, GenericArgument, ImplItemFn, ItemImpl, PathArguments, Type, parse_quote};

use super::parse::CoreImpl;
use super::shadowing;
use crate::generated::{allow_all, conditions};
use crate::lower::Context;
use crate::spelling::paths::{is_among, is_capitalized};
use crate::spelling::traits::OperatorTrait;
use crate::syntax::{generic_names, last_segment, mentions, methods};
use crate::twin;

/// Writes `Self::Output` in full, since the mirror implements another trait.
struct Qualify<'a>(&'a syn::Path);

impl VisitMut for Qualify<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        let segments = &ty.path.segments;
        if ty.qself.is_none() && segments.len() == 2 && segments[0].ident == "Self" {
            let path = self.0;
            let name = &segments[1];
            *ty = parse_quote!(<Self as #path>::#name);
        }
        visit_mut::visit_type_path_mut(self, ty);
    }
}

/// Writes a type of an `impl`'s header so that it can stand outside the `impl`.
struct Detach<'a>(&'a ItemImpl);

impl VisitMut for Detach<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if matches!(ty, Type::Path(path) if path.path.is_ident("Self")) {
            ty.clone_from(&self.0.self_ty);
        }
        visit_mut::visit_type_mut(self, ty);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if self.0.generics.lifetimes().any(|param| param.lifetime == *lifetime) {
            *lifetime = parse_quote!('static);
        }
    }
}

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
fn is_device_code(method: &ImplItemFn) -> bool {
    let mut host_code = HostCode(false);
    if method.sig.ident == "default" {
        host_code.visit_block_mut(&mut method.block.clone());
    }
    !host_code.0
}

/// The mirror, unless the `impl` has no code that a device runs.
pub fn of(implementation: &CoreImpl, context: Context<'_>) -> Option<TokenStream> {
    let role = implementation.role?;
    let ItemImpl { generics, self_ty, .. } = &implementation.block;
    // `#[cfg]` may choose among several.
    let required = methods(&implementation.block).filter(|method| method.sig.ident == role.method);
    let mirrors =
        required.filter(|method| is_device_code(method)).map(|method| of_method(implementation, role, method, context));
    let is_checked = generics.params.is_empty() && !context.library && shadowing::is_nameable(self_ty);
    let check = is_checked.then(|| shadowing::of_core_trait(&format_ident!("{}", role.name), self_ty));
    Some(quote!(#(#mirrors)* #check))
}

fn of_method(implementation: &CoreImpl, role: OperatorTrait, method: &ImplItemFn, context: Context<'_>) -> TokenStream {
    let CoreImpl { block, path, .. } = implementation;
    let right = match &last_segment(path).arguments {
        PathArguments::AngleBracketed(generics) if let Some(GenericArgument::Type(ty)) = generics.args.first() => {
            ty.clone()
        }
        _ => parse_quote!(Self),
    };
    // `IndexMut` takes its output from `Index`, and a path cannot have an elided lifetime there.
    let source = if role.name == "IndexMut" { parse_quote!(::core::ops::Index<#right>) } else { path.clone() };
    let mut method = method.clone();
    Qualify(&source).visit_impl_item_fn_mut(&mut method);
    let types = twin::parameter_types(&method.sig);
    let body = twin::body(&method.sig, &method.block, &quote!(::ka::__private::tag::<(#(#types,)*)>()), context);

    let operator = role.operator();
    let operator = quote!({ ::ka::__private::tree::Operator::#operator as u8 });
    let name = &method.sig.ident;
    let of_core = role.path(&right);
    // This also proves that the right operand is the one that rustc reads from the header.
    let proof = quote_spanned!(path.span()=> ::ka::__private::same_function((<Self as #path>::#name, <Self as #of_core>::#name)););
    let proof = (!context.library).then_some(proof);
    let entry = (!context.library).then(|| registration(block, &operator, &right)).flatten();
    let ItemImpl { generics, self_ty, .. } = block;
    let where_clause = &generics.where_clause;
    let conditions = conditions(&method.attrs);
    let allow = allow_all();
    quote! {
        #conditions #allow
        const _: () = {
            impl #generics ::ka::__private::Overloaded<#operator, #right> for #self_ty #where_clause {
                #[inline]
                fn callee() -> ::ka::__private::tree::Callee {
                    #proof
                    ::ka::__private::callee_of(#body)
                }
            }
            #entry
        };
    }
}

/// Registers a mirror that is for one pair of types.
fn registration(block: &ItemImpl, operator: &TokenStream, right: &Type) -> Option<TokenStream> {
    let mut types = [(*block.self_ty).clone(), right.clone()];
    types.iter_mut().for_each(|ty| Detach(block).visit_type_mut(ty));
    let [left, right] = types;
    let is_concrete = generic_names(&block.generics).next().is_none() && !mentions(&right, |name| name == "Self");
    is_concrete.then(|| {
        quote!(
            ::ka::__private::submit! { ::ka::__private::Mirror(::ka::__private::overload::<#operator, #left, #right>) }
        )
    })
}
