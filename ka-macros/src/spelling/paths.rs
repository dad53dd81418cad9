//! Whether a name is that of a variable, a type, a variant or a constant.

use syn::ext::IdentExt;
use syn::{Ident, Path, QSelf, Type};

use crate::syntax::{bare_type, last_segment, owner, type_name};

/// Whether a name is one of `names`.
pub fn is_among(ident: &Ident, names: &[&str]) -> bool {
    names.contains(&ident.to_string().as_str())
}

/// Whether this names one of `core`'s numbers that a device has.
pub fn is_number(ident: &Ident) -> bool {
    is_among(
        ident,
        &["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "f32", "f64"],
    )
}

/// Whether this names a type that is written in lower case.
pub fn is_primitive(ident: &Ident) -> bool {
    is_number(ident) || is_among(ident, &["bool", "char", "f16"])
}

/// Whether a function's name is that of a type which the language provides. Its twin is then in a module of
/// that name, which unlike a type does not hide the other.
pub fn is_built_in_type(ident: &Ident) -> bool {
    is_number(ident) || is_among(ident, &["bool", "char", "str"])
}

/// Whether a function's name is likely to be a type's too. Its twin is then found by the function's identity.
pub fn is_name_of_a_type(ident: &Ident) -> bool {
    is_capitalized(ident) || is_among(ident, &["f16", "bf16"])
}

/// Types, variants and constants start with a capital. Variables and functions do not.
pub fn is_capitalized(ident: &Ident) -> bool {
    ident.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Tells a constant from a variant, whose name has small letters too.
pub fn is_all_capitals(ident: &Ident) -> bool {
    !ident.unraw().to_string().contains(char::is_lowercase)
}

/// Whether a path is `Type::name` or `<Type>::name`, as opposed to an item of a module.
pub fn is_associated(qself: Option<&QSelf>, path: &Path) -> bool {
    // A crate can name a module after a primitive.
    let is_of_core = path.segments.len() == 2
        || path.segments.iter().any(|part| is_among(&part.ident, &["core", "std", "primitive"]));
    let is_half = |owner: &Ident| owner == "f16" || (owner == "bf16" && is_of_bf16(&last_segment(path).ident));
    qself.is_some()
        || owner(path)
            .is_some_and(|owner| is_capitalized(owner) || is_half(owner) || (is_primitive(owner) && is_of_core))
}

/// Whether `bf16::name` is taken for a function of that type. A user's module can be called `bf16` too, so a free
/// function of such a name also has the twin that an associated one would.
pub fn is_of_bf16(name: &Ident) -> bool {
    let constructors = ["from", "from_f32", "from_f64", "from_bits", "from_le_bytes", "from_be_bytes", "default"];
    is_among(name, &constructors) || is_among(name, &["to_f32", "to_f64", "to_bits", "total_cmp"])
}

/// Whether `use .. as` could have given a variant this name.
pub fn may_be_renamed(qself: Option<&QSelf>, path: &Path) -> bool {
    !is_associated(qself, path) && !is_among(&last_segment(path).ident, &["Some", "None", "Ok", "Err", "Self"])
}

/// Whether a path in a pattern names a variant by its own name, and not a constant.
pub fn is_unit_variant(qself: Option<&QSelf>, path: &Path) -> bool {
    let name = &last_segment(path).ident;
    !is_all_capitals(name) && qself.is_none() && (is_associated(None, path) || name == "None")
}

/// Whether a type is a reference, or has a name that an alias or a parameter could give one.
pub fn may_be_reference(ty: &Type) -> bool {
    match bare_type(ty) {
        Type::Path(_) => !type_name(ty).is_some_and(|segment| is_primitive(&segment.ident)),
        other => matches!(other, Type::Reference(_) | Type::Macro(_)),
    }
}

/// Whether a type has the name of one that needs the heap.
pub fn may_need_heap(ty: &Type) -> bool {
    type_name(ty).is_some_and(|segment| is_among(&segment.ident, &["Vec", "String", "Box"]))
}

/// The element type and the rank of `NdSlice<T, N>`.
pub fn nd_slice_parts(ty: &Type) -> Option<(&Type, &syn::GenericArgument)> {
    let segment = type_name(ty).filter(|segment| segment.ident == "NdSlice")?;
    let syn::PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    let Some(syn::GenericArgument::Type(element)) = generics.args.first() else { return None };
    Some((element, generics.args.get(1)?))
}
