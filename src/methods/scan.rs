//! Scans.

use std::ops::{Add, Mul};

use crate::algorithms::arithmetic::{add, multiply};
use crate::algorithms::scan::scan;
use crate::{Array, DeviceType, Op, Result, ScanOptions, Writable};

macro_rules! scans {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The running sums, in row-major order and in the same shape. Integers wrap, and floats
            /// give the same bits on each run on one device.
            ///
            /// Neighbouring sums of floats are grouped differently, so one can be less than the one before
            /// by a rounding, even if no element is negative. Where they must never fall, as when a
            /// search samples from them, follow this with `scan(op!(|a, b| a.max(b)))`.
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[1, 2, 3])?.cumsum()?.to_vec()?, [1, 3, 6]);
")]
            #[doc(alias = "prefix_sum")]
            pub fn cumsum(&self) -> Result<Array<T, N>>
            where
                T: Add<Output = T>,
            {
                self.scan(add())
            }

            /// The running products, as [`cumsum`](Self::cumsum).
            #[doc = $example!("
assert_eq!(Array::from_slice(&device, &[2, 3, 4])?.cumprod()?.to_vec()?, [2, 6, 24]);
")]
            pub fn cumprod(&self) -> Result<Array<T, N>>
            where
                T: Mul<Output = T>,
            {
                self.scan(multiply())
            }

            /// Result `i` combines the elements up to and including `i`, in order. The operator need
            /// only be associative.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1u32, 5, 2, 7])?;
assert_eq!(a.scan(op!(|a, b| a.max(b)))?.to_vec()?, [1, 5, 5, 7]);
")]
            #[doc(alias("accumulate", "inclusive_scan"))]
            pub fn scan(&self, op: Op<'_, (T, T), T>) -> Result<Array<T, N>> {
                self.scan_with(op, ScanOptions::new())
            }

            /// Result `i` combines `init` and the elements before `i`. `init` need not be neutral.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3])?;
assert_eq!(a.exclusive_scan(10, op!(|a, b| a + b))?.to_vec()?, [10, 11, 13]);
")]
            pub fn exclusive_scan(&self, init: T, op: Op<'_, (T, T), T>) -> Result<Array<T, N>> {
                self.scan_with(op, ScanOptions::new().exclusive(init))
            }

            /// [`scan`](Self::scan) of each line along an axis.
            #[doc = $example!("
let a = Array::full(&device, [2, 3], 1)?;
assert_eq!(a.scan_axis(1, op!(|a, b| a + b))?.to_vec()?, [1, 2, 3, 1, 2, 3]);
")]
            pub fn scan_axis(&self, axis: usize, op: Op<'_, (T, T), T>) -> Result<Array<T, N>> {
                self.scan_with(op, ScanOptions::new().axis(axis))
            }

            /// Any scan: with an initial value, exclusive, along an axis, or by a forced algorithm.
            #[doc = $example!("
let a = Array::full(&device, [3, 2], 1)?;
let options = ka::ScanOptions::new().axis(0).exclusive(7);
assert_eq!(a.scan_with(op!(|a, b| a + b), options)?.to_vec()?, [7, 7, 8, 8, 9, 9]);
")]
            pub fn scan_with(&self, op: Op<'_, (T, T), T>, options: ScanOptions<T>) -> Result<Array<T, N>> {
                let mut out = Array::uninit(self.device(), self.shape())?;
                self.scan_into(op, options, &mut out).map(|()| out)
            }

            /// Writes [`scan_with`](Self::scan_with) to an array or view of the same shape.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2])?;
let mut out = Array::zeros(&device, 3)?;
a.scan_into(op!(|a, b| a + b), ka::ScanOptions::new(), &mut out.slice_mut(1..)?)?;
assert_eq!(out.to_vec()?, [0, 1, 3]);
")]
            pub fn scan_into(
                &self,
                op: Op<'_, (T, T), T>,
                options: ScanOptions<T>,
                out: &mut impl Writable<T, N>,
            ) -> Result<()> {
                scan(&self.input, &op, options, &out.__input())
            }
        }
    };
}

on_readable!(scans);

macro_rules! scans_in_place {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// Replaces the elements by [`scan_with`](Self::scan_with).
            #[doc = $example!("
let mut a = Array::from_slice(&device, &[1, 2, 3])?;
a.scan_in_place(op!(|a, b| a + b), ka::ScanOptions::new().inclusive(10))?;
assert_eq!(a.to_vec()?, [11, 13, 16]);
")]
            pub fn scan_in_place(&mut self, op: Op<'_, (T, T), T>, options: ScanOptions<T>) -> Result<()> {
                scan(&self.input, &op, options, &self.input)
            }
        }
    };
}

on_writable!(scans_in_place);
