//! Compiles a kernel to machine code, with Cranelift. The code runs one invocation at a time.
//!
//! Where invocations meet, at a barrier or a subgroup operation, each stops and the next one runs. The values that it needs
//! afterwards wait in its *frame*, with its local arrays.

mod arithmetic;
mod control;
mod exchange;
mod meetings;
mod memory;
mod suitability;
mod translator;

use std::ops::Range;
use std::sync::Mutex;

use cranelift_codegen::ir::{AbiParam, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module as _, default_libcall_names};
use ka_core::ir::{Lowered, Space};
use ka_core::{Result, ensure, lock};
use translator::{Frame, Translator};

use crate::memory::Bytes;

/// Takes the buffers' addresses, the parameters, the local memory, the workgroup and a range of its lanes. It returns 0 if
/// the lanes did not meet, which the compiler has ruled out.
type Function = unsafe extern "C" fn(*const u64, *const u64, u64, u64, u32, u32) -> u32;

pub struct Code {
    function: Function,
    /// The shared memory, and then the frames.
    pub local_bytes: u64,
    /// It owns the machine code. The lock only makes it `Sync`.
    module: Mutex<Option<JITModule>>,
    /// The code has their addresses.
    _constants: Vec<Vec<u8>>,
}

impl Code {
    /// The error says why the interpreter has to run the kernel.
    pub fn new(kernel: &Lowered) -> Result<Self, String> {
        suitability::check(&kernel.module)?;
        let flags = [
            ("opt_level", "speed"),
            ("enable_verifier", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        let builder = JITBuilder::with_flags(&flags, default_libcall_names()).map_err(|cause| cause.to_string())?;
        let mut module = JITModule::new(builder);
        let constant =
            |space: &Space| if let Space::Constant(data) = space { [&data[..], &[0; 16]].concat() } else { Vec::new() };
        let constants: Vec<_> = kernel.module.memories.iter().map(|memory| constant(&memory.space)).collect();
        let mut context = module.make_context();
        let mut frame = Frame::new(kernel);
        // The first translation finds which values must be in the frame, and the second puts them there.
        for _ in 0..1 + usize::from(frame.is_per_lane) {
            context.func.clear();
            context.func.signature = module.make_signature();
            context.func.signature.params.extend([types::I64; 4].into_iter().chain([types::I32; 2]).map(AbiParam::new));
            context.func.signature.returns.push(AbiParam::new(types::I32));
            let mut scratch = FunctionBuilderContext::new();
            let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
            Translator::new(kernel, &constants, &mut frame, builder).translate().finalize(module.target_config());
        }
        let mut define = || {
            let id = module.declare_anonymous_function(&context.func.signature)?;
            module.define_function(id, &mut context)?;
            module.finalize_definitions().map(|()| module.get_finalized_function(id)).map_err(Box::new)
        };
        let start = define().map_err(|cause: Box<cranelift_module::ModuleError>| cause.to_string())?;
        // SAFETY: the function was declared with this signature, in the platform's convention.
        let function = unsafe { std::mem::transmute::<*const u8, Function>(start) };
        Ok(Self {
            function,
            local_bytes: frame.local_bytes(kernel),
            module: Mutex::new(Some(module)),
            _constants: constants,
        })
    }

    /// # Safety
    /// Every access that the kernel makes with these arguments must lie inside its buffer. `local` must have
    /// `local_bytes`, and nothing else may use it. A kernel whose invocations meet must get all its lanes.
    pub unsafe fn run(
        &self,
        buffers: &[u64],
        params: &[u64],
        local: &Bytes,
        group: u64,
        lanes: Range<u32>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory, and the code lives as long as `self`.
        let met = unsafe {
            (self.function)(buffers.as_ptr(), params.as_ptr(), local.span().address(), group, lanes.start, lanes.end)
        };
        ensure!(met != 0, Internal, "the invocations of workgroup {group} reached different barriers");
        Ok(())
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = lock(&self.module).take() {
            // SAFETY: only `run` calls the code, and that borrows `self`.
            unsafe { module.free_memory() };
        }
    }
}
