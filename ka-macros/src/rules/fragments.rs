//! The pieces of syntax that `$name:kind` matches.
//!
//! Once it is matched, a fragment is opaque to any macro that it is passed on to. So it travels in an
//! invisible group, with a first token that tags its kind.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Pat, Token};

use super::tokens::Token;
use crate::syntax::{is_punct, refilled};

const TAG: &str = "__ka_fragment_";

/// The kind of a tagged fragment, and its tokens.
fn opened(group: &Group) -> Option<(String, TokenStream)> {
    let mut tokens = group.stream().into_iter();
    match tokens.next()? {
        TokenTree::Ident(tag) if group.delimiter() == Delimiter::None => {
            Some((tag.to_string().strip_prefix(TAG)?.into(), tokens.collect()))
        }
        _ => None,
    }
}

fn invisible(tokens: TokenStream) -> TokenStream {
    let span = tokens.clone().into_iter().next().map(|first| first.span());
    let mut group = Group::new(Delimiter::None, tokens);
    group.set_span(span.unwrap_or(group.span()));
    group.into_token_stream()
}

/// A matched fragment as it is substituted.
pub fn tagged(kind: &str, tokens: &[Token]) -> TokenStream {
    let is_fragment = matches!(tokens, [only] if only.group().and_then(opened).is_some_and(|(own, _)| own == kind));
    if is_fragment || matches!(kind, "tt" | "ident" | "lifetime") {
        return quote!(#(#tokens)*);
    }
    let tag = format_ident!("{TAG}{kind}");
    invisible(quote!(#tag #(#tokens)*))
}

/// Tokens that `syn` parses as rustc would the fragments. The input of a macro keeps its tags, unless `in_calls`.
pub fn untagged(tokens: TokenStream, in_calls: bool) -> TokenStream {
    let trees = Vec::from_iter(tokens);
    let rewrite = |(index, tree): (usize, &TokenTree)| match tree {
        TokenTree::Group(group) if let Some((kind, inner)) = opened(group) => {
            written_out(&kind, untagged(inner, in_calls), trees.get(index + 1))
        }
        TokenTree::Group(group) if in_calls || !ends_in_call(&trees[..index]) => {
            refilled(group, untagged(group.stream(), in_calls)).into()
        }
        other => other.to_token_stream(),
    };
    trees.iter().enumerate().map(rewrite).collect()
}

/// An input as rustc sees it once it has passed through a procedural macro, if that differs: the fragments of the
/// macros around the item are no longer opaque.
pub fn without_outer_fragments(input: &TokenStream) -> Option<TokenStream> {
    fn open(tokens: TokenStream, has_any: &mut bool) -> TokenStream {
        let rewrite = |tree| match tree {
            TokenTree::Group(group) if group.delimiter() != Delimiter::None => {
                refilled(&group, open(group.stream(), has_any)).into()
            }
            TokenTree::Group(group) if opened(&group).is_none() => {
                *has_any = true;
                open(group.stream(), has_any)
            }
            other => TokenStream::from(other),
        };
        tokens.into_iter().map(rewrite).collect()
    }
    let mut has_any = false;
    Some(open(input.clone(), &mut has_any)).filter(|_| has_any)
}

/// Whether these end in `name!` or in `macro_rules! name`. In `if !(..)`, the word is a keyword.
fn ends_in_call(trees: &[TokenTree]) -> bool {
    match trees {
        [.., TokenTree::Ident(name), bang] if is_punct(bang, '!') => {
            let is_label = matches!(trees, [.., quote, _, _] if is_punct(quote, '\''));
            !is_label && syn::parse2::<syn::Ident>(name.to_token_stream()).is_ok()
        }
        [.., TokenTree::Ident(word), bang, _] => is_punct(bang, '!') && word.to_string().starts_with("macro_rules"),
        _ => false,
    }
}

fn written_out(kind: &str, tokens: TokenStream, next: Option<&TokenTree>) -> TokenStream {
    let is_one_token = tokens.clone().into_iter().nth(1).is_none();
    match kind {
        // At the start of a statement, `syn` would end the statement with the block.
        "expr" | "expr_2021"
            if matches!(next, Some(TokenTree::Punct(mark)) if !matches!(mark.as_char(), ';' | ',' | '='))
                && matches!(syn::parse2(tokens.clone()), Ok(Expr::If(_) | Expr::Match(_) | Expr::Block(_))) =>
        {
            quote!((#tokens))
        }
        "expr" | "expr_2021" | "ty" | "literal" if !is_one_token => invisible(tokens),
        "pat" | "pat_param"
            if matches!(Pat::parse_multi_with_leading_vert.parse2(tokens.clone()), Ok(Pat::Or(_) | Pat::Range(_))) =>
        {
            quote!((#tokens))
        }
        "stmt" => {
            let is_let = tokens.clone().into_iter().next().is_some_and(|first| first.to_string() == "let");
            let end = next.map_or(is_let, |next| !is_punct(next, ';')).then(|| quote!(;));
            quote!(#tokens #end)
        }
        _ => tokens,
    }
}

/// Whether a fragment of the kind `wanted` can start with one that has been matched as `given`.
fn can_start_with(wanted: &str, given: &str) -> bool {
    let family = |kind| match kind {
        "expr_2021" => "expr",
        "pat_param" => "pat",
        other => other,
    };
    let given = family(given);
    given == family(wanted)
        || match family(wanted) {
            "expr" => matches!(given, "block" | "literal" | "path"),
            "pat" => matches!(given, "expr" | "literal" | "path" | "ty"),
            "ty" | "meta" => given == "path",
            "path" => given == "ty",
            "literal" => given == "expr",
            "stmt" | "item" | "vis" => true,
            _ => false,
        }
}

/// rustc reads `name(..)` as a path, as in `Fn(u32) -> u32`.
fn parse_sugared<T: syn::parse::Parse>(input: ParseStream<'_>) -> syn::Result<()> {
    let is_fragment = input.peek(syn::token::Group);
    input.parse::<T>()?;
    if !is_fragment && input.peek(syn::token::Paren) {
        input.parse::<TokenTree>()?;
        input.parse::<syn::ReturnType>()?;
    }
    Ok(())
}

fn parse_statement(input: ParseStream<'_>) -> syn::Result<()> {
    if input.parse::<Option<Token![let]>>()?.is_some() {
        Pat::parse_single(input)?;
        input.parse::<Option<Token![:]>>()?.map(|_| input.parse::<syn::Type>()).transpose()?;
        input.parse::<Option<Token![=]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
        input.parse::<Option<Token![else]>>()?.map(|_| input.parse::<syn::Block>()).transpose()?;
        Ok(())
    } else if input.fork().parse::<syn::Item>().is_ok_and(|item| !matches!(item, syn::Item::Macro(_))) {
        input.parse::<syn::Item>().map(drop)
    } else {
        Expr::parse_with_earlier_boundary_rule(input).map(drop)
    }
}

/// How many trees are left after a fragment.
fn trees_after(kind: &str, tokens: &[Token]) -> Option<usize> {
    // Each earlier fragment stays one tree, so that the count is that of the input.
    let whole = |token: &Token| match token.group().and_then(opened) {
        Some((_, inner)) => invisible(untagged(inner, true)),
        None => untagged(token.to_token_stream(), true),
    };
    let parser = |input: ParseStream<'_>| {
        match kind {
            "expr" | "expr_2021" => drop(input.parse::<Expr>()?),
            "ty" if matches!(input.fork().parse()?, syn::Type::Path(_)) => parse_sugared::<syn::Type>(input)?,
            "ty" => drop(input.parse::<syn::Type>()?),
            "pat" => drop(Pat::parse_multi_with_leading_vert(input)?),
            "pat_param" => drop(Pat::parse_single(input)?),
            "path" => parse_sugared::<syn::Path>(input)?,
            "block" => drop(input.parse::<syn::Block>()?),
            "item" => drop(input.parse::<syn::Item>()?),
            "meta" => drop(input.parse::<syn::Meta>()?),
            "vis" => drop(input.parse::<syn::Visibility>()?),
            "literal" => drop(input.parse::<syn::Lit>()?),
            _ => parse_statement(input)?,
        }
        Ok(input.parse::<TokenStream>()?.into_iter().count())
    };
    parser.parse2(tokens.iter().map(whole).collect()).ok()
}

/// How many of these tokens make a fragment, if they start with one.
pub fn length(kind: &str, tokens: &[Token]) -> Option<usize> {
    let Some(first) = tokens.first() else { return (kind == "vis").then_some(0) };
    match kind {
        "tt" => return Some(1),
        "stmt" if first.is(";") => return Some(1),
        "ident" => return (matches!(first.first(), TokenTree::Ident(_)) && !first.is("_")).then_some(1),
        "lifetime" => return is_punct(first.first(), '\'').then_some(1),
        "expr_2021" if first.is("_") || first.is("const") => return None,
        "expr" | "expr_2021" if first.is("let") => return None,
        _ if first.group().and_then(opened).is_some_and(|(given, _)| !can_start_with(kind, &given)) => return None,
        _ => {}
    }
    // Most end at a comma, and trying that first keeps a long list from taking quadratic time.
    let short = tokens.iter().position(|token| token.is(",")).unwrap_or(tokens.len());
    let (mut count, mut left) =
        [short, tokens.len()].into_iter().find_map(|end| Some((end, trees_after(kind, &tokens[..end])?)))?;
    while left > 0 {
        count = count.checked_sub(1)?;
        left = left.checked_sub(tokens[count].width())?;
    }
    Some(count)
}
