//! Runs the compiler, and shows what it made.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use ka_core::backend::Description;
use ka_core::passes::Facts;
use ka_core::signature::Signature;
use ka_core::target::Target;
use ka_core::{Program, error, spirv};

use crate::{Result, element, lang};

/// Staging recurses as deeply as the kernel's calls and branches nest. Untouched pages cost nothing.
const COMPILER_STACK_BYTES: usize = 256 << 20;

/// A kernel's code for one launch, from [`Launch::inspect`](crate::Launch::inspect).
#[derive(Clone, Debug)]
pub struct Compiled {
    ir: String,
    spirv: Vec<u32>,
    assembly: String,
}

impl Compiled {
    /// The code that a device runs, and the SPIR-V that it stands for. With no launch, it is right for any.
    pub(crate) fn new(signature: &Signature, device: &Description, launch: Option<Numbers<'_>>) -> Result<Self> {
        let lower = |target| {
            let program = program(signature, target)?;
            let Some((prover, launch)) = program.prover().zip(launch) else { return program.lower(&Facts::default()) };
            let groups = launch.groups(program.module().grouped, program.module().group_size);
            program.lower(&prover.prove(launch.params, groups).0.facts())
        };
        let target = device.spirv_target();
        on_large_stack(|| {
            let binary = spirv::emit(&lower(&target)?, &target);
            Ok(Self { ir: lower(&device.target)?.to_string(), assembly: binary.assembly(), spirv: binary.words })
        })
    }

    /// The optimised IR, with the source line of each statement. Its format is not stable.
    pub fn ir(&self) -> &str {
        &self.ir
    }

    /// The SPIR-V module. The CPU device and the sanitizer give that of the GPU that they stand for.
    pub fn spirv(&self) -> &[u32] {
        &self.spirv
    }

    /// The SPIR-V module as text.
    pub fn assembly(&self) -> &str {
        &self.assembly
    }
}

/// The numbers of one launch.
#[derive(Clone, Copy)]
pub(crate) struct Numbers<'a> {
    pub params: &'a [u64],
    pub invocations: u64,
    /// How many workgroups of the launch's shape cover its range.
    pub tiles: u64,
}

impl Numbers<'_> {
    /// How many workgroups run. A kernel that cannot tell them apart needs no padding but in the last.
    pub fn groups(self, is_grouped: bool, group_size: u32) -> u64 {
        if is_grouped { self.tiles } else { self.invocations.div_ceil(group_size.into()) }
    }
}

/// Call this [`on_large_stack`].
pub(super) fn program(signature: &Signature, target: &Target) -> Result<Program> {
    element::register_primitives();
    Program::new(signature, target, &lang::operators())
}

/// Runs a part of the compiler on a thread with enough stack.
pub(super) fn on_large_stack<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name("kernel compiler".into())
            .stack_size(COMPILER_STACK_BYTES)
            .spawn_scoped(scope, compile);
        let joined =
            thread.map_err(|cause| error!(OutOfMemory, "cannot start a thread to compile a kernel: {cause}"))?.join();
        joined
            .unwrap_or_else(|_| Err(error!(Internal, "the kernel compiler panicked; its message is on standard error")))
    })
}

/// Writes a module to the folder that `KA_DUMP` names.
pub(super) fn dump(folder: &Path, name: &str, compiled: &Compiled) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    compiled.spirv().hash(&mut hasher);
    let stem = folder.join(format!("{name}-{:08x}", hasher.finish() as u32));
    let files: [(_, Vec<u8>); 3] = [
        ("ir", compiled.ir().into()),
        ("spvasm", compiled.assembly().into()),
        ("spv", bytemuck::cast_slice(compiled.spirv()).into()),
    ];
    let written = std::fs::create_dir_all(folder).and_then(|()| {
        files.iter().try_for_each(|(extension, bytes)| std::fs::write(stem.with_extension(extension), bytes))
    });
    written.map_err(|cause| error!(InvalidArgument, "KA_DUMP: cannot write to {}: {cause}", folder.display()))
}
