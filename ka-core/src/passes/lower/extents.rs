//! Divides by the extents of a launch with the multipliers and shifts that the host computed.

use crate::ir::{BinaryOp, Builder, Def, Id, Jump, Kind, Module, Statement, Ty, UnaryOp};
use crate::passes::rebuild::{Rebuilder, Rewrite};
use crate::signature::Extent;

pub fn run(module: &mut Module) {
    if !module.extents.is_empty() {
        *module = Rebuilder::new(module).finish(&mut Extents);
    }
}

struct Extents;

impl Rewrite for Extents {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        if let Kind::Let(id) = statement.kind
            && let Def::Binary { op: op @ (BinaryOp::UDiv | BinaryOp::URem), left, right } = copy.old.def(id)
            && let Some(extent) = as_extent(copy.old, right)
        {
            let [dividend, divisor] = [left, right].map(|id| copy.value(id));
            let builder = &mut copy.builder;
            let mut result = quotient(builder, dividend, extent);
            if op == BinaryOp::URem {
                let product = builder.binary(BinaryOp::Mul, result, divisor);
                result = builder.binary(BinaryOp::Sub, dividend, product);
            }
            copy.define(&[id], &[result]);
            return None;
        }
        copy.statement(self, statement)
    }
}

fn as_extent(module: &Module, id: Id) -> Option<Extent> {
    match module.def(id) {
        Def::Param { index, .. } => module.extents.contains(&index).then_some(index),
        Def::Unary { op: UnaryOp::Resize, operand } if module.ty(id) == Ty::I64 => as_extent(module, operand),
        _ => None,
    }
}

/// The steps are those that [`crate::divisor::Divisor`] describes.
fn quotient(builder: &mut Builder, dividend: Id, extent: Extent) -> Id {
    let ty = builder.ty(dividend);
    let multiplier = builder.param(ty, extent + 1 + u32::from(ty == Ty::I64), u64::MAX);
    let shifts = builder.param(Ty::I32, extent + 3, u64::from(2 * ty.bits() - 1));
    let first_shift = builder.binary_with(BinaryOp::And, shifts, 1);
    let second_shift = builder.shift(BinaryOp::UShr, shifts, 1);
    let high = builder.binary(BinaryOp::MulHigh, multiplier, dividend);
    let rest = builder.binary(BinaryOp::Sub, dividend, high);
    let rest = builder.binary(BinaryOp::UShr, rest, first_shift);
    let sum = builder.binary(BinaryOp::Add, high, rest);
    builder.binary(BinaryOp::UShr, sum, second_shift)
}
