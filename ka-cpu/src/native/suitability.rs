//! Finds the kernels that need the interpreter, whose lanes run in step.

use ka_core::ir::{Atomic, AtomicOp, Barrier, BarrierScope, Def, Id, Kind, Loop, Module, Space, Statement};
use ka_core::passes::analysis::races::racing_loads;
use ka_core::passes::analysis::uniformity::Uniformity;
use ka_core::signature::FAULT_CLAIM;
use rustc_hash::FxHashMap;

use crate::loops::definitions;

/// Cranelift would take seconds for more.
const MAX_STATEMENTS: usize = 50_000;

pub fn check(module: &Module) -> Result<(), &'static str> {
    if module.body.size() > MAX_STATEMENTS {
        Err("it is too large")
    } else if module.body.any(&|kind| matches!(kind, Kind::Loop(repeat) if may_wait(module, repeat))) {
        Err("a loop may wait for another invocation")
    } else if has_partial_subgroups(module) {
        Err("only some lanes reach a subgroup operation")
    } else {
        Ok(())
    }
}

/// Whether a loop asks the same question of one atomic again and again. A loop that updates it asks a new one each time.
fn may_wait(module: &Module, repeat: &Loop) -> bool {
    let mut atomics = Vec::new();
    repeat.body.visit(&mut |statement| {
        if let Kind::Atomic(atomic) = &statement.kind
            && !matches!(module.space(atomic.address.memory), Space::Buffer(buffer) if buffer.index == FAULT_CLAIM)
        {
            atomics.push(atomic);
        }
    });
    if atomics.is_empty() {
        return false;
    }
    let inside = definitions(repeat);
    let mut changes: FxHashMap<Id, bool> = FxHashMap::default();
    let may_change = |changes: &FxHashMap<Id, bool>, id| changes.get(&id).copied().unwrap_or(inside.contains(&id));
    repeat.body.visit(&mut |statement| {
        if let Kind::Let(id) = statement.kind {
            changes.insert(id, module.def(id).operands().any(|operand| may_change(&changes, operand)));
        }
    });
    let repeats = |Atomic { operands, address, .. }: &Atomic| {
        !operands.iter().copied().chain(address.terms.iter().map(|term| term.index)).any(|id| may_change(&changes, id))
    };
    let asks = |atomic: &Atomic| match atomic.op {
        AtomicOp::Load | AtomicOp::Swap | AtomicOp::CompareExchange => true,
        AtomicOp::Add | AtomicOp::Or | AtomicOp::UMax => module.def(atomic.operands[0]) == Def::Const(0),
        _ => false,
    };
    let is_updated = |polled: &Atomic| {
        let updates = |other: &Atomic| other.op == AtomicOp::CompareExchange && !repeats(other);
        atomics.iter().any(|other| other.address.memory == polled.address.memory && updates(other))
    };
    atomics.iter().any(|atomic| asks(atomic) && repeats(atomic) && !is_updated(atomic))
}

/// Asks whether a barrier could stand before each subgroup operation.
fn has_partial_subgroups(module: &Module) -> bool {
    if !module.body.any(&|kind| matches!(kind, Kind::Subgroup(_))) {
        return false;
    }
    let mut marked = module.clone();
    marked.body.visit_mut(&mut |block| {
        for statement in std::mem::take(&mut block.statements) {
            if matches!(statement.kind, Kind::Subgroup(_)) {
                let kind = Kind::Barrier(Barrier { scope: BarrierScope::Converged, device_memory: false });
                block.statements.push(Statement { kind, location: statement.location });
            }
            block.statements.push(statement);
        }
    });
    Uniformity::with_varying(&marked, racing_loads(&marked)).divergent.is_some()
}
