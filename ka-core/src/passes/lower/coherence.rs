//! Makes barriers cover device memory, and buffers coherent, only where invocations could exchange
//! data through them. Both cost time.

use crate::ir::{Barrier, BarrierScope, Block, Kind, MemoryId, Module, Space};
use crate::passes::analysis::spans::{Span, Spans};
use crate::signature::{FAULT_CLAIM, FAULT_RECORD};

/// Returns the buffers that must be coherent.
pub fn run(module: &mut Module) -> Vec<MemoryId> {
    let is_ordered = module.body.any(&Kind::orders_memory);
    let written: Vec<(MemoryId, Span)> = Spans::new(module)
        .memories
        .iter_enumerated()
        .filter_map(|(memory, span)| Some((memory, span.filter(|span| span.written)?)))
        .filter(|&(memory, _)| is_for_data(module.space(memory)))
        .collect();
    let mut barriers = Vec::new();
    visit_barriers(&mut module.body, &mut 0, &mut |position, barrier| {
        if !barrier.device_memory {
            return;
        }
        barrier.device_memory = written.iter().any(|(_, span)| (span.start..span.end).contains(&position));
        barriers.push(position);
    });
    let crosses_barrier = |span: &Span| barriers.iter().any(|position| (span.start..span.end).contains(position));
    let is_exchanged = |span: &Span| is_ordered || (span.loaded && span.stored && crosses_barrier(span));
    written.iter().filter(|(_, span)| is_exchanged(span)).map(|&(memory, _)| memory).collect()
}

/// Only the host reads the report of a fault.
fn is_for_data(space: &Space) -> bool {
    matches!(space, Space::Buffer(buffer) if ![FAULT_CLAIM, FAULT_RECORD].contains(&buffer.index))
}

/// Visits the barriers that make invocations wait, each with its position as [`Spans`] counts them.
fn visit_barriers(block: &mut Block, position: &mut usize, f: &mut impl FnMut(usize, &mut Barrier)) {
    for statement in &mut block.statements {
        *position += 1;
        if let Kind::Barrier(barrier) = &mut statement.kind
            && matches!(barrier.scope, BarrierScope::Workgroup | BarrierScope::Subgroup)
        {
            f(*position, barrier);
        }
        statement.kind.blocks_mut().iter_mut().for_each(|inner| visit_barriers(inner, position, f));
    }
}
