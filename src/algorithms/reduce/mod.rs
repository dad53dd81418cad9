//! Reductions. Each run of adjacent axes is reduced as one, from the last, in as many passes as it takes.

mod extrema;
mod flags;
mod kernels;
mod pass;

use std::any::TypeId;
use std::ops::{Add, Mul};

pub use extrema::{extrema, extrema_indices, extremum, extremum_index};
pub use flags::{contains, count, queue_count};
use ka_core::ensure;
use ka_core::types::Prim;
use kernels::FoldVariant;
pub use pass::{Pass, ReduceShape};

use super::arithmetic::{add, multiply};
use super::operand::{Combine, answer, reading, scratch, writing};
use super::tile::Extents;
use super::transfer::to_vec;
use super::{chunked, elementwise};
use crate::parts::optional::after;
use crate::storage::Input;
use crate::{DeviceType, Result, op};

/// An operator and how to fold with it.
pub struct Reduction<'a, T> {
    pub combine: Combine<'a, T>,
    pub commutes: bool,
    /// Goes once on the left of each output.
    pub init: Option<T>,
    /// The output for no elements.
    pub empty: Option<T>,
    pub shape: Option<ReduceShape>,
}

impl<'a, T: DeviceType> Reduction<'a, T> {
    pub fn ordered(combine: Combine<'a, T>, init: Option<T>) -> Self {
        Self { combine, commutes: false, init, empty: init, shape: None }
    }

    /// For an operator that commutes on primitives. Other types have their own, or ties that differ.
    pub fn built_in(combine: Combine<'a, T>, empty: Option<T>) -> Self {
        Self { combine, commutes: Prim::of(TypeId::of::<T>()).is_some(), init: None, empty, shape: None }
    }

    pub fn sum() -> Self
    where
        T: Add<Output = T> + Default,
    {
        Self::built_in(add(), Some(T::default()))
    }

    pub fn product() -> Self
    where
        T: Mul<Output = T>,
    {
        Self::built_in(multiply(), None)
    }

    /// Waits for the reduction of all elements.
    pub fn whole(&self, input: &Input) -> Result<Option<T>> {
        if input.len() == 0 {
            return input.check().and_then(|()| input.device().synchronize()).map(|()| self.empty);
        }
        let out = answer::<T>(input.device())?;
        self.whole_into(input, &out)?;
        Ok(to_vec(&out)?.pop())
    }

    pub fn whole_into(&self, input: &Input, out: &Input) -> Result<()> {
        ensure!(
            out.len() == 1,
            InvalidArgument,
            "a reduction goes to an array of 1 element, and this one has {}",
            out.len()
        );
        let rank = input.shape().len();
        self.along_into(input, &(0..rank).collect::<Vec<_>>(), &out.reshaped(&vec![1; rank])?)
    }

    pub fn along(&self, input: &Input, axes: &[usize]) -> Result<Input> {
        let out = scratch::<T>(input.device(), &reduced_shape(input, axes)?)?;
        self.along_into(input, axes, &out).map(|()| out)
    }

    pub fn along_into(&self, input: &Input, axes: &[usize], out: &Input) -> Result<()> {
        let shape = reduced_shape(input, axes)?;
        out.check_beside(&Input::indices(input.device(), &shape), "the output of this reduction")?;
        input.check()?;
        if input.len() == 0 {
            return self.empty.map_or(Ok(()), |empty| elementwise::fill(out, empty));
        }
        // Follow the memory, unless that changes the order of operands that do not commute.
        let mut order = input.memory_order();
        if !self.commutes && !order.iter().filter(|axis| axes.contains(axis)).is_sorted() {
            order.sort_unstable();
        }
        input.device().together(|| self.runs_of_axes(input.permuted(&order)?, &out.permuted(&order)?))
    }

    /// Reduces the axes on which the shapes differ.
    fn runs_of_axes(&self, mut input: Input, out: &Input) -> Result<()> {
        let mut shape = input.shape().to_vec();
        let kept = out.shape();
        loop {
            let end = (0..shape.len()).rfind(|&axis| shape[axis] != kept[axis]).map_or(0, |axis| axis + 1);
            let start = (0..end).rfind(|&axis| kept[axis] != 1).map_or(0, |axis| axis + 1);
            let extents = Extents::around(&shape, start..end);
            shape[start..end].fill(1);
            if shape == kept {
                return self.axis(&input, extents, self.init, out);
            }
            let partials = scratch::<T>(input.device(), &shape)?;
            self.axis(&input, extents, None, &partials)?;
            input = partials;
        }
    }

    fn axis(&self, input: &Input, extents: Extents, init: Option<T>, out: &Input) -> Result<()> {
        let pass = Pass::choose::<T>(input.device(), extents, self.commutes, self.shape)?;
        match extents.len.div_ceil(pass.chunk()) {
            1 => self.launch(input, extents, pass, 1, init, out),
            chunks => {
                self.axis(&self.partials(input, extents, pass, chunks)?, Extents { len: chunks, ..extents }, init, out)
            }
        }
    }

    /// The totals of the first chunks along the axis. None may be empty.
    pub(super) fn partials(&self, input: &Input, extents: Extents, pass: Pass, chunks: usize) -> Result<Input> {
        let partials = scratch::<T>(input.device(), &[extents.outer, chunks, extents.inner])?;
        self.launch(input, extents, pass, chunks, None, &partials).map(|()| partials)
    }

    fn launch(
        &self,
        input: &Input,
        extents: Extents,
        pass: Pass,
        chunks: usize,
        init: Option<T>,
        out: &Input,
    ) -> Result<()> {
        let Pass { tiling, group, passes } = pass;
        let Extents { outer, len, inner } = extents;
        if group.is_none() && inner >= chunked::LEAST_COLUMNS && chunked::is_chunked(input.device()) {
            let combine = self.combine.clone();
            let start = op!(|first: T| after(init, first, &combine));
            return chunked::reduce_columns(
                input,
                extents,
                [pass.chunk(), chunks],
                (combine.erased(), start.erased()),
                out,
            );
        }
        let variant = FoldVariant {
            tiling,
            commutes: self.commutes,
            contiguous: inner == 1 && group.is_none_or(|[.., columns]| columns == 1),
            aligned: extents.is_aligned(tiling),
            short: group.is_none() && len == tiling.items(),
        };
        let input = &reading(input);
        let out = &mut writing(out);
        let combine = self.combine.clone();
        match group {
            // SAFETY: the extents are the input's, and the range is the output's shape.
            None => unsafe { kernels::reduce_by_thread(input, extents, pass.chunk(), init, combine, out, variant) }
                .launch([outer, chunks, inner]),
            // SAFETY: likewise, and the workgroup is whole teams.
            Some(group) => unsafe { kernels::reduce_by_group(input, extents, passes, init, combine, out, variant) }
                .workgroup(group)
                .launch_groups([outer.div_ceil(group[0]), chunks, inner.div_ceil(group[2])]),
        }
    }
}

fn reduced_shape(input: &Input, axes: &[usize]) -> Result<Vec<usize>> {
    let mut shape = input.shape().to_vec();
    for &axis in axes {
        input.extent(axis)?;
        shape[axis] = 1;
    }
    Ok(shape)
}
