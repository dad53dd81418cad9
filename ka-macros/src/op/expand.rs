//! Writes the expression that makes an `Op`, and for a loop the call that runs it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprClosure, Ident};

use super::parse::{Form, MacroCall};
use crate::generated::{AsWritten, hidden};
use crate::lower::{Access, Capture, Context, Lowered, Lowering, Param};

pub struct LoweredClosure {
    pub captures: Vec<Capture>,
    /// The closure's twin, or the mistakes in its body.
    instance: syn::Result<TokenStream>,
}

/// The tag of the captures' types.
fn captured_tag() -> Ident {
    hidden("captured", 0)
}

/// The tag of the parameters' types.
fn inputs_tag() -> Ident {
    hidden("inputs", 0)
}

/// A pattern that binds the captures, which arrive as pairs nested to the left.
fn capture_pattern(captures: &[Capture]) -> TokenStream {
    captures.iter().fold(quote!(()), |before, Capture { name, .. }| quote!((#before, #name)))
}

/// Lowers the closure as a function whose first parameter is the tuple of its captures.
pub fn lower(call: &MacroCall) -> LoweredClosure {
    let closure = &call.closure;
    let name = Ident::new(call.form.name(), closure.span());
    let mut lowering = Lowering::new(&name, Context { generic: true, captures_host: true, ..Context::default() });
    lowering.check_closure(closure);
    let params: Vec<Param<'_>> = closure.inputs.iter().map(Param::from).collect();
    let inputs = inputs_tag();
    let code = lowering.code(&params, &quote!(__ka::get(#inputs)), |lowering| lowering.expr(&closure.body));

    let captures = lowering.take_captures();
    let locals = captures.iter().map(|capture| capture.local);
    let pattern = capture_pattern(&captures);
    let captured = captured_tag();
    let leading = Lowered {
        tree: quote!(__P::Tuple(None, &[#(__P::Bind(#locals, __T::Binding::Plain, None)),*]),),
        shadow: quote!(let #pattern = __ka::get(#captured);),
    };
    let instance = lowering.finish(code.after(&leading), &closure.output.to_token_stream());
    LoweredClosure { captures, instance }
}

pub fn call(call: MacroCall, lowered: LoweredClosure) -> syn::Result<TokenStream> {
    let MacroCall { form, domain, closure } = call;
    let op = operator(closure, &lowered.captures, &lowered.instance?);
    Ok(match form {
        Form::Op => op,
        Form::ForEachIndex => quote!(::ka::__private::Indices::over(#(#domain),*).for_each(#op)),
        Form::ForAxes => quote!(::ka::__private::Indices::along_axis(#(#domain),*).for_each(#op)),
        Form::ForEachItem => quote!(::ka::__private::for_each_item(#(#domain),*, #op)),
    })
}

/// The expression that borrows or copies each capture on the host.
fn capture_list(captures: &[Capture]) -> TokenStream {
    captures.iter().fold(quote!(::ka::__private::Captures::new()), |list, Capture { place, access, .. }| match access {
        Access::Read => quote_spanned!(place.span()=> #list.read(&#place)),
        Access::Write => quote_spanned!(place.span()=> #list.write(#place.__ka_writable())),
        Access::Atomic => quote_spanned!(place.span()=> #list.atomic(#place.__ka_writable())),
    })
}

/// Replaces the host's fields by the variables that stand for them.
struct Rename<'a>(&'a [Capture]);

impl VisitMut for Rename<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match self.0.iter().find(|capture| capture.replaces(expr)) {
            Some(Capture { name, .. }) => *expr = syn::parse_quote!(#name),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

fn operator(mut closure: ExprClosure, captures: &[Capture], instance: &TokenStream) -> TokenStream {
    Rename(captures).visit_expr_mut(&mut closure.body);
    AsWritten.visit_expr_mut(&mut closure.body);
    let ExprClosure { body, output, .. } = &closure;
    let params: Vec<Param<'_>> = closure.inputs.iter().map(Param::from).collect();
    let types = params.iter().map(|param| param.ty.map_or(quote!(_), ToTokens::to_token_stream));
    let patterns = params.iter().map(|param| &param.pattern);
    let list = capture_list(captures);
    let names = capture_pattern(captures);
    let captured = captured_tag();
    let inputs = inputs_tag();
    let original = hidden("original", 0);
    quote!(::ka::__private::op(::core::marker::PhantomData::<(#(#types,)*)>, #list, |#captured, #inputs| {
        // rustc checks the body as the user wrote it.
        let #original = || #output {
            let #names = ::ka::__private::get(#captured);
            let (#(#patterns,)*) = ::ka::__private::get(#inputs);
            #body
        };
        ::ka::__private::agree(#original, #instance)
    }))
}
