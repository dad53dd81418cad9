//! Runs most passes of a counted loop several at a time, in a loop of their own ahead of the original.
//!
//! One guard stands for the exit tests of all those passes, and for their checks of indices that rise with a counter.
//! Their loads can then be in flight together. The original loop runs the last passes, and any that fails such a check.

use rustc_hash::{FxHashMap, FxHashSet};

use super::counters::{Counters, Part};
use super::guard::{Bounded, Guard, admits};
use crate::ir::{Address, BinaryOp, Def, Id, Join, Jump, Kind, Loop, Module, Space, Statement, Store, Term};
use crate::passes::lower::faults::unless;
use crate::passes::rebuild::{Rebuilder, Rewrite};
use crate::target::Target;

/// The most passes that run as one.
const MAX_PASSES: usize = 4;
/// The most statements that those may have together.
const MAX_SIZE: usize = 256;
/// The most loads from buffers that those may have together. More only take registers.
const MAX_LOADS: usize = 16;
/// The most statements that a module may gain.
const MAX_TOTAL_SIZE: usize = 8192;
/// An index that is in bounds is further than a few such steps from wrapping. See `Capabilities::narrow_limit`.
const SHORT_STEP: u64 = 1 << 16;

pub fn run(module: &mut Module, target: &Target) {
    let mut pass = Partly { size: 0, keeps_clamps: target.bugs.speculates_loads };
    let unrolled = Rebuilder::new(module).finish(&mut pass);
    if pass.size > 0 {
        *module = unrolled;
    }
}

struct Partly {
    /// What the module has gained.
    size: usize,
    keeps_clamps: bool,
}

/// How the passes that run as one differ from the original.
struct Plan<'a> {
    counters: Counters<'a>,
    passes: usize,
    limits: Vec<(Bounded, Id)>,
    /// The conditions that the guard answers for.
    settled: FxHashMap<Id, bool>,
    /// The counters that do not wrap in those passes, which lets their steps become the offsets of addresses.
    rising: FxHashSet<Id>,
    /// The indices and lengths that the guard compares.
    inside: FxHashSet<(Id, Id)>,
    /// The values of the rising counters in the first of the passes.
    first: FxHashMap<Id, Id>,
    /// Which of the passes is being copied.
    pass: u64,
}

impl Partly {
    fn plan<'a>(&self, copy: &mut Rebuilder<'_>, repeat: &'a Loop) -> Option<Plan<'a>> {
        let is_unsuitable = |kind: &Kind| match kind {
            Kind::Loop(_) | Kind::Barrier(_) | Kind::Subgroup(_) | Kind::Matrix(_) | Kind::Atomic(_) => true,
            // On an H100, unrolling such a loop in an edit distance nearly doubled its time.
            Kind::Store(store) => *copy.old.space(store.address.memory) == Space::Private,
            _ => false,
        };
        if repeat.body.any(&is_unsuitable) || !repeat.body.falls_to(repeat.head.label) || self.size > MAX_TOTAL_SIZE {
            return None;
        }
        let passes = MAX_SIZE / repeat.body.size().max(1);
        let passes = passes.min(MAX_LOADS / buffer_loads(copy.old, repeat).max(1)).min(MAX_PASSES);
        let passes = 1 << passes.checked_ilog2().filter(|&log| log > 0)?;
        let counters = Counters::new(copy, repeat);
        let mut guard = Guard::new(&mut copy.builder, passes);
        let mut settled = FxHashMap::default();
        let mut exits = repeat.body.jumps_to(repeat.exit.label);
        for &part in &counters.spine {
            let (condition, holds, leaving) = match part {
                Part::Test { condition, holds, leaving } => (condition, holds, leaving.jumps_to(repeat.exit.label)),
                Part::Statement(Statement { kind: Kind::Check(check), .. }) => (check.condition, true, 0),
                _ => continue,
            };
            if *settled.get(&condition).unwrap_or(&holds) == holds && guard.settle(copy, &counters, condition, holds) {
                settled.insert(condition, holds);
                exits -= leaving;
            }
        }
        let compared = |(&condition, &holds): (&Id, &bool)| match copy.old.def(condition) {
            Def::Binary { op: BinaryOp::ULt, left, right } if holds && !self.keeps_clamps => Some((left, right)),
            _ => None,
        };
        let mut inside: FxHashSet<_> = settled.iter().filter_map(compared).collect();
        // Clamps follow the checks that stay. A buffer's clamp uses its whole length, which no check compares with.
        let stays = |kind: &Kind| matches!(kind, Kind::Check(check) if !settled.contains_key(&check.condition));
        if repeat.body.any(&stays) && !self.keeps_clamps {
            let contained = terms(&counters).filter(|&term| guard.contain(copy, &counters, term));
            inside.extend(contained.map(|term| (term.index, term.len)));
        }
        // A loop that ends by its data must wait for each pass anyway.
        let limits = guard.limits(&mut copy.builder).filter(|_| exits == 0)?;
        let rising = guard.rising().chain(short_indices(copy, &counters)).collect();
        Some(Plan { counters, passes, limits, settled, rising, inside, first: FxHashMap::default(), pass: 0 })
    }
}

