//! The machine, and how it takes back code that was only a trial.

use rustc_hash::FxHashSet;

use super::cell_values::CellValues;
use super::cells::Cells;
use super::destinations::{DestinationId, Destinations};
use super::join::{Joiner, Leaf, select_leaf};
use super::launch::Launch;
use super::loop_memo::Nest;
use super::memories::Memories;
use crate::Location;
use crate::ir::{Block, Id, Jump};
use crate::signature::Range;
use crate::stage::emit::Emitter;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::Value;

/// One invocation at the point that staging has reached.
pub struct Machine {
    pub emitter: Emitter,
    pub launch: Launch,
    pub cells: Cells,
    pub memories: Memories,
    pub(super) destinations: Destinations,
    pub(super) nest: Nest,
    /// The loops that have proved too large to unroll, by their place in the source and their length.
    pub rolled: FxHashSet<(usize, Location, u64)>,
}

/// What to go back to when staged code is thrown away.
pub struct Checkpoint {
    cells: CellValues,
    edges: Vec<usize>,
    blocks: usize,
    time: u64,
    memories: usize,
    messages: usize,
}

impl Machine {
    /// Starts an invocation, by computing where it is in the range.
    pub fn new(mut emitter: Emitter, range: &Range) -> Self {
        Self {
            launch: Launch::locate(&mut emitter, range),
            emitter,
            cells: Cells::default(),
            memories: Memories::default(),
            destinations: Destinations::default(),
            nest: Nest::default(),
            rolled: FxHashSet::default(),
        }
    }

    /// Leaves for a destination, with the value that its construct is to have.
    pub fn jump(&mut self, to: DestinationId, value: Value) -> Stop {
        Stop::Jump(self.destinations.add_jump(to, value, self.cells.values()))
    }

    /// `if condition { a } else { b }`, with both already computed.
    pub fn select(&mut self, condition: Id, a: &Value, b: &Value) -> Flow {
        self.join(&[Some(a), Some(b)], &mut select_leaf(condition))
    }

    /// Combines one value from each path. `None` is a path on which it does not matter.
    pub(super) fn join(&mut self, paths: &[Option<&Value>], leaf: &mut Leaf<'_>) -> Flow {
        Joiner { emitter: &mut self.emitter, cells: &self.cells, leaf, keeps_origins: true }.values(paths)
    }

    /// The same for the passes of a loop. An array that one hands to the next may no longer be where it came from.
    pub(super) fn join_passes(&mut self, paths: &[Option<&Value>], leaf: &mut Leaf<'_>) -> Flow {
        Joiner { emitter: &mut self.emitter, cells: &self.cells, leaf, keeps_origins: false }.values(paths)
    }

    fn checkpoint(&self) -> Checkpoint {
        let module = &self.emitter.builder.module;
        Checkpoint {
            cells: self.cells.values().clone(),
            edges: self.destinations.edge_counts(),
            time: self.emitter.builder.time(),
            blocks: self.emitter.builder.depth(),
            memories: module.memories.len(),
            messages: module.messages.len(),
        }
    }

    /// Forgets all that has happened since the checkpoint, but for the needs that were found.
    fn restore(&mut self, checkpoint: &Checkpoint) {
        let module = &mut self.emitter.builder.module;
        self.emitter.origins.forget_since(checkpoint.time);
        self.cells.reset(&checkpoint.cells);
        self.destinations.rewind(&checkpoint.edges);
        self.memories.truncate(module, checkpoint.memories);
        module.messages.truncate(checkpoint.messages);
    }

    /// Starts code that may be thrown away.
    pub fn begin_trial(&mut self) -> Checkpoint {
        self.emitter.builder.begin();
        self.checkpoint()
    }

    /// Ends a trial, and makes its code part of the kernel.
    pub fn keep_trial(&mut self) {
        let block = self.emitter.builder.end(Jump::default());
        self.emitter.builder.splice(block.statements);
    }

    /// Ends a trial so that it leaves no trace, and returns its code.
    pub fn discard_trial(&mut self, start: &Checkpoint) -> Block {
        // An error leaves open the blocks that it came out of.
        while self.emitter.builder.depth() > start.blocks {
            self.emitter.builder.end(Jump::default());
        }
        self.restore(start);
        self.emitter.builder.end(Jump::default())
    }
}
