//! The operators of sums, products, ranges and counts. They wrap for integers, also in a build with overflow checks.

use std::any::TypeId;
use std::ops::{Add, Mul};

use super::Integer;
use super::operand::Combine;
use crate::storage::Operation;
use crate::{DeviceType, Op, op};

/// Returns the operation of `$op` if `$id` is an integer type, which `$op` knows as `$int`. No trait of `core` has the
/// wrapping methods, so each type gets an operator of its own.
macro_rules! for_integer {
    ($id:expr, $int:ident => $op:expr) => {
        for_integer!($id, $int => $op, u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize)
    };
    ($id:expr, $int:ident => $op:expr, $($ty:ty)*) => {{
        $(if $id == TypeId::of::<$ty>() {
            type $int = $ty;
            return Some($op.operation);
        })*
        None
    }};
}

fn wrapping_add(ty: TypeId) -> Option<Operation> {
    for_integer!(ty, Int => op!(|a: Int, b: Int| a.wrapping_add(b)))
}

fn wrapping_mul(ty: TypeId) -> Option<Operation> {
    for_integer!(ty, Int => op!(|a: Int, b: Int| a.wrapping_mul(b)))
}

fn wrapping_offset(ty: TypeId, start: i128) -> Option<Operation> {
    for_integer!(ty, Int => {
        let start = start as Int;
        op!(|index: usize| start.wrapping_add(index as Int))
    })
}

#[allow(
    clippy::useless_conversion,
    clippy::unnecessary_fallible_conversions,
    reason = "it is written for every integer"
)]
fn bounded(ty: TypeId, bound: u32) -> Option<Operation> {
    for_integer!(ty, Int => op!(|value: Int| u32::try_from(value).unwrap_or(bound).min(bound)))
}

/// `+`, which wraps for integers.
pub fn add<T: DeviceType + Add<Output = T>>() -> Combine<'static, T> {
    wrapping_add(TypeId::of::<T>()).map_or_else(|| op!(|a: T, b: T| a + b), Op::new)
}

/// `*`, which wraps for integers.
pub fn multiply<T: DeviceType + Mul<Output = T>>() -> Combine<'static, T> {
    wrapping_mul(TypeId::of::<T>()).map_or_else(|| op!(|a: T, b: T| a * b), Op::new)
}

/// Gives the integer that is so many after `start`.
pub fn count_from<T: Integer>(start: i128) -> Op<'static, (usize,), T> {
    Op::new(wrapping_offset(TypeId::of::<T>(), start).expect("an `Integer` is a primitive"))
}

/// Gives an integer as a `u32`, or `bound` if it is negative or greater.
pub fn bounded_by<T: Integer>(bound: u32) -> Op<'static, (T,), u32> {
    Op::new(bounded(TypeId::of::<T>(), bound).expect("an `Integer` is a primitive"))
}
