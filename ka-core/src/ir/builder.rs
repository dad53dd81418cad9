//! Builds a module, simplifying each value and reusing equal ones as it goes.

use rustc_hash::FxHashMap;

use super::{
    Address, BinaryOp, Block, Bounds, Def, Id, Join, Jump, Kind, Label, Memory, MemoryId, Module, Space, Statement, Ty,
    UnaryOp,
};
use crate::Location;
use crate::types::read_bits;

/// The most statements that are run unconditionally to save a branch.
const SPECULATION_LIMIT: usize = 12;

/// A module under construction.
pub struct Builder {
    /// Everything but the body.
    pub module: Module,
    /// Given to each new statement.
    pub location: Location,
    open: Vec<OpenBlock>,
    /// The bounds to restore when blocks end.
    pub(super) narrowed: Vec<(Id, Bounds)>,
    pub(super) available: FxHashMap<(Ty, Def), Id>,
    /// The entries of `available` to drop when blocks end.
    scoped: Vec<(Ty, Def)>,
    /// The conditions that the open blocks have checked.
    checked: Vec<Id>,
}

#[derive(Default)]
struct OpenBlock {
    statements: Vec<Statement>,
    narrowed: usize,
    scoped: usize,
    checked: usize,
}

impl Builder {
    /// Starts the code of `module` afresh, and keeps the rest of it.
    pub fn new(module: Module) -> Self {
        Self {
            module: Module { values: Vec::new(), bounds: Vec::new(), body: Block::default(), labels: 1, ..module },
            location: Location::default(),
            open: vec![OpenBlock::default()],
            narrowed: Vec::new(),
            available: FxHashMap::default(),
            scoped: Vec::new(),
            checked: Vec::new(),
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

    fn add_value(&mut self, ty: Ty, def: Def, bounds: Bounds) -> Id {
        self.module.values.push((ty, def));
        self.module.bounds.push(bounds);
        Id(self.module.bounds.len() as u32 - 1)
    }

    /// A value for a statement to define.
    pub fn result(&mut self, ty: Ty) -> Id {
        self.add_value(ty, Def::Result, Bounds::up_to(ty.mask()))
    }

    /// The value of `def`, which must not be [`Def::Result`].
    pub fn value(&mut self, ty: Ty, def: Def) -> Id {
        if let Some(simpler) = self.fold(ty, def) {
            return simpler;
        }
        let earlier = self.available.get(&(ty, def)).copied();
        let bounds = earlier.map_or_else(|| self.derive_bounds(ty, def), |id| self.bounds(id));
        if bounds.min == bounds.max && !matches!(def, Def::Const(_)) {
            return self.constant(ty, bounds.min);
        }
        earlier.unwrap_or_else(|| {
            let id = self.add_value(ty, def, bounds);
            self.available.insert((ty, def), id);
            if !def.is_global() {
                self.scoped.push((ty, def));
                self.push(Kind::Let(id));
            }
            id
        })
    }

    /// The low bits of `bits`.
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        self.value(ty, Def::Const(bits & ty.mask()))
    }

    /// A 32-bit constant.
    pub fn word(&mut self, bits: u32) -> Id {
        self.constant(Ty::I32, bits.into())
    }

    /// A boolean constant.
    pub fn boolean(&mut self, holds: bool) -> Id {
        self.constant(Ty::Bool, holds.into())
    }

    /// A unary operation with a result of type `ty`.
    pub fn unary(&mut self, op: UnaryOp, a: Id, ty: Ty) -> Id {
        self.value(ty, Def::Unary(op, a))
    }

    /// A binary operation.
    pub fn binary(&mut self, op: BinaryOp, a: Id, b: Id) -> Id {
        let ty = if op.compares() { Ty::Bool } else { self.ty(a) };
        self.value(ty, Def::Binary(op, a, b))
    }

    /// A binary operation with a constant on the right.
    pub fn binary_with(&mut self, op: BinaryOp, a: Id, bits: u64) -> Id {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    /// A shift by a constant.
    pub fn shift(&mut self, op: BinaryOp, a: Id, amount: u32) -> Id {
        let amount = self.word(amount);
        self.binary(op, a, amount)
    }

    /// `if condition { a } else { b }`
    pub fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        self.value(self.ty(a), Def::Select(condition, a, b))
    }

    /// `!a`
    pub fn not(&mut self, a: Id) -> Id {
        self.unary(UnaryOp::Not, a, self.ty(a))
    }

    /// `a & b`
    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.binary(BinaryOp::And, a, b)
    }

