//! Reductions. Each rank reduces its piece, and then all of them reduce those totals in the order of the ranks.

use std::iter::Product;
use std::ops::{Add, Mul};

use ka::{DeviceType, Lazy, Op, Readable, Result, SortKey};

use crate::distributed::{Distributed, lazy};

impl<T: DeviceType, const N: usize, A: Readable<T, N>> Distributed<T, N, A> {
    /// `own` reduces a piece, and `whole` the totals of those that have any element.
    fn in_two_steps<R>(
        &self,
        what: &str,
        own: impl FnOnce(&Lazy<'_, T, 1>) -> Result<Option<T>>,
        whole: impl FnOnce(&Lazy<'_, T, 1>) -> Result<R>,
    ) -> Result<R> {
        self.call(what, |call| {
            let piece = self.flat_piece()?;
            if self.is_alone() {
                return whole(&piece);
            }
            let totals = call.gather_some(own(&piece)?.filter(|_| !piece.is_empty()))?;
            whole(&lazy(&self.upload(&totals)?))
        })
    }

    /// The sum of all elements, on every rank. Floats give the same bits as long as the pieces and the devices stay the same.
    pub fn sum(&self) -> Result<T>
    where
        T: Add<Output = T> + Default,
    {
        self.in_two_steps("`sum`", |piece| piece.sum().map(Some), |all| all.sum())
    }

    /// Their product.
    pub fn product(&self) -> Result<T>
    where
        T: Mul<Output = T> + Product,
    {
        self.in_two_steps("`product`", |piece| piece.product().map(Some), |all| all.product())
    }

    /// Combines all elements in their order, with an operator that need only be associative.
    pub fn reduce(&self, op: Op<'_, (T, T), T>) -> Result<Option<T>> {
        self.in_two_steps("`reduce`", |piece| piece.reduce(op.clone()), |all| all.reduce(op.clone()))
    }

    /// The same with `init` on the left, once.
    pub fn reduce_from(&self, init: T, op: Op<'_, (T, T), T>) -> Result<T> {
        self.in_two_steps("`reduce_from`", |piece| piece.reduce(op.clone()), |all| all.reduce_from(init, op.clone()))
    }

    /// The least element, passing over NaN.
    pub fn min(&self) -> Result<Option<T>>
    where
        T: SortKey,
    {
        self.in_two_steps("`min`", |piece| piece.min(), |all| all.min())
    }

    /// The greatest likewise.
    pub fn max(&self) -> Result<Option<T>>
    where
        T: SortKey,
    {
        self.in_two_steps("`max`", |piece| piece.max(), |all| all.max())
    }

    /// The row-major index of the first least element, in the whole array.
    pub fn argmin(&self) -> Result<Option<usize>>
    where
        T: SortKey,
    {
        self.position("`argmin`", |elements| elements.argmin())
    }

    /// That of the first greatest.
    pub fn argmax(&self) -> Result<Option<usize>>
    where
        T: SortKey,
    {
        self.position("`argmax`", |elements| elements.argmax())
    }

    fn position(&self, what: &str, find: impl Fn(&Lazy<'_, T, 1>) -> Result<Option<usize>>) -> Result<Option<usize>> {
        self.call(what, |call| {
            let piece = self.flat_piece()?;
            let found = find(&piece)?;
            if self.is_alone() {
                return Ok(found);
            }
            let start = self.split.held(call.group.rank).start;
            let own = found.map(|index| piece.get(index).map(|value| (start + index, value))).transpose()?;
            let (indices, values): (Vec<_>, Vec<_>) = call.gather_some(own)?.into_iter().unzip();
            Ok(find(&lazy(&self.upload(&values)?))?.map(|winner| indices[winner]))
        })
    }

    /// How many elements pass a test.
    pub fn count(&self, test: Op<'_, (T,), bool>) -> Result<usize> {
        self.call("`count`", |call| Ok(call.round("count", Ok(self.piece().count(test)?))?.iter().sum()))
    }

    /// Whether any does.
    pub fn any(&self, test: Op<'_, (T,), bool>) -> Result<bool> {
        self.call("`any`", |call| Ok(call.round("vote", Ok(self.piece().any(test)?.into()))?.contains(&1)))
    }

    /// Whether all do.
    pub fn all(&self, test: Op<'_, (T,), bool>) -> Result<bool> {
        self.call("`all`", |call| Ok(!call.round("vote", Ok(self.piece().all(test)?.into()))?.contains(&0)))
    }
}
