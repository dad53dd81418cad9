//! The four types that give an input its element type, its rank and its borrow.

use std::marker::PhantomData;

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
/// [`map`](Array::map), [`zip`](Array::zip), [`enumerate`](Array::enumerate) and the operators `+ - * /`.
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
    )*};
}

handles!(Array, View<'_>, ViewMut<'_>, Lazy<'_>);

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
