//! Reads the rules of a `macro_rules`.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::marks::base;
use super::tokens::Token;

/// A part of either side of a rule.
pub enum Part {
    Token(Token),
    Group(Group, Vec<Part>),
    /// `$name`, which on the left has a kind.
    Variable {
        dollar: Token,
        name: Token,
        kind: String,
    },
    Repetition {
        parts: Vec<Part>,
        separator: Option<Token>,
        operator: String,
    },
}

pub struct Rule {
    pub matcher: Vec<Part>,
    pub body: Vec<Part>,
}

/// The rules between a definition's brackets. rustc reports any that are malformed.
pub fn rules(tokens: TokenStream) -> Vec<Rule> {
    let sides: Vec<Group> = Token::split(tokens).iter().filter_map(Token::brackets).cloned().collect();
    let rule = |[matcher, body]: &[Group; 2]| Rule { matcher: parts(matcher, true), body: parts(body, false) };
    sides.as_chunks().0.iter().map(rule).collect()
}

fn parts(group: &Group, is_matcher: bool) -> Vec<Part> {
    let tokens = Token::split(group.stream());
    let mut rest = &tokens[..];
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let (part, count) = first_part(rest, is_matcher);
        parts.push(part);
        rest = &rest[count..];
    }
    parts
}

/// A part, and how many tokens it has.
fn first_part(tokens: &[Token], is_matcher: bool) -> (Part, usize) {
    let is_operator = |token: &Token| token.is("*") || token.is("+") || token.is("?");
    match tokens {
        [dollar, inner, after, rest @ ..]
            if dollar.is("$")
                && let Some(group) = inner.group().filter(|group| group.delimiter() == Delimiter::Parenthesis) =>
        {
            let separator = (!is_operator(after)).then(|| after.clone());
            let operator = rest.first().filter(|_| separator.is_some()).unwrap_or(after).text();
            let count = 3 + usize::from(separator.is_some());
            (Part::Repetition { parts: parts(group, is_matcher), separator, operator }, count.min(tokens.len()))
        }
        [dollar, name, rest @ ..] if dollar.is("$") && matches!(name.first(), TokenTree::Ident(_)) => {
            let (kind, count) = match rest {
                // Only before edition 2021 can `|` follow a `pat`, which then ends there.
                [_, kind, bar, ..] if is_matcher && base(&kind.text()) == "pat" && bar.is("|") => {
                    ("pat_param".into(), 4)
                }
                [_, kind, ..] if is_matcher => (base(&kind.text()).into(), 4),
                _ => (String::new(), 2),
            };
            (Part::Variable { dollar: dollar.clone(), name: name.clone(), kind }, count)
        }
        [first, ..] if let Some(group) = first.brackets() => (Part::Group(group.clone(), parts(group, is_matcher)), 1),
        _ => (Part::Token(tokens[0].clone()), 1),
    }
}

/// The names of the variables in some parts, at any depth.
pub fn variables(parts: &[Part]) -> Vec<String> {
    let names = |part: &Part| match part {
        Part::Token(_) => Vec::new(),
        Part::Variable { name, .. } => vec![name.text()],
        Part::Group(_, parts) | Part::Repetition { parts, .. } => variables(parts),
    };
    parts.iter().flat_map(names).collect()
}
