//! The orders that a type has of its own, as operators.

use std::cmp::Ordering;

use crate::lang::order::{partial_order, total_order};
use crate::{DeviceType, Op, op};

/// A type with an order of its own, for sorting, searching and extrema: any [`DeviceType`] that is
/// `PartialOrd`.
///
/// The order is that of `Ord` where the type has it. Floats sort by `total_cmp`, also inside a tuple,
/// an `Option` or a type that derives `PartialOrd`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order on a device",
    note = "derive `PartialOrd` or `Ord` below its `#[device]`, or use a `_by` or `_by_key` method"
)]
pub trait SortKey: DeviceType + PartialOrd {}

#[diagnostic::do_not_recommend]
impl<T: DeviceType + PartialOrd> SortKey for T {}

impl<T: SortKey> Op<'static, (T, T), Ordering> {
    /// The comparator that `sort` and the searches use, which [`SortKey`] describes. It lets generic code order
    /// floats too.
    ///
    /// ```
    /// use ka::{Op, prelude::*};
    ///
    /// let pairs = Array::from_slice(&Device::new()?, &[(-0.0f32, 0.0f32), (f32::NAN, 1.0)])?;
    /// let order = Op::<(f32, f32), _>::total_order();
    /// assert_eq!(pairs.map(op!(|(a, b)| (order)(a, b).is_lt())).to_vec()?, [true, false]);
    /// # Ok::<(), ka::Error>(())
    /// ```
    pub fn total_order() -> Self {
        op!(|a: T, b: T| total_order(a, b))
    }
}

impl<T: SortKey> Op<'static, (T, T), Option<Ordering>> {
    /// The comparator that `min` and `max` use. It is `cmp` where the type has `Ord`, as in
    /// [`Iterator::max`], and otherwise `partial_cmp`.
    ///
    /// ```
    /// use ka::{Op, prelude::*};
    /// use std::cmp::Ordering::Equal;
    ///
    /// let pairs = Array::from_slice(&Device::new()?, &[(-0.0f32, 0.0f32), (f32::NAN, 1.0)])?;
    /// let order = Op::<(f32, f32), _>::partial_order();
    /// assert_eq!(pairs.map(op!(|(a, b)| (order)(a, b))).to_vec()?, [Some(Equal), None]);
    /// # Ok::<(), ka::Error>(())
    /// ```
    pub fn partial_order() -> Self {
        op!(|a: T, b: T| partial_order(a, b))
    }
}
