//! Operators on values that may be missing, so that they need no neutral element.

use ka_macros::library;

use crate::DeviceType;

/// Combines the values that there are.
#[library]
pub fn lifted<T: DeviceType>(a: Option<T>, b: Option<T>, combine: &impl Fn(T, T) -> T) -> Option<T> {
    if let (Some(a), Some(b)) = (a, b) { Some(combine(a, b)) } else { a.or(b) }
}

/// Puts `before`, if there is one, on the left of a value.
#[library]
pub fn after<T: DeviceType>(before: Option<T>, value: T, combine: &impl Fn(T, T) -> T) -> T {
    if let Some(before) = before { combine(before, value) } else { value }
}

/// Joins two stretches of segments. Each has whether a segment starts in it, and the total of its last segment.
#[library]
pub fn segmented<T: DeviceType>(a: (bool, T), b: (bool, T), combine: &impl Fn(T, T) -> T) -> (bool, T) {
    (a.0 | b.0, if b.0 { b.1 } else { combine(a.1, b.1) })
}
