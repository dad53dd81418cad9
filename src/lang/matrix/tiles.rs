//! The three tiles of a product, and the checks of their bounds.

use std::fmt;

use ka_macros::library;

use super::element::MatrixElement;
use super::share::{Share, together};
use super::spread::{LEFT, MatrixShape, RIGHT, SUMS, Spread};
use crate::lang::intrinsics as op;
use crate::lang::nd_slice::NdSlice;
use crate::lang::subgroup::subgroup_barrier;

/// The left factor of a [`SumMatrix`]: a tile of `rows` by `depth`.
#[library]
#[derive(Clone, Copy)]
pub struct LeftMatrix<T: MatrixElement> {
    share: Share<T>,
}

/// The right factor of a [`SumMatrix`]: a tile of `depth` by `columns`.
#[library]
#[derive(Clone, Copy)]
pub struct RightMatrix<T: MatrixElement> {
    share: Share<T>,
}

/// A tile of `rows` by `columns` sums of products of `T`, which the lanes of a subgroup hold together.
///
/// It is in the device's matrix units if there are such for `T` and its [`MatrixShape`], and otherwise in ordinary
/// registers. The order in which it adds floats is the device's own.
///
/// The whole subgroup must call each function of a tile, with the same arguments, or the kernel is refused. Any lane may
/// run a closure for an element, and several may for the same one. So a closure should depend only on its argument, and
/// on values that the subgroup agrees on, and must have no barrier or subgroup operation.
///
/// ```
/// use ka::lang::{LeftMatrix, MatrixShape, RightMatrix, SumMatrix};
/// use ka::{f16, prelude::*};
///
/// const SHAPE: MatrixShape = MatrixShape::new(16, 16, 16);
///
/// /// Each subgroup computes 16 x 16 elements of `max(x * w, 0)`.
/// #[kernel]
/// fn layer(x: &NdSlice<f16, 2>, w: &NdSlice<f16, 2>, out: &mut NdSlice<f32, 2>) {
///     let [row, column] = group_position().map(|index| 16 * index);
///     let mut sums = SumMatrix::filled(SHAPE, 0.0);
///     for k in (0..x.shape()[1]).step_by(16) {
///         sums.add_product(&LeftMatrix::load_block(SHAPE, x, [row, k]), &RightMatrix::load_block(SHAPE, w, [k, column]));
///     }
///     sums.map(|sum| sum.max(0.0)).store_block(out, [row, column]);
/// }
///
/// let device = Device::new()?;
/// let x = Array::full(&device, [20, 40], f16::ONE)?;
/// let w = Array::full(&device, [40, 3], f16::from_f32(0.5))?;
/// let mut out = Array::zeros(&device, [20, 3])?;
/// layer(&x, &w, &mut out).workgroup([1, device.info().subgroup_size()]).launch_groups([2, 1])?;
/// assert_eq!(out.to_vec()?, [20.0; 60]);
/// # Ok::<(), ka::Error>(())
/// ```
#[doc(alias("wmma", "coopmat", "simdgroup_matrix", "fragment"))]
#[library]
#[derive(Clone, Copy)]
pub struct SumMatrix<T: MatrixElement> {
    share: Share<T::Sum>,
}

macro_rules! tiles {
    ($($tile:ident: $role:ident of $element:ty;)*) => {$(
        #[library]
        impl<T: MatrixElement> $tile<T> {
            /// A tile whose every element is `value`.
            pub fn filled(shape: MatrixShape, value: $element) -> Self {
                Self { share: Share::filled(Spread::new::<T>(shape, $role), value) }
            }

            /// A tile whose elements are computed from their row and column in it.
            pub fn from_fn(shape: MatrixShape, element: impl Fn([usize; 2]) -> $element) -> Self {
                Self { share: Share::from_fn(Spread::new::<T>(shape, $role), element) }
            }

            /// The tile whose element `[i, j]` is `elements[start + i * strides[0] + j * strides[1]]`. An index out of bounds
            /// is a fault, and a local array is refused.
            ///
            /// This is fastest from an array or shared memory, with one stride that is the constant 1, and with the first
            /// element and the other stride at multiples of 16 bytes.
            pub fn load(shape: MatrixShape, elements: &[$element], start: usize, strides: [usize; 2]) -> Self {
                let spread = Spread::new::<T>(shape, $role);
                check_slice(spread, elements, start, strides);
                let at = |position| op::index_unchecked(elements, index_of(position, start, strides));
                Self { share: Share::load(spread, op::is_dense(elements), strides, at) }
            }

            /// The tile of a matrix that starts at `corner`, with zeros where it goes past the edges.
            pub fn load_block(shape: MatrixShape, matrix: &NdSlice<$element, 2>, corner: [usize; 2]) -> Self {
                Self { share: load_block(Spread::new::<T>(shape, $role), matrix, corner) }
            }

            /// Applies a function to each element.
            #[must_use]
            pub fn map(&self, function: impl Fn($element) -> $element) -> Self {
                Self { share: self.share.map(function) }
            }
        }

        impl<T: MatrixElement> fmt::Debug for $tile<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($tile)).finish_non_exhaustive()
            }
        }
    )*};
}

