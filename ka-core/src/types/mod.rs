//! Rust's types and functions as a device sees them, and the layout of values in its memory.

mod facts;
mod layout;
mod nominal;
mod registry;
mod spelling;

pub use facts::{
    Adt, Callee, Constant, Field, Impls, Instance, Item, Kind, Layout, Nominal, OperandType, Operands, Overload, Site,
    Type, TypeSite, Variant, Whole,
};
pub use layout::HostLayout;
pub use nominal::*;
pub use registry::{Registered, intern, register, registered};
pub(crate) use spelling::{Form, field_position, is_mutable_primitive};

pub use crate::primitive::{Prim, read_bits};
