//! The symbolic values of staging, and the places that hold them.

use std::any::TypeId;
use std::rc::Rc;

use super::arguments::{NdSlice, Source};
use super::iterator::Adapter;
use crate::ir::{Address, Id};
use crate::tree::{Callee, Checks, Code, Instance, Local, TypeSite};
use crate::types::{Layout, Nominal, Prim, Type, intern};

#[derive(Clone)]
pub enum Value {
    /// An uninitialised variable, or the payload of a variant that the value cannot be.
    Unset,
    /// Integers under 32 bits are kept sign- or zero-extended.
    Scalar(Prim, Id),
    Aggregate(Head, Rc<[Value]>),
    Ref(Rc<Place>),
    Text(Rc<str>),
}

/// What the parts of an aggregate are.
#[derive(Clone)]
pub enum Head {
    Tuple,
    Array,
    Struct(Nominal),
    /// The tag, then a tuple or [`Value::Unset`] for each variant.
    Enum(Nominal, Option<Type>),
    /// The captures.
    Closure(Rc<Closure>),
    /// The arguments that go before the caller's: an `op!`'s tuple of captures.
    Function(Callee),
    Constructor(TypeSite, usize),
    Iterator(Adapter),
}

pub struct Closure {
    pub code: &'static Code,
    pub captures: &'static [Local],
    /// Whether the captures are values. Otherwise they are references.
    pub by_move: bool,
    pub instance: Rc<Instance>,
    pub identity: usize,
    pub checks: Checks,
}

#[derive(Clone)]
pub enum Place {
    /// A value that never changes.
    Temp(Value),
    /// A part of a mutable variable.
    Cell(usize, Vec<Step>),
    Memory(Address, Type),
    /// A start and a length within a sequence.
    Slice(Sequence, Id, Id),
    NdSlice(Rc<NdSlice>),
    /// The place whose boolean is true, where a reference can point into several objects.
    Either(Vec<(Id, Place)>),
}

#[derive(Clone, Copy)]
pub enum Step {
    Field(usize),
    Index(Id),
}

#[derive(Clone)]
pub enum Sequence {
    /// A place that holds an array, and its length.
    Array(Rc<Place>, usize),
    Argument(Rc<Source>),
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

    pub fn bool(id: Id) -> Self {
        Self::Scalar(Prim::Bool, id)
    }

    pub fn size(id: Id) -> Self {
        Self::Scalar(Prim::Usize, id)
    }

    pub fn parts(&self) -> &[Value] {
        if let Self::Aggregate(_, parts) = self { parts } else { &[] }
    }

    pub fn part(&self, index: usize) -> Value {
        self.parts().get(index).cloned().unwrap_or(Self::Unset)
    }

    pub fn nominal(&self) -> Option<Nominal> {
        match self {
            Self::Aggregate(Head::Struct(nominal) | Head::Enum(nominal, _), _) => Some(*nominal),
            _ => None,
        }
    }

    pub fn type_id(&self) -> Option<TypeId> {
        if let Self::Scalar(prim, _) = self { Some(prim.id()) } else { self.nominal()?.id }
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
            Self::Scalar(prim, _) => Layout::scalar(*prim),
            Self::Aggregate(Head::Tuple, _) => record(None)?,
            Self::Aggregate(Head::Struct(nominal), _) => record(Some(*nominal))?,
            Self::Aggregate(Head::Array, items) => Layout::array(items.iter().find_map(Self::layout)?, items.len()),
            Self::Aggregate(Head::Enum(_, Some(layout)), _) => return Some(layout),
            Self::Aggregate(Head::Enum(nominal, None), parts) => {
                let fields = |(payload, variant): (&Self, &crate::types::Variant)| {
                    (0..variant.fields.len()).map(|i| payload.part(i).layout()).collect()
                };
                let payloads: Vec<Vec<Type>> =
                    parts[1..].iter().zip(nominal.adt.variants).map(fields).collect::<Option<_>>()?;
                Layout::tagged(*nominal, &payloads.iter().map(Vec::as_slice).collect::<Vec<_>>())
            }
            _ => return None,
        }))
    }
}

impl Place {
    pub fn borrow(self) -> Value {
        Value::Ref(Rc::new(self))
    }
}
