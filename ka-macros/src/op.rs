//! `op!`, `foreachindex!` and `foraxes!`: closures whose captures are a launch's arguments.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, ExprClosure, Ident, Token};

use crate::lower::{Access, Capture, Lowered, Lowering, Param};
use crate::names::hidden;
use crate::twin::{Context, StripUnroll};

pub fn op(input: TokenStream) -> syn::Result<TokenStream> {
    let closure = syn::parse2(input)
        .map_err(|error| Error::new(error.span(), "`op!` takes a closure, as in `op!(|a, b| a + b)`"))?;
    operator(closure, "op!", false)
}

pub fn for_each(input: TokenStream, along_axis: bool) -> syn::Result<TokenStream> {
    let mut args: Vec<Expr> =
        Punctuated::<Expr, Token![,]>::parse_terminated.parse2(input.clone())?.into_iter().collect();
    let (name, usage) = if along_axis {
        ("foraxes!", "`foraxes!(&array, axis, |i| ..)`")
    } else {
        ("foreachindex!", "`foreachindex!(&array, |i| ..)`")
    };
    let Some(Expr::Closure(body)) = args.pop().filter(|_| args.len() == 1 + usize::from(along_axis)) else {
        return Err(Error::new_spanned(input, format!("write this as {usage}")));
    };
    let (indices, body) = (if along_axis { quote!(along_axis) } else { quote!(over) }, operator(body, name, true)?);
    Ok(quote!(::ka::__private::Indices::#indices(#(#args),*).for_each(#body)))
}

/// Replaces the host's fields by the variables that stand for them.
struct Rename<'a>(&'a [Capture]);

impl VisitMut for Rename<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match self.0.iter().find(|capture| capture.uses.contains(&std::ptr::from_ref(expr))) {
            Some(Capture { name, .. }) => *expr = syn::parse_quote!(#name),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

fn operator(mut closure: ExprClosure, name: &str, may_write: bool) -> syn::Result<TokenStream> {
    let mut lowering = Lowering::new(
        &Ident::new(name.trim_end_matches('!'), closure.span()),
        Context { generic: true, ..Context::default() },
    );
    lowering.start_capturing();
    if let Some(token) = closure.asyncness {
        lowering.refuse(token, "a device cannot run `async` code; write a plain closure");
    }
    let (captured, inputs, original) = (hidden("captured", 0), hidden("inputs", 0), hidden("original", 0));
    let params: Vec<Param<'_>> = closure.inputs.iter().map(Param::from).collect();
    let types: Vec<TokenStream> = params.iter().map(|param| param.ty.map_or(quote!(_), |ty| quote!(#ty))).collect();
    let output = &closure.output;
    let output = quote!(#output);
    let code = lowering.code(&params, &quote!(__ka::get(#inputs)), |lowering| lowering.expr(&closure.body));
    let patterns: Vec<TokenStream> = params.iter().map(|Param { pattern, .. }| quote!(#pattern)).collect();

    let captures = lowering.take_captures();
    let names = captures.iter().fold(quote!(()), |before, Capture { name, .. }| quote!((#before, #name)));
    let locals = captures.iter().map(|capture| capture.local);
    let mut list = quote!(::ka::__private::Captures::new());
    for Capture { place, access, .. } in &captures {
        list = match access {
            Access::Read => quote_spanned!(place.span()=> #list.read(&#place)),
            _ if !may_write => {
                return Err(Error::new_spanned(
                    place,
                    "an `op!` can only read what it captures; to write to an array, use `foreachindex!` or a `#[kernel]`",
                ));
            }
            Access::Write => quote_spanned!(place.span()=> #list.write(#place.__ka_writable())),
            Access::Atomic => quote_spanned!(place.span()=> #list.atomic(#place.__ka_writable())),
        };
    }
    let leading = Lowered {
        tree: quote!(__P::Tuple(None, &[#(__P::Bind(#locals, __T::Binding::Plain, None)),*]),),
        shadow: quote!(let #names = __ka::get(#captured);),
    };
    let instance = lowering.finish(code.after(&leading), &output)?;

    Rename(&captures).visit_expr_mut(&mut closure.body);
    StripUnroll.visit_expr_mut(&mut closure.body);
    let (body, output) = (&closure.body, &closure.output);
    Ok(quote!(::ka::__private::op(::core::marker::PhantomData::<(#(#types,)*)>, #list, |#captured, #inputs| {
        // rustc checks the body as the user wrote it.
        let #original = || #output {
            let #names = ::ka::__private::get(#captured);
            let (#(#patterns,)*) = ::ka::__private::get(#inputs);
            #body
        };
        ::ka::__private::agree(#original, #instance)
    })))
}
