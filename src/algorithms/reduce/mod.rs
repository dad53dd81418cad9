//! Reductions. Each run of adjacent axes is reduced as one, from the last, in as many passes as it takes.

mod kernels;
mod plan;

use std::any::TypeId;
use std::cmp::Ordering;

use ka_core::ensure;
use ka_core::types::Prim;
use kernels::Plan;
pub use plan::{Pass, ReduceShape};

use super::tile::{Extents, Tiling};
use super::{Combine, answer, elementwise, reading, scratch, writing};
use crate::array::Input;
use crate::lang::intrinsics::{natural_cmp, wrapping_product, wrapping_sum};
use crate::{Array, DeviceType, Result, SortKey, device, op};

/// `+`, which wraps for integers. `T` must implement `Add`.
pub fn add<T: DeviceType>() -> Combine<'static, T> {
    op!(|a: T, b: T| wrapping_sum(a, b))
}

/// `*` likewise.
pub fn multiply<T: DeviceType>() -> Combine<'static, T> {
    op!(|a: T, b: T| wrapping_product(a, b))
}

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
        T: Default,
    {
        Self::built_in(add(), Some(T::default()))
    }

    pub fn product() -> Self {
        Self::built_in(multiply(), None)
    }

    /// Waits for the reduction of all elements.
    pub fn whole(&self, input: &Input) -> Result<Option<T>> {
        if input.len() == 0 {
            return input.check().and_then(|()| input.device().synchronize()).map(|()| self.empty);
        }
        let out = answer::<T>(input.device())?;
        self.whole_into(input, &out)?;
        Ok(Array::<T>::new(out).to_vec()?.pop())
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
        let (mut shape, kept) = (input.shape().to_vec(), out.shape());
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
        let (Pass { tiling, group, passes }, Extents { outer, len, inner }) = (pass, extents);
        let plan = Plan {
            tiling,
            commutes: self.commutes,
            contiguous: inner == 1 && group.is_none_or(|[.., columns]| columns == 1),
            aligned: extents.is_aligned(tiling),
            short: group.is_none() && len == tiling.items(),
        };
        let (input, out, combine) = (&reading(input), &mut writing(out), self.combine.clone());
        match group {
            // SAFETY: the extents are the input's, and the range is the output's shape.
            None => unsafe { kernels::reduce_by_thread(input, extents, pass.chunk(), init, combine, out, plan) }
                .launch([outer, chunks, inner]),
            // SAFETY: likewise, and the workgroup is whole teams.
            Some(group) => unsafe { kernels::reduce_by_group(input, extents, passes, init, combine, out, plan) }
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

/// Waits for how many flags are set.
pub fn count(flags: &Input) -> Result<usize> {
    let flags = reading::<bool>(flags);
    if u32::try_from(flags.len()).is_ok() {
        flags.map(op!(|flag| u32::from(flag))).sum().map(|count| count as usize)
    } else {
        flags.map(op!(|flag| u64::from(flag))).sum().map(|count| count as usize)
    }
}

/// Waits for whether any flag is `wanted`.
pub fn contains(flags: &Input, wanted: bool) -> Result<bool> {
    let (device, tuning) = (flags.device(), flags.device().tuning());
    let tiling = Tiling::for_words(tuning.reduce_items / tuning.reduce_run, tuning.reduce_run, 1);
    let tiles = flags.len().div_ceil(tuning.reduce_group * tiling.items());
    let mut found = Array::<u32>::zeros(device, 1)?;
    flags.check()?;
    // SAFETY: `found` has an element.
    unsafe { kernels::find_any(&reading(&flags.permuted(&flags.memory_order())?), wanted, &mut found, tiling) }
        .workgroup(tuning.reduce_group)
        .launch_groups(tiles.min(tuning.reduce_groups))?;
    Ok(found.to_vec()? != [0])
}

/// Compares for an extremum: `Less` if `a` wins. A value that has no order, such as NaN, never does.
#[device]
fn rank<T: DeviceType>(a: T, b: T, greatest: bool) -> Ordering {
    let is_unordered = |value: T| natural_cmp(&value, &value).is_none();
    let order = if greatest { natural_cmp(&b, &a) } else { natural_cmp(&a, &b) };
    order.unwrap_or(is_unordered(a).cmp(&is_unordered(b)))
}

/// Ties go as in `Iterator::min` and `max`: to the first and to the last.
pub fn extremum<T: SortKey, const GREATEST: bool>(input: &Input) -> Result<Option<T>> {
    let wins = op!(|a: T, b: T| match rank(a, b, GREATEST) {
        Ordering::Less => a,
        Ordering::Equal if !GREATEST => a,
        _ => b,
    });
    Reduction::built_in(wins, None).whole(input)
}

/// Ties go to the first.
pub fn extremum_index<T: SortKey, const GREATEST: bool>(input: &Input) -> Result<Option<usize>> {
    let wins =
        op!(|a: (usize, T), b: (usize, T)| if rank(a.1, b.1, GREATEST).then(a.0.cmp(&b.0)).is_lt() { a } else { b });
    let reduction = Reduction { commutes: true, ..Reduction::ordered(wins, None) };
    Ok(reduction.whole(&input.enumerated())?.map(|(index, _)| index))
}
