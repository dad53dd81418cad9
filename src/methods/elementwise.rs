//! Shapes, transfers, copies and updates in place.

use crate::algorithms::{copy, elementwise, transfer};
use crate::{Array, Device, DeviceType, Op, Readable, Result, Shape, Writable};

macro_rules! reading_elements {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The device that it is on.
            pub fn device(&self) -> &Device {
                self.input.device()
            }

            /// The extent of each axis.
            pub fn shape(&self) -> [usize; N] {
                std::array::from_fn(|axis| self.input.shape()[axis])
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.input.len()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Downloads the element at a position. It waits for the device, so take many with [`to_vec`](Self::to_vec).
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3, 4])?.into_shape([2, 2])?;
assert_eq!(a.get([1, 0])?, 3);
")]
            pub fn get(&self, position: impl Shape<N>) -> Result<T> {
                transfer::element(&self.input, &position.__extents())
            }

            /// Waits for earlier work, and downloads the elements in row-major order.
            ///
            /// # Errors
            /// A fault of an earlier kernel, as [`Device::synchronize`].
            pub fn to_vec(&self) -> Result<Vec<T>> {
                transfer::to_vec(&self.input)
            }

            /// [`to_vec`](Self::to_vec) without blocking: it queues the download, and gives a future. Later writes do not
            /// change the result. Until it is taken, the elements are in pinned memory of the host.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3])?;
let download = a.to_vec_async()?;
assert_eq!(download.wait()?, [1, 2, 3]); // or `download.await?`
")]
            pub fn to_vec_async(&self) -> Result<crate::Pending<Vec<T>>> {
                transfer::to_vec_async(&self.input)
            }

            /// [`to_vec`](Self::to_vec) into a slice with as many elements, which saves allocating one.
            pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
                transfer::copy_to_slice(&self.input, values)
            }

            /// The elements in a new dense array.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3, 4])?.into_shape([2, 2])?;
assert_eq!(a.transpose().collect()?.to_vec()?, [1, 3, 2, 4]);
")]
            #[doc(alias("copy", "to_owned"))]
            pub fn collect(&self) -> Result<Array<T, N>> {
                copy::collect::<T>(&self.input).map(Array::new)
            }

            /// Writes the elements to an array or view of the same shape.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2])?;
let mut b = Array::zeros(&device, 3)?;
a.map(op!(|x| -x)).collect_into(&mut b.slice_mut(1..)?)?;
assert_eq!(b.to_vec()?, [0, -1, -2]);
")]
            #[doc(alias("copyto", "map_into"))]
            pub fn collect_into(&self, out: &mut impl Writable<T, N>) -> Result<()> {
                copy::copy::<T>(&self.input, &out.__input())
            }
        }
    };
}

on_readable!(reading_elements);

macro_rules! writing_elements {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// Uploads as many values as there are elements, in row-major order.
            pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
                transfer::upload(&self.input, values)
            }

            /// Copies an array, a view or a [`Lazy`](crate::Lazy) of the same shape on the same device.
            #[doc(alias("assign", "copyto"))]
            pub fn copy_from(&mut self, source: &impl Readable<T, N>) -> Result<()> {
                copy::copy::<T>(&source.__input(), &self.input)
            }

            /// Sets every element to `value`.
            #[doc = $example!("
let mut a = Array::zeros(&device, 3)?;
a.slice_mut(..2)?.fill(Some(7))?;
assert_eq!(a.to_vec()?, [Some(7), Some(7), None]);
")]
            pub fn fill(&mut self, value: T) -> Result<()> {
                elementwise::fill(&self.input, value)
            }

            /// Replaces each element by the operator's result.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[1, 2, 3])?;
a.map_in_place(op!(|x| x * x))?;
assert_eq!(a.to_vec()?, [1, 4, 9]);
")]
            #[doc(alias("mapv_inplace", "transform"))]
            pub fn map_in_place(&mut self, op: Op<'_, (T,), T>) -> Result<()> {
                elementwise::apply(&self.input, op)
            }

            /// Replaces each element by the operator's result on it and the one at the same position in
            /// `other`. For more sources, `zip` them.
            #[doc = $example!("
let x = Array::from_slice(&device, &[1, 2])?;
let mut y = Array::from_slice(&device, &[10, 20])?;
y.zip_map_in_place(&x, op!(|y, x| y + 3 * x))?;
assert_eq!(y.to_vec()?, [13, 26]);
")]
            #[doc(alias = "zip_mut_with")]
            pub fn zip_map_in_place<U: DeviceType>(
                &mut self,
                other: &impl Readable<U, N>,
                op: Op<'_, (T, U), T>,
            ) -> Result<()> {
                elementwise::update(&self.input, &other.__input(), op)
            }

            /// Reverses the row-major order of the elements.
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[1, 2, 3])?;
a.reverse()?;
assert_eq!(a.to_vec()?, [3, 2, 1]);
")]
            pub fn reverse(&mut self) -> Result<()> {
                elementwise::reverse(&self.input)
            }
        }
    };
}

on_writable!(writing_elements);
