//! The macros of the standard library that device code can use.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Macro, Token, parse_quote_spanned};

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::conditions::prune_expr;
use crate::generated::hidden;
use crate::rules::without_marks;
use crate::spelling::macros::{StandardMacro, standard_macro};
use crate::spelling::paths::is_among;
use crate::syntax::{Matches, bare_expr, last_segment, placeholders};

/// A format string and its arguments.
struct Format {
    text: String,
    span: Span,
    args: Vec<(Option<Ident>, Expr)>,
}

impl Format {
    /// `prefix` goes before the user's message, and alone if there is none.
    fn new(prefix: &str, args: &[Expr], span: Span) -> syn::Result<Self> {
        let [first, rest @ ..] = args else { return Ok(Self { text: prefix.into(), span, args: Vec::new() }) };
        // A macro such as `concat!` gives its text only later, so that becomes an argument.
        if let (Expr::Macro(_), []) = (bare_expr(first), rest) {
            return Self::new(prefix, &[parse_quote_spanned!(span=> "{}"), first.clone()], span);
        }
        let literal: LitStr = syn::parse2(bare_expr(first).to_token_stream())
            .map_err(|_| syn::Error::new_spanned(first, "device code needs a string literal here"))?;
        let argument = |arg: &Expr| match arg {
            Expr::Assign(syn::ExprAssign { left, right, .. }) if let Expr::Path(name) = &**left => {
                (name.path.get_ident().cloned(), (**right).clone())
            }
            other => (None, other.clone()),
        };
        let separator = if prefix.is_empty() { "" } else { ": " };
        let mut format = Self {
            text: format!("{prefix}{separator}{}", literal.value()),
            span: literal.span(),
            args: rest.iter().map(argument).collect(),
        };
        for name in placeholders(&literal) {
            if !format.args.iter().any(|(given, _)| given.as_ref() == Some(&name)) {
                format.args.push((Some(name.clone()), syn::parse_quote!(#name)));
            }
        }
        Ok(format)
    }
}

/// Source text as part of a format string.
fn quoted(expr: &Expr) -> String {
    let text = expr.span().source_text().filter(|text| {
        syn::parse_str::<Expr>(text)
            .is_ok_and(|parsed| parsed.to_token_stream().to_string() == expr.to_token_stream().to_string())
    });
    text.unwrap_or_else(|| without_marks(&expr.to_token_stream().to_string())).replace('{', "{{").replace('}', "}}")
}

fn is_constant(name: &Ident) -> bool {
    standard_macro(name) == Some(StandardMacro::Constant)
}

/// A statement that compiles only if `path` is the standard library's macro of that name.
fn proof(path: &syn::Path) -> Option<TokenStream> {
    let name = &last_segment(path).ident;
    let starts_in_std = path.segments.len() == 2 && is_among(&path.segments[0].ident, &["core", "std"]);
    if starts_in_std || is_constant(name) {
        return None;
    }
    // `core` and `std` each have one, so this goes by what it does: it cannot return or jump.
    if name == "panic" {
        return Some(quote_spanned!(name.span()=> let _ = || -> __ka::Never { #path!("") };));
    }
    // rustc lets a glob import hide an outer macro only if the two are the same.
    let import = path.get_ident().is_none().then(|| quote!(use #path;));
    Some(quote_spanned!(name.span()=> { #import { use ::ka::__private::standard_macros::*; use #name as _; } }))
}

fn arguments(call: &Macro) -> syn::Result<Vec<Expr>> {
    let mut args = Vec::from_iter(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?);
    args.iter_mut().for_each(prune_expr);
    Ok(args)
}

impl Lowering<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Lowered {
        self.in_copy(|lowering| {
            let Lowered { tree, shadow } = match lowering.standard_macro(call) {
                Ok(lowered) => lowered,
                Err(error) => return lowering.refuse(quote_spanned!(error.span()=> _), error),
            };
            match proof(&call.path).filter(|_| !lowering.context.library) {
                Some(proof) => Lowered { tree, shadow: quote!(({ #proof #shadow })) },
                None => Lowered { tree, shadow },
            }
        })
    }

    /// Most of these are lowered as the code that they stand for.
    fn standard_macro(&mut self, call: &Macro) -> syn::Result<Lowered> {
        let name = last_segment(&call.path).ident.to_string();
        let span = call.path.span();
        let tokens = &call.tokens;
        let args = || arguments(call);
        Ok(match name.as_str() {
            "cfg" => Lowered { tree: quote!(__E::Bool(#call)), shadow: call.to_token_stream() },
            _ if is_constant(&last_segment(&call.path).ident) => self.constant(call),
            "matches" => {
                let Matches { value, pattern, guard } = call.parse_body()?;
                let guard = guard.map(|guard| quote!(if #guard));
                let mut choice = parse_quote_spanned!(span=> match #value { #pattern #guard => true, _ => false });
                prune_expr(&mut choice);
                self.expr(&choice)
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let plain = Ident::new(&name["debug_".len()..], span);
                self.expr(&parse_quote_spanned!(span=> if ::core::cfg!(debug_assertions) { ::core::#plain!(#tokens) }))
            }
            "panic" if tokens.is_empty() => self.panic(Format::new("explicit panic", &[], span)?, span),
            "panic" => self.panic(Format::new("", &args()?, span)?, span),
            "unreachable" => self.panic(Format::new("internal error: entered unreachable code", &args()?, span)?, span),
            "unimplemented" => self.panic(Format::new("not implemented", &args()?, span)?, span),
            "todo" => self.panic(Format::new("not yet implemented", &args()?, span)?, span),
            "assert" | "assert_eq" | "assert_ne" => self.assertion(&name, &args()?, span)?,
            "print" | "eprint" => self.print(Format::new("", &args()?, span)?, name == "eprint", span),
            "println" | "eprintln" => {
                let mut format = Format::new("", &args()?, span)?;
                format.text.push('\n');
                self.print(format, name == "eprintln", span)
            }
            "dbg" => self.debug(&args()?, span),
            "vec" => {
                let message = "a device has no heap, so it has no `Vec`; use a fixed-size array, or pass an `Array`";
                self.refuse(&call.path, message)
            }
            "format" => self.refuse(&call.path, "a device has no heap, so it has no `String`; print with `println!`"),
            _ => {
                let advice = "call a `#[device]` function, which a macro may define";
                self.refuse(&call.path, format!("`{name}!` cannot be expanded inside device code; {advice}"))
            }
        })
    }

    fn print(&mut self, format: Format, to_stderr: bool, span: Span) -> Lowered {
        let Lowered { tree, shadow } = self.format(format);
        let at = self.at(span);
        Lowered { tree: quote!(__E::Print(#tree, #to_stderr, #at)), shadow: quote!(({ #shadow })) }
    }

    fn debug(&mut self, args: &[Expr], span: Span) -> Lowered {
        let here = span.unwrap();
        let place = format!("[{}:{}:{}]", here.file(), here.line(), here.column());
        if args.is_empty() {
            return self.expr(&parse_quote_spanned!(span=> ::std::eprintln!(#place)));
        }
        let value = hidden("value", 0);
        let shown = args.iter().map(|arg| {
            let text = format!("{place} {} = {{:#?}}", quoted(arg));
            quote_spanned!(span=> match #arg { #value => { ::std::eprintln!(#text, #value); #value } })
        });
        self.expr(&parse_quote_spanned!(span=> (#(#shown),*)))
    }

    fn assertion(&mut self, name: &str, args: &[Expr], span: Span) -> syn::Result<Lowered> {
        let left = hidden("left", 0);
        let right = hidden("right", 0);
        let expr: Expr = match (name, args) {
            ("assert", [condition]) => {
                let text = format!("assertion failed: {}", quoted(condition));
                parse_quote_spanned!(span=> if (#condition) {} else { ::core::panic!(#text) })
            }
            ("assert", [condition, message @ ..]) => {
                parse_quote_spanned!(span=> if (#condition) {} else { ::core::panic!(#(#message),*) })
            }
            (_, [a, b, message @ ..]) => {
                let op = if name == "assert_eq" { quote_spanned!(span=> ==) } else { quote_spanned!(span=> !=) };
                let Format { text, span: text_span, args } =
                    Format::new(&format!("assertion `left {op} right` failed"), message, span)?;
                let text = LitStr::new(&format!("{text}\n  left: {{{left}:?}}\n right: {{{right}:?}}"), text_span);
                let args = args
                    .iter()
                    .map(|(name, value)| name.as_ref().map_or(quote!(#value), |name| quote!(#name = #value)));
                parse_quote_spanned!(span=> match (&(#a), &(#b)) {
                    (#left, #right) => if *#left #op *#right {} else { ::core::panic!(#text, #(#args,)* #left = #left, #right = #right) }
                })
            }
            _ => return Err(syn::Error::new(span, "this assertion needs more arguments")),
        };
        Ok(self.expr(&expr))
    }

    fn panic(&mut self, format: Format, span: Span) -> Lowered {
        let Lowered { tree, shadow } = self.format(format);
        let at = self.at(span);
        Lowered { tree: quote!(__E::Panic(#tree, #at)), shadow: quote!(({ #shadow __ka::diverge() })) }
    }

    /// The shadow is a statement.
    fn format(&mut self, format: Format) -> Lowered {
        let (trees, shadows) = self.exprs(format.args.iter().map(|arg| &arg.1));
        let text = LitStr::new(&format.text, format.span);
        let shown = hidden("shown", 0);
        let args = format.args.iter().enumerate().map(|(index, (name, _))| {
            name.as_ref().map_or(quote!(#shown[#index]), |name| quote!(#name = #shown[#index]))
        });
        Lowered {
            tree: quote!(__T::Format { render: |#shown| ::std::format!(#text, #(#args),*), args: &[#(#trees),*] }),
            shadow: quote!(let _ = (#(&#shadows,)*);),
        }
    }
}
