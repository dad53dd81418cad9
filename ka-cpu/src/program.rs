//! A module with a register for each value. Values that are never live together share one, which
//! keeps a group's registers in the cache.

use std::sync::OnceLock;

use ka_core::ir::{Block, Def, Id, IndexVec, Kind, Label, Lowered, Module, SharedLayout, Ty, UnaryOp};

use crate::loops::Surroundings;

pub struct Program {
    pub module: Module,
    pub shared: SharedLayout,
    slots: IndexVec<Id, u32>,
    /// The registers that the jumps to each label write. A loop's head has its own, apart from its
    /// parameters, because some lanes may go round while others still read those.
    pub incoming: IndexVec<Label, Vec<u32>>,
    /// The types of each label's parameters.
    pub types: IndexVec<Label, Vec<Ty>>,
    /// By head, once a loop's lanes have been packed.
    pub surroundings: IndexVec<Label, OnceLock<Surroundings>>,
    pub registers: usize,
    /// The values that need no statement.
    pub globals: Vec<Id>,
}

/// The positions, in program order, between which a register is in use.
#[derive(Clone, Copy)]
struct Interval {
    start: usize,
    end: usize,
}

struct OpenLoop {
    start: usize,
    /// The values that must last until its end: its own, and those from before it that it reads.
    kept: Vec<Id>,
}

struct Liveness<'a> {
    module: &'a Module,
    /// For the module's values, and after them for the incoming registers of the loops' heads.
    intervals: IndexVec<Id, Option<Interval>>,
    incoming: IndexVec<Label, Vec<Id>>,
    loops: Vec<OpenLoop>,
    position: usize,
}

/// A bitcast changes no bits, so it shares its operand's register.
fn source(module: &Module, id: Id) -> Id {
    if let Def::Unary { op: UnaryOp::Bitcast, operand } = module.def(id) { source(module, operand) } else { id }
}

impl Liveness<'_> {
    fn touch(&mut self, id: Id) {
        let interval = self.intervals[id].get_or_insert(Interval { start: self.position, end: 0 });
        interval.end = self.position;
        if let Some(outermost) = self.loops.iter_mut().find(|open| open.start > interval.start) {
            outermost.kept.push(id);
        }
    }

    fn touch_all(&mut self, ids: &[Id]) {
        ids.iter().for_each(|&id| self.touch(source(self.module, id)));
    }

    fn block(&mut self, block: &Block) {
        for kind in block.statements.iter().map(|statement| &statement.kind) {
            self.position += 1;
            self.touch_all(&self.module.operands(kind));
            self.touch_all(kind.results());
            if let Some(exit) = kind.exit() {
                self.incoming[exit.label] = exit.params.clone();
            }
            if let Kind::Loop(repeat) = kind {
                let incoming: Vec<Id> = repeat.head.params.iter().map(|_| self.intervals.push(None)).collect();
                let kept = [&repeat.head.params[..], &incoming].concat();
                kept.iter().for_each(|&id| self.touch(id));
                self.incoming[repeat.head.label] = incoming;
                self.position += 1;
                self.loops.push(OpenLoop { start: self.position, kept });
            }
            kind.blocks().iter().for_each(|inner| self.block(inner));
            if let Some(ended) = self.loops.pop_if(|_| matches!(kind, Kind::Loop(_))) {
                ended.kept.into_iter().for_each(|id| self.touch(id));
            }
            self.touch_all(kind.results());
        }
        self.position += 1;
        self.touch_all(&block.jump.args);
    }
}

/// Gives each interval the first register that is free at its start. Also returns how many that takes.
fn allocate(intervals: &IndexVec<Id, Option<Interval>>) -> (IndexVec<Id, u32>, usize) {
    let mut order: Vec<(Id, Interval)> =
        intervals.iter_enumerated().filter_map(|(id, interval)| Some((id, (*interval)?))).collect();
    order.sort_by_key(|(_, interval)| interval.start);
    let mut slots: IndexVec<Id, u32> = vec![0; intervals.len()].into();
    let mut busy_until = Vec::new();
    for (id, Interval { start, end }) in order {
        let slot = busy_until.iter().position(|&until| until < start).unwrap_or(busy_until.len());
        busy_until.resize(busy_until.len().max(slot + 1), 0);
        busy_until[slot] = end;
        slots[id] = slot as u32;
    }
    (slots, busy_until.len())
}

impl Program {
    pub fn new(kernel: &Lowered) -> Self {
        let module = &kernel.module;
        let mut liveness = Liveness {
            module,
            intervals: module.per_value(None),
            incoming: module.per_label(Vec::new()),
            loops: Vec::new(),
            position: 0,
        };
        liveness.block(&module.body);
        let Liveness { mut intervals, incoming, .. } = liveness;
        let globals: Vec<Id> =
            module.values.indices().filter(|&id| module.def(id).is_global() && intervals[id].is_some()).collect();
        globals.iter().for_each(|&id| intervals[id] = Some(Interval { start: 0, end: usize::MAX }));
        let (slots, registers) = allocate(&intervals);
        let mut types = module.per_label(Vec::new());
        module.body.visit(&mut |statement| {
            for join in statement.kind.joins() {
                types[join.label] = join.params.iter().map(|&param| module.ty(param)).collect();
            }
        });
        Self {
            types,
            surroundings: (0..module.labels).map(|_| OnceLock::new()).collect(),
            incoming: incoming.iter().map(|ids| ids.iter().map(|&id| slots[id]).collect()).collect(),
            slots: module.values.indices().map(|id| slots[source(module, id)]).collect(),
            registers,
            globals,
            module: module.clone(),
            shared: kernel.shared.clone(),
        }
    }

    #[inline(always)]
    pub fn slot(&self, id: Id) -> usize {
        self.slots[id] as usize
    }
}
