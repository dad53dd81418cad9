//! Computes in 32 bits the 64-bit integers that are known to fit. A GPU takes two to twenty times as long for 64.

use crate::ir::{BinaryOp, Builder, Def, Id, IndexVec, Jump, Kind, Loop, Module, Statement, Ty};
use crate::passes::rebuild::{Rebuilder, Rewrite};

pub fn run(module: &mut Module, is_small: IndexVec<Id, bool>) {
    let mut copy = Rebuilder::new(module);
    for (id, _) in is_small.iter_enumerated().filter(|(_, is_small)| **is_small) {
        if let Def::Param { index, max } = module.def(id) {
            let low = copy.builder.param(Ty::I32, index, max);
            copy.values[id] = Some(copy.builder.resize(low, Ty::I64));
        }
    }
    *module = copy.finish(&mut Narrow { is_small });
}

struct Narrow {
    is_small: IndexVec<Id, bool>,
}

impl Narrow {
    /// Shows that the high halves of these results are zero.
    fn truncate(&self, copy: &mut Rebuilder<'_>, results: &[Id]) {
        for &id in results.iter().filter(|&&id| self.is_small[id]) {
            let wide = copy.value(id);
            let low = copy.builder.resize(wide, Ty::I32);
            copy.values[id] = Some(copy.builder.resize(low, Ty::I64));
        }
    }
}

fn fits(builder: &Builder, id: Id) -> bool {
    builder.bounds(id).max <= u32::MAX.into()
}

/// The result of an operation on `I64`s, from their low halves. `is_small` says that it fits.
fn in_32_bits(builder: &mut Builder, def: Def, is_small: bool) -> Option<Id> {
    use BinaryOp::*;
    let low = |builder: &mut Builder, id| builder.resize(id, Ty::I32);
    match def {
        Def::Select { condition, then, otherwise } if is_small => {
            let [then, otherwise] = [then, otherwise].map(|id| low(builder, id));
            Some(builder.select(condition, then, otherwise))
        }
        Def::Binary { op, left, right } if builder.ty(left) == Ty::I64 => {
            let both_fit = fits(builder, left) && fits(builder, right);
            let op = match op {
                Add | Offset if is_small && both_fit => Offset,
                Add | Offset if is_small => Add,
                Sub | Mul | And | Or | Xor if is_small => op,
                Shl if is_small && builder.bounds(right).max < 32 => op,
                UShr if is_small && both_fit && builder.bounds(right).max < 32 => op,
                SLt if both_fit => ULt,
                SDiv if both_fit => UDiv,
                UDiv | URem | UMin | UMax | Eq | ULt if both_fit => op,
                _ => return None,
            };
            let [left, right] = [left, right].map(|id| low(builder, id));
            Some(builder.binary(op, left, right))
        }
        _ => None,
    }
}

impl Rewrite for Narrow {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        if let Kind::Let(id) = statement.kind {
            let def = copy.old.def(id).map(|operand| copy.value(operand));
            if let Some(narrow) = in_32_bits(&mut copy.builder, def, self.is_small[id]) {
                let is_wide = copy.old.ty(id) == Ty::I64;
                copy.values[id] = Some(if is_wide { copy.builder.resize(narrow, Ty::I64) } else { narrow });
                return None;
            }
        }
        let jump = copy.statement(self, statement);
        if jump.is_none() {
            self.truncate(copy, statement.kind.results());
        }
        jump
    }

    fn loop_head(&mut self, copy: &mut Rebuilder<'_>, repeat: &Loop) {
        self.truncate(copy, &repeat.head.params);
    }
}
