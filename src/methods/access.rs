//! The traits of what a kernel can take as an array.
//!
//! Their methods are in supertraits that users cannot import, so only generic code meets them. Each takes a reference
//! to the caller's reference. Lookup tries that late, so a method of the same name in a user's own trait comes first.

use std::cmp::Ordering;
use std::iter::Product;
use std::ops::{Add, Mul, RangeInclusive};

use ka_macros::forwarded;

use crate::algorithms::{Operand, copy};
use crate::array::{Above, Multiplies, Rank, Reads, Writes};
use crate::lang::MatrixElement;
use crate::storage::{Input, Node};
use crate::{
    Array, Axes, Device, DeviceType, HistogramElement, IndexType, Integer, Lazy, MatmulOutput, Op, Ranges, ReduceShape,
    Result, ScanAlgorithm, ScanOptions, Shape, SortKey, SortOptions, View, ViewMut,
};

macro_rules! for_readable {
    ($($methods:tt)*) => { forwarded! { read Readable $($methods)* } };
}

macro_rules! for_writable {
    ($($methods:tt)*) => { forwarded! { read Writable $($methods)* } };
}

macro_rules! writing_through {
    ($($methods:tt)*) => { forwarded! { write Writable $($methods)* } };
}

/// The methods of a `Lazy`.
macro_rules! reading {
    ($emit:ident) => {
        reading_elements!(omitted, $emit);
        reductions!(omitted, $emit);
        scans!(omitted, $emit);
        searches!(omitted, $emit);
        selections!(omitted, $emit);
        argsorts!(omitted, $emit);
        order_statistics!(omitted, $emit);
        runs!(omitted, $emit);
        segment_reductions!(omitted, $emit);
        counts!(omitted, $emit);
        products!(omitted, $emit);
        $emit! {
            pub fn view<'s>(&'s self) -> Lazy<'s, T, N> {}
            pub fn map<'s, U: DeviceType>(&'s self, op: Op<'s, (T,), U>) -> Lazy<'s, U, N> {}
            pub fn zip<'s, U: DeviceType>(&'s self, other: impl Readable<U, N> + 's) -> Lazy<'s, (T, U), N> {}
            pub fn gather<'s, const M: usize>(&'s self, indices: impl Readable<u32, M> + 's) -> Lazy<'s, T, M> {}
            pub fn enumerate<'s>(&'s self) -> Lazy<'s, (usize, T), N> {}
            pub fn reversed<'s>(&'s self) -> Lazy<'s, T, N> {}
            pub fn transpose<'s>(&'s self) -> Lazy<'s, T, N> {}
            pub fn slice<'s>(&'s self, ranges: impl Ranges<N>) -> Result<Lazy<'s, T, N>> {}
            pub fn reshape<'s, const M: usize>(&'s self, shape: impl Shape<M>) -> Result<Lazy<'s, T, M>> {}
            pub fn broadcast<'s, const M: usize>(&'s self, shape: impl Shape<M>) -> Result<Lazy<'s, T, M>> {}
            pub fn index_axis<'s, const M: usize>(&'s self, axis: usize, index: usize) -> Result<Lazy<'s, T, M>> where Rank<N>: Above<M> {}
        }
    };
}

/// Anything that a kernel can read as an array of `T` with rank `N`: an [`Array`](crate::Array), a
/// [`View`](crate::View), a [`ViewMut`](crate::ViewMut), a [`Lazy`](crate::Lazy), or a reference to one of these.
///
/// On the host, a kernel's parameter `&[T]` becomes `&impl Readable<T, 1>`, and `&NdSlice<T, N>` becomes
/// `&impl Readable<T, N>`. The kernel indexes the elements as the view or expression gives them, however they lie in
/// memory. Nothing is copied first: a `Lazy` is computed where the kernel reads it.
///
/// Use it as a bound to write one function for all of these. A `&impl Readable` has the shape and the algorithms, and
/// [`op!`](crate::op) can capture it. Its `view()` is a `Lazy`, which has the rest. Other crates cannot implement it.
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
/// fn steps(x: &impl Readable<i32, 1>) -> ka::Result<Vec<i32>> {
///     let mut out = Array::zeros(x.device(), x.len() - 1)?;
///     differences(x, &mut out).launch(x.len() - 1)?;
///     out.to_vec()
/// }
///
/// let device = Device::new()?;
/// let a = Array::from_slice(&device, &[1, 2, 4])?;
/// assert_eq!(steps(&a)?, [1, 2]);
/// assert_eq!(steps(&a.flip(0)?)?, [-2, -1]);
/// assert_eq!(steps(&a.map(op!(|x| x * x)))?, [3, 12]);
/// # Ok::<(), ka::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "expected an array of `{T}` with rank {N}, found `{Self}`",
    label = "wrong element type or rank, or not an array on a device",
    note = "`reshape` changes the rank, `map` changes the element type, and `Array::from_slice` uploads a slice"
)]
pub trait Readable<T, const N: usize>: ReadMethods<T, N> {
    #[doc(hidden)]
    fn __input(&self) -> Input;

