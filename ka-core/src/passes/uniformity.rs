//! Finds which invocations agree on each value and each branch, and refuses a barrier that only
//! some of them would reach.

use rustc_hash::FxHashMap;

use crate::ir::{
    AtomicOp, BarrierScope, BinaryOp, Block, Builtin, Def, Id, Join, Kind, Label, MemoryId, Module, Space, Statement,
    SubgroupOp, UnaryOp,
};
use crate::{Location, Result, error};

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

#[derive(Default)]
pub struct Uniformity {
    /// By exit label: who may disagree on whether an iteration of the loop runs.
    pub loops: FxHashMap<Label, Level>,
    /// By message: who may disagree on whether the check fails.
    pub checks: FxHashMap<u32, Level>,
}

/// A level of control flow, and the condition to blame for it.
type Control = (Level, Location);

fn worse(a: Control, b: Control) -> Control {
    if b.0 > a.0 { b } else { a }
}

struct Frame<'a> {
    kind: &'a Kind,
    /// The construct's own condition, and those of the jumps that have left it so far.
    control: Control,
}

struct Analysis<'a> {
    module: &'a Module,
    values: Vec<Level>,
    /// What a load from each memory gives at best.
    memories: Vec<Level>,
    /// By exit label, the conditions under which invocations leave a loop.
    leaving: FxHashMap<Label, Control>,
    frames: Vec<Frame<'a>>,
    changed: bool,
    result: Uniformity,
    refused: Option<(BarrierScope, Location, Location)>,
}

/// Who may disagree on each value.
pub fn levels(module: &Module) -> Vec<Level> {
    solve(module).values
}

fn solve(module: &Module) -> Analysis<'_> {
    let initial = |(_, def): &(_, Def)| match def {
        Def::Builtin(Builtin::Local | Builtin::Lane, _) => Level::Lane,
        Def::Builtin(Builtin::Subgroup, _) => Level::Subgroup,
        _ => Level::Invariant,
    };
    let mut analysis = Analysis {
        module,
        values: module.values.iter().map(initial).collect(),
        memories: vec![Level::Invariant; module.memories.len()],
        leaving: FxHashMap::default(),
        frames: Vec::new(),
        changed: true,
        result: Uniformity::default(),
        refused: None,
    };
    while std::mem::take(&mut analysis.changed) {
        analysis.block(&module.body);
    }
    analysis
}

pub fn analyze(module: &Module) -> Result<Uniformity> {
    let analysis = solve(module);
    let Some((scope, barrier, condition)) = analysis.refused else { return Ok(analysis.result) };
    let (what, who) = match scope {
        BarrierScope::Workgroup => ("barrier", "workgroup"),
        _ => ("subgroup operation", "subgroup"),
    };
    Err(error!(
        InvalidKernel,
        "in kernel `{}`, only part of a {who} would reach the {what} at {barrier}, because the condition at {condition} \
         differs between invocations; move the {what} out of that branch or loop, and guard only the work around it",
        module.name
    ))
}

impl<'a> Analysis<'a> {
    fn level(&self, ids: &[Id]) -> Level {
        ids.iter().map(|id| self.values[id.0 as usize]).max().unwrap_or_default()
    }

    fn raise(&mut self, ids: &[Id], level: Level) {
        for id in ids {
            let slot = &mut self.values[id.0 as usize];
            self.changed |= level > *slot;
            *slot = level.max(*slot);
        }
    }

    fn control(&self, from: usize) -> Control {
        self.frames[from..].iter().map(|frame| frame.control).fold(Control::default(), worse)
    }

