//! Moves stores down, past the loads from other buffers that follow them.
//!
//! A driver will not move a load past a store, but distinct memories never overlap, and loads in
//! flight are what fills the bus. Stores that meet, and have the same guard, then share one test.

use crate::ir::{Block, Id, If, Kind, MemoryId, Module, Space, Statement};

/// Each store that waits holds a register.
const MAX_WAITING_STORES: usize = 16;

pub fn run(module: &mut Module) {
    let mut body = std::mem::take(&mut module.body);
    body.visit_mut(&mut |block| {
        let mut waiting = Waiting::default();
        for statement in std::mem::take(&mut block.statements) {
            if let Some(memory) = stored_memory(module, &statement.kind) {
                waiting.add(memory, statement);
                continue;
            }
            if !waiting.may_be_overtaken(module, &statement.kind) {
                block.statements.append(&mut std::mem::take(&mut waiting).statements);
            }
            block.statements.push(statement);
        }
        block.statements.append(&mut waiting.statements);
    });
    module.body = body;
}

/// The guard and the statements of an `if` with no `else`, no results and no early exit.
fn guarded(kind: &Kind) -> Option<(Id, &[Statement])> {
    let Kind::If(If { condition, arms, exit }) = kind else { return None };
    let falls = |arm: &Block| arm.jump.label == exit.label;
    (exit.params.is_empty() && arms[1].statements.is_empty() && arms.iter().all(falls))
        .then_some((*condition, &arms[0].statements[..]))
}

/// The memory that a lone store writes, with a guard or without, if that store may wait.
fn stored_memory(module: &Module, kind: &Kind) -> Option<MemoryId> {
    let lone = match guarded(kind) {
        Some((_, [statement])) => &statement.kind,
        _ => kind,
    };
    let Kind::Store(store) = lone else { return None };
    (*module.space(store.address.memory) != Space::Private).then_some(store.address.memory)
}

/// The stores that have been passed, in their order.
#[derive(Default)]
struct Waiting {
    statements: Vec<Statement>,
    /// The memory of each store.
    memories: Vec<MemoryId>,
}

impl Waiting {
    fn add(&mut self, memory: MemoryId, statement: Statement) {
        self.memories.push(memory);
        if let Some((guard, stores)) = guarded(&statement.kind)
            && let Some(Statement { kind: Kind::If(last), .. }) = self.statements.last_mut()
            && last.condition == guard
        {
            last.arms[0].statements.extend_from_slice(stores);
        } else {
            self.statements.push(statement);
        }
    }

    fn may_be_overtaken(&self, module: &Module, kind: &Kind) -> bool {
        match kind {
            // The only stores that get here are to private memory.
            Kind::Let(_) | Kind::Store(_) => true,
            Kind::Load(_) | Kind::Prefetch(_) => kind.address().is_some_and(|address| {
                matches!(module.space(address.memory), Space::Buffer(_))
                    && !self.memories.contains(&address.memory)
                    && self.memories.len() < MAX_WAITING_STORES
            }),
            _ => false,
        }
    }
}
