//! Chooses how workgroups and subgroups share a product.

use super::lines::run_of;
use crate::algorithms::tile::words;
use crate::device::{MAX_ITEMS, Tuning};
use crate::lang::{MatrixElement, MatrixShape};
use crate::{Device, device};

/// The most runs of one factor that an invocation has in flight.
pub const MAX_RUNS: usize = 8;
/// What follows each row of sums in shared memory, and puts the next in other banks.
pub const REGROUP_PADDING: usize = 8;
/// The longest side of a block.
const MAX_SIDE: usize = 256;
/// A block is made no thinner, and no smaller to give more workgroups something to do, than these sides.
const LEAST_SIDE: usize = 8;
const LEAST_SHARED_SIDE: usize = 32;
/// A workgroup that takes a part of the depth gets at least so much of it.
const LEAST_SPLIT: usize = 256;

/// The sizes of a product.
#[device]
#[derive(Clone, Copy)]
pub struct Sizes {
    pub batch: usize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
}

/// All its numbers are powers of two.
#[device]
#[derive(Clone, Copy)]
pub struct Plan {
    /// The rows and columns of a workgroup's sums.
    pub block: [usize; 2],
    /// Those of a subgroup's, and the depth of one step.
    pub tile: MatrixShape,
    /// The depth that is in shared memory at a time.
    pub slab: usize,
    /// With two slabs there, one is filled while the other is read.
    pub stages: usize,
    /// The elements of one access.
    pub run: usize,
    pub group: usize,
    /// The rows of blocks that are computed together.
    pub band: usize,
    /// Whether the sums leave through shared memory, which gives neighbouring lanes neighbouring ones.
    pub regroups: bool,
}

impl Sizes {
    /// Whether it has so little to compute for each element that it waits for memory.
    fn is_thin(self) -> bool {
        self.rows.min(self.columns) <= 32 || self.is_shallow()
    }

    /// Whether storing the sums takes much of the time.
    fn is_shallow(self) -> bool {
        self.depth <= 128
    }

    /// The most parts that the depth can be split into, before their sums take a share of the time.
    fn most_splits(self) -> usize {
        let by_traffic = (self.depth / self.rows + self.depth / self.columns) / 16;
        by_traffic.min(self.depth / LEAST_SPLIT).max(1)
    }

    /// The blocks along the rows and the columns.
    pub fn blocks(self, block: [usize; 2]) -> [usize; 2] {
        [self.rows.div_ceil(block[0]), self.columns.div_ceil(block[1])]
    }

    fn block_count(self, block: [usize; 2]) -> usize {
        self.batch * self.blocks(block).iter().product::<usize>()
    }
}

/// Halves the longer side of those that are above their floor, while `wants` says so.
fn shrink(mut sides: [usize; 2], floor: [usize; 2], wants: impl Fn([usize; 2]) -> bool) -> [usize; 2] {
    while wants(sides)
        && let Some(axis) = (0..2).filter(|&axis| sides[axis] > floor[axis]).max_by_key(|&axis| sides[axis])
    {
        sides[axis] /= 2;
    }
    sides
}

fn area(sides: [usize; 2]) -> usize {
    sides[0] * sides[1]
}

/// The tuning values for one kind of tile.
#[derive(Clone, Copy)]
struct Limits {
    /// The least product of tiles.
    step: MatrixShape,
    group: usize,
    items: usize,
    thin_side: usize,
    shared_kib: usize,
    invocations: usize,
    /// The time for each sum in a block of half the largest size, which loads more for it.
    halved_percent: usize,
}

impl Limits {
    fn new<T: MatrixElement>(tuning: &Tuning, unit: Option<MatrixShape>) -> Self {
        match unit {
            Some(unit) => Self {
                step: unit,
                group: tuning.matmul_unit_group,
                items: tuning.matmul_unit_items,
                thin_side: tuning.matmul_unit_thin_side,
                shared_kib: tuning.matmul_unit_shared_kib,
                invocations: tuning.matmul_unit_invocations,
                halved_percent: 130,
            },
            None => Self {
                step: MatrixShape::new(1, 1, tuning.matmul_step),
                group: tuning.matmul_group,
                items: tuning.matmul_items / words::<T>(),
                thin_side: tuning.matmul_thin_side,
                shared_kib: tuning.matmul_shared_kib,
                invocations: tuning.matmul_invocations,
                halved_percent: 104,
            },
        }
    }

