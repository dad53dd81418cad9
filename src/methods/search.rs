//! Searches and merges of sorted elements.

use std::cmp::Ordering;

use crate::algorithms::{merge, search};
use crate::{Array, DeviceType, IndexType, Op, Readable, Result, SortKey, Writable};

macro_rules! searches {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// For each needle, how many of these sorted elements are less than it: the first place to insert it.
            #[doc = $example!("
let sorted = Array::from_slice(&device, &[1, 2, 2, 5])?;
let needles = Array::from_slice(&device, &[2, 9])?;
assert_eq!(sorted.lower_bound(&needles)?.to_vec()?, [1, 4]);
")]
            #[doc(alias("searchsortedfirst", "searchsorted"))]
            pub fn lower_bound<const M: usize>(&self, needles: &impl Readable<T, M>) -> Result<Array<u32, M>>
            where
                T: SortKey,
            {
                self.lower_bound_by(needles, Op::total_order())
            }

            /// [`lower_bound`](Self::lower_bound) by a comparator, which takes an element and a needle.
            #[doc = $example!("
let falling = Array::from_slice(&device, &[5u32, 2, 2, 1])?;
let needles = Array::from_slice(&device, &[2u32])?;
assert_eq!(falling.lower_bound_by(&needles, op!(|x, needle| needle.cmp(&x)))?.to_vec()?, [1]);
")]
            pub fn lower_bound_by<U: DeviceType, const M: usize>(
                &self,
                needles: &impl Readable<U, M>,
                compare: Op<'_, (T, U), Ordering>,
            ) -> Result<Array<u32, M>> {
                search::bounds(&self.input, &needles.__input(), compare, false).map(Array::new)
            }

            /// [`lower_bound`](Self::lower_bound) among the elements' keys. The needles are keys.
            #[doc = $example!("
let sorted = Array::from_slice(&device, &[1i32, -2, 2, 5])?;
let needles = Array::from_slice(&device, &[2])?;
assert_eq!(sorted.lower_bound_by_key(&needles, op!(|x| x.abs()))?.to_vec()?, [1]);
")]
            pub fn lower_bound_by_key<K: SortKey, const M: usize>(
                &self,
                needles: &impl Readable<K, M>,
                key: Op<'_, (T,), K>,
            ) -> Result<Array<u32, M>> {
                self.map(key).lower_bound(needles)
            }

            /// Writes [`lower_bound`](Self::lower_bound) to an array or view, of `u64` for over 2³² elements.
            #[doc = $example!("
let sorted = Array::from_slice(&device, &[1, 2, 2, 5])?;
let needles = Array::from_slice(&device, &[2, 9])?;
let mut places = Array::<u32>::zeros(&device, 2)?;
sorted.lower_bound_into(&needles, &mut places)?;
assert_eq!(places.to_vec()?, [1, 4]);
")]
            pub fn lower_bound_into<I: IndexType, const M: usize>(
                &self,
                needles: &impl Readable<T, M>,
                out: &mut impl Writable<I, M>,
            ) -> Result<()>
            where
                T: SortKey,
            {
                self.lower_bound_by_into(needles, Op::total_order(), out)
            }

            /// Writes [`lower_bound_by`](Self::lower_bound_by) to an array or view.
            #[doc = $example!("
let falling = Array::from_slice(&device, &[5u32, 2, 2, 1])?;
let needles = Array::from_slice(&device, &[2u32])?;
let mut places = Array::<u32>::zeros(&device, 1)?;
falling.lower_bound_by_into(&needles, op!(|x, needle| needle.cmp(&x)), &mut places)?;
assert_eq!(places.to_vec()?, [1]);
")]
            pub fn lower_bound_by_into<U: DeviceType, I: IndexType, const M: usize>(
                &self,
                needles: &impl Readable<U, M>,
                compare: Op<'_, (T, U), Ordering>,
                out: &mut impl Writable<I, M>,
            ) -> Result<()> {
                search::bounds_into::<T, U, I>(&self.input, &needles.__input(), compare, false, &out.__input())
            }

            /// For each needle, how many of these sorted elements are at most it: the last place to insert it.
            #[doc = $example!("
let sorted = Array::from_slice(&device, &[1, 2, 2, 5])?;
let needles = Array::from_slice(&device, &[2, 9])?;
assert_eq!(sorted.upper_bound(&needles)?.to_vec()?, [3, 4]);
")]
            #[doc(alias("searchsortedlast"))]
            pub fn upper_bound<const M: usize>(&self, needles: &impl Readable<T, M>) -> Result<Array<u32, M>>
            where
                T: SortKey,
            {
                self.upper_bound_by(needles, Op::total_order())
            }

            /// [`upper_bound`](Self::upper_bound) by a comparator, which takes an element and a needle.
            #[doc = $example!("
let falling = Array::from_slice(&device, &[5u32, 2, 2, 1])?;
let needles = Array::from_slice(&device, &[2u32])?;
assert_eq!(falling.upper_bound_by(&needles, op!(|x, needle| needle.cmp(&x)))?.to_vec()?, [3]);
")]
            pub fn upper_bound_by<U: DeviceType, const M: usize>(
                &self,
                needles: &impl Readable<U, M>,
                compare: Op<'_, (T, U), Ordering>,
            ) -> Result<Array<u32, M>> {
                search::bounds(&self.input, &needles.__input(), compare, true).map(Array::new)
            }

            /// [`upper_bound`](Self::upper_bound) among the elements' keys. The needles are keys.
            #[doc = $example!("
let sorted = Array::from_slice(&device, &[1i32, -2, 2, 5])?;
let needles = Array::from_slice(&device, &[2])?;
assert_eq!(sorted.upper_bound_by_key(&needles, op!(|x| x.abs()))?.to_vec()?, [3]);
")]
            pub fn upper_bound_by_key<K: SortKey, const M: usize>(
                &self,
                needles: &impl Readable<K, M>,
                key: Op<'_, (T,), K>,
            ) -> Result<Array<u32, M>> {
                self.map(key).upper_bound(needles)
            }

            /// Writes [`upper_bound`](Self::upper_bound) to an array or view, of `u64` for over 2³² elements.
            #[doc = $example!("
let sorted = Array::from_slice(&device, &[1, 2, 2, 5])?;
let needles = Array::from_slice(&device, &[2, 9])?;
let mut places = Array::<u32>::zeros(&device, 2)?;
sorted.upper_bound_into(&needles, &mut places)?;
assert_eq!(places.to_vec()?, [3, 4]);
")]
            pub fn upper_bound_into<I: IndexType, const M: usize>(
                &self,
                needles: &impl Readable<T, M>,
                out: &mut impl Writable<I, M>,
            ) -> Result<()>
            where
                T: SortKey,
            {
                self.upper_bound_by_into(needles, Op::total_order(), out)
            }

            /// Writes [`upper_bound_by`](Self::upper_bound_by) to an array or view.
            #[doc = $example!("
let falling = Array::from_slice(&device, &[5u32, 2, 2, 1])?;
let needles = Array::from_slice(&device, &[2u32])?;
let mut places = Array::<u32>::zeros(&device, 1)?;
falling.upper_bound_by_into(&needles, op!(|x, needle| needle.cmp(&x)), &mut places)?;
assert_eq!(places.to_vec()?, [3]);
")]
            pub fn upper_bound_by_into<U: DeviceType, I: IndexType, const M: usize>(
                &self,
                needles: &impl Readable<U, M>,
                compare: Op<'_, (T, U), Ordering>,
                out: &mut impl Writable<I, M>,
            ) -> Result<()> {
                search::bounds_into::<T, U, I>(&self.input, &needles.__input(), compare, true, &out.__input())
            }

            /// These sorted elements and those of `other`, in one sorted array. Of equal elements, these come first. An input that is
            /// not sorted is a fault.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 4, 6])?;
assert_eq!(a.merge(&Array::from_slice(&device, &[2, 4])?)?.to_vec()?, [1, 2, 4, 4, 6]);
")]
            pub fn merge<const M: usize>(&self, other: &impl Readable<T, M>) -> Result<Array<T>>
            where
                T: SortKey,
            {
                self.merge_by(other, Op::total_order())
            }

            /// [`merge`](Self::merge) of elements that are sorted by a comparator.
            pub fn merge_by<const M: usize>(
                &self,
                other: &impl Readable<T, M>,
                compare: Op<'_, (T, T), Ordering>,
            ) -> Result<Array<T>> {
                merge::merge(&self.input, &other.__input(), compare).map(Array::new)
            }
        }
    };
}

on_readable!(searches);
