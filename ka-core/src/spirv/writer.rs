//! The sections of a SPIR-V module, with each type, constant and capability written once.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, GlslStd450Op,
    MemoryModel, Op, StorageClass, Word,
};
use rustc_hash::FxHashMap;

use crate::backend::Target;
use crate::ir::{Module, Ty};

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
    module: dr::Module,
    next: Word,
    glsl: Word,
    types: FxHashMap<Shape, Word>,
    constants: FxHashMap<(Ty, u64), Word>,
    inputs: FxHashMap<BuiltIn, Word>,
    interface: Vec<Word>,
    /// The function's variables, which must come first in its first block.
    variables: Vec<Instruction>,
    code: Vec<Instruction>,
}

fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().map(|&word| Operand::IdRef(word)).collect()
}

fn plain(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

impl Writer {
    pub fn new() -> Self {
        let mut writer = Self {
            module: dr::Module::new(),
            next: 2,
            glsl: 1,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            inputs: FxHashMap::default(),
            interface: Vec::new(),
            variables: Vec::new(),
            code: Vec::new(),
        };
        writer.module.ext_inst_imports.push(Instruction::new(
            Op::ExtInstImport,
            None,
            Some(writer.glsl),
            vec!["GLSL.std.450".into()],
        ));
        writer.require(Capability::Shader);
        writer.require(Capability::PhysicalStorageBufferAddresses);
        writer
    }

    pub fn id(&mut self) -> Word {
        self.next += 1;
        self.next - 1
    }

    pub fn require(&mut self, capability: Capability) {
        let instruction = plain(Op::Capability, vec![capability.into()]);
        if !self.module.capabilities.contains(&instruction) {
            self.module.capabilities.push(instruction);
        }
        let extension = plain(Op::Extension, vec!["SPV_EXT_shader_atomic_float_add".into()]);
        if matches!(capability, Capability::AtomicFloat32AddEXT | Capability::AtomicFloat64AddEXT)
            && !self.module.extensions.contains(&extension)
        {
            self.module.extensions.push(extension);
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, argument: Option<Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(argument);
        self.module.annotations.push(plain(Op::Decorate, operands.collect()));
    }

    fn global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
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
            Shape::Vector(ty, count) => (Op::TypeVector, vec![Operand::IdRef(self.ty(ty)), count.into()]),
            Shape::Array(ty, count) => (Op::TypeArray, ids(&[self.ty(ty), self.word(count)])),
            Shape::Pair => (Op::TypeStruct, ids(&[self.ty(Ty::I32); 2])),
            Shape::Pointer(class, to) => (Op::TypePointer, vec![class.into(), Operand::IdRef(to)]),
            Shape::Block(member, count, _) => (Op::TypeStruct, ids(&vec![member; count as usize])),
        };
        let id = self.global(op, None, operands);
        if let Shape::Block(_, count, decorations) = shape {
            self.decorate(id, Decoration::Block, None);
            for member in 0..count {
                let start = |decoration: Decoration| vec![Operand::IdRef(id), member.into(), decoration.into()];
                let offset = [start(Decoration::Offset), vec![(4 * member).into()]].concat();
                let all = [offset].into_iter().chain(decorations.iter().copied().map(start));
                self.module.annotations.extend(all.map(|operands| plain(Op::MemberDecorate, operands)));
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
            32 => (Op::Constant, vec![Operand::LiteralBit32(bits as u32)]),
            _ => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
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
        let operands = [class.into()].into_iter().chain(initial.map(Operand::IdRef)).collect();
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
        let head = vec![Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(op as u32)];
        self.instruction(Op::ExtInst, result, [head, ids(operands)].concat())
    }

    pub fn extract(&mut self, result: Ty, composite: Word, index: u32) -> Word {
        self.instruction(Op::CompositeExtract, result, vec![Operand::IdRef(composite), index.into()])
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
        for (ty, preserves) in [(Ty::F32, target.float_controls32), (Ty::F64, target.float_controls64)] {
            let offers = [
                (preserves, Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
                (target.rounds_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            ];
            for (is_offered, capability, mode) in offers {
                if is_offered && self.types.contains_key(&ty.into()) {
                    self.require(capability);
                    modes.push(vec![mode.into(), ty.bits().into()]);
                }
            }
        }
        if target.reconverges && kernel.subgroup_size.is_some() {
            self.module.extensions.push(plain(Op::Extension, vec!["SPV_KHR_subgroup_uniform_control_flow".into()]));
            modes.push(vec![ExecutionMode::SubgroupUniformControlFlowKHR.into()]);
        }
        modes
    }

    pub fn finish(mut self, kernel: &Module, target: &Target) -> Vec<u32> {
        let void = self.global(Op::TypeVoid, None, Vec::new());
        let signature = self.global(Op::TypeFunction, None, ids(&[void]));
        let (main, entry) = (self.id(), self.id());
        let (name, modes) = (kernel.name, self.modes(kernel, target));
        let mut module = self.module;
        module
            .execution_modes
            .extend(modes.into_iter().map(|mode| plain(Op::ExecutionMode, [ids(&[main]), mode].concat())));
        module.memory_model = Some(plain(
            Op::MemoryModel,
            vec![AddressingModel::PhysicalStorageBuffer64.into(), MemoryModel::GLSL450.into()],
        ));
        let head = vec![ExecutionModel::GLCompute.into(), Operand::IdRef(main), name.into()];
        module.entry_points.push(plain(Op::EntryPoint, [head, ids(&self.interface)].concat()));
        module.debug_names.push(plain(Op::Name, vec![Operand::IdRef(main), name.into()]));

        // `dr::Block` only groups instructions, so one of them can hold the whole function.
        let mut body = dr::Block::new();
        body.label = Some(Instruction::new(Op::Label, None, Some(entry), Vec::new()));
        body.instructions =
            self.variables.into_iter().chain(self.code).chain([plain(Op::Return, Vec::new())]).collect();
        let mut function = dr::Function::new();
        function.def = Some(Instruction::new(
            Op::Function,
            Some(void),
            Some(main),
            vec![FunctionControl::NONE.into(), Operand::IdRef(signature)],
        ));
        function.end = Some(plain(Op::FunctionEnd, Vec::new()));
        function.blocks.push(body);
        module.functions.push(function);
        let mut header = dr::ModuleHeader::new(self.next);
        header.set_version(1, 5);
        module.header = Some(header);
        module.assemble()
    }
}
