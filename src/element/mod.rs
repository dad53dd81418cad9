//! The types that a device can hold, and how their values are laid out and encoded for it.

mod bytes;
mod core_types;
mod data;

pub(crate) use bytes::{
    copy_initialized, decode_into, decode_over, encode, encode_all, encode_into, has_floats, host_vec, word_count,
};
pub(crate) use core_types::register_primitives;
pub use data::{Data, Described, DeviceType, UserType, nominal, record, type_of};
