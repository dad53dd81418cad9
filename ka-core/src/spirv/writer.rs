//! rspirv's builder, with each type, constant and capability written once, and one function open.

use rspirv::dr::{self, InsertPoint, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, CooperativeMatrixUse, Decoration, ExecutionMode, ExecutionModel, FPEncoding,
    FunctionControl, GlslStd450Op, MemoryModel, Op, Scope, StorageClass, Word,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Component, MatrixTy, Role, Ty};

/// Why rspirv's builder cannot fail: its only errors are about what is open.
const IN_ORDER: &str = "the emitter ends each block before it starts the next";

/// A SPIR-V type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar(Ty),
    /// An integer of 8 or 16 bits, for loads and stores only.
    Narrow(u32),
    /// One of the types that only matrices have: a signed integer of this width...
    Signed(u32),
    /// ...or a float of 16 bits, with its encoding unless that is IEEE's.
    Half(Option<FPEncoding>),
    /// Two such floats, which have the size of a word.
    HalfPair(Option<FPEncoding>),
    Vector(Ty, u32),
    Array(Ty, u32),
    /// Any number of words in device memory.
    Words,
    /// The two halves of an extended operation.
    Pair,
    Pointer(StorageClass, Word),
    /// A block of members of one type, four bytes apart, with these decorations on each.
    Block {
        member: Word,
        count: u32,
        decorations: &'static [Decoration],
    },
}

/// A 64-bit value as two words, low first.
pub const HALVES: Shape = Shape::Vector(Ty::I32, 2);

impl From<Ty> for Shape {
    fn from(ty: Ty) -> Self {
        Self::Scalar(ty)
    }
}

impl From<Component> for Shape {
    fn from(component: Component) -> Self {
        match component {
            Component::F16 => Self::Half(None),
            Component::Bf16 => Self::Half(Some(FPEncoding::BFloat16KHR)),
            Component::I8 => Self::Signed(8),
            Component::U8 => Self::Narrow(8),
            Component::F32 => Ty::F32.into(),
            Component::I32 => Self::Signed(32),
            Component::U32 => Ty::I32.into(),
        }
    }
}

/// An execution mode and its literals.
pub type Mode = (ExecutionMode, Vec<u32>);

pub struct Writer {
    builder: dr::Builder,
    glsl: Word,
    main: Word,
    types: FxHashMap<Shape, Word>,
    constants: FxHashMap<(Ty, u64), Word>,
    inputs: FxHashMap<BuiltIn, Word>,
    capabilities: FxHashSet<Capability>,
    extensions: FxHashSet<&'static str>,
    /// The variables outside the function.
    interface: Vec<Word>,
    /// The function's variables, which must come first in its first block.
    variables: Vec<Instruction>,
}

fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().map(|&word| Operand::IdRef(word)).collect()
}

impl Writer {
    pub fn new(model: MemoryModel) -> Self {
        let mut builder = dr::Builder::new();
        builder.set_version(1, 5);
        builder.capability(Capability::Shader);
        builder.capability(Capability::PhysicalStorageBufferAddresses);
        if model == MemoryModel::Vulkan {
            builder.capability(Capability::VulkanMemoryModel);
        }
        builder.memory_model(AddressingModel::PhysicalStorageBuffer64, model);
        let glsl = builder.ext_inst_import("GLSL.std.450");
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        let main = builder.begin_function(void, None, FunctionControl::NONE, signature).expect(IN_ORDER);
        builder.begin_block(None).expect(IN_ORDER);
        Self {
            builder,
            glsl,
            main,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            inputs: FxHashMap::default(),
            capabilities: FxHashSet::default(),
            extensions: FxHashSet::default(),
            interface: Vec::new(),
            variables: Vec::new(),
        }
    }

    pub fn id(&mut self) -> Word {
        self.builder.id()
    }

    pub fn require(&mut self, capability: Capability) {
        if self.capabilities.insert(capability) {
            self.builder.capability(capability);
        }
        match capability {
            Capability::AtomicFloat32AddEXT | Capability::AtomicFloat64AddEXT => {
                self.require_extension("SPV_EXT_shader_atomic_float_add");
            }
            Capability::CooperativeMatrixKHR => self.require_extension("SPV_KHR_cooperative_matrix"),
            Capability::BFloat16TypeKHR => self.require_extension("SPV_KHR_bfloat16"),
            _ => {}
        }
    }

