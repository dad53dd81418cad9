//! Comparisons for any type. The host cannot ask whether a type has `Ord`, so users get [`total_order`] and
//! [`partial_order`] only as operators, which never run there.

use std::cmp::Ordering;

use ka_macros::library;

use super::intrinsics as op;

#[library]
pub(crate) fn total_order<T>(a: T, b: T) -> Ordering {
    op::total_cmp(&a, &b)
}

#[library]
pub(crate) fn partial_order<T>(a: T, b: T) -> Option<Ordering> {
    op::extrema_cmp(&a, &b)
}

/// What every `clamp` does after its own assertion.
#[library]
pub(super) fn clamped<T: PartialOrd>(value: T, min: T, max: T) -> T {
    if value < min {
        min
    } else if value > max {
        max
    } else {
        value
    }
}
