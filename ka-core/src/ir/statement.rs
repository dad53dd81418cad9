//! Statements: the part of a module that has an order.

use super::handles::{Id, Label, MessageId};
use super::matrix::{Matrix, MatrixOp};
use super::memory::Address;
use super::op::{AtomicOp, BarrierScope, MemoryOrder, SubgroupOp};
use crate::Location;

/// Statements, then a jump.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In order.
    pub statements: Vec<Statement>,
    /// Where control goes afterwards.
    pub jump: Jump,
}

/// A jump to the exit of an enclosing construct, to the head of an enclosing loop, or to [`Label::END`].
#[derive(Clone, Debug)]
pub struct Jump {
    /// The destination.
    pub label: Label,
    /// One for each of its parameters, of the same type.
    pub args: Vec<Id>,
}

/// A destination of jumps. No two in a module have the same label.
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
#[expect(missing_docs, reason = "the types describe them")]
pub enum Kind {
    /// Computes a value that is neither global nor a result.
    Let(Id),
    Load(Load),
    Store(Store),
    /// Starts to bring an address in a buffer into the cache, and changes nothing.
    Prefetch(Address),
    Atomic(Atomic),
    Subgroup(Subgroup),
    Matrix(Matrix),
    Barrier(Barrier),
    Check(Check),
    If(If),
    Scope(Scope),
    Loop(Loop),
}

/// Loads consecutive scalars.
#[derive(Clone, Debug)]
pub struct Load {
    /// At least one, all of one type. Only a buffer gives several, and only of 4 or 8 bytes.
    pub results: Vec<Id>,
    /// Of the first.
    pub address: Address,
    /// The size of each: 1, 2, 4 or 8. One under 4 is zero-extended to an `I32`.
    pub bytes: u32,
}

/// Stores consecutive scalars, under the rules of a [`Load`].
#[derive(Clone, Debug)]
pub struct Store {
    /// What to store.
    pub values: Vec<Id>,
    /// Of the first.
    pub address: Address,
    /// The size of each. One under 4 is the low bytes of an `I32`.
    pub bytes: u32,
}

/// An atomic operation in a buffer or in shared memory.
#[derive(Clone, Debug)]
pub struct Atomic {
    /// The old value. Its type is that of the operation.
    pub result: Id,
    /// The operation.
    pub op: AtomicOp,
    /// As many as the operation takes, of the result's type.
    pub operands: Vec<Id>,
    /// Of the scalar.
    pub address: Address,
    /// Which other accesses it orders.
    pub order: MemoryOrder,
}

/// An operation of the active invocations of a subgroup. Its module has a subgroup size.
#[derive(Clone, Debug)]
pub struct Subgroup {
    /// Each an `I32`.
    pub results: Vec<Id>,
    /// The operation.
    pub op: SubgroupOp,
    /// As many as it takes.
    pub operands: Vec<Id>,
}

/// A barrier. In a checked module, all who take part reach it together.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    /// Who takes part.
    pub scope: BarrierScope,
    /// Whether it orders device memory as well as shared memory.
    pub device_memory: bool,
}

/// Faults unless a condition holds. No lowered module has one.
///
/// An invocation reports its first fault, and writes nothing after it. It may have to go on, so
/// that its workgroup's barriers are still reached by all, so nothing may rely on the condition.
#[derive(Clone, Debug)]
pub struct Check {
    /// A `Bool`.
    pub condition: Id,
    /// What went wrong.
    pub message: MessageId,
    /// As many `I32` values as the message sends.
    pub words: Vec<Id>,
}

/// Runs one of two blocks.
#[derive(Clone, Debug)]
pub struct If {
    /// A `Bool`.
    pub condition: Id,
    /// The first runs if the condition holds, and the second if not.
    pub arms: Box<[Block; 2]>,
    /// Where the construct ends.
    pub exit: Join,
}

/// A block that can be left early.
#[derive(Clone, Debug)]
pub struct Scope {
    /// It runs once.
    pub body: Box<Block>,
    /// Where the construct ends.
    pub exit: Join,
}

/// A block that runs again whenever it jumps to its head.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Its parameters are visible in the body only.
    pub head: Join,
    /// The head's arguments in the first pass.
    pub initial: Vec<Id>,
    /// One pass.
    pub body: Box<Block>,
    /// Where the construct ends.
    pub exit: Join,
}

impl Jump {
    /// A jump with no arguments.
    pub fn to(label: Label) -> Self {
        Self { label, args: Vec::new() }
    }
}

impl Default for Jump {
    fn default() -> Self {
        Self::to(Label::END)
    }
}

