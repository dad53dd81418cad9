//! `#[kernel]`: replaces a function by one that takes arrays and returns a `Launch`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, FnArg, GenericArgument, GenericParam, Ident, ItemFn, Pat, PathArguments, ReturnType, Type};

use crate::lower::{Lowering, Param};
use crate::names::{bare, closure_bound, hidden, last_segment};
use crate::twin::{Context, StripUnroll, allow_all, allow_unchecked};

/// What a parameter becomes.
struct Parameter {
    name: Ident,
    /// Its type in the function that users call.
    host: TokenStream,
    /// Its type in the shadow.
    device: TokenStream,
    /// The method call that adds it to the launch.
    pass: TokenStream,
    constant: bool,
}

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(item.clone())
        .map_err(|_| Error::new_spanned(item.into_iter().next(), "`#[kernel]` goes on a free function with a body"))?;
    let mut errors = Vec::new();
    let Options { workgroup, unchecked } =
        parse_options(options).map_err(|error| errors.push(error)).unwrap_or_default();
    if unchecked {
        errors.extend(allow_unchecked(&function.sig).err());
    }
    if let ReturnType::Type(_, ty) = &function.sig.output
        && !matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty())
    {
        errors.push(Error::new_spanned(ty, "a kernel returns nothing; write its result to a `&mut [T]` parameter"));
    }
    let mut parameters = Vec::new();
    for (index, input) in function.sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(
                input,
                "a kernel is a free function; pass `self` as a parameter of a `#[device]` type",
            ));
        };
        parameters.push(parameter(index, typed, &mut errors));
    }
    let instance = instance(&function, &parameters, unchecked).map_err(|error| errors.push(error)).unwrap_or_default();
    StripUnroll.visit_block_mut(&mut function.block);

    let ItemFn { attrs, vis, sig, block } = &function;
    let (name, unsafety, generics, where_clause) =
        (&sig.ident, sig.unsafety, &sig.generics, &sig.generics.where_clause);
    let (names, types, passes): (Vec<_>, Vec<_>, Vec<_>) =
        parameters.iter().map(|p| (&p.name, &p.host, &p.pass)).collect();
    let (allow, errors) = (allow_all(), errors.into_iter().map(Error::into_compile_error).collect::<Vec<_>>());
    let body = if errors.is_empty() {
        let arguments = generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
        let workgroup = workgroup.map(|shape| quote_spanned!(shape.span()=> .workgroup(#shape)));
        let original = syn::Signature { ident: Ident::new("__ka_original", name.span()), ..sig.clone() };
        let expectations = attrs.iter().filter(|attr| attr.path().is_ident("expect"));
        quote! {
            // rustc checks the kernel as the user wrote it.
            #[allow(dead_code)]
            #(#expectations)*
            #original #block
            #allow
            fn __ka_instance #generics () -> ::ka::__private::tree::Instance #where_clause {
                #instance.1
            }
            ::ka::__private::Launcher::new(__ka_instance::<#(#arguments),*>) #workgroup #(#passes)* .finish()
        }
    } else {
        quote!(#(#errors)* let _ = (#(#names,)*); ::ka::__private::diverge())
    };
    let attrs = attrs.iter().filter(|attr| !attr.path().is_ident("expect"));
    Ok(quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::used_underscore_binding, clippy::used_underscore_items, clippy::needless_pass_by_value)]
        #vis #unsafety fn #name #generics (#(#names: #types),*) -> ::ka::Launch #where_clause {
            #body
        }
    })
}

#[derive(Default)]
struct Options {
    workgroup: Option<Expr>,
    unchecked: bool,
}

