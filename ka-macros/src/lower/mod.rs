//! Lowers a function body to its two outputs: the syntax tree and the shadow.

mod call;
mod control;
mod expr;
mod macros;
mod pattern;
mod scope;
mod types;

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{FnArg, Ident, Pat, Type};

pub use scope::{Access, Capture};

use crate::names::{bare, hidden};
use crate::twin::Context;

/// A piece of syntax in both forms.
pub struct Lowered {
    /// An expression that builds the node. `__E`, `__P` and `__T` name the tree's types.
    pub tree: TokenStream,
    /// Rust that types as the original does. An expression needs no parentheses around it.
    pub shadow: TokenStream,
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
        let Self { params: Lowered { tree: patterns, shadow: bindings }, body: Lowered { tree, shadow }, returns } =
            self;
        Lowered {
            tree: quote!(__T::Code { params: &[#patterns], body: &#tree, returns: #returns }),
            // What follows a call that never returns is typed, but not borrow-checked.
            shadow: quote!({ __ka::diverge(); #bindings #shadow }),
        }
    }
}

/// A parameter of a function or closure.
pub struct Param<'a> {
    pub pattern: std::borrow::Cow<'a, Pat>,
    pub ty: Option<&'a Type>,
    pub is_receiver: bool,
}

impl<'a> From<&'a FnArg> for Param<'a> {
    fn from(input: &'a FnArg) -> Self {
        match input {
            FnArg::Typed(typed) => {
                Self { pattern: std::borrow::Cow::Borrowed(&typed.pat), ty: Some(&typed.ty), is_receiver: false }
            }
            FnArg::Receiver(receiver) => {
                let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
                let name = Ident::new("self", receiver.self_token.span);
                let pattern = syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident: name, subpat: None };
                Self { pattern: std::borrow::Cow::Owned(Pat::Ident(pattern)), ty: None, is_receiver: true }
            }
        }
    }
}

impl<'a> From<&'a Pat> for Param<'a> {
    fn from(input: &'a Pat) -> Self {
        let (pattern, ty) = if let Pat::Type(typed) = input { (&*typed.pat, Some(&*typed.ty)) } else { (input, None) };
        Self { pattern: std::borrow::Cow::Borrowed(pattern), ty, is_receiver: false }
    }
}

pub struct Lowering<'a> {
    name: Ident,
    context: Context<'a>,
    scope: scope::Scope,
    /// The open labels of the innermost function or closure: the name, the number, and whether it is a loop.
    labels: Vec<(Option<Ident>, u16, bool)>,
    label_count: u16,
    /// Whether the innermost function or closure has a `return` or a `?`.
    returns: bool,
    tags: Vec<Ident>,
    sites: Vec<TokenStream>,
    /// The twins that are called by name, and whether as a method.
    methods: BTreeMap<String, bool>,
    /// Statements of the shadow that type the sites of the last patterns. They go where the
    /// patterns' bindings are in scope.
    pattern_sites: Vec<TokenStream>,
    errors: Option<syn::Error>,
}

impl<'a> Lowering<'a> {
    pub fn new(name: &Ident, context: Context<'a>) -> Self {
        Self {
            name: name.clone(),
            context,
            scope: scope::Scope::default(),
            labels: Vec::new(),
            label_count: 0,
            returns: false,
            tags: Vec::new(),
            sites: Vec::new(),
            methods: BTreeMap::new(),
            pattern_sites: Vec::new(),
            errors: None,
        }
    }

    /// Records an error and returns a placeholder, so that one pass finds them all.
    pub fn refuse(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) -> Lowered {
        let error = syn::Error::new_spanned(tokens, message);
        match &mut self.errors {
            Some(errors) => errors.combine(error),
            None => self.errors = Some(error),
        }
        Lowered { tree: TokenStream::new(), shadow: quote!(()) }
    }

    /// A variable whose type is inferred from its use in the shadow.
    fn tag(&mut self) -> Ident {
        self.tags.push(hidden("tag", self.tags.len()));
        self.tags[self.tags.len() - 1].clone()
    }

    fn site(&mut self, site: TokenStream) -> u16 {
        self.sites.push(site);
        self.sites.len() as u16 - 1
    }

