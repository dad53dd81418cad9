//! Scans. Each rank reduces its piece, and then scans it from the total of the ranks before it.

use std::ops::{Add, Mul};

use ka::__private::companion::{add, multiply};
use ka::{DeviceType, Op, Readable, Result, ScanOptions};

use crate::distributed::{Distributed, lazy};

impl<T: DeviceType, const N: usize, A: Readable<T, N>> Distributed<T, N, A> {
    /// The running sums, with the same pieces.
    pub fn cumsum(&self) -> Result<Distributed<T, N>>
    where
        T: Add<Output = T>,
    {
        self.scanned("`cumsum`", add(), None)
    }

    /// The running products.
    pub fn cumprod(&self) -> Result<Distributed<T, N>>
    where
        T: Mul<Output = T>,
    {
        self.scanned("`cumprod`", multiply(), None)
    }

    /// For each element, the combination of all up to it.
    pub fn scan(&self, op: Op<'_, (T, T), T>) -> Result<Distributed<T, N>> {
        self.scanned("`scan`", op, None)
    }

    /// For each element, the combination of `init` and all before it.
    pub fn exclusive_scan(&self, init: T, op: Op<'_, (T, T), T>) -> Result<Distributed<T, N>> {
        self.scanned("`exclusive_scan`", op, Some(init))
    }

    /// It is exclusive if it has an `init`.
    fn scanned(&self, what: &str, op: Op<'_, (T, T), T>, init: Option<T>) -> Result<Distributed<T, N>> {
        self.call(what, |call| {
            let piece = self.piece();
            let rank = call.group.rank;
            // No rank needs the last piece's total, which an exclusive scan must not compute.
            let is_needed = self.split.held(rank).end < self.len();
            let total = if is_needed { piece.reduce(op.clone())? } else { None };
            let earlier: Vec<T> = init.into_iter().chain(call.gather(total.as_slice())?[..rank].concat()).collect();
            let before = match earlier[..] {
                [] => None,
                [only] => Some(only),
                _ => lazy(&self.upload(&earlier)?).reduce(op.clone())?,
            };
            let options = match before {
                Some(before) if init.is_some() => ScanOptions::new().exclusive(before),
                Some(before) => ScanOptions::new().inclusive(before),
                None => ScanOptions::new(),
            };
            Ok(Distributed::from_parts(piece.scan_with(op, options)?, self.split.renewed(call)))
        })
    }
}
