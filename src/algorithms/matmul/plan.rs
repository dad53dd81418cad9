//! Chooses how workgroups and subgroups share a product.

use super::lines::run_of;
use crate::algorithms::tile::words;
use crate::device::MAX_ITEMS;
use crate::lang::{MatrixElement, MatrixShape};
use crate::{Device, device};

/// The most runs of one factor that an invocation has in flight.
pub const MAX_RUNS: usize = 8;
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
}

impl Sizes {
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

impl Plan {
    pub fn new<T: MatrixElement>(device: &Device, unit: Option<MatrixShape>, sizes: Sizes) -> Self {
        let tuning = device.tuning();
        let capabilities = &device.description().target.capabilities;
        let lanes = capabilities.subgroup_size as usize;
        let run = run_of::<T>();
        let (unit, group, items) = match unit {
            Some(unit) => (unit, tuning.matmul_unit_group, tuning.matmul_unit_items),
            None => {
                (MatrixShape::new(1, 1, tuning.matmul_step), tuning.matmul_group, tuning.matmul_items / words::<T>())
            }
        };
        let unit_sides = [unit.rows, unit.columns];
        let floor = unit_sides.map(|side| side.max(run).max(LEAST_SIDE));

        let largest = shrink([256; 2], floor, |block| area(block) > group * items);
        let extents = [sizes.rows, sizes.columns];
        let fitted = [0, 1].map(|axis| extents[axis].min(largest[axis]).next_power_of_two().max(floor[axis]));
        let is_idle = |block| 4 * sizes.block_count(block) * sizes.most_splits() < tuning.matmul_groups;
        let block = shrink(fitted, floor.map(|side| side.max(LEAST_SHARED_SIDE)), is_idle);
        let tile = shrink(block, unit_sides, |tile| area(tile) > lanes && area(block) / area(tile) * lanes < group);

        let mut plan = Self {
            block,
            tile: MatrixShape::new(tile[0], tile[1], unit.depth),
            slab: unit.depth.max(run),
            stages: tuning.matmul_stages,
            run,
            group: area(block) / area(tile) * lanes,
        };
        let room = (tuning.matmul_shared_kib << 10).min(capabilities.max_shared_bytes as usize);
        let fits =
            |plan: Self| plan.shared_len() * size_of::<T>() <= room && plan.runs() <= MAX_RUNS.min(MAX_ITEMS / run);
        while plan.slab < sizes.depth && fits(Self { slab: 2 * plan.slab, ..plan }) {
            plan.slab *= 2;
        }
        plan
    }

    /// The most elements of shared memory, whichever way the factors lie.
    fn shared_len(self) -> usize {
        self.stages * self.block.iter().map(|&side| side * self.slab + side.max(self.slab) * self.run).sum::<usize>()
    }

    fn runs(self) -> usize {
        (self.block[0].max(self.block[1]) * self.slab / self.run).div_ceil(self.group)
    }

    /// How many slabs each workgroup takes. It takes them all unless there are too few blocks.
    pub fn slabs_per_group(self, device: &Device, sizes: Sizes) -> usize {
        let splits = (device.tuning().matmul_groups / sizes.block_count(self.block)).clamp(1, sizes.most_splits());
        sizes.depth.div_ceil(self.slab).div_ceil(splits)
    }
}
