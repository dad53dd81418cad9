//! Evaluates a path on the host. Each kind of constant has a trait of its own, implemented behind
//! fewer references than the kind before it, so method lookup takes the first kind that fits.

use std::any::type_name;

use ka_core::tree::{Constant, Site};
use ka_core::types::{self, Layout, intern};

use super::nested::Nested;
use super::shadow::conjure;
use super::sites::describe;
use super::{Data, Described, Tag, nominal};
use crate::element::{encode, encode_all};

/// A path's type, the closure that lends its value, and whether the code around it is generic.
pub struct Path<T, G, Code>(pub Tag<T>, pub Tag<G>, pub Code);
pub struct Generic;
pub struct Concrete;

pub trait Getter<T>: Fn(&mut dyn FnMut(&T)) + Copy {}

impl<T, G: Fn(&mut dyn FnMut(&T)) + Copy> Getter<T> for G {}

fn evaluate<T, G: Getter<T>>(describe: fn(&T) -> Constant) -> Site {
    describe_lent(|visit| conjure::<G>()(visit), describe)
}

/// Lends a constant to its argument.
type Lender<T> = fn(&mut dyn FnMut(&T));

/// Each use of a constant has a getter of its own, and all those of one type share this function.
#[inline(never)]
fn describe_lent<T>(getter: Lender<T>, describe: fn(&T) -> Constant) -> Site {
    let mut site = Site::Unknown;
    if const { std::mem::needs_drop::<T>() } {
        lend_quietly(getter, &mut |value| {
            // Each use of a `const` is a value of its own, which Rust drops. A `static` has one address.
            let mut is_static = false;
            lend_quietly(getter, &mut |again| is_static = size_of::<T>() > 0 && std::ptr::eq(value, again));
            site = Site::Constant(match describe(value) {
                Constant::Data(ty, bytes, 0) if is_static => Constant::Static(ty, bytes),
                other => other,
            });
        });
    } else {
        getter(&mut |value| site = Site::Constant(describe(value)));
    }
    site
}

/// Staging refuses a `const` with `Drop`, and a panic in that `drop` must not hide the reason.
fn lend_quietly<T>(getter: Lender<T>, visit: &mut dyn FnMut(&T)) {
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| getter(visit)));
}

/// Fails to compile for mutable memory, which a constant expression cannot read. The tag lets rustc infer `T`.
pub const fn a_device_cannot_use_a_static_mut<T>(value: &T) -> Tag<T> {
    if size_of::<T>() > 0 {
        // SAFETY: the value has a first byte, and any byte is a valid `MaybeUninit`.
        let _ = unsafe { std::ptr::from_ref(value).cast::<std::mem::MaybeUninit<u8>>().read() };
    }
    super::tag()
}

/// Runs a closure that holds only a `const` block, so that rustc has to evaluate that.
pub fn instantiated<G: Fn() -> R + Copy, R>(_: Tag<G>) -> Site {
    conjure::<G>()();
    Site::Unknown
}

/// A function of the type `F` that gives `R`.
fn constructor<F, R: Described>() -> Constant {
    let variant = R::constructors().into_iter().find(|&(id, _)| id == typeid::of::<F>()).map(|(_, index)| index);
    Constant::Constructor(describe::<R>(Some(nominal::<R>()), None), variant)
}

/// A value whose type is only known to be a device type if the program has used it as one.
pub(crate) fn by_identity<T>(value: &T) -> Option<Constant> {
    let registered = types::registered(typeid::of::<T>())?;
    let mut bytes = vec![0; registered.ty.size as usize];
    // SAFETY: the encoder was registered for this very type, up to lifetimes, and keeps no reference.
    unsafe { (registered.encode)(std::ptr::from_ref(value).cast(), &mut bytes) };
    Some(Constant::Data(registered.ty, bytes, 0))
}

#[diagnostic::on_unimplemented(
    message = "a constant of type `{Type}` cannot be used on a device",
    label = "not a device type",
    note = "put `#[device]` on the type, or pass the data in an `Array`"
)]
pub trait Accepts<Type> {}

impl<T> Accepts<T> for Generic {}

pub mod levels {
    use super::*;

    macro_rules! levels {
        ($($name:ident $(<$($arg:ident),*>)? [$($bounds:tt)*] $ty:ty, [$($references:tt)*] => |$value:pat_param| $constant:expr;)*) => {$(
            pub trait $name<$($($arg),*)?> {
                fn __ka_constant(&self) -> Site;
            }

            impl<$($bounds)*, G: Getter<$ty>, Code, $($($arg),*)?> $name<$($($arg),*)?> for $($references)* Path<$ty, G, Code> {
                fn __ka_constant(&self) -> Site {
                    evaluate::<$ty, G>(|$value| $constant)
                }
            }
        )*};
    }

    levels! {
        OfData [T: Data] T, [& & & & & & &] => |value| Constant::Data(T::__ty(), encode(value), 0);
        OfReference ['a, T: Data] &'a T, [& & & & & &] => |value| Constant::Data(T::__ty(), encode(*value), 1);
        OfSlice ['a, T: Data] &'a [T], [& & & & &] => |items| Constant::Data(intern(Layout::array(T::__ty(), items.len())), encode_all(items), 1);
        OfText ['a] &'a str, [& & & &] => |text| Constant::Text((*text).into());
        OfParts<K> [T: Nested<K>] T, [& & &] => |value| value.describe();
        OfVariant [T: Described] T, [& &] => |value| by_identity(value).unwrap_or(Constant::Variant(nominal::<T>(), value.variant()));
        OfConstructor1<A> [T: Fn(A) -> R, R: Described] T, [&] => |_| constructor::<T, R>();
        OfConstructor2<A, B> [T: Fn(A, B) -> R, R: Described] T, [&] => |_| constructor::<T, R>();
    }

    pub trait OfAnything<T, Code> {
        fn __ka_constant(&self) -> Site
        where
            Code: Accepts<T>;
    }

    impl<T, G: Getter<T>, Code> OfAnything<T, Code> for Path<T, G, Code> {
        fn __ka_constant(&self) -> Site {
            evaluate::<T, G>(|value| by_identity(value).unwrap_or(Constant::Opaque(type_name::<T>())))
        }
    }
}
