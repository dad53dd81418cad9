//! One test that answers for the comparisons of counters in several passes of a loop.

use super::counters::Counters;
use crate::ir::{BinaryOp, Builder, Def, Id, Term, UnaryOp};
use crate::passes::rebuild::Rebuilder;

/// How many logical operations deep a condition is taken apart.
const MAX_DEPTH: u32 = 8;

/// A counter that must stay short of a limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bounded {
    /// Of the old module.
    pub counter: Id,
    pub is_signed: bool,
    pub falls: bool,
}

/// What must hold at the start of a pass for some conditions to be settled in it and in the next few.
#[derive(Clone)]
pub struct Guard {
    passes: u64,
    /// A new boolean, which no pass changes.
    fixed: Id,
    /// Each with its limit, a new value. Both sides are [flipped](Bounded::flip).
    limits: Vec<(Bounded, Id)>,
}

impl Bounded {
    /// Maps numbers so that the counter is unsigned and rises, or maps them back.
    fn flip(self, builder: &mut Builder, id: Id) -> Id {
        let all = builder.ty(id).mask();
        let sign = if self.is_signed { all / 2 + 1 } else { 0 };
        builder.binary_with(BinaryOp::Xor, id, if self.falls { all ^ sign } else { sign })
    }
}

impl Guard {
    pub fn new(builder: &mut Builder, passes: usize) -> Self {
        Self { passes: passes as u64, fixed: builder.boolean(true), limits: Vec::new() }
    }

    /// The counters that do not wrap, as unsigned numbers, in the passes that the guard admits.
    pub fn rising(&self) -> impl Iterator<Item = Id> {
        let rises = |bounded: &Bounded| !bounded.is_signed && !bounded.falls;
        self.limits.iter().map(|limit| limit.0).filter(rises).map(|bounded| bounded.counter)
    }

    /// Makes the guard imply that an old condition is as stated, if it can. `copy` must be just before the loop.
    pub fn settle(&mut self, copy: &mut Rebuilder<'_>, counters: &Counters<'_>, condition: Id, holds: bool) -> bool {
        let mut stricter = self.clone();
        let is_settled = stricter.require(copy, counters, condition, holds, MAX_DEPTH).is_some();
        if is_settled {
            *self = stricter;
        }
        is_settled
    }

    /// Makes the guard imply that an old index needs no clamp, if it bounds that index anyway.
    pub fn contain(&mut self, copy: &mut Rebuilder<'_>, counters: &Counters<'_>, term: Term) -> bool {
        let bounded = Bounded { counter: term.index, is_signed: false, falls: false };
        let is_suitable = counters.is_invariant(term.len) && self.limits.iter().any(|limit| limit.0 == bounded);
        let Some(step) = counters.step(term.index).filter(|_| is_suitable) else { return false };
        let len = copy.value(term.len);
        self.bound(&mut copy.builder, bounded, step, len).is_some()
    }

    fn require(
        &mut self,
        copy: &mut Rebuilder<'_>,
        counters: &Counters<'_>,
        condition: Id,
        holds: bool,
        depth: u32,
    ) -> Option<()> {
        use BinaryOp::{And, Eq, Or, SLt, ULt};
        let depth = depth.checked_sub(1)?;
        if counters.is_invariant(condition) {
            let condition = copy.value(condition);
            let wanted = if holds { condition } else { copy.builder.not(condition) };
            self.fixed = copy.builder.and(self.fixed, wanted);
            return (copy.builder.known(self.fixed) != Some(0)).then_some(());
        }
        let (low, high, is_signed) = match (copy.old.def(condition), holds) {
            (Def::Unary { op: UnaryOp::Not, operand }, _) => {
                return self.require(copy, counters, operand, !holds, depth);
            }
            (Def::Binary { op: And, left, right }, true) | (Def::Binary { op: Or, left, right }, false) => {
                return [left, right].into_iter().try_for_each(|part| self.require(copy, counters, part, holds, depth));
            }
            // To ask for `<` in place of `<=` only leaves the last passes to the original loop.
            (Def::Binary { op: op @ (ULt | SLt), left, right }, true) => (left, right, op == SLt),
            (Def::Binary { op: op @ (ULt | SLt), left, right }, false) => (right, left, op == SLt),
            (Def::Binary { op: Eq, left, right }, false) if copy.old.def(right) == Def::Const(0) => {
                (right, left, false)
            }
            _ => return None,
        };
        let falls = counters.is_invariant(low);
        let (counter, limit) = if falls { (high, low) } else { (low, high) };
        let step = counters.step(counter).filter(|_| counters.is_invariant(limit))?;
        let limit = copy.value(limit);
        self.bound(&mut copy.builder, Bounded { counter, is_signed, falls }, step, limit)
    }

    fn bound(&mut self, builder: &mut Builder, bounded: Bounded, step: Id, limit: Id) -> Option<()> {
        let ty = builder.ty(step);
        let zero = builder.constant(ty, 0);
        let stride = if bounded.falls { builder.binary(BinaryOp::Sub, zero, step) } else { step };
        // A longer stride is a short one in the other direction. One that is not known yet most likely rises.
        let is_short = builder.binary_with(BinaryOp::ULt, stride, ty.mask() / 2 / self.passes);
        if builder.known(is_short).map_or(bounded.falls, |holds| holds == 0) {
            return None;
        }
        self.fixed = builder.and(self.fixed, is_short);
        let reach = builder.binary_with(BinaryOp::Mul, stride, self.passes - 1);
        let limit = bounded.flip(builder, limit);
        let limit = builder.binary(BinaryOp::UMax, limit, reach);
        let limit = builder.binary(BinaryOp::Sub, limit, reach);
        match self.limits.iter_mut().find(|earlier| earlier.0 == bounded) {
            Some((_, earlier)) => *earlier = builder.binary(BinaryOp::UMin, *earlier, limit),
            None => self.limits.push((bounded, limit)),
        }
        Some(())
    }

    /// Ends the part before the loop. Returns what each counter is compared with, unless there is no counter.
    pub fn limits(&self, builder: &mut Builder) -> Option<Vec<(Bounded, Id)>> {
        let mut limits = self.limits.clone();
        // Nothing is below a limit of zero, which saves a test in each pass.
        let (_, first) = limits.first_mut()?;
        let zero = builder.constant(builder.ty(*first), 0);
        *first = builder.select(self.fixed, *first, zero);
        Some(limits.into_iter().map(|(bounded, limit)| (bounded, bounded.flip(builder, limit))).collect())
    }
}

/// Whether the counters, which must have been computed, are short of their limits.
pub fn admits(copy: &mut Rebuilder<'_>, limits: &[(Bounded, Id)]) -> Id {
    let always = copy.builder.boolean(true);
    limits.iter().fold(always, |all, &(Bounded { counter, is_signed, falls }, limit)| {
        let counter = copy.value(counter);
        let (low, high) = if falls { (limit, counter) } else { (counter, limit) };
        let is_short = copy.builder.binary(if is_signed { BinaryOp::SLt } else { BinaryOp::ULt }, low, high);
        copy.builder.and(all, is_short)
    })
}
