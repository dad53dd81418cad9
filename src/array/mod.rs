//! Arrays, their views, and lazy expressions over them.

mod format;
mod input;
mod layout;
mod methods;
mod shape;
mod transfer;
mod views;

use std::marker::PhantomData;

pub(crate) use input::{Input, Node, Region};
pub(crate) use layout::{Level, checked_len, extent};
pub use shape::{Axes, Ranges, Shape};
pub(crate) use transfer::{download, download_to, host_vec, upload};

use crate::algorithms::elementwise;
use crate::{Device, DeviceType, Result};

/// A dense, row-major array of rank `N` in a device's memory.
///
/// Dropping it is safe at any time: its memory lasts until the device is done with it. It is not
/// `Clone`, because a copy can run out of memory: [`collect`](Self::collect) makes one.
pub struct Array<T, const N: usize = 1> {
    input: Input,
    element: PhantomData<fn() -> T>,
}

/// A read-only view of an [`Array`]. Making one copies nothing.
pub struct View<'a, T, const N: usize = 1> {
    input: Input,
    element: PhantomData<fn() -> &'a T>,
}

/// A view through which an [`Array`] can be written. Making one copies nothing.
///
/// Its methods that make another mutable view consume it, so that they chain. To keep it, start
/// with [`view_mut`](Self::view_mut).
pub struct ViewMut<'a, T, const N: usize = 1> {
    input: Input,
    element: PhantomData<fn() -> &'a mut T>,
}

/// Elements that are computed where they are used, with no temporary array: the result of
/// [`map`](Array::map), [`zip`](Array::zip) and [`enumerate`](Array::enumerate).
#[must_use = "a `Lazy` computes nothing until it is collected, reduced or passed to a kernel"]
pub struct Lazy<'a, T, const N: usize = 1> {
    input: Input,
    element: PhantomData<fn() -> (&'a (), T)>,
}

/// What a kernel can read as an array of `T` with rank `N`: an [`Array`], a view or a [`Lazy`].
/// Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "expected an array of `{T}` with rank {N}, found `{Self}`",
    label = "wrong element type or rank, or not an array on a device",
    note = "`reshape` changes the rank, `map` changes the element type, and `Array::from_slice` uploads a slice"
)]
pub trait Readable<T, const N: usize> {
    #[doc(hidden)]
    fn __input(&self) -> Input;
}

/// What a kernel can write as an array of `T` with rank `N`: an [`Array`] or a [`ViewMut`].
/// Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "expected a writable array of `{T}` with rank {N}, found `{Self}`",
    label = "wrong element type or rank, or not writable",
    note = "pass `&mut` an `Array`, or a view from `slice_mut` or `view_mut`; `reshape` changes the rank"
)]
pub trait Writable<T, const N: usize> {
    #[doc(hidden)]
    fn __output(&mut self) -> Input;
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
impl<R: Readable<T, N>, T, const N: usize> Readable<T, N> for &R {
    fn __input(&self) -> Input {
        R::__input(self)
    }
}

#[diagnostic::do_not_recommend]
impl<R: Readable<T, N>, T, const N: usize> Readable<T, N> for &mut R {
    fn __input(&self) -> Input {
        R::__input(self)
    }
}

#[diagnostic::do_not_recommend]
impl<W: Writable<T, N>, T, const N: usize> Writable<T, N> for &mut W {
    fn __output(&mut self) -> Input {
        W::__output(self)
    }
}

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

impl<T: DeviceType> Array<T> {
    /// Uploads a slice. For a higher rank, follow it with [`into_shape`](Self::into_shape).
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        let array = Self::uninit(device, [values.len()])?;
        upload(&array.input, values).map(|()| array)
    }
}

impl<T: DeviceType, const N: usize> Array<T, N> {
    /// An array that holds whatever its memory held. The caller must write all of it.
    pub(crate) fn uninit(device: &Device, shape: [usize; N]) -> Result<Self> {
        Ok(Self::new(Region::allocate(device, T::__ty(), &shape)?.into()))
    }

    /// An array of zero bytes: 0, `false`, `None`, an enum's first variant.
    pub fn zeros(device: &Device, shape: impl Shape<N>) -> Result<Self> {
        let array = Self::uninit(device, shape.__extents())?;
        elementwise::zero(array.input.region()).map(|()| array)
    }

    /// An array with every element set to `value`.
    #[doc(alias = "ones")]
    pub fn full(device: &Device, shape: impl Shape<N>, value: T) -> Result<Self> {
        let mut array = Self::uninit(device, shape.__extents())?;
        array.fill(value).map(|()| array)
    }

    /// The same elements in another shape with as many. Nothing is copied.
    pub fn into_shape<const M: usize>(self, shape: impl Shape<M>) -> Result<Array<T, M>> {
        Ok(Array::new(self.reshape(shape)?.input))
    }
}