    /// The largest block that suits the product, and still gives so many `groups` something to do.
    fn block(self, sizes: Sizes, floor: [usize; 2], groups: usize) -> [usize; 2] {
        let longest = if sizes.is_thin() { self.thin_side } else { MAX_SIDE };
        let largest = shrink([longest; 2], floor, |block| area(block) > self.group * self.items);
        let extents = [sizes.rows, sizes.columns];
        let fitted = [0, 1].map(|axis| extents[axis].min(largest[axis]).next_power_of_two().max(floor[axis]));
        let is_idle = |block| sizes.block_count(block) * sizes.most_splits() < groups;
        let block = shrink(fitted, floor.map(|side| side.max(LEAST_SHARED_SIDE)), is_idle);
        let halved = shrink(block, floor, |sides| sides == largest && sizes.block_count(sides) >= groups);
        // The last round of workgroups takes as long as a full one.
        let time = |block| (sizes.block_count(block) / groups + 1) * area(block);
        if time(halved) * self.halved_percent < time(block) * 100 { halved } else { block }
    }
}

impl Plan {
    /// The plan, and how many slabs each workgroup takes. It takes them all unless there are too few blocks.
    pub fn new<T: MatrixElement>(device: &Device, unit: Option<MatrixShape>, sizes: Sizes) -> (Self, usize) {
        let tuning = device.tuning();
        let capabilities = &device.description().target.capabilities;
        let lanes = capabilities.subgroup_size as usize;
        let run = run_of::<T>();
        let limits = Limits::new::<T>(tuning, unit);
        let Limits { step, group, items, shared_kib, invocations, .. } = limits;
        let unit_sides = [step.rows, step.columns];
        let block = limits.block(sizes, unit_sides.map(|side| side.max(run).max(LEAST_SIDE)), tuning.matmul_groups);
        // With more invocations than rows and columns, each would load too much for its few sums.
        let wanted = group.min(1 << (block[0] + block[1]).ilog2()).max(area(block) / items);
        let tile = shrink(block, unit_sides, |tile| area(tile) > lanes && area(block) / area(tile) * lanes < wanted);

        let mut plan = Self {
            block,
            tile: MatrixShape::new(tile[0], tile[1], step.depth),
            slab: step.depth.max(run),
            stages: tuning.matmul_stages,
            run,
            group: area(block) / area(tile) * lanes,
            band: tuning.matmul_band,
            regroups: false,
        };
        let most_bytes = capabilities.max_shared_bytes as usize;
        let room = ((shared_kib << 10) * plan.group.min(group) / group).min(most_bytes);
        let fits =
            |plan: Self| plan.shared_len() * size_of::<T>() <= room && plan.runs() <= MAX_RUNS.min(MAX_ITEMS / run);
        while plan.slab < sizes.depth && fits(Self { slab: 2 * plan.slab, ..plan }) {
            plan.slab *= 2;
        }
        // Without a unit a lane has runs of sums, which are slow to store one by one.
        plan.regroups = unit.is_none()
            && sizes.is_shallow()
            && !sizes.columns.is_multiple_of(run)
            && (plan.shared_len() + plan.group / lanes * tile[0] * (tile[1] + REGROUP_PADDING)) * size_of::<T>()
                <= most_bytes;
        let splits = (invocations / plan.group / sizes.block_count(block)).clamp(1, sizes.most_splits());
        (plan, sizes.depth.div_ceil(plan.slab).div_ceil(splits))
    }

    /// The most elements of shared memory, whichever way the factors lie.
    fn shared_len(self) -> usize {
        self.stages * self.block.iter().map(|&side| side * self.slab + side.max(self.slab) * self.run).sum::<usize>()
    }

    fn runs(self) -> usize {
        (self.block[0].max(self.block[1]) * self.slab / self.run).div_ceil(self.group)
    }
}
