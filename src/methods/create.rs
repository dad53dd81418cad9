//! Making arrays.

use crate::algorithms::transfer::upload;
use crate::algorithms::{copy, elementwise, scratch};
use crate::{Array, Device, DeviceType, Readable, Result, Shape};

impl<T: DeviceType> Array<T> {
    /// Uploads a slice. For a higher rank, follow it with [`into_shape`](Self::into_shape).
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        let array = Self::uninit(device, [values.len()])?;
        upload(&array.input, values).map(|()| array)
    }
}

impl<T: DeviceType, const N: usize> Array<T, N> {
    /// An array that holds whatever its memory held. The caller must write all of it.
    pub(super) fn uninit(device: &Device, shape: [usize; N]) -> Result<Self> {
        scratch::<T>(device, &shape).map(Self::new)
    }

    /// An array of zero bytes: 0, `false`, `None`, an enum's first variant.
    pub fn zeros(device: &Device, shape: impl Shape<N>) -> Result<Self> {
        elementwise::zeros::<T>(device, &shape.__extents()).map(Self::new)
    }

    /// An array with every element set to `value`.
    #[doc(alias = "ones")]
    pub fn full(device: &Device, shape: impl Shape<N>, value: T) -> Result<Self> {
        let mut array = Self::uninit(device, shape.__extents())?;
        array.fill(value).map(|()| array)
    }

    /// Joins arrays, views or lazy expressions along their first axis.
    ///
    /// # Errors
    /// If there are none, or their other axes differ.
    #[doc = shown!("
let a = Array::from_slice(&device, &[1, 2])?;
let b = Array::from_slice(&device, &[3])?;
assert_eq!(Array::concat([&a, &b, &a])?.to_vec()?, [1, 2, 3, 1, 2]);
")]
    #[doc(alias("cat", "concatenate", "vcat"))]
    pub fn concat(parts: impl IntoIterator<Item = impl Readable<T, N>>) -> Result<Self> {
        copy::concat::<T>(&parts.into_iter().map(|part| part.__input()).collect::<Vec<_>>()).map(Self::new)
    }

    /// The same elements in another shape with as many. Nothing is copied.
    pub fn into_shape<const M: usize>(self, shape: impl Shape<M>) -> Result<Array<T, M>> {
        Ok(Array::new(self.reshape(shape)?.input))
    }
}
