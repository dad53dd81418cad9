//! What rustc knows of a program: its types, and what its functions refer to.
//!
//! These definitions share a file because they refer to each other. A type names the functions
//! that implement its operators, and a function names the types in its body.

use std::any::TypeId;

use crate::intrinsic::Intrinsic;
use crate::primitive::Prim;
use crate::syntax::{Function, Operator};

/// A struct or an enum: what is known of it without knowing the types of its fields.
#[derive(Debug)]
pub struct Adt {
    /// The name without a path or generic arguments.
    pub name: &'static str,
    /// A struct has one variant and no tag.
    pub is_enum: bool,
    /// In the order of declaration.
    pub variants: &'static [Variant],
    /// The operators that are derived, and so follow from the fields.
    pub derived: &'static [Operator],
    /// What else is known of its traits, for code that is generic over this type.
    pub impls: Impls,
}

/// What rustc has answered about the traits of an [`Adt`].
#[derive(Clone, Copy, Debug)]
pub struct Impls {
    /// The operators that are written by hand and have device code.
    pub overloads: fn() -> Vec<Overload>,
    /// The name of this instantiation, as `type_name` gives it.
    pub type_name: fn() -> &'static str,
    /// Whether a user declared the type. Rust's orphan rule allows an `impl` that this library does
    /// not know only where an operand is such a type, or a reference to one.
    pub is_users: bool,
    /// Whether the derived `Clone` is a plain copy, which runs no field's `clone`.
    pub clones_by_copy: bool,
    /// The variant that the derived `Default` of an enum gives.
    pub default_variant: Option<usize>,
    /// The type of an enum's discriminant.
    pub repr: Prim,
    /// Whether it prints as its one field does.
    pub is_transparent: bool,
    /// Whether its one field is an integer that is never zero.
    pub is_non_zero: bool,
    /// Whether it implements `Clone`, with or without device code.
    pub has_clone: bool,
    /// Whether it implements `Drop`.
    pub has_drop: bool,
    /// Whether a shared reference to it implements `IntoIterator`.
    pub iterates_by_reference: bool,
    /// Whether it implements `Ord`, with or without device code.
    pub has_ord: bool,
    /// The same, where its type parameters are integers.
    pub has_ord_for_integers: bool,
}

impl Impls {
    /// Those of a type that has only derived traits.
    pub const NONE: Self = Self {
        overloads: Vec::new,
        type_name: || "",
        is_users: false,
        clones_by_copy: false,
        default_variant: None,
        repr: Prim::Isize,
        is_transparent: false,
        is_non_zero: false,
        has_clone: false,
        has_drop: false,
        iterates_by_reference: false,
        has_ord: false,
        has_ord_for_integers: false,
    };
}

/// One variant of an [`Adt`].
#[derive(Debug)]
pub struct Variant {
    /// As declared.
    pub name: &'static str,
    /// Names, or positions written out.
    pub fields: &'static [&'static str],
    /// What a cast to an integer gives. Derived comparisons order variants by it.
    pub discriminant: i128,
}

/// An implementation of an operator for one pair of operand types.
#[derive(Clone, Copy, Debug)]
pub struct Overload {
    /// Which [`Operator`], as a number, since const generics cannot be enums.
    pub operator: u8,
    /// The left and right operand types.
    pub operands: [OperandType; 2],
    /// The implementation.
    pub callee: Callee,
}

/// The type of an operand, references included.
#[derive(Clone, Copy, Debug)]
pub struct OperandType {
    /// The identity, lifetimes aside.
    pub id: TypeId,
    /// As `type_name` gives it.
    pub name: &'static str,
}

/// A use of an operator for which rustc could name no device code.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// The left and right operand types.
    pub types: [OperandType; 2],
    /// For a comparison, whether its trait holds for these very types, so that Rust coerces neither.
    /// For `+=` and the like, whether both are primitives even before generic arguments are filled in.
    pub is_direct: bool,
}

/// An [`Adt`] with the identity of one instantiation of it.
#[derive(Clone, Copy, Debug)]
pub struct Nominal {
    /// The declaration.
    pub adt: &'static Adt,
    /// Unknown for values that the compiler makes itself.
    pub id: Option<TypeId>,
}

/// A type that can be stored in device memory. Types live as long as the process.
pub type Type = &'static Layout;

/// The shape of a [`Type`] in memory.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The parts.
    pub kind: Kind,
    /// A multiple of `align`.
    pub size: u32,
    /// The size of the largest scalar inside, up to 8.
    pub align: u32,
    /// Whether an enum is anywhere inside. The rest is "plain data".
    pub tagged: bool,
    /// Whether a `usize` or `isize` is anywhere inside.
    pub has_size: bool,
    /// Whether the host has the same layout, with no padding and no invalid bit pattern.
    pub pod: bool,
}