    /// `a | b`
    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.binary(BinaryOp::Or, a, b)
    }

    /// `a != 0`
    pub fn non_zero(&mut self, a: Id) -> Id {
        let zero = self.binary_with(BinaryOp::Eq, a, 0);
        self.not(zero)
    }

    /// `a <= b`, unsigned.
    pub fn at_most(&mut self, a: Id, b: Id) -> Id {
        let greater = self.binary(BinaryOp::ULt, b, a);
        self.not(greater)
    }

    /// Zero-extends or truncates an integer or a boolean.
    pub fn resize(&mut self, a: Id, ty: Ty) -> Id {
        if self.ty(a) != Ty::Bool {
            return self.unary(UnaryOp::Resize, a, ty);
        }
        let (one, zero) = (self.constant(ty, 1), self.constant(ty, 0));
        self.select(a, one, zero)
    }

    /// Any value as one or two 32-bit integers, low first.
    pub fn to_words(&mut self, a: Id) -> Vec<Id> {
        let ty = self.ty(a);
        let bits = if ty.is_float() { self.unary(UnaryOp::Bitcast, a, ty.as_int()) } else { a };
        let low = self.resize(bits, Ty::I32);
        if ty.bits() < 64 {
            return vec![low];
        }
        let high = self.shift(BinaryOp::UShr, bits, 32);
        vec![low, self.resize(high, Ty::I32)]
    }

    /// The inverse of [`Self::to_words`].
    pub fn join_words(&mut self, ty: Ty, words: &[Id]) -> Id {
        if ty == Ty::Bool {
            return self.non_zero(words[0]);
        }
        let mut bits = self.resize(words[0], ty.as_int());
        if ty.bits() == 64 {
            let high = self.resize(words[1], Ty::I64);
            let high = self.shift(BinaryOp::Shl, high, 32);
            bits = self.or(bits, high);
        }
        self.unary(UnaryOp::Bitcast, bits, ty)
    }

    /// Adds a memory.
    pub fn memory(&mut self, space: Space, bytes: u32) -> MemoryId {
        self.module.memories.push(Memory { space, bytes, location: self.location });
        MemoryId(self.module.memories.len() as u32 - 1)
    }

    /// Loads one scalar of `bytes` bytes. A known place in a constant needs no load.
    pub fn load(&mut self, ty: Ty, address: Address, bytes: u32) -> Id {
        if let Space::Constant(data) = self.module.space(address.memory) {
            let mut terms = address.terms.iter();
            let start = terms.try_fold(u64::from(address.offset), |sum, term| {
                sum.checked_add(self.known(term.index)?.checked_mul(term.stride.into())?)
            });
            if let Some(found) = start.and_then(|start| data.get(start as usize..)?.get(..bytes as usize)) {
                return self.constant(ty, read_bits(found));
            }
        }
        let id = self.add_value(ty, Def::Result, Bounds::up_to(u64::MAX >> (64 - 8 * bytes)));
        self.push(Kind::Load(vec![id], address, bytes));
        id
    }

    /// Whether the open blocks have checked that `a < b`.
    pub fn checked_less(&self, a: Id, b: Id) -> bool {
        self.checked.iter().any(|&condition| self.def(condition) == Def::Binary(BinaryOp::ULt, a, b))
    }

    /// Notes that a condition has been checked, without adding a statement.
    pub fn note_check(&mut self, condition: Id) {
        self.checked.push(condition);
    }

    /// Whether a check of this condition could be the first to fail.
    pub fn needs_check(&self, condition: Id) -> bool {
        self.known(condition) != Some(1) && !self.checked.contains(&condition)
    }

    /// Adds a check, if it is needed.
    pub fn check(&mut self, condition: Id, message: u32, words: Vec<Id>) {
        if self.needs_check(condition) {
            self.note_check(condition);
            self.push(Kind::Check(condition, message, words));
        }
    }

    /// Adds a statement as it is.
    pub fn push(&mut self, kind: Kind) {
        let location = self.location;
        self.splice([Statement { kind, location }]);
    }

    /// Adds the statements of a block that has ended.
    pub fn splice(&mut self, statements: impl IntoIterator<Item = Statement>) {
        self.open.last_mut().expect("a block is open").statements.extend(statements);
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.module.labels += 1;
        Label(self.module.labels - 1)
    }

    /// Opens a nested block.
    pub fn begin(&mut self) {
        self.open.push(OpenBlock {
            statements: Vec::new(),
            narrowed: self.narrowed.len(),
            scoped: self.scoped.len(),
            checked: self.checked.len(),
        });
    }

    /// Ends the innermost block, and forgets what was learnt in it.
    pub fn end(&mut self, jump: Jump) -> Block {
        let block = self.open.pop().expect("a block is open");
        for (id, bounds) in self.narrowed.drain(block.narrowed..).rev() {
            self.module.bounds[id.0 as usize] = bounds;
        }
        for key in self.scoped.drain(block.scoped..) {
            self.available.remove(&key);
        }
        self.checked.truncate(block.checked);
        Block { statements: block.statements, jump }
    }

    /// Adds an `if`. Where one arm never gets to its end, what follows knows the condition.
    pub fn push_if(&mut self, condition: Id, arms: [Block; 2], exit: Join) {
        let reaches = arms.each_ref().map(|arm| arm.jumps_to(exit.label) > 0);
        self.push(Kind::If(condition, Box::new(arms), exit));
        if reaches[0] != reaches[1] {
            self.assume(condition, reaches[0]);
        }
    }

    /// Runs `body` where `condition` holds. Its results are zero elsewhere.
    pub fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self) -> Vec<Id>) -> Vec<Id> {
        if self.known(condition) == Some(1) {
            return body(self);
        }
        let label = self.label();
        self.begin();
        let args = body(self);
        let types: Vec<Ty> = args.iter().map(|&id| self.ty(id)).collect();
        let zeros = types.iter().map(|&ty| self.constant(ty, 0)).collect();
        if self.known(condition) == Some(0) {
            self.end(Jump::default());
            return zeros;
        }
        let params: Vec<Id> = types.iter().map(|&ty| self.result(ty)).collect();
        let arms =
            [self.end(Jump { label, args }), Block { statements: Vec::new(), jump: Jump { label, args: zeros } }];
        self.push_if(condition, arms, Join { label, params: params.clone() });
        params
    }

    /// Whether both arms of an `if` that ends at `label` are cheap and harmless to run always.
    pub fn can_speculate(&self, arms: &[Block; 2], label: Label) -> bool {
        let harmless = |statement: &Statement| match statement.kind {
            Kind::Let(id) => !matches!(self.def(id), Def::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem, ..)),
            Kind::Check(..) => true,
            _ => false,
        };
        arms[0].statements.len() + arms[1].statements.len() <= SPECULATION_LIMIT
            && arms.iter().all(|arm| arm.jump.label == label && arm.statements.iter().all(harmless))
    }

    /// Runs both arms, with each check limited to the invocations that would have reached it.
    pub fn speculate(&mut self, condition: Id, arms: [Block; 2]) {
        let skipped = [self.not(condition), condition];
        for (arm, skipped) in arms.into_iter().zip(skipped) {
            for mut statement in arm.statements {
                if let Kind::Check(holds, ..) = &mut statement.kind {
                    // Bounds that were derived inside the arm do not hold out here.
                    *holds = self.add_value(Ty::Bool, Def::Binary(BinaryOp::Or, skipped, *holds), Bounds::up_to(1));
                    self.push(Kind::Let(*holds));
                }
                self.splice([statement]);
            }
        }
    }
}

