//! Lays out a workgroup's memory and zeroes it. Arrays that a barrier keeps apart share bytes.

use std::cmp::Reverse;
use std::ops::Range;

use crate::ir::{
    Address, Barrier, BarrierScope, BinaryOp, Builder, Builtin, Kind, MemoryId, Module, SharedLayout, Space, Term, Ty,
};
use crate::passes::analysis::spans::{Span, Spans};
use crate::passes::rebuild::Rebuilder;
use crate::{Result, ensure};

/// A shared memory that is in use.
struct Array {
    memory: MemoryId,
    span: Span,
    zeroed: bool,
}

/// The arrays, largest first. Those of 64-bit atomics go last, since they are variables of their own.
fn arrays(module: &Module, spans: &Spans) -> Vec<Array> {
    let array = |(memory, span): (MemoryId, &Option<Span>)| match (module.space(memory), *span) {
        (&Space::Shared { zeroed }, Some(span)) => {
            Some(Array { memory, span: Span { start: if zeroed { 0 } else { span.start }, ..span }, zeroed })
        }
        _ => None,
    };
    let mut arrays: Vec<Array> = spans.memories.iter_enumerated().filter_map(array).collect();
    arrays.sort_by_key(|array| (array.span.atomic64, Reverse(module.memories[array.memory].bytes)));
    arrays
}

/// Gives each array the lowest place that no array in use at the same time has.
pub fn lay_out(module: &Module, max_bytes: u32) -> Result<SharedLayout> {
    let spans = Spans::new(module);
    let mut layout = SharedLayout { offsets: module.per_memory(None), bytes: 0 };
    let mut placed: Vec<(Range<u64>, Span)> = Vec::new();
    for Array { memory, span, .. } in arrays(module, &spans) {
        let bytes = u64::from(module.memories[memory].bytes).max(1).next_multiple_of(16);
        let conflicts = |other: Span| span.atomic64 || !(spans.separated(span, other) || spans.separated(other, span));
        let mut place = 0..bytes;
        while let Some((taken, _)) =
            placed.iter().find(|(taken, other)| taken.start < place.end && place.start < taken.end && conflicts(*other))
        {
            place = taken.end..taken.end + bytes;
        }
        ensure!(
            place.end <= max_bytes.into(),
            Unsupported,
            "kernel `{}` needs at least {} bytes of shared memory with the array at {}, and this device has {max_bytes}",
            module.name,
            place.end,
            module.memories[memory].location
        );
        let offset = place.start as u32;
        layout.offsets[memory] = Some(offset);
        layout.bytes = layout.bytes.max(offset + module.memories[memory].bytes.max(1).next_multiple_of(4));
        placed.push((place, span));
    }
    Ok(layout)
}

/// Makes the kernel start by zeroing the arrays that ask for it.
pub fn write_zeros(module: &mut Module) {
    let mut arrays = arrays(module, &Spans::new(module));
    arrays.retain(|array| array.zeroed);
    if arrays.is_empty() {
        return;
    }
    let mut copy = Rebuilder::new(module);
    for array in arrays {
        zero(&mut copy.builder, array.memory, if array.span.atomic64 { Ty::I64 } else { Ty::I32 });
    }
    copy.builder.push(Kind::Barrier(Barrier { scope: BarrierScope::Workgroup, device_memory: false }));
    *module = copy.finish(&mut ());
}

fn zero(builder: &mut Builder, memory: MemoryId, unit: Ty) {
    let stride = unit.bits() / 8;
    let group_size = builder.module.group_size;
    let array = &builder.module.memories[memory];
    let units = array.bytes.max(1).div_ceil(stride);
    builder.location = array.location;
    let index = builder.builtin(Builtin::Local, (group_size - 1).into());
    let zero = builder.constant(unit, 0);
    for start in (0..units).step_by(group_size as usize) {
        let len = builder.word(units - start);
        let inside = builder.binary(BinaryOp::ULt, index, len);
        let address = Address { memory, terms: vec![Term { index, stride, len }], offset: start * stride };
        builder.when(inside, |builder| {
            builder.store(zero, address, stride);
            Vec::new()
        });
    }
}
