//! Reads the arguments of `op!` and of the loops.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprClosure, Token};

/// Which of the macros was called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Op,
    ForEachIndex,
    ForAxes,
    ForEachItem,
}

impl Form {
    pub fn named(name: &syn::Ident) -> Option<Self> {
        [Self::Op, Self::ForEachIndex, Self::ForAxes, Self::ForEachItem].into_iter().find(|form| name == form.name())
    }

    /// The macro's name, which faults report as the name of the function.
    pub fn name(self) -> &'static str {
        match self {
            Self::Op => "op",
            Self::ForEachIndex => "foreachindex",
            Self::ForAxes => "foraxes",
            Self::ForEachItem => "foreachitem",
        }
    }
}

pub struct MacroCall {
    pub form: Form,
    /// The arguments before the closure, which say what a loop runs over.
    pub domain: Vec<Expr>,
    /// Captures know their uses by address, so the body must stay in its box.
    pub closure: ExprClosure,
}

pub fn call(form: Form, input: TokenStream) -> syn::Result<MacroCall> {
    match form {
        Form::Op => {
            let closure = syn::parse2(input)
                .map_err(|error| Error::new(error.span(), "`op!` takes a closure, as in `op!(|a, b| a + b)`"))?;
            Ok(MacroCall { form, domain: Vec::new(), closure })
        }
        Form::ForEachIndex => for_each(form, input, 1, "`foreachindex!(&array, |i| ..)`"),
        Form::ForAxes => for_each(form, input, 2, "`foraxes!(&array, axis, |i| ..)`"),
        Form::ForEachItem => for_each(form, input, 1, "`foreachitem!(&offsets, |item| ..)`"),
    }
}

fn for_each(form: Form, input: TokenStream, domain_len: usize, usage: &str) -> syn::Result<MacroCall> {
    let mut domain = Vec::from_iter(Punctuated::<Expr, Token![,]>::parse_terminated.parse2(input.clone())?);
    match domain.pop() {
        Some(Expr::Closure(closure)) if domain.len() == domain_len => Ok(MacroCall { form, domain, closure }),
        _ => Err(Error::new_spanned(input, format!("write this as {usage}"))),
    }
}
