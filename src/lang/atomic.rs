//! Atomics: those of `core`, and float ones.

use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use ka_core::types::Type;
use ka_macros::library;

use super::SharedType;
use super::intrinsics::{self as op, pretend};
use super::number::{Float, Int};
use crate::DeviceType;
use crate::support::Data;

/// An `f32` that invocations can update at once. The host passes an `Array<f32>` for a slice of them.
///
/// Its methods are for device code only.
#[derive(Debug)]
pub struct AtomicF32(());

/// An `f64` that invocations can update at once, as [`AtomicF32`]. It needs 64-bit atomics.
#[derive(Debug)]
pub struct AtomicF64(());

/// An atomic that a device has.
#[diagnostic::on_unimplemented(
    message = "a device has no `{Self}`",
    note = "use the atomics of 32 or 64 bits, or `AtomicF32` or `AtomicF64`"
)]
#[allow(missing_docs, reason = "each is the atomic's own method")]
pub trait Atomic: Sized + 'static {
    /// What the host stores for it.
    type Plain: DeviceType;

    fn load(&self, order: Ordering) -> Self::Plain;
    fn store(&self, value: Self::Plain, order: Ordering);
    fn swap(&self, value: Self::Plain, order: Ordering) -> Self::Plain;
    fn fetch_add(&self, value: Self::Plain, order: Ordering) -> Self::Plain;
    fn fetch_sub(&self, value: Self::Plain, order: Ordering) -> Self::Plain;
    fn fetch_min(&self, value: Self::Plain, order: Ordering) -> Self::Plain;
    fn fetch_max(&self, value: Self::Plain, order: Ordering) -> Self::Plain;
}

/// A number that has atomics: an integer or a float of 32 or 64 bits. Other crates cannot implement it.
///
/// In generic code, a kernel's parameter `&[T::Atomic]` takes `&mut` an array of `T`. With the prelude, its
/// elements have `load`, `store`, `swap`, `fetch_add`, `fetch_sub`, `fetch_min` and `fetch_max`.
///
/// ```
/// use ka::{lang::AtomicNumber, prelude::*};
///
/// #[kernel]
/// fn total<T: AtomicNumber>(x: &[T], sum: &[T::Atomic]) {
///     sum[0].fetch_add(x[global_index()], Relaxed);
/// }
///
/// let device = Device::new()?;
/// let mut sum = Array::zeros(&device, 1)?;
/// total(&Array::full(&device, 8, 0.5f32)?, &mut sum).launch(8)?;
/// assert_eq!(sum.get(0)?, 4.0);
/// # Ok::<(), ka::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot be updated atomically",
    note = "use integers or floats of 32 or 64 bits"
)]
pub trait AtomicNumber: DeviceType {
    /// Its atomic, such as `AtomicU32` for `u32`.
    type Atomic: Atomic<Plain = Self> + SharedType;
}

/// What a kernel's slice can have as its elements.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a device type",
    label = "a device cannot hold this",
    note = "use numbers, `bool`, `char`, tuples, arrays, `Option` and the atomics of 32 or 64 bits, or put `#[device]` above `#[derive(Clone, Copy)]` on your own struct or enum"
)]
pub trait Element {}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Element for T {}

macro_rules! updates {
    ($plain:ident: $($name:ident)*) => {$(
        fn $name(&self, value: $plain, order: Ordering) -> $plain {
            self.$name(value, order)
        }
    )*};
}

macro_rules! atomics {
    ($($atomic:ident $plain:ident),*) => {$(
        impl Atomic for $atomic {
            type Plain = $plain;

            fn load(&self, order: Ordering) -> $plain {
                self.load(order)
            }

            fn store(&self, value: $plain, order: Ordering) {
                self.store(value, order);
            }

            updates!($plain: swap fetch_add fetch_sub fetch_min fetch_max);
        }

        #[diagnostic::do_not_recommend]
        impl Element for $atomic {}

        impl AtomicNumber for $plain {
            type Atomic = $atomic;
        }

        impl SharedType for $atomic {
            fn __shared_type() -> Type {
                $plain::__ty()
            }
        }

        impl<const N: usize> SharedType for [$atomic; N] {
            fn __shared_type() -> Type {
                <[$plain; N]>::__ty()
            }
        }

        impl<const N: usize, const M: usize> SharedType for [[$atomic; N]; M] {
            fn __shared_type() -> Type {
                <[[$plain; N]; M]>::__ty()
            }
        }
    )*};
}

