//! The steps that the input of each public macro goes through.
//!
//! Two of them need an answer from rustc, so they end in a call that starts again with that answer.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use crate::op::Form;
use crate::rules::relay::Request;
use crate::rules::{self, Outcome};
use crate::{conditions, device, grouping, kernel, library, limits, nested, op};

pub fn run(mut request: Request) -> syn::Result<TokenStream> {
    limits::check_brackets(&request.input)?;
    let form = Form::named(&request.name);
    request.options = grouping::keep_in_arguments(request.options);
    let is_definition =
        request.input.clone().into_iter().any(|token| matches!(token, TokenTree::Ident(word) if word == "macro_rules"));
    if is_definition {
        request.input = grouping::keep_in_item(request.input);
    } else {
        if let Some(calls) = decide_conditions(&mut request, form) {
            return Ok(calls);
        }
        let expand = if form.is_some() { rules::expand_arguments } else { rules::expand_item };
        match expand(&request.input, &request.known)? {
            Outcome::Unchanged => {}
            Outcome::Needs(path) => return Ok(request.fetch(&path)),
            Outcome::Expanded(input) => {
                limits::check_brackets(&input)?;
                request.input = input;
                if let Some(calls) = decide_conditions(&mut request, form) {
                    return Ok(calls);
                }
            }
        }
    }
    let Request { name, options, input, .. } = request;
    match form {
        Some(form) => op::run(form, input),
        None if name == "kernel" => kernel::run(options, prepared(input)),
        None if name == "library" => library::run(options, input),
        None if name == "method" => device::method(prepared(input)),
        None => Ok(device::run(options, prepared(input))),
    }
}

fn prepared(item: TokenStream) -> TokenStream {
    nested::mark_functions(conditions::prune_item(item))
}

/// If a `#[cfg]` is still open, a call for each of its outcomes.
fn decide_conditions(request: &mut Request, form: Option<Form>) -> Option<TokenStream> {
    let keep_groups = if form.is_some() { grouping::keep_in_arguments } else { grouping::keep_in_item };
    request.input = keep_groups(std::mem::take(&mut request.input));
    let again = |tokens| match form {
        Some(_) => quote!(() => ::ka::__private::with_macro! { #tokens },),
        None => quote!(::ka::__private::with_macro! { #tokens }),
    };
    let calls = conditions::split(&quote!(#request), again)?;
    Some(if form.is_some() { quote!(match () { #calls }) } else { calls })
}
