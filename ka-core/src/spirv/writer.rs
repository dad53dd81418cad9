//! The sections of a SPIR-V module, with each type, constant and capability written once.

use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, GlslStd450Op,
    MemoryModel, Op, StorageClass, Word,
};

use super::instruction::{Code, Instruction, Operand};
use crate::ir::{Module, Ty};
use crate::target::Target;

/// A SPIR-V type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar(Ty),
    /// An integer of 8 or 16 bits, for loads and stores only.
    Narrow(u32),
    Vector(Ty, u32),
    Array(Ty, u32),
    /// The two halves of an extended operation.
    Pair,
    Pointer(StorageClass, Word),
    /// A block of this many members of one type, four bytes apart, with these decorations on each.
    Block(Word, u32, &'static [Decoration]),
}

impl From<Ty> for Shape {
    fn from(ty: Ty) -> Self {
        Self::Scalar(ty)
    }
}

pub struct Writer {
    next: Word,
    glsl: Word,
    types: FxHashMap<Shape, Word>,
    constants: FxHashMap<(Ty, u64), Word>,
    inputs: FxHashMap<BuiltIn, Word>,
    interface: Vec<Word>,
    capabilities: Vec<Capability>,
    annotations: Vec<Instruction>,
    /// Types, constants and the variables outside the function.
    globals: Vec<Instruction>,
    /// The function's variables, which must come first in its first block.
    variables: Vec<Instruction>,
    code: Vec<Instruction>,
}

fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().map(|&word| Operand::Id(word)).collect()
}