atomics!(AtomicU32 u32, AtomicI32 i32, AtomicU64 u64, AtomicI64 i64, AtomicUsize usize, AtomicIsize isize, AtomicF32 f32, AtomicF64 f64);

/// Orders this invocation's memory accesses for the whole device, as `core::sync::atomic::fence`.
/// Every ordering acts as `AcqRel`.
#[doc(alias = "__threadfence")]
#[library]
pub fn fence(order: Ordering) {
    let _ = order;
    op::fence();
}

pub mod twins {
    use Ordering::{AcqRel, Acquire, Release};

    use super::*;

    /// The method of the atomic that `A` is.
    #[ka_macros::device]
    macro_rules! own {
        ($this:ident.$name:ident $args:tt) => {
            own!($this.$name $args: AtomicF32 AtomicF64 AtomicU32 AtomicI32 AtomicU64 AtomicI64 AtomicUsize; AtomicIsize)
        };
        ($this:ident.$name:ident($($arg:ident),*): ; $last:ident) => {
            pretend(pretend::<_, &$last>($this).$name($(pretend($arg)),*))
        };
        ($this:ident.$name:ident $args:tt: $first:ident $($later:ident)*; $last:ident) => {
            if op::is::<A, $first>() { own!($this.$name $args: ; $first) } else { own!($this.$name $args: $($later)*; $last) }
        };
    }

    // Lookup tries `&mut` last, so these serve only an atomic whose type is not known.
    #[library(AnyAtomicTwins)]
    impl<A: Atomic<Plain = T>, T> A {
        fn load(&mut self, order: Ordering) -> T {
            own!(self.load(order))
        }
        fn store(&mut self, value: T, order: Ordering) {
            own!(self.store(value, order))
        }
        fn swap(&mut self, value: T, order: Ordering) -> T {
            own!(self.swap(value, order))
        }
        fn fetch_add(&mut self, value: T, order: Ordering) -> T {
            own!(self.fetch_add(value, order))
        }
        fn fetch_sub(&mut self, value: T, order: Ordering) -> T {
            own!(self.fetch_sub(value, order))
        }
        fn fetch_min(&mut self, value: T, order: Ordering) -> T {
            own!(self.fetch_min(value, order))
        }
        fn fetch_max(&mut self, value: T, order: Ordering) -> T {
            own!(self.fetch_max(value, order))
        }
    }

