//! Finds the mistakes in a kernel's signature. Those in its body are found as it is lowered.

use syn::{ReturnType, Type};

use super::parse::{Kernel, Parameter, ParameterKind};
use crate::errors::Errors;
use crate::twin::allow_unchecked;

pub fn kernel(kernel: &Kernel, errors: &mut Errors) {
    let signature = &kernel.function.sig;
    if kernel.options.unchecked {
        errors.record(allow_unchecked(signature));
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty())
    {
        errors.refuse(ty, "a kernel returns nothing; write its result to a `&mut [T]` parameter");
    }
    for Parameter { kind, constant, specialize, .. } in &kernel.parameters {
        if let Some((attribute, message)) = constant.as_ref().zip(why_not_constant(kind)) {
            errors.refuse(attribute, message);
        }
        if let Some((attribute, message)) = specialize.as_ref().zip(why_not_specialized(kind)) {
            errors.refuse(attribute, message);
        }
        if let ParameterKind::Reference { mutability: Some(token) } = kind {
            errors
                .refuse(token, "a kernel can only write to arrays; take `&mut [T]`, and pass an array of one element");
        }
    }
}

/// Whether the elements are atomics is for rustc to say, so the expansion checks that.
fn why_not_constant(kind: &ParameterKind) -> Option<&'static str> {
    match kind {
        ParameterKind::Array(array) if array.is_mutable => {
            Some("a `&mut` parameter is written, so it cannot be `#[constant]`; remove `#[constant]`, or remove `mut`")
        }
        ParameterKind::Array(_) | ParameterKind::Struct(_) => None,
        _ => Some(
            "`#[constant]` is for read-only arrays, and a value is already constant; remove it, or use `#[specialize]` to compile the value in",
        ),
    }
}

fn why_not_specialized(kind: &ParameterKind) -> Option<&'static str> {
    match kind {
        ParameterKind::Array(_) | ParameterKind::Struct(_) => {
            Some("`#[specialize]` is for values that are compiled in, and an array is not one; remove it")
        }
        ParameterKind::Operator(_) => {
            Some("an operator's code is always compiled in, and its captures never; remove `#[specialize]`")
        }
        ParameterKind::Reference { .. } => Some("`#[specialize]` needs the value itself; remove the `&`"),
        ParameterKind::Value => None,
    }
}
