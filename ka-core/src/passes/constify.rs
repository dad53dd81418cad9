//! Tells the driver which buffers are constant.

use crate::ir::{Module, Space};

/// Marks each `#[constant]` parameter that is a dense buffer of plain data. A wrapped buffer, or
/// one with tagged elements, passes through untouched: its type keeps it read-only all the same.
pub fn run(module: &mut Module) {
    for memory in &mut module.memories {
        if let Space::Buffer(buffer) = &mut memory.space {
            buffer.restrict = buffer.constant && !buffer.wrapped && !buffer.tagged;
        }
    }
}
