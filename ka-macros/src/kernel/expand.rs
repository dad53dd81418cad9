//! Writes the function that users call. It holds the original and its twin, and builds a `Launch`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Generics, Ident, ItemFn, ReturnType, Type};

use super::parse::{Kernel, Parameter, ParameterKind};
use crate::arrays::{ArrayType, lifetimes, may_be_atomic};
use crate::errors::Errors;
use crate::generated::{AsWritten, allow_all};
use crate::lower::{Context, Lowering, Param};
use crate::syntax::{bare_type, generic_names, has_type_params};

/// How the caller's argument for a parameter reaches the launch.
struct Passing {
    /// The parameter's type in the function that users call.
    ty: TokenStream,
    /// The call of a method of `Launcher` that adds it.
    call: TokenStream,
}

/// With `errors`, the function keeps its signature, so that one mistake does not cause one at each call.
pub fn kernel(kernel: &Kernel, mut errors: Errors) -> TokenStream {
    let ItemFn { attrs, vis, sig, .. } = &kernel.function;
    let syn::Signature { ident: name, unsafety, generics, .. } = sig;
    let names: Vec<&Ident> = kernel.parameters.iter().map(|parameter| &parameter.name).collect();
    let passings: Vec<Passing> = kernel.parameters.iter().map(|parameter| passing(parameter, generics)).collect();
    let types = passings.iter().map(|passing| &passing.ty);
    let instance = errors.record(instance(kernel)).unwrap_or_default();
    let body = match errors.finish() {
        Ok(()) => body(kernel, &instance, &passings),
        Err(error) => {
            let error = error.into_compile_error();
            quote!(#error let _ = (#(#names,)*); ::ka::__private::diverge())
        }
    };
    let attrs = attrs.iter().filter(|attr| !is_expectation(attr));
    let mut generics = generics.clone();
    for parameter in &kernel.parameters {
        match &parameter.kind {
            ParameterKind::Struct(_) => {
                generics.params.insert(0, syn::LifetimeParam::new(bound_lifetime(parameter)).into())
            }
            ParameterKind::Array(array) if let Some(number) = array.generic_number(&sig.generics) => {
                let element = &array.element;
                generics
                    .make_where_clause()
                    .predicates
                    .push(syn::parse_quote!(#element: ::ka::__private::Atomic<Plain = #number>));
            }
            _ => {}
        }
    }
    let where_clause = &generics.where_clause;
    quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::used_underscore_binding, clippy::used_underscore_items, clippy::needless_pass_by_value, clippy::extra_unused_lifetimes)]
        #vis #unsafety fn #name #generics (#(#names: #types),*) -> ::ka::Launch #where_clause {
            #body
        }
    }
}

/// `#[expect]` goes on the original, since that is where the lint fires.
fn is_expectation(attr: &Attribute) -> bool {
    attr.path().is_ident("expect")
}

