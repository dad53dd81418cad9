//! What a kernel's body needs to run on the host, under the names that it has on a device.

use std::cell::Cell;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use ka::{Array, DeviceType};

thread_local! {
    /// The index of the running invocation, and then its position.
    static INVOCATION: Cell<[usize; 4]> = const { Cell::new([0; 4]) };
}

/// Runs some of a range's invocations, as nested loops would.
#[inline(always)]
pub fn for_each_invocation<const N: usize>(
    range: [usize; N],
    indices: std::ops::Range<usize>,
    mut invoke: impl FnMut(),
) {
    let width = range[N - 1];
    for row in indices.start / width..indices.end.div_ceil(width) {
        let mut place = [0; 4];
        (0..N - 1)
            .for_each(|axis| place[1 + axis] = row / range[axis + 1..N - 1].iter().product::<usize>() % range[axis]);
        for column in indices.start.saturating_sub(row * width)..width.min(indices.end - row * width) {
            place[0] = row * width + column;
            place[N] = column;
            INVOCATION.set(place);
            invoke();
        }
    }
}

#[inline(always)]
pub fn global_index() -> usize {
    INVOCATION.get()[0]
}

#[inline(always)]
pub fn global_position<const N: usize>() -> [usize; N] {
    std::array::from_fn(|axis| INVOCATION.get()[1 + axis])
}

/// A copy of an array. It also coerces to a slice.
#[derive(Clone)]
pub struct NdSlice<T, const N: usize> {
    elements: Vec<T>,
    shape: [usize; N],
}

impl<T: DeviceType, const N: usize> NdSlice<T, N> {
    pub fn download(array: &Array<T, N>) -> ka::Result<Self> {
        Ok(Self { elements: array.to_vec()?, shape: array.shape() })
    }
}

impl<T, const N: usize> NdSlice<T, N> {
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    #[inline(always)]
    fn offset(&self, position: [usize; N]) -> usize {
        assert!((0..N).all(|axis| position[axis] < self.shape[axis]), "a position is out of bounds");
        (0..N).fold(0, |offset, axis| offset * self.shape[axis] + position[axis])
    }
}

impl<T, const N: usize> Index<[usize; N]> for NdSlice<T, N> {
    type Output = T;

    fn index(&self, position: [usize; N]) -> &T {
        &self.elements[self.offset(position)]
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for NdSlice<T, N> {
    fn index_mut(&mut self, position: [usize; N]) -> &mut T {
        let offset = self.offset(position);
        &mut self.elements[offset]
    }
}

impl<T, const N: usize> Deref for NdSlice<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements
    }
}

impl<T, const N: usize> DerefMut for NdSlice<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements
    }
}
