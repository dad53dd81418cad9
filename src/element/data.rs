//! The traits of a type that a device can hold.
#![allow(missing_docs, reason = "all but `DeviceType` is macro support")]

use ka_core::types::{self, Adt, Field, HostLayout, Layout, Nominal, Type};

/// A type that arrays can hold and kernels can take: integers, floats, `bool`, `char`,
/// `Ordering`, and tuples, arrays, `Option`s and `Result`s of these.
///
/// For a struct or enum of your own, put [`#[device]`](macro@crate::device) above its
/// `#[derive(Clone, Copy)]`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a device type",
    label = "a device cannot hold this",
    note = "use numbers, `bool`, `char`, tuples, arrays and `Option`, or put `#[device]` above `#[derive(Clone, Copy)]` on your own struct or enum"
)]
pub trait DeviceType: Data + Copy + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Data + Copy + Send + Sync + 'static> DeviceType for T {}

/// The names start with underscores because every `T: DeviceType` has them in scope.
///
/// # Safety
/// A layout may be `pod` only if it is the host's, with no padding and no invalid bit pattern.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a device type",
    label = "a device cannot hold this",
    note = "use numbers, `bool`, `char`, tuples, arrays and `Option`, or put `#[device]` on your own struct or enum"
)]
pub unsafe trait Data: Sized {
    fn __layout() -> Layout;
    /// Writes to the start of `bytes`, which are zero.
    fn __encode(&self, ty: Type, bytes: &mut [u8]);
    /// Gives a valid value for any bytes.
    fn __decode(ty: Type, bytes: &[u8]) -> Self;

    fn __ty() -> Type {
        types::register(typeid::of::<Self>(), Self::__layout, |value, bytes| {
            // SAFETY: the registry's users pass a pointer to a valid value of the registered type.
            unsafe { &*value.cast::<Self>() }.__encode(Self::__ty(), bytes)
        })
    }

    #[inline]
    fn __encode_field(&self, field: Field, bytes: &mut [u8]) {
        self.__encode(field.ty, &mut bytes[field.offset as usize..]);
    }

    #[inline]
    fn __decode_field(field: Field, bytes: &[u8]) -> Self {
        Self::__decode(field.ty, &bytes[field.offset as usize..])
    }
}

/// A struct or enum that device code can build and take apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a device type",
    label = "a device cannot build this",
    note = "put `#[device]` on its definition"
)]
pub trait Described {
    const ADT: &'static Adt;
    fn variant(&self) -> usize;

    /// For each variant that can be called, the type of its constructor and its index.
    fn constructors() -> Vec<(std::any::TypeId, usize)> {
        Vec::new()
    }
}

pub fn type_of<T>(_: T) -> std::any::TypeId {
    typeid::of::<T>()
}

/// A type that the user described, as opposed to one of `core`.
pub trait UserType {}

pub fn nominal<T: Described>() -> Nominal {
    Nominal { adt: T::ADT, id: Some(typeid::of::<T>()) }
}

pub fn record<T>(nominal: Option<Nominal>, fields: &[Type], offsets: &[usize]) -> Layout {
    Layout::record(nominal, fields, Some(HostLayout { size: size_of::<T>(), offsets }))
}
