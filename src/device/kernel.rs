//! Compiles and loads a kernel once for each signature.

use std::sync::{Arc, PoisonError, RwLock};

use ka_core::backend::{Backend, Buffer, Pipeline, Placement};
use ka_core::ir::Lowered;
use ka_core::message::Message;
use ka_core::signature::{FAULT_RECORD, PRINT_LOG, Signature};
use rustc_hash::FxHashMap;

use super::compile::{Compiled, dump, lower};
use crate::Result;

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

impl Kernel {
    fn load(backend: &dyn Backend, kernel: Lowered) -> Result<Self> {
        let module = &kernel.module;
        let upload = |table: &Vec<u8>| {
            let buffer = backend.allocate(table.len() as u64, Placement::Device)?;
            let mut rest = &table[..];
            backend.write(&buffer, 0, table.len() as u64, 1, &mut |piece| {
                piece.copy_from_slice(rest.split_off(..piece.len()).unwrap_or_default())
            })?;
            Ok(buffer)
        };
        Ok(Self {
            name: module.name,
            group_size: module.group_size,
            cooperative: module.cooperative,
            grouped: module.grouped,
            pipeline: backend.compile(&kernel)?,
            tables: kernel.tables.iter().map(upload).collect::<Result<_>>()?,
            can_fault: module.uses_buffer(FAULT_RECORD),
            prints: module.uses_buffer(PRINT_LOG),
            messages: kernel.module.messages.into_iter().collect(),
        })
    }
}

#[derive(Default)]
pub(super) struct Cache(RwLock<FxHashMap<Signature, Arc<Kernel>>>);

impl Cache {
    pub fn len(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub fn get(&self, backend: &dyn Backend, signature: Signature) -> Result<Arc<Kernel>> {
        if let Some(kernel) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&signature) {
            return Ok(kernel.clone());
        }
        let kernel = lower(&signature, &backend.description().target, |kernel| Kernel::load(backend, kernel))?;
        if let Some(folder) = std::env::var_os("KA_DUMP").filter(|folder| !folder.is_empty()) {
            dump(folder.as_ref(), kernel.name, &Compiled::new(&signature, backend.description())?)?;
        }
        let mut kernels = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(kernels.entry(signature).or_insert(Arc::new(kernel)).clone())
    }
}