fn body(kernel: &Kernel, instance: &TokenStream, passings: &[Passing]) -> TokenStream {
    let ItemFn { attrs, sig, block, .. } = &kernel.function;
    let mut block = block.clone();
    AsWritten.visit_block_mut(&mut block);
    let original = syn::Signature { ident: Ident::new("__ka_original", sig.ident.span()), ..sig.clone() };
    let expectations = attrs.iter().filter(|attr| is_expectation(attr));
    let allow = allow_all();
    let generics = &sig.generics;
    let where_clause = &generics.where_clause;
    let arguments = generic_names(generics);
    let workgroup = kernel.options.workgroup.as_ref().map(|shape| quote_spanned!(shape.span()=> .workgroup(#shape)));
    let calls = passings.iter().map(|passing| &passing.call);
    quote! {
        // rustc checks the kernel as the user wrote it.
        #[allow(dead_code)]
        #(#expectations)*
        #original #block
        #allow
        fn __ka_instance #generics () -> ::ka::__private::tree::Instance #where_clause {
            #instance.1
        }
        ::ka::__private::Launcher::new(__ka_instance::<#(#arguments),*>) #workgroup #(#calls)* .finish()
    }
}

fn instance(kernel: &Kernel) -> syn::Result<TokenStream> {
    let signature = &kernel.function.sig;
    let generic = has_type_params(&signature.generics);
    let context = Context {
        generic,
        is_free: true,
        unchecked: kernel.options.unchecked,
        fast_math: kernel.options.fast_math,
        ..Context::default()
    };
    let mut lowering = Lowering::new(&signature.ident, context);
    lowering.check_signature(signature);
    for parameter in &kernel.parameters {
        match &parameter.kind {
            ParameterKind::Array(array) if may_be_atomic(&array.element, &signature.generics) => {
                lowering.look_up_operators(&array.element, true)
            }
            ParameterKind::Value if may_be_atomic(&parameter.ty, &signature.generics) => {
                lowering.look_up_operators(&parameter.ty, true)
            }
            _ => {}
        }
    }
    let params: Vec<Param<'_>> = signature.inputs.iter().map(|input| Param { ty: None, ..input.into() }).collect();
    let types = kernel.parameters.iter().map(shadow_type);
    let code = lowering.code(&params, &quote!(__ka::get(__ka::tag::<(#(#types,)*)>())), |lowering| {
        for parameter in kernel.parameters.iter().filter(|parameter| is_constant(parameter)) {
            lowering.forbid_writes(&parameter.name);
        }
        lowering.block(&kernel.function.block)
    });
    lowering.finish(code, &quote!(-> ()))
}

fn is_constant(parameter: &Parameter) -> bool {
    parameter.constant.is_some() && matches!(&parameter.kind, ParameterKind::Array(array) if !array.is_mutable)
}

/// The shadow cannot name an `impl Fn`, so it sees an operator as a function pointer.
fn shadow_type(parameter: &Parameter) -> TokenStream {
    match &parameter.kind {
        ParameterKind::Operator(syn::ParenthesizedGenericArguments { inputs, output, .. }) => {
            quote!(fn(#inputs) #output)
        }
        _ => parameter.ty.to_token_stream(),
    }
}

fn passing(parameter: &Parameter, generics: &Generics) -> Passing {
    let Parameter { name, ty, .. } = parameter;
    let span = ty.span();
    let as_written = |call| Passing { ty: ty.to_token_stream(), call };
    match &parameter.kind {
        ParameterKind::Array(array) => array_passing(parameter, array, generics),
        ParameterKind::Operator(signature) => {
            let inputs = signature.inputs.iter();
            let result = match &signature.output {
                ReturnType::Type(_, ty) => ty.to_token_stream(),
                ReturnType::Default => quote!(()),
            };
            Passing { ty: quote!(::ka::Op<'_, (#(#inputs,)*), #result>), call: quote!(.op(#name)) }
        }
        ParameterKind::Struct(target) => struct_passing(parameter, target),
        ParameterKind::Reference { .. } => as_written(quote_spanned!(span=> .value(#name, true))),
        ParameterKind::Value if parameter.specialize.is_some() => {
            as_written(quote_spanned!(span=> .specialized(&#name)))
        }
        ParameterKind::Value => as_written(quote_spanned!(span=> .value(&#name, false))),
    }
}

/// `impl Trait` cannot leave a lifetime out, so those get a name.
fn struct_passing(parameter: &Parameter, target: &Type) -> Passing {
    let name = &parameter.name;
    let text = name.to_string();
    let mut target = target.clone();
    for lifetime in lifetimes(&mut target).into_iter().filter(|lifetime| lifetime.ident == "_") {
        *lifetime = bound_lifetime(parameter);
    }
    let reference = if let Type::Reference(reference) = bare_type(&parameter.ty) { Some(reference) } else { None };
    let by_ref = reference.is_some();
    let can_write = reference.is_none_or(|reference| reference.mutability.is_some());
    let is_constant = parameter.constant.is_some();
    let form = quote!(::ka::__private::FieldForm { name: #text, is_nd: false, by_ref: #by_ref });
    Passing {
        ty: quote!(impl ::ka::__private::BoundTo<#target>),
        call: quote!(.bound::<#target, _>(#name, #form, #can_write, #is_constant)),
    }
}

fn bound_lifetime(parameter: &Parameter) -> syn::Lifetime {
    syn::Lifetime::new(&format!("'of_{}", parameter.name.unraw()), proc_macro2::Span::call_site())
}

fn array_passing(parameter: &Parameter, array: &ArrayType, generics: &Generics) -> Passing {
    let name = &parameter.name;
    let text = name.to_string();
    let element = &array.element;
    let is_nd = array.rank.is_some();
    let rank = array.host_rank();
    let is_constant = parameter.constant.is_some();
    if let Some(number) = array.generic_number(generics) {
        return Passing {
            ty: quote!(&mut impl ::ka::Writable<#number, #rank>),
            call: quote!(.write::<#number, #rank>(#text, #name, #is_nd)),
        };
    }
    let is_atomic = array.is_atomic(generics);
    let stored = match &is_atomic {
        Some(is_atomic) => quote_spanned!(element.span()=> ::ka::__private::Stored<#element, #is_atomic>),
        None => element.to_token_stream(),
    };
    match is_atomic {
        _ if array.is_mutable => Passing {
            ty: quote!(&mut impl ::ka::Writable<#stored, #rank>),
            call: quote!(.write::<#stored, #rank>(#text, #name, #is_nd)),
        },
        Some(is_atomic) => {
            let check = parameter.constant.as_ref().map(|attribute| {
                let span = attribute.path().span();
                let elements = quote_spanned!(span=> ::ka::__private::Elements::<#is_atomic>);
                quote_spanned!(span=> .allow_constant(#elements))
            });
            let description =
                quote!(::ka::__private::ArrayParameter { name: #text, is_nd: #is_nd, is_constant: #is_constant });
            Passing {
                ty: quote!(::ka::__private::Lent<'_, impl ::ka::__private::ArrayOf<#stored, #rank, #is_atomic>, #is_atomic>),
                call: quote!(#check .share::<#element, #rank, #is_atomic, _>(#name, #description)),
            }
        }
        None => Passing {
            ty: quote!(&impl ::ka::Readable<#element, #rank>),
            call: quote!(.read::<#element, #rank>(#text, #name, #is_nd, #is_constant)),
        },
    }
}
