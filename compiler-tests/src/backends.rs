//! Runs a lowered module on a real back end.

use std::sync::Arc;

use ka_core::Result;
use ka_core::backend::{Backend, Buffer, Dispatch, Placement};
use ka_core::ir::Lowered;

use crate::launch::{Launch, Outcome};

/// The CPU device with each engine, and every Vulkan device, of which there must be one.
pub fn all() -> Result<Vec<Arc<dyn Backend>>> {
    let mut backends = vec![ka_cpu::cpu(), ka_cpu::interpreter()];
    for adapter in ka_vulkan::adapters()?.iter().filter(|adapter| adapter.refusal.is_none()) {
        backends.push(adapter.open()?);
    }
    assert!(backends.len() > 2, "the tests need a Vulkan device; see docs/testing.md");
    Ok(backends)
}

pub fn run(backend: &dyn Backend, kernel: &Lowered, launch: &Launch) -> Result<Outcome> {
    let upload = |bytes: &Vec<u8>| {
        let buffer = backend.allocate(bytes.len() as u64, Placement::Device)?;
        backend.write(&buffer, 0, bytes.len() as u64, 1, &mut |piece| piece.copy_from_slice(bytes))?;
        Ok(buffer)
    };
    let buffers: Vec<Buffer> = launch.buffers.iter().chain(&kernel.tables).map(upload).collect::<Result<_>>()?;
    let bound: Vec<(&Buffer, u64)> = buffers.iter().map(|buffer| (buffer, 0)).collect();
    let pipeline = backend.compile(kernel)?;
    let dispatch = Dispatch { buffers: &bound, params: &launch.params, groups: launch.groups.into() };
    // SAFETY: the reference has run this module on these arguments, and saw no access outside a buffer.
    unsafe { backend.launch(&pipeline, &dispatch) }?;
    let download = |(buffer, before): (&Buffer, &Vec<u8>)| {
        let mut after = Vec::new();
        backend.read(buffer, 0, before.len() as u64, 1, &mut |piece| after.extend_from_slice(piece))?;
        Ok(after)
    };
    let after = buffers.iter().zip(&launch.buffers).map(download).collect::<Result<_>>()?;
    Ok(launch.outcome(&kernel.module, after))
}
