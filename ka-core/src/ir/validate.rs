//! Checks a module's invariants, so that a compiler bug is an error and never reaches a driver.

use super::{Block, Def, Id, Join, Jump, Kind, Module, Ty, UnaryOp};
use crate::{Result, error};

/// Checks that values are visible where they are used, and that types and jumps agree.
pub fn validate(module: &Module) -> Result<()> {
    let visible = module.values.iter().map(|(_, def)| def.is_global()).collect();
    let end = Join { label: module.body.jump.label, params: Vec::new() };
    let mut validator = Validator { module, visible, joins: vec![&end] };
    validator.block(&module.body).map_err(|what| error!(Internal, "compiler bug in kernel `{}`: {what}", module.name))
}

struct Validator<'a> {
    module: &'a Module,
    visible: Vec<bool>,
    joins: Vec<&'a Join>,
}

impl<'a> Validator<'a> {
    fn block(&mut self, block: &'a Block) -> Result<(), String> {
        for statement in &block.statements {
            let kind = &statement.kind;
            if !self.all_visible(&kind.operands(self.module)) {
                return Err(format!("a value is out of scope at {}", statement.location));
            }
            if !self.well_typed(kind) {
                return Err(format!("types disagree at {}", statement.location));
            }
            let depth = self.joins.len();
            self.joins.extend(kind.exit());
            let carried = if let Kind::Loop(head, ..) = kind {
                self.joins.push(head);
                &head.params[..]
            } else {
                &[]
            };
            self.show(carried, true);
            kind.blocks().iter().try_for_each(|inner| self.block(inner))?;
            self.show(carried, false);
            self.joins.truncate(depth);
            self.show(kind.results(), true);
        }
        self.jump(&block.jump)?;
        block.statements.iter().for_each(|statement| self.show(statement.kind.results(), false));
        Ok(())
    }

    fn jump(&self, jump: &Jump) -> Result<(), String> {
        let join = self.joins.iter().find(|join| join.label == jump.label).ok_or("a jump has no enclosing target")?;
        let fits = self.all_visible(&jump.args) && self.same_types(&jump.args, &join.params);
        fits.then_some(()).ok_or_else(|| "a jump's arguments do not fit its target".into())
    }

    fn show(&mut self, ids: &[Id], visible: bool) {
        ids.iter().for_each(|id| self.visible[id.0 as usize] = visible);
    }

    fn all_visible(&self, ids: &[Id]) -> bool {
        ids.iter().all(|id| self.visible[id.0 as usize])
    }

    fn same_types(&self, a: &[Id], b: &[Id]) -> bool {
        a.iter().map(|&id| self.module.ty(id)).eq(b.iter().map(|&id| self.module.ty(id)))
    }

    fn well_typed(&self, kind: &Kind) -> bool {
        let ty = |id| self.module.ty(id);
        let mut terms = kind.address().into_iter().flat_map(|address| &address.terms);
        terms.all(|term| matches!(ty(term.index), Ty::I32 | Ty::I64) && ty(term.index) == ty(term.len))
            && match kind {
                Kind::Let(id) => self.well_defined(ty(*id), self.module.def(*id)),
                Kind::Load(ids, _, bytes) | Kind::Store(ids, _, bytes) => {
                    ids.iter().all(|&id| ty(id).bits() == (*bytes).max(4) * 8)
                }
                Kind::Atomic(result, _, args, ..) => args.iter().all(|&id| ty(id) == ty(*result)),
                Kind::Subgroup(results, ..) => results.iter().all(|&id| ty(id) == Ty::I32),
                Kind::Check(condition, _, words) => {
                    ty(*condition) == Ty::Bool && words.iter().all(|&id| ty(id) == Ty::I32)
                }
                Kind::If(condition, ..) => ty(*condition) == Ty::Bool,
                Kind::Loop(head, first, ..) => self.same_types(first, &head.params),
                Kind::Barrier(..) | Kind::Scope(..) => true,
            }
    }

    fn well_defined(&self, result: Ty, def: Def) -> bool {
        use UnaryOp::*;
        let ty = |id| self.module.ty(id);
        match def {
            Def::Unary(Not, a) => ty(a) == result && !result.is_float(),
            Def::Unary(CountOnes | LeadingZeros | ReverseBits, a) => (ty(a), result) == (Ty::I32, Ty::I32),
            Def::Unary(Negate | Abs | Floor | Sqrt, a) => ty(a) == result && result.is_float(),
            Def::Unary(Bitcast, a) => ty(a).bits() == result.bits(),
            Def::Unary(op, a) => {
                ty(a) != Ty::Bool
                    && ty(a).is_float() == matches!(op, FloatToUnsigned | FloatToSigned | FloatToFloat)
                    && result.is_float() == matches!(op, UnsignedToFloat | SignedToFloat | FloatToFloat)
            }
            Def::Binary(op, a, b) => {
                ty(b) == if op.shifts() { Ty::I32 } else { ty(a) }
                    && result == if op.compares() { Ty::Bool } else { ty(a) }
                    && op.takes_floats() == ty(a).is_float()
            }
            Def::Select(condition, a, b) => ty(condition) == Ty::Bool && ty(a) == result && ty(b) == result,
            Def::Fma(a, b, c) => result.is_float() && [a, b, c].iter().all(|&id| ty(id) == result),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinaryOp, Builder};

    #[test]
    fn refuses_escaped_values_and_mixed_types() {
        let build = |escape: bool, ty: Ty| {
            let mut builder = Builder::new(Module::default());
            let (a, b) = (builder.value(Ty::I32, Def::Param(0, 9)), builder.value(ty, Def::Param(1, 9)));
            builder.begin();
            let sum = builder.binary(BinaryOp::Add, a, b);
            let block = builder.end(Jump::default());
            if !escape {
                builder.splice(block.statements);
            }
            builder.binary(BinaryOp::Mul, sum, a);
            validate(&builder.finish()).map_err(|error| error.to_string())
        };
        assert_eq!(build(false, Ty::I32), Ok(()));
        assert!(build(true, Ty::I32).unwrap_err().contains("out of scope"));
        assert!(build(false, Ty::I64).unwrap_err().contains("types disagree"));
    }
}
