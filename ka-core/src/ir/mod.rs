//! The intermediate representation: typed SSA values in a tree of structured statements.
//!
//! A value is visible from its definition to the end of the block that defines it. It leaves a
//! block only as an argument of a [`Jump`]. [`validate`] checks this and the types.

mod builder;
mod evaluate;
mod facts;
mod fold;
mod op;
mod print;
mod validate;

pub use builder::{Builder, Merge};
pub use evaluate::{evaluate_binary, evaluate_unary};
pub use facts::Bounds;
pub use op::{AtomicOp, BarrierScope, BinaryOp, Builtin, MemoryOrder, SubgroupOp, Ty, UnaryOp};
pub use validate::validate;

use crate::Location;
use crate::message::Message;

/// A value: an index into [`Module::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

/// Where jumps go. Unique in a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// An index into [`Module::memories`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryId(pub u32);

/// One kernel, with every call inlined.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The kernel's name in Rust.
    pub name: &'static str,
    /// The type and definition of each value.
    pub values: Vec<(Ty, Def)>,
    /// What each value's definition says of its range.
    pub bounds: Vec<Bounds>,
    /// All that the kernel can address.
    pub memories: Vec<Memory>,
    /// What checks and printing refer to.
    pub messages: Vec<Message>,
    /// The code. Its last jump ends the invocation, and no other has that label.
    pub body: Block,
    /// How many labels have been made.
    pub labels: u32,
    /// The invocations of a workgroup, which is always one-dimensional here.
    pub group_size: u32,
    /// The size that the code assumes, if it uses subgroups.
    pub subgroup_size: Option<u32>,
    /// Whether the invocations of a group work together, so that groups must be whole.
    pub cooperative: bool,
    /// Whether the kernel can tell which group an invocation is in.
    pub grouped: bool,
    /// How many groups of the launch each group on the device runs.
    pub coarsening: u32,
    /// Constants too large for the module. They follow the arguments' buffers.
    pub tables: Vec<Vec<u8>>,
}

/// How a value comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    /// Bits, zero-extended. Visible everywhere.
    Const(u64),
    /// A number of the launch, with an upper bound. Visible everywhere.
    Param(u32, u64),
    /// An index of the invocation, with an upper bound. Visible everywhere.
    Builtin(Builtin, u64),
    /// Defined by a [`Kind::Let`].
    Unary(UnaryOp, Id),
    /// Defined by a [`Kind::Let`].
    Binary(BinaryOp, Id, Id),
    /// `if a { b } else { c }`, defined by a [`Kind::Let`].
    Select(Id, Id, Id),
    /// `a * b + c`, defined by a [`Kind::Let`].
    Fma(Id, Id, Id),
    /// The result of any other statement.
    Result,
}

impl Def {
    /// Whether the value needs no statement.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Const(_) | Self::Param(..) | Self::Builtin(..))
    }

    /// The values that this one is computed from.
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let (ids, count) = match self {
            Self::Unary(_, a) => ([a; 3], 1),
            Self::Binary(_, a, b) => ([a, b, b], 2),
            Self::Select(a, b, c) | Self::Fma(a, b, c) => ([a, b, c], 3),
            _ => ([Id(0); 3], 0),
        };
        ids.into_iter().take(count)
    }

    /// The same operation on other operands.
    pub fn map(self, mut f: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Unary(op, a) => Self::Unary(op, f(a)),
            Self::Binary(op, a, b) => Self::Binary(op, f(a), f(b)),
            Self::Select(a, b, c) => Self::Select(f(a), f(b), f(c)),
            Self::Fma(a, b, c) => Self::Fma(f(a), f(b), f(c)),
            other => other,
        }
    }
}

/// Bytes that a kernel can address.
#[derive(Clone, Debug)]
pub struct Memory {
    /// Where they are.
    pub space: Space,
    /// How many there are; 0 for a buffer.
    pub bytes: u32,
    /// Where the kernel declares or receives it.
    pub location: Location,
}

/// Where a [`Memory`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Space {
    /// Device memory.
    Buffer(BufferSpace),
    /// One for each workgroup.
    Shared {
        /// Whether it starts as zeros.
        zeroed: bool,
        /// Its byte offset in the group's memory, once that is laid out.
        offset: u32,
    },
    /// One for each invocation.
    Private,
    /// A constant of the module.
    Constant(Vec<u8>),
}

