//! The types that shared memory can hold.

use ka_core::types::Type;

use crate::DeviceType;

/// What shared memory can hold: any [`DeviceType`], an atomic, or arrays of atomics up to two deep.
/// Other crates cannot implement it.
#[diagnostic::on_unimplemented(message = "shared memory cannot hold `{Self}`", note = "use a device type or an atomic")]
pub trait SharedType: 'static {
    #[doc(hidden)]
    fn __shared_type() -> Type;
}

impl<T: DeviceType> SharedType for T {
    fn __shared_type() -> Type {
        T::__ty()
    }
}
