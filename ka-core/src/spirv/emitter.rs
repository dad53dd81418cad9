//! The state of emitting one kernel. The files beside this one each emit a family of operations.

use rspirv::spirv::{MemoryModel, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::writer::Writer;
use crate::ir::{Id, IndexVec, Kind, Label, Lowered, MemoryId, Module, Ty};
use crate::passes::analysis::spans::Spans;
use crate::passes::analysis::uniformity::Uniformity;
use crate::target::Target;

pub struct Emitter<'a> {
    pub kernel: &'a Lowered,
    pub module: &'a Module,
    pub target: &'a Target,
    pub out: Writer,
    /// Matrices need Vulkan's own, which not every device has.
    pub model: MemoryModel,
    values: IndexVec<Id, Word>,
    /// Only for a driver with a fault that depends on it.
    pub uniformity: Option<Uniformity>,
    pub memories: Memories,
    pub flow: Flow,
}

/// How the emitted code reaches each memory.
pub struct Memories {
    pub spans: Spans,
    /// The address of each of the launch's buffers.
    pub buffers: FxHashMap<u32, Word>,
    pub arrays: FxHashMap<MemoryId, Array>,
    /// The one variable that holds all shared memory but 64-bit atomics.
    pub arena: Option<Word>,
    /// The variables that hold prefetched words.
    pub prefetched: Vec<Word>,
}

/// A memory that is part of a variable.
#[derive(Clone, Copy)]
pub struct Array {
    pub variable: Word,
    pub class: StorageClass,
    /// The type of the variable's elements.
    pub unit: Ty,
    /// Where the memory starts in the variable, in bytes.
    pub start: u32,
}

/// Where jumps from the current point go.
#[derive(Default)]
pub struct Flow {
    pub loops: Vec<OpenLoop>,
    /// The variables that carry the arguments of jumps to each label.
    pub variables: FxHashMap<Label, Vec<Word>>,
    /// Holds 1 more than the label that a jump across loops is heading for, else 0.
    pub escape: Option<Word>,
}

/// An enclosing loop of SPIR-V.
pub struct OpenLoop {
    /// `None` for a construct that runs once.
    pub head: Option<Label>,
    pub exit: Label,
    /// The continue block.
    pub next: Word,
    pub merge: Word,
    /// The labels further out that jumps inside are heading for.
    pub crossed: Vec<Label>,
}

impl<'a> Emitter<'a> {
    pub fn new(kernel: &'a Lowered, target: &'a Target) -> Self {
        let module = &kernel.module;
        let memories = Memories {
            spans: Spans::new(module),
            buffers: FxHashMap::default(),
            arrays: FxHashMap::default(),
            arena: None,
            prefetched: Vec::new(),
        };
        let has_matrices = module.body.any(&|kind| matches!(kind, Kind::Matrix(_)));
        let model = if has_matrices { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        Self {
            kernel,
            module,
            target,
            out: Writer::new(model),
            model,
            values: module.per_value(0),
            uniformity: (target.bugs.loses_uniform_logic || target.bugs.overwrites_loop_results)
                .then(|| Uniformity::new(module)),
            memories,
            flow: Flow::default(),
        }
    }

    pub fn value(&self, id: Id) -> Word {
        self.values[id]
    }

    pub fn define(&mut self, id: Id, value: impl FnOnce(&mut Self) -> Word) {
        self.values[id] = value(self);
    }
}
