//! Rewrites the parts of an `impl` so that they can stand outside it.

use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ItemImpl, Path, PathArguments, Type, parse_quote};

use crate::syntax::bare_type;

/// Writes `Self::Output` and the like out, since a mirror implements another trait.
pub struct Qualify<'a> {
    pub block: &'a ItemImpl,
    /// The trait of the types that the `impl` does not define.
    pub source: &'a Path,
}

impl Qualify<'_> {
    /// The type that the `impl` defines, if a path starts with that.
    fn defined(&self, path: &Path) -> Option<Type> {
        let name = path.segments.iter().nth(1).filter(|_| path.segments[0].ident == "Self")?;
        self.block.items.iter().find_map(|item| match item {
            ImplItem::Type(alias) if alias.ident == name.ident && alias.generics.params.is_empty() => {
                Some(alias.ty.clone())
            }
            _ => None,
        })
    }
}

impl VisitMut for Qualify<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Path(syn::TypePath { qself: None, path }) = ty
            && path.segments.len() == 2
            && path.segments[0].ident == "Self"
        {
            let source = self.source;
            let name = &path.segments[1];
            *ty = self.defined(path).unwrap_or_else(|| parse_quote!(<Self as #source>::#name));
        }
        visit_mut::visit_type_mut(self, ty);
    }

    // A literal or a pattern takes no qualified path.
    fn visit_path_mut(&mut self, path: &mut Path) {
        if let Some(Type::Path(syn::TypePath { qself: None, path: whole })) = self.defined(path).as_ref().map(bare_type)
        {
            let mut whole = whole.clone();
            for segment in &mut whole.segments {
                if let PathArguments::AngleBracketed(list) = &mut segment.arguments {
                    list.colon2_token.get_or_insert_default();
                }
            }
            whole.segments.extend(path.segments.iter().skip(2).cloned());
            *path = whole;
        }
        visit_mut::visit_path_mut(self, path);
    }
}

/// Writes `Self` out.
pub struct Detach<'a>(pub &'a ItemImpl);

impl VisitMut for Detach<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if matches!(ty, Type::Path(path) if path.qself.is_none() && path.path.is_ident("Self")) {
            ty.clone_from(&self.0.self_ty);
        }
        visit_mut::visit_type_mut(self, ty);
    }
}

/// Makes the lifetimes of an `impl`'s header `'static`, also those that are left out.
pub struct Everlasting<'a>(pub &'a ItemImpl);

impl VisitMut for Everlasting<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" || self.0.generics.lifetimes().any(|param| param.lifetime == *lifetime) {
            *lifetime = parse_quote!('static);
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('static));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
}
