//! The facts that reach the compiler only as spelling. Nothing else reads meaning from a name.

use super::facts::{Adt, Item, OperandType, TypeSite, Variant};

/// Where the library's stand-ins for any type are.
const ERASED: &str = "ka::support::erased::";
const MAYBE_UNINIT: &str = "core::mem::maybe_uninit::MaybeUninit<";

/// The outermost constructor of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// `depth` references in a row, of which the outermost may be `&mut`.
    Reference {
        depth: usize,
        mutable: bool,
    },
    Tuple,
    Array,
    Other,
}

impl Form {
    /// How many references the type starts with.
    pub(crate) fn depth(self) -> usize {
        if let Self::Reference { depth, .. } = self { depth } else { 0 }
    }
}

impl Form {
    /// Reads the form from the text of `type_name`. Stable Rust has no other way to ask whether a
    /// generic `T` is a reference: a probe sees only what the bounds say.
    fn named(name: &str) -> Self {
        match name.chars().next() {
            Some('&') => Self::Reference { depth: references(name).0.len(), mutable: name.starts_with("&mut ") },
            Some('(') => Self::Tuple,
            Some('[') => Self::Array,
            _ => Self::Other,
        }
    }
}

/// Whether each reference that a type starts with is `&mut`, and the type behind them.
fn references(mut name: &str) -> (Vec<bool>, &str) {
    let mut mutable = Vec::new();
    while let Some(inner) = name.strip_prefix('&') {
        mutable.push(inner.starts_with("mut "));
        name = inner.strip_prefix("mut ").unwrap_or(inner);
    }
    (mutable, name)
}

/// Whether the type with this name is a `&mut` to a primitive.
pub(crate) fn is_mutable_primitive(name: &str) -> bool {
    name.starts_with("&mut ") && references(name).1.chars().all(char::is_alphanumeric)
}

impl TypeSite {
    /// Whether a method with this type of `self` is found for the type named `receiver` before any
    /// inherent one. It is for a reference to a number, whose own methods take their `self` by value.
    pub(crate) fn precedes_inherent_methods(&self, receiver: &str) -> bool {
        // `u8` also has tests of ASCII, which take `&self`.
        const NUMBERS: [&str; 13] =
            ["u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32", "f64"];
        self.form().depth() > 0 && NUMBERS.contains(&self.referent()) && receiver.ends_with(self.name)
    }

    /// The name of the type behind any references.
    pub(crate) fn referent(&self) -> &'static str {
        references(self.name).1
    }

    /// Whether the type behind any references is the one of this name. The library's stand-ins are for any
    /// type, and a `MaybeUninit` is held as its value.
    pub(crate) fn refers_to(&self, name: &str) -> bool {
        self.referent() == name || [ERASED, MAYBE_UNINIT].iter().any(|start| self.referent().starts_with(start))
    }

    pub(crate) fn form(&self) -> Form {
        Form::named(self.name)
    }
}

impl Item {
    /// Whether the standard library defines it.
    pub(crate) fn is_of_core(&self) -> bool {
        self.name.starts_with("core::") || self.name.starts_with("std::")
    }
}

impl OperandType {
    /// The name of the type behind any references.
    pub(crate) fn referent(&self) -> &'static str {
        references(self.name).1
    }

    pub(crate) fn is_erased(&self) -> bool {
        self.name.starts_with(ERASED)
    }

    /// The length of the array that this is or refers to.
    pub(crate) fn array_len(&self) -> Option<usize> {
        self.referent().strip_suffix(']')?.rsplit_once("; ")?.1.parse().ok()
    }

    /// Whether the other is this type, or this array with `MaybeUninit` items. A device holds those as it does the items.
    pub(crate) fn is_initialized_form_of(&self, other: &Self) -> bool {
        let items = other.name.strip_prefix('[').and_then(|rest| rest.strip_prefix(MAYBE_UNINIT)?.rsplit_once(">; "));
        self.id == other.id || items.is_some_and(|(item, end)| self.name == format!("[{item}; {end}"))
    }

    pub(crate) fn form(&self) -> Form {
        Form::named(self.name)
    }

    /// Whether `core` hands a comparison on to what is behind the references, and inside the arrays and
    /// slices, of both types. It does so for references in pairs, and only equality mixes `&` with `&mut`.
    pub(crate) fn pairs_with(&self, other: &Self, is_equality: bool) -> bool {
        let mut names = [self.name, other.name];
        loop {
            let [(left, a), (right, b)] = names.map(references);
            match a.strip_prefix('[').zip(b.strip_prefix('[')) {
                Some(elements) => names = elements.into(),
                None => return left == right || (is_equality && left.len() == right.len()),
            }
        }
    }
}

impl Adt {
    /// The index of the variant that is declared with this name.
    pub(crate) fn variant_named(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| variant.name == name)
    }
}

impl Variant {
    /// The names of the fields, unless they go by position.
    pub(crate) fn field_names(&self) -> Option<&'static [&'static str]> {
        let first = self.fields.first()?;
        field_position(None, first).is_none().then_some(self.fields)
    }
}

/// The position of a field in a variant, or without one in a tuple.
pub(crate) fn field_position(variant: Option<&Variant>, name: &str) -> Option<usize> {
    match variant {
        Some(variant) => variant.fields.iter().position(|field| *field == name),
        None => name.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use std::any::{TypeId, type_name};

    use super::*;

    fn form<T: ?Sized + 'static>() -> Form {
        TypeSite { id: TypeId::of::<T>(), name: type_name::<T>(), nominal: None, layout: None, needs_drop: false }
            .form()
    }

    /// `type_name` promises no format, so this notices a compiler that changes it.
    #[test]
    fn forms_follow_from_type_names() {
        assert_eq!(form::<&mut &[u8]>(), Form::Reference { depth: 2, mutable: true });
        assert_eq!(form::<&&mut &(u8, u8)>(), Form::Reference { depth: 3, mutable: false });
        assert_eq!(form::<(&u8, u8)>(), Form::Tuple);
        assert_eq!(form::<[&u8; 2]>(), Form::Array);
        assert_eq!(form::<Option<&u8>>(), Form::Other);
    }
}
