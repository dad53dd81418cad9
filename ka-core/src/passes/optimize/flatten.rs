//! Turns a long chain of nested branches, such as a large `match`, into branches that follow each other.
//!
//! `if a { x } else { if b { y } else { z } }` becomes `'end: { if a { x; break 'end } if b { y; break 'end } z }`.
//! Drivers limit nesting, and each level of it costs every pass time.

use std::mem::take;

use crate::ir::{Block, Id, If, Join, Jump, Kind, Label, Module, Scope, Statement};

/// A shorter chain stays nested, which is the faster code.
pub const MAX_CHAIN: usize = 32;

pub fn run(module: &mut Module) {
    let mut body = take(&mut module.body);
    visit(module, &mut body);
    module.body = body;
}

fn visit(module: &mut Module, block: &mut Block) {
    for Statement { kind, location } in &mut block.statements {
        if let Kind::If(branch) = kind
            && branch.arms.iter().any(|arm| chain_length(arm, MAX_CHAIN) == MAX_CHAIN)
        {
            let exit = branch.exit.clone();
            let first = If { condition: branch.condition, arms: take(&mut branch.arms), exit: exit.clone() };
            let first = Statement { kind: Kind::If(first), location: *location };
            *kind = Kind::Scope(Scope { body: Box::new(unchain(module, first, exit.label)), exit });
        }
        kind.blocks_mut().iter_mut().for_each(|inner| visit(module, inner));
    }
}

/// How many branches end a block, each inside the one before. It counts no further than `limit`.
fn chain_length(block: &Block, limit: usize) -> usize {
    match block.statements.last().map(|statement| &statement.kind) {
        Some(Kind::If(branch)) if limit > 0 => {
            1 + branch.arms.iter().map(|arm| chain_length(arm, limit - 1)).max().unwrap_or(0)
        }
        _ => 0,
    }
}

/// Takes the longer arm out of a branch, and then out of the branch that ends that arm, and so on.
fn unchain(module: &mut Module, first: Statement, end: Label) -> Block {
    let mut flat = Block { statements: vec![first], jump: Jump::default() };
    while let Some(Statement { kind: Kind::If(branch), .. }) = flat.statements.last_mut() {
        let [then, otherwise] = branch.arms.each_ref().map(|arm| chain_length(arm, MAX_CHAIN));
        let stays = Join::at(module.label());
        let mut rest =
            std::mem::replace(&mut branch.arms[usize::from(otherwise >= then)], Block::empty(Jump::to(stays.label)));
        branch.exit = stays;
        // All invocations take a jump past `end` together, which copies of it in the arms would hide.
        let goes_on = chain_length(&rest, 1) == 1 && rest.jump.label == end;
        if goes_on && let Some(Statement { kind: Kind::If(next), .. }) = rest.statements.last_mut() {
            forward(next, &rest.jump);
        }
        flat.statements.append(&mut rest.statements);
        flat.jump = rest.jump;
        if !goes_on {
            break;
        }
    }
    flat
}

/// Makes the jumps to a branch's exit go straight to where the jump after that branch goes.
fn forward(branch: &mut If, after: &Jump) {
    let If { arms, exit, .. } = branch;
    let positions: Vec<Option<usize>> =
        after.args.iter().map(|arg| exit.params.iter().position(|id| id == arg)).collect();
    let redirect = &mut |block: &mut Block| {
        if block.jump.label == exit.label {
            let given = &block.jump.args;
            let arg = |(&own, position): (&Id, &Option<usize>)| position.map_or(own, |position| given[position]);
            block.jump = Jump { label: after.label, args: after.args.iter().zip(&positions).map(arg).collect() };
        }
    };
    arms.iter_mut().for_each(|arm| arm.visit_mut(redirect));
}
