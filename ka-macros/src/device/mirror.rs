//! An `impl` of a trait of `core` cannot hold twins, so it gets a *mirror*: an `impl` of `Overloaded`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, ItemImpl, PathArguments, parse_quote};

use super::parse::CoreImpl;
use super::shadowing;
use crate::generated::allow_all;
use crate::lower::Context;
use crate::spelling::traits::CoreTrait;
use crate::syntax::last_segment;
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

/// The mirror, unless the `impl` has no code that a device runs.
pub fn of(implementation: &CoreImpl, context: Context<'_>) -> Option<TokenStream> {
    let CoreTrait::Operator { operator, .. } = &implementation.role else { return None };
    let mut method = implementation.methods().next()?.clone();
    let segment = last_segment(&implementation.path);
    let right = match &segment.arguments {
        PathArguments::AngleBracketed(generics) if let Some(GenericArgument::Type(ty)) = generics.args.first() => {
            quote!(#ty)
        }
        _ => quote!(Self),
    };
    // `IndexMut` takes its output from `Index`, and a path cannot have an elided lifetime there.
    let source =
        if operator == "IndexMut" { parse_quote!(::core::ops::Index<#right>) } else { implementation.path.clone() };
    Qualify(&source).visit_impl_item_fn_mut(&mut method);
    let types = twin::parameter_types(&method.sig);
    let body = twin::body(&method.sig, &method.block, &quote!(::ka::__private::tag::<(#(#types,)*)>()), context);

    let ItemImpl { generics, self_ty, .. } = &implementation.block;
    let where_clause = &generics.where_clause;
    let allow = allow_all();
    let is_checked = generics.params.is_empty() && !context.library && shadowing::is_nameable(self_ty);
    let check = is_checked.then(|| shadowing::of_core_trait(&segment.ident, self_ty));
    Some(quote! {
        #allow
        impl #generics ::ka::__private::Overloaded<{ ::ka::__private::tree::Operator::#operator as u8 }, #right> for #self_ty #where_clause {
            #[inline]
            fn callee() -> ::ka::__private::tree::Callee {
                ::ka::__private::callee_of(#body)
            }
        }
        #check
    })
}
