//! Moves the loads that a loop makes on its way out to after it.
//!
//! A subgroup's invocations leave a loop in different passes, and all of them wait each time that some do such work.
//! After the loop they do it together.

use std::mem::{replace, take};

use rustc_hash::FxHashSet;

use crate::ir::{Block, Bounds, Def, Id, If, Join, Jump, Kind, Label, Loop, Module, Statement, Ty, Value};
use crate::passes::rebuild::Rebuilder;

/// A larger loop gains little, and would be searched once for each loop around it.
const MAX_LOOP_SIZE: usize = 512;

pub fn run(module: &mut Module) {
    let labels = module.labels;
    let mut body = take(&mut module.body);
    body.visit_mut(&mut |block| {
        for mut statement in take(&mut block.statements) {
            let location = statement.location;
            let after = if let Kind::Loop(repeat) = &mut statement.kind { sink(module, repeat) } else { None };
            block.statements.push(statement);
            block.statements.extend(after.map(|branch| Statement { kind: Kind::If(branch), location }));
        }
    });
    module.body = body;
    if module.labels > labels {
        // The loop's results have the names of the values that they carry out, and rebuilding gives each its own.
        *module = Rebuilder::new(module).finish(&mut ());
    }
}

/// Takes one arm that leaves out of the loop, and returns the branch that runs it afterwards.
fn sink(module: &mut Module, repeat: &mut Loop) -> Option<If> {
    // Other invocations may be waiting for what a loop with atomics does last, such as to free a lock.
    let meets = |kind: &Kind| matches!(kind, Kind::Atomic(_) | Kind::Barrier(_)) || kind.exchanges();
    if repeat.body.size() > MAX_LOOP_SIZE || repeat.body.any(&meets) {
        return None;
    }
    let old = repeat.exit.label;
    let mut inner: FxHashSet<Id> = repeat.head.params.iter().copied().collect();
    repeat.body.visit(&mut |statement| inner.extend(statement.kind.results()));
    let place = find_arm(&mut repeat.body, old)?;
    let carried = inputs(module, place, inner);
    let label = module.label();
    let [stayed, left] = [0, 1].map(|bits| constant(module, Ty::Bool, bits));
    let results = &repeat.exit.params;
    let args = [vec![left], carried.clone(), zeros(module, results)].concat();
    let arm = replace(place, Block::empty(Jump { label, args }));
    let others = [vec![stayed], zeros(module, &carried)].concat();
    repeat.body.visit_mut(&mut |block| {
        if block.jump.label == old {
            block.jump = Jump { label, args: [&others[..], &block.jump.args].concat() };
        }
    });
    let condition = module.values.push(Value::result(Ty::Bool));
    let usual: Vec<Id> = results.iter().map(|&id| module.values.push(Value::result(module.ty(id)))).collect();
    let exit = replace(&mut repeat.exit, Join { label, params: [&[condition][..], &carried, &usual].concat() });
    Some(If { condition, arms: Box::new([arm, Block::empty(Jump { label: old, args: usual })]), exit })
}

/// An arm of straight code that loads and then jumps to `exit`.
fn find_arm(block: &mut Block, exit: Label) -> Option<&mut Block> {
    let is_wanted = |arm: &Block| {
        arm.jump.label == exit
            && arm.statements.iter().all(|statement| statement.kind.exit().is_none())
            && arm.any(&|kind| matches!(kind, Kind::Load(_)))
    };
    let branches = block.statements.iter_mut().filter(|statement| matches!(statement.kind, Kind::If(_)));
    let mut arms = branches.flat_map(|branch| branch.kind.blocks_mut());
    arms.find_map(|arm| if is_wanted(arm) { Some(arm) } else { find_arm(arm, exit) })
}

/// Which of these values a straight block uses and does not define.
fn inputs(module: &Module, block: &Block, mut candidates: FxHashSet<Id>) -> Vec<Id> {
    block.statements.iter().flat_map(|statement| statement.kind.results()).for_each(|id| _ = candidates.remove(id));
    let operands = block.statements.iter().flat_map(|statement| module.operands(&statement.kind));
    operands.chain(block.jump.args.iter().copied()).filter(|id| candidates.remove(id)).collect()
}

fn constant(module: &mut Module, ty: Ty, bits: u64) -> Id {
    module.values.push(Value { ty, def: Def::Const(bits), bounds: Bounds { min: bits, ..Bounds::up_to(bits) } })
}

fn zeros(module: &mut Module, like: &[Id]) -> Vec<Id> {
    like.iter().map(|&id| constant(module, module.ty(id), 0)).collect()
}
