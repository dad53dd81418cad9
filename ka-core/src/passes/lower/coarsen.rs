//! Runs several invocations of a small kernel as one, a statement at a time.
//!
//! All their loads are then in flight before the first store, which a memory-bound kernel needs to
//! fill the bus. Invocations that do not cooperate have no order, so any interleaving is correct.

use std::mem::swap;

use crate::ir::{BinaryOp, Block, Builtin, Def, Id, If, IndexVec, Jump, Kind, Merge, Module, Space, Statement};
use crate::passes::rebuild::Rebuilder;

/// Larger kernels have enough work of their own, and would run short of registers.
const MAX_STATEMENTS: usize = 112;

/// Asked of a module that still has its checks.
pub fn is_worthwhile(module: &Module) -> bool {
    let is_unsuitable = |kind: &Kind| match kind {
        Kind::If(If { arms, exit, .. }) => !arms.iter().all(|arm| arm.falls_to(exit.label)),
        Kind::Loop(_) | Kind::Scope(_) | Kind::Barrier(_) => true,
        _ => kind.address().is_some_and(|address| *module.space(address.memory) == Space::Private),
    };
    !module.cooperative && module.body.size() <= MAX_STATEMENTS && !module.body.any(&is_unsuitable)
}

/// Makes each workgroup run `factor` consecutive ones.
pub fn run(module: &mut Module, factor: u32) {
    let mut copy = Rebuilder::new(module);
    let mut invocations = vec![copy.values.clone(); factor as usize];
    for (id, value) in module.values.iter_enumerated() {
        if let Def::Builtin { builtin: Builtin::Group, max } = value.def {
            let group = copy.builder.builtin(Builtin::Group, max / u64::from(factor));
            let first = copy.builder.binary_with(BinaryOp::Mul, group, factor.into());
            for (step, values) in (0..).zip(&mut invocations) {
                values[id] = Some(copy.builder.binary_with(BinaryOp::Add, first, step));
            }
        }
    }
    let mut coarsener = Coarsener { copy, invocations };
    coarsener.interleave(&module.body);
    *module = coarsener.copy.builder.finish();
}

struct Coarsener<'a> {
    copy: Rebuilder<'a>,
    /// The values of each merged invocation.
    invocations: Vec<IndexVec<Id, Option<Id>>>,
}

fn loads(block: &Block) -> bool {
    block.any(&|kind| matches!(kind, Kind::Load(_) | Kind::Prefetch(_)))
}

impl<'a> Coarsener<'a> {
    /// Runs `f` with the values of each invocation in turn.
    fn each<T>(&mut self, mut f: impl FnMut(&mut Rebuilder<'a>) -> T) -> Vec<T> {
        let run = |values: &mut IndexVec<Id, Option<Id>>| {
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
            match &statement.kind {
                Kind::If(branch) if branch.arms.iter().any(loads) => self.branch(statement, branch),
                _ => self.in_turn(statement),
            }
        }
    }

    fn in_turn(&mut self, statement: &Statement) {
        self.each(|copy| copy.statement(&mut (), statement));
    }

    /// Interleaves the arm that loads where all the invocations take it, and runs them in turn elsewhere.
    fn branch(&mut self, statement: &Statement, If { condition, arms, exit }: &If) {
        let holds = loads(&arms[0]);
        let arm = &arms[usize::from(!holds)];
        let taken = self.each(|copy| {
            let condition = copy.value(*condition);
            if holds { condition } else { copy.builder.not(condition) }
        });
        let all = taken[1..].iter().fold(taken[0], |all, &one| self.copy.builder.and(all, one));
        let mut merge = Merge::new(&mut self.copy.builder);

        self.copy.builder.begin();
        self.copy.builder.assume(all, true);
        self.interleave(arm);
        let together = self.each(|copy| copy.all(&arm.jump.args));
        let then = self.copy.builder.end(Jump::to(merge.label()));

        self.copy.builder.begin();
        self.in_turn(statement);
        let apart = self.each(|copy| copy.all(&exit.params));
        let mut arms = [then, self.copy.builder.end(Jump::to(merge.label()))];

        let mut results = together.into_iter().zip(apart);
        self.each(|copy| {
            let (together, apart) = results.next().unwrap_or_default();
            let join = |(a, b)| merge.value(&mut copy.builder, &[Some(a), Some(b)]);
            let merged: Vec<Id> = together.into_iter().zip(apart).map(join).collect();
            copy.define(&exit.params, &merged);
        });
        let exit = merge.finish(&mut arms);
        self.copy.builder.push_if(all, arms, exit);
    }
}
