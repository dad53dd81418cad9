//! Follows every path through a module, and gives a verdict on each claim that it passes.

use super::claims::{Claim, Verdict};
use super::interval::Interval;
use super::loops::{Induction, widen};
use super::ranges::{Choice, Learnt, Mark, Ranges, Reached, Unreachable};
use super::slice::Slice;
use crate::ir::{Block, Def, Id, If, Join, Jump, Kind, Label, Loop, Ty};

/// After this many guesses at what a loop's variables can be, they can be anything.
const MAX_GUESSES: usize = 6;

/// A destination of the jumps from here.
struct Open {
    label: Label,
    /// Where its construct starts.
    start: Mark,
    /// What covers the arguments of the jumps so far, if there were any.
    args: Option<Vec<Interval>>,
    /// What was known at the only jump so far.
    learnt: Option<Learnt>,
    /// Whether that is worth keeping.
    is_exit: bool,
}

pub struct Walk<'a> {
    slice: &'a Slice,
    pub ranges: Ranges<'a>,
    pub verdicts: Vec<Verdict>,
    open: Vec<Open>,
    /// While a guess at a loop is tried, the position of its head in `open`. Nothing outside sees that pass.
    trial: Option<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(slice: &'a Slice) -> Self {
        let verdicts = vec![Verdict::Unreached; slice.claims.len()];
        Self { slice, ranges: Ranges::new(slice), verdicts, open: Vec::new(), trial: None }
    }

    /// Gives a value its interval, where no `Let` defines it.
    pub fn define(&mut self, id: Id, interval: Interval) {
        self.ranges.define(id, interval);
        self.judge_size(id);
    }

    fn judge(&mut self, claim: Claim, holds: impl FnOnce(&mut Ranges<'_>) -> bool) {
        if self.trial.is_none()
            && let Some(&position) = self.slice.claims.get(&claim)
        {
            let verdict = if holds(&mut self.ranges) { Verdict::Holds } else { Verdict::Unknown };
            self.verdicts[position] = verdict.max(self.verdicts[position]);
        }
    }

    fn judge_size(&mut self, id: Id) {
        if self.slice.module.ty(id) == Ty::I64 {
            self.judge(Claim::Small(id), |ranges| ranges.latest(id).unsigned().1 <= u32::MAX.into());
        }
    }

    /// Follows a block to its jump, if anything gets that far. The caller undoes what it learns.
    pub fn block(&mut self, block: &Block) {
        if block.statements.iter().try_for_each(|statement| self.statement(&statement.kind)).is_ok() {
            self.jump(&block.jump);
        }
    }

    fn statement(&mut self, kind: &Kind) -> Reached {
        self.ranges.steps += 1;
        for term in kind.address().iter().flat_map(|address| &address.terms) {
            let is_inside =
                |ranges: &mut Ranges<'_>| ranges.of(term.index).unsigned().1 < ranges.of(term.len).unsigned().0;
            self.judge(Claim::Inside { index: term.index, len: term.len }, is_inside);
        }
        match kind {
            Kind::Let(id) => {
                self.ranges.evaluate(*id);
                self.judge_size(*id);
            }
            Kind::Check(check) => {
                self.judge(Claim::Passes(check.message), |ranges| ranges.of(check.condition).known() == Some(1));
            }
            Kind::If(branch) => return self.branch(branch),
            Kind::Scope(scope) => {
                let start = self.open(scope.exit.label, true);
                self.block(&scope.body);
                self.ranges.undo(start);
                return self.arrive(&scope.exit);
            }
            Kind::Loop(repeat) => return self.repeat(repeat),
            _ => kind.results().iter().for_each(|&id| self.judge_size(id)),
        }
        Ok(())
    }

    fn open(&mut self, label: Label, is_exit: bool) -> Mark {
        let start = self.ranges.mark();
        self.open.push(Open { label, start, args: None, learnt: None, is_exit });
        start
    }

    fn jump(&mut self, jump: &Jump) {
        let visible = &mut self.open[self.trial.unwrap_or(0)..];
        let Some(open) = visible.iter_mut().rfind(|open| open.label == jump.label) else { return };
        let args = jump.args.iter().map(|&arg| self.ranges.of(arg));
        if let Some(earlier) = &mut open.args {
            earlier.iter_mut().zip(args).for_each(|(earlier, arg)| *earlier = earlier.union(arg));
            open.learnt = None;
        } else {
            open.args = Some(args.collect());
            open.learnt = (open.is_exit && !self.ranges.is_exhausted()).then(|| self.ranges.learnt_since(open.start));
        }
    }

    /// Goes on after a construct.
    fn arrive(&mut self, exit: &Join) -> Reached {
        let Some(Open { args: Some(args), learnt, .. }) = self.open.pop() else { return Err(Unreachable) };
        learnt.into_iter().for_each(|learnt| self.ranges.learn(learnt));
        exit.params.iter().zip(args).for_each(|(&param, interval)| self.define(param, interval));
        Ok(())
    }

    fn branch(&mut self, If { condition, arms, exit }: &If) -> Reached {
        let start = self.open(exit.label, true);
        let position = self.open.len() - 1;
        let [then, otherwise] = [true, false].map(|holds| {
            let arm = &arms[usize::from(!holds)];
            if self.ranges.assume(*condition, holds).is_ok() {
                self.block(arm);
            } else {
                self.note_skipped_panics(arm);
            }
            self.ranges.undo(start);
            let Open { args, learnt, .. } = &mut self.open[position];
            args.take().map(|args| (args, learnt.take()))
        });
        let open = &mut self.open[position];
        exit.params.iter().for_each(|param| _ = self.ranges.choices.remove(param));
        match (then, otherwise) {
            (Some((then, _)), Some((otherwise, _))) => {
                for (&param, (&a, &b)) in exit.params.iter().zip(then.iter().zip(&otherwise)) {
                    if self.slice.is_tracked[param] {
                        self.ranges.choices.insert(param, Choice { condition: *condition, arms: [a, b] });
                    }
                }
                open.args = Some(then.into_iter().zip(otherwise).map(|(a, b)| a.union(b)).collect());
            }
            (Some((args, learnt)), None) | (None, Some((args, learnt))) => {
                open.args = Some(args);
                open.learnt = learnt;
            }
            (None, None) => {}
        }
        self.arrive(exit)
    }

    /// A panic is a check that always fails, so to show that it is not reached is to prove it.
    fn note_skipped_panics(&mut self, arm: &Block) {
        for statement in &arm.statements {
            if let Kind::Check(check) = &statement.kind
                && self.slice.module.def(check.condition) == Def::Const(0)
            {
                self.judge(Claim::Passes(check.message), |_| true);
            }
        }
    }

    fn repeat(&mut self, repeat: &Loop) -> Reached {
        let head = self.invariant(repeat);
        self.open(repeat.exit.label, false);
        self.pass(repeat, &head);
        if self.slice.loops_can_be_cut {
            let anything = repeat.exit.params.iter().map(|&id| self.slice.initial[id]).collect();
            self.open.last_mut().expect("the loop is open").args = Some(anything);
        }
        self.arrive(&repeat.exit)
    }

    /// Follows one pass from these intervals, and gives those of the next pass, if there can be one.
    fn pass(&mut self, repeat: &Loop, head: &[Interval]) -> Option<Vec<Interval>> {
        let start = self.open(repeat.head.label, false);
        repeat.head.params.iter().zip(head).for_each(|(&param, &interval)| self.define(param, interval));
        self.block(&repeat.body);
        self.ranges.undo(start);
        self.open.pop()?.args
    }

    /// Intervals that a loop's variables are inside at the start of every pass.
    fn invariant(&mut self, repeat: &Loop) -> Vec<Interval> {
        let params = &repeat.head.params;
        let anything: Vec<Interval> = params.iter().map(|&id| self.slice.initial[id]).collect();
        let first = |(&param, &arg): (&Id, &Id)| match self.slice.is_tracked[param] {
            true => self.ranges.of(arg),
            false => self.slice.initial[param],
        };
        let first: Vec<Interval> = params.iter().zip(&repeat.initial).map(first).collect();
        let mut guess = Induction::new(self.slice, &self.ranges, repeat).first_guess(&first);
        for round in 0..MAX_GUESSES {
            if self.ranges.is_exhausted() {
                break;
            }
            let outer = self.trial.replace(self.open.len());
            let next = self.pass(repeat, &guess);
            self.trial = outer;
            let Some(next) = next else { return first };
            if guess.iter().zip(&next).all(|(guess, &next)| guess.contains(next)) {
                let reached: Vec<Interval> = first.iter().zip(next).map(|(first, next)| first.union(next)).collect();
                return Induction::new(self.slice, &self.ranges, repeat).limit_by_passes(&first, reached);
            }
            for (guess, next) in guess.iter_mut().zip(next) {
                // A variable that only takes another's values has them all after one pass.
                *guess = if round == 0 { guess.union(next) } else { widen(*guess, next) };
            }
        }
        anything
    }
}
