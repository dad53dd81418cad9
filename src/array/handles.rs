//! The four types that give an input its element type, its rank and its borrow.

use std::marker::PhantomData;

use super::{Readable, Writable};
use crate::storage::Input;

/// A dense, row-major array of rank `N` in a device's memory.
///
/// Dropping it is safe at any time: its memory lasts until the device is done with it. It is not
/// `Clone`, because a copy can run out of memory: [`collect`](Self::collect) makes one.
pub struct Array<T, const N: usize = 1> {
    pub(crate) input: Input,
    element: PhantomData<fn() -> T>,
}

/// A read-only view of an [`Array`]. Making one copies nothing.
pub struct View<'a, T, const N: usize = 1> {
    pub(crate) input: Input,
    element: PhantomData<fn() -> &'a T>,
}

/// A view through which an [`Array`] can be written. Making one copies nothing.
///
/// Its methods that make another mutable view consume it, so that they chain. To keep it, start
/// with [`view_mut`](Self::view_mut).
pub struct ViewMut<'a, T, const N: usize = 1> {
    pub(crate) input: Input,
    element: PhantomData<fn() -> &'a mut T>,
}

/// Elements that are computed where they are used, with no temporary array: the result of
/// [`map`](Array::map), [`zip`](Array::zip) and [`enumerate`](Array::enumerate).
#[must_use = "a `Lazy` computes nothing until it is collected, reduced or passed to a kernel"]
pub struct Lazy<'a, T, const N: usize = 1> {
    pub(crate) input: Input,
    element: PhantomData<fn() -> (&'a (), T)>,
}

macro_rules! handles {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T, const N: usize> $name<$($lifetime,)? T, N> {
            pub(crate) fn new(input: Input) -> Self {
                Self { input, element: PhantomData }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T, const N: usize> Readable<T, N> for $name<$($lifetime,)? T, N> {
            fn __input(&self) -> Input {
                self.input.clone()
            }
        }
    )*};
}

handles!(Array, View<'_>, ViewMut<'_>, Lazy<'_>);

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Writable<T, N> for Array<T, N> {
    fn __output(&mut self) -> Input {
        self.__input()
    }
}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Writable<T, N> for ViewMut<'_, T, N> {
    fn __output(&mut self) -> Input {
        self.__input()
    }
}

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        Self::new(self.input.clone())
    }
}

impl<T, const N: usize> Clone for Lazy<'_, T, N> {
    fn clone(&self) -> Self {
        Self::new(self.input.clone())
    }
}
