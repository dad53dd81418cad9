//! Removes what no effect depends on.

use crate::ir::{Block, Id, If, IndexVec, Kind, Label, Loop, MatrixOp, MemoryId, Module, Scope, Space};

pub fn remove(module: &mut Module) {
    // Dropping a branch frees its condition, which can empty the branch around it.
    while sweep(module) {}
    release_memories(module);
}

/// What a module's effects depend on.
struct Liveness {
    /// The parameters of each label.
    params: IndexVec<Label, Vec<Id>>,
    /// Whether a store to each memory can be seen.
    memories: IndexVec<MemoryId, bool>,
    values: IndexVec<Id, bool>,
}

impl Liveness {
    fn new(module: &Module) -> Self {
        let mut liveness = Self {
            params: module.per_label(Vec::new()),
            memories: module.memories.iter().map(|memory| memory.space != Space::Private).collect(),
            values: module.per_value(false),
        };
        module.body.visit(&mut |statement| {
            if let Kind::Load(load) = &statement.kind {
                liveness.memories[load.address.memory] = true;
            }
            statement.kind.joins().for_each(|join| liveness.params[join.label] = join.params.clone());
        });
        liveness.mark(module);
        liveness
    }

    /// Whether a statement stays even if nothing uses its results.
    fn has_effect(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Let(_) | Kind::Load(_) | Kind::Subgroup(_) => false,
            Kind::Matrix(matrix) => matches!(matrix.op, MatrixOp::Agree | MatrixOp::Store(_)),
            Kind::Store(store) => self.memories[store.address.memory],
            _ => true,
        }
    }

    fn mark(&mut self, module: &Module) {
        let mut needs: IndexVec<Id, Vec<Id>> = module.per_value(Vec::new());
        let mut work = Vec::new();
        module.body.visit(&mut |statement| match &statement.kind {
            Kind::Loop(Loop { head, initial, .. }) => {
                head.params.iter().zip(initial).for_each(|(&param, &arg)| needs[param].push(arg));
            }
            kind if self.has_effect(kind) => work.extend(module.operands(kind)),
            kind => kind.results().iter().for_each(|&result| needs[result].extend(module.operands(kind))),
        });
        module.body.visit_jumps(&mut |jump| {
            self.params[jump.label].iter().zip(&jump.args).for_each(|(&param, &arg)| needs[param].push(arg));
        });
        while let Some(id) = work.pop() {
            self.values[id] = true;
            work.append(&mut needs[id]);
        }
    }

    fn keep_live_params(&self, params: &mut Vec<Id>) {
        params.retain(|&id| self.values[id]);
    }

    fn keep_live_args(&self, label: Label, args: &mut Vec<Id>) {
        let mut params = self.params[label].iter();
        args.retain(|_| params.next().is_some_and(|&id| self.values[id]));
    }
}

/// Returns whether a branch was dropped.
fn sweep(module: &mut Module) -> bool {
    let live = Liveness::new(module);
    let mut dropped = false;
    module.body.visit_mut(&mut |block: &mut Block| {
        live.keep_live_args(block.jump.label, &mut block.jump.args);
        block.statements.retain_mut(|statement| match &mut statement.kind {
            Kind::Loop(Loop { head, initial, exit, .. }) => {
                live.keep_live_args(head.label, initial);
                live.keep_live_params(&mut head.params);
                live.keep_live_params(&mut exit.params);
                true
            }
            Kind::If(If { arms, exit, .. }) => {
                live.keep_live_params(&mut exit.params);
                let does_nothing = |arm: &Block| arm.statements.is_empty() && arm.jump.label == exit.label;
                let is_empty = exit.params.is_empty() && arms.iter().all(does_nothing);
                dropped |= is_empty;
                !is_empty
            }
            Kind::Scope(Scope { exit, .. }) => {
                live.keep_live_params(&mut exit.params);
                true
            }
            other => live.has_effect(other) || other.results().iter().any(|&id| live.values[id]),
        });
    });
    dropped
}

/// Shrinks the private and shared memories that nothing accesses to no bytes.
fn release_memories(module: &mut Module) {
    let mut used = module.per_memory(false);
    module.body.visit(&mut |statement| statement.kind.address().iter().for_each(|address| used[address.memory] = true));
    for (memory, is_used) in module.memories.iter_mut().zip(used) {
        if !is_used && matches!(memory.space, Space::Private | Space::Shared { .. }) {
            memory.bytes = 0;
        }
    }
}
