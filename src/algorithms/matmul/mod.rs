//! Matrix products: their shapes, and which of three methods computes one.

mod direct;
mod lines;
mod output;
mod plan;
mod tiled;

use std::any::TypeId;

use ka_core::ensure;
use lines::{Lines, run_of};
pub use output::MatmulOutput;
use plan::{Plan, Sizes};

use super::arithmetic::multiply;
use super::operand::{mapped, scratch};
use super::reduce::Reduction;
use super::tile::words;
use super::{copy, elementwise};
use crate::lang::{MatrixElement, MatrixShape};
use crate::storage::Input;
use crate::{Result, op};

/// Tiles would be mostly padding for a product with fewer multiplications...
const LEAST_TILED_VOLUME: usize = 16 * 16 * 16;
/// ...or if its smaller factor has fewer elements, unless it has the depth of a matrix unit.
const LEAST_TILED_FACTOR: usize = 64;
/// With fewer sums than this, one invocation for each would leave even a CPU idle.
const LEAST_DIRECT_SUMS: usize = 64;

/// Two factors that fit, each as a batch of matrices. A batch of one serves for any.
pub struct Product {
    left: Input,
    right: Input,
    sizes: Sizes,
    /// Of the result, in the caller's rank.
    pub shape: Vec<usize>,
}

impl Product {
    /// A vector is a row on the left and a column on the right, and the result then lacks that axis.
    pub fn new(left: &Input, right: &Input) -> Result<Self> {
        left.check()?;
        right.check()?;
        left.check_device(right, "`matmul`")?;
        let shapes = [left.shape(), right.shape()];
        let as_batch = |shape: &[usize], vector: fn(usize) -> [usize; 3]| match *shape {
            [len] => vector(len),
            [rows, columns] => [1, rows, columns],
            _ => [shape[0], shape[1], shape[2]],
        };
        let own @ [own_batch, rows, depth] = as_batch(shapes[0], |len| [1, 1, len]);
        let other @ [other_batch, other_depth, columns] = as_batch(shapes[1], |len| [1, len, 1]);
        ensure!(
            depth == other_depth,
            InvalidArgument,
            "`matmul` cannot multiply the shapes {:?} and {:?}: the left has {depth} columns and the right has {other_depth} rows",
            shapes[0],
            shapes[1]
        );
        ensure!(
            own_batch == other_batch || own_batch == 1 || other_batch == 1,
            InvalidArgument,
            "`matmul` cannot multiply the shapes {:?} and {:?}: their batches must be equal, or one must be 1",
            shapes[0],
            shapes[1]
        );
        let batch = if own_batch == 1 { other_batch } else { own_batch };
        let ranks = shapes.map(<[usize]>::len);
        let axes = [(ranks.contains(&3), batch), (ranks[0] > 1, rows), (ranks[1] > 1, columns)];
        Ok(Self {
            left: left.reshaped(&own)?,
            right: right.reshaped(&other)?,
            sizes: Sizes { batch, rows, columns, depth },
            shape: axes.into_iter().filter_map(|(is_kept, extent)| is_kept.then_some(extent)).collect(),
        })
    }

    /// Writes the product of factors of `T` to an array or view of `U`.
    pub fn write<T: MatrixElement, U: MatrixElement<Sum = T::Sum>>(&self, out: &Input) -> Result<()> {
        ensure!(
            out.shape() == self.shape,
            InvalidArgument,
            "this product has the shape {:?}, and the output of `matmul_into` has {:?}",
            self.shape,
            out.shape()
        );
        self.left.check_device(out, "`matmul_into`")?;
        let Sizes { batch, rows, columns, depth } = self.sizes;
        if out.len() == 0 || depth == 0 {
            return elementwise::fill(out, U::default());
        }
        let out = out.reshaped(&[batch, rows, columns])?;
        // Kernels write along rows, so where columns lie together they compute the transpose.
        if Lines::of(&out)?.are_columns {
            let [left, right, out] = [&self.right, &self.left, &out].map(|input| input.permuted(&[0, 2, 1]));
            let sizes = Sizes { rows: columns, columns: rows, ..self.sizes };
            return Self { left: left?, right: right?, sizes, shape: Vec::new() }.compute::<T, U>(&out?);
        }
        self.compute::<T, U>(&out)
    }

    fn compute<T: MatrixElement, U: MatrixElement<Sum = T::Sum>>(&self, out: &Input) -> Result<()> {
        let device = out.device();
        let Sizes { batch, rows, columns, depth } = self.sizes;
        let unit = device.info().matrix_shapes::<T>().first().copied();
        let is_tiled = device.tuning().matmul_group > 0
            && words::<T>() <= 2
            && (rows * columns).saturating_mul(depth) >= LEAST_TILED_VOLUME
            && (rows.min(columns) * depth >= LEAST_TILED_FACTOR || unit.is_some_and(|unit| depth >= unit.depth));
        let is_vector = rows.min(columns) == 1 && device.tuning().matmul_vector_sums == 1;
        let is_few = batch * rows * columns < LEAST_DIRECT_SUMS && depth >= LEAST_TILED_VOLUME;
        device.together(|| match () {
            () if is_tiled && unit.is_some() => self.by_tiles::<T, T, U>(unit, out),
            () if is_vector || (is_few && !is_tiled) => self.by_reduction::<T, U>(out),
            () if is_tiled => self.by_tiles::<T, T::Sum, U>(None, out),
            () => self.directly::<T, U>(out),
        })
    }

