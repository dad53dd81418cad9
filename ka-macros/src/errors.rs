//! Collects mistakes, so that one build reports them all.

use std::fmt::Display;

use quote::ToTokens;

/// For an item that rustc has parsed and `syn` cannot.
pub fn unreadable(error: syn::Error) -> syn::Error {
    let advice = "put this part in parentheses, or write it in another way";
    syn::Error::new(error.span(), format!("device code cannot have this syntax ({error}); {advice}"))
}

/// The mistakes found so far, in order.
#[derive(Default)]
pub struct Errors(Option<syn::Error>);

impl Errors {
    /// Records a mistake at `tokens`, which should be the smallest guilty ones.
    pub fn refuse(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value of a step that succeeded. The error of one that failed is recorded.
    pub fn record<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(errors) => errors.combine(error),
            None => self.0 = Some(error),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Fails if anything was recorded.
    pub fn finish(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}