/// What is known of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferSpace {
    /// Which of the launch's buffers it is.
    pub index: u32,
    /// Whether its address is a multiple of 16.
    pub aligned: bool,
    /// Whether it belongs to a `#[constant]` parameter.
    pub constant: bool,
    /// Whether a strided or reshaped view wraps it.
    pub wrapped: bool,
    /// Whether its elements hold an enum.
    pub tagged: bool,
    /// Set by the constify pass: nothing writes it, and nothing written aliases it.
    pub restrict: bool,
    /// Whether invocations exchange data through it, so that caches must not hide writes.
    pub coherent: bool,
}

/// A byte position in a memory: the sum of the terms and the offset.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The memory.
    pub memory: MemoryId,
    /// One for each level of indexing.
    pub terms: Vec<Term>,
    /// In bytes.
    pub offset: u32,
}

/// `index * stride`, computed without overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// An integer. In an invocation that has not faulted, it is below `len`.
    pub index: Id,
    /// In bytes.
    pub stride: u32,
    /// Of the same type as `index`.
    pub len: Id,
}

/// Statements, then a jump.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In order.
    pub statements: Vec<Statement>,
    /// Where control goes afterwards.
    pub jump: Jump,
}

/// A jump to the start or the end of an enclosing construct.
#[derive(Clone, Debug)]
pub struct Jump {
    /// The destination.
    pub label: Label,
    /// One for each of its parameters.
    pub args: Vec<Id>,
}

impl Default for Jump {
    /// The end of the invocation.
    fn default() -> Self {
        Self { label: Label(0), args: Vec::new() }
    }
}

/// A destination of jumps.
#[derive(Clone, Debug)]
pub struct Join {
    /// Its name.
    pub label: Label,
    /// The values that jumps supply.
    pub params: Vec<Id>,
}

/// A statement and where it comes from.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub kind: Kind,
    /// The Rust that it comes from.
    pub location: Location,
}

/// What a [`Statement`] does.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Computes a value.
    Let(Id),
    /// Loads consecutive scalars of this many bytes each. Those under 4 are zero-extended. With no
    /// results it is a prefetch, which brings the address into the cache.
    Load(Vec<Id>, Address, u32),
    /// Stores consecutive scalars of this many bytes each.
    Store(Vec<Id>, Address, u32),
    /// The old value, the operation and its operands.
    Atomic(Id, AtomicOp, Vec<Id>, Address, MemoryOrder),
    /// The results, the operation and its operands.
    Subgroup(Vec<Id>, SubgroupOp, Vec<Id>),
    /// A barrier, and whether it orders device memory as well as shared memory.
    Barrier(BarrierScope, bool),
    /// Faults with this message and these words unless the condition holds. Execution goes on.
    Check(Id, u32, Vec<Id>),
    /// Runs the first block if the condition holds, else the second.
    If(Id, Box<[Block; 2]>, Join),
    /// A block that can be left early.
    Scope(Box<Block>, Join),
    /// The head, its first arguments, the body and the exit.
    Loop(Join, Vec<Id>, Box<Block>, Join),
}

impl Kind {
    /// The blocks directly inside.
    pub fn blocks(&self) -> &[Block] {
        match self {
            Self::If(_, arms, _) => &arms[..],
            Self::Scope(body, _) | Self::Loop(_, _, body, _) => std::slice::from_ref(body),
            _ => &[],
        }
    }

    /// The blocks directly inside.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Self::If(_, arms, _) => &mut arms[..],
            Self::Scope(body, _) | Self::Loop(_, _, body, _) => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    /// Where a construct ends.
    pub fn exit(&self) -> Option<&Join> {
        match self {
            Self::If(.., exit) | Self::Scope(_, exit) | Self::Loop(.., exit) => Some(exit),
            _ => None,
        }
    }