    fn directly<T: MatrixElement, U: MatrixElement<Sum = T::Sum>>(&self, out: &Input) -> Result<()> {
        let factor = |input: &Input, reuse: usize| {
            let mut input = widened::<T, T::Sum>(input);
            let is_by_rows = || Lines::of(&input).map(|lines| lines.is_plain(1) && !lines.are_columns);
            if reuse >= out.device().tuning().matmul_copy_reuse && !is_by_rows()? {
                input = copy::collect::<T::Sum>(&input)?;
            }
            let shape = [self.sizes.batch, input.shape()[1], input.shape()[2]];
            input.rearranged(&|layout| layout.broadcast(&shape))
        };
        direct::multiply::<U>(&factor(&self.left, self.sizes.columns)?, &factor(&self.right, self.sizes.rows)?, out)
    }

    /// Sums a lazy array of all the products along its depth, which reads a matrix once for a vector.
    fn by_reduction<T: MatrixElement, U: MatrixElement<Sum = T::Sum>>(&self, out: &Input) -> Result<()> {
        let Sizes { batch, rows, columns, depth } = self.sizes;
        let spread = |input: &Input, shape: [usize; 3]| {
            let input = input.reshaped(&[&input.shape()[..1], &shape].concat())?;
            input.rearranged(&|layout| layout.broadcast(&[batch, rows, depth, columns]))
        };
        let mut factors = [spread(&self.left, [rows, depth, 1])?, spread(&self.right, [1, depth, columns])?];
        // The reduction follows the memory of the first.
        if columns > rows {
            factors.reverse();
        }
        let times = multiply::<T::Sum>();
        let pairs = factors[0].zipped(factors[1].clone());
        let products = mapped(&pairs, op!(|pair: (T, T)| (times)(pair.0.to_sum(), pair.1.to_sum())));
        sum_into::<U>(&products, 2, &out.reshaped(&[batch, rows, 1, columns])?)
    }

    /// The tiles are of `W`, which is `T` on a matrix unit and otherwise its sum.
    fn by_tiles<T, W, U>(&self, unit: Option<MatrixShape>, out: &Input) -> Result<()>
    where
        T: MatrixElement,
        W: MatrixElement<Sum = T::Sum>,
        U: MatrixElement<Sum = T::Sum>,
    {
        let device = out.device();
        let sizes = self.sizes;
        // A copy costs little beside a product that reads each element many times.
        let factor = |input: &Input, reuse: usize| {
            let is_reused = reuse >= device.tuning().matmul_copy_reuse;
            let mut lines = Lines::of(input)?;
            if is_reused && lines.are_columns && unit.is_none() {
                lines = Lines::of(&copy::collect::<T>(input)?)?;
            }
            lines.elements = widened::<T, W>(&lines.elements);
            if is_reused && !lines.is_plain(run_of::<W>()) { lines.padded::<W>() } else { Ok(lines) }
        };
        let left = factor(&self.left, sizes.columns)?;
        let right = factor(&self.right, sizes.rows)?;
        let (plan, slabs) = Plan::new::<W>(device, unit, sizes);
        let splits = sizes.depth.div_ceil(slabs * plan.slab);
        if splits == 1 {
            return tiled::multiply::<W, U>([&left, &right, &Lines::rows(out)?], sizes, plan, slabs);
        }
        let partials = scratch::<T::Sum>(device, &[splits * sizes.batch, sizes.rows, sizes.columns])?;
        tiled::multiply::<W, T::Sum>([&left, &right, &Lines::rows(&partials)?], sizes, plan, slabs)?;
        let shape = |first: usize| [first, sizes.batch, sizes.rows, sizes.columns];
        sum_into::<U>(&partials.reshaped(&shape(splits))?, 0, &out.reshaped(&shape(1))?)
    }
}

/// Elements of `T` as `W`, which is `T` or its sum.
fn widened<T: MatrixElement, W: MatrixElement>(input: &Input) -> Input {
    if TypeId::of::<T>() == TypeId::of::<W>() { input.clone() } else { mapped(input, op!(|value: T| value.to_sum())) }
}

/// Sums elements of `U::Sum` along an axis.
fn sum_into<U: MatrixElement>(terms: &Input, axis: usize, out: &Input) -> Result<()> {
    // A sum starts from +0, as those of the other methods do.
    let sum = Reduction { init: Some(Default::default()), ..Reduction::<U::Sum>::sum() };
    if TypeId::of::<U>() == TypeId::of::<U::Sum>() {
        return sum.along_into(terms, &[axis], out);
    }
    copy::copy_untiled(&mapped(&sum.along(terms, &[axis])?, op!(|sum: U::Sum| U::from_sum(sum))), out)
}
