//! Lays out a workgroup's memory and zeroes it. Arrays that a barrier keeps apart share bytes.

use super::rebuild::Rebuilder;
use super::spans::{Span, Spans};
use crate::ir::{Address, BarrierScope, BinaryOp, Builder, Builtin, Def, Kind, MemoryId, Module, Space, Term, Ty};
use crate::target::Target;
use crate::{Result, ensure};

pub fn lay_out(mut module: Module, target: &Target) -> Result<Module> {
    let spans = Spans::new(&module);
    let mut arrays: Vec<(usize, Span, bool)> = Vec::new();
    for (index, (memory, span)) in module.memories.iter_mut().zip(&spans.memories).enumerate() {
        match (&memory.space, *span) {
            (&Space::Shared { zeroed, .. }, Some(span)) => {
                arrays.push((index, Span { first: if zeroed { 0 } else { span.first }, ..span }, zeroed))
            }
            (Space::Shared { .. } | Space::Private, None) => memory.bytes = 0,
            _ => {}
        }
    }
    // Arrays of 64-bit atomics are variables of their own, so they go last and overlap nothing.
    arrays.sort_by_key(|&(index, span, _)| (span.atomic64, std::cmp::Reverse(module.memories[index].bytes)));
    let mut placed: Vec<(u64, u64, Span)> = Vec::new();
    for &(index, span, _) in &arrays {
        let memory = &mut module.memories[index];
        let bytes = u64::from(memory.bytes).max(1).next_multiple_of(16);
        let conflicts = |other: Span| span.atomic64 || !(spans.separated(span, other) || spans.separated(other, span));
        let mut start = 0;
        while let Some(other) =
            placed.iter().find(|other| other.0 < start + bytes && start < other.1 && conflicts(other.2))
        {
            start = other.1;
        }
        ensure!(
            start + bytes <= target.capabilities.max_shared_bytes.into(),
            Unsupported,
            "kernel `{}` needs at least {} bytes of shared memory with the array at {}, and this device has {}",
            module.name,
            start + bytes,
            memory.location,
            target.capabilities.max_shared_bytes
        );
        placed.push((start, start + bytes, span));
        memory.bytes = memory.bytes.max(4);
        if let Space::Shared { offset, .. } = &mut memory.space {
            *offset = start as u32;
        }
    }
    arrays.retain(|&(.., zeroed)| zeroed);
    if arrays.is_empty() {
        return Ok(module);
    }
    let mut copy = Rebuilder::new(&module);
    for (index, span, _) in arrays {
        zero(&mut copy.builder, MemoryId(index as u32), if span.atomic64 { Ty::I64 } else { Ty::I32 });
    }
    copy.builder.push(Kind::Barrier(BarrierScope::Workgroup, false));
    copy.statements(&mut (), &module.body);
    Ok(copy.builder.finish())
}

fn zero(builder: &mut Builder, memory: MemoryId, unit: Ty) {
    let (stride, group_size) = (unit.bits() / 8, builder.module.group_size);
    let array = &builder.module.memories[memory.0 as usize];
    let units = array.bytes.div_ceil(stride);
    builder.location = array.location;
    let index = builder.value(Ty::I32, Def::Builtin(Builtin::Local, (group_size - 1).into()));
    let zero = builder.constant(unit, 0);
    for start in (0..units).step_by(group_size as usize) {
        let len = builder.word(units - start);
        let inside = builder.binary(BinaryOp::ULt, index, len);
        builder.when(inside, |builder| {
            builder.push(Kind::Store(
                vec![zero],
                Address { memory, terms: vec![Term { index, stride, len }], offset: start * stride },
                stride,
            ));
            Vec::new()
        });
    }
}
