//! Emits a lowered module as SPIR-V 1.5 for Vulkan 1.2, through rspirv.

mod addresses;
mod arithmetic;
mod control;
mod emitter;
mod idioms;
mod inputs;
mod invocation;
mod matrix;
mod memory;
mod model;
mod modes;
mod sync;
mod validate;
mod workarounds;
mod writer;

use rspirv::binary::{Assemble, Disassemble};

use emitter::Emitter;
pub use inputs::{Input, Inputs, PUSH_WORDS};
pub use validate::validate;

use crate::ir::Lowered;
use crate::target::Target;

/// A kernel for Vulkan.
pub struct Binary {
    /// The module.
    pub words: Vec<u32>,
    /// The name of its entry point.
    pub entry_point: String,
    /// What its push constants hold.
    pub inputs: Inputs,
    module: rspirv::dr::Module,
}

/// Emits a kernel. The same kernel and target give the same words in every process.
pub fn emit(kernel: &Lowered, target: &Target) -> Binary {
    let mut emitter = Emitter::new(kernel, target);
    let inputs = emitter.define_globals();
    emitter.body();
    emitter.use_prefetched();
    let modes = modes::for_kernel(&kernel.module, &target.capabilities, &mut emitter.out);
    let prefix = if target.bugs.pastes_names { "ka_" } else { "" };
    let entry_point = format!("{prefix}{}", kernel.module.name);
    let module = emitter.out.finish(&entry_point, modes);
    Binary { words: module.assemble(), entry_point, inputs, module }
}

impl Binary {
    /// The module as text.
    pub fn assembly(&self) -> String {
        self.module.disassemble() + "\n"
    }
}