    /// A tag, and the site of its bare type.
    fn type_site(&mut self) -> (Ident, u16) {
        let tag = self.tag();
        (tag.clone(), self.site(quote!(__ka::type_site(#tag))))
    }

    /// A line and column. Tokens from another file than the function's get the function's.
    fn at(&self, span: Span) -> TokenStream {
        let (span, own) = (span.unwrap(), self.name.span().unwrap());
        let span = if span.file() == own.file() { span } else { own };
        let (line, column) = (span.line() as u32, span.column() as u32);
        quote!((#line, #column))
    }

    /// Lowers a function or closure. In the shadow, `arguments` is the tuple of its arguments.
    pub fn code(
        &mut self,
        params: &[Param<'_>],
        arguments: &TokenStream,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> Code {
        let outer = (std::mem::take(&mut self.labels), std::mem::take(&mut self.returns), self.scope.enter());
        let names: Vec<Ident> = (0..params.len()).map(|index| hidden("param", index)).collect();
        let (mut patterns, mut bindings) = (Vec::new(), Vec::new());
        for (param, name) in params.iter().zip(&names) {
            let (Lowered { mut tree, shadow }, mut value) = self.matched(&param.pattern, false, name.to_token_stream());
            if param.is_receiver || param.ty.is_some_and(|ty| matches!(bare(ty), Type::Reference(_))) {
                let (tag, site) = self.type_site();
                (tree, value) = (quote!(__P::Typed(&#tree, #site)), quote!(__ka::see(#tag, #value)));
            }
            let sites = std::mem::take(&mut self.pattern_sites);
            patterns.push(tree);
            bindings.push(quote!(let #shadow = #value; #(#sites)*));
        }
        let body = body(self);
        let returns = std::mem::replace(&mut self.returns, outer.1);
        self.labels = outer.0;
        self.scope.leave(outer.2);
        Code {
            params: Lowered {
                tree: quote!(#(#patterns,)*),
                shadow: quote!(let (#(#names,)*) = #arguments; #(#bindings)*),
            },
            body,
            returns,
        }
    }

    /// A block that gives a tag of the result type, and the function's `Instance`. `output` is the
    /// return type with its arrow, or nothing.
    pub fn finish(self, code: Code, output: &TokenStream) -> syn::Result<TokenStream> {
        let Lowered { tree, shadow } = code.assemble();
        let at = self.at(self.name.span());
        let Self { name, tags, sites, methods, errors, .. } = self;
        errors.map_or(Ok(()), Err)?;
        let (locals, file, text) = (self.scope.count(), name.span().unwrap().file(), name.to_string());
        let checks = match self.context {
            Context { library: true, .. } => quote!(None),
            Context { unchecked: true, .. } => quote!(Some(__T::Checks::Unchecked)),
            _ => quote!(Some(if ::core::cfg!(debug_assertions) { __T::Checks::Debug } else { __T::Checks::Release })),
        };
        let (result, allow) = (hidden("result", 0), crate::twin::allow_all());
        let (methods, receivers): (Vec<_>, Vec<_>) = methods
            .iter()
            .map(|(name, is_method)| (Ident::new(name, Span::call_site()), is_method.then(|| quote!(&self))))
            .unzip();
        // No type has these methods, so a call that finds no twin is reported in `Missing`'s words.
        let missing = (!methods.is_empty()).then(
            || quote!(trait __Missing { #(fn #methods(#receivers) {})* } impl<T: ?Sized + __ka::Missing> __Missing for T {}),
        );
        let function = quote_spanned!(Span::mixed_site()=> {
            use __ka::tree::{self as __T, Expr as __E, Pattern as __P};
            use ::core::option::Option::{None, Some};
            static FUNCTION: __T::Function =
                __T::Function { name: #text, file: #file, at: #at, checks: #checks, locals: #locals, code: #tree };
            &FUNCTION
        });
        Ok(quote!({
            #allow
            let #result = {
                use ::ka::__private::{self as __ka, twins::*};
                #missing
                #(let #tags = __ka::tag();)*
                (__ka::result_of(|| #output #shadow), __ka::instance(#function, [#(#sites),*]))
            };
            #result
        }))
    }
}

/// `Some(tree)` or `None`.
fn optional(tree: Option<impl ToTokens>) -> TokenStream {
    tree.map_or_else(|| quote!(None), |tree| quote!(Some(#tree)))
}

/// `Some(&tree)` or `None`, and the shadow if there is one.
fn split(lowered: Option<Lowered>) -> (TokenStream, Option<TokenStream>) {
    let (tree, shadow): (Option<TokenStream>, _) = lowered.map(|lowered| (lowered.tree, lowered.shadow)).unzip();
    (optional(tree.map(|tree| quote!(&#tree))), shadow)
}
