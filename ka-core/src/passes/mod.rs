//! From a staged module to one that a back end can run.

mod coarsen;
mod constify;
mod dead_code;
mod faults;
mod rebuild;
mod shared;
mod spans;
mod structure;
pub(crate) mod uniformity;
mod vectorize;

use crate::Result;
use crate::ir::{Lowered, Module, Space, validate};
use crate::target::Target;

/// Constants past this size go to a buffer: some drivers take seconds to compile a large array.
const MAX_PRIVATE_CONSTANT_BYTES: usize = 256;

/// Checks and optimises a module. The result has no [`crate::ir::Kind::Check`]. `buffers` is how
/// many buffers its launches have without its tables.
pub fn lower(mut module: Module, buffers: u32, target: &Target) -> Result<Lowered> {
    validate(&module)?;
    // Straightening the control flow gives facts that fold more branches away.
    for _ in 0..2 {
        dead_code::remove(&mut module);
        structure::straighten(&mut module);
        module = rebuild::simplify(&module);
    }
    dead_code::remove(&mut module);
    check_features(&module, target)?;
    let uniformity = uniformity::analyze(&module)?;
    module = faults::lower(&module, &uniformity, target);
    dead_code::remove(&mut module);
    if !target.sanitizes() {
        vectorize::run(&mut module);
    }
    if coarsen::is_worthwhile(&module, target) {
        module = coarsen::run(&module, target.tuning.coarsening);
        dead_code::remove(&mut module);
    }
    spans::order_device_memory(&mut module);
    module = shared::lay_out(module, target)?;
    move_tables(&mut module, buffers);
    constify::run(&mut module);
    validate(&module)?;
    Ok(Lowered { coarsening: module.coarsening, tables: module.tables.clone(), module })
}

/// Refuses what the device lacks, at the first line that needs it.
fn check_features(module: &Module, target: &Target) -> Result<()> {
    use crate::ir::{Kind, Ty};
    let mut missing = None;
    module.body.visit(&mut |statement| {
        let kind = &statement.kind;
        let operands = kind.operands(module);
        let uses = |ty| kind.results().iter().chain(&operands).any(|&id| module.ty(id) == ty);
        let lacks = match kind {
            _ if !target.capabilities.float64 && uses(Ty::F64) => "`f64` (shaderFloat64)",
            _ if !target.capabilities.int64 && uses(Ty::I64) => {
                "64-bit integers (shaderInt64), which `u64`, `i64` and `f64` need"
            }
            _ if !target.capabilities.orders_memory && kind.orders_memory() => {
                "fences, and atomic orderings other than `Relaxed`"
            }
            Kind::Atomic(result, .., address, _) if module.ty(*result).bits() == 64 => {
                match module.space(address.memory) {
                    Space::Buffer(_) if !target.capabilities.atomic64 => "64-bit atomics (shaderBufferInt64Atomics)",
                    Space::Shared { .. } if !target.capabilities.shared_atomic64 => {
                        "64-bit atomics in shared memory (shaderSharedInt64Atomics)"
                    }
                    _ => return,
                }
            }
            _ => return,
        };
        // A load of an `f64` looks like one of a `u64`, so the float is the better answer.
        if missing.is_none_or(|(first, _): (&str, _)| lacks.starts_with('`') && !first.starts_with('`')) {
            missing = Some((lacks, statement.location));
        }
    });
    missing.map_or(Ok(()), |(feature, at)| {
        Err(crate::error!(
            Unsupported,
            "kernel `{}` at {at} uses a feature that this device lacks: {feature}",
            module.name
        ))
    })
}

fn move_tables(module: &mut Module, buffers: u32) {
    let spans = spans::Spans::new(module);
    for (memory, span) in module.memories.iter_mut().zip(&spans.memories) {
        if let Space::Constant(data) = &mut memory.space
            && data.len() > MAX_PRIVATE_CONSTANT_BYTES
            && span.is_some()
        {
            let index = buffers + module.tables.len() as u32;
            module.tables.push(std::mem::take(data));
            memory.space = Space::Buffer(crate::ir::BufferSpace { index, aligned: true, ..Default::default() });
        }
    }
}