/// The parameters of a construct's exit, made as the values of its incoming jumps are compared.
pub struct Merge {
    label: Label,
    /// Values from this one on are defined inside the construct.
    first_inner: Id,
    params: Vec<Id>,
    /// For each parameter, its argument in each jump.
    columns: Vec<Vec<Id>>,
}

impl Merge {
    /// Call this before building the construct.
    pub fn new(builder: &mut Builder) -> Self {
        Self {
            label: builder.label(),
            first_inner: Id(builder.module.bounds.len() as u32),
            params: Vec::new(),
            columns: Vec::new(),
        }
    }

    /// The label of the exit.
    pub fn label(&self) -> Label {
        self.label
    }

    /// The value after the construct, given one for each jump. `None` means that any will do.
    pub fn value(&mut self, builder: &mut Builder, incoming: &[Option<Id>]) -> Id {
        let first = incoming.iter().flatten().next().copied().expect("some jump supplies the value");
        let visible = first < self.first_inner || builder.def(first).is_global();
        if visible && incoming.iter().flatten().all(|&id| id == first) {
            return first;
        }
        let ty = builder.ty(first);
        let column: Vec<Id> = incoming.iter().map(|id| id.unwrap_or_else(|| builder.constant(ty, 0))).collect();
        if let Some(same) = self.columns.iter().position(|other| *other == column) {
            return self.params[same];
        }
        let bounds = column.iter().fold(builder.bounds(first), |bounds, &id| bounds.union(builder.bounds(id)));
        let param = builder.add_value(ty, Def::Result, bounds);
        self.params.push(param);
        self.columns.push(column);
        param
    }

    /// Gives the jumps in `blocks` their arguments, in program order.
    pub fn finish(self, blocks: &mut [Block]) -> Join {
        let mut row = 0;
        for block in blocks {
            block.visit_mut(&mut |block| {
                if block.jump.label == self.label {
                    block.jump.args = self.columns.iter().map(|column| column[row]).collect();
                    row += 1;
                }
            });
        }
        Join { label: self.label, params: self.params }
    }
}