    #[doc(hidden)]
    fn __device(&self) -> &Device;
}

/// The methods of a `&impl Readable`.
pub trait ReadMethods<T, const N: usize> {
    reading!(for_readable);
}

impl<R: ?Sized, T, const N: usize> ReadMethods<T, N> for R {}

/// Anything that a kernel can write as an array of `T` with rank `N`: an [`Array`](crate::Array), a
/// [`ViewMut`](crate::ViewMut), a `&mut` to one of these, or a tuple of up to six, which is an array of tuples.
///
/// On the host, a kernel's parameter `&mut [T]` becomes `&mut impl Writable<T, 1>`, and `&mut NdSlice<T, N>` becomes
/// `&mut impl Writable<T, N>`. A slice of atomics takes a `Writable` of the plain number, and the methods whose names
/// end in `_into` take one for their result. Since it is borrowed mutably, rustc refuses a call that also reads the
/// same array; [`split_at_mut`](crate::Array::split_at_mut) gives two parts that one call can take.
///
/// Use it as a bound to write one function for arrays and their parts. A `&mut impl Writable` is also `Readable`, has
/// the algorithms and `view_mut()`, and [`foreachindex!`](crate::foreachindex) can write to it. Where a method reads the array that it
/// writes, as in `x.copy_from(&x.reversed())`, it works on a copy. Other crates cannot implement it.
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
pub trait Writable<T, const N: usize>: WriteMethods<T, N> {
    /// Lets `foreachindex!` borrow an array or a reference to one alike.
    #[doc(hidden)]
    fn __ka_writable(&mut self) -> &mut Self
    where
        Self: Sized,
    {
        self
    }
}

/// The methods of a `&mut impl Writable`.
pub trait WriteMethods<T, const N: usize>: Readable<T, N> {
    fn view_mut(&mut self) -> ViewMut<'_, T, N>
    where
        Self: Sized,
    {
        ViewMut::new(self.__input())
    }

    reading!(for_writable);
    writing_elements!(omitted, writing_through);
    scans_in_place!(omitted, writing_through);
    sorts!(omitted, writing_through);
    segment_sorts!(omitted, writing_through);
}

impl<R: Readable<T, N>, T, const N: usize> WriteMethods<T, N> for R {}

/// Runs a method that writes `output`. If its other operands may lie there too, it works on a copy.
fn write<T: DeviceType, const N: usize>(
    output: Input,
    may_overlap: bool,
    method: impl FnOnce(&mut ViewMut<'_, T, N>) -> Result<()>,
) -> Result<()> {
    output.check()?;
    if !may_overlap {
        return method(&mut ViewMut::new(output));
    }
    let mut copied = ViewMut::new(copy::collect::<T>(&output)?);
    match output.device().unless_faulted(|| method(&mut copied))? {
        Some(()) => copy::copy::<T>(&copied.input, &output),
        None => Ok(()),
    }
}

impl<R: Readable<T, N>, T, const N: usize> Reads<T, N> for R {
    fn input(&self) -> Input {
        self.__input()
    }
}

impl<W: Writable<T, N>, T, const N: usize> Writes<T, N> for W {
    fn output(&self) -> Input {
        self.__input()
    }
}

macro_rules! readable {
    ($($ty:ty: $field:tt),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, const N: usize> Readable<T, N> for $ty {
            fn __input(&self) -> Input {
                self.$field.clone()
            }

            fn __device(&self) -> &Device {
                self.$field.device()
            }
        }
    )*};
}

readable!(Array<T, N>: input, View<'_, T, N>: input, ViewMut<'_, T, N>: input, Lazy<'_, T, N>: input, Operand<T, N>: 0);

macro_rules! references {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R: Readable<T, N>, T, const N: usize> Readable<T, N> for $reference {
            fn __input(&self) -> Input {
                R::__input(self)
            }

            fn __device(&self) -> &Device {
                R::__device(self)
            }
        }
    )*};
}

references!(&R, &mut R);

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Writable<T, N> for Array<T, N> {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Writable<T, N> for ViewMut<'_, T, N> {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Writable<T, N> for Operand<T, N> {}

#[diagnostic::do_not_recommend]
impl<W: Writable<T, N>, T, const N: usize> Writable<T, N> for &mut W {}

macro_rules! tuples {
    ($(($($array:ident $element:ident $index:tt)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($array: Writable<$element, N>, $element,)* const N: usize> Readable<($($element,)*), N> for ($($array,)*) {
            fn __input(&self) -> Input {
                Node::Columns(vec![$(self.$index.__input()),*]).into()
            }

            fn __device(&self) -> &Device {
                self.0.__device()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($array: Writable<$element, N>, $element,)* const N: usize> Writable<($($element,)*), N> for ($($array,)*) {}
    )*};
}

tuples! {
    (A P 0 B Q 1) (A P 0 B Q 1 C R 2) (A P 0 B Q 1 C R 2 D S 3) (A P 0 B Q 1 C R 2 D S 3 E T 4)
    (A P 0 B Q 1 C R 2 D S 3 E T 4 F U 5)
}