fn parse_options(tokens: TokenStream) -> syn::Result<Options> {
    let mut options = Options::default();
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("workgroup") {
            options.workgroup = Some(option.value()?.parse()?);
        } else if option.path.is_ident("unchecked") {
            options.unchecked = true;
        } else {
            return Err(option.error("the options are `workgroup = 256` or `workgroup = [16, 16]`, and `unchecked`"));
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(options)
}

fn instance(function: &ItemFn, parameters: &[Parameter], unchecked: bool) -> syn::Result<TokenStream> {
    let signature = &function.sig;
    let mut lowering = Lowering::new(
        &signature.ident,
        Context { generic: signature.generics.type_params().next().is_some(), unchecked, ..Context::default() },
    );
    lowering.check_signature(signature);
    let params: Vec<Param<'_>> = signature.inputs.iter().map(|input| Param { ty: None, ..input.into() }).collect();
    let types = parameters.iter().map(|parameter| &parameter.device);
    let constants: Vec<&Ident> =
        parameters.iter().filter(|parameter| parameter.constant).map(|parameter| &parameter.name).collect();
    let code = lowering.code(&params, &quote!(__ka::get(__ka::tag::<(#(#types,)*)>())), |lowering| {
        lowering.set_constants(&constants);
        lowering.block(&function.block)
    });
    lowering.finish(code, &quote!(-> ()))
}

/// The element type and rank of `[T]` or `NdSlice<T, N>`. A slice has no rank of its own.
fn array_parts(ty: &Type) -> Option<(&Type, Option<&GenericArgument>)> {
    if let Type::Slice(slice) = bare(ty) {
        return Some((&slice.elem, None));
    }
    let segment = last_segment(ty).filter(|segment| segment.ident == "NdSlice")?;
    let PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    let Some(GenericArgument::Type(element)) = generics.args.first() else { return None };
    Some((element, Some(generics.args.get(1)?)))
}

fn parameter(index: usize, typed: &mut syn::PatType, errors: &mut Vec<Error>) -> Parameter {
    let mut take = |name: &str| {
        typed.attrs.iter().position(|attr| attr.path().is_ident(name)).map(|position| typed.attrs.remove(position))
    };
    let (constant, specialize) = (take("constant"), take("specialize"));
    let name = if let Pat::Ident(binding) = &*typed.pat { binding.ident.clone() } else { hidden("argument", index) };
    let (ty, span, text) = (&*typed.ty, typed.ty.span(), name.to_string());
    let mut device = ty.to_token_stream();
    let reference = if let Type::Reference(reference) = bare(ty) { Some(reference) } else { None };
    let mut refuse = |attr: &Option<syn::Attribute>, message: &str| {
        errors.extend(attr.iter().map(|attr| Error::new_spanned(attr, message)))
    };
    let (host, pass) = if let Some((element, rank)) = reference.and_then(|reference| array_parts(&reference.elem)) {
        refuse(&specialize, "`#[specialize]` is for values that are compiled in, and an array is not one; remove it");
        let (is_nd, rank) = (rank.is_some(), rank.map_or(quote!(1), ToTokens::to_token_stream));
        if last_segment(element).is_some_and(|segment| segment.ident.to_string().starts_with("Atomic")) {
            refuse(
                &constant,
                "atomics are written through `&`, so they cannot be `#[constant]`; remove it, or take plain numbers",
            );
            let plain = quote_spanned!(span=> <#element as ::ka::__private::Atomic>::Plain);
            (quote!(&mut impl ::ka::Writable<#plain, #rank>), quote!(.write::<#plain, #rank>(#text, #name, #is_nd)))
        } else if reference.is_some_and(|reference| reference.mutability.is_some()) {
            refuse(
                &constant,
                "a `&mut` parameter is written, so it cannot be `#[constant]`; remove `#[constant]`, or remove `mut`",
            );
            (quote!(&mut impl ::ka::Writable<#element, #rank>), quote!(.write::<#element, #rank>(#text, #name, #is_nd)))
        } else {
            let constant = constant.is_some();
            (
                quote!(&impl ::ka::Readable<#element, #rank>),
                quote!(.read::<#element, #rank>(#text, #name, #is_nd, #constant)),
            )
        }
    } else {
        refuse(
            &constant,
            "`#[constant]` is for read-only arrays, and a value is already constant; remove it, or use `#[specialize]` to compile the value in",
        );
        if let Some(syn::ParenthesizedGenericArguments { inputs, output, .. }) = closure_bound(ty) {
            refuse(
                &specialize,
                "an operator's code is always compiled in, and its captures never; remove `#[specialize]`",
            );
            let (inputs, result) = (
                inputs.iter().collect::<Vec<_>>(),
                if let ReturnType::Type(_, ty) = output { ty.to_token_stream() } else { quote!(()) },
            );
            device = quote!(fn(#(#inputs),*) #output);
            (quote!(::ka::Op<'_, (#(#inputs,)*), #result>), quote!(.op(#name)))
        } else if let Some(reference) = reference {
            refuse(&specialize, "`#[specialize]` needs the value itself; remove the `&`");
            if let Some(token) = reference.mutability {
                errors.push(Error::new_spanned(
                    token,
                    "a kernel can only write to arrays; take `&mut [T]`, and pass an array of one element",
                ));
            }
            (ty.to_token_stream(), quote_spanned!(span=> .value(#name, true)))
        } else if specialize.is_some() {
            (ty.to_token_stream(), quote_spanned!(span=> .specialized(&#name)))
        } else {
            (ty.to_token_stream(), quote_spanned!(span=> .value(&#name, false)))
        }
    };
    Parameter {
        name,
        host,
        device,
        pass,
        constant: constant.is_some() && reference.is_some_and(|reference| reference.mutability.is_none()),
    }
}
