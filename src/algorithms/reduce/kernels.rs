//! The kernels of a reduction. Each cuts the middle axis of its [`Extents`] into chunks, and reduces
//! every chunk to one element.

use crate::algorithms::tile::Extents;
use crate::lang::*;
use crate::parts::optional::{after, lifted};
use crate::parts::{Items, Tiling};
use crate::{DeviceType, device, kernel};

/// The choices that a reducing kernel is compiled for.
#[device]
#[derive(Clone, Copy)]
pub struct FoldVariant {
    pub tiling: Tiling,
    /// Whether the operands may change places.
    pub commutes: bool,
    /// Whether the axis is the last, and a workgroup has one column.
    pub contiguous: bool,
    /// See [`Extents::is_aligned`].
    pub aligned: bool,
    /// For [`reduce_by_thread`]: whether the whole axis is exactly one batch.
    pub short: bool,
}

/// Folds one batch in order. `across` combines a row's runs between the invocations that read it.
#[device]
fn fold_batch<T: DeviceType>(
    tiling: Tiling,
    get: impl Fn(usize) -> Option<T>,
    across: impl Fn(Option<T>) -> Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> Option<T> {
    let own = Items::from_fn(tiling.items(), get);
    let mut total = None;
    #[unroll]
    for row in 0..tiling.rows {
        let mut run = None;
        #[unroll]
        for step in 0..tiling.run {
            run = lifted(run, own[row * tiling.run + step], combine);
        }
        total = lifted(total, across(run), combine);
    }
    total
}

/// Folds `count` elements that so many readers share. Folding each batch apart keeps a float's
/// rounding error small.
///
/// # Safety
/// `get` must take any index below `count`.
#[device(unchecked)]
unsafe fn fold_range<T: DeviceType>(
    tiling: Tiling,
    [count, reader, readers]: [usize; 3],
    get: impl Fn(usize) -> T,
    across: impl Fn(Option<T>) -> Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> Option<T> {
    let size = readers * tiling.items();
    let mut total = None;
    let place = |batch: usize, item: usize| batch * size + tiling.place(item, reader, readers);
    for batch in 0..count / size {
        total = lifted(total, fold_batch(tiling, |item| Some(get(place(batch, item))), &across, combine), combine);
    }
    if size > 1 && count % size > 0 {
        let inside = |index: usize| (index < count).then_some(get(index.min(count - 1)));
        total = lifted(total, fold_batch(tiling, |item| inside(place(count / size, item)), &across, combine), combine);
    }
    total
}

/// One invocation for each chunk.
///
/// # Safety
/// The range must be the shape of `out`: `[outer, chunks, inner]`, with no empty chunk.
#[kernel(unchecked)]
pub unsafe fn reduce_by_thread<T: DeviceType>(
    #[constant] elements: &[T],
    extents: Extents,
    chunk: usize,
    init: Option<T>,
    combine: impl Fn(T, T) -> T,
    out: &mut [T],
    #[specialize] variant: FoldVariant,
) {
    let [outer, index, column] = global_position();
    let (len, start) = if variant.short { (variant.tiling.items(), 0) } else { (extents.len, index * chunk) };
    let (inner, column) = if variant.contiguous { (1, 0) } else { (extents.inner, column) };
    let get = |index: usize| elements[(outer * len + start) * inner + column + index * inner];
    let total = if variant.short {
        fold_batch(variant.tiling, |item| Some(get(item)), |run| run, &combine)
    } else {
        fold_range(variant.tiling, [chunk.min(len - start), 0, 1], get, |run| run, &combine)
    };
    if let Some(total) = total {
        out[global_index()] = after(init, total, &combine);
    }
}

/// A workgroup of the shape `[outputs, slices, columns]` cuts each of its chunks into slices, of
/// `passes` batches each. Its shape decides whether that is a few lanes for each short row, the
/// whole group for one output, or a tile of neighbouring columns.
///
/// # Safety
/// The workgroups must cover `out`, of the shape `[outer, chunks, inner]`, with no empty chunk.
/// `slices * columns` must divide the subgroup's size or be a multiple of it, and so must `columns`.
#[kernel(unchecked)]
pub unsafe fn reduce_by_group<T: DeviceType>(
    #[constant] elements: &[T],
    extents: Extents,
    passes: usize,
    init: Option<T>,
    combine: impl Fn(T, T) -> T,
    out: &mut [T],
    #[specialize] variant: FoldVariant,
) {
    let [outputs, slices, columns] = group_shape();
    let [own_output, slice, own_column] = local_position();
    let [outer, _, column] = global_position();
    let [_, chunk, _] = group_position();
    let [_, chunks, _] = grid_shape();
    let (inner, column) = if variant.contiguous { (1, 0) } else { (extents.inner, column) };
    // A team is the slices of an output that are in one subgroup.
    let lanes = slices.min((subgroup_size() / columns).max(1));
    let teams = slices / lanes;
    let items = variant.tiling.items();
    let team = if lanes > 1 { subgroup_index() % teams } else { slice };
    let in_team = |value| subgroup_reduce_lanes(value, lanes, columns, |a, b| lifted(a, b, &combine));

    // To keep the order, a team reads a range of its own and combines each row. Otherwise all
    // slices share the rows. Invocations past the last output repeat it, and write nothing.
    let (first, reader, readers) =
        if variant.commutes { (0, slice, slices) } else { (team * lanes, slice % lanes, lanes) };
    let start = (chunk * slices + first) * passes * items;
    let count = extents.len.saturating_sub(start).min(readers * passes * items);
    let pitch = if variant.aligned { extents.len / variant.tiling.run * variant.tiling.run } else { extents.len };
    let base = (outer.min(extents.outer - 1) * pitch + start) * inner + column.min(inner - 1);
    let across = |run| if variant.commutes { run } else { in_team(run) };
    let own =
        fold_range(variant.tiling, [count, reader, readers], |index| elements[base + index * inner], across, &combine);
    let mut total = if variant.commutes { in_team(own) } else { own };

    if teams > 1 {
        let totals = shared_uninit_slice::<Option<T>>(outputs * teams * columns);
        let slot = |team: usize| (own_output * teams + team) * columns + own_column;
        if slice % lanes == 0 {
            totals[slot(team)] = total;
        }
        barrier();
        if slice == 0 {
            for team in 1..teams {
                total = lifted(total, totals[slot(team)], &combine);
            }
        }
    }
    if let Some(total) = total.filter(|_| slice == 0 && outer < extents.outer && column < inner) {
        out[(outer * chunks + chunk) * inner + column] = after(init, total, &combine);
    }
}