    pub fn require_extension(&mut self, name: &'static str) {
        if self.extensions.insert(name) {
            self.builder.extension(name);
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration) {
        self.builder.decorate(id, decoration, []);
    }

    /// Whether the module has this type so far.
    pub fn uses(&self, ty: Ty) -> bool {
        self.types.contains_key(&ty.into())
    }

    pub fn ty(&mut self, shape: impl Into<Shape>) -> Word {
        let shape = shape.into();
        self.types.get(&shape).copied().unwrap_or_else(|| {
            let id = self.declare(shape);
            self.types.insert(shape, id);
            id
        })
    }

    /// Each type is given its id, or rspirv would merge blocks that differ only in their decorations.
    fn declare(&mut self, shape: Shape) -> Word {
        match shape {
            Shape::Scalar(Ty::I64) => self.require(Capability::Int64),
            Shape::Scalar(Ty::F64) => self.require(Capability::Float64),
            Shape::Narrow(8) => self.require(Capability::StorageBuffer8BitAccess),
            Shape::Narrow(_) => self.require(Capability::StorageBuffer16BitAccess),
            Shape::Half(None) => self.require(Capability::Float16),
            Shape::Half(Some(_)) => self.require(Capability::BFloat16TypeKHR),
            _ => {}
        }
        let id = Some(self.id());
        match shape {
            Shape::Scalar(Ty::Bool) => self.builder.type_bool_id(id),
            Shape::Scalar(Ty::Matrix(ty)) => self.declare_matrix(id, ty),
            Shape::Scalar(ty) if ty.is_float() => self.builder.type_float_id(id, ty.bits(), None),
            Shape::Scalar(ty) => self.builder.type_int_id(id, ty.bits(), 0),
            Shape::Narrow(bits) => self.builder.type_int_id(id, bits, 0),
            Shape::Signed(bits) => self.builder.type_int_id(id, bits, 1),
            Shape::Half(encoding) => self.builder.type_float_id(id, 16, encoding),
            Shape::HalfPair(encoding) => {
                let half = self.ty(Shape::Half(encoding));
                self.builder.type_vector_id(id, half, 2)
            }
            Shape::Words => {
                let word = self.ty(Ty::I32);
                let words = self.builder.type_runtime_array_id(id, word);
                self.builder.decorate(words, Decoration::ArrayStride, [4u32.into()]);
                words
            }
            Shape::Vector(ty, count) => {
                let component = self.ty(ty);
                self.builder.type_vector_id(id, component, count)
            }
            Shape::Array(ty, count) => {
                let element = self.ty(ty);
                let length = self.word(count);
                self.builder.type_array_id(id, element, length)
            }
            Shape::Pair => {
                let half = self.ty(Ty::I32);
                self.builder.type_struct_id(id, [half; 2])
            }
            Shape::Pointer(class, to) => self.builder.type_pointer(id, class, to),
            Shape::Block { member, count, decorations } => {
                let block = self.builder.type_struct_id(id, vec![member; count as usize]);
                self.decorate(block, Decoration::Block);
                for index in 0..count {
                    self.builder.member_decorate(block, index, Decoration::Offset, [(4 * index).into()]);
                    decorations
                        .iter()
                        .for_each(|&decoration| self.builder.member_decorate(block, index, decoration, []));
                }
                block
            }
        }
    }

    fn declare_matrix(&mut self, id: Option<Word>, MatrixTy { component, role, shape }: MatrixTy) -> Word {
        self.require(Capability::CooperativeMatrixKHR);
        match component {
            Component::Bf16 => self.require(Capability::BFloat16CooperativeMatrixKHR),
            Component::I8 | Component::U8 => self.require(Capability::Int8),
            _ => {}
        }
        let usage = match role {
            Role::Left => CooperativeMatrixUse::MatrixAKHR,
            Role::Right => CooperativeMatrixUse::MatrixBKHR,
            Role::Sums => CooperativeMatrixUse::MatrixAccumulatorKHR,
        };
        let component = self.ty(component);
        let [scope, rows, columns, usage] =
            [Scope::Subgroup as u32, shape[0].into(), shape[1].into(), usage as u32].map(|number| self.word(number));
        self.builder.type_cooperative_matrix_khr_id(id, component, scope, rows, columns, usage)
    }

    pub fn pointer(&mut self, class: StorageClass, to: impl Into<Shape>) -> Shape {
        Shape::Pointer(class, self.ty(to))
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Word {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let result = self.ty(ty);
        let id = match ty.bits() {
            _ if matches!(ty, Ty::Matrix(_)) => self.builder.constant_null(result),
            1 if bits == 0 => self.builder.constant_false(result),
            1 => self.builder.constant_true(result),
            32 => self.builder.constant_bit32(result, bits as u32),
            _ => self.builder.constant_bit64(result, bits),
        };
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
        self.builder.constant_composite(ty, items)
    }

    pub fn variable(&mut self, class: StorageClass, shape: impl Into<Shape>, initial: Option<Word>) -> Word {
        let pointer = self.pointer(class, shape);
        let ty = self.ty(pointer);
        let id = self.id();
        let operands = [class.into()].into_iter().chain(initial.map(Operand::IdRef)).collect();
        let variable = Instruction::new(Op::Variable, Some(ty), Some(id), operands);
        if class == StorageClass::Function {
            self.variables.push(variable);
        } else {
            self.builder.insert_types_global_values(InsertPoint::End, variable);
            self.interface.push(id);
        }
        id
    }

    /// Loads a built-in variable.
    pub fn input(&mut self, builtin: BuiltIn, shape: Shape) -> Word {
        let variable = self.inputs.get(&builtin).copied().unwrap_or_else(|| {
            let variable = self.variable(StorageClass::Input, shape, None);
            self.builder.decorate(variable, Decoration::BuiltIn, [builtin.into()]);
            self.inputs.insert(builtin, variable);
            variable
        });
        self.op(Op::Load, shape, &[variable])
    }

    fn append(&mut self, instruction: Instruction) {
        self.builder.insert_into_block(InsertPoint::End, instruction).expect(IN_ORDER);
    }

    pub fn instruction(&mut self, op: Op, result: impl Into<Shape>, operands: Vec<Operand>) -> Word {
        let ty = self.ty(result);
        let id = self.id();
        self.append(Instruction::new(op, Some(ty), Some(id), operands));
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
        let ty = self.ty(result);
        self.builder.ext_inst(ty, None, self.glsl, op as u32, ids(operands)).expect(IN_ORDER)
    }

    pub fn extract(&mut self, result: impl Into<Shape>, composite: Word, index: u32) -> Word {
        let ty = self.ty(result);
        self.builder.composite_extract(ty, None, composite, [index]).expect(IN_ORDER)
    }

    /// An instruction with no result: ids first, then literals.
    pub fn effect(&mut self, op: Op, operands: &[Word], literals: &[Operand]) {
        self.append(Instruction::new(op, None, None, [&ids(operands), literals].concat()));
    }

    pub fn start_block(&mut self, label: Word) {
        self.builder.begin_block(Some(label)).expect(IN_ORDER);
    }

    /// Ends the block.
    pub fn branch(&mut self, label: Word) {
        self.builder.branch(label).expect(IN_ORDER);
    }

    /// Ends the block.
    pub fn end_invocation(&mut self) {
        self.builder.ret().expect(IN_ORDER);
    }

    /// Ends the block with a choice between two, which come together again at `merge`.
    pub fn choose(&mut self, condition: Word, then: Word, otherwise: Word, merge: Word) {
        self.effect(Op::SelectionMerge, &[merge], &[rspirv::spirv::SelectionControl::NONE.into()]);
        self.builder.branch_conditional(condition, then, otherwise, []).expect(IN_ORDER);
    }

    /// Ends the function, and makes it the entry point.
    pub fn finish(mut self, name: &str, modes: Vec<Mode>) -> dr::Module {
        self.end_invocation();
        self.builder.end_function().expect(IN_ORDER);
        self.builder.entry_point(ExecutionModel::GLCompute, self.main, name, self.interface);
        self.builder.name(self.main, name);
        modes.into_iter().for_each(|(mode, literals)| self.builder.execution_mode(self.main, mode, literals));
        let mut module = self.builder.module();
        module.functions[0].blocks[0].instructions.splice(0..0, self.variables);
        module
    }
}
