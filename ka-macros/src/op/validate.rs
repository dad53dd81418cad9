//! Checks how a closure uses what it captures.

use super::parse::Form;
use crate::lower::{Access, Capture};

/// An `op!` runs any number of times and in any order, so only the loops may write.
pub fn captures(form: Form, captures: &[Capture]) -> syn::Result<()> {
    match captures.iter().find(|capture| capture.access != Access::Read) {
        Some(written) if form == Form::Op => Err(syn::Error::new_spanned(
            &written.place,
            "an `op!` can only read what it captures; to write to an array, use `foreachindex!` or a `#[kernel]`",
        )),
        _ => Ok(()),
    }
}