/// The parts of a [`Layout`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A primitive.
    Scalar(Prim),
    /// An element type and a length.
    Array(Type, usize),
    /// A struct, or a tuple if it has no name.
    Record(Option<Nominal>, Vec<Field>),
    /// The variant's index comes first, in `tag` bytes. The payloads overlap.
    Enum {
        /// The declaration.
        nominal: Nominal,
        /// The size of the tag: 1, 2 or 4.
        tag: u32,
        /// The fields of each variant.
        variants: Vec<Vec<Field>>,
    },
}

/// A field of a struct, tuple or variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// In bytes from the start of the whole value.
    pub offset: u32,
    /// The field's type.
    pub ty: Type,
}

/// A function with its generic arguments filled in.
pub struct Instance {
    /// The syntax.
    pub function: &'static Function,
    /// The types.
    pub sites: Vec<Site>,
}

/// Something that can be called.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// Rust code. The pointer identifies the instantiation.
    Function(fn() -> Instance),
    /// An operation that the compiler knows, with the type arguments that it needs.
    Intrinsic(Intrinsic, fn() -> Vec<Site>),
}

impl Callee {
    /// What tells it from others.
    pub fn address(self) -> usize {
        match self {
            Self::Function(function) => function as usize,
            Self::Intrinsic(_, sites) => sites as usize,
        }
    }
}

/// A function as rustc resolved its path. A twin is found by name, so it may be another function's.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// The identity of the path's type. No two functions have the same.
    pub id: TypeId,
    /// For messages.
    pub name: &'static str,
    /// The code of the twin.
    pub callee: Callee,
}

/// One fact from rustc.
#[derive(Clone, Debug)]
pub enum Site {
    /// A type.
    Type(TypeSite),
    /// The function that a call resolves to.
    Callee(Callee),
    /// A method that is called on a type which the caller knows, and so not through a bound.
    /// It comes with the name of the receiver's type, as that is before any borrow or dereference.
    Direct(Callee, &'static str),
    /// This instance is a trait's method, and its type has an inherent one of that name.
    Hidden,
    /// The function that a path names, with the twin that was found for it.
    Item(Item),
    /// The function that this instance is the twin of, as the type of its path.
    Original(TypeId),
    /// This instance is also the twin of any function of `core` that has its name.
    OfCore,
    /// This instance is found only where no other method of its name is.
    Late,
    /// The declared result of this instance, to which Rust may coerce a reference.
    Result(TypeSite),
    /// The user's implementation of an operator.
    Overload(Overload),
    /// The implementations that hold for a type which the function names.
    Overloads(Vec<Overload>),
    /// The types of any other use of an operator.
    Operands(Operands),
    /// The value of a constant or static.
    Constant(Constant),
    /// An array length, a const argument or the index of a variant.
    Number(usize),
    /// rustc has nothing to add: the values decide.
    Unknown,
}

/// A Rust type, described as far as the bounds in scope allow.
#[derive(Clone, Copy, Debug)]
pub struct TypeSite {
    /// The identity, lifetimes aside.
    pub id: TypeId,
    /// As `type_name` gives it.
    pub name: &'static str,
    /// The declaration, for a struct or enum.
    pub nominal: Option<Nominal>,
    /// The layout, for a type that can be stored.
    pub layout: Option<Type>,
    /// Whether dropping it runs code.
    pub needs_drop: bool,
}

/// What the parts of a [`Constant::Parts`] make.
#[derive(Clone, Copy, Debug)]
pub enum Whole {
    /// A tuple.
    Tuple,
    /// An array.
    Array,
    /// A struct, or a variant of an enum.
    Variant(Nominal, usize),
}

/// The value of a path.
#[derive(Clone, Debug)]
pub enum Constant {
    /// Encoded bytes behind this many references.
    Data(Type, Vec<u8>, u8),
    /// The encoded bytes of a `static`, which is never dropped.
    Static(Type, Vec<u8>),
    /// A string.
    Text(String),
    /// A value that has references among its parts.
    Parts(Whole, Vec<Constant>),
    /// A reference to such a value.
    Reference(Box<Constant>),
    /// A variant of a type that has no layout. If it has fields, their values are unknown.
    Variant(Nominal, usize),
    /// A function that gives this type, and the variant that it is the constructor of, if any.
    Constructor(TypeSite, Option<usize>),
    /// A value whose type, named here, a device cannot hold.
    Opaque(&'static str),
    /// No value, for this reason.
    Refused(&'static str),
}
