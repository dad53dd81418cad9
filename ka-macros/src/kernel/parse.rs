//! Reads a kernel's options, and sorts its parameters into kinds.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{Attribute, Error, Expr, FnArg, Ident, ItemFn, Pat, Token, Type};

use crate::arrays::{ArrayType, is_struct_of_arrays};
use crate::errors::{Errors, unreadable};
use crate::generated::hidden;
use crate::syntax::{bare_type, closure_bound};

pub struct Kernel {
    /// The function without the attributes that [`Parameter`] holds.
    pub function: ItemFn,
    pub options: Options,
    pub parameters: Vec<Parameter>,
}

#[derive(Default)]
pub struct Options {
    pub workgroup: Option<Expr>,
    pub unchecked: bool,
    pub fast_math: bool,
}

pub struct Parameter {
    /// Its name in the function that users call.
    pub name: Ident,
    pub ty: Type,
    pub kind: ParameterKind,
    pub constant: Option<Attribute>,
    pub specialize: Option<Attribute>,
}

pub enum ParameterKind {
    /// A reference to a slice or to an `NdSlice`.
    Array(Box<ArrayType>),
    /// `impl Fn(..) -> ..`, for which the caller passes an `op!`.
    Operator(syn::ParenthesizedGenericArguments),
    /// This struct of arrays, or a reference to it.
    Struct(Box<Type>),
    /// A reference to anything else.
    Reference {
        mutability: Option<Token![mut]>,
    },
    Value,
}

/// Fails only where no function for users to call can be made. Other mistakes go to `errors`.
pub fn kernel(options: TokenStream, item: TokenStream, errors: &mut Errors) -> syn::Result<Kernel> {
    let syn::Item::Fn(mut function) = syn::parse2(item.clone()).map_err(unreadable)? else {
        return Err(Error::new_spanned(item.into_iter().next(), "`#[kernel]` goes on a free function with a body"));
    };
    let options = errors.record(parse_options(options)).unwrap_or_default();
    let parameters = function.sig.inputs.iter_mut().enumerate().map(parameter).collect::<syn::Result<_>>()?;
    Ok(Kernel { function, options, parameters })
}

fn parse_options(tokens: TokenStream) -> syn::Result<Options> {
    let mut options = Options::default();
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("workgroup") {
            options.workgroup = Some(option.value()?.parse()?);
        } else if option.path.is_ident("unchecked") {
            options.unchecked = true;
        } else if option.path.is_ident("fast_math") {
            options.fast_math = true;
        } else {
            let message = "the options are `workgroup = 256` or `workgroup = [16, 16]`, `unchecked` and `fast_math`";
            return Err(option.error(message));
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(options)
}

fn parameter((index, input): (usize, &mut FnArg)) -> syn::Result<Parameter> {
    let FnArg::Typed(typed) = input else {
        let message = "a kernel is a free function; pass `self` as a parameter of a `#[device]` type";
        return Err(Error::new_spanned(input, message));
    };
    Ok(Parameter {
        name: if let Pat::Ident(binding) = &*typed.pat { binding.ident.clone() } else { hidden("argument", index) },
        ty: (*typed.ty).clone(),
        kind: kind_of(&typed.ty),
        constant: take_attribute(&mut typed.attrs, "constant"),
        specialize: take_attribute(&mut typed.attrs, "specialize"),
    })
}

fn take_attribute(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let position = attrs.iter().position(|attr| attr.path().is_ident(name))?;
    Some(attrs.remove(position))
}

fn kind_of(ty: &Type) -> ParameterKind {
    if let Some(signature) = closure_bound(ty) {
        return ParameterKind::Operator(signature.clone());
    }
    match bare_type(ty) {
        _ if let Some(array) = ArrayType::of(ty) => ParameterKind::Array(Box::new(array)),
        Type::Reference(reference) if is_struct_of_arrays(&reference.elem) => {
            ParameterKind::Struct(reference.elem.clone())
        }
        Type::Reference(reference) => ParameterKind::Reference { mutability: reference.mutability },
        _ if is_struct_of_arrays(ty) => ParameterKind::Struct(Box::new(ty.clone())),
        _ => ParameterKind::Value,
    }
}
