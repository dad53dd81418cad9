//! Keeps each `$e:expr` of a `macro_rules` together.
//!
//! Such a fragment arrives in an invisible group, and rustc ignores those in a procedural macro's
//! output. So `$e * 2` with `1 + 1` would come out as 3, unless the group becomes parentheses.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Token};

use crate::spelling::macros::standard_macro;
use crate::syntax::{is_punct, last_segment};

/// An item that means the same without its invisible groups. Anything else stays as it is.
pub fn keep_in_item(tokens: TokenStream) -> TokenStream {
    match has_invisible_group(tokens.clone()).then(|| syn::parse2::<Item>(tokens.clone())) {
        Some(Ok(mut item)) => {
            Ungroup.visit_item_mut(&mut item);
            item.into_token_stream()
        }
        _ => tokens,
    }
}

/// The same for the input of a macro, which is most often a list of expressions.
pub fn keep_in_arguments(tokens: TokenStream) -> TokenStream {
    if !has_invisible_group(tokens.clone()) {
        return tokens;
    }
    let Ok(mut list) = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens.clone()) else {
        return parenthesize(tokens, false);
    };
    list.iter_mut().for_each(|expr| Ungroup.visit_expr_mut(expr));
    list.into_token_stream()
}

fn has_invisible_group(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::None || has_invisible_group(group.stream()),
        _ => false,
    })
}

/// Removes the groups around expressions. `syn` then prints parentheses wherever they are needed.
struct Ungroup;

impl VisitMut for Ungroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Group(group) = expr
            && group.attrs.is_empty()
        {
            *expr = std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    // Another macro's input need not be Rust, and without its groups `$a, $b` could be split anew.
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if has_invisible_group(call.tokens.clone()) {
            let is_users = standard_macro(&last_segment(&call.path).ident).is_none();
            call.tokens = parenthesize(std::mem::take(&mut call.tokens), is_users);
        }
    }
}

/// In tokens that have no known syntax, puts parentheses around each fragment that a neighbour could split. A user's
/// macro may give any fragment a neighbour.
fn parenthesize(tokens: TokenStream, is_users: bool) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let rewrite = |(index, token): (usize, &TokenTree)| {
        let TokenTree::Group(group) = token else { return token.clone() };
        let is_exposed =
            group.delimiter() == Delimiter::None && may_split(&tokens[..index], group, &tokens[index + 1..], is_users);
        let delimiter = if is_exposed { Delimiter::Parenthesis } else { group.delimiter() };
        let mut rewritten = Group::new(delimiter, parenthesize(group.stream(), is_users));
        rewritten.set_span(group.span());
        rewritten.into()
    };
    tokens.iter().enumerate().map(rewrite).collect()
}

fn may_split(before: &[TokenTree], fragment: &Group, after: &[TokenTree], is_users: bool) -> bool {
    let is_end = |token: Option<&TokenTree>| token.is_none_or(|token| is_punct(token, ',') || is_punct(token, ';'));
    if is_end(before.last()) && is_end(after.first()) {
        return is_users && matches!(syn::parse2(fragment.stream()), Ok(Expr::Binary(_) | Expr::Cast(_)));
    }
    let has_postfix = match after {
        [TokenTree::Group(group), ..] => matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket),
        [first, second, ..] if is_punct(first, '.') => !is_punct(second, '.'),
        [first, ..] => is_punct(first, '?'),
        [] => false,
    };
    match syn::parse2(fragment.stream()) {
        // These may also be a type, or an end of a range in a pattern.
        Ok(Expr::Unary(_) | Expr::Reference(_)) => has_postfix,
        Ok(Expr::Range(range)) => range.start.is_some() || range.end.is_some(),
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Closure(_) | Expr::Return(_) | Expr::Break(_)) => true,
        Ok(Expr::If(_) | Expr::Match(_) | Expr::Block(_)) => {
            matches!(after.first(), Some(next @ TokenTree::Punct(_)) if !is_end(Some(next)))
        }
        Ok(Expr::Field(_)) => has_postfix,
        _ => false,
    }
}
