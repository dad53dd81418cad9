//! The kernel's view of an N-dimensional array.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use ka_macros::library;

use super::intrinsics as op;
use crate::support::diverge;

/// An array or view of rank `N`, as a kernel's parameter. Index it with `[usize; N]`.
///
/// It exists only on a device: the host passes an [`Array`](crate::Array) or a view for it.
#[derive(Debug)]
pub struct NdSlice<T, const N: usize>(PhantomData<T>);

#[library]
impl<T, const N: usize> NdSlice<T, N> {
    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        op::shape(self)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape().into_iter().fold(1, op::exact_mul)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element at a position, if that is in bounds.
    pub fn get(&self, position: [usize; N]) -> Option<&T> {
        if op::in_bounds(self, position) { Some(op::index_unchecked(self, position)) } else { None }
    }

    /// The element at a position, if that is in bounds.
    pub fn get_mut(&mut self, position: [usize; N]) -> Option<&mut T> {
        op::pretend(self.get(position))
    }

    /// The element at a position, with no check.
    ///
    /// # Safety
    /// Each coordinate must be below its extent.
    pub unsafe fn get_unchecked(&self, position: [usize; N]) -> &T {
        op::index_unchecked(self, position)
    }

    /// The element at a position, with no check.
    ///
    /// # Safety
    /// Each coordinate must be below its extent.
    pub unsafe fn get_unchecked_mut(&mut self, position: [usize; N]) -> &mut T {
        op::index_unchecked(self, position)
    }
}

#[library]
impl<T> NdSlice<T, 2> {
    /// One row, as a slice. An index past the last row is a fault.
    pub fn row(&self, index: usize) -> &[T] {
        let [rows, columns] = self.shape();
        assert!(index < rows, "index out of bounds: there are {rows} rows but the index is {index}");
        op::computed(columns, move |column: usize| op::index_unchecked::<_, _, &T>(self, [index, column]))
    }

    /// One row, as a mutable slice.
    pub fn row_mut(&mut self, index: usize) -> &mut [T] {
        op::pretend(self.row(index))
    }
}

impl<T, const N: usize> Index<[usize; N]> for NdSlice<T, N> {
    type Output = T;

    fn index(&self, _: [usize; N]) -> &T {
        diverge()
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for NdSlice<T, N> {
    fn index_mut(&mut self, _: [usize; N]) -> &mut T {
        diverge()
    }
}
