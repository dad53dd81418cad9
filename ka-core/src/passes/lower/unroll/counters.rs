//! Finds the values of a loop that no pass changes, and the counters, to which each pass adds the same.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinaryOp, Block, Builder, Def, Id, If, Kind, Loop, Module, Statement, Ty, UnaryOp};
use crate::passes::rebuild::Rebuilder;

/// A part of the code that each pass runs unless it leaves the loop.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Statement(&'a Statement),
    /// The pass goes on only if the condition is as stated.
    Test {
        condition: Id,
        holds: bool,
        leaving: &'a Block,
    },
    /// A result of a test, which is this value of the arm that stays.
    Alias {
        result: Id,
        value: Id,
    },
}

pub struct Counters<'a> {
    /// In program order.
    pub spine: Vec<Part<'a>>,
    /// The values that the loop defines, apart from those that have been computed ahead of it.
    varying: FxHashSet<Id>,
    /// For each counter, the new value that a pass adds to it, with wrapping.
    steps: FxHashMap<Id, Id>,
}

impl<'a> Counters<'a> {
    /// Computes the loop's invariants and steps where `copy` is, which must be just before it. Only the last jump
    /// of its body may go to its head.
    pub fn new(copy: &mut Rebuilder<'_>, repeat: &'a Loop) -> Self {
        let mut varying: FxHashSet<Id> = repeat.head.params.iter().copied().collect();
        repeat.body.visit(&mut |statement| varying.extend(statement.kind.results()));
        let mut counters = Self { spine: Vec::new(), varying, steps: FxHashMap::default() };
        counters.follow(&repeat.body);
        counters.hoist_invariants(copy);
        for (&param, &next) in repeat.head.params.iter().zip(&repeat.body.jump.args) {
            if let Some(step) = counters.distance(copy, next, param) {
                counters.steps.insert(param, step);
            }
        }
        for part in counters.spine.clone() {
            let found = match part {
                Part::Statement(&Statement { kind: Kind::Let(id), .. }) => Some(id).zip(counters.derive(copy, id)),
                Part::Alias { result, value } => Some(result).zip(counters.step(value)),
                _ => None,
            };
            counters.steps.extend(found);
        }
        counters
    }

    pub fn is_invariant(&self, id: Id) -> bool {
        !self.varying.contains(&id)
    }

    /// What a pass adds to a counter.
    pub fn step(&self, id: Id) -> Option<Id> {
        self.steps.get(&id).copied()
    }

    /// Computes every counter from the loop's variables.
    pub fn compute(&self, copy: &mut Rebuilder<'_>) {
        self.spine.iter().for_each(|&part| copy_if(copy, part, |id| self.steps.contains_key(&id)));
    }

    fn follow(&mut self, block: &'a Block) {
        for statement in &block.statements {
            let Some((branch, holds)) = as_test(&statement.kind) else {
                self.spine.push(Part::Statement(statement));
                continue;
            };
            let [staying, leaving] = [!holds, holds].map(|arm| &branch.arms[usize::from(arm)]);
            self.spine.push(Part::Test { condition: branch.condition, holds, leaving });
            self.follow(staying);
            let results = branch.exit.params.iter().zip(&staying.jump.args);
            self.spine.extend(results.map(|(&result, &value)| Part::Alias { result, value }));
        }
    }

    fn hoist_invariants(&mut self, copy: &mut Rebuilder<'_>) {
        let module = copy.old;
        for &part in &self.spine {
            let (id, is_invariant) = match part {
                Part::Statement(&Statement { kind: Kind::Let(id), .. }) => {
                    (id, can_run_early(module, id) && module.def(id).operands().all(|id| self.is_invariant(id)))
                }
                Part::Alias { result, value } => (result, self.is_invariant(value)),
                _ => continue,
            };
            if is_invariant {
                self.varying.remove(&id);
                copy_if(copy, part, |_| true);
            }
        }
    }

