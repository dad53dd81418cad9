//! The standard traits that a type derives, and the proof that they are the standard ones.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Ident, Meta, Token};

use crate::spelling::traits::standard_derive;
use crate::syntax::has_type_params;

/// The items of each `#[attribute(..)]`. rustc has already unfolded any `cfg_attr`.
pub fn lists(input: &DeriveInput, attribute: &str) -> Vec<Vec<Meta>> {
    let attributes = input.attrs.iter().filter(|attr| attr.path().is_ident(attribute));
    let lists = attributes.flat_map(|attr| attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    lists.map(Vec::from_iter).collect()
}

pub struct Derives {
    pub names: Vec<Ident>,
    /// Those that are written without a path.
    bare: Vec<Ident>,
    /// Whether `clone` is `*self`. The derive writes that for a type without type parameters, if
    /// it has met `Copy` in its own list or an earlier one.
    pub clones_by_copy: bool,
}

impl Derives {
    pub fn of(input: &DeriveInput) -> Self {
        let mut derives = Self { names: Vec::new(), bare: Vec::new(), clones_by_copy: false };
        for list in lists(input, "derive") {
            let had_clone = derives.has("Clone");
            for path in list.iter().map(Meta::path) {
                let Some(name) = standard_derive(path) else { continue };
                derives.names.push(name.clone());
                derives.bare.extend(path.get_ident().cloned());
            }
            derives.clones_by_copy |=
                !had_clone && derives.has("Clone") && derives.has("Copy") && !has_type_params(&input.generics);
        }
        derives
    }

    /// The position of the variant that the derived `Default` of an enum gives.
    pub fn default_variant(&self, input: &DeriveInput) -> Option<usize> {
        let syn::Data::Enum(data) = &input.data else { return None };
        let is_default = |variant: &syn::Variant| variant.attrs.iter().any(|attr| attr.path().is_ident("default"));
        data.variants.iter().position(is_default).filter(|_| self.has("Default"))
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|derived| derived == name)
    }

    /// A block that compiles only if each name means the prelude's derive. An import is ambiguous
    /// where a glob and the scope around it give different things. The structs take the other
    /// namespaces, so that only macros are compared.
    pub fn proof(&self) -> TokenStream {
        let names = &self.bare;
        quote!({
            use ::ka::__private::standard_derives::*;
            #(struct #names; use #names as _;)*
        })
    }
}
