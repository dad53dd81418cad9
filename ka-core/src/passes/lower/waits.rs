//! Puts the arm of a branch that waits for another invocation last.
//!
//! The interpreter runs one arm for all the lanes that take it, and then the other. The lane that
//! could end the wait, by its write or by its fault, would otherwise never get its turn.

use crate::ir::{Block, Def, Kind, Module, Statement, Ty, UnaryOp, Value};

pub fn run(module: &mut Module) {
    if !may_wait(&module.body) {
        return;
    }
    let mut body = std::mem::take(&mut module.body);
    body.visit_mut(&mut |block| {
        for mut statement in std::mem::take(&mut block.statements) {
            if let Kind::If(branch) = &mut statement.kind
                && may_wait(&branch.arms[0])
                && !may_wait(&branch.arms[1])
            {
                let def = Def::Unary { op: UnaryOp::Not, operand: branch.condition };
                branch.condition = module.values.push(Value { def, ..Value::result(Ty::Bool) });
                branch.arms.reverse();
                block.statements.push(Statement { kind: Kind::Let(branch.condition), location: statement.location });
            }
            block.statements.push(statement);
        }
    });
    module.body = body;
}

fn may_wait(arm: &Block) -> bool {
    let is_poll = |kind: &Kind| matches!(kind, Kind::Atomic(_)) && !kind.writes();
    arm.any(&|kind| matches!(kind, Kind::Loop(_)) && kind.any(&is_poll))
}
