//! The symbolic values of staging, and the places that hold them.

use std::any::TypeId;
use std::rc::Rc;

use crate::intrinsic::Adapter;
use crate::ir::{Address, Id};
use crate::primitive::Prim;
use crate::signature::{Extent, Strides};
use crate::syntax::{Checks, Code, Local};
use crate::types::{Callee, Instance, Layout, Nominal, Type, TypeSite, Variant, intern};

/// A Rust value whose structure is known, and whose scalars are values of the IR.
#[derive(Clone)]
pub enum Value {
    /// An uninitialised variable, or the payload of a variant that the value cannot be.
    Unset,
    /// Integers under 32 bits are kept sign- or zero-extended.
    Scalar(Prim, Id),
    Aggregate(Head, Rc<[Value]>),
    Ref(Rc<Place>),
    /// A string. One that depends on a run-time condition can be passed on, but not read.
    Text(Option<Rc<str>>),
}

/// What the parts of an aggregate are.
#[derive(Clone)]
pub enum Head {
    Tuple,
    Array,
    /// The limbs of an integer that is wider than the device's, the lowest first.
    Wide(Prim),
    Struct(Nominal),
    /// The tag, then a tuple or [`Value::Unset`] for each variant.
    Enum(Nominal, Option<Type>),
    /// What it holds of each variable that it uses.
    Closure(Rc<Closure>),
    /// In what a closure holds, this stands for the place that its first part refers to.
    Borrowed,
    /// As a temporary, this stands for a tuple whose fields are the places that its parts refer to.
    Scattered,
    /// As what a slice is a part of, this has a function that gives a reference to each element.
    Computed,
    /// The arguments that go before the caller's: an `op!`'s tuple of captures.
    Function(Callee),
    /// The name of a tuple struct or variant, used as a function. It has no parts.
    Constructor {
        ty: TypeSite,
        variant: usize,
    },
    /// What an invocation holds of a matrix tile of this shape. It has no layout, so it stays in registers. A part that
    /// is in a matrix unit passes for a `u32`.
    Tile([u64; 3]),
    /// The fields that the adapter lists.
    Iterator(Adapter),
}

/// Identifies a function with its generic arguments filled in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstanceId(usize);

/// The code of a closure, and the function that it is written in.
pub struct Closure {
    pub code: &'static Code,
    pub captures: &'static [Local],
    /// Whether it owns all that it captures.
    pub by_move: bool,
    /// Whether a call changes what it captures, so that it is no `Fn`.
    pub is_mutating: bool,
    /// The assignments that the code around it can make to the variables that it uses.
    pub watches: Vec<Watch>,
    pub instance: Rc<Instance>,
    pub function: InstanceId,
    pub checks: Checks,
}

/// Counts how often a captured variable, or a chain of its fields, has been given a new value.
#[derive(Clone)]
pub struct Watch {
    pub local: Local,
    pub fields: Vec<&'static str>,
    /// Whether it counts declarations, and not assignments. The variable then dies before the count does.
    pub of_declaration: bool,
    pub count: Place,
}

/// Something that a reference can point to.
#[derive(Clone)]
pub enum Place {
    /// A value that never changes.
    Temp(Value),
    /// A part of a mutable variable.
    Cell(CellRef, Vec<Step>),
    Memory(Address, Type),
    /// Consecutive elements of a sequence.
    Slice {
        sequence: Sequence,
        start: Id,
        len: Id,
    },
    NdSlice(Rc<NdSlice>),
    /// One of several objects, where a reference can point into any of them.
    Either(Vec<Choice>),
}

/// A mutable variable, by its position among those in scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CellId(pub usize);

/// One cell, as told from all others that have had its position or will have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CellRef {
    pub id: CellId,
    pub serial: u64,
}

/// The way from an aggregate to one of its parts.
#[derive(Clone, Copy)]
pub enum Step {
    Field(usize),
    Index(Id),
}

/// What a [`Place::Either`] is where the guard holds.
#[derive(Clone)]
pub struct Choice {
    pub guard: Id,
    pub place: Place,
}

/// What a slice is a part of.
#[derive(Clone)]
pub enum Sequence {
    Array { place: Rc<Place>, len: usize },
    Argument(Rc<Source>),
}

/// The elements of an argument. It mirrors [`crate::signature::Source`].
pub enum Source {
    Buffer { start: Address, element: Type, len: Id },
    View { inner: Box<Source>, extents: Vec<Extent>, strides: Strides },
    Map { inner: Box<Source>, function: Value },
    Zip(Box<Source>, Box<Source>),
    Columns(Vec<Source>),
    Indices,
}

/// An argument that is indexed by positions.
pub struct NdSlice {
    pub source: Source,
    pub shape: Vec<Id>,
    pub strides: Strides,
}

impl InstanceId {
    pub fn of(function: fn() -> Instance) -> Self {
        Self(function as usize)
    }
}

impl Value {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Self {
        Self::Aggregate(Head::Tuple, parts.into_iter().collect())
    }

    pub fn array(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Aggregate(Head::Array, items.into_iter().collect())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(Some(text.into()))
    }

    /// Whether this is a string that cannot be read, or has one among its parts.
    pub fn holds_unknown_text(&self) -> bool {
        match self {
            Self::Ref(target) => matches!(&**target, Place::Temp(value) if value.holds_unknown_text()),
            _ => matches!(self, Self::Text(None)) || self.parts().iter().any(Self::holds_unknown_text),
        }
    }

