//! Closures for a device.

use std::fmt;
use std::marker::PhantomData;

use crate::storage::Operation;

/// A closure for a device, made by [`op!`](crate::op). `Args` is the tuple of its parameter types,
/// and it borrows the arrays that it captures for `'a`.
pub struct Op<'a, Args, R> {
    pub(crate) operation: Operation,
    types: PhantomData<fn(Args) -> R>,
    captures: PhantomData<&'a ()>,
}

impl<Args, R> Op<'_, Args, R> {
    pub(crate) fn new(operation: Operation) -> Self {
        Self { operation, types: PhantomData, captures: PhantomData }
    }

    /// The same for a kernel that hides its elements' types, and so is compiled once for all.
    pub(crate) fn erased<A, B>(&self) -> Op<'static, A, B> {
        Op::new(self.operation.clone())
    }
}

impl<Args, R> Clone for Op<'_, Args, R> {
    fn clone(&self) -> Self {
        Self::new(self.operation.clone())
    }
}

impl<Args, R> fmt::Debug for Op<'_, Args, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Op").finish_non_exhaustive()
    }
}
