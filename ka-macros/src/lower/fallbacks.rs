//! What a call resolves to if its function has no twin beside it.
//!
//! The `impl` of another crate's trait has no room for twins, so each of its methods gets an `impl` of `Callable`. For
//! each name that a body calls, a local trait leads there. Where nothing is, rustc reports that in `Callable`'s words.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use crate::generated::{name_key, twin_name};

/// The form of a call. A method can also be called by its path, so the form with a receiver wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub has_receiver: bool,
    /// How many arguments its turbofish has.
    pub generics: usize,
    pub args: usize,
}

#[derive(Default)]
pub struct Fallbacks(BTreeMap<String, Call>);

impl Fallbacks {
    pub fn note(&mut self, name: &Ident, call: Call) {
        let known = self.0.entry(name.unraw().to_string()).or_insert(call);
        *known = call.max(*known);
    }

    pub fn declarations(&self) -> TokenStream {
        self.0.iter().map(|(name, call)| declaration(name, *call)).collect()
    }
}

fn declaration(name: &str, Call { has_receiver, generics, args }: Call) -> TokenStream {
    let key = name_key(name);
    let twin = twin_name(&format_ident!("r#{name}"));
    let fallback = format_ident!("__Calls_{name}");
    let receiver = has_receiver.then(|| quote!(self,));
    let types: Vec<Ident> = (0..args).map(|index| format_ident!("__A{index}")).collect();
    let given: Vec<Ident> = (0..generics).map(|index| format_ident!("__G{index}")).collect();
    let tie = (generics > 0).then(|| quote!(__G: __ka::Itself<Type = (#(__ka::Tag<#given>,)*)>));
    let form = quote!(__ka::Form<#key, #has_receiver, __G, (#(#types,)*), __R>);
    // With any other unmet bound than `Callable`, such as `Sized`, rustc would not use its words.
    quote! {
        trait #fallback<__K, __G, __R #(, #types)*> {
            fn #twin<#(#given),*>(#receiver #(_: #types),*) -> __ka::Called<Self, __K, #form> where Self: ::core::marker::Sized, #tie { __ka::diverge() }
        }
        impl<__S: ?::core::marker::Sized + __ka::Callable<__K, #form>, __K, __G, __R #(, #types)*> #fallback<__K, __G, __R #(, #types)*> for __S {}
    }
}
