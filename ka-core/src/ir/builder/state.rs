//! The builder, and the blocks that it has open.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Location;
use crate::ir::handles::{Id, Label, MemoryId};
use crate::ir::memory::{Memory, Space};
use crate::ir::module::Module;
use crate::ir::op::Ty;
use crate::ir::statement::{Block, Jump, Kind, Statement};
use crate::ir::value::{Bounds, Def, Value};

/// A module under construction.
pub struct Builder {
    /// Everything but the body.
    pub module: Module,
    /// Given to each new statement.
    pub location: Location,
    open: Vec<OpenBlock>,
    /// The values that are visible here, by their definitions.
    pub(super) available: FxHashMap<(Ty, Def), Id>,
    /// The conditions that the open blocks have checked.
    pub(super) checked: FxHashSet<Id>,
    /// How many statements and blocks have been started.
    time: u64,
    /// The time of the latest write to each memory.
    written: FxHashMap<MemoryId, u64>,
    /// The time of the latest statement that can show another invocation's writes.
    synchronized: u64,
}

#[derive(Default)]
struct OpenBlock {
    statements: Vec<Statement>,
    learnt: Vec<Learnt>,
}

/// Something that holds only until the current block ends.
pub(super) enum Learnt {
    /// An entry of [`Builder::available`].
    Available(Ty, Def),
    /// An entry of [`Builder::checked`].
    Checked(Id),
    /// A value has tighter bounds than these, which it had before.
    Narrowed(Id, Bounds),
}

impl Builder {
    /// Starts the code of `module` afresh, and keeps the rest of it.
    pub fn new(module: Module) -> Self {
        Self {
            module: Module { values: IndexVec::new(), body: Block::default(), labels: 1, ..module },
            location: Location::default(),
            open: vec![OpenBlock::default()],
            available: FxHashMap::default(),
            checked: FxHashSet::default(),
            time: 0,
            written: FxHashMap::default(),
            synchronized: 0,
        }
    }

    /// Ends the outermost block.
    pub fn finish(mut self) -> Module {
        self.module.body = self.end(Jump::default());
        self.module
    }

    /// The type of a value.
    pub fn ty(&self, id: Id) -> Ty {
        self.module.ty(id)
    }

    /// The definition of a value.
    pub fn def(&self, id: Id) -> Def {
        self.module.def(id)
    }

    /// A value for a statement to define.
    pub fn result(&mut self, ty: Ty) -> Id {
        self.module.values.push(Value::result(ty))
    }

    /// Adds a memory.
    pub fn memory(&mut self, space: Space, bytes: u32) -> MemoryId {
        self.module.memories.push(Memory { space, bytes, location: self.location })
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.module.label()
    }

    fn innermost(&mut self) -> &mut OpenBlock {
        self.open.last_mut().expect("a block is open")
    }

    /// Adds a statement as it is.
    pub fn push(&mut self, kind: Kind) {
        self.time += 1;
        if let Some(address) = kind.address().filter(|_| kind.writes()) {
            self.written.insert(address.memory, self.time);
        }
        if matches!(kind, Kind::Barrier(_) | Kind::Atomic(_)) {
            self.synchronized = self.time;
        }
        let location = self.location;
        self.splice([Statement { kind, location }]);
    }

    /// Adds the statements of a block that has ended.
    pub fn splice(&mut self, statements: impl IntoIterator<Item = Statement>) {
        self.innermost().statements.extend(statements);
    }

    /// A point in the code that has been made so far.
    pub fn time(&self) -> u64 {
        self.time
    }

    /// Whether the code made since then may change a memory. What a loop does later in its pass is not counted.
    pub fn may_have_changed(&self, memory: MemoryId, since: u64) -> bool {
        self.written.get(&memory).is_some_and(|&time| time > since)
            || (self.synchronized > since && *self.module.space(memory) != Space::Private)
    }

    pub(super) fn forget_at_end(&mut self, learnt: Learnt) {
        self.innermost().learnt.push(learnt);
    }

    /// How many blocks are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Opens a nested block.
    pub fn begin(&mut self) {
        self.time += 1;
        self.open.push(OpenBlock::default());
    }

    /// Ends the innermost block, and forgets what was learnt in it.
    pub fn end(&mut self, jump: Jump) -> Block {
        let block = self.open.pop().expect("a block is open");
        for learnt in block.learnt.into_iter().rev() {
            match learnt {
                Learnt::Available(ty, def) => _ = self.available.remove(&(ty, def)),
                Learnt::Checked(condition) => _ = self.checked.remove(&condition),
                Learnt::Narrowed(id, bounds) => self.module.values[id].bounds = bounds,
            }
        }
        Block { statements: block.statements, jump }
    }
}