tiles! {
    LeftMatrix: LEFT of T;
    RightMatrix: RIGHT of T;
    SumMatrix: SUMS of T::Sum;
}

#[library]
impl<T: MatrixElement> SumMatrix<T> {
    /// Adds `left * right`. It is a fault unless all three have one shape.
    #[doc(alias("mul_add", "mma_sync"))]
    pub fn add_product(&mut self, left: &LeftMatrix<T>, right: &RightMatrix<T>) {
        self.share = self.share.add_product(left.share, right.share);
    }

    /// Calls `visit` for each element, with its row and column in the tile, in the lane that holds it.
    pub fn for_each(&self, visit: impl FnMut([usize; 2], T::Sum)) {
        self.share.for_each(visit);
    }

    /// The reverse of [`load`](Self::load), which can also round the sums to a narrower type. It has a
    /// [`subgroup_barrier`] on both sides, so only other subgroups need a barrier of yours.
    pub fn store<U: MatrixElement<Sum = T::Sum>>(&self, elements: &mut [U], start: usize, strides: [usize; 2]) {
        let elements = &*elements;
        check_slice(self.share.spread, elements, start, strides);
        let at = |position| op::index_unchecked::<_, _, &mut U>(elements, index_of(position, start, strides));
        subgroup_barrier();
        self.share.store(op::is_dense(elements), strides, at);
        subgroup_barrier();
    }

    /// The reverse of [`load_block`](Self::load_block). It leaves out what goes past the edges.
    pub fn store_block<U: MatrixElement<Sum = T::Sum>>(&self, matrix: &mut NdSlice<U, 2>, corner: [usize; 2]) {
        let matrix = &*matrix;
        let room = room(matrix, corner);
        let at = |position| op::index_unchecked::<_, _, &mut U>(matrix, moved(position, corner));
        subgroup_barrier();
        if covers(room, self.share.spread) {
            self.share.store(op::is_dense(matrix), [matrix.shape()[1], 1], at);
        } else {
            self.share.for_each(|position, sum| {
                if is_within(position, room) {
                    *at(position) = U::from_sum(sum);
                }
            });
        }
        subgroup_barrier();
    }
}

#[library]
fn index_of([row, column]: [usize; 2], start: usize, strides: [usize; 2]) -> usize {
    op::exact_add(op::exact_add(start, op::exact_mul(row, strides[0])), op::exact_mul(column, strides[1]))
}

/// It divides, since a product of these numbers could overflow.
#[library]
fn check_slice<E>(spread: Spread, elements: &[E], start: usize, strides: [usize; 2]) {
    together((elements, start, strides));
    if op::is_checked() {
        let len = elements.len();
        let sides = spread.sides();
        let mut fits = start < len;
        let mut room = op::exact_sub(op::exact_sub(len, 1), start);
        #[unroll]
        for axis in 0..2 {
            let steps = sides[axis] - 1;
            fits &= steps == 0 || strides[axis] <= room / steps;
            room = op::exact_sub(room, op::exact_mul(strides[axis], steps));
        }
        assert!(
            fits,
            "tile out of bounds: the len is {len} but {sides:?} elements start at {start} with the strides {strides:?}"
        );
    }
}

#[library]
fn load_block<E: MatrixElement>(spread: Spread, matrix: &NdSlice<E, 2>, corner: [usize; 2]) -> Share<E> {
    let room = room(matrix, corner);
    let at = |position| op::index_unchecked::<_, _, &E>(matrix, moved(position, corner));
    if covers(room, spread) {
        Share::load(spread, op::is_dense(matrix), [matrix.shape()[1], 1], at)
    } else if room[0] == 0 || room[1] == 0 {
        Share::filled(spread, E::default())
    } else {
        // With a branch around each, the loads could not all be in flight together.
        Share::from_fn(spread, |position| {
            let nearest = *at(core::array::from_fn(|axis| position[axis].min(op::exact_sub(room[axis], 1))));
            if is_within(position, room) { nearest } else { E::default() }
        })
    }
}

/// How many rows and columns a matrix has from `corner` on.
#[library]
fn room<E>(matrix: &NdSlice<E, 2>, corner: [usize; 2]) -> [usize; 2] {
    together((matrix, corner));
    let shape = matrix.shape();
    core::array::from_fn(|axis| op::exact_sub(shape[axis], corner[axis].min(shape[axis])))
}

#[library]
fn covers(room: [usize; 2], spread: Spread) -> bool {
    let [rows, columns] = spread.sides();
    rows <= room[0] && columns <= room[1]
}

#[library]
fn is_within(position: [usize; 2], room: [usize; 2]) -> bool {
    (position[0] < room[0]) & (position[1] < room[1])
}

#[library]
fn moved(position: [usize; 2], corner: [usize; 2]) -> [usize; 2] {
    [op::exact_add(corner[0], position[0]), op::exact_add(corner[1], position[1])]
}
