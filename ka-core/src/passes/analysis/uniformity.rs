//! Finds which invocations agree on each value and on each branch.

use rustc_hash::{FxHashMap, FxHashSet};

use super::races::as_load;
use crate::Location;
use crate::ir::{
    Atomic, AtomicOp, BarrierScope, BinaryOp, Block, Builtin, Def, Id, IndexVec, Kind, Label, Load, Loop, Matrix,
    MatrixOp, MemoryId, MessageId, Module, Space, Statement, Subgroup, SubgroupOp, UnaryOp, Value,
};

/// Who may disagree on a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Nobody in the workgroup, whatever the kernel writes.
    #[default]
    Invariant,
    /// Nobody in the workgroup, but it depends on memory that the kernel writes.
    Group,
    /// Different subgroups.
    Subgroup,
    /// Any two invocations.
    Lane,
}

/// Who may disagree on each part of a module.
pub struct Uniformity {
    /// On each value.
    pub values: IndexVec<Id, Level>,
    /// By exit label: on whether a pass of the loop runs.
    pub loops: FxHashMap<Label, Level>,
    /// By exit label: on when to leave the loop, among those who enter it.
    pub exits: FxHashMap<Label, Level>,
    /// By result: on whether a load runs, or on its address.
    pub loads: FxHashMap<Id, Level>,
    /// By message: on whether the check fails.
    pub checks: FxHashMap<MessageId, Level>,
    /// The first barrier that only some of those who take part would reach.
    pub divergent: Option<DivergentBarrier>,
    /// The first operation on a matrix tile whose operands the lanes of a subgroup may disagree on, unless a divergent
    /// barrier comes before it.
    pub disagreement: Option<Location>,
}

/// A barrier that only some of those who take part would reach.
#[derive(Clone, Copy)]
pub struct DivergentBarrier {
    /// Who takes part.
    pub scope: BarrierScope,
    /// Where the barrier is.
    pub barrier: Location,
    /// The condition on which they disagree.
    pub condition: Location,
}

/// Who may disagree on whether some code runs, and the condition to blame for that.
#[derive(Clone, Copy, Default)]
struct Control {
    level: Level,
    condition: Location,
}

impl Control {
    fn worse(self, other: Self) -> Self {
        if other.level > self.level { other } else { self }
    }
}

/// An enclosing construct.
struct Frame<'a> {
    kind: &'a Kind,
    /// The construct's own condition, and those of the jumps that have left it so far.
    control: Control,
    /// The worst control of this construct and of those around it.
    overall: Control,
    /// The innermost loop that this is, or is inside.
    in_loop: Option<Label>,
    /// The depth of the innermost construct that a jump has left this one for, which may be this one.
    landing: usize,
}

/// Levels only rise, so walking the module until none changes ends.
struct Analysis<'a> {
    module: &'a Module,
    result: Uniformity,
    /// What a load from each memory gives at best.
    memories: IndexVec<MemoryId, Level>,
    /// By exit label, the conditions under which invocations leave a loop.
    leaving: FxHashMap<Label, Control>,
    /// By exit label: the memories that each loop with no workgroup barrier writes.
    unsynchronized: FxHashMap<Label, FxHashSet<MemoryId>>,
    frames: Vec<Frame<'a>>,
    changed: bool,
}

impl Uniformity {
    /// Analyses a module, taking a load of one address to give one value.
    pub fn new(module: &Module) -> Self {
        Self::with_varying(module, [])
    }

    /// The same, but any two invocations may disagree on the values in `varying`.
    pub fn with_varying(module: &Module, varying: impl IntoIterator<Item = Id>) -> Self {
        let initial = |value: &Value| match value.def {
            Def::Builtin { builtin: Builtin::Local | Builtin::Lane, .. } => Level::Lane,
            Def::Builtin { builtin: Builtin::Subgroup, .. } => Level::Subgroup,
            _ => Level::Invariant,
        };
        let mut values: IndexVec<Id, Level> = module.values.iter().map(initial).collect();
        varying.into_iter().for_each(|id| values[id] = Level::Lane);
        let mut analysis = Analysis {
            module,
            result: Self {
                values,
                loops: FxHashMap::default(),
                exits: FxHashMap::default(),
                loads: FxHashMap::default(),
                checks: FxHashMap::default(),
                divergent: None,
                disagreement: None,
            },
            memories: module.per_memory(Level::Invariant),
            leaving: FxHashMap::default(),
            unsynchronized: unsynchronized_loops(module),
            frames: Vec::new(),
            changed: true,
        };
        while std::mem::take(&mut analysis.changed) {
            analysis.block(&module.body);
        }
        analysis.result
    }
}