    #[library(AtomicTwins)]
    impl<A: Atomic<Plain = T>, T: Int> A {
        fn load(&self, order: Ordering) -> T {
            assert!(!matches!(order, Release | AcqRel), "a load cannot have the ordering {order:?}");
            op::atomic_load(self, order)
        }
        fn store(&self, value: T, order: Ordering) {
            assert!(!matches!(order, Acquire | AcqRel), "a store cannot have the ordering {order:?}");
            op::atomic_store(self, order, value);
        }
        fn swap(&self, value: T, order: Ordering) -> T {
            op::atomic_swap(self, order, value)
        }
        fn compare_exchange(&self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T> {
            assert!(!matches!(failure, Release | AcqRel), "a failed exchange cannot have the ordering {failure:?}");
            let found = op::atomic_exchange_if(
                self,
                if failure == Ordering::Relaxed { success } else { Ordering::AcqRel },
                new,
                current,
            );
            if found == current { Ok(found) } else { Err(found) }
        }
        fn compare_exchange_weak(&self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T> {
            self.compare_exchange(current, new, success, failure)
        }
        fn fetch_add(&self, value: T, order: Ordering) -> T {
            op::atomic_add(self, order, value)
        }
        fn fetch_sub(&self, value: T, order: Ordering) -> T {
            op::atomic_add(self, order, value.wrapping_neg())
        }
        fn fetch_and(&self, value: T, order: Ordering) -> T {
            op::atomic_and(self, order, value)
        }
        fn fetch_or(&self, value: T, order: Ordering) -> T {
            op::atomic_or(self, order, value)
        }
        fn fetch_xor(&self, value: T, order: Ordering) -> T {
            op::atomic_xor(self, order, value)
        }
        fn fetch_min(&self, value: T, order: Ordering) -> T {
            op::atomic_min(self, order, value)
        }
        fn fetch_max(&self, value: T, order: Ordering) -> T {
            op::atomic_max(self, order, value)
        }
        fn fetch_nand(&self, value: T, order: Ordering) -> T {
            self.fetch_update(order, Ordering::Relaxed, |old| Some(!(old & value))).unwrap_or(value)
        }
        fn fetch_update<F: FnMut(T) -> Option<T>>(
            &self,
            success: Ordering,
            failure: Ordering,
            mut update: F,
        ) -> Result<T, T> {
            let mut old = self.load(failure);
            while let Some(new) = update(old) {
                match self.compare_exchange(old, new, success, failure) {
                    Ok(_) => return Ok(old),
                    Err(found) => old = found,
                }
            }
            Err(old)
        }
    }
}

/// Updates a float by a loop on its bits, and returns the old value.
#[library]
fn update<A, T: Float>(atomic: &A, order: Ordering, new: impl Fn(T) -> T) -> T {
    let mut old: T::Bits = op::atomic_load(atomic, Ordering::Relaxed);
    loop {
        let found = op::atomic_exchange_if(atomic, order, op::bitcast::<T, T::Bits>(new(op::bitcast(old))), old);
        if found == old {
            return op::bitcast(old);
        }
        old = found;
    }
}

macro_rules! float_atomics {
    ($($atomic:ident $float:ident $bits:ident),*) => {$(
        #[library]
        impl $atomic {
            /// The value.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(op::atomic_load(self, order))
            }

            /// Sets the value.
            pub fn store(&self, value: $float, order: Ordering) {
                op::atomic_store(self, order, value.to_bits());
            }

            /// Sets the value and returns the old one.
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(op::atomic_swap(self, order, value.to_bits()))
            }

            /// Sets the value if its bits are those of `current`. Either way it returns the old one.
            pub fn compare_exchange(&self, current: $float, new: $float, success: Ordering, failure: Ordering) -> Result<$float, $float> {
                pretend::<_, &$bits>(self).compare_exchange(current.to_bits(), new.to_bits(), success, failure).map($float::from_bits).map_err($float::from_bits)
            }

            /// The same as [`compare_exchange`](Self::compare_exchange).
            pub fn compare_exchange_weak(&self, current: $float, new: $float, success: Ordering, failure: Ordering) -> Result<$float, $float> {
                self.compare_exchange(current, new, success, failure)
            }

            /// Sets the value to what `update` makes of it, unless that is `None`. Either way it returns the old one.
            pub fn fetch_update(&self, success: Ordering, failure: Ordering, mut update: impl FnMut($float) -> Option<$float>) -> Result<$float, $float> {
                let update = |bits| update($float::from_bits(bits)).map($float::to_bits);
                pretend::<_, &$bits>(self).fetch_update(success, failure, update).map($float::from_bits).map_err($float::from_bits)
            }

            /// Adds to the value and returns the old one. The order of additions, and so the
            /// rounding of their sum, differs from run to run.
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                if op::has_atomic_float_add(self) { op::atomic_float_add(self, order, value) } else { update(self, order, |old: $float| old + value) }
            }

            /// Subtracts from the value and returns the old one.
            pub fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                self.fetch_add(-value, order)
            }

            /// Keeps the smaller of the two, as `min` does, and returns the old value.
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                update(self, order, |old: $float| old.min(value))
            }

            /// Keeps the greater of the two, as `max` does, and returns the old value.
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                update(self, order, |old: $float| old.max(value))
            }
        }
    )*};
}

float_atomics!(AtomicF32 f32 AtomicU32, AtomicF64 f64 AtomicU64);
