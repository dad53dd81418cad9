//! How the tiles of a product are cut into parts, and which lane has which.
//!
//! In a matrix unit, a part is a fragment that the whole subgroup holds. Otherwise it is one element. Each lane then has
//! some rows and columns of the sums, and all of those rows of the left factor and columns of the right one. So a
//! product needs nothing from another lane.

use ka_macros::library;

use super::element::MatrixElement;
use crate::lang::intrinsics::{self as op, Fragment, FragmentKind};
use crate::lang::subgroup::{lane_index, subgroup_size};

/// The sizes of a product of matrix tiles. Each is at most 256, and their product at most 32,768 for each lane.
/// They must be known when the kernel is compiled: computed
/// from constants, [`subgroup_size`](crate::lang::subgroup_size) and `#[specialize]` parameters.
///
/// A device uses its matrix units if each size is a multiple of one of its
/// [`matrix_shapes`](crate::DeviceInfo::matrix_shapes). Multiples of 16 suit all for `f16` and `bf16`, as do those with a
/// depth that is a multiple of 32 for `i8` and `u8`.
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixShape {
    /// Of the left factor and the sums.
    pub rows: usize,
    /// Of the right factor and the sums.
    pub columns: usize,
    /// The columns of the left factor, and the rows of the right one.
    pub depth: usize,
}

#[library]
impl MatrixShape {
    /// A product of `rows` by `depth` and `depth` by `columns`.
    pub const fn new(rows: usize, columns: usize, depth: usize) -> Self {
        Self { rows, columns, depth }
    }
}

// The roles, as the compiler numbers them.
pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;
pub const SUMS: usize = 2;

/// So many of a lane's columns are neighbours, which makes them one access.
const MAX_RUN: usize = 4;

/// One matrix of a product. All its numbers are constants, and each array has the rows, the columns and the depth.
#[library]
#[derive(Clone, Copy)]
pub struct Spread {
    pub shape: [usize; 3],
    /// How many parts a lane has.
    pub counts: [usize; 3],
    /// The shape of a matrix unit, or zeros.
    unit: [usize; 3],
    factor: usize,
    role: usize,
}

#[library]
impl Spread {
    pub fn new<T: MatrixElement>(shape: MatrixShape, role: usize) -> Self {
        let shape = [shape.rows, shape.columns, shape.depth];
        let unit = op::matrix_unit(T::__FACTOR, shape);
        let counts =
            if unit[0] > 0 { core::array::from_fn(|axis| shape[axis] / unit[axis]) } else { lane_counts(shape) };
        Self { shape, counts, unit, factor: T::__FACTOR, role }
    }

    pub fn has_unit(self) -> bool {
        self.unit[0] > 0
    }

    pub fn kind(self) -> FragmentKind {
        (self.factor, self.unit, self.role)
    }

    /// The two of three numbers that are for the rows and the columns of this matrix.
    fn own(self, [rows, columns, depth]: [usize; 3]) -> [usize; 2] {
        match self.role {
            LEFT => [rows, depth],
            RIGHT => [depth, columns],
            _ => [rows, columns],
        }
    }

    pub fn sides(self) -> [usize; 2] {
        self.own(self.shape)
    }

    /// How many parts a lane has. They are numbered row by row.
    pub fn len(self) -> usize {
        let [rows, columns] = self.own(self.counts);
        rows * columns
    }

    /// The position of a part's first element in the tile.
    pub fn position(self, part: usize) -> [usize; 2] {
        let [_, across] = self.own(self.counts);
        let [row, column] = [part / across, part % across];
        if self.has_unit() {
            let [rows, columns] = self.own(self.unit);
            return [row * rows, column * columns];
        }
        let [lanes_down, lanes_across] = self.lanes();
        let run = (1 << self.counts[1].trailing_zeros()).min(MAX_RUN);
        let own_row = row * lanes_down + lane_index() / lanes_across % lanes_down;
        let own_column = column / run * run * lanes_across + column % run + lane_index() % lanes_across * run;
        [if self.role == RIGHT { row } else { own_row }, if self.role == LEFT { column } else { own_column }]
    }

    /// With a unit: calls `visit` with each index of this lane's elements in a fragment. Only the driver knows how many
    /// those are, but it is at least an equal share. Constant indices keep the fragment in registers.
    pub fn for_each_index(self, mut visit: impl FnMut(u32)) {
        let [rows, columns] = self.own(self.unit);
        let least = (rows * columns / subgroup_size()) as u32;
        #[unroll]
        for index in 0..least {
            visit(index);
        }
        for index in least..op::matrix_len(self.kind()) {
            visit(index);
        }
    }

    /// With a unit: two fragments, whose elements hold their own row and their own column.
    pub fn positions(self) -> [Fragment; 2] {
        core::array::from_fn(|axis| op::matrix_positions(self.kind(), axis))
    }

    /// The position in the tile of the element that this lane has at some index of a part.
    pub fn position_in(self, positions: [Fragment; 2], part: usize, index: u32) -> [usize; 2] {
        let corner = self.position(part);
        let sides = self.own(self.unit);
        core::array::from_fn(|axis| corner[axis] + op::matrix_get(positions[axis], index) as usize % sides[axis])
    }

    /// Without a unit: how many lanes share the rows, and how many the columns.
    fn lanes(self) -> [usize; 2] {
        [self.shape[0] / self.counts[0], self.shape[1] / self.counts[1]]
    }

    /// Without a unit: whether this lane only repeats a lower one, since the tile is too small or too odd for all.
    pub fn is_repeated(self) -> bool {
        let [down, across] = self.lanes();
        lane_index() >= down * across
    }
}

/// Halves the longer side for as long as there are lanes, since a square block loads the least for its products.
#[library]
fn lane_counts([mut rows, mut columns, depth]: [usize; 3]) -> [usize; 3] {
    #[unroll]
    for _ in 0..subgroup_size().ilog2() {
        if rows % 2 == 0 && (rows >= columns || columns % 2 == 1) {
            rows /= 2;
        } else if columns % 2 == 0 {
            columns /= 2;
        }
    }
    [rows, columns, depth]
}
