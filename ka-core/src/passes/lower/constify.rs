//! Tells the driver which buffers are constant.

use crate::ir::{BufferAccess, BufferSpace, IndexVec, Memory, MemoryId, Module, Space};

/// Marks each `#[constant]` parameter that is a dense buffer of plain data. A wrapped buffer, or
/// one with tagged elements, passes through untouched: its type keeps it read-only all the same.
pub fn run(module: &Module) -> IndexVec<MemoryId, BufferAccess> {
    let access = |memory: &Memory| match memory.space {
        Space::Buffer(BufferSpace { constant: true, wrapped: false, tagged: false, .. }) => BufferAccess::Constant,
        _ => BufferAccess::Plain,
    };
    module.memories.iter().map(access).collect()
}
