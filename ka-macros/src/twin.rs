//! Assembles twins, and prepares the originals that stay beside them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, FnArg, ReturnType, Signature, Type};

use crate::lower::{Lowering, Param};
use crate::names::{closure_bound, has_impl_trait, hidden};

/// Keeps lints away from generated code. The original still gets them all.
pub fn allow_all() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, rust_2018_idioms, missing_docs, missing_debug_implementations,
            missing_copy_implementations, unreachable_pub, unused_qualifications, unused_results, trivial_casts,
            trivial_numeric_casts, non_local_definitions, overflowing_literals, private_bounds, private_interfaces,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction,
        )]
    }
}

/// The attributes that a twin shares with its original.
pub fn conditions(attrs: &[syn::Attribute]) -> TokenStream {
    let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

/// Removes `#[unroll]`, which rustc does not know, from an original.
pub struct StripUnroll;

impl VisitMut for StripUnroll {
    fn visit_expr_for_loop_mut(&mut self, node: &mut syn::ExprForLoop) {
        node.attrs.retain(|attr| !attr.path().is_ident("unroll"));
        visit_mut::visit_expr_for_loop_mut(self, node);
    }

    // A nested function has its own `#[device]`.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Where a function stands.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The type of the enclosing `impl`.
    pub self_ty: Option<&'a Type>,
    /// Whether it is part of the kernel language's own library.
    pub library: bool,
    /// Whether the enclosing `impl` or trait has type parameters.
    pub generic: bool,
    /// Whether its attribute has the option `unchecked`.
    pub unchecked: bool,
}

/// Leaving out checks is only for a function whose callers vouch for its arguments.
pub fn allow_unchecked(signature: &Signature) -> syn::Result<()> {
    match signature.unsafety {
        Some(_) => Ok(()),
        None => Err(syn::Error::new_spanned(signature.fn_token, "an `unchecked` function must be an `unsafe fn`")),
    }
}

/// The original's signature, returning a description of the function instead of its result.
pub fn signature(original: &Signature, name: &syn::Ident) -> TokenStream {
    let inputs = original.inputs.iter().enumerate().map(|(index, input)| match input {
        FnArg::Receiver(receiver) => {
            let (name, ty) = (receiver.self_token, &receiver.ty);
            quote!(#name: #ty)
        }
        FnArg::Typed(typed) => {
            let (name, ty) = (hidden("argument", index), &typed.ty);
            quote!(#name: #ty)
        }
    });
    let output = match &original.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(::ka::__private::Never),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let (generics, where_clause) = (&original.generics, &original.generics.where_clause);
    quote!(fn #name #generics (#(#inputs),*) -> impl ::ka::__private::Twin<Output = #output> #where_clause)
}

/// The arguments of a twin, as a list.
pub fn arguments(original: &Signature) -> Vec<TokenStream> {
    let argument = |(index, input): (usize, &FnArg)| match input {
        FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
        FnArg::Typed(_) => hidden("argument", index).to_token_stream(),
    };
    original.inputs.iter().enumerate().map(argument).collect()
}

/// The body of a twin that stands in for a missing or faulty one.
pub fn stub() -> TokenStream {
    quote!(::ka::__private::stub())
}

/// The shadow cannot declare an `impl Fn` result, so the closure takes its types from it here.
fn annotate_returned_closure(block: &Block, output: &ReturnType) -> Block {
    let mut block = block.clone();
    if let ReturnType::Type(_, ty) = output
        && let Some(bound) = closure_bound(ty)
        && let Some(syn::Stmt::Expr(syn::Expr::Closure(closure), None)) = block.stmts.last_mut()
    {
        for (input, ty) in
            closure.inputs.iter_mut().zip(&bound.inputs).filter(|(input, _)| !matches!(input, syn::Pat::Type(_)))
        {
            *input = syn::Pat::Type(syn::parse_quote!(#input: #ty));
        }
    }
    block
}

/// The body of a twin. `types` is a tag of the tuple of its parameters' types.
pub fn body(original: &Signature, block: &Block, types: &TokenStream, context: Context<'_>) -> TokenStream {
    let block = &annotate_returned_closure(block, &original.output);
    let params: Vec<Param<'_>> = original.inputs.iter().map(Param::from).collect();
    let output = match &original.output {
        ReturnType::Default => quote!(-> ()),
        ReturnType::Type(_, ty) if has_impl_trait(ty) => TokenStream::new(),
        output => output.to_token_stream(),
    };
    let generic =
        context.generic || original.generics.type_params().next().is_some() || has_impl_trait(&original.inputs);
    let mut lowering = Lowering::new(&original.ident, Context { generic, ..context });
    lowering.check_signature(original);
    let tag = hidden("params", 0);
    let code = lowering.code(&params, &quote!(__ka::get(#tag)), |lowering| lowering.block(block));
    match lowering.finish(code, &output) {
        Ok(instance) => quote!(::ka::__private::twin(#types, |#tag| #instance)),
        Err(error) => {
            let (error, stub) = (error.into_compile_error(), stub());
            quote!({ #error #stub })
        }
    }
}

/// A whole twin, named `name`. Without a block it is a stub.
pub fn function(original: &Signature, name: &syn::Ident, block: Option<&Block>, context: Context<'_>) -> TokenStream {
    let (signature, arguments) = (signature(original, name), arguments(original));
    let body = block
        .map_or_else(stub, |block| body(original, block, &quote!(::ka::__private::tag_of((#(#arguments,)*))), context));
    quote!(#signature { #body })
}

/// The attributes of a twin.
pub fn attributes(original: &[syn::Attribute]) -> TokenStream {
    let (conditions, allow) = (conditions(original), allow_all());
    quote!(#conditions #allow #[doc(hidden)] #[inline])
}
