//! Filters.

use crate::algorithms::index_fits;
use crate::algorithms::select::{self, Filter};
use crate::{Array, DeviceType, Op, Readable, Result, ScanAlgorithm};

macro_rules! selections {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The elements that pass a test, in row-major order. It waits for their number.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[5, 2, 7])?.filter(op!(|x| x > 2))?.to_vec()?, [5, 7]);
")]
            #[doc(alias("copy_if", "select"))]
            pub fn filter(&self, test: Op<'_, (T,), bool>) -> Result<Array<T>> {
                select::passing(&self.input, test, None).map(Array::new)
            }

            /// [`filter`](Self::filter) by a forced algorithm. One that cannot run is refused, never replaced.
            #[doc = $example!("
let a = Array::from_slice(&device, &[5, 2, 7])?;
assert_eq!(a.filter_with(op!(|x| x > 2), ka::ScanAlgorithm::MultiPass)?.to_vec()?, [5, 7]);
")]
            pub fn filter_with(&self, test: Op<'_, (T,), bool>, algorithm: ScanAlgorithm) -> Result<Array<T>> {
                select::passing(&self.input, test, Some(algorithm)).map(Array::new)
            }

            /// The values that an operator gives, in row-major order. It waits for their number.
            #[doc = $example!("
let a = Array::from_slice(&device, &[5u32, 2, 7])?;
assert_eq!(a.filter_map(op!(|x| x.checked_sub(3)))?.to_vec()?, [2, 4]);
")]
            pub fn filter_map<U: DeviceType>(&self, op: Op<'_, (T,), Option<U>>) -> Result<Array<U>> {
                select::values::<U>(&self.map(op).__input(), Filter::default()).map(Array::new)
            }

            /// The row-major indices of the elements that pass a test, ascending. It waits for their number.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[5, 2, 7])?.find_all(op!(|x| x > 2))?.to_vec()?, [0, 2]);
")]
            #[doc(alias("findall", "nonzero"))]
            pub fn find_all(&self, test: Op<'_, (T,), bool>) -> Result<Array<u32>> {
                index_fits::<u32>(self.len(), "`find_all_u64`")?;
                select::indices::<u32>(&self.map(test).__input(), Filter::default()).map(Array::new)
            }

            /// [`find_all`](Self::find_all) for over 2³² elements. It needs [64-bit integers](crate::DeviceInfo::has_int64).
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[5, 2, 7])?.find_all_u64(op!(|x| x > 2))?.to_vec()?, [0, 2]);
")]
            pub fn find_all_u64(&self, test: Op<'_, (T,), bool>) -> Result<Array<u64>> {
                select::indices::<u64>(&self.map(test).__input(), Filter::default()).map(Array::new)
            }
        }
    };
}

on_readable!(selections);
