//! Copying, which also computes lazy expressions.

use ka_core::types::{Layout, intern};
use ka_core::{ensure, error};

use super::operand::{reading, reading_nd, scratch, writing, writing_nd};
use super::tile::words;
use crate::lang::*;
use crate::storage::{Input, Node, Region};
use crate::{DeviceType, Result, kernel};

/// An invocation copies an element of up to this many units. A larger one is shared out.
const MAX_UNITS: usize = 4;

/// Staging goes by the arguments' own element types, so this one instance copies them all.
///
/// # Safety
/// The range must be the length of both.
#[kernel(unchecked)]
unsafe fn map(#[constant] from: &[()], to: &mut [()]) {
    to[global_index()] = from[global_index()];
}

/// Copies square tiles through shared memory, reading down the columns and writing along the rows.
///
/// # Safety
/// The shapes must be equal, with a workgroup for each tile.
#[kernel(unchecked)]
unsafe fn transpose<T: DeviceType>(#[constant] from: &NdSlice<T, 3>, to: &mut NdSlice<T, 3>) {
    let [batch, down, across] = group_position();
    let [_, slow, fast] = local_position();
    let [_, step, side] = group_shape();
    let [_, height, width] = to.shape();
    let top = down * side;
    let left = across * side;
    // The padding puts a column's elements in different banks.
    let tile = shared_uninit_slice::<T>(side * (side + 1));
    #[unroll]
    for pass in 0..side / step {
        let column = pass * step + slow;
        tile[fast * (side + 1) + column] = from[[batch, (top + fast).min(height - 1), (left + column).min(width - 1)]];
    }
    barrier();
    #[unroll]
    for pass in 0..side / step {
        let row = pass * step + slow;
        if top + row < height && left + fast < width {
            to[[batch, top + row, left + fast]] = tile[row * (side + 1) + fast];
        }
    }
}

/// The same memory with no floats, enums or 64-bit numbers, which a device may lack or change.
fn plain(region: &Region) -> Input {
    let units = region.units();
    match units.layout.top().shape.last() {
        Some(&count @ ..=MAX_UNITS) => Region { ty: intern(Layout::array(units.ty, count)), ..region.clone() }.into(),
        _ => units.into(),
    }
}

/// Copies between equal shapes.
pub fn copy<T: DeviceType>(from: &Input, to: &Input) -> Result<()> {
    from.check_beside(to, "a copy")?;
    if let (Some(fours), Node::Region(region)) = (from.in_fours(), &*to.0)
        && let Some(to_fours) = region.in_fours()
    {
        let rest = 4 * fours.len()..from.len();
        copy_untiled(&fours, &to_fours.into())?;
        return if rest.is_empty() { Ok(()) } else { copy_untiled(&from.part(rest.clone())?, &to.part(rest)?) };
    }
    let order = to.memory_order();
    let from = from.permuted(&order)?;
    let to = to.permuted(&order)?;
    let moves = |&axis: &usize| to.shape()[axis] > 1;
    if let (Some(read), Some(written)) = (from.memory_order().into_iter().rfind(moves), (0..order.len()).rfind(moves))
        && read != written
        && to.shape()[read].min(to.shape()[written]) >= to.device().tuning().transpose_least
        && let Some(side) = tile_side::<T>(&to)
    {
        return copy_tiles::<T>(&from, &to, [read, written], side);
    }
    copy_untiled(&from, &to)
}

/// The same in row-major order, without the element's Rust type.
pub fn copy_untiled(from: &Input, to: &Input) -> Result<()> {
    let (from, to) = if let (Node::Region(from), Node::Region(to)) = (&*from.0, &*to.0) {
        (plain(from), plain(to))
    } else {
        (from.clone(), to.clone())
    };
    // SAFETY: the shapes are equal.
    unsafe { map(&reading(&from), &mut writing(&to)) }.launch(to.len())
}

fn tile_side<T: DeviceType>(to: &Input) -> Option<usize> {
    let target = &to.device().description().target;
    let most = to.device().tuning().transpose_side;
    let fits = |&side: &usize| {
        side <= most && side * (side + 1) * 4 * words::<T>() <= target.capabilities.max_shared_bytes as usize
    };
    // Moving the bits of 64-bit numbers must not need the feature.
    [64, 32, 16]
        .into_iter()
        .find(fits)
        .filter(|_| T::__ty().align <= 4 || (target.capabilities.int64 && target.capabilities.float64))
}

/// `axes` are the fastest of `from` and of `to`.
fn copy_tiles<T: DeviceType>(from: &Input, to: &Input, axes: [usize; 2], side: usize) -> Result<()> {
    let order: Vec<usize> = (0..to.shape().len()).filter(|axis| !axes.contains(axis)).chain(axes).collect();
    let [height, width] = axes.map(|axis| to.shape()[axis]);
    let batches = to.len() / (height * width);
    let group = to.device().description().target.tuning.group_size as usize;
    let [from, to] = [from, to].map(|input| input.permuted(&order)?.reshaped(&[batches, height, width]));
    // SAFETY: the shapes are equal, and the launch covers them.
    unsafe { transpose::<T>(&reading_nd(&from?), &mut writing_nd(&to?)) }
        .workgroup([group / side, side])
        .launch_groups([batches, height.div_ceil(side), width.div_ceil(side)])
}

pub fn collect<T: DeviceType>(from: &Input) -> Result<Input> {
    let to = scratch::<T>(from.device(), from.shape())?;
    copy::<T>(from, &to).map(|()| to)
}

/// Joins inputs along their first axis.
pub fn concat<T: DeviceType>(parts: &[Input]) -> Result<Input> {
    let first =
        parts.first().ok_or_else(|| error!(InvalidArgument, "`concat` needs an array to take its device from"))?;
    first.extent(0)?;
    let mut shape = [&[0], &first.shape()[1..]].concat();
    for part in parts {
        ensure!(
            part.shape()[1..] == shape[1..],
            InvalidArgument,
            "`concat` joins along the first axis, so the others must agree, but the shapes are {:?} and {:?}",
            first.shape(),
            part.shape()
        );
        shape[0] = shape[0].saturating_add(part.shape()[0]);
    }
    let out = scratch::<T>(first.device(), &shape)?;
    let mut start = 0;
    for part in parts {
        copy::<T>(part, &out.part(start..start + part.len())?.reshaped(part.shape())?)?;
        start += part.len();
    }
    Ok(out)
}