fn buffer_loads(module: &Module, repeat: &Loop) -> usize {
    let mut count = 0;
    repeat.body.visit(&mut |statement| {
        if let Kind::Load(load) = &statement.kind {
            count += usize::from(matches!(module.space(load.address.memory), Space::Buffer(_)));
        }
    });
    count
}

/// The terms of the accesses that every pass makes.
fn terms(counters: &Counters<'_>) -> impl Iterator<Item = Term> {
    let addresses = counters.spine.iter().filter_map(|part| match part {
        Part::Statement(statement) => statement.kind.address(),
        _ => None,
    });
    addresses.flat_map(|address| address.terms.iter().copied())
}

/// The counters with short steps that each pass uses as indices.
fn short_indices(copy: &Rebuilder<'_>, counters: &Counters<'_>) -> Vec<Id> {
    let is_short = |&index: &Id| counters.step(index).is_some_and(|step| copy.builder.bounds(step).max < SHORT_STEP);
    terms(counters).map(|term| term.index).filter(is_short).collect()
}

impl Rewrite for Partly {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        if let Kind::Loop(repeat) = &statement.kind
            && let Some(mut plan) = self.plan(copy, repeat)
        {
            self.size += plan.passes * repeat.body.size();
            let reached = plan.add_loop(copy, repeat);
            copy.repeat_from(&mut (), repeat, reached);
            return None;
        }
        copy.statement(self, statement)
    }
}

impl Plan<'_> {
    /// Returns the values that the original's variables have when the guard fails.
    fn add_loop(&mut self, copy: &mut Rebuilder<'_>, repeat: &Loop) -> Vec<Id> {
        let location = copy.builder.location;
        let initial = copy.all(&repeat.initial);
        let [head, exit] = [(); 2].map(|()| Join {
            label: copy.builder.label(),
            params: initial.iter().map(|&id| copy.builder.result(copy.builder.ty(id))).collect(),
        });
        copy.builder.begin();
        copy.define(&repeat.head.params, &head.params);
        self.counters.compute(copy);
        let goes_on = admits(copy, &self.limits);
        unless(&mut copy.builder, goes_on, |_| Jump { label: exit.label, args: head.params.clone() });
        copy.builder.assume(goes_on, true);
        self.first = self.rising.iter().map(|&id| (id, copy.value(id))).collect();
        let leaves = (0..self.passes).find_map(|_| self.add_pass(copy, repeat));
        let jump = leaves.unwrap_or_else(|| Jump { label: head.label, args: copy.all(&repeat.head.params) });
        let body = Box::new(copy.builder.end(jump));
        let reached = exit.params.clone();
        copy.builder.location = location;
        copy.builder.push(Kind::Loop(Loop { head, initial, body, exit }));
        reached
    }

    fn add_pass(&mut self, copy: &mut Rebuilder<'_>, repeat: &Loop) -> Option<Jump> {
        for &param in &repeat.head.params {
            self.redefine(copy, param);
        }
        let leaves = copy.scope(self, &repeat.body, &repeat.head);
        self.pass += 1;
        leaves
    }

    /// Gives a rising counter its distance from the first pass, and returns whether it is one.
    fn redefine(&self, copy: &mut Rebuilder<'_>, id: Id) -> bool {
        let (Some(&first), Some(step)) = (self.first.get(&id), self.counters.step(id)) else { return false };
        let distance = copy.builder.binary_with(BinaryOp::Mul, step, self.pass);
        let value = copy.builder.binary(BinaryOp::Offset, first, distance);
        copy.define(&[id], &[value]);
        true
    }

    fn address(&self, copy: &mut Rebuilder<'_>, old: &Address) -> Address {
        let mut address = copy.address(old);
        for (term, old) in address.terms.iter_mut().zip(&old.terms) {
            if self.inside.contains(&(old.index, old.len)) {
                term.len = copy.builder.constant(copy.old.ty(old.len), u64::MAX);
            }
        }
        address
    }
}

impl Rewrite for Plan<'_> {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        match &statement.kind {
            Kind::Let(id) if self.redefine(copy, *id) => {}
            Kind::Check(check) if self.settled.get(&check.condition) == Some(&true) => {}
            Kind::If(branch) if let Some(&holds) = self.settled.get(&branch.condition) => {
                return copy.scope(self, &branch.arms[usize::from(!holds)], &branch.exit);
            }
            Kind::Load(load) => {
                let address = self.address(copy, &load.address);
                copy.load(load, address);
            }
            Kind::Store(store) => {
                let address = self.address(copy, &store.address);
                let values = copy.all(&store.values);
                copy.builder.push(Kind::Store(Store { values, address, ..*store }));
            }
            _ => return copy.statement(self, statement),
        }
        None
    }
}
