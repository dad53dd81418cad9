//! Where an invocation is in its launch.
//!
//! The device's grid is always flat. A grouped kernel gets a tile of the range for each group, and any other
//! takes consecutive elements in consecutive invocations.

use crate::intrinsic::Geometry;
use crate::ir::{BinaryOp, Builtin, Id};
use crate::signature::{Extent, FIRST_GROUP, Param, Range};
use crate::stage::emit::Emitter;
use crate::stage::stop::Flow;
use crate::stage::value::Value;

/// The shape of the launch, and the invocation's indices. Those are computed first, so they are visible everywhere.
pub struct Launch {
    len: Param,
    axes: Vec<Axis>,
    global: Index,
    group: Index,
    local: Index,
    /// Whether the invocation runs the kernel. In a cooperative kernel, even those outside the range do.
    pub runs: Id,
}

#[derive(Clone, Copy)]
struct Axis {
    invocations: Extent,
    groups: Extent,
    group_size: u64,
}

/// An index or a size, as one number and as one for each axis.
#[derive(Clone)]
struct Index {
    flat: Id,
    shaped: Vec<Id>,
}

impl Launch {
    pub(super) fn locate(emitter: &mut Emitter, range: &Range) -> Self {
        let axis = |&(invocations, groups, size): &(_, _, u32)| Axis { invocations, groups, group_size: size.into() };
        let axes: Vec<Axis> = range.axes.iter().map(axis).collect();
        let first = emitter.size_param(FIRST_GROUP);
        let offset = builtin(emitter, Builtin::Group, 1 << 31);
        let group = emitter.builder.binary(BinaryOp::Add, first, offset);
        let group = bound_group(emitter, group);
        let local = builtin(emitter, Builtin::Local, group_size(emitter));
        let size = emitter.size(group_size(emitter));
        let global = emitter.flatten(&[group, local], &[size, size]);
        let len = emitter.size_param(range.len);
        let runs = emitter.builder.binary(BinaryOp::ULt, global, len);
        let extents: Vec<Extent> = axes.iter().map(|axis| axis.invocations).collect();
        let mut launch = Self {
            len: range.len,
            axes,
            global: Index { flat: global, shaped: emitter.split_index(global, &extents) },
            group: Index { flat: group, shaped: vec![group] },
            local: Index { flat: local, shaped: vec![local] },
            runs,
        };
        if emitter.assumed().grouped && extents.len() > 1 {
            launch.tile(emitter);
        }
        if emitter.assumed().cooperative {
            launch.runs = emitter.builder.boolean(true);
        }
        launch
    }

    /// Gives each group a tile of the range.
    fn tile(&mut self, emitter: &mut Emitter) {
        let shape = self.shape(emitter);
        let groups: Vec<Extent> = self.axes.iter().map(|axis| axis.groups).collect();
        self.group.shaped = emitter.split_index(self.group.flat, &groups);
        self.local.shaped.clear();
        self.runs = emitter.builder.boolean(true);
        let mut inner = group_size(emitter);
        for (index, axis) in self.axes.iter().enumerate() {
            inner /= axis.group_size;
            let outer = emitter.builder.binary_with(BinaryOp::UDiv, self.local.flat, inner);
            let local = emitter.builder.binary_with(BinaryOp::URem, outer, axis.group_size);
            let group = bound_group(emitter, self.group.shaped[index]);
            let start = emitter.builder.binary_with(BinaryOp::Mul, group, axis.group_size);
            let global = emitter.builder.binary(BinaryOp::Add, start, local);
            let within = emitter.builder.binary(BinaryOp::ULt, global, shape[index]);
            self.local.shaped.push(local);
            self.group.shaped[index] = group;
            self.global.shaped[index] = global;
            self.runs = emitter.builder.and(self.runs, within);
        }
        self.global.flat = emitter.flatten(&self.global.shaped, &shape);
    }

    fn shape(&self, emitter: &mut Emitter) -> Vec<Id> {
        self.axes.iter().map(|axis| emitter.size_param(axis.invocations)).collect()
    }

    /// Answers a question. `rank` is the length of the array that the caller asks for, if it asks for one.
    pub fn geometry(&self, emitter: &mut Emitter, what: Geometry, rank: Option<usize>) -> Flow {
        let actual = self.axes.len();
        if let Some(rank) = rank.filter(|&rank| rank != actual) {
            return emitter
                .refuse(format!("this asks for {rank} coordinates, but the launch's range has rank {actual}"));
        }
        emitter.found.grouped |= !matches!(what, Geometry::Global | Geometry::GlobalSize);
        let Index { flat, shaped } = match what {
            Geometry::Global => self.global.clone(),
            Geometry::Local => self.local.clone(),
            Geometry::Group => self.group.clone(),
            Geometry::GlobalSize => Index { flat: emitter.size_param(self.len), shaped: self.shape(emitter) },
            Geometry::GroupSize => Index {
                flat: emitter.size(group_size(emitter)),
                shaped: self.axes.iter().map(|axis| emitter.size(axis.group_size)).collect(),
            },
            Geometry::GroupCount => {
                let counts: Vec<Id> = self.axes.iter().map(|axis| emitter.size_param(axis.groups)).collect();
                let one = emitter.size(1);
                let total =
                    counts.iter().fold(one, |total, &count| emitter.builder.binary(BinaryOp::Mul, total, count));
                Index { flat: bound_group(emitter, total), shaped: counts }
            }
            Geometry::SubgroupSize | Geometry::Subgroup | Geometry::Lane => {
                let size = u64::from(Self::subgroup_size(emitter));
                let flat = match what {
                    Geometry::SubgroupSize => emitter.size(size),
                    Geometry::Subgroup if size == 1 => self.local.flat,
                    Geometry::Subgroup => builtin(emitter, Builtin::Subgroup, group_size(emitter) / size),
                    _ => builtin(emitter, Builtin::Lane, size),
                };
                Index { flat, shaped: Vec::new() }
            }
        };
        Ok(if rank.is_some() { Value::array(shaped.into_iter().map(Value::size)) } else { Value::size(flat) })
    }

    /// Notes that the invocations of a group work together.
    pub fn cooperate(emitter: &mut Emitter) {
        emitter.found.cooperative = true;
        emitter.found.grouped = true;
    }

    /// The size that the kernel sees. Where a group is not whole subgroups, each invocation is one.
    pub fn subgroup_size(emitter: &mut Emitter) -> u32 {
        Self::cooperate(emitter);
        let size = emitter.target.capabilities.subgroup_size;
        if size == 1 || !emitter.builder.module.group_size.is_multiple_of(size) {
            return 1;
        }
        emitter.builder.module.subgroup_size = Some(size);
        size
    }
}

fn group_size(emitter: &Emitter) -> u64 {
    emitter.builder.module.group_size.into()
}

/// An index below `count` that the device supplies, as a `usize`.
fn builtin(emitter: &mut Emitter, builtin: Builtin, count: u64) -> Id {
    let id = emitter.builder.builtin(builtin, count - 1);
    emitter.resize_to_size(id)
}

/// The bound changes no group in range, and shows that the arithmetic on it cannot overflow.
fn bound_group(emitter: &mut Emitter, group: Id) -> Id {
    let most = emitter.size_limit() / group_size(emitter) + 1;
    emitter.builder.binary_with(BinaryOp::UMin, group, most)
}