fn unsynchronized_loops(module: &Module) -> FxHashMap<Label, FxHashSet<MemoryId>> {
    let mut loops = FxHashMap::default();
    module.body.visit(&mut |statement| {
        if let Kind::Loop(repeat) = &statement.kind
            && !repeat.body.any(&Kind::is_workgroup_barrier)
        {
            let written: &mut FxHashSet<MemoryId> = loops.entry(repeat.exit.label).or_default();
            repeat.body.visit(&mut |Statement { kind, .. }| {
                written.extend(kind.address().filter(|_| kind.writes()).map(|address| address.memory));
            });
        }
    });
    loops
}

impl<'a> Analysis<'a> {
    fn level(&self, ids: &[Id]) -> Level {
        ids.iter().map(|&id| self.result.values[id]).max().unwrap_or_default()
    }

    fn raise(&mut self, ids: &[Id], level: Level) {
        for &id in ids {
            let slot = &mut self.result.values[id];
            self.changed |= level > *slot;
            *slot = level.max(*slot);
        }
    }

    /// The control of the current point, relative to the frame at `depth`.
    fn control(&self, depth: usize) -> Control {
        self.frames[depth..].iter().map(|frame| frame.control).fold(Control::default(), Control::worse)
    }

    fn block(&mut self, block: &'a Block) {
        block.statements.iter().for_each(|statement| self.statement(statement));
        let label = block.jump.label;
        let target =
            |(depth, frame): (usize, &Frame<'a>)| Some((depth, frame.kind.joins().find(|j| j.label == label)?));
        let Some((depth, join)) = self.frames.iter().enumerate().rev().find_map(target) else { return };
        let control = self.control(depth);
        for (&param, &arg) in join.params.iter().zip(&block.jump.args) {
            self.raise(&[param], self.level(&[arg]).max(control.level));
        }
        for frame in &mut self.frames[depth..] {
            frame.control = frame.control.worse(control);
            frame.overall = frame.overall.worse(control);
            frame.landing = frame.landing.max(depth);
            if let Kind::Loop(Loop { head, exit, .. }) = frame.kind
                && head.label != label
            {
                let leaving = self.leaving.entry(exit.label).or_default();
                self.changed |= control.level > leaving.level;
                *leaving = leaving.worse(control);
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        let kind = &statement.kind;
        let operands = self.level(&self.module.operands(kind));
        let control = self.frames.last().map(|frame| frame.overall).unwrap_or_default();
        if let Some(address) = kind.address().filter(|_| kind.writes()) {
            let is_private = *self.module.space(address.memory) == Space::Private;
            let level = if is_private { operands.max(control.level) } else { Level::Group };
            let slot = &mut self.memories[address.memory];
            self.changed |= level > *slot;
            *slot = level.max(*slot);
        }
        if let Some((_, results)) = as_load(kind) {
            self.result.loads.extend(results.iter().map(|&id| (id, operands.max(control.level))));
        }
        match kind {
            Kind::Let(id) if self.ignores_lane(*id) => self.raise(&[*id], operands.min(Level::Subgroup)),
            Kind::Let(id) => self.raise(&[*id], operands),
            Kind::Load(Load { results, address, .. }) => {
                self.raise(results, operands.max(self.loaded(address.memory, false)));
            }
            Kind::Atomic(Atomic { result, op: AtomicOp::Load, address, .. })
                if matches!(self.module.space(address.memory), Space::Shared { .. }) =>
            {
                self.raise(&[*result], operands.max(self.loaded(address.memory, true)));
            }
            Kind::Atomic(atomic) => self.raise(&[atomic.result], Level::Lane),
            Kind::Subgroup(Subgroup { results, op, operands }) => {
                let level = match op {
                    SubgroupOp::InclusiveSum => Level::Lane,
                    SubgroupOp::Shuffle => self.level(&operands[1..]),
                    SubgroupOp::Ballot | SubgroupOp::Sum => Level::Subgroup,
                };
                self.raise(results, level.max(Level::Subgroup));
            }
            Kind::Matrix(Matrix { op: MatrixOp::Agree, .. })
                if operands == Level::Lane && self.result.divergent.is_none() =>
            {
                self.result.disagreement.get_or_insert(statement.location);
            }
            Kind::Matrix(Matrix { op: MatrixOp::Agree | MatrixOp::Len(_), .. }) => {}
            Kind::Matrix(matrix) => self.raise(matrix.result.as_slice(), Level::Lane),
            Kind::Barrier(barrier) => self.barrier(barrier.scope, statement.location, control),
            Kind::Check(check) => {
                let level = self.level(&[check.condition]).max(control.level);
                let slot = self.result.checks.entry(check.message).or_default();
                *slot = level.max(*slot);
            }
            Kind::Store(_) | Kind::Prefetch(_) => {}
            Kind::If(_) | Kind::Scope(_) => {
                self.construct(kind, Control { level: operands, condition: statement.location });
            }
            Kind::Loop(Loop { head, initial, exit, .. }) => {
                head.params.iter().zip(initial).for_each(|(&param, &arg)| self.raise(&[param], self.level(&[arg])));
                let leaving = self.leaving.get(&exit.label).copied().unwrap_or_default();
                self.result.loops.insert(exit.label, leaving.level.max(control.level));
                self.result.exits.insert(exit.label, leaving.level);
                self.construct(kind, leaving);
            }
        }
    }

    fn barrier(&mut self, scope: BarrierScope, barrier: Location, control: Control) {
        let allowed = match scope {
            BarrierScope::Workgroup => Level::Group,
            BarrierScope::Subgroup | BarrierScope::Converged => Level::Subgroup,
            BarrierScope::Fence => Level::Lane,
        };
        if control.level > allowed {
            self.result.divergent.get_or_insert(DivergentBarrier { scope, barrier, condition: control.condition });
        }
    }

    fn construct(&mut self, kind: &'a Kind, control: Control) {
        for block in kind.blocks() {
            let outer = self.frames.last();
            let overall = outer.map_or(control, |outer| outer.overall.worse(control));
            let in_loop = if let Kind::Loop(repeat) = kind {
                Some(repeat.exit.label)
            } else {
                outer.and_then(|outer| outer.in_loop)
            };
            let before: Vec<_> = self.frames.iter().map(|frame| (frame.control, frame.overall)).collect();
            self.frames.push(Frame { kind, control, overall, in_loop, landing: 0 });
            self.block(block);
            let landing = self.frames.pop().map_or(0, |frame| frame.landing);
            if matches!(kind, Kind::If(_)) {
                self.pass_over_arm(&before[landing..], control);
            }
        }
    }

    /// Nobody who enters an arm comes back before its first landing. So up to there, only the arm's own
    /// condition decides who runs, however they part inside it. `before` is what the frames up to there had.
    fn pass_over_arm(&mut self, before: &[(Control, Control)], condition: Control) {
        let entering = before.iter().map(|&(control, _)| control).fold(condition, Control::worse);
        for (frame, &(_, overall)) in self.frames.iter_mut().rev().zip(before.iter().rev()) {
            frame.control = entering;
            frame.overall = overall.worse(entering);
        }
    }

    /// Whether a value needs only those bits of an index that a subgroup shares, as do
    /// `global_index() / subgroup_size()` and `local_index() < subgroup_size()`.
    fn ignores_lane(&self, id: Id) -> bool {
        let size = self.module.subgroup_size.filter(|&size| self.module.group_size.is_multiple_of(size));
        let (Some(size), Def::Binary { op, left: a, right: b }) = (size, self.module.def(id)) else { return false };
        let drops_lane = match (op, self.module.def(b)) {
            (BinaryOp::UShr, Def::Const(amount)) => amount >= size.ilog2().into(),
            (BinaryOp::UDiv | BinaryOp::ULt | BinaryOp::And, _) => self.is_shared_multiple(b, size),
            _ => false,
        };
        drops_lane && self.differs_below(a, size)
    }

    /// Whether a subgroup agrees on a value, and it is a multiple of `size`.
    fn is_shared_multiple(&self, id: Id, size: u32) -> bool {
        self.level(&[id]) < Level::Lane
            && match self.module.def(id) {
                Def::Const(bits) => bits.is_multiple_of(size.into()),
                Def::Binary { op: BinaryOp::Mul, right: a, .. } | Def::Unary { op: UnaryOp::Resize, operand: a } => {
                    self.is_shared_multiple(a, size)
                }
                _ => false,
            }
    }

    /// Whether a subgroup agrees on a value divided by `size`.
    fn differs_below(&self, id: Id, size: u32) -> bool {
        let is_moved = |a, b| self.is_shared_multiple(b, size) && self.differs_below(a, size);
        self.level(&[id]) < Level::Lane
            || match self.module.def(id) {
                Def::Builtin { builtin: Builtin::Local | Builtin::Lane, .. } => true,
                Def::Binary { op: BinaryOp::Add | BinaryOp::Offset, left: a, right: b } => {
                    is_moved(a, b) || is_moved(b, a)
                }
                Def::Binary { op: BinaryOp::UMin, left: a, right: b } => {
                    self.level(&[b]) < Level::Lane && self.differs_below(a, size)
                }
                Def::Unary { op: UnaryOp::Resize, operand: a } => self.differs_below(a, size),
                _ => false,
            }
    }

    /// Invocations see the same memory unless it changes with no barrier to keep them in step.
    fn loaded(&self, memory: MemoryId, atomic: bool) -> Level {
        let level = self.memories[memory];
        if level != Level::Group || *self.module.space(memory) == Space::Private {
            return level;
        }
        let written = self.frames.last().and_then(|frame| self.unsynchronized.get(&frame.in_loop?));
        let is_racing = written.is_some_and(|written| atomic || written.contains(&memory));
        if is_racing { Level::Lane } else { level }
    }
}