    /// `id - param`, if only invariants have been added and subtracted on the way.
    fn distance(&self, copy: &mut Rebuilder<'_>, id: Id, param: Id) -> Option<Id> {
        use BinaryOp::{Add, Offset, Sub};
        let ty = copy.old.ty(id);
        if id == param {
            return matches!(ty, Ty::I32 | Ty::I64).then(|| copy.builder.constant(ty, 0));
        }
        let (op, start, amount) = match copy.old.def(id) {
            Def::Binary { op: Add | Offset, left, right } if self.is_invariant(left) => (Add, right, left),
            Def::Binary { op: Add | Offset, left, right } if self.is_invariant(right) => (Add, left, right),
            Def::Binary { op: Sub, left, right } if self.is_invariant(right) => (Sub, left, right),
            _ => return self.distance(copy, self.aliased(id)?, param),
        };
        let before = self.distance(copy, start, param)?;
        let amount = copy.value(amount);
        Some(copy.builder.binary(op, before, amount))
    }

    fn aliased(&self, id: Id) -> Option<Id> {
        self.spine.iter().find_map(|part| match *part {
            Part::Alias { result, value } if result == id => Some(value),
            _ => None,
        })
    }

    /// The step of a value that is linear in the counters.
    fn derive(&self, copy: &mut Rebuilder<'_>, id: Id) -> Option<Id> {
        use BinaryOp::{Add, Mul, Offset, Shl, Sub};
        let ty = copy.old.ty(id);
        if self.is_invariant(id) || !matches!(ty, Ty::I32 | Ty::I64) {
            return None;
        }
        let step_or_zero = |builder: &mut Builder, id| {
            self.step(id).or_else(|| self.is_invariant(id).then(|| builder.constant(ty, 0)))
        };
        let (op, a, b) = match copy.old.def(id) {
            Def::Unary { op: UnaryOp::Resize, operand } if ty == Ty::I32 => {
                return Some(copy.builder.resize(self.step(operand)?, ty));
            }
            Def::Binary { op: op @ (Add | Offset | Sub), left, right } => {
                let [a, b] = [left, right].map(|id| step_or_zero(&mut copy.builder, id));
                (if op == Sub { Sub } else { Add }, a?, b?)
            }
            Def::Binary { op: op @ (Mul | Shl), left, right } if self.is_invariant(right) => {
                (op, self.step(left)?, copy.value(right))
            }
            Def::Binary { op: Mul, left, right } if self.is_invariant(left) => {
                (Mul, self.step(right)?, copy.value(left))
            }
            _ => return None,
        };
        Some(copy.builder.binary(op, a, b))
    }
}

/// A branch of which one arm always leaves, and the condition of the other, which always gets to its end.
fn as_test(kind: &Kind) -> Option<(&If, bool)> {
    let Kind::If(branch @ If { arms, exit, .. }) = kind else { return None };
    let staying = (0..2).find(|&arm| arms[arm].falls_to(exit.label) && arms[1 - arm].jumps_to(exit.label) == 0)?;
    Some((branch, staying == 0))
}

/// Whether a value is defined even where the branches around it are not taken.
fn can_run_early(module: &Module, id: Id) -> bool {
    use BinaryOp::{SDiv, UDiv, URem};
    match module.def(id) {
        Def::Binary { op: UDiv | URem, right, .. } => matches!(module.def(right), Def::Const(1..)),
        Def::Binary { op, right, .. } if op.shifts() => matches!(module.def(right), Def::Const(_)),
        Def::Binary { op: SDiv, .. } | Def::Unary { op: UnaryOp::FloatToSigned | UnaryOp::FloatToUnsigned, .. } => {
            false
        }
        _ => true,
    }
}

/// Copies a part that defines a wanted value.
fn copy_if(copy: &mut Rebuilder<'_>, part: Part<'_>, is_wanted: impl Fn(Id) -> bool) {
    match part {
        Part::Statement(statement @ &Statement { kind: Kind::Let(id), .. }) if is_wanted(id) => {
            copy.statement(&mut (), statement);
        }
        Part::Alias { result, value } if is_wanted(result) => {
            let value = copy.value(value);
            copy.define(&[result], &[value]);
        }
        _ => {}
    }
}
