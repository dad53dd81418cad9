//! The state of lowering one body.

use std::cell::Cell;
use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Ident;

use super::captures::Captures;
use super::context::Context;
use super::fallbacks::Fallbacks;
use super::labels::Labels;
use super::lowered::Lowered;
use super::scope::Scope;
use super::sites::Sites;
use crate::errors::Errors;

/// Lowers one function, with the closures in it.
pub struct Lowering<'a> {
    /// The function's name, whose place is the function's.
    pub(super) name: Ident,
    pub(super) context: Context<'a>,
    pub(super) scope: Scope,
    pub(super) captures: Captures,
    pub(super) labels: Labels,
    pub(super) sites: Sites,
    pub(super) fallbacks: Fallbacks,
    /// The types whose operators have been looked up, as they are written.
    pub(super) probed: Vec<String>,
    pub(super) errors: Errors,
    /// The locals that are `#[constant]` parameters.
    pub(super) constants: Vec<u16>,
    /// Statements of the shadow that arose where no statement can stand, as in a pattern. They go
    /// at the next place where one can, which is in the scope of that pattern's bindings.
    pub(super) pending: Vec<TokenStream>,
    /// Items by which rustc confirms which variable a name means.
    pub(super) proofs: Vec<TokenStream>,
    /// Whether the innermost function or closure has a `return` or a `?`.
    pub(super) returns: bool,
    /// Whether the syntax at hand is a copy, as a macro's arguments are, so that the original
    /// cannot be rewritten through it.
    pub(super) is_copy: bool,
    /// Whether the syntax at hand is in an `unsafe` block.
    pub(super) is_unsafe: bool,
    /// Whether the next expression follows an `else`.
    pub(super) is_else: bool,
    /// The literal that ends the operand of the cast at hand, and the cast's type.
    pub(super) cast_literal: Option<(*const syn::Lit, syn::Type)>,
    /// How many shifts by a literal without a suffix there have been.
    pub(super) open_shifts: usize,
    /// How many positions the tree has.
    positions: Cell<u32>,
    /// How many expressions are around the syntax at hand.
    pub(super) depth: usize,
    /// Whether an expression has been refused for its depth.
    pub(super) is_too_deep: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(name: &Ident, context: Context<'a>) -> Self {
        Self {
            name: name.clone(),
            context,
            scope: Scope::new(context.captures_host),
            captures: Captures::default(),
            labels: Labels::default(),
            sites: Sites::default(),
            fallbacks: Fallbacks::default(),
            probed: Vec::new(),
            errors: Errors::default(),
            constants: Vec::new(),
            pending: Vec::new(),
            proofs: Vec::new(),
            returns: false,
            is_copy: false,
            is_unsafe: false,
            is_else: false,
            cast_literal: None,
            open_shifts: 0,
            positions: Cell::new(0),
            depth: 0,
            is_too_deep: false,
        }
    }

    /// Records an error and returns a placeholder, so that one pass finds them all.
    pub(super) fn refuse(&mut self, tokens: impl ToTokens, message: impl Display) -> Lowered {
        self.errors.refuse(tokens, message);
        Lowered { tree: TokenStream::new(), shadow: quote!(()) }
    }

    /// A line and column. Tokens from another file than the function's get the function's.
    pub(super) fn at(&self, span: Span) -> TokenStream {
        let span = span.unwrap();
        let own = self.name.span().unwrap();
        let span = if span.file() == own.file() { span } else { own };
        let line = span.line() as u32;
        let column = span.column() as u32;
        let number = self.positions.replace(self.positions.get() + 1);
        quote!((#line, #column, #number))
    }

    pub(super) fn take_pending(&mut self) -> Vec<TokenStream> {
        std::mem::take(&mut self.pending)
    }

    /// Lowers syntax that stands for the user's but is not in the original.
    pub(super) fn in_copy(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        let was_copy = std::mem::replace(&mut self.is_copy, true);
        let lowered = lower(self);
        self.is_copy = was_copy;
        lowered
    }
}
