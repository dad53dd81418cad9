//! The product without shared memory, for the CPU device and for small matrices. It adds in the order of a plain loop.

use crate::algorithms::arithmetic::{add, multiply as times};
use crate::algorithms::operand::{reading_nd, writing_nd};
use crate::lang::*;
use crate::storage::Input;
use crate::{Result, kernel};

/// The longest side of an invocation's block.
const MAX_SIDE: usize = 8;

/// Each invocation computes a block of the result, and so loads less for each product.
///
/// # Safety
/// The shapes must be those of a product, and the range that of its blocks.
#[kernel(unchecked)]
unsafe fn multiply_blocks<U: MatrixElement>(
    #[constant] left: &NdSlice<U::Sum, 3>,
    #[constant] right: &NdSlice<U::Sum, 3>,
    out: &mut NdSlice<U, 3>,
    times: impl Fn(U::Sum, U::Sum) -> U::Sum,
    add: impl Fn(U::Sum, U::Sum) -> U::Sum,
    #[specialize] block: [usize; 2],
) {
    let [matrix, down, across] = global_position();
    let [_, rows, columns] = out.shape();
    let [top, first] = [down * block[0], across * block[1]];
    let zero: U::Sum = Default::default();
    let mut sums = [[zero; MAX_SIDE]; MAX_SIDE];
    for step in 0..left.shape()[2] {
        let mut rights = [zero; MAX_SIDE];
        #[unroll]
        for column in 0..block[1] {
            rights[column] = right[[matrix, step, if column == 0 { first } else { (first + column).min(columns - 1) }]];
        }
        #[unroll]
        for row in 0..block[0] {
            let factor = left[[matrix, (top + row).min(rows - 1), step]];
            #[unroll]
            for column in 0..block[1] {
                sums[row][column] = add(sums[row][column], times(factor, rights[column]));
            }
        }
    }
    #[unroll]
    for row in 0..block[0] {
        #[unroll]
        for column in 0..block[1] {
            if top + row < rows && first + column < columns {
                out[[matrix, top + row, first + column]] = U::from_sum(sums[row][column]);
            }
        }
    }
}

/// The factors are of `U::Sum`, and all three have the same batch.
pub fn multiply<U: MatrixElement>(left: &Input, right: &Input, out: &Input) -> Result<()> {
    let tuning = out.device().tuning();
    let [batch, rows, columns] = [0, 1, 2].map(|axis| out.shape()[axis]);
    let block = [tuning.matmul_direct_rows.min(rows), tuning.matmul_direct_columns.min(columns)];
    let out = &mut writing_nd::<U, 3>(out);
    // SAFETY: the caller has checked the shapes, and the range covers the result.
    unsafe { multiply_blocks(&reading_nd(left), &reading_nd(right), out, times(), add(), block) }.launch([
        batch,
        rows.div_ceil(block[0]),
        columns.div_ceil(block[1]),
    ])
}
