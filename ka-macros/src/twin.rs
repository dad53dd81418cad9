//! Assembles twins: functions with an original's parameters that return a description of its code.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Block, FnArg, Ident, ItemFn, ReturnType, Signature, Type};

use crate::generated::{allow_all, conditions, hidden, twin_name};
use crate::lower::{Context, Lowering, Param};
use crate::sized::for_sized_types;
use crate::spelling::paths::{is_built_in_type, is_name_of_a_type, is_of_bf16};
use crate::syntax::{closure_bound, generic_names, has_impl_trait, has_type_params};

/// Leaving out checks is only for a function whose callers vouch for its arguments.
pub fn allow_unchecked(signature: &Signature) -> syn::Result<()> {
    match signature.unsafety {
        Some(_) => Ok(()),
        None => Err(syn::Error::new_spanned(signature.fn_token, "an `unchecked` function must be an `unsafe fn`")),
    }
}

/// The attributes of a twin.
pub fn attributes(original: &[syn::Attribute]) -> TokenStream {
    let conditions = conditions(original);
    let allow = allow_all();
    quote!(#conditions #allow #[doc(hidden)] #[inline])
}

/// The names of a twin's parameters.
pub fn arguments(original: &Signature) -> Vec<TokenStream> {
    let argument = |(index, input): (usize, &FnArg)| match input {
        FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
        FnArg::Typed(_) => hidden("argument", index).to_token_stream(),
    };
    original.inputs.iter().enumerate().map(argument).collect()
}

/// The types of a function's parameters, its receiver included.
pub fn parameter_types(original: &Signature) -> impl Iterator<Item = &Type> {
    original.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => &*receiver.ty,
        FnArg::Typed(typed) => &*typed.ty,
    })
}

/// The original's signature, returning a description of the function instead of its result.
pub fn signature(original: &Signature, name: &Ident) -> TokenStream {
    let names = arguments(original);
    let types = parameter_types(original);
    let output = match &original.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(::ka::__private::Never),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let generics = &original.generics;
    let where_clause = &generics.where_clause;
    quote!(fn #name #generics (#(#names: #types),*) -> impl ::ka::__private::Twin<Output = #output> #where_clause)
}

/// The body of a twin that stands in for a missing or faulty one.
fn stub() -> TokenStream {
    quote!(::ka::__private::stub())
}

/// The shadow cannot declare an `impl Fn` result, so the closure takes its types from it here.
fn annotate_returned_closure(block: &Block, output: &ReturnType) -> Block {
    let mut block = block.clone();
    if let ReturnType::Type(_, ty) = output
        && let Some(bound) = closure_bound(ty)
        && let Some(syn::Stmt::Expr(syn::Expr::Closure(closure), None)) = block.stmts.last_mut()
    {
        for (input, ty) in closure.inputs.iter_mut().zip(&bound.inputs) {
            if !matches!(input, syn::Pat::Type(_)) {
                *input = syn::Pat::Type(syn::parse_quote!(#input: #ty));
            }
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
    let generic = context.generic || has_type_params(&original.generics) || has_impl_trait(&original.inputs);
    let has_generic_opaque_result = generic && !context.library && has_impl_trait(&original.output);
    let mut lowering = Lowering::new(&original.ident, Context { generic, has_generic_opaque_result, ..context });
    lowering.check_signature(original);
    let tag = hidden("params", 0);
    let code = lowering.code(&params, &quote!(__ka::get(#tag)), |lowering| lowering.block(block));
    let declaration = lowering.declaration(original, &tag);
    match lowering.finish(code.after(&declaration), &output) {
        Ok(instance) => quote!(::ka::__private::twin(#types, |#tag| #instance)),
        Err(error) => {
            let error = error.into_compile_error();
            let stub = stub();
            quote!({ #error #stub })
        }
    }
}

/// A whole twin, named `name`. Without a block it is a stub.
pub fn function(original: &Signature, name: &Ident, block: Option<&Block>, context: Context<'_>) -> TokenStream {
    let signature = signature(&if context.library { original.clone() } else { for_sized_types(original) }, name);
    let arguments = arguments(original);
    let types = quote!(::ka::__private::tag_of((#(#arguments,)*)));
    let body = block.map_or_else(stub, |block| body(original, block, &types, context));
    quote!(#signature { #body })
}

/// A free function's twin, on an enum of the same name that follows it through every `use`.
pub fn carrier(original: &ItemFn, context: Context<'_>) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = original;
    let name = &sig.ident;
    let attributes = attributes(attrs);
    let conditions = conditions(attrs);
    let allow = allow_all();
    let twin = function(sig, &format_ident!("__ka_twin"), Some(block), Context { is_free: true, ..context });
    if is_name_of_a_type(name) {
        let is_concrete = generic_names(&sig.generics).next().is_none() && !has_impl_trait(&sig.inputs);
        let operands = sig.inputs.iter().map(|_| quote!(::ka::__private::get(::ka::__private::tag())));
        let entry = quote!(::ka::__private::registered_twin(#name, || __KaCarrier::__ka_twin(#(#operands),*)));
        let entry =
            is_concrete.then(|| quote!(::ka::__private::submit! { ::ka::__private::RegisteredTwin(|| #entry) }));
        return quote!(#conditions #allow const _: () = { enum __KaCarrier {} impl __KaCarrier { #attributes #twin } #entry };);
    }
    if is_built_in_type(name) {
        return quote! {
            #conditions #allow #[doc(hidden)]
            #vis mod #name { pub enum Carrier {} }
            #conditions
            impl #name::Carrier { #attributes pub #twin }
        };
    }
    let sibling = (is_of_bf16(name) && !context.library).then(|| {
        let twin = function(sig, &twin_name(name), Some(block), Context { is_free: true, ..context });
        quote!(#attributes #vis #twin)
    });
    quote! {
        #conditions #allow #[doc(hidden)]
        #vis enum #name {}
        #conditions
        impl #name { #attributes pub #twin }
        #sibling
    }
}
