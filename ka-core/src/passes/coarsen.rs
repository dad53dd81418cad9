//! Runs several invocations of a small kernel as one, a statement at a time.
//!
//! All their loads are then in flight before the first store, which a memory-bound kernel needs to
//! fill the bus. Invocations that do not cooperate have no order, so any interleaving is correct.

use std::mem::swap;

use super::rebuild::Rebuilder;
use crate::ir::{BinaryOp, Block, Builtin, Def, Id, Join, Kind, Merge, Module, Statement, Ty};
use crate::target::Target;

/// Larger kernels have enough work of their own, and would run short of registers.
const MAX_STATEMENTS: usize = 160;

pub fn is_worthwhile(module: &Module, target: &Target) -> bool {
    let mut statements = 0;
    module.body.visit(&mut |_| statements += 1);
    let unsuitable = |kind: &Kind| match kind {
        Kind::If(_, arms, exit) => !arms.iter().all(|arm| arm.falls_to(exit.label)),
        Kind::Loop(..) | Kind::Scope(..) | Kind::Barrier(..) => true,
        _ => kind.address().is_some_and(|address| *module.space(address.memory) == crate::ir::Space::Private),
    };
    target.tuning.coarsening > 1 && !module.cooperative && statements <= MAX_STATEMENTS && !module.body.any(&unsuitable)
}

struct Coarsener<'a> {
    copy: Rebuilder<'a>,
    /// The values of each merged invocation.
    invocations: Vec<Vec<Option<Id>>>,
}

/// Each workgroup of the result runs `factor` consecutive ones of `module`.
pub fn run(module: &Module, factor: u32) -> Module {
    let mut copy = Rebuilder::new(module);
    let mut invocations = vec![copy.values.clone(); factor as usize];
    for (index, &(_, def)) in module.values.iter().enumerate() {
        if let Def::Builtin(Builtin::Group, max) = def {
            let group = copy.builder.value(Ty::I32, Def::Builtin(Builtin::Group, max / u64::from(factor)));
            let first = copy.builder.binary_with(BinaryOp::Mul, group, factor.into());
            for (step, values) in (0..).zip(&mut invocations) {
                values[index] = Some(copy.builder.binary_with(BinaryOp::Add, first, step));
            }
        }
    }
    let mut coarsener = Coarsener { copy, invocations };
    coarsener.interleave(&module.body);
    Module { coarsening: factor, ..coarsener.copy.builder.finish() }
}

impl<'a> Coarsener<'a> {
    fn each<T>(&mut self, mut f: impl FnMut(&mut Rebuilder<'a>) -> T) -> Vec<T> {
        let run = |values: &mut Vec<Option<Id>>| {
            swap(&mut self.copy.values, values);
            let result = f(&mut self.copy);
            swap(&mut self.copy.values, values);
            result
        };
        self.invocations.iter_mut().map(run).collect()
    }

    fn interleave(&mut self, block: &Block) {
        for statement in &block.statements {
            self.copy.builder.location = statement.location;
            let loads = |arm: &Block| arm.any(&|kind| matches!(kind, Kind::Load(..)));
            match &statement.kind {
                Kind::If(condition, arms, exit) if arms.iter().any(loads) => {
                    let holds = loads(&arms[0]);
                    self.branch(statement, *condition, holds, &arms[usize::from(!holds)], exit);
                }
                _ => self.in_turn(statement),
            }
        }
    }

    fn in_turn(&mut self, statement: &Statement) {
        self.each(|copy| copy.statement(&mut (), statement));
    }

    /// Interleaves `arm` where all the invocations take it, and runs them in turn elsewhere.
    fn branch(&mut self, statement: &Statement, condition: Id, holds: bool, arm: &Block, exit: &Join) {
        let taken = self.each(|copy| {
            let condition = copy.value(condition);
            if holds { condition } else { copy.builder.not(condition) }
        });
        let all = taken[1..].iter().fold(taken[0], |all, &one| self.copy.builder.and(all, one));
        let mut merge = Merge::new(&mut self.copy.builder);
        let jump = crate::ir::Jump { label: merge.label(), args: Vec::new() };

        self.copy.builder.begin();
        self.copy.builder.assume(all, true);
        self.interleave(arm);
        let together = self.each(|copy| copy.all(&arm.jump.args));
        let then = self.copy.builder.end(jump.clone());

        self.copy.builder.begin();
        self.in_turn(statement);
        let apart = self.each(|copy| copy.all(&exit.params));
        let mut arms = [then, self.copy.builder.end(jump)];

        let mut results = together.into_iter().zip(apart);
        self.each(|copy| {
            let (together, apart) = results.next().unwrap_or_default();
            let merged: Vec<Id> = together
                .into_iter()
                .zip(apart)
                .map(|(a, b)| merge.value(&mut copy.builder, &[Some(a), Some(b)]))
                .collect();
            copy.define(&exit.params, &merged);
        });
        let exit = merge.finish(&mut arms);
        self.copy.builder.push_if(all, arms, exit);
    }
}
