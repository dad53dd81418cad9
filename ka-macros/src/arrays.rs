//! The types of parameters and fields that stand for arrays.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericArgument, Generics, Lifetime, PathArguments, Type};

use crate::spelling::paths::{is_primitive, nd_slice_parts};
use crate::syntax::{bare_type, generic_names, mentions, type_name};

/// A reference to a slice or to an `NdSlice`.
pub struct ArrayType {
    pub element: Type,
    /// The rank of an `NdSlice`. A slice has none of its own.
    pub rank: Option<GenericArgument>,
    pub is_mutable: bool,
}

impl ArrayType {
    pub fn of(ty: &Type) -> Option<Self> {
        let Type::Reference(reference) = bare_type(ty) else { return None };
        let (element, rank) = match bare_type(&reference.elem) {
            Type::Slice(slice) => (&*slice.elem, None),
            other => nd_slice_parts(other).map(|(element, rank)| (element, Some(rank.clone())))?,
        };
        Some(Self { element: element.clone(), rank, is_mutable: reference.mutability.is_some() })
    }

    pub fn host_rank(&self) -> TokenStream {
        self.rank.as_ref().map_or(quote!(1), ToTokens::to_token_stream)
    }

    /// A constant that says whether the elements are atomics, if they may be.
    pub fn is_atomic(&self, generics: &Generics) -> Option<TokenStream> {
        let element = &self.element;
        may_be_atomic(element, generics).then(|| {
            quote!({
                #[allow(unused_imports)]
                use ::ka::__private::NotAtomic as _;
                <::ka::__private::Tag<#element>>::IS_ATOMIC
            })
        })
    }

    /// `T`, if the elements are `T::Atomic` for a generic `T`.
    pub fn generic_number<'g>(&self, generics: &'g Generics) -> Option<&'g syn::Ident> {
        let Type::Path(syn::TypePath { qself: None, path }) = bare_type(&self.element) else { return None };
        let [number, atomic] = Vec::from_iter(&path.segments)[..] else { return None };
        let has_atomics = atomic.ident == "Atomic";
        generic_names(generics).find(|name| has_atomics && **name == number.ident)
    }
}

/// Whether to ask rustc if this implements `Atomic`. The others are passed as plain data,
/// which rustc then confirms. That keeps the common signatures readable, and lets rustc infer a
/// generic element from the argument, which it could not do after such a question.
pub fn may_be_atomic(element: &Type, generics: &Generics) -> bool {
    matches!(bare_type(element), Type::Path(_) | Type::Macro(_))
        && !type_name(element).is_some_and(|segment| is_primitive(&segment.ident))
        && !mentions(element, |ident| generic_names(generics).any(|name| name == ident))
}

/// The lifetime arguments of a type's name.
pub fn lifetimes(ty: &mut Type) -> Vec<&mut Lifetime> {
    match ty {
        Type::Group(group) => lifetimes(&mut group.elem),
        Type::Paren(paren) => lifetimes(&mut paren.elem),
        Type::Path(named) => {
            let Some(PathArguments::AngleBracketed(list)) =
                named.path.segments.last_mut().map(|last| &mut last.arguments)
            else {
                return Vec::new();
            };
            list.args
                .iter_mut()
                .filter_map(
                    |argument| if let GenericArgument::Lifetime(lifetime) = argument { Some(lifetime) } else { None },
                )
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Whether this is written as `S<'a>`, which no device type is.
pub fn is_struct_of_arrays(ty: &Type) -> bool {
    !lifetimes(&mut ty.clone()).is_empty()
}
