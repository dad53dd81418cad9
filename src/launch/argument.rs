//! A launch's arguments, without their Rust types.

use std::sync::Arc;

use ka_core::tree::Instance;
use ka_core::types::Type;

use crate::DeviceType;
use crate::array::Input;
use crate::support::data::encode;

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

impl Argument {
    pub fn value<T: DeviceType>(value: &T, by_ref: bool) -> Self {
        Self::Value { ty: T::__ty(), bytes: encode(value), by_ref }
    }

    pub fn array(name: &'static str, input: Input, is_nd: bool, role: Role) -> Self {
        Self::Array { name, input, is_nd, role }
    }
}
