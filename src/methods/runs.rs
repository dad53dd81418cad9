//! Runs of equal neighbours.

use crate::algorithms::arithmetic::add;
use crate::algorithms::{index_fits, mapped, runs};
use crate::storage::Input;
use crate::{Array, DeviceType, Op, Readable, Result, op};

/// The first element of each run.
fn heads<T: DeviceType + PartialEq>(elements: &Input) -> Result<Array<T>> {
    let nothing = mapped(&Input::indices(elements.device(), elements.shape()), op!(|_: usize| ()));
    runs::reduce_by_key::<T, ()>(elements, &nothing, op!(|(), ()| ())).map(|[heads, _]| Array::new(heads))
}

fn lengths<T: DeviceType + PartialEq>(elements: &Input) -> Result<(Array<T>, Array<u32>)> {
    index_fits::<u32>(elements.len(), "`reduce_by_key` to add a `1u64` for each")?;
    let ones = mapped(&Input::indices(elements.device(), elements.shape()), op!(|_: usize| 1u32));
    runs::reduce_by_key::<T, u32>(elements, &ones, add())
        .map(|[heads, lengths]| (Array::new(heads), Array::new(lengths)))
}

macro_rules! runs {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The first element of each run of equal neighbours, in row-major order. It waits for their number.
            ///
            /// Runs go by `==`, so each NaN is one of its own. Sort first to make all equal elements neighbours.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[1, 1, 2, 1])?.dedup()?.to_vec()?, [1, 2, 1]);
")]
            #[doc(alias("unique", "unique_consecutive"))]
            pub fn dedup(&self) -> Result<Array<T>>
            where
                T: PartialEq,
            {
                heads(&self.input)
            }

            /// [`dedup`](Self::dedup), with the length of each run.
            #[doc = $example!("
let (values, counts) = Array::from_slice(&device, &['a', 'a', 'b'])?.run_lengths()?;
assert_eq!((values.to_vec()?, counts.to_vec()?), (vec!['a', 'b'], vec![2, 1]));
")]
            #[doc(alias = "run_length_encode")]
            pub fn run_lengths(&self) -> Result<(Array<T>, Array<u32>)>
            where
                T: PartialEq,
            {
                lengths(&self.input)
            }

            /// [`dedup`](Self::dedup) of these keys, with the values of each run combined in order. The operator need only be
            /// associative.
            #[doc = $example!("
let keys = Array::from_slice(&device, &['a', 'a', 'b'])?;
let (keys, totals) = keys.reduce_by_key(&Array::from_slice(&device, &[1, 2, 4])?, op!(|a, b| a + b))?;
assert_eq!((keys.to_vec()?, totals.to_vec()?), (vec!['a', 'b'], vec![3, 4]));
")]
            #[doc(alias = "group_by")]
            pub fn reduce_by_key<V: DeviceType>(
                &self,
                values: &impl Readable<V, N>,
                op: Op<'_, (V, V), V>,
            ) -> Result<(Array<T>, Array<V>)>
            where
                T: PartialEq,
            {
                let [keys, totals] = runs::reduce_by_key::<T, V>(&self.input, &values.__input(), op)?;
                Ok((Array::new(keys), Array::new(totals)))
            }

            /// An inclusive [`scan`](Self::scan) of the values, which starts again with each run of these keys.
            #[doc = $example!("
let keys = Array::from_slice(&device, &['a', 'a', 'b'])?;
let values = Array::from_slice(&device, &[1, 2, 4])?;
assert_eq!(keys.scan_by_key(&values, op!(|a, b| a + b))?.to_vec()?, [1, 3, 4]);
")]
            #[doc(alias("inclusive_scan_by_key", "segmented_scan"))]
            pub fn scan_by_key<V: DeviceType>(
                &self,
                values: &impl Readable<V, N>,
                op: Op<'_, (V, V), V>,
            ) -> Result<Array<V, N>>
            where
                T: PartialEq,
            {
                runs::scan_by_key::<T, V>(&self.input, &values.__input(), op).map(Array::new)
            }
        }
    };
}

on_readable!(runs);
