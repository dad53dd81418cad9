//! Implementations of the traits of `core`. Those cannot hold twins, so each gets a mirror.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, FnArg, GenericArgument, ImplItem, ItemImpl, PathArguments, parse_quote};

use crate::twin::{self, Context};

const ARITHMETIC: &[&str] = &["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];
/// Common traits of `core` that a device cannot use. They get a better error than other foreign ones.
const REFUSED: &[&str] = &[
    "Drop",
    "Deref",
    "DerefMut",
    "Display",
    "Debug",
    "Hash",
    "Sum",
    "Product",
    "IntoIterator",
    "Into",
    "TryFrom",
    "AsRef",
];

/// The operator that a trait implements, and its one method if it has others too.
fn operator(name: &str) -> Option<(&str, Option<&'static str>)> {
    Some(match name {
        "PartialEq" => ("Eq", Some("eq")),
        "PartialOrd" => ("PartialCmp", Some("partial_cmp")),
        "Ord" => ("Cmp", Some("cmp")),
        "Iterator" => ("Next", Some("next")),
        "Clone" => ("Clone", Some("clone")),
        "Neg" | "Not" | "Index" | "IndexMut" | "From" => (name, None),
        _ if ARITHMETIC.contains(&name.strip_suffix("Assign").unwrap_or(name)) => (name, None),
        _ => return None,
    })
}

/// Writes `Self::Output` in full, since the mirror implements another trait.
struct Qualify<'a>(&'a syn::Path);

impl VisitMut for Qualify<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        let segments = &ty.path.segments;
        if ty.qself.is_none() && segments.len() == 2 && segments[0].ident == "Self" {
            let (path, name) = (self.0, &segments[1]);
            *ty = parse_quote!(<Self as #path>::#name);
        }
        visit_mut::visit_type_path_mut(self, ty);
    }
}

/// `None` if this is not an implementation of a trait of `core`.
pub fn mirror(block: &ItemImpl, context: Context<'_>) -> syn::Result<Option<TokenStream>> {
    let Some((path, segment)) = block.trait_.as_ref().and_then(|(_, path, _)| Some((path, path.segments.last()?)))
    else {
        return Ok(None);
    };
    let name = segment.ident.to_string();
    if REFUSED.contains(&name.as_str()) {
        return Err(Error::new_spanned(
            path,
            format!(
                "a device cannot use `{name}`; remove `#[device]` from this `impl`, which then serves the host only"
            ),
        ));
    }
    // A default value is a constant, which the host computes.
    if ["Copy", "Eq", "Default"].contains(&name.as_str()) {
        return Ok(Some(TokenStream::new()));
    }
    let Some((operator, only)) = operator(&name) else { return Ok(None) };
    let mut methods =
        block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    if let Some(other) = methods
        .clone()
        .find(|method| only.is_some_and(|only| method.sig.ident != only) && method.sig.ident != "size_hint")
    {
        return Err(Error::new_spanned(
            &other.sig.ident,
            format!(
                "a device derives this from `{}`, so it could differ from the host; remove it",
                only.unwrap_or_default()
            ),
        ));
    }
    let Some(mut method) = methods.find(|method| method.sig.ident != "size_hint").cloned() else {
        return Ok(Some(TokenStream::new()));
    };
    let right = match &segment.arguments {
        PathArguments::AngleBracketed(generics) if let Some(GenericArgument::Type(ty)) = generics.args.first() => {
            quote!(#ty)
        }
        _ => quote!(Self),
    };
    // `IndexMut` takes its output from `Index`, and a path cannot have an elided lifetime there.
    let source = match name.as_str() {
        "IndexMut" => parse_quote!(::core::ops::Index<#right>),
        _ => path.clone(),
    };
    Qualify(&source).visit_impl_item_fn_mut(&mut method);
    let types = method.sig.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    });
    let body = twin::body(&method.sig, &method.block, &quote!(::ka::__private::tag::<(#(#types,)*)>()), context);
    let (generics, self_ty, where_clause) = (&block.generics, &block.self_ty, &block.generics.where_clause);
    let (operator, allow) = (format_ident!("{operator}"), twin::allow_all());
    let check = (generics.params.is_empty() && !context.library && super::shadowing::is_nameable(self_ty))
        .then(|| shadowed(&name, self_ty));
    Ok(Some(quote! {
        #allow
        impl #generics ::ka::__private::Overloaded<{ ::ka::__private::tree::Operator::#operator as u8 }, #right> for #self_ty #where_clause {
            #[inline]
            fn callee() -> ::ka::__private::tree::Callee {
                ::ka::__private::callee_of(#body)
            }
        }
        #check
    }))
}

/// Checks the methods of a trait of `core` that a type is likely to have inherent ones of.
pub fn shadowed(name: &str, self_ty: &syn::Type) -> TokenStream {
    let methods: &[&str] = match name {
        "Ord" => &["cmp", "min", "max", "clamp"],
        "PartialOrd" => &["partial_cmp", "lt", "le", "gt", "ge"],
        "PartialEq" => &["eq", "ne"],
        "Iterator" => &["next"],
        _ => return TokenStream::new(),
    };
    let methods: Vec<syn::Ident> = methods.iter().map(|name| format_ident!("{name}")).collect();
    super::shadowing::concrete(self_ty, &methods, syn::spanned::Spanned::span(self_ty))
}
