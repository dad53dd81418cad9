//! Compiles a kernel once for each signature.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use ka_core::backend::{Buffer, Pipeline, Placement};
use ka_core::error;
use ka_core::ir::Lowered;
use ka_core::message::Message;
use ka_core::signature::{FAULT_RECORD, PRINT_LOG, Signature};
use ka_core::target::Target;
use rustc_hash::FxHashMap;

use super::Device;
use crate::{Compiled, Result};

/// Staging recurses as deeply as the kernel's calls and branches nest. Untouched pages cost nothing.
const COMPILER_STACK_BYTES: usize = 256 << 20;

/// A kernel that is ready to launch.
pub(crate) struct Kernel {
    pub name: &'static str,
    pub group_size: u32,
    pub cooperative: bool,
    pub grouped: bool,
    pub can_fault: bool,
    pub(super) pipeline: Pipeline,
    pub(super) tables: Vec<Buffer>,
    pub(super) messages: Vec<Message>,
    pub(super) prints: bool,
}

#[derive(Default)]
pub(super) struct Cache(RwLock<FxHashMap<Signature, Arc<Kernel>>>);

impl Cache {
    pub fn len(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).len()
    }
}

/// Runs `then` on the finished module, on a thread with enough stack.
pub(crate) fn lower<T: Send>(
    signature: &Signature,
    target: &Target,
    then: impl FnOnce(Lowered) -> Result<T> + Send,
) -> Result<T> {
    let compile = || {
        crate::support::data::register_primitives();
        then(ka_core::compile(signature, target, &crate::lang::operators())?)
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
fn dump(folder: &Path, kernel: &Lowered, target: &Target) -> Result<()> {
    let (compiled, mut hasher) = (Compiled::new(kernel, target), DefaultHasher::new());
    compiled.spirv().hash(&mut hasher);
    let stem = folder.join(format!("{}-{:08x}", kernel.module.name, hasher.finish() as u32));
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

impl Device {
    pub(crate) fn kernel(&self, signature: Signature) -> Result<Arc<Kernel>> {
        let cache = &self.0.kernels.0;
        if let Some(kernel) = cache.read().unwrap_or_else(PoisonError::into_inner).get(&signature) {
            return Ok(kernel.clone());
        }
        let kernel = lower(&signature, &self.description().target, |kernel| self.load(kernel))?;
        Ok(cache.write().unwrap_or_else(PoisonError::into_inner).entry(signature).or_insert(Arc::new(kernel)).clone())
    }

    fn load(&self, kernel: Lowered) -> Result<Kernel> {
        let module = &kernel.module;
        if let Some(folder) = std::env::var_os("KA_DUMP").filter(|folder| !folder.is_empty()) {
            dump(folder.as_ref(), &kernel, &self.description().target)?;
        }
        let upload = |table: &Vec<u8>| {
            let (buffer, mut rest) = (self.backend().allocate(table.len() as u64, Placement::Device)?, &table[..]);
            self.backend().write(&buffer, 0, table.len() as u64, 1, &mut |piece| {
                piece.copy_from_slice(rest.split_off(..piece.len()).unwrap_or_default())
            })?;
            Ok(buffer)
        };
        Ok(Kernel {
            name: module.name,
            group_size: module.group_size,
            cooperative: module.cooperative,
            grouped: module.grouped,
            pipeline: self.backend().compile(&kernel)?,
            tables: kernel.tables.iter().map(upload).collect::<Result<_>>()?,
            can_fault: module.uses_buffer(FAULT_RECORD),
            prints: module.uses_buffer(PRINT_LOG),
            messages: kernel.module.messages.into_iter().collect(),
        })
    }
}
