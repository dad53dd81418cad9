//! Tests the checks of a run of straight code before it starts, and where they all hold runs a copy without them.
//!
//! That copy has no clamps and no guards. The original is left for the invocation that is about to fault.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinaryOp, Block, Def, Id, If, IndexVec, Join, Jump, Kind, Module, Space, Statement, Ty, Value};
use crate::passes::rebuild::Rebuilder;

/// Fewer checks cost less than the second copy does.
const MIN_CHECKS: usize = 4;

pub fn run(module: &mut Module) {
    let mut uses = module.per_value(0);
    module.body.visit(&mut |statement| module.operands(&statement.kind).into_iter().for_each(|id| uses[id] += 1));
    module.body.visit_jumps(&mut |jump| jump.args.iter().for_each(|&id| uses[id] += 1));
    let labels = module.labels;
    let mut body = take(&mut module.body);
    body.visit_mut(&mut |block| {
        let mut statements = take(&mut block.statements).into_iter().peekable();
        while statements.peek().is_some() {
            let run: Vec<Statement> =
                std::iter::from_fn(|| statements.next_if(|next| is_straight(&next.kind))).collect();
            block.statements.extend(split(module, &run, &uses).map_or(run, |parts| parts.branch(module)));
            block.statements.extend(statements.next());
        }
    });
    module.body = body;
    if module.labels > labels {
        // Both copies of a run define the same values, and rebuilding gives each its own.
        *module = Rebuilder::new(module).finish(&mut ());
    }
}

fn is_straight(kind: &Kind) -> bool {
    matches!(kind, Kind::Let(_) | Kind::Load(_) | Kind::Store(_) | Kind::Check(_))
}

/// A run, as what can be computed before any of its loads and what cannot.
#[derive(Default)]
struct Parts {
    early: Vec<Statement>,
    /// The conditions of the checks that are known by then.
    conditions: Vec<Id>,
    unchecked: Vec<Statement>,
    checked: Vec<Statement>,
}

/// Takes a run apart, if that pays. No value may come out of the branch, nor go to private memory, or one
/// that the workgroup agrees on would no longer be known as such.
fn split(module: &Module, run: &[Statement], uses: &IndexVec<Id, usize>) -> Option<Parts> {
    if run.iter().filter(|statement| matches!(statement.kind, Kind::Check(_))).count() < MIN_CHECKS {
        return None;
    }
    let mut parts = Parts::default();
    let mut late = FxHashSet::default();
    let mut own_uses: FxHashMap<Id, usize> = FxHashMap::default();
    for statement in run {
        let operands = module.operands(&statement.kind);
        operands.iter().for_each(|&id| *own_uses.entry(id).or_default() += 1);
        match &statement.kind {
            Kind::Store(store) if *module.space(store.address.memory) == Space::Private => return None,
            Kind::Let(_) if !operands.iter().any(|id| late.contains(id)) => parts.early.push(statement.clone()),
            Kind::Check(check) if !late.contains(&check.condition) => {
                parts.conditions.push(check.condition);
                parts.checked.push(statement.clone());
            }
            kind => {
                late.extend(kind.results());
                parts.unchecked.push(statement.clone());
                parts.checked.push(statement.clone());
            }
        }
    }
    let is_closed = late.iter().all(|id| own_uses.get(id).copied().unwrap_or(0) == uses[*id]);
    (is_closed && parts.conditions.len() >= MIN_CHECKS).then_some(parts)
}

impl Parts {
    fn branch(self, module: &mut Module) -> Vec<Statement> {
        let location = self.checked[0].location;
        let mut statements = self.early;
        let condition = self.conditions[1..].iter().fold(self.conditions[0], |left, &right| {
            let def = Def::Binary { op: BinaryOp::And, left, right };
            let both = module.values.push(Value { def, ..Value::result(Ty::Bool) });
            statements.push(Statement { kind: Kind::Let(both), location });
            both
        });
        let label = module.label();
        let arms =
            Box::new([self.unchecked, self.checked].map(|statements| Block { statements, jump: Jump::to(label) }));
        statements.push(Statement { kind: Kind::If(If { condition, arms, exit: Join::at(label) }), location });
        statements
    }
}
