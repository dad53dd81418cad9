//! One kernel's code, with the arenas that it refers to.

use index_vec::IndexVec;

use super::handles::{Id, Label, MemoryId, MessageId};
use super::matrix::{Matrix, MatrixTy};
use super::memory::{Memory, Space};
use super::op::Ty;
use super::statement::{Atomic, Block, Check, If, Kind, Loop, Store, Subgroup};
use super::value::{Def, Value};
use crate::message::Message;

/// One kernel, with every call inlined. Every handle in it is an index of its own arenas.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The kernel's name in Rust.
    pub name: &'static str,
    /// Passes leave values here that no statement defines any more. Nothing uses those.
    pub values: IndexVec<Id, Value>,
    /// All that the kernel can address.
    pub memories: IndexVec<MemoryId, Memory>,
    /// What checks and printing refer to.
    pub messages: IndexVec<MessageId, Message>,
    /// The parameters that are extents with a divisor from the host. Dividing by one of 0 is dividing by 1.
    pub extents: Vec<u32>,
    /// The code. Its last jump goes to [`Label::END`]. Only lowering adds other jumps to that.
    pub body: Block,
    /// How many labels have been made, [`Label::END`] included.
    pub labels: usize,
    /// The invocations of a workgroup, which is always one-dimensional here.
    pub group_size: u32,
    /// The size that the code assumes, if it uses subgroups.
    pub subgroup_size: Option<u32>,
    /// Whether the invocations of a group work together, so that groups must be whole.
    pub cooperative: bool,
    /// Whether the kernel can tell which group an invocation is in.
    pub grouped: bool,
}

impl Module {
    /// The type of a value.
    #[inline]
    pub fn ty(&self, id: Id) -> Ty {
        self.values[id].ty
    }

    /// The definition of a value.
    #[inline]
    pub fn def(&self, id: Id) -> Def {
        self.values[id].def
    }

    /// Where a memory is.
    pub fn space(&self, id: MemoryId) -> &Space {
        &self.memories[id].space
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label::new(self.labels - 1)
    }

    /// A table with an entry for each value.
    pub fn per_value<T: Clone>(&self, entry: T) -> IndexVec<Id, T> {
        vec![entry; self.values.len()].into()
    }

    /// A table with an entry for each memory.
    pub fn per_memory<T: Clone>(&self, entry: T) -> IndexVec<MemoryId, T> {
        vec![entry; self.memories.len()].into()
    }

    /// A table with an entry for each label.
    pub fn per_label<T: Clone>(&self, entry: T) -> IndexVec<Label, T> {
        vec![entry; self.labels].into()
    }

    /// The values that a statement needs when it runs. The blocks inside it are not included.
    pub fn inputs(&self, kind: &Kind) -> Vec<Id> {
        let mut ids: Vec<Id> = match kind {
            Kind::Let(id) => self.def(*id).operands().collect(),
            Kind::Store(Store { values: ids, .. })
            | Kind::Atomic(Atomic { operands: ids, .. })
            | Kind::Subgroup(Subgroup { operands: ids, .. })
            | Kind::Matrix(Matrix { operands: ids, .. })
            | Kind::Loop(Loop { initial: ids, .. }) => ids.clone(),
            Kind::Check(Check { condition, words, .. }) => words.iter().chain([condition]).copied().collect(),
            Kind::If(If { condition, .. }) => vec![*condition],
            Kind::Load(_) | Kind::Prefetch(_) | Kind::Barrier(_) | Kind::Scope(_) => Vec::new(),
        };
        ids.extend(kind.address().iter().flat_map(|address| &address.terms).map(|term| term.index));
        ids
    }

    /// The values that a statement mentions: its inputs, and the lengths in its address.
    pub fn operands(&self, kind: &Kind) -> Vec<Id> {
        let mut ids = self.inputs(kind);
        ids.extend(kind.address().iter().flat_map(|address| &address.terms).map(|term| term.len));
        ids
    }

    /// The type of the matrix that a statement gives, or else of the last that it takes.
    pub fn matrix_ty(&self, matrix: &Matrix) -> Option<MatrixTy> {
        let as_matrix = |&id| if let Ty::Matrix(ty) = self.ty(id) { Some(ty) } else { None };
        matrix.operands.iter().chain(&matrix.result).rev().find_map(as_matrix)
    }

    /// The size of an invocation's own memories.
    pub fn private_bytes(&self) -> u64 {
        self.memories.iter().filter(|memory| memory.space == Space::Private).map(|memory| u64::from(memory.bytes)).sum()
    }

    /// Whether the code accesses the launch's buffer with this index.
    pub fn uses_buffer(&self, index: u32) -> bool {
        let is_it = |memory| matches!(self.space(memory), Space::Buffer(buffer) if buffer.index == index);
        self.body.any(&|kind| kind.address().is_some_and(|address| is_it(address.memory)))
    }
}
