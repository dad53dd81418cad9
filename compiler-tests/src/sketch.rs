//! Writes IR exactly as it is told. The compiler's own builder folds, which would leave the passes
//! nothing to do, and would put its own mistakes into the expected results.

use ka_core::Location;
use ka_core::ir::{
    Address, Atomic, AtomicOp, Barrier, BarrierScope, BinaryOp, Block, BufferSpace, Builtin, Check, Def, Id, If, Join,
    Jump, Kind, Label, Load, Loop, Memory, MemoryId, MemoryOrder, Module, Scope, Space, Statement, Store, Term, Ty,
    UnaryOp, Value,
};
use ka_core::message::{Message, Text};

pub struct Sketch {
    pub module: Module,
    open: Vec<Vec<Statement>>,
}

/// `memory[index]`, for elements of `stride` bytes.
pub fn element(memory: MemoryId, index: Id, stride: u32, len: Id) -> Address {
    Address { memory, terms: vec![Term { index, stride, len }], offset: 0 }
}

impl Sketch {
    pub fn new(group_size: u32) -> Self {
        Self { module: Module { name: "test", labels: 1, group_size, ..Module::default() }, open: vec![Vec::new()] }
    }

    pub fn finish(mut self) -> Module {
        self.module.body = self.end(Jump::default());
        self.module
    }

    pub fn push(&mut self, kind: Kind) {
        self.open.last_mut().unwrap().push(Statement { kind, location: Location::default() });
    }

    pub fn begin(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn end(&mut self, jump: Jump) -> Block {
        Block { statements: self.open.pop().unwrap(), jump }
    }

    pub fn result(&mut self, ty: Ty) -> Id {
        self.module.values.push(Value::result(ty))
    }

    pub fn value(&mut self, ty: Ty, def: Def) -> Id {
        let id = self.module.values.push(Value { def, ..Value::result(ty) });
        if !def.is_global() {
            self.push(Kind::Let(id));
        }
        id
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        self.value(ty, Def::Const(bits & ty.mask()))
    }

    pub fn word(&mut self, bits: u32) -> Id {
        self.constant(Ty::I32, bits.into())
    }

    pub fn param(&mut self, index: u32, max: u32) -> Id {
        self.value(Ty::I32, Def::Param { index, max: max.into() })
    }

    pub fn local_index(&mut self) -> Id {
        self.value(Ty::I32, Def::Builtin { builtin: Builtin::Local, max: (self.module.group_size - 1).into() })
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Id, ty: Ty) -> Id {
        self.value(ty, Def::Unary { op, operand })
    }

    pub fn binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Id {
        let ty = if op.compares() { Ty::Bool } else { self.module.ty(left) };
        self.value(ty, Def::Binary { op, left, right })
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Id, bits: u64) -> Id {
        let right = self.constant(if op.shifts() { Ty::I32 } else { self.module.ty(left) }, bits);
        self.binary(op, left, right)
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.value(self.module.ty(then), Def::Select { condition, then, otherwise })
    }

    pub fn memory(&mut self, space: Space, bytes: u32) -> MemoryId {
        self.module.memories.push(Memory { space, bytes, location: Location::default() })
    }

    pub fn buffer(&mut self, index: u32) -> MemoryId {
        self.memory(Space::Buffer(BufferSpace { index, aligned: true, ..BufferSpace::default() }), 0)
    }

    pub fn load(&mut self, address: Address, bytes: u32) -> Id {
        let result = self.result(if bytes == 8 { Ty::I64 } else { Ty::I32 });
        self.push(Kind::Load(Load { results: vec![result], address, bytes }));
        result
    }

    pub fn store(&mut self, value: Id, address: Address, bytes: u32) {
        self.push(Kind::Store(Store { values: vec![value], address, bytes }));
    }

    pub fn atomic(&mut self, op: AtomicOp, operands: Vec<Id>, address: Address, order: MemoryOrder) -> Id {
        let result = self.result(Ty::I32);
        self.push(Kind::Atomic(Atomic { result, op, operands, address, order }));
        result
    }

    pub fn barrier(&mut self, scope: BarrierScope) {
        self.module.cooperative = true;
        self.module.grouped = true;
        self.push(Kind::Barrier(Barrier { scope, device_memory: true }));
    }

    pub fn check(&mut self, condition: Id, words: Vec<Id>) {
        let text = Text::Builtin("a check failed");
        let message =
            Message { location: Location::default(), text, args: Vec::new(), words: words.len(), stderr: false };
        let message = self.module.messages.push(message);
        self.push(Kind::Check(Check { condition, message, words }));
    }

    /// Faults unless `index < len`.
    pub fn check_index(&mut self, index: Id, len: Id) {
        let inside = self.binary(BinaryOp::ULt, index, len);
        self.check(inside, vec![index, len]);
    }

    /// A destination with parameters of these types.
    pub fn join(&mut self, types: &[Ty]) -> Join {
        Join { label: self.module.label(), params: types.iter().map(|&ty| self.result(ty)).collect() }
    }

    pub fn push_if(&mut self, condition: Id, arms: [Block; 2], exit: Join) {
        self.push(Kind::If(If { condition, arms: Box::new(arms), exit }));
    }

    pub fn push_scope(&mut self, body: Block, exit: Join) {
        self.push(Kind::Scope(Scope { body: Box::new(body), exit }));
    }

    pub fn push_loop(&mut self, head: Join, initial: Vec<Id>, body: Block, exit: Join) {
        self.push(Kind::Loop(Loop { head, initial, body: Box::new(body), exit }));
    }

    /// `if condition { body }`
    pub fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self)) {
        let exit = self.join(&[]);
        self.begin();
        body(self);
        let arms = [self.end(Jump::to(exit.label)), Block::empty(Jump::to(exit.label))];
        self.push_if(condition, arms, exit);
    }

    /// `if !condition { break 'label args }`
    pub fn leave_unless(&mut self, condition: Id, label: Label, args: Vec<Id>) {
        let exit = self.join(&[]);
        self.push_if(condition, [Jump::to(exit.label), Jump { label, args }].map(Block::empty), exit);
    }
}
