//! How launches take the types that are `Readable` or `Writable`. Those traits have the algorithms, so they come later.

use crate::storage::Input;

/// Every `Readable`.
pub trait Reads<T, const N: usize> {
    fn input(&self) -> Input;
}

/// Every `Writable`.
pub trait Writes<T, const N: usize> {
    fn output(&self) -> Input;
}