    /// The memory access, if this is one.
    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Load(_, address, _) | Self::Store(_, address, _) | Self::Atomic(.., address, _) => Some(address),
            _ => None,
        }
    }

    /// Whether this changes memory.
    pub fn writes(&self) -> bool {
        matches!(self, Self::Store(..)) || matches!(self, Self::Atomic(_, op, ..) if *op != AtomicOp::Load)
    }

    /// Whether this is a fence, or an atomic operation that is not relaxed.
    pub fn orders_memory(&self) -> bool {
        match self {
            Self::Atomic(.., order) => *order != MemoryOrder::default(),
            other => matches!(other, Self::Barrier(BarrierScope::Fence, _)),
        }
    }

    /// The values that this defines for the statements after it.
    pub fn results(&self) -> &[Id] {
        match self {
            Self::Let(id) | Self::Atomic(id, ..) => std::slice::from_ref(id),
            Self::Load(ids, ..) | Self::Subgroup(ids, ..) => ids,
            _ => self.exit().map_or(&[], |exit| &exit.params),
        }
    }

    /// The values that this uses directly, in `module`.
    pub fn operands(&self, module: &Module) -> Vec<Id> {
        let mut ids: Vec<Id> = match self {
            Self::Let(id) => module.def(*id).operands().collect(),
            Self::Store(ids, ..) | Self::Atomic(_, _, ids, ..) | Self::Subgroup(_, _, ids) | Self::Loop(_, ids, ..) => {
                ids.clone()
            }
            Self::Check(condition, _, words) => words.iter().chain([condition]).copied().collect(),
            Self::If(condition, ..) => vec![*condition],
            Self::Load(..) | Self::Barrier(..) | Self::Scope(..) => Vec::new(),
        };
        ids.extend(self.address().iter().flat_map(|address| &address.terms).flat_map(|term| [term.index, term.len]));
        ids
    }

    /// Whether `test` holds for this statement or any inside it.
    pub fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(self) || self.blocks().iter().any(|block| block.any(test))
    }
}

impl Block {
    /// Whether `test` holds for any statement inside.
    pub fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        self.statements.iter().any(|statement| statement.kind.any(test))
    }

    /// Visits every statement inside, in program order.
    pub fn visit<'a>(&'a self, f: &mut impl FnMut(&'a Statement)) {
        for statement in &self.statements {
            f(statement);
            statement.kind.blocks().iter().for_each(|block| block.visit(f));
        }
    }

    /// Visits every jump inside, in program order.
    pub fn visit_jumps<'a>(&'a self, f: &mut impl FnMut(&'a Jump)) {
        self.statements.iter().flat_map(|s| s.kind.blocks()).for_each(|block| block.visit_jumps(f));
        f(&self.jump);
    }

    /// Visits every block inside and then this one, which is the order of their jumps.
    pub fn visit_mut(&mut self, f: &mut impl FnMut(&mut Block)) {
        self.statements.iter_mut().flat_map(|s| s.kind.blocks_mut()).for_each(|block| block.visit_mut(f));
        f(self);
    }

    /// How many jumps inside go to `label`.
    pub fn jumps_to(&self, label: Label) -> usize {
        let mut count = 0;
        self.visit_jumps(&mut |jump| count += usize::from(jump.label == label));
        count
    }

    /// Whether the last jump goes to `label`, and no other does.
    pub fn falls_to(&self, label: Label) -> bool {
        self.jump.label == label && self.jumps_to(label) == 1
    }
}

impl Module {
    /// The type of a value.
    #[inline]
    pub fn ty(&self, id: Id) -> Ty {
        self.values[id.0 as usize].0
    }

    /// The definition of a value.
    #[inline]
    pub fn def(&self, id: Id) -> Def {
        self.values[id.0 as usize].1
    }

    /// Where a memory is.
    pub fn space(&self, id: MemoryId) -> &Space {
        &self.memories[id.0 as usize].space
    }

    /// Whether the code accesses the launch's buffer with this index.
    pub fn uses_buffer(&self, index: u32) -> bool {
        let is_it =
            |address: &Address| matches!(self.space(address.memory), Space::Buffer(buffer) if buffer.index == index);
        self.body.any(&|kind| kind.address().is_some_and(is_it))
    }

    /// The size of a workgroup's memory, once that is laid out.
    pub fn shared_bytes(&self) -> u64 {
        let end = |memory: &Memory| match memory.space {
            Space::Shared { offset, .. } => u64::from(offset) + u64::from(memory.bytes).next_multiple_of(4),
            _ => 0,
        };
        self.memories.iter().map(end).max().unwrap_or(0)
    }
}

/// A module that is ready for a back end.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The code.
    pub module: Module,
    /// How many groups of the launch each group on the device runs.
    pub coarsening: u32,
    /// Constants too large for the module. They follow the arguments' buffers.
    pub tables: Vec<Vec<u8>>,
}

impl std::fmt::Display for Lowered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.module.fmt(f)
    }
}
