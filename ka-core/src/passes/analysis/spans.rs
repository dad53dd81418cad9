//! Where in a kernel each memory is in use, and which barriers stand in between.
//!
//! A position counts the statements in program order, from 1.

use std::ops::Range;

use crate::ir::{Block, IndexVec, Kind, MemoryId, Module};

/// How and where one memory is used.
#[derive(Clone, Copy)]
pub struct Span {
    /// The position of the first access. One in a loop counts as lasting the whole loop.
    pub start: usize,
    /// The position after the last.
    pub end: usize,
    /// Whether it has a plain load.
    pub loaded: bool,
    /// Whether it has a plain store.
    pub stored: bool,
    /// Whether a store or an atomic operation changes it.
    pub written: bool,
    /// Whether it takes 64-bit atomics.
    pub atomic64: bool,
}

/// The spans of a module's memories.
pub struct Spans {
    /// `None` for a memory that is never accessed.
    pub memories: IndexVec<MemoryId, Option<Span>>,
    /// From each workgroup barrier to the end of its block.
    barriers: Vec<Range<usize>>,
    position: usize,
}

impl Spans {
    /// Finds them.
    pub fn new(module: &Module) -> Self {
        let mut spans = Self { memories: module.per_memory(None), barriers: Vec::new(), position: 0 };
        spans.block(module, &module.body, None);
        spans
    }

    fn block(&mut self, module: &Module, block: &Block, outer_loop: Option<Range<usize>>) {
        let mut barriers = Vec::new();
        for kind in block.statements.iter().map(|statement| &statement.kind) {
            self.position += 1;
            let here = self.position;
            if let Some(address) = kind.address() {
                let Range { start, end } = outer_loop.clone().unwrap_or(here..here + 1);
                let unused = Span { start, end, loaded: false, stored: false, written: false, atomic64: false };
                let span = self.memories[address.memory].get_or_insert(unused);
                span.end = end;
                let is_plain = !matches!(kind, Kind::Atomic(_));
                span.loaded |= is_plain && !kind.writes();
                span.stored |= is_plain && kind.writes();
                span.written |= kind.writes();
                span.atomic64 |= matches!(kind, Kind::Atomic(atomic) if module.ty(atomic.result).bits() == 64);
            }
            if kind.is_workgroup_barrier() {
                barriers.push(here);
            }
            let inner_loop = match kind {
                Kind::Loop(repeat) if outer_loop.is_none() => Some(here..here + repeat.body.size() + 1),
                _ => outer_loop.clone(),
            };
            kind.blocks().iter().for_each(|inner| self.block(module, inner, inner_loop.clone()));
        }
        self.barriers.extend(barriers.into_iter().map(|position| position..self.position + 1));
    }

    /// Whether every access to `later` comes after a barrier that follows every access to `earlier`.
    pub fn separated(&self, earlier: Span, later: Span) -> bool {
        let separates = |barrier: &Range<usize>| {
            earlier.end <= barrier.start && barrier.start < later.start && later.end <= barrier.end
        };
        self.barriers.iter().any(separates)
    }
}
