//! Turns early exits into plain `if` and `else`, which SPIR-V expresses without flags.
//!
//! `if c { return a } rest` becomes `if c { a } else { rest }`.

use std::mem::{replace, take};

use super::flatten::MAX_CHAIN;
use crate::ir::{Block, Id, If, Join, Jump, Kind, Label, Module, Scope, Statement, Ty, Value};

pub fn straighten(module: &mut Module) {
    let mut body = take(&mut module.body);
    body.visit_mut(&mut |block| {
        for statement in &mut block.statements {
            // A loop's body falls to its head, and any other block to its exit.
            let Some(target) = statement.kind.joins().next() else { continue };
            let label = target.label;
            let types: Vec<Ty> = target.params.iter().map(|&id| module.ty(id)).collect();
            for inner in statement.kind.blocks_mut() {
                // Each exit adds a level of nesting.
                if inner.jumps_to(label) <= MAX_CHAIN {
                    sink(module, inner, label, &types);
                }
            }
        }
    });
    module.body = body;
}

/// Where it can, leaves the last jump of `block` as its only one to `label`, whose parameters have these types.
fn sink(module: &mut Module, block: &mut Block, label: Label, types: &[Ty]) {
    let leaves = |statement: &Statement| statement.kind.blocks().iter().any(|inner| inner.jumps_to(label) > 0);
    let Some(position) = block.statements.iter().position(leaves) else { return };
    let Kind::If(If { arms, exit, .. }) = &block.statements[position].kind else { return };
    let staying = match arms.each_ref().map(|arm| arm.jumps_to(exit.label)) {
        [0, 0] => None,
        [1, 0] if arms[0].jump.label == exit.label => Some(0),
        [0, 1] if arms[1].jump.label == exit.label => Some(1),
        _ => return,
    };
    let mut rest = block.statements.split_off(position + 1);
    let params: Vec<Id> = types.iter().map(|&ty| module.values.push(Value::result(ty))).collect();
    let last = replace(&mut block.jump, Jump { label, args: params.clone() });
    let Statement { kind: Kind::If(If { arms, exit, .. }), location } = &mut block.statements[position] else { return };
    let inner = module.label();
    let old_exit = replace(exit, Join { label: inner, params });
    if let Some(arm) = staying.map(|index| &mut arms[index]) {
        // An empty scope hands the arm's values to the names that the rest knows them by.
        let handover = Scope { body: Box::new(Block::empty(replace(&mut arm.jump, last))), exit: old_exit };
        arm.statements.push(Statement { kind: Kind::Scope(handover), location: *location });
        arm.statements.append(&mut rest);
    }
    for arm in arms.iter_mut() {
        sink(module, arm, label, types);
        arm.visit_mut(&mut |block| {
            if block.jump.label == label {
                block.jump.label = inner;
            }
        });
    }
}
