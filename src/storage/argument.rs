//! What a launch can be given. These types form one tree: an input can hold an operation, which can capture inputs.
#![allow(missing_docs, reason = "only the macros' output names these")]

use std::sync::Arc;

use ka_core::tree::Instance;
use ka_core::types::{Nominal, Type};

use super::{Layout, Region};
use crate::element::encode;
use crate::{Device, DeviceType};

#[derive(Clone)]
pub enum Argument {
    Value {
        ty: Type,
        bytes: Vec<u8>,
        by_ref: bool,
    },
    Specialized {
        ty: Type,
        bytes: Vec<u8>,
    },
    Array {
        name: &'static str,
        input: Input,
        is_nd: bool,
        role: Role,
    },
    Op(Operation),
    /// What `bind!` gives.
    Struct {
        nominal: Nominal,
        fields: Vec<Argument>,
        by_ref: bool,
    },
    /// Stands for what could not be made. A launch refuses it with this message.
    Refused(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Read,
    Constant,
    Written,
}

/// An `op!` and what it has captured.
#[derive(Clone)]
pub struct Operation {
    pub function: fn() -> Instance,
    pub captures: Arc<[Argument]>,
    /// For an operation on an index: one that gives its results for `4 * index` and the next three, with less work.
    pub(crate) in_fours: Option<Arc<Operation>>,
    size: Size,
}

/// Anything that a kernel can read as an array.
#[derive(Clone)]
pub struct Input(pub Arc<Node>, Size);

pub enum Node {
    Region(Region),
    Map(Input, Operation),
    /// The shapes are compared when it is used.
    Zip(Input, Input),
    /// A tuple of arrays, which is an array of tuples. Their shapes are also compared when it is used.
    Columns(Vec<Input>),
    /// The index that a layout gives to each position.
    Indices(Device, Layout),
}

impl From<Region> for Input {
    fn from(region: Region) -> Self {
        Node::Region(region).into()
    }
}

impl From<Node> for Input {
    fn from(node: Node) -> Self {
        let size = match &node {
            Node::Map(inner, operation) => Size::above([inner.1, operation.size]),
            Node::Zip(a, b) => Size::above([a.1, b.1]),
            Node::Columns(columns) => Size::above(columns.iter().map(|column| column.1)),
            Node::Region(_) | Node::Indices(..) => Size::default(),
        };
        match &node {
            Node::Map(inner, _) | Node::Zip(inner, _) if size.is_too_large() => {
                Self::refused(inner.device(), inner.shape(), Size::REFUSAL.into())
            }
            _ => Self(Arc::new(node), size),
        }
    }
}

impl Input {
    /// Stands for a lazy expression that could not be made. Using it gives the error.
    pub fn refused(device: &Device, shape: &[usize], why: String) -> Self {
        Node::Map(Node::Indices(device.clone(), Layout::dense(shape)).into(), Operation::refused(why)).into()
    }

    /// Whether computing it reads an allocation that this array or view lies in.
    pub fn reads(&self, array: &Self) -> bool {
        match (&*self.0, &*array.0) {
            (_, Node::Columns(columns)) => columns.iter().any(|column| self.reads(column)),
            (Node::Columns(columns), _) => columns.iter().any(|column| column.reads(array)),
            (Node::Map(inner, operation), _) => inner.reads(array) || operation.reads(array),
            (Node::Zip(a, b), _) => a.reads(array) || b.reads(array),
            (Node::Region(own), Node::Region(other)) => Arc::ptr_eq(&own.storage, &other.storage),
            _ => false,
        }
    }
}

impl Operation {
    pub fn new(function: fn() -> Instance, captures: Vec<Argument>) -> Self {
        // Each level of captures takes several times the stack of a `map`.
        let size = Size::above(captures.iter().map(Argument::size));
        let size = Size { depth: size.depth + 8, ..size };
        if size.is_too_large() {
            Self::refused(Size::REFUSAL.into())
        } else {
            Self { function, captures: captures.into(), in_fours: None, size }
        }
    }

    fn refused(why: String) -> Self {
        let function = || unreachable!("binding refuses the capture");
        Self { function, captures: [Argument::Refused(why)].into(), in_fours: None, size: Size::default() }
    }

    /// Whether running it reads the memory of this array or view.
    pub fn reads(&self, array: &Input) -> bool {
        self.captures.iter().any(|capture| capture.reads(array))
    }
}

/// The size of a tree, where a shared part counts each time. All that walks a tree recurses, so none may pass the limits.
#[derive(Clone, Copy, Default)]
struct Size {
    depth: usize,
    nodes: usize,
}

impl Size {
    const MAX_DEPTH: usize = 4096;
    const MAX_NODES: usize = 1 << 20;
    const REFUSAL: &str = "a lazy expression or operator has too many steps; call `collect` on a part of it";

    fn above(parts: impl IntoIterator<Item = Self>) -> Self {
        let add = |sum: Self, part: Self| Self { depth: sum.depth.max(part.depth + 1), nodes: sum.nodes + part.nodes };
        parts.into_iter().fold(Self { depth: 1, nodes: 1 }, add)
    }

    fn is_too_large(self) -> bool {
        self.depth > Self::MAX_DEPTH || self.nodes > Self::MAX_NODES
    }
}

impl Argument {
    pub fn value<T: DeviceType>(value: &T, by_ref: bool) -> Self {
        Self::Value { ty: T::__ty(), bytes: encode(value), by_ref }
    }

    pub fn array(name: &'static str, input: Input, is_nd: bool, role: Role) -> Self {
        Self::Array { name, input, is_nd, role }
    }

    fn size(&self) -> Size {
        match self {
            Self::Array { input, .. } => input.1,
            Self::Op(operation) => operation.size,
            Self::Struct { fields, .. } => Size::above(fields.iter().map(Self::size)),
            Self::Value { .. } | Self::Specialized { .. } | Self::Refused(_) => Size::default(),
        }
    }

    fn reads(&self, array: &Input) -> bool {
        match self {
            Self::Array { input, .. } => input.reads(array),
            Self::Op(operation) => operation.reads(array),
            Self::Struct { fields, .. } => fields.iter().any(|field| field.reads(array)),
            Self::Value { .. } | Self::Specialized { .. } | Self::Refused(_) => false,
        }
    }
}
