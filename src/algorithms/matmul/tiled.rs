//! The product on a GPU. A workgroup takes a block of the result, and brings slabs of both factors to shared memory. Its
//! subgroups multiply tiles of those, while the next slabs are on their way.

use super::lines::{Form, Lines, MAX_RUN, Strides, clamped_place, line_start, run_of};
use super::plan::{MAX_RUNS, Plan, REGROUP_PADDING, Sizes};
use crate::algorithms::operand::{reading, writing};
use crate::lang::*;
use crate::{Result, device, kernel};

type Runs<T> = [[T; MAX_RUN]; MAX_RUNS];

/// What a workgroup needs of one factor: `side` of its rows or columns, through the whole depth.
#[device]
struct Panel<'a, T> {
    elements: &'a [T],
    strides: Strides,
    form: Form,
    matrix: usize,
    /// The first of those rows or columns, and how many the factor has.
    first: usize,
    extent: usize,
    side: usize,
    depth: usize,
    /// Whether the factor's lines go along the depth. Those of its slabs go the same way.
    is_along: bool,
    plan: Plan,
}

#[device]
impl<T: MatrixElement> Panel<'_, T> {
    /// Turns a pair for the side and the depth into one for the lines and the places in them, or back.
    fn oriented(&self, [across, along]: [usize; 2]) -> [usize; 2] {
        if self.is_along { [across, along] } else { [along, across] }
    }

    fn slab_shape(&self) -> [usize; 2] {
        self.oriented([self.side, self.plan.slab])
    }

    /// The padding puts neighbouring lines in different banks.
    fn pitch(&self) -> usize {
        self.slab_shape()[1] + self.plan.run
    }

    fn slab_len(&self) -> usize {
        self.slab_shape()[0] * self.pitch()
    }

    fn runs(&self) -> usize {
        self.side * self.plan.slab / self.plan.run
    }
}

/// The line of one of this invocation's runs in a slab, and its number in that line.
///
/// # Safety
/// The slab must have runs for that pass.
#[device(unchecked)]
unsafe fn run_place<T: MatrixElement>(panel: &Panel<'_, T>, pass: usize) -> [usize; 2] {
    let in_line = panel.slab_shape()[1] / panel.plan.run;
    let own = local_index() % panel.runs();
    let skipped = pass * group_size();
    [own / in_line + skipped / in_line, own % in_line + skipped % in_line]
}

/// Loads an invocation's runs of a slab. Past the side it repeats the edge, which reaches only sums that are not stored.
/// Past the depth it gives zeros.
///
/// # Safety
/// The slab must start inside the factor, and lie wholly inside its depth unless it `is_last`.
#[device(unchecked)]
unsafe fn fetch<T: MatrixElement>(panel: &Panel<'_, T>, slab: usize, is_last: bool) -> Runs<T> {
    let run = panel.plan.run;
    let [top, left] = panel.oriented([panel.first, slab * panel.plan.slab]);
    let [lines, len] = panel.oriented([panel.extent, panel.depth]);
    let clamps_line = is_last || panel.is_along;
    let clamps_place = is_last || !panel.is_along;
    let mut runs = [[T::default(); MAX_RUN]; MAX_RUNS];
    #[unroll]
    for pass in 0..panel.runs().div_ceil(group_size()) {
        let [line, number] = run_place(panel, pass);
        let [line, number] = [top + line, left / run + number];
        let start =
            line_start(panel.strides, panel.form, panel.matrix, if clamps_line { line.min(lines - 1) } else { line });
        #[unroll]
        for item in 0..run {
            let place = number * run + item;
            let clamped = clamped_place(panel.form, len, run, number, item);
            let element = panel.elements[start + if clamps_place { clamped } else { place }];
            let is_past = is_last && panel.oriented([line, place])[1] >= panel.depth;
            runs[pass][item] = if is_past { T::default() } else { element };
        }
    }
    runs
}

