//! What a launch can be given. These types form one tree: an input can hold an operation, which can capture inputs.

use std::sync::Arc;

use ka_core::tree::Instance;
use ka_core::types::Type;

use super::{Layout, Region};
use crate::element::encode;
use crate::{Device, DeviceType};

#[derive(Clone)]
pub enum Argument {
    Value { ty: Type, bytes: Vec<u8>, by_ref: bool },
    Specialized { ty: Type, bytes: Vec<u8> },
    Array { name: &'static str, input: Input, is_nd: bool, role: Role },
    Op(Operation),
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
}

/// Anything that a kernel can read as an array.
#[derive(Clone)]
pub struct Input(pub Arc<Node>);

pub enum Node {
    Region(Region),
    Map(Input, Operation),
    /// The shapes are compared when it is used.
    Zip(Input, Input),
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
        Self(Arc::new(node))
    }
}

impl Argument {
    pub fn value<T: DeviceType>(value: &T, by_ref: bool) -> Self {
        Self::Value { ty: T::__ty(), bytes: encode(value), by_ref }
    }

    pub fn array(name: &'static str, input: Input, is_nd: bool, role: Role) -> Self {
        Self::Array { name, input, is_nd, role }
    }
}
