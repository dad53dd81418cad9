//! A kernel that is loaded on a device.

use ka_core::backend::{Backend, Buffer, Pipeline, Placement};
use ka_core::ir::Lowered;
use ka_core::message::Message;
use ka_core::signature::{FAULT_RECORD, PRINT_LOG};

use crate::Result;

/// A kernel that is ready to launch.
pub(crate) struct Kernel {
    pub name: &'static str,
    pub can_fault: bool,
    pub(super) pipeline: Pipeline,
    pub(super) tables: Vec<Buffer>,
    pub(super) messages: Vec<Message>,
    pub(super) prints: bool,
}

impl Kernel {
    pub(super) fn load(backend: &dyn Backend, kernel: Lowered) -> Result<Self> {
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
            pipeline: backend.compile(&kernel)?,
            tables: kernel.tables.iter().map(upload).collect::<Result<_>>()?,
            can_fault: module.uses_buffer(FAULT_RECORD),
            prints: module.uses_buffer(PRINT_LOG),
            messages: kernel.module.messages.into_iter().collect(),
        })
    }
}
