//! The bodies of `Op::total_order` and `Op::partial_order`. The host cannot ask whether a type has `Ord`, so users get
//! them only as operators, which never run there.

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