impl Join {
    /// A destination with no parameters.
    pub fn at(label: Label) -> Self {
        Self { label, params: Vec::new() }
    }
}

impl Kind {
    /// The blocks directly inside.
    pub fn blocks(&self) -> &[Block] {
        match self {
            Self::If(If { arms, .. }) => &arms[..],
            Self::Scope(Scope { body, .. }) | Self::Loop(Loop { body, .. }) => std::slice::from_ref(body),
            _ => &[],
        }
    }

    /// The blocks directly inside.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Self::If(If { arms, .. }) => &mut arms[..],
            Self::Scope(Scope { body, .. }) | Self::Loop(Loop { body, .. }) => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    /// Where a construct ends.
    pub fn exit(&self) -> Option<&Join> {
        match self {
            Self::If(If { exit, .. }) | Self::Scope(Scope { exit, .. }) | Self::Loop(Loop { exit, .. }) => Some(exit),
            _ => None,
        }
    }

    /// The destinations that a construct gives the jumps inside it.
    pub fn joins(&self) -> impl Iterator<Item = &Join> {
        let head = if let Self::Loop(Loop { head, .. }) = self { Some(head) } else { None };
        head.into_iter().chain(self.exit())
    }

    /// The memory access, if this is one.
    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Load(Load { address, .. })
            | Self::Store(Store { address, .. })
            | Self::Atomic(Atomic { address, .. })
            | Self::Prefetch(address) => Some(address),
            Self::Matrix(matrix) => matrix.address.as_ref(),
            _ => None,
        }
    }

    /// The memory access, if this is one.
    pub fn address_mut(&mut self) -> Option<&mut Address> {
        match self {
            Self::Load(Load { address, .. })
            | Self::Store(Store { address, .. })
            | Self::Atomic(Atomic { address, .. })
            | Self::Prefetch(address) => Some(address),
            Self::Matrix(matrix) => matrix.address.as_mut(),
            _ => None,
        }
    }

    /// Whether this changes memory.
    pub fn writes(&self) -> bool {
        match self {
            Self::Store(_) | Self::Matrix(Matrix { op: MatrixOp::Store(_), .. }) => true,
            Self::Atomic(atomic) => atomic.op != AtomicOp::Load,
            _ => false,
        }
    }

    /// Whether the lanes of a subgroup do this together, and exchange values by it.
    pub fn exchanges(&self) -> bool {
        matches!(self, Self::Subgroup(_)) || matches!(self, Self::Matrix(matrix) if matrix.op.is_collective())
    }

    /// Whether this is a fence, or an atomic operation that is not relaxed.
    pub fn orders_memory(&self) -> bool {
        match self {
            Self::Atomic(atomic) => atomic.order != MemoryOrder::default(),
            Self::Barrier(barrier) => barrier.scope == BarrierScope::Fence,
            _ => false,
        }
    }

    /// Whether this is a barrier of the whole workgroup.
    pub fn is_workgroup_barrier(&self) -> bool {
        matches!(self, Self::Barrier(Barrier { scope: BarrierScope::Workgroup, .. }))
    }

    /// The values that this defines for the statements after it.
    pub fn results(&self) -> &[Id] {
        match self {
            Self::Let(result) | Self::Atomic(Atomic { result, .. }) => std::slice::from_ref(result),
            Self::Load(Load { results, .. }) | Self::Subgroup(Subgroup { results, .. }) => results,
            Self::Matrix(matrix) => matrix.result.as_slice(),
            _ => self.exit().map_or(&[], |exit| &exit.params),
        }
    }

    /// Whether `test` holds for this statement or any inside it.
    pub fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(self) || self.blocks().iter().any(|block| block.any(test))
    }
}

impl Block {
    /// A block that only jumps.
    pub fn empty(jump: Jump) -> Self {
        Self { statements: Vec::new(), jump }
    }

    /// Whether `test` holds for any statement inside.
    pub fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        self.statements.iter().any(|statement| statement.kind.any(test))
    }

    /// How many statements are inside, at any depth.
    pub fn size(&self) -> usize {
        let mut count = 0;
        self.visit(&mut |_| count += 1);
        count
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

    /// Whether a jump other than the last goes to `label`.
    pub fn leaves_early(&self, label: Label) -> bool {
        self.jumps_to(label) > usize::from(self.jump.label == label)
    }

    /// Whether the last jump goes to `label`, and no other does.
    pub fn falls_to(&self, label: Label) -> bool {
        self.jump.label == label && !self.leaves_early(label)
    }
}
