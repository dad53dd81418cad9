//! Functions and closures: their parameters, and the block that holds a finished twin.

use std::borrow::Cow;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ExprClosure, FnArg, Ident, Pat, Type};

use super::context::Context;
use super::lowered::Lowered;
use super::lowering::Lowering;
use super::pattern::Refutability;
use super::tags::Loan;
use crate::generated::{allow_all, hidden, is_this};
use crate::spans::FirstSpan;

/// A parameter of a function or closure.
pub struct Param<'a> {
    pub pattern: Cow<'a, Pat>,
    pub ty: Option<&'a Type>,
    pub is_receiver: bool,
}

impl<'a> From<&'a FnArg> for Param<'a> {
    fn from(input: &'a FnArg) -> Self {
        match input {
            FnArg::Typed(typed) => Self { pattern: Cow::Borrowed(&typed.pat), ty: Some(&typed.ty), is_receiver: false },
            FnArg::Receiver(receiver) => {
                let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
                let ident = Ident::new("self", receiver.self_token.span);
                let pattern = syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None };
                Self { pattern: Cow::Owned(Pat::Ident(pattern)), ty: None, is_receiver: true }
            }
        }
    }
}

impl<'a> From<&'a Pat> for Param<'a> {
    fn from(input: &'a Pat) -> Self {
        match input {
            Pat::Type(typed) => Self { pattern: Cow::Borrowed(&typed.pat), ty: Some(&typed.ty), is_receiver: false },
            other => Self { pattern: Cow::Borrowed(other), ty: None, is_receiver: false },
        }
    }
}

/// The parameters and body of a function or closure.
pub struct Code {
    /// Each tree has a comma after it, and each shadow is a statement that binds it.
    params: Lowered,
    body: Lowered,
    returns: bool,
}

