//! The largest bodies that the macros take. Past these, rustc would crash or an index would wrap.

use proc_macro2::{TokenStream, TokenTree};

/// `syn` parses brackets by recursion, on rustc's stack.
const MAX_BRACKETS: usize = 256;
/// Lowering recurses too. Each link of a chain of methods or operators is one level, and an `if` is two.
pub const MAX_DEPTH: usize = 640;
/// rustc's own limit on the nesting of macros, unless a crate raises it, is 128.
pub const MAX_EXPANSION_DEPTH: usize = 512;
/// A macro that calls itself twice soon passes any limit.
pub const MAX_EXPANSIONS: usize = 20_000;
/// Sites, variables and labels have 16-bit indices.
pub const MAX_INDICES: usize = u16::MAX as usize;

/// Refuses input that is nested too deeply to parse.
pub fn check_brackets(input: &TokenStream) -> syn::Result<()> {
    let mut open = vec![input.clone().into_iter()];
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            Some(TokenTree::Group(group)) if open.len() > MAX_BRACKETS => {
                let advice = "move the inner part to a `#[device]` function";
                let message = format!("device code can nest up to {MAX_BRACKETS} brackets; {advice}");
                return Err(syn::Error::new(group.span_open(), message));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    Ok(())
}
