//! Guards that bind variables, and guards after or-patterns.
//!
//! Rust tries a guard once for each way in which its pattern matches, so the guard of
//! `(a, _) | (_, a)` may run twice. An or-pattern whose options exclude each other is one way.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::bindings::{Bound, Matched, Mode};
use super::evaluator::Evaluator;
use super::patterns::rest_position;
use super::walk::has_choice;
use crate::stage::machine::{Control, DestinationId};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};
use crate::syntax::{Arm, At, Literal, Pattern};

/// An arm with a guard, and where its value goes.
struct Guarded {
    arm: &'static Arm,
    end: DestinationId,
    at: At,
}

/// A way of matching that is partly chosen.
#[derive(Clone, Default)]
struct Way {
    bound: Vec<Bound>,
    /// The or-patterns that remain. The options of the first change most slowly.
    choices: VecDeque<Matched>,
}

impl Evaluator {
    /// Runs an arm whose pattern has matched, and jumps to `end`. Goes on if its guard fails.
    pub(super) fn try_guard(&mut self, arm: &'static Arm, place: &Place, end: DestinationId, at: At) -> Flow<()> {
        let whole = Matched { pattern: &arm.pattern, place: place.clone(), mode: Mode::Move };
        self.try_ways(&Guarded { arm, end, at }, whole, Way::default())
    }

    /// Tries each way that continues `way` with a pattern that has matched.
    fn try_ways(&mut self, guarded: &Guarded, matched: Matched, Way { mut bound, choices }: Way) -> Flow<()> {
        let mut found = VecDeque::new();
        let mut tested = VecDeque::from([matched]);
        while let Some(next) = tested.pop_front() {
            self.find_choices(next, &mut bound, &mut found, &mut tested)?;
        }
        found.extend(choices);
        let Some(ref choice @ Matched { pattern: Pattern::Or(options), .. }) = found.pop_front() else {
            return self.run_guarded(guarded, &bound);
        };
        let way = Way { bound, choices: found };
        for pattern in *options {
            self.at(guarded.at);
            let matches = self.test(pattern, choice.place.clone())?;
            self.when(matches, |cx| cx.try_ways(guarded, Matched { pattern, ..choice.clone() }, way.clone()))?;
        }
        Ok(())
    }

    /// Finds the variables and the or-patterns that can match in several ways. rustc reaches what
    /// is inside a variant or a slice only after all that is outside, so that waits in `tested`.
    fn find_choices(
        &mut self,
        matched: Matched,
        bound: &mut Vec<Bound>,
        found: &mut VecDeque<Matched>,
        tested: &mut VecDeque<Matched>,
    ) -> Flow<()> {
        if !has_choice(matched.pattern) {
            return self.collect(matched, bound);
        }
        let place = self.machine.peel(matched.place.clone())?;
        if let Pattern::Or(options) = matched.pattern {
            if !options.iter().any(has_choice) && self.are_disjoint(options, &place)? {
                return self.collect(matched, bound);
            }
            found.push_back(matched);
            return Ok(());
        }
        let has_test = match matched.pattern {
            Pattern::Slice(_) => matches!(place, Place::Slice { .. }),
            Pattern::Tuple(..) | Pattern::Struct(..) => {
                self.machine.cells.nominal(&place).is_some_and(|nominal| nominal.adt.variants.len() > 1)
            }
            _ => false,
        };
        let suffix = match matched.pattern {
            Pattern::Slice(items) => rest_position(items).map(|rest| rest + 1),
            _ => None,
        };
        let mut inner = self.open(matched, bound)?;
        // rustc takes the elements after a `..` from the end.
        if let Some(suffix) = suffix {
            inner[suffix..].reverse();
        }
        if has_test {
            tested.extend(inner);
            return Ok(());
        }
        inner.into_iter().try_for_each(|inner| self.find_choices(inner, bound, found, tested))
    }

    fn run_guarded(&mut self, &Guarded { arm, end, at }: &Guarded, bound: &[Bound]) -> Flow<()> {
        let run = |cx: &mut Self, failed| -> Flow<Value> {
            cx.declare_all(bound)?;
            arm.guard.iter().try_for_each(|guard| cx.require(guard, failed, at))?;
            // The guard only looked at the variables. They take their values after it.
            cx.declare_all(bound)?;
            let value = cx.value(&arm.body)?;
            Err(cx.machine.jump(end, value))
        };
        self.block(run).map(drop)
    }

    /// Whether it is certain that no value matches two of these patterns.
    fn are_disjoint(&mut self, options: &'static [Pattern], place: &Place) -> Flow<bool> {
        for (index, a) in options.iter().enumerate() {
            for b in &options[..index] {
                if !self.exclude(a, b, place)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn exclude(&mut self, a: &'static Pattern, b: &'static Pattern, place: &Place) -> Flow<bool> {
        if let (Some(a), Some(b)) = (integers(a), integers(b)) {
            return Ok(a.end() < b.start() || b.end() < a.start());
        }
        if let (&Pattern::Constant(site), other) | (other, &Pattern::Constant(site)) = (a, b) {
            let constant = self.constant(site, None)?;
            let matches = self.test(other, constant)?;
            return Ok(self.builder().known(matches) == Some(0));
        }
        Ok(matches!((self.wanted_variant(a, place)?, self.wanted_variant(b, place)?), (Some(a), Some(b)) if a != b))
    }
}

/// The integers that a literal, or a range between two literals, matches.
fn integers(pattern: &Pattern) -> Option<RangeInclusive<i128>> {
    match *pattern {
        Pattern::Literal(Literal::Int(only)) => Some(only..=only),
        Pattern::Range(Some(start), Some(end), inclusive) => {
            Some(*integers(start)?.start()..=integers(end)?.end() - i128::from(!inclusive))
        }
        _ => None,
    }
}