impl Code {
    /// The same with more parameters at the front.
    pub fn after(self, Lowered { tree: first, shadow: binding }: &Lowered) -> Self {
        let Lowered { tree, shadow } = self.params;
        Self { params: Lowered { tree: quote!(#first #tree), shadow: quote!(#binding #shadow) }, ..self }
    }

    /// The shadow is a block.
    fn assemble(self) -> Lowered {
        let Lowered { tree: patterns, shadow: bindings } = self.params;
        let Lowered { tree, shadow } = self.body;
        let returns = self.returns;
        Lowered {
            tree: quote!(__T::Code { params: &[#patterns], body: &#tree, returns: #returns }),
            // What follows a call that never returns is typed, but not borrow-checked.
            shadow: quote!({ __ka::diverge(); #bindings #shadow }),
        }
    }
}

impl Lowering<'_> {
    /// Lowers a function or closure. In the shadow, `arguments` is the tuple of its arguments.
    pub fn code(
        &mut self,
        params: &[Param<'_>],
        arguments: &TokenStream,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> Code {
        let outer_returns = std::mem::take(&mut self.returns);
        let depth = self.scope.enter();
        let names: Vec<Ident> = (0..params.len()).map(|index| hidden("param", index)).collect();
        let mut patterns = Vec::new();
        let mut bindings = Vec::new();
        for (param, name) in params.iter().zip(&names) {
            let Lowered { tree, shadow } = self.param(param, name);
            patterns.push(tree);
            bindings.push(shadow);
        }
        let body = body(self);
        let returns = std::mem::replace(&mut self.returns, outer_returns);
        self.scope.leave(depth);
        let params =
            Lowered { tree: quote!(#(#patterns,)*), shadow: quote!(let (#(#names,)*) = #arguments; #(#bindings)*) };
        Code { params, body, returns }
    }

    /// The shadow is a statement that binds the parameter to `argument`.
    fn param(&mut self, param: &Param<'_>, argument: &Ident) -> Lowered {
        let (Lowered { mut tree, shadow }, mut value) =
            self.matched(&param.pattern, Refutability::Irrefutable, argument.to_token_stream());
        // The caller may have relied on a coercion, which the compiler then repeats.
        if param.is_receiver
            || (self.context.is_late && is_this(&param.pattern))
            || param.ty.is_some_and(|ty| self.may_coerce_to(ty))
        {
            let (tag, site) = self.sites.of_type();
            tree = quote!(__P::Typed(&#tree, #site));
            value = quote!(__ka::see(#tag, #value));
        }
        let pending = self.take_pending();
        Lowered { tree, shadow: quote!(let #shadow = #value; #(#pending)*) }
    }

    pub fn check_closure(&mut self, closure: &ExprClosure) {
        if let Some(token) = closure.asyncness {
            self.refuse(token, "a device cannot run `async` code; write a plain closure");
        }
    }

    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Lowered {
        self.check_closure(closure);
        let params: Vec<Param<'_>> = closure.inputs.iter().map(Param::from).collect();
        for ty in params.iter().filter_map(|param| param.ty) {
            self.check_type(ty);
        }
        let names: Vec<Ident> = (0..params.len()).map(|index| hidden("input", index)).collect();
        let types = params.iter().map(|param| param.ty.map(|ty| quote!(: #ty)));
        self.scope.open_closure();
        let code = self.code(&params, &quote!((#(#names,)*)), |lowering| {
            let body = lowering.as_block(&closure.body);
            lowering.with_expected_type(body, &closure.body)
        });
        let used = self.scope.close_closure();
        let Lowered { tree, shadow } = code.assemble();
        let by_move = closure.capture.is_some();
        let output = &closure.output;
        // In a result, a closure that borrowed its tags would need their types to be `'static`.
        let may_escape = self.context.has_generic_opaque_result && (by_move || used.is_empty());
        let capture = may_escape.then(|| quote!(move));
        Lowered {
            tree: quote!(__E::Closure(&#tree, &[#(#used),*], #by_move)),
            shadow: quote_spanned!(closure.first_span()=> #capture |#(#names #types),*| #output #shadow),
        }
    }

    /// A block that gives a tag of the result type, and the function's `Instance`. `output` is the
    /// return type with its arrow, or nothing.
    pub fn finish(mut self, code: Code, output: &TokenStream) -> syn::Result<TokenStream> {
        let Lowered { tree, shadow } = code.assemble();
        let function = self.static_function(&tree);
        self.check_length();
        self.errors.finish()?;
        let proofs = &self.proofs;
        let fallbacks = self.fallbacks.declarations();
        let declarations = self.sites.declarations();
        let loan = if self.context.has_generic_opaque_result { Loan::Copy } else { Loan::Reference };
        let shadow = self.sites.lend_tags(shadow, loan);
        let instance = self.sites.instance(&function);
        let result = hidden("result", 0);
        let allow = allow_all();
        Ok(quote!({
            #allow
            let #result = {
                use ::ka::__private::{self as __ka, twins::*};
                #(#proofs)*
                #fallbacks
                #declarations
                // The closure borrows tags that have no value yet, which only unreachable code may do.
                (if false { __ka::diverge(); __ka::result_of(|| #output #shadow) } else { __ka::tag() }, #instance)
            };
            #result
        }))
    }

    /// A reference to the static that holds the tree.
    fn static_function(&self, code: &TokenStream) -> TokenStream {
        let name = self.name.to_string();
        let file = self.name.span().unwrap().file();
        let at = self.at(self.name.span());
        let locals = self.scope.count();
        let checks = match self.context {
            Context { library: true, .. } => quote!(None),
            Context { unchecked: true, .. } => quote!(Some(__T::Checks::Unchecked)),
            _ => quote!(Some(if ::core::cfg!(debug_assertions) { __T::Checks::Debug } else { __T::Checks::Release })),
        };
        let math = match self.context {
            Context { fast_math: true, .. } => quote!(Fast),
            Context { exact: true, .. } => quote!(Exact),
            _ => quote!(Inherited),
        };
        let is_operator = self.context.captures_host;
        quote_spanned!(Span::mixed_site()=> {
            use __ka::tree::{self as __T, Expr as __E, Pattern as __P};
            use ::core::option::Option::{None, Some};
            static FUNCTION: __T::Function = __T::Function {
                name: #name, file: #file, at: #at, checks: #checks, math: __T::Math::#math,
                is_operator: #is_operator, locals: #locals, code: #code
            };
            &FUNCTION
        })
    }
}
