//! The state of translating one kernel, and where its values are. The files beside this one each translate a family of
//! statements.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Type, types};
use cranelift_frontend::{FunctionBuilder, Variable};
use ka_core::ir::{BarrierScope, Id, IndexVec, Kind, Label, Lowered, MemoryId, Module, Space, Ty};

/// An access that cannot trap, since lowering keeps it in bounds.
pub const PLAIN: MemFlagsData = MemFlagsData::new().with_notrap();

pub fn type_of(ty: Ty) -> Type {
    match ty {
        Ty::Bool => types::I8,
        Ty::I32 => types::I32,
        Ty::I64 => types::I64,
        Ty::F32 => types::F32,
        Ty::F64 => types::F64,
        Ty::Matrix(_) => unreachable!("the CPU has no matrix units"),
    }
}

/// Whether an invocation must let others run before it goes on.
pub fn is_meeting(kind: &Kind) -> bool {
    match kind {
        Kind::Barrier(barrier) => matches!(barrier.scope, BarrierScope::Workgroup | BarrierScope::Subgroup),
        _ => matches!(kind, Kind::Subgroup(_)),
    }
}

/// The layout of an invocation's own memory.
pub struct Frame {
    /// If invocations never meet, they all use one.
    pub is_per_lane: bool,
    pub arrays: IndexVec<MemoryId, u64>,
    pub slots: IndexVec<Id, Option<u64>>,
    pub bytes: u64,
}

impl Frame {
    pub fn new(Lowered { module, .. }: &Lowered) -> Self {
        let mut frame = Self {
            is_per_lane: module.body.any(&is_meeting),
            arrays: module.per_memory(0),
            slots: module.per_value(None),
            bytes: 0,
        };
        for (id, memory) in module.memories.iter_enumerated().filter(|(_, memory)| memory.space == Space::Private) {
            frame.arrays[id] = frame.reserve(memory.bytes.max(8), 8);
        }
        frame
    }

    fn reserve(&mut self, bytes: u32, align: u32) -> u64 {
        let start = self.bytes.next_multiple_of(align.into());
        self.bytes = start + u64::from(bytes);
        start
    }

    /// Where a value is kept.
    pub fn slot(&mut self, id: Id, ty: Ty) -> u64 {
        let bytes = type_of(ty).bytes();
        let slot = self.slots[id].unwrap_or_else(|| self.reserve(bytes, bytes));
        *self.slots[id].insert(slot)
    }

    /// Where the first is in the local memory.
    pub fn start(kernel: &Lowered) -> u64 {
        u64::from(kernel.shared.bytes).next_multiple_of(16) + 16
    }

    /// How far apart the lanes' frames are.
    pub fn stride(&self) -> u64 {
        if self.is_per_lane { self.bytes.next_multiple_of(8) } else { 0 }
    }

    pub fn local_bytes(&self, kernel: &Lowered) -> u64 {
        Self::start(kernel) + self.bytes + u64::from(kernel.module.group_size) * self.stride()
    }
}

/// The function's parameters.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub buffers: ir::Value,
    pub params: ir::Value,
    pub local: ir::Value,
    pub group: ir::Value,
    pub first_lane: ir::Value,
    pub end_lane: ir::Value,
}

pub struct Translator<'a> {
    pub kernel: &'a Lowered,
    pub module: &'a Module,
    pub constants: &'a [Vec<u8>],
    pub frame: &'a mut Frame,
    pub out: FunctionBuilder<'a>,
    pub arguments: Arguments,
    /// The running lane, and the address of its frame.
    pub lane: Variable,
    pub own_frame: Variable,
    /// Each value, and the stretch of code that defined it. No meeting lies within a stretch, so there it is in a register.
    pub values: IndexVec<Id, Option<(ir::Value, u32)>>,
    pub stretch: u32,
    pub labels: IndexVec<Label, Option<ir::Block>>,
    /// Where lanes stop at a meeting of the workgroup and of the subgroup. Both take its number.
    pub stops: [ir::Block; 2],
    /// Where they go on after each meeting. The first is the kernel's start.
    pub resumptions: Vec<ir::Block>,
    /// Whether the code runs only after a fault.
    pub is_cold: bool,
}

impl<'a> Translator<'a> {
    pub fn new(
        kernel: &'a Lowered,
        constants: &'a [Vec<u8>],
        frame: &'a mut Frame,
        mut out: FunctionBuilder<'a>,
    ) -> Self {
        let module = &kernel.module;
        let entry = out.create_block();
        out.append_block_params_for_function_params(entry);
        out.switch_to_block(entry);
        let [buffers, params, local, group, first_lane, end_lane] =
            std::array::from_fn(|index| out.block_params(entry)[index]);
        Self {
            kernel,
            module,
            constants,
            frame,
            arguments: Arguments { buffers, params, local, group, first_lane, end_lane },
            lane: out.declare_var(types::I32),
            own_frame: out.declare_var(types::I64),
            values: module.per_value(None),
            stretch: 0,
            labels: module.per_label(None),
            stops: [(); 2].map(|()| out.create_block()),
            resumptions: Vec::new(),
            is_cold: false,
            out,
        }
    }

    pub fn new_block(&mut self) -> ir::Block {
        let block = self.out.create_block();
        if self.is_cold {
            self.out.set_cold_block(block);
        }
        block
    }

    pub fn integer(&mut self, ty: Type, bits: u64) -> ir::Value {
        self.out.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())) as i64)
    }

    /// An integer plus a constant, wrapping.
    pub fn plus(&mut self, value: ir::Value, bits: u64) -> ir::Value {
        let constant = self.integer(self.out.func.dfg.value_type(value), bits);
        self.out.ins().iadd(value, constant)
    }

    /// An element of one of the launch's tables, which Cranelift may load wherever it suits.
    pub fn argument(&mut self, table: ir::Value, index: u32) -> ir::Value {
        self.out.ins().load(
            types::I64,
            MemFlagsData::trusted().with_readonly().with_can_move(),
            table,
            8 * index as i32,
        )
    }

    pub fn in_frame(&mut self, offset: u64) -> ir::Value {
        let start = self.out.use_var(self.own_frame);
        self.plus(start, offset)
    }

    pub fn define(&mut self, id: Id, value: ir::Value) {
        self.values[id] = Some((value, self.stretch));
        if let Some(slot) = self.frame.slots[id] {
            let address = self.in_frame(slot);
            self.out.ins().store(PLAIN, value, address, 0);
        }
    }
}
