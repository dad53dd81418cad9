//! What a kernel's body needs to run on the host, under the names that it has on a device.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use ka::{Array, DeviceType};

thread_local! {
    /// The index of the running invocation, and the range of its launch.
    static INVOCATION: RefCell<(usize, Vec<usize>)> = RefCell::default();
}

pub fn for_each_invocation<const N: usize>(range: [usize; N], mut invoke: impl FnMut()) {
    INVOCATION.set((0, range.into()));
    for index in 0..range.iter().product() {
        INVOCATION.with_borrow_mut(|invocation| invocation.0 = index);
        invoke();
    }
}

pub fn global_index() -> usize {
    INVOCATION.with_borrow(|invocation| invocation.0)
}

pub fn global_position<const N: usize>() -> [usize; N] {
    INVOCATION.with_borrow(|(index, range)| {
        std::array::from_fn(|axis| index / range[axis + 1..].iter().product::<usize>() % range[axis])
    })
}

/// A copy of an array. It also coerces to a slice.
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

    fn offset(&self, position: [usize; N]) -> usize {
        assert!(position.iter().zip(self.shape).all(|(&at, extent)| at < extent), "{position:?} is out of bounds");
        position.iter().zip(self.shape).fold(0, |offset, (at, extent)| offset * extent + at)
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