    fn block(&mut self, block: &'a Block) {
        block.statements.iter().for_each(|statement| self.statement(statement));
        let label = block.jump.label;
        let target = |frame: &Frame<'a>| -> Option<&'a Join> {
            let head = if let Kind::Loop(head, ..) = frame.kind { Some(head) } else { None };
            head.into_iter().chain(frame.kind.exit()).find(|join| join.label == label)
        };
        let Some((depth, join)) =
            self.frames.iter().enumerate().find_map(|(depth, frame)| Some((depth, target(frame)?)))
        else {
            return;
        };
        let control = self.control(depth);
        for (&param, &arg) in join.params.iter().zip(&block.jump.args) {
            self.raise(&[param], self.level(&[arg]).max(control.0));
        }
        for frame in &mut self.frames[depth..] {
            frame.control = worse(frame.control, control);
            if let Kind::Loop(head, .., exit) = frame.kind
                && head.label != label
            {
                let leaving = self.leaving.entry(exit.label).or_default();
                self.changed |= control.0 > leaving.0;
                *leaving = worse(*leaving, control);
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        let kind = &statement.kind;
        let operands = self.level(&kind.operands(self.module));
        let control = self.control(0);
        if let Some(address) = kind.address().filter(|_| kind.writes()) {
            let private = *self.module.space(address.memory) == Space::Private;
            let level = if private { operands.max(control.0) } else { Level::Group };
            let slot = &mut self.memories[address.memory.0 as usize];
            self.changed |= level > *slot;
            *slot = level.max(*slot);
        }
        match kind {
            Kind::Let(id) if self.ignores_lane(*id) => self.raise(&[*id], operands.min(Level::Subgroup)),
            Kind::Let(id) => self.raise(&[*id], operands),
            Kind::Load(results, address, _) => self.raise(results, operands.max(self.loaded(address.memory, false))),
            Kind::Atomic(result, AtomicOp::Load, _, address, _)
                if matches!(self.module.space(address.memory), Space::Shared { .. }) =>
            {
                self.raise(&[*result], operands.max(self.loaded(address.memory, true)));
            }
            Kind::Atomic(result, ..) => self.raise(&[*result], Level::Lane),
            Kind::Subgroup(results, op, args) => {
                let level = match op {
                    SubgroupOp::InclusiveSum => Level::Lane,
                    SubgroupOp::Shuffle => self.level(&args[1..]),
                    SubgroupOp::Ballot | SubgroupOp::Sum => Level::Subgroup,
                };
                self.raise(results, level.max(Level::Subgroup));
            }
            Kind::Barrier(scope, _) => {
                let allowed = match scope {
                    BarrierScope::Workgroup => Level::Group,
                    BarrierScope::Subgroup | BarrierScope::Converged => Level::Subgroup,
                    BarrierScope::Fence => Level::Lane,
                };
                if control.0 > allowed {
                    self.refused.get_or_insert((*scope, statement.location, control.1));
                }
            }
            Kind::Check(condition, message, _) => {
                self.result.checks.insert(*message, self.level(&[*condition]).max(control.0));
            }
            Kind::Store(..) => {}
            Kind::If(..) | Kind::Scope(..) => self.construct(kind, (operands, statement.location)),
            Kind::Loop(head, first, _, exit) => {
                head.params.iter().zip(first).for_each(|(&param, &arg)| self.raise(&[param], self.level(&[arg])));
                let leaving = self.leaving.get(&exit.label).copied().unwrap_or_default();
                self.result.loops.insert(exit.label, leaving.0.max(control.0));
                self.construct(kind, leaving);
            }
        }
    }

    fn construct(&mut self, kind: &'a Kind, control: Control) {
        for block in kind.blocks() {
            self.frames.push(Frame { kind, control });
            self.block(block);
            self.frames.pop();
        }
    }

    /// Whether a value needs only those bits of an index that a subgroup shares, as do
    /// `global_index() / subgroup_size()` and `local_index() < subgroup_size()`.
    fn ignores_lane(&self, id: Id) -> bool {
        let size = self.module.subgroup_size.filter(|&size| self.module.group_size.is_multiple_of(size));
        let (Some(size), Def::Binary(op, a, b)) = (size, self.module.def(id)) else { return false };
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
                Def::Binary(BinaryOp::Mul, _, a) | Def::Unary(UnaryOp::Resize, a) => self.is_shared_multiple(a, size),
                _ => false,
            }
    }

    /// Whether a subgroup agrees on a value divided by `size`.
    fn differs_below(&self, id: Id, size: u32) -> bool {
        let is_moved = |a, b| self.is_shared_multiple(b, size) && self.differs_below(a, size);
        self.level(&[id]) < Level::Lane
            || match self.module.def(id) {
                Def::Builtin(Builtin::Local | Builtin::Lane, _) => true,
                Def::Binary(BinaryOp::Add | BinaryOp::Offset, a, b) => is_moved(a, b) || is_moved(b, a),
                Def::Binary(BinaryOp::UMin, a, b) => self.level(&[b]) < Level::Lane && self.differs_below(a, size),
                Def::Unary(UnaryOp::Resize, a) => self.differs_below(a, size),
                _ => false,
            }
    }

    /// Invocations see the same memory unless it changes with no barrier to keep them in step.
    fn loaded(&self, memory: MemoryId, atomic: bool) -> Level {
        let level = self.memories[memory.0 as usize];
        let racing = self.frames.iter().rev().find(|frame| matches!(frame.kind, Kind::Loop(..))).is_some_and(|frame| {
            level == Level::Group
                && *self.module.space(memory) != Space::Private
                && !frame.kind.any(&|kind| matches!(kind, Kind::Barrier(BarrierScope::Workgroup, _)))
                && (atomic
                    || frame.kind.any(&|kind| kind.writes() && kind.address().is_some_and(|a| a.memory == memory)))
        });
        if racing { Level::Lane } else { level }
    }
}
