//! The traits of what a kernel can take as an array.

use crate::storage::Input;

/// Anything that a kernel can read as an array of `T` with rank `N`: an [`Array`](crate::Array), a
/// [`View`](crate::View), a [`ViewMut`](crate::ViewMut), a [`Lazy`](crate::Lazy), or a reference to one of these.
///
/// On the host, a kernel's parameter `&[T]` becomes `&impl Readable<T, 1>`, and `&NdSlice<T, N>` becomes
/// `&impl Readable<T, N>`. The kernel indexes the elements as the view or expression gives them, however they lie in
/// memory. Nothing is copied first: a `Lazy` is computed where the kernel reads it.
///
/// Use it as a bound to write one function for all of these. Other crates cannot implement it.
///
/// ```
/// use ka::{Readable, prelude::*};
///
/// #[kernel]
/// fn differences(x: &[i32], out: &mut [i32]) {
///     let i = global_index();
///     out[i] = x[i + 1] - x[i];
/// }
///
/// fn first_steps(device: &Device, x: &impl Readable<i32, 1>) -> ka::Result<Vec<i32>> {
///     let mut out = Array::zeros(device, 2)?;
///     differences(x, &mut out).launch(2)?;
///     out.to_vec()
/// }
///
/// let device = Device::new()?;
/// let a = Array::from_slice(&device, &[1, 2, 4])?;
/// assert_eq!(first_steps(&device, &a)?, [1, 2]);
/// assert_eq!(first_steps(&device, &a.flip(0)?)?, [-2, -1]);
/// assert_eq!(first_steps(&device, &a.map(op!(|x| x * x)))?, [3, 12]);
/// # Ok::<(), ka::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "expected an array of `{T}` with rank {N}, found `{Self}`",
    label = "wrong element type or rank, or not an array on a device",
    note = "`reshape` changes the rank, `map` changes the element type, and `Array::from_slice` uploads a slice"
)]
pub trait Readable<T, const N: usize> {
    #[doc(hidden)]
    fn __input(&self) -> Input;
}

/// Anything that a kernel can write as an array of `T` with rank `N`: an [`Array`](crate::Array), a
/// [`ViewMut`](crate::ViewMut), or a `&mut` to one of these.
///
/// On the host, a kernel's parameter `&mut [T]` becomes `&mut impl Writable<T, 1>`, and `&mut NdSlice<T, N>` becomes
/// `&mut impl Writable<T, N>`. A slice of atomics takes a `Writable` of the plain number, and the methods whose names
/// end in `_into` take one for their result. Since it is borrowed mutably, rustc refuses a call that also reads the
/// same array; [`split_at_mut`](crate::Array::split_at_mut) gives two parts that one call can take.
///
/// Use it as a bound to write one function for arrays and their parts. Other crates cannot implement it.
///
/// ```
/// use ka::{Writable, prelude::*};
///
/// fn count_to_two(device: &Device, out: &mut impl Writable<u32, 1>) -> ka::Result<()> {
///     ka::Lazy::range(device, 1..=2)?.collect_into(out)
/// }
///
/// let device = Device::new()?;
/// let mut a = Array::zeros(&device, 4)?;
/// count_to_two(&device, &mut a.view_mut().step(0, 2)?)?;
/// assert_eq!(a.to_vec()?, [1, 0, 2, 0]);
/// # Ok::<(), ka::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "expected a writable array of `{T}` with rank {N}, found `{Self}`",
    label = "wrong element type or rank, or not writable",
    note = "pass `&mut` an `Array`, or a view from `slice_mut` or `view_mut`; `reshape` changes the rank"
)]
pub trait Writable<T, const N: usize> {
    #[doc(hidden)]
    fn __output(&mut self) -> Input;
}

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
