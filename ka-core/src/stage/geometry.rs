//! Where an invocation is in its launch.
//!
//! The device's grid is always flat. A kernel that cannot tell groups apart takes consecutive
//! elements in consecutive invocations, and any other gets a tile of the range for each group.

use super::intrinsic::Geometry;
use super::value::Value;
use super::{Flow, Stager};
use crate::ir::{BinaryOp, Builtin, Id, Ty};
use crate::signature::{Extent, FIRST_GROUP, MAX_SIZE, Param};
use crate::types::Prim;

/// A wide size is below this, which leaves room to prove that sums of sizes fit.
const WIDE_LIMIT: u64 = 2 * MAX_SIZE;

#[derive(Clone)]
pub struct Indices {
    global: Id,
    group: Id,
    local: Id,
    position: Vec<Id>,
    group_position: Vec<Id>,
    local_position: Vec<Id>,
}

impl Stager<'_> {
    fn size_limit(&self) -> u64 {
        if self.needs.wide { WIDE_LIMIT } else { self.target.capabilities.narrow_limit() }
    }

    /// A length or an extent of the launch.
    pub(super) fn size_param(&mut self, param: Param) -> Id {
        self.builder.param(self.ty(Prim::Usize), param, self.size_limit())
    }

    /// Splits a row-major index along extents. The first coordinate takes whatever is left.
    pub(super) fn split_index(&mut self, mut index: Id, extents: &[Extent]) -> Vec<Id> {
        let ty = self.ty(Prim::Usize);
        let mut position = vec![index; extents.len()];
        for (axis, &extent) in extents.iter().enumerate().skip(1).rev() {
            let divisor = self.size_param(extent);
            let builder = &mut self.builder;
            let multiplier = builder.param(ty, extent + 1 + u32::from(ty == Ty::I64), u64::MAX);
            let shifts = builder.param(Ty::I32, extent + 3, u64::from(2 * ty.bits() - 1));
            let (first, second) =
                (builder.binary_with(BinaryOp::And, shifts, 1), builder.shift(BinaryOp::UShr, shifts, 1));
            let high = builder.binary(BinaryOp::MulHigh, multiplier, index);
            let rest = builder.binary(BinaryOp::Sub, index, high);
            let rest = builder.binary(BinaryOp::UShr, rest, first);
            let sum = builder.binary(BinaryOp::Add, high, rest);
            let quotient = builder.binary(BinaryOp::UShr, sum, second);
            let product = builder.binary(BinaryOp::Mul, quotient, divisor);
            position[axis] = builder.binary(BinaryOp::Sub, index, product);
            index = quotient;
        }
        position[..1.min(extents.len())].fill(index);
        position
    }

    /// The row-major index of a position.
    pub(super) fn flatten(&mut self, position: &[Id], shape: &[Id]) -> Id {
        position.iter().zip(shape).fold(self.size(0), |index, (&coordinate, &extent)| {
            let scaled = self.builder.binary(BinaryOp::Mul, index, extent);
            self.builder.binary(BinaryOp::Offset, scaled, coordinate)
        })
    }

    fn builtin(&mut self, builtin: Builtin, count: u64) -> Id {
        let id = self.builder.builtin(builtin, count - 1);
        self.builder.resize(id, self.ty(Prim::Usize))
    }

    /// Computes the invocation's indices, and returns whether it is inside the range.
    pub(super) fn locate(&mut self) -> Id {
        let (range, limit) = (&self.signature.range, self.size_limit());
        let group_size = u64::from(self.builder.module.group_size);
        let (first, offset) = (self.size_param(FIRST_GROUP), self.builtin(Builtin::Group, 1 << 31));
        // The bound changes no group in range, and shows that the arithmetic on it cannot overflow.
        let group = self.builder.binary(BinaryOp::Add, first, offset);
        let group = self.builder.binary_with(BinaryOp::UMin, group, limit / group_size + 1);
        let local = self.builtin(Builtin::Local, group_size);
        let size = self.size(group_size);
        let mut global = self.flatten(&[group, local], &[size, size]);
        let (extents, groups): (Vec<Extent>, Vec<Extent>) = range.axes.iter().map(|axis| (axis.0, axis.1)).unzip();
        let len = self.size_param(range.len);
        let mut inside = self.builder.binary(BinaryOp::ULt, global, len);
        let mut position = self.split_index(global, &extents);
        let (mut group_position, mut local_position) = (vec![group], vec![local]);
        if self.needs.grouped && extents.len() > 1 {
            let shape: Vec<Id> = extents.iter().map(|&extent| self.size_param(extent)).collect();
            group_position = self.split_index(group, &groups);
            local_position.clear();
            inside = self.builder.boolean(true);
            let mut inner = group_size;
            for (axis, &(.., size)) in range.axes.iter().enumerate() {
                let (builder, size) = (&mut self.builder, u64::from(size));
                inner /= size;
                let outer = builder.binary_with(BinaryOp::UDiv, local, inner);
                local_position.push(builder.binary_with(BinaryOp::URem, outer, size));
                group_position[axis] =
                    builder.binary_with(BinaryOp::UMin, group_position[axis], limit / group_size + 1);
                let start = builder.binary_with(BinaryOp::Mul, group_position[axis], size);
                position[axis] = builder.binary(BinaryOp::Add, start, local_position[axis]);
                let within = builder.binary(BinaryOp::ULt, position[axis], shape[axis]);
                inside = builder.and(inside, within);
            }
            global = self.flatten(&position, &shape);
        }
        self.indices = Some(Indices { global, group, local, position, group_position, local_position });
        if self.needs.cooperative { self.builder.boolean(true) } else { inside }
    }

    /// Notes that the invocations of a group work together.
    pub(super) fn cooperate(&mut self) {
        self.found.cooperative = true;
        self.found.grouped = true;
    }

    /// The size that the kernel sees. Where a group is not whole subgroups, each invocation is one.
    pub(super) fn subgroup_size(&mut self) -> u32 {
        self.cooperate();
        let size = self.target.capabilities.subgroup_size;
        if size == 1 || !self.builder.module.group_size.is_multiple_of(size) {
            return 1;
        }
        self.builder.module.subgroup_size = Some(size);
        size
    }

    /// `rank` is the length of the array that the caller asks for, if it asks for one.
    pub(super) fn geometry(&mut self, what: Geometry, rank: Option<usize>) -> Flow {
        let Some(indices) = self.indices.clone() else { return self.bug("a launch") };
        let axes = &self.signature.range.axes;
        if let Some(rank) = rank.filter(|&rank| rank != axes.len()) {
            return self
                .refuse(format!("this asks for {rank} coordinates, but the launch's range has rank {}", axes.len()));
        }
        self.found.grouped |= !matches!(what, Geometry::Global | Geometry::GlobalSize);
        let group_size = u64::from(self.builder.module.group_size);
        let (flat, shaped): (Id, Vec<Id>) = match what {
            Geometry::Global => (indices.global, indices.position),
            Geometry::Local => (indices.local, indices.local_position),
            Geometry::Group => (indices.group, indices.group_position),
            Geometry::GlobalSize => {
                (self.size_param(self.signature.range.len), axes.iter().map(|axis| self.size_param(axis.0)).collect())
            }
            Geometry::GroupSize => (self.size(group_size), axes.iter().map(|axis| self.size(axis.2.into())).collect()),
            Geometry::GroupCount => {
                let counts: Vec<Id> = axes.iter().map(|axis| self.size_param(axis.1)).collect();
                let total =
                    counts.iter().fold(self.size(1), |total, &count| self.builder.binary(BinaryOp::Mul, total, count));
                let most = self.size_limit() / group_size + 1;
                (self.builder.binary_with(BinaryOp::UMin, total, most), counts)
            }
            Geometry::SubgroupSize | Geometry::Subgroup | Geometry::Lane => {
                let size = u64::from(self.subgroup_size());
                let id = match what {
                    Geometry::SubgroupSize => self.size(size),
                    Geometry::Subgroup if size == 1 => indices.local,
                    Geometry::Subgroup => self.builtin(Builtin::Subgroup, group_size / size),
                    _ => self.builtin(Builtin::Lane, size),
                };
                (id, Vec::new())
            }
        };
        Ok(if rank.is_some() { Value::array(shaped.into_iter().map(Value::size)) } else { Value::size(flat) })
    }
}
