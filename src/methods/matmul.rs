//! Matrix products.

use crate::algorithms::matmul::Product;
use crate::algorithms::scratch;
use crate::array::{Multiplies, Rank};
use crate::lang::MatrixElement;
use crate::{Array, DeviceType, MatmulOutput, Readable, Result, Writable};

macro_rules! products {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The matrix product. At rank 3 a factor is a batch of matrices, and at rank 1 it is a vector: a row on the left,
            /// and a column on the right. One matrix, or a batch of one, goes with each of the other's batch.
            ///
            /// Products are summed as [`MatrixElement::Sum`], and then rounded or wrapped to `T` once. The order of the sum
            /// depends on the device, the shapes and the strides, and is the same in each run.
            ///
            /// # Errors
            /// If the columns of `self` are not as many as the rows of `other`, or the batches differ.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3, 4, 5, 6])?.into_shape([2, 3])?;
assert_eq!(a.matmul(&a.transpose())?.to_vec()?, [14, 32, 32, 77]);
assert_eq!(a.matmul(&Array::from_slice(&device, &[1, 0, -1])?)?.to_vec()?, [-2, -2]);
")]
            #[doc(alias("gemm", "gemv", "bmm"))]
            pub fn matmul<const M: usize, const R: usize>(&self, other: &impl Readable<T, M>) -> Result<Array<T, R>>
            where
                T: MatrixElement,
                Rank<N>: Multiplies<M, R>,
            {
                let product = Product::new(&self.input, &other.__input())?;
                let out = scratch::<T>(self.input.device(), &product.shape)?;
                product.write::<T, T>(&out).map(|()| Array::new(out))
            }

            /// Writes [`matmul`](Self::matmul) to an array or view, which may also have the type of the sums.
            #[doc = $example!("
let a = Array::full(&device, [2, 3], ka::f16::MAX)?;
let mut out = Array::<f32, 2>::zeros(&device, [2, 2])?;
a.matmul_into(&Array::full(&device, [3, 2], ka::f16::ONE)?, &mut out)?;
assert_eq!(out.to_vec()?, [3.0 * 65504.0; 4]);
")]
            pub fn matmul_into<U, const M: usize, const R: usize>(
                &self,
                other: &impl Readable<T, M>,
                out: &mut impl Writable<U, R>,
            ) -> Result<()>
            where
                T: MatrixElement + MatmulOutput<U>,
                U: MatrixElement<Sum = T::Sum>,
                Rank<N>: Multiplies<M, R>,
            {
                Product::new(&self.input, &other.__input())?.write::<T, U>(&out.__input())
            }
        }
    };
}

on_readable!(products);
