//! What a twin records of the declaration that it is made from.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, ReturnType, Signature, Type};

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::spelling::paths::may_be_reference;
use crate::syntax::{bare_type, generic_names, has_impl_trait};

impl Lowering<'_> {
    /// Whether Rust may follow references to make a value of this type. The library has no aliases.
    pub(super) fn may_coerce_to(&self, ty: &Type) -> bool {
        if self.context.library { matches!(bare_type(ty), Type::Reference(_)) } else { may_be_reference(ty) }
    }

    /// Statements that come before the parameters are bound. `params` is the tag of their types.
    pub fn declaration(&mut self, signature: &Signature, params: &Ident) -> Lowered {
        let original =
            self.context.original.filter(|path| !path.is_empty()).map(|path| self.original(path, signature, params));
        // A type alias may have the name of a trait, and its own function then has this one's meaning.
        if self.context.is_late || self.context.original.is_some_and(TokenStream::is_empty) {
            self.sites.add(quote!(__ka::tree::Site::OfCore));
        }
        if self.context.is_late {
            self.sites.add(quote!(__ka::tree::Site::Late));
        }
        if let Some(implementation) = self.context.implementation.filter(|_| signature.receiver().is_some()) {
            let name = signature.ident.to_string();
            self.sites.add(quote!(__ka::hidden_site(#implementation::__ka_hidden_methods(), #name)));
        }
        let result = match &signature.output {
            ReturnType::Type(_, ty) if !self.context.library => self.declared_result(ty),
            _ => None,
        };
        Lowered { tree: TokenStream::new(), shadow: quote!(#original #result) }
    }

    /// Records the type of the original's path. A call gives it the arguments that no turbofish can.
    fn original(&mut self, path: &TokenStream, signature: &Signature, params: &Ident) -> TokenStream {
        let tag = self.sites.tag();
        self.sites.add(quote!(__ka::original_site(#tag)));
        // The library's twins need not have the generic parameters of `core`'s functions.
        let generics = generic_names(&signature.generics);
        let turbofish = (!self.context.is_of_core).then(|| quote!(::<#(#generics),*>));
        let function = quote!(__ka::see(#tag, #path #turbofish));
        if !self.context.is_of_core && !has_impl_trait(&signature.inputs) {
            return quote!(#function;);
        }
        let positions = (0..signature.inputs.len()).map(syn::Index::from);
        let unsafety = signature.unsafety;
        let result = match &signature.output {
            ReturnType::Type(_, ty) if self.context.is_of_core && !has_impl_trait(ty) => quote!(#ty),
            _ => quote!(_),
        };
        quote!(let _: #result = #unsafety { #function(#(__ka::get(#params).#positions),*) };)
    }

    fn declared_result(&mut self, ty: &Type) -> Option<TokenStream> {
        let is_self = matches!(bare_type(ty), Type::Path(path) if path.path.is_ident("Self"));
        if !may_be_reference(ty) || has_impl_trait(ty) || is_self {
            return None;
        }
        let tag = self.sites.tag();
        self.sites.add(quote!(__ka::result_site(#tag)));
        Some(quote!(let _: #ty = __ka::get(#tag);))
    }
}
