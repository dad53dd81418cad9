//! Moves large constants to buffers, because some drivers take seconds to compile a large array.
//! A matrix cannot be loaded from a variable at all.

use crate::ir::{BufferSpace, Kind, Module, Space};
use crate::passes::analysis::spans::Spans;

const MAX_INLINE_BYTES: usize = 256;

/// Returns the contents of the new buffers, which are numbered from `first`.
pub fn move_to_buffers(module: &mut Module, first: u32) -> Vec<Vec<u8>> {
    let spans = Spans::new(module);
    let mut tables = Vec::new();
    let mut holds_matrix = module.per_memory(false);
    module.body.visit(&mut |statement| {
        if let (Kind::Matrix(_), Some(address)) = (&statement.kind, statement.kind.address()) {
            holds_matrix[address.memory] = true;
        }
    });
    for ((memory, span), holds_matrix) in module.memories.iter_mut().zip(&spans.memories).zip(holds_matrix) {
        if let Space::Constant(data) = &mut memory.space
            && (data.len() > MAX_INLINE_BYTES || holds_matrix)
            && span.is_some()
        {
            let index = first + tables.len() as u32;
            tables.push(std::mem::take(data));
            memory.space = Space::Buffer(BufferSpace { index, aligned: true, ..BufferSpace::default() });
            memory.bytes = 0;
        }
    }
    tables
}
