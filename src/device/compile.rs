//! Runs the compiler, and shows what it made.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use ka_core::backend::Description;
use ka_core::ir::Lowered;
use ka_core::signature::Signature;
use ka_core::target::Target;
use ka_core::{error, spirv};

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
    /// The code that a device runs, and the SPIR-V that it stands for.
    pub(crate) fn new(signature: &Signature, device: &Description) -> Result<Self> {
        let ir = lower(signature, &device.target, |kernel| Ok(kernel.to_string()))?;
        let target = device.spirv_target();
        let binary = lower(signature, &target, |kernel| Ok(spirv::emit(&kernel, &target)))?;
        Ok(Self { ir, assembly: binary.assembly(), spirv: binary.words })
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

/// Runs `then` on the finished module, on a thread with enough stack.
pub(super) fn lower<T: Send>(
    signature: &Signature,
    target: &Target,
    then: impl FnOnce(Lowered) -> Result<T> + Send,
) -> Result<T> {
    let compile = || {
        element::register_primitives();
        then(ka_core::compile(signature, target, &lang::operators())?)
    };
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
