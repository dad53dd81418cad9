//! Finds where a piece of syntax starts.
//!
//! `syn`'s `Spanned` gives the same answer, but writes out all the tokens to get it. Asking it at
//! each level of a nested expression would take quadratic time.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Attribute, Block, Expr, Label};

pub trait FirstSpan {
    /// The span of the first token.
    fn first_span(&self) -> Span;
}

impl FirstSpan for Block {
    fn first_span(&self) -> Span {
        self.brace_token.span.join()
    }
}

/// The start of a node that may have outer attributes before `rest`.
fn after(attrs: &[Attribute], rest: impl FnOnce() -> Span) -> Span {
    attrs
        .iter()
        .find(|attr| matches!(attr.style, syn::AttrStyle::Outer))
        .map_or_else(rest, |attr| attr.pound_token.span)
}

fn labelled(label: Option<&Label>, rest: Span) -> Span {
    label.map_or(rest, |label| label.name.apostrophe)
}

macro_rules! nodes {
    ($($ty:ident $(as $variant:ident)?: |$node:ident| $span:expr;)*) => {
        $(impl FirstSpan for syn::$ty {
            fn first_span(&self) -> Span {
                let $node = self;
                after(&self.attrs, || $span)
            }
        })*

        impl FirstSpan for Expr {
            fn first_span(&self) -> Span {
                match self {
                    $($(Expr::$variant(node) => node.first_span(),)?)*
                    other => other.span(),
                }
            }
        }
    };
}

nodes! {
    Local: |node| node.let_token.span;
    ExprAssign as Assign: |node| node.left.first_span();
    ExprBinary as Binary: |node| node.left.first_span();
    ExprCall as Call: |node| node.func.first_span();
    ExprCast as Cast: |node| node.expr.first_span();
    ExprField as Field: |node| node.base.first_span();
    ExprIndex as Index: |node| node.expr.first_span();
    ExprMethodCall as MethodCall: |node| node.receiver.first_span();
    ExprTry as Try: |node| node.expr.first_span();
    ExprArray as Array: |node| node.bracket_token.span.join();
    ExprGroup as Group: |node| node.group_token.span;
    ExprParen as Paren: |node| node.paren_token.span.join();
    ExprTuple as Tuple: |node| node.paren_token.span.join();
    ExprReference as Reference: |node| node.and_token.span;
    ExprUnary as Unary: |node| node.op.span();
    ExprIf as If: |node| node.if_token.span;
    ExprMatch as Match: |node| node.match_token.span;
    ExprUnsafe as Unsafe: |node| node.unsafe_token.span;
    ExprBlock as Block: |node| labelled(node.label.as_ref(), node.block.first_span());
    ExprForLoop as ForLoop: |node| labelled(node.label.as_ref(), node.for_token.span);
    ExprLoop as Loop: |node| labelled(node.label.as_ref(), node.loop_token.span);
    ExprWhile as While: |node| labelled(node.label.as_ref(), node.while_token.span);
    ExprClosure as Closure: |node| match node {
        syn::ExprClosure { lifetimes: None, constness: None, movability: None, asyncness: None, capture, .. } => {
            capture.map_or(node.or1_token.span, |token| token.span)
        }
        _ => node.span(),
    };
}
