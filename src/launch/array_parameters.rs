//! What the caller of a kernel passes for a `&[E]`, where only rustc knows whether `E` is an atomic.
//!
//! The kernel's signature asks `<Tag<E>>::IS_ATOMIC`, which has an answer for every type. A bound on
//! `E` would not, and one wrong element type would then cause an error at each mention of the kernel.
#![allow(missing_docs, reason = "only the macros' output uses this")]

use super::bound::Written;
use crate::array::{Reads, Writes};
use crate::lang::atomic::{Atomic, Element};
use crate::launch::launcher::Launcher;
use crate::support::Tag;
use crate::{DeviceType, Lazy};

/// The answer where the inherent constant does not apply.
pub trait NotAtomic {
    const IS_ATOMIC: bool = false;
}

impl<E> NotAtomic for Tag<E> {}

impl<E: Atomic> Tag<E> {
    pub const IS_ATOMIC: bool = true;
}

/// The elements of a slice, which are atomics or plain data.
pub struct Elements<const ATOMIC: bool>;

pub trait Lends {
    type Borrow<'a, A: 'a>;
    /// What `bind!` holds for a slice of these.
    type Held<'a, T: 'a, const N: usize>;
}

impl Lends for Elements<false> {
    type Borrow<'a, A: 'a> = &'a A;
    type Held<'a, T: 'a, const N: usize> = Lazy<'a, T, N>;
}

impl Lends for Elements<true> {
    type Borrow<'a, A: 'a> = &'a mut A;
    type Held<'a, T: 'a, const N: usize> = Written<'a, T, N>;
}

/// The reference to an array `A` that the caller passes.
pub type Lent<'a, A, const ATOMIC: bool> = <Elements<ATOMIC> as Lends>::Borrow<'a, A>;

pub trait Stores<E> {
    type Stored;
}

impl<E> Stores<E> for Elements<false> {
    type Stored = E;
}

impl<E: Atomic> Stores<E> for Elements<true> {
    type Stored = E::Plain;
}

/// The element type of the caller's array.
pub type Stored<E, const ATOMIC: bool> = <Elements<ATOMIC> as Stores<E>>::Stored;

/// What `bind!` holds for a field `&[E]`.
pub type Held<'a, E, const N: usize, const ATOMIC: bool> = <Elements<ATOMIC> as Lends>::Held<'a, Stored<E, ATOMIC>, N>;

/// What the kernel's signature says of an array.
pub struct ArrayParameter {
    pub name: &'static str,
    pub is_nd: bool,
    pub is_constant: bool,
}

/// `Readable` for plain data, and `Writable` for atomics.
#[diagnostic::on_unimplemented(
    message = "expected an array of `{T}` with rank {N}, found `{Self}`",
    label = "wrong element type or rank, not an array on a device, or not writable for atomics",
    note = "`reshape` changes the rank, `map` changes the element type, and `Array::from_slice` uploads a slice"
)]
pub trait ArrayOf<T, const N: usize, const ATOMIC: bool>: Sized {
    fn pass(array: Lent<'_, Self, ATOMIC>, parameter: ArrayParameter, launcher: Launcher) -> Launcher
    where
        Elements<ATOMIC>: Lends;
}

impl<A: Reads<T, N>, T: DeviceType, const N: usize> ArrayOf<T, N, false> for A {
    fn pass(array: &A, parameter: ArrayParameter, launcher: Launcher) -> Launcher {
        launcher.read(parameter.name, array, parameter.is_nd, parameter.is_constant)
    }
}

impl<A: Writes<T, N>, T: DeviceType, const N: usize> ArrayOf<T, N, true> for A {
    fn pass(array: &mut A, parameter: ArrayParameter, launcher: Launcher) -> Launcher {
        launcher.write(parameter.name, array, parameter.is_nd)
    }
}

#[diagnostic::on_unimplemented(
    message = "atomics are written through `&`, so they cannot be `#[constant]`; remove it, or take plain numbers",
    label = "the elements of this array are atomics"
)]
pub trait MayBeConstant {}

#[diagnostic::do_not_recommend]
impl MayBeConstant for Elements<false> {}

impl Launcher {
    pub fn share<E: Element, const N: usize, const ATOMIC: bool, A: ArrayOf<Stored<E, ATOMIC>, N, ATOMIC>>(
        self,
        array: Lent<'_, A, ATOMIC>,
        parameter: ArrayParameter,
    ) -> Self
    where
        Elements<ATOMIC>: Lends + Stores<E>,
    {
        A::pass(array, parameter, self)
    }

    /// Compiles only for elements that may be `#[constant]`.
    pub fn allow_constant(self, _: impl MayBeConstant) -> Self {
        self
    }
}
