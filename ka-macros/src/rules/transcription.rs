//! Chooses a macro's rule, and writes its body out.

use std::collections::HashMap;

use proc_macro2::{Punct, Spacing, TokenStream};
use quote::ToTokens;

use super::definition::{Part, Rule, variables};
use super::fragments::without_outer_fragments;
use super::marks::{mark, plain_tokens};
use super::matching::{Binding, Edition, whole};
use super::tokens::{Token, map_leaves};
use crate::syntax::{is_punct, refilled};

/// The expansion of a call, in which all that comes from the macro has this mark. An error says why there is none.
pub fn expansion(rules: &[Rule], tokens: TokenStream, number: usize) -> Result<TokenStream, &'static str> {
    let input = Token::split(tokens.clone());
    let choose = |edition| rules.iter().find_map(|rule| Some((rule, whole(&rule.matcher, &input, edition)?)));
    let (rule, bindings) = choose(Edition::Of2024).ok_or("no rule of this macro matches its input")?;
    if depends_on_edition(&input) && choose(Edition::Earlier).is_some_and(|(other, _)| !std::ptr::eq(rule, other)) {
        return Err("the edition decides which rule matches here; put the `_` or the `const` block in parentheses");
    }
    let first_with = |input: TokenStream| {
        let input = Token::split(input);
        rules.iter().position(|rule| whole(&rule.matcher, &input, Edition::Of2024).is_some())
    };
    let chosen = rules.iter().position(|own| std::ptr::eq(own, rule));
    if let Some(opened) = without_outer_fragments(&tokens)
        && first_with(opened) != chosen
    {
        return Err(
            "an outer macro's fragment decides which rule matches here, and `#[device]` cannot keep it whole; pass it as a `tt`",
        );
    }
    let is_earlier = |other: usize| Some(other) < chosen && has_type(&rules[other].matcher);
    if with_split_angles(&tokens).and_then(first_with).is_some_and(is_earlier) {
        return Err("a type may end in the middle of this `>>`; put a space between the two");
    }
    let bindings = bindings.iter().map(|(name, binding)| (name.clone(), binding)).collect();
    Ok(write(&rule.body, &bindings, number))
}

fn has_type(parts: &[Part]) -> bool {
    parts.iter().any(|part| match part {
        Part::Token(_) => false,
        Part::Variable { kind, .. } => kind == "ty" || kind == "path",
        Part::Group(_, parts) | Part::Repetition { parts, .. } => has_type(parts),
    })
}

/// The input with each `>>` as two tokens, if it has one.
fn with_split_angles(input: &TokenStream) -> Option<TokenStream> {
    input.to_string().contains(">>").then(|| {
        map_leaves(input.clone(), &|leaf| {
            if is_punct(&leaf, '>') { Punct::new('>', Spacing::Alone).into() } else { leaf }
        })
    })
}

fn depends_on_edition(input: &[Token]) -> bool {
    input.iter().any(|token| match token.brackets() {
        Some(group) => depends_on_edition(&Token::split(group.stream())),
        None => token.is("_") || token.is("const"),
    })
}

fn write(parts: &[Part], bindings: &HashMap<String, &Binding>, number: usize) -> TokenStream {
    let own =
        |token: &Token| TokenStream::from_iter(token.to_token_stream().into_iter().map(|tree| mark(tree, number)));
    let follows_hash = |index: usize| matches!(&parts[..index], [.., Part::Token(last)] if last.is("#"));
    let written = |(index, part): (usize, &Part)| match part {
        Part::Token(token) => own(token),
        Part::Group(group, parts) if follows_hash(index) => {
            refilled(group, plain_tokens(write(parts, bindings, number))).into()
        }
        Part::Group(group, parts) => refilled(group, write(parts, bindings, number)).into(),
        Part::Variable { name, .. } if let Some(Binding::One(tokens)) = bindings.get(&name.text()) => tokens.clone(),
        // This is `$crate`, or a variable of a macro that the body defines.
        Part::Variable { dollar, name, .. } => match name.first() {
            proc_macro2::TokenTree::Ident(word) if word == "crate" => word.to_token_stream(),
            _ => TokenStream::from_iter([own(dollar), own(name)]),
        },
        Part::Repetition { parts, separator, .. } => {
            let repeating = |name: String| match bindings.get(&name)? {
                Binding::Many(each) => Some((name, each)),
                Binding::One(_) => None,
            };
            let repeating: Vec<_> = variables(parts).into_iter().filter_map(repeating).collect();
            let mut output = TokenStream::new();
            let mut inner = bindings.clone();
            for pass in 0..repeating.iter().map(|(_, each)| each.len()).min().unwrap_or(0) {
                inner.extend(repeating.iter().map(|(name, each)| (name.clone(), &each[pass])));
                output.extend(separator.as_ref().filter(|_| pass > 0).map(own));
                output.extend(write(parts, &inner, number));
            }
            output
        }
    };
    parts.iter().enumerate().map(written).collect()
}
