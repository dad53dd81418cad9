//! Removes the statements that only told the checks what a subgroup must agree on.

use crate::ir::{Jump, Kind, Matrix, MatrixOp, Module, Statement};
use crate::passes::rebuild::{Rebuilder, Rewrite};

pub fn is_agreement(kind: &Kind) -> bool {
    matches!(kind, Kind::Matrix(Matrix { op: MatrixOp::Agree, .. }))
}

pub fn remove(module: &mut Module) {
    *module = Rebuilder::new(module).finish(&mut Agreements);
}

struct Agreements;

impl Rewrite for Agreements {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        if !is_agreement(&statement.kind) {
            return copy.statement(self, statement);
        }
        let zero = copy.builder.word(0);
        copy.define(statement.kind.results(), &[zero]);
        None
    }
}