/// Stores those runs in one stage of shared memory.
///
/// # Safety
/// The memory must have room for that stage.
#[device(unchecked)]
unsafe fn stash<T: MatrixElement>(panel: &Panel<'_, T>, runs: Runs<T>, memory: &mut [T], stage: usize) {
    if local_index() < panel.runs() {
        #[unroll]
        for pass in 0..panel.runs().div_ceil(group_size()) {
            let [line, number] = run_place(panel, pass);
            #[unroll]
            for item in 0..panel.plan.run {
                memory[stage * panel.slab_len() + line * panel.pitch() + number * panel.plan.run + item] =
                    runs[pass][item];
            }
        }
    }
}

/// Adds the product of the slabs in one stage to a subgroup's tile, which starts at `corner` in the block.
///
/// # Safety
/// Both must have been stashed.
#[device(unchecked)]
unsafe fn multiply_slabs<T: MatrixElement>(
    sums: &mut SumMatrix<T>,
    panels: &[Panel<'_, T>; 2],
    memories: [&[T]; 2],
    stage: usize,
    corner: [usize; 2],
) {
    let Plan { tile, slab, .. } = panels[0].plan;
    let strides: [[usize; 2]; 2] = core::array::from_fn(|side| panels[side].oriented([panels[side].pitch(), 1]));
    #[unroll]
    for step in 0..slab / tile.depth {
        let start = |side: usize| {
            stage * panels[side].slab_len() + corner[side] * strides[side][0] + step * tile.depth * strides[side][1]
        };
        let left = LeftMatrix::load(tile, memories[0], start(0), strides[0]);
        let right = RightMatrix::load(tile, memories[1], start(1), [strides[1][1], strides[1][0]]);
        sums.add_product(&left, &right);
    }
}

/// Visits the sums of a subgroup's tile that are wanted, in the order of its rows: `align` of them for each lane in turn.
///
/// # Safety
/// The whole workgroup must call it, and `align` must divide the tile's columns. The first of so many sums speaks for all.
#[device(unchecked)]
unsafe fn for_each_regrouped<T: MatrixElement>(
    sums: &SumMatrix<T>,
    MatrixShape { rows, columns, .. }: MatrixShape,
    align: usize,
    is_wanted: impl Fn([usize; 2]) -> bool,
    mut visit: impl FnMut([usize; 2], T::Sum),
) {
    let pitch = columns + REGROUP_PADDING;
    let memory = shared_uninit_slice::<T::Sum>(group_size() / subgroup_size() * rows * pitch);
    let start = subgroup_index() * rows * pitch;
    sums.store(memory, start, [pitch, 1]);
    let in_row = columns / align;
    #[unroll]
    for pass in 0..(rows * in_row).div_ceil(subgroup_size()) {
        let number = pass * subgroup_size() + lane_index();
        let [row, first] = [number / in_row, number % in_row * align];
        if row < rows && is_wanted([row, first]) {
            #[unroll]
            for item in 0..align {
                visit([row, first + item], memory[start + row * pitch + first + item]);
            }
        }
    }
}

/// The first row and column of a block. Their numbers go down each band of rows and then across it, so that the
/// workgroups that run together need few slabs, and find them in the cache.
#[device]
fn block_origin(block: usize, sizes: Sizes, plan: Plan) -> [usize; 2] {
    let in_band = plan.band * sizes.columns.div_ceil(plan.block[1]);
    let top = block / in_band * plan.band;
    let height = plan.band.min(sizes.rows.div_ceil(plan.block[0]) - top);
    [(top + block % in_band % height) * plan.block[0], block % in_band / height * plan.block[1]]
}

/// The arrays are those of the left factor, the right one and the result.
///
/// # Safety
/// The slices must hold lines of these sizes. The workgroups must be the plan's, and their range the splits of the depth,
/// the batch and the blocks. `out` must have a batch for each split, and its lines must be rows.
#[kernel(unchecked)]
#[allow(clippy::too_many_arguments, reason = "some are compiled in, and others are not")]
unsafe fn multiply_tiles<T: MatrixElement, U: MatrixElement<Sum = T::Sum>>(
    #[constant] left: &[T],
    #[constant] right: &[T],
    out: &mut [U],
    sizes: Sizes,
    strides: [Strides; 3],
    slabs_per_group: usize,
    #[specialize] forms: [Form; 3],
    #[specialize] plan: Plan,
) {
    let [split, matrix, block] = group_position();
    let origin = block_origin(block, sizes, plan);
    let panel = |side: usize, elements| Panel {
        elements,
        strides: strides[side],
        form: forms[side],
        matrix,
        first: origin[side],
        extent: [sizes.rows, sizes.columns][side],
        side: plan.block[side],
        depth: sizes.depth,
        is_along: forms[side].are_columns == (side == 1),
        plan,
    };
    let panels = [panel(0, left), panel(1, right)];
    let lefts = shared_uninit_slice::<T>(plan.stages * panels[0].slab_len());
    let rights = shared_uninit_slice::<T>(plan.stages * panels[1].slab_len());
    let tiles_across = plan.block[1] / plan.tile.columns;
    let corner =
        [subgroup_index() / tiles_across * plan.tile.rows, subgroup_index() % tiles_across * plan.tile.columns];

    // The last slab goes first, so that the loop has only whole ones.
    let first = split * slabs_per_group;
    let last = (first + slabs_per_group).min(sizes.depth.div_ceil(plan.slab)) - 1;
    let runs = [fetch(&panels[0], last, true), fetch(&panels[1], last, true)];
    stash(&panels[0], runs[0], lefts, 0);
    stash(&panels[1], runs[1], rights, 0);
    barrier();
    let mut sums = SumMatrix::<T>::filled(plan.tile, Default::default());
    for pass in 0..last - first {
        let runs = [fetch(&panels[0], first + pass, false), fetch(&panels[1], first + pass, false)];
        multiply_slabs(&mut sums, &panels, [lefts, rights], pass % plan.stages, corner);
        if plan.stages == 1 {
            barrier();
        }
        stash(&panels[0], runs[0], lefts, (pass + 1) % plan.stages);
        stash(&panels[1], runs[1], rights, (pass + 1) % plan.stages);
        barrier();
    }
    multiply_slabs(&mut sums, &panels, [lefts, rights], (last - first) % plan.stages, corner);

    let [top, left] = [origin[0] + corner[0], origin[1] + corner[1]];
    let start = line_start(strides[2], forms[2], split * sizes.batch + matrix, top.min(sizes.rows - 1)) + left;
    let pitch = strides[2].line * forms[2].align;
    let is_inside = |[row, column]: [usize; 2]| top + row < sizes.rows && left + column < sizes.columns;
    if plan.regroups {
        let align = forms[2].align.min(plan.tile.columns);
        for_each_regrouped(&sums, plan.tile, align, is_inside, |[row, column], sum| {
            out[start + row * pitch + column] = U::from_sum(sum);
        });
    } else if forms[2].align * size_of::<U>() == MAX_RUN && is_inside([plan.tile.rows - 1, plan.tile.columns - 1]) {
        sums.store(out, start, [pitch, 1]);
    } else {
        sums.for_each(|[row, column], sum| {
            if is_inside([row, column]) {
                out[start + row * pitch + column] = U::from_sum(sum);
            }
        });
    }
}

/// `out` has a batch of rows for each split of the depth.
pub fn multiply<T: MatrixElement, U: MatrixElement<Sum = T::Sum>>(
    [left, right, out]: [&Lines; 3],
    sizes: Sizes,
    plan: Plan,
    slabs_per_group: usize,
) -> Result<()> {
    let forms = [left.form(plan.run), right.form(plan.run), out.form(run_of::<U>())];
    let strides = [left.strides(forms[0]), right.strides(forms[1]), out.strides(forms[2])];
    let [down, across] = sizes.blocks(plan.block);
    let [left, right] = [left, right].map(|lines| reading::<T>(&lines.elements));
    let sums = &mut writing::<U>(&out.elements);
    // SAFETY: the lines have these sizes, and the launch is the plan's.
    unsafe { multiply_tiles(&left, &right, sums, sizes, strides, slabs_per_group, forms, plan) }
        .workgroup([1, 1, plan.group])
        .launch_groups([out.shape[0] / sizes.batch, sizes.batch, down * across])
}
