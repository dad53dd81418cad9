//! The names of variables, which `macro_rules` keeps apart when they come from different expansions.
//!
//! A macro must know which variable a name means, since an `op!` borrows the host's variables and
//! not its own. Stable Rust cannot compare two spans, so an [`Expansion`] only proposes the answer.
//! Wherever there was a choice, [`proof`] has rustc resolve the name, and the build fails if it differs.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

/// Stands for the macro expansion that a token comes from. It can only be compared.
#[derive(PartialEq, Eq)]
pub struct Expansion(String);

impl Expansion {
    /// Spans that are moved to one place differ only in their expansion, and so do their dumps.
    pub fn of(span: Span) -> Self {
        Self(format!("{:?}", span.located_at(Span::call_site())))
    }

    /// Whether this compiler lets us tell two expansions apart that are known to differ.
    pub fn is_reliable() -> bool {
        Self::of(Span::call_site()) != Self::of(Span::mixed_site())
    }
}

/// An identifier, as far as it decides which variable is meant.
#[derive(PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub expansion: Expansion,
}

impl Name {
    pub fn of(ident: &Ident) -> Self {
        Self { text: ident.unraw().to_string(), expansion: Expansion::of(ident.span()) }
    }
}

/// Whether an identifier stands in the source, as opposed to being made by a procedural macro.
pub fn is_written(ident: &Ident) -> bool {
    ident.span().source_text().is_some_and(|source| *ident == source)
}

/// An item that compiles only if rustc resolves `used` to `candidates[chosen]`, or for `None` to
/// none of them. It declares the candidates again, in order, each with its position as its value.
pub fn proof(used: &Ident, candidates: &[&Ident], chosen: Option<usize>) -> TokenStream {
    let outside = candidates.len();
    let positions = 0..outside;
    let expected = chosen.unwrap_or(outside);
    let message = format!("`{used}` means several things here, and device code cannot tell which; rename one of them");
    let assertion = quote_spanned!(used.span()=> ::core::assert!(#used == #expected, #message));
    // The name may also be a constant's, which a `let` could not declare again without this function.
    quote! {
        const _: () = {
            fn #used() {}
            let #used = #outside;
            #(let #candidates = #positions;)*
            #assertion;
        };
    }
}
