//! Matches a macro's input against one rule.
//!
//! rustc refuses any input that a rule could match in two ways, so the first way found here is rustc's.

use std::collections::HashMap;

use proc_macro2::TokenStream;

use super::definition::{Part, variables};
use super::fragments;
use super::marks::base;
use super::tokens::Token;

pub enum Binding {
    One(TokenStream),
    Many(Vec<Binding>),
}

pub type Bindings = HashMap<String, Binding>;

/// Which edition's `expr` to match. Only that of 2024 takes `_` and `const { }`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    Earlier,
    Of2024,
}

pub fn whole(parts: &[Part], input: &[Token], edition: Edition) -> Option<Bindings> {
    prefix(parts, input, edition, true).map(|(bindings, _)| bindings)
}

fn is_same(expected: &Token, found: &Token) -> bool {
    expected.group().is_none() && base(&expected.text()) == base(&found.text())
}

/// The bindings, and the input that is left.
fn prefix<'t>(
    parts: &[Part],
    mut input: &'t [Token],
    edition: Edition,
    must_end: bool,
) -> Option<(Bindings, &'t [Token])> {
    let mut bindings = Bindings::new();
    for (index, part) in parts.iter().enumerate() {
        let count = match part {
            Part::Token(token) => is_same(token, input.first()?).then_some(1)?,
            Part::Group(expected, parts) => {
                let group = input.first()?.group().filter(|group| group.delimiter() == expected.delimiter())?;
                bindings.extend(whole(parts, &Token::split(group.stream()), edition)?);
                1
            }
            Part::Variable { name, kind, .. } => {
                let kind = if kind == "expr" && edition == Edition::Earlier { "expr_2021" } else { kind };
                let count = fragments::length(kind, input)?;
                bindings.insert(name.text(), Binding::One(fragments::tagged(kind, &input[..count])));
                count
            }
            Part::Repetition { parts: repeated, separator, operator } => {
                let most = if operator == "?" { 1 } else { usize::MAX };
                let mut passes = passes(repeated, separator.as_ref(), most, input, edition);
                let (later, rest) = (usize::from(operator == "+")..=passes.len()).rev().find_map(|count| {
                    passes.truncate(count);
                    prefix(&parts[index + 1..], passes.last().map_or(input, |pass| pass.1), edition, must_end)
                })?;
                for name in variables(repeated) {
                    let each = passes.iter_mut().filter_map(|(bindings, _)| bindings.remove(&name)).collect();
                    bindings.insert(name, Binding::Many(each));
                }
                bindings.extend(later);
                return Some((bindings, rest));
            }
        };
        input = &input[count..];
    }
    (input.is_empty() || !must_end).then_some((bindings, input))
}

/// As many passes of a repetition as match, each with the input after it.
fn passes<'t>(
    parts: &[Part],
    separator: Option<&Token>,
    most: usize,
    mut input: &'t [Token],
    edition: Edition,
) -> Vec<(Bindings, &'t [Token])> {
    let mut passes = Vec::new();
    while passes.len() < most {
        let start = match (separator.filter(|_| !passes.is_empty()), input) {
            (Some(separator), [found, rest @ ..]) if is_same(separator, found) => rest,
            (Some(_), _) => break,
            (None, _) => input,
        };
        match prefix(parts, start, edition, false) {
            Some(pass) if pass.1.len() < input.len() => {
                input = pass.1;
                passes.push(pass);
            }
            _ => break,
        }
    }
    passes
}
