//! Emits a lowered module as SPIR-V 1.5 for Vulkan 1.2.

mod arithmetic;
mod control;
mod inputs;
mod instruction;
mod memory;
mod sync;
mod validate;
mod workarounds;
mod writer;

use spirv::{BuiltIn, Capability, GroupOperation, Op, Scope, Word};

pub use inputs::{Input, Inputs, PUSH_WORDS};
use instruction::Code;
use instruction::Operand;
pub use validate::validate;
use writer::{Shape, Writer};

use crate::ir::{Builtin, Def, Id, Lowered, Module, SubgroupOp, Ty};
use crate::passes::uniformity::{self, Level};
use crate::target::Target;

/// A kernel for Vulkan.
pub struct Binary {
    /// The module.
    pub words: Vec<u32>,
    code: Code,
    /// What its push constants hold.
    pub inputs: Inputs,
}

/// Emits a module. The same module and target give the same words in every process.
pub fn emit(kernel: &Lowered, target: &Target) -> Binary {
    let module = &kernel.module;
    let mut emitter = Emitter {
        module,
        target,
        out: Writer::new(),
        values: vec![0; module.values.len()],
        levels: target.bugs.loses_uniform_logic.then(|| uniformity::levels(module)),
        memories: memory::Memories::default(),
        flow: control::Flow::default(),
    };
    let used = inputs::used_globals(module);
    let inputs = emitter.load_inputs(&used);
    for id in used {
        match module.def(id) {
            Def::Const(bits) => emitter.define(id, |emitter| emitter.out.constant(module.ty(id), bits)),
            Def::Builtin(builtin, _) => emitter.define(id, |emitter| emitter.builtin(builtin)),
            _ => {}
        }
    }
    emitter.statements(&module.body);
    emitter.use_prefetched();
    let code = emitter.out.finish(module, target);
    Binary { words: code.words(), code, inputs }
}

impl Binary {
    /// The module as text.
    pub fn assembly(&self) -> String {
        self.code.to_string()
    }
}

struct Emitter<'a> {
    module: &'a Module,
    target: &'a Target,
    out: Writer,
    values: Vec<Word>,
    /// Only for a driver that needs [`Self::hidden_logic`].
    levels: Option<Vec<Level>>,
    memories: memory::Memories,
    flow: control::Flow,
}

impl Emitter<'_> {
    fn value(&self, id: Id) -> Word {
        self.values[id.0 as usize]
    }

    fn define(&mut self, id: Id, value: impl FnOnce(&mut Self) -> Word) {
        self.values[id.0 as usize] = value(self);
    }

    fn builtin(&mut self, builtin: Builtin) -> Word {
        match (builtin, self.module.subgroup_size) {
            (Builtin::Group, _) => {
                let ids = self.out.input(BuiltIn::WorkgroupId, Shape::Vector(Ty::I32, 3));
                self.out.extract(Ty::I32, ids, 0)
            }
            // Vulkan does not say which invocations form a subgroup, so number them by subgroup.
            (Builtin::Local, Some(size)) if self.module.group_size.is_multiple_of(size) => {
                let (subgroup, lane, size) =
                    (self.builtin(Builtin::Subgroup), self.builtin(Builtin::Lane), self.out.word(size));
                let first = self.out.op(Op::IMul, Ty::I32, &[subgroup, size]);
                self.out.op(Op::IAdd, Ty::I32, &[first, lane])
            }
            (Builtin::Local, _) => self.out.input(BuiltIn::LocalInvocationIndex, Ty::I32.into()),
            (Builtin::Subgroup | Builtin::Lane, _) => {
                self.out.require(Capability::GroupNonUniform);
                let which =
                    if builtin == Builtin::Lane { BuiltIn::SubgroupLocalInvocationId } else { BuiltIn::SubgroupId };
                self.out.input(which, Ty::I32.into())
            }
        }
    }

    fn subgroup(&mut self, results: &[Id], op: SubgroupOp, args: &[Id]) {
        let (capability, opcode, operation) = match op {
            SubgroupOp::Ballot => (Capability::GroupNonUniformBallot, Op::GroupNonUniformBallot, None),
            SubgroupOp::Shuffle => (Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffle, None),
            SubgroupOp::Sum => {
                (Capability::GroupNonUniformArithmetic, Op::GroupNonUniformIAdd, Some(GroupOperation::Reduce))
            }
            SubgroupOp::InclusiveSum => {
                (Capability::GroupNonUniformArithmetic, Op::GroupNonUniformIAdd, Some(GroupOperation::InclusiveScan))
            }
        };
        self.out.require(Capability::GroupNonUniform);
        self.out.require(capability);
        let mut operands = vec![Operand::Id(self.out.word(Scope::Subgroup as u32))];
        operands.extend(operation.map(Operand::GroupOperation));
        operands.extend(args.iter().map(|&id| Operand::Id(self.value(id))));
        let shape = if op == SubgroupOp::Ballot { Shape::Vector(Ty::I32, 4) } else { Ty::I32.into() };
        let result: Word = self.out.instruction(opcode, shape, operands);
        for (index, &id) in (0..).zip(results) {
            self.define(id, |emitter| {
                if op == SubgroupOp::Ballot { emitter.out.extract(Ty::I32, result, index) } else { result }
            });
        }
    }
}
