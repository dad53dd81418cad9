//! The integer types of index arrays and ranges.

use std::fmt::Display;

use ka_core::ensure;

use super::operand::mapped;
use crate::element::Data;
pub use crate::lang::index_type::IndexType;
pub(super) use crate::lang::index_type::{to_index, to_usize};
use crate::lang::number::Int;
use crate::storage::Input;
use crate::{Result, op};

/// A primitive integer.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer: Int + TryInto<i128> {}

impl<T: Int + TryInto<i128>> Integer for T {}

/// Stored `usize`s that are at most `bound`. Loading one makes a kernel compute with 64 bits, so where that is not needed
/// this loads only their low words.
pub fn narrowed(sizes: &Input, bound: usize) -> Input {
    if u32::try_from(bound).is_err() {
        return sizes.clone();
    }
    let words = sizes.region().reinterpret(<[u32; 2]>::__ty(), sizes.len()).into();
    mapped(&words, op!(|[low, _]: [u32; 2]| low as usize))
}

/// `wide_form` names the method to call instead.
pub fn index_fits<I: IndexType>(len: usize, wide_form: impl Display) -> Result<()> {
    ensure!(
        I::BITS == 64 || u32::try_from(len).is_ok(),
        InvalidArgument,
        "the indices of {len} elements do not fit `u32`; use {wide_form}"
    );
    Ok(())
}