fn plain(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

impl Writer {
    pub fn new() -> Self {
        Self {
            next: 2,
            glsl: 1,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            inputs: FxHashMap::default(),
            interface: Vec::new(),
            capabilities: vec![Capability::Shader, Capability::PhysicalStorageBufferAddresses],
            annotations: Vec::new(),
            globals: Vec::new(),
            variables: Vec::new(),
            code: Vec::new(),
        }
    }

    pub fn id(&mut self) -> Word {
        self.next += 1;
        self.next - 1
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, argument: Option<Operand>) {
        let operands = [Operand::Id(id), decoration.into()].into_iter().chain(argument);
        self.annotations.push(plain(Op::Decorate, operands.collect()));
    }

    fn global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.globals.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    pub fn ty(&mut self, shape: impl Into<Shape>) -> Word {
        let shape = shape.into();
        if let Some(&id) = self.types.get(&shape) {
            return id;
        }
        match shape {
            Shape::Scalar(Ty::I64) => self.require(Capability::Int64),
            Shape::Scalar(Ty::F64) => self.require(Capability::Float64),
            Shape::Narrow(8) => self.require(Capability::StorageBuffer8BitAccess),
            Shape::Narrow(_) => self.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let (op, operands) = match shape {
            Shape::Scalar(Ty::Bool) => (Op::TypeBool, Vec::new()),
            Shape::Scalar(ty) if ty.is_float() => (Op::TypeFloat, vec![ty.bits().into()]),
            Shape::Scalar(ty) => (Op::TypeInt, vec![ty.bits().into(), 0u32.into()]),
            Shape::Narrow(bits) => (Op::TypeInt, vec![bits.into(), 0u32.into()]),
            Shape::Vector(ty, count) => (Op::TypeVector, vec![Operand::Id(self.ty(ty)), count.into()]),
            Shape::Array(ty, count) => (Op::TypeArray, ids(&[self.ty(ty), self.word(count)])),
            Shape::Pair => (Op::TypeStruct, ids(&[self.ty(Ty::I32); 2])),
            Shape::Pointer(class, to) => (Op::TypePointer, vec![class.into(), Operand::Id(to)]),
            Shape::Block(member, count, _) => (Op::TypeStruct, ids(&vec![member; count as usize])),
        };
        let id = self.global(op, None, operands);
        if let Shape::Block(_, count, decorations) = shape {
            self.decorate(id, Decoration::Block, None);
            for member in 0..count {
                let start = |decoration: Decoration| vec![Operand::Id(id), member.into(), decoration.into()];
                let offset = [start(Decoration::Offset), vec![(4 * member).into()]].concat();
                let all = [offset].into_iter().chain(decorations.iter().copied().map(start));
                self.annotations.extend(all.map(|operands| plain(Op::MemberDecorate, operands)));
            }
        }
        self.types.insert(shape, id);
        id
    }

    pub fn pointer(&mut self, class: StorageClass, to: impl Into<Shape>) -> Shape {
        Shape::Pointer(class, self.ty(to))
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Word {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let (op, operands) = match ty.bits() {
            1 => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Vec::new()),
            32 => (Op::Constant, vec![Operand::Number(bits as u32)]),
            _ => (Op::Constant, vec![Operand::WideNumber(bits)]),
        };
        let result = self.ty(ty);
        let id = self.global(op, Some(result), operands);
        self.constants.insert((ty, bits), id);
        id
    }

    pub fn word(&mut self, bits: u32) -> Word {
        self.constant(Ty::I32, bits.into())
    }

    /// A constant array of words.
    pub fn table(&mut self, words: &[u32]) -> Word {
        let ty = self.ty(Shape::Array(Ty::I32, words.len() as u32));
        let items: Vec<Word> = words.iter().map(|&word| self.word(word)).collect();
        self.global(Op::ConstantComposite, Some(ty), ids(&items))
    }

    pub fn variable(&mut self, class: StorageClass, shape: impl Into<Shape>, initial: Option<Word>) -> Word {
        let pointer = self.pointer(class, shape);
        let ty = self.ty(pointer);
        let operands = [class.into()].into_iter().chain(initial.map(Operand::Id)).collect();
        if class == StorageClass::Function {
            let id = self.id();
            self.variables.push(Instruction::new(Op::Variable, Some(ty), Some(id), operands));
            return id;
        }
        let id = self.global(Op::Variable, Some(ty), operands);
        self.interface.push(id);
        id
    }

    /// Loads a built-in variable.
    pub fn input(&mut self, builtin: BuiltIn, shape: Shape) -> Word {
        let variable = self.inputs.get(&builtin).copied().unwrap_or_else(|| {
            let variable = self.variable(StorageClass::Input, shape, None);
            self.decorate(variable, Decoration::BuiltIn, Some(builtin.into()));
            self.inputs.insert(builtin, variable);
            variable
        });
        self.op(Op::Load, shape, &[variable])
    }

    pub fn instruction(&mut self, op: Op, result: impl Into<Shape>, operands: Vec<Operand>) -> Word {
        let (ty, id) = (self.ty(result), self.id());
        self.code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub fn op(&mut self, op: Op, result: impl Into<Shape>, operands: &[Word]) -> Word {
        self.instruction(op, result, ids(operands))
    }

    /// An operation on a 32-bit integer and a constant.
    pub fn with_word(&mut self, op: Op, a: Word, bits: u32) -> Word {
        let b = self.word(bits);
        self.op(op, Ty::I32, &[a, b])
    }

    pub fn extended(&mut self, op: GlslStd450Op, result: Ty, operands: &[Word]) -> Word {
        let head = vec![Operand::Id(self.glsl), op.into()];
        self.instruction(Op::ExtInst, result, [head, ids(operands)].concat())
    }

    pub fn extract(&mut self, result: Ty, composite: Word, index: u32) -> Word {
        self.instruction(Op::CompositeExtract, result, vec![Operand::Id(composite), index.into()])
    }

    /// An instruction with no result: ids first, then literals.
    pub fn effect(&mut self, op: Op, operands: &[Word], literals: &[Operand]) {
        self.code.push(plain(op, [&ids(operands), literals].concat()));
    }

    pub fn start_block(&mut self, label: Word) {
        self.code.push(Instruction::new(Op::Label, None, Some(label), Vec::new()));
    }

    /// The execution modes, which ask for all the guarantees that the device offers and the code needs.
    fn modes(&mut self, kernel: &Module, target: &Target) -> Vec<Vec<Operand>> {
        let mut modes = vec![vec![ExecutionMode::LocalSize.into(), kernel.group_size.into(), 1u32.into(), 1u32.into()]];
        for (ty, preserves) in
            [(Ty::F32, target.capabilities.float_controls32), (Ty::F64, target.capabilities.float_controls64)]
        {
            let offers = [
                (preserves, Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
                (target.capabilities.rounds_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            ];
            for (is_offered, capability, mode) in offers {
                if is_offered && self.types.contains_key(&ty.into()) {
                    self.require(capability);
                    modes.push(vec![mode.into(), ty.bits().into()]);
                }
            }
        }
        if reconverges(kernel, target) {
            modes.push(vec![ExecutionMode::SubgroupUniformControlFlowKHR.into()]);
        }
        modes
    }

    pub fn finish(mut self, kernel: &Module, target: &Target) -> Code {
        let void = self.global(Op::TypeVoid, None, Vec::new());
        let signature = self.global(Op::TypeFunction, None, ids(&[void]));
        let (main, entry, modes) = (self.id(), self.id(), self.modes(kernel, target));
        let adds_floats = |capability: &Capability| {
            matches!(capability, Capability::AtomicFloat32AddEXT | Capability::AtomicFloat64AddEXT)
        };
        let extensions = [
            self.capabilities.iter().any(adds_floats).then_some("SPV_EXT_shader_atomic_float_add"),
            reconverges(kernel, target).then_some("SPV_KHR_subgroup_uniform_control_flow"),
        ];
        let entry_point = vec![ExecutionModel::GLCompute.into(), Operand::Id(main), kernel.name.into()];
        let function = vec![Operand::FunctionControl(FunctionControl::NONE), Operand::Id(signature)];

        let mut all: Vec<_> =
            self.capabilities.iter().map(|&needed| plain(Op::Capability, vec![needed.into()])).collect();
        all.extend(extensions.into_iter().flatten().map(|name| plain(Op::Extension, vec![name.into()])));
        all.push(Instruction::new(Op::ExtInstImport, None, Some(self.glsl), vec!["GLSL.std.450".into()]));
        all.push(plain(
            Op::MemoryModel,
            vec![AddressingModel::PhysicalStorageBuffer64.into(), MemoryModel::GLSL450.into()],
        ));
        all.push(plain(Op::EntryPoint, [entry_point, ids(&self.interface)].concat()));
        all.extend(modes.into_iter().map(|mode| plain(Op::ExecutionMode, [ids(&[main]), mode].concat())));
        all.push(plain(Op::Name, vec![Operand::Id(main), kernel.name.into()]));
        all.extend(self.annotations.into_iter().chain(self.globals));
        all.push(Instruction::new(Op::Function, Some(void), Some(main), function));
        all.push(Instruction::new(Op::Label, None, Some(entry), Vec::new()));
        all.extend(self.variables.into_iter().chain(self.code));
        all.extend([Op::Return, Op::FunctionEnd].map(|op| plain(op, Vec::new())));
        Code { bound: self.next, instructions: all }
    }
}

fn reconverges(kernel: &Module, target: &Target) -> bool {
    target.capabilities.reconverges && kernel.subgroup_size.is_some()
}
