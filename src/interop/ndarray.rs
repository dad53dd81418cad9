//! To and from ndarray's arrays.

use ka_core::error;
use ndarray::{ArrayRef, Dim, Dimension};

use crate::element::host_vec;
use crate::{Array, Device, DeviceType, Lazy, Result, View, ViewMut};

impl<T: DeviceType, const N: usize> Array<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Uploads an array or view of ndarray, in any memory order. It needs the feature `ndarray`.
    ///
    /// ```
    /// # use ka::prelude::*;
    /// let a = Array::from_ndarray(&Device::new()?, &ndarray::array![[1, 2], [3, 4]].t())?;
    /// assert_eq!(a.sum_axis(0)?.to_ndarray()?, ndarray::array![[3, 7]]);
    /// # Ok::<(), ka::Error>(())
    /// ```
    pub fn from_ndarray(device: &Device, values: &ArrayRef<T, Dim<[usize; N]>>) -> Result<Self> {
        let shape: [usize; N] = std::array::from_fn(|axis| values.shape()[axis]);
        if let Some(row_major) = values.as_slice() {
            return Array::from_slice(device, row_major)?.into_shape(shape);
        }
        let mut row_major = host_vec(values.len())?;
        values.iter().for_each(|&value| row_major.push(value));
        Array::from_slice(device, &row_major)?.into_shape(shape)
    }
}

macro_rules! to_ndarray {
    ($($ty:ty),*) => {$(
        impl<T: DeviceType, const N: usize> $ty
        where
            Dim<[usize; N]>: Dimension,
        {
            /// [`to_vec`](Self::to_vec) as a row-major array of ndarray. It needs the feature `ndarray`.
            pub fn to_ndarray(&self) -> Result<ndarray::Array<T, Dim<[usize; N]>>> {
                let array = ndarray::ArrayD::from_shape_vec(&self.shape()[..], self.to_vec()?);
                let array = array.and_then(ndarray::ArrayD::into_dimensionality);
                array.map_err(|cause| error!(InvalidArgument, "ndarray refuses the shape {:?}: {cause}", self.shape()))
            }
        }
    )*};
}

to_ndarray!(Array<T, N>, View<'_, T, N>, ViewMut<'_, T, N>, Lazy<'_, T, N>);