    pub fn bool(id: Id) -> Self {
        Self::Scalar(Prim::Bool, id)
    }

    pub fn size(id: Id) -> Self {
        Self::Scalar(Prim::Usize, id)
    }

    pub fn parts(&self) -> &[Value] {
        if let Self::Aggregate(_, parts) = self { parts } else { &[] }
    }

    /// A part that does not exist is unset.
    pub fn part(&self, index: usize) -> Value {
        self.parts().get(index).cloned().unwrap_or(Self::Unset)
    }

    /// The index of an enum's variant.
    pub fn tag(&self) -> Value {
        self.part(0)
    }

    /// The fields of one variant of an enum, as a tuple.
    pub fn payload(&self, variant: usize) -> Value {
        self.part(variant + 1)
    }

    /// The fields of each variant of an enum.
    pub fn payloads(&self) -> &[Value] {
        self.parts().get(1..).unwrap_or_default()
    }

    /// The place that a reference points to. Any other value stands for itself.
    pub fn into_target(self) -> Place {
        match self {
            Self::Ref(target) => Rc::unwrap_or_clone(target),
            other => Place::Temp(other),
        }
    }

    /// Whether this is `[]`, which nothing can change.
    pub fn is_empty_array(&self) -> bool {
        matches!(self, Self::Aggregate(Head::Array, items) if items.is_empty())
    }

    /// Whether this is a reference, or has one among its parts.
    pub fn holds_reference(&self) -> bool {
        match self {
            // The elements of an array differ only in which variants they have.
            Self::Aggregate(Head::Array, items) if matches!(items.first(), Some(Self::Scalar(..))) => false,
            _ => matches!(self, Self::Ref(_)) || self.parts().iter().any(Self::holds_reference),
        }
    }

    /// Whether a field of this, at any depth, is a [`Head::Borrowed`].
    pub fn has_borrowed_part(&self) -> bool {
        match self {
            Self::Aggregate(Head::Borrowed | Head::Scattered, _) => true,
            Self::Aggregate(Head::Tuple | Head::Struct(_) | Head::Enum(..), parts) => {
                parts.iter().any(Self::has_borrowed_part)
            }
            _ => false,
        }
    }

    pub fn nominal(&self) -> Option<Nominal> {
        match self {
            Self::Aggregate(Head::Struct(nominal) | Head::Enum(nominal, _), _) => Some(*nominal),
            _ => None,
        }
    }

    /// The type of a primitive.
    pub fn prim(&self) -> Option<Prim> {
        if let Self::Scalar(prim, _) | Self::Aggregate(Head::Wide(prim), _) = self { Some(*prim) } else { None }
    }

    pub fn type_id(&self) -> Option<TypeId> {
        self.prim().map(Prim::id).or_else(|| self.nominal()?.id)
    }

    /// A quick test that may miss equal values.
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unset, Self::Unset) => true,
            (Self::Scalar(_, a), Self::Scalar(_, b)) => a == b,
            (Self::Aggregate(_, a), Self::Aggregate(_, b)) => Rc::ptr_eq(a, b),
            (Self::Ref(a), Self::Ref(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The length of the longest array inside.
    pub fn longest_array(&self) -> usize {
        match self {
            Self::Aggregate(Head::Array, items) => items.len().max(items.first().map_or(0, Self::longest_array)),
            other => other.parts().iter().map(Self::longest_array).max().unwrap_or(0),
        }
    }

    /// A layout that holds this value and any other of its type, if it is plain enough to have one.
    pub fn layout(&self) -> Option<Type> {
        let record = |nominal| {
            Some(Layout::record(nominal, &self.parts().iter().map(Self::layout).collect::<Option<Vec<_>>>()?, None))
        };
        Some(intern(match self {
            Self::Scalar(prim, _) | Self::Aggregate(Head::Wide(prim), _) => Layout::scalar(*prim),
            Self::Aggregate(Head::Tuple, _) => record(None)?,
            Self::Aggregate(Head::Struct(nominal), _) => record(Some(*nominal))?,
            Self::Aggregate(Head::Array, items) => Layout::array(items.iter().find_map(Self::layout)?, items.len()),
            Self::Aggregate(Head::Enum(_, Some(layout)), _) => return Some(layout),
            Self::Aggregate(Head::Enum(nominal, None), _) => {
                let fields = |(payload, variant): (&Self, &Variant)| {
                    (0..variant.fields.len()).map(|i| payload.part(i).layout()).collect()
                };
                let payloads: Vec<Vec<Type>> =
                    self.payloads().iter().zip(nominal.adt.variants).map(fields).collect::<Option<_>>()?;
                Layout::tagged(*nominal, &payloads.iter().map(Vec::as_slice).collect::<Vec<_>>())
            }
            _ => return None,
        }))
    }
}

impl Place {
    /// The place of a value that a closure holds, or the place that the value stands for.
    pub fn of_capture(value: Value) -> Self {
        match value {
            Value::Aggregate(Head::Borrowed, _) => value.part(0).into_target(),
            other => Self::Temp(other),
        }
    }

    /// Whether this is a variable or memory, and not a slice.
    pub fn can_change(&self) -> bool {
        match self {
            Self::Either(choices) => choices.iter().any(|choice| choice.place.can_change()),
            _ => matches!(self, Self::Cell(..) | Self::Memory(..)),
        }
    }

    pub fn borrow(self) -> Value {
        Value::Ref(Rc::new(self))
    }
}
