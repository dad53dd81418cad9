//! What can be sorted, and how.

use std::cmp::Ordering;
use std::fmt;

use crate::{Op, SortKey};

/// A way to sort, for [`SortOptions::algorithm`]. All are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SortAlgorithm {
    /// A radix sort that reads the keys once for each digit. Its workgroups wait for each other, so
    /// it needs [forward progress](crate::DeviceInfo::has_forward_progress). Under 2³⁰ keys.
    RadixSinglePass,
    /// A radix sort that reads the keys twice for each digit, and runs on any device. Both radix
    /// sorts take integers, floats, `bool` and `char`, in their own order or its reverse.
    RadixMultiPass,
    /// A merge sort, for any keys and any order.
    Merge,
}

/// The choices of [`sort_with`](crate::Array::sort_with), [`sort_pairs_with`](crate::Array::sort_pairs_with)
/// and [`argsort_into`](crate::Array::argsort_into). The default is a flat, ascending sort.
#[non_exhaustive]
#[must_use]
pub struct SortOptions<'a, T> {
    pub(crate) compare: Op<'a, (T, T), Ordering>,
    /// Whether that is the type's own order.
    pub(super) natural: bool,
    pub(super) descending: bool,
    pub(super) axis: Option<usize>,
    pub(super) algorithm: Option<SortAlgorithm>,
}

impl<T: SortKey> SortOptions<'_, T> {
    /// The type's own order.
    pub fn new() -> Self {
        Self { natural: true, ..Self::by(Op::total_order()) }
    }
}

impl<'a, T> SortOptions<'a, T> {
    /// The order of a comparator.
    #[doc(alias = "lt")]
    pub fn by(compare: Op<'a, (T, T), Ordering>) -> Self {
        Self { compare, natural: false, descending: false, axis: None, algorithm: None }
    }

    /// The greatest first. Equal keys still keep their order.
    #[doc(alias("rev", "reverse"))]
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Sorts each line along this axis separately.
    pub fn axis(self, axis: usize) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// Forces an algorithm. One that cannot run is refused, never replaced.
    pub fn algorithm(self, algorithm: SortAlgorithm) -> Self {
        Self { algorithm: Some(algorithm), ..self }
    }
}

impl<T: SortKey> Default for SortOptions<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for SortOptions<'_, T> {
    fn clone(&self) -> Self {
        Self { compare: self.compare.clone(), ..*self }
    }
}

impl<T> fmt::Debug for SortOptions<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { descending, axis, algorithm, .. } = self;
        let mut fields = f.debug_struct("SortOptions");
        fields.field("descending", descending).field("axis", axis).field("algorithm", algorithm).finish_non_exhaustive()
    }
}
