//! Finds the loads that a write by another invocation may overtake, so that invocations which load
//! the same address can get different values.

use rustc_hash::FxHashSet;

use crate::ir::{Atomic, AtomicOp, Block, Id, IndexVec, Kind, Label, MemoryId, Module, Space};

/// The results of those loads. Barriers keep a workgroup's accesses to shared memory apart, but
/// another workgroup may write to a buffer at any time.
pub fn racing_loads(module: &Module) -> FxHashSet<Id> {
    let mut written = module.per_memory(false);
    module.body.visit(&mut |statement| {
        statement.kind.address().iter().for_each(|address| written[address.memory] |= statement.kind.writes());
    });
    let mut search = Search {
        module,
        written,
        arriving: module.per_label(Interval::default()),
        racing: FxHashSet::default(),
        changed: true,
    };
    while std::mem::take(&mut search.changed) {
        search.block(&module.body, Interval::default());
    }
    search.racing
}

/// The memory that a statement reads and does not write, and what it gets.
pub fn as_load(kind: &Kind) -> Option<(MemoryId, &[Id])> {
    let is_load = matches!(kind, Kind::Load(_) | Kind::Atomic(Atomic { op: AtomicOp::Load, .. }));
    kind.address().filter(|_| is_load).map(|address| (address.memory, kind.results()))
}

/// What may have happened in shared memory since the last workgroup barrier.
#[derive(Clone, Default)]
struct Interval {
    written: FxHashSet<MemoryId>,
    loaded: FxHashSet<(MemoryId, Id)>,
}

impl Interval {
    /// Returns whether that added anything.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = self.written.len() + self.loaded.len();
        self.written.extend(&other.written);
        self.loaded.extend(&other.loaded);
        self.written.len() + self.loaded.len() > before
    }
}

struct Search<'a> {
    module: &'a Module,
    written: IndexVec<MemoryId, bool>,
    /// What the jumps to each label bring.
    arriving: IndexVec<Label, Interval>,
    racing: FxHashSet<Id>,
    changed: bool,
}

impl Search<'_> {
    fn block(&mut self, block: &Block, mut interval: Interval) {
        for kind in block.statements.iter().map(|statement| &statement.kind) {
            if let Kind::Loop(repeat) = kind {
                interval.absorb(&self.arriving[repeat.head.label]);
            }
            kind.blocks().iter().for_each(|inner| self.block(inner, interval.clone()));
            match kind.exit() {
                Some(exit) => interval = self.arriving[exit.label].clone(),
                None if kind.is_workgroup_barrier() => interval = Interval::default(),
                None => self.access(kind, &mut interval),
            }
        }
        self.changed |= self.arriving[block.jump.label].absorb(&interval);
    }

    fn access(&mut self, kind: &Kind, interval: &mut Interval) {
        let Some(memory) = kind.address().map(|address| address.memory).filter(|&memory| self.written[memory]) else {
            return;
        };
        match (self.module.space(memory), as_load(kind)) {
            (Space::Buffer(_), Some((_, results))) => self.racing.extend(results),
            (Space::Shared { .. }, Some((_, results))) if interval.written.contains(&memory) => {
                self.racing.extend(results)
            }
            (Space::Shared { .. }, Some((_, results))) => {
                interval.loaded.extend(results.iter().map(|&id| (memory, id)))
            }
            (Space::Shared { .. }, None) if kind.writes() => {
                interval.written.insert(memory);
                self.racing.extend(interval.loaded.extract_if(|load| load.0 == memory).map(|load| load.1));
            }
            _ => {}
        }
    }
}
