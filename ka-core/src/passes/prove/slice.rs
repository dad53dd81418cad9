//! The part of a module that its claims depend on, and what is known of it before any launch.

use rustc_hash::FxHashMap;

use super::claims::Claim;
use super::interval::Interval;
use crate::ir::{BinaryOp, Block, Def, Id, IndexVec, Kind, Load, Module, Space, Ty};
use crate::signature::FIRST_GROUP;
use crate::types::read_bits;

pub struct Slice {
    /// Without the statements that matter to no claim.
    pub module: Module,
    /// The position of each claim.
    pub claims: FxHashMap<Claim, usize>,
    /// The values whose intervals are worked out.
    pub is_tracked: IndexVec<Id, bool>,
    /// The interval of each value that nothing computes.
    pub initial: IndexVec<Id, Interval>,
    /// The parameters of the heads of loops.
    pub is_carried: IndexVec<Id, bool>,
    /// For each parameter of a join, its argument in each jump.
    pub sources: FxHashMap<Id, Vec<Id>>,
    /// For each variable of a loop that keeps some of its low bits zero, how many.
    pub zeros: FxHashMap<Id, u32>,
    /// Whether a loop can end by none of its own exits, with any results.
    pub loops_can_be_cut: bool,
}

impl Slice {
    pub fn new(module: &Module, loops_can_be_cut: bool) -> Self {
        let mut slice = Self {
            module: Module { messages: IndexVec::new(), memories: IndexVec::new(), ..module.clone() },
            claims: FxHashMap::default(),
            is_tracked: module.per_value(false),
            is_carried: module.per_value(false),
            initial: initial_intervals(module),
            sources: sources(module),
            zeros: FxHashMap::default(),
            loops_can_be_cut,
        };
        slice.find_claims(module);
        let is_tracked = &slice.is_tracked;
        slice.module.body.visit_mut(&mut |block: &mut Block| {
            block.statements.retain(|statement| match &statement.kind {
                Kind::Let(id) => is_tracked[*id],
                Kind::Check(_) => true,
                other => {
                    let has_index = other.address().is_some_and(|address| !address.terms.is_empty());
                    has_index || other.exit().is_some() || other.results().iter().any(|&id| is_tracked[id])
                }
            });
        });
        slice
    }

    fn claim(&mut self, claim: Claim) {
        let next = self.claims.len();
        self.claims.entry(claim).or_insert(next);
    }

    fn find_claims(&mut self, module: &Module) {
        let mut subjects = Vec::new();
        let mut conditions = Vec::new();
        let mut entries = FxHashMap::default();
        module.body.visit(&mut |statement| {
            for term in statement.kind.address().iter().flat_map(|address| &address.terms) {
                self.claim(Claim::Inside { index: term.index, len: term.len });
                subjects.extend([term.index, term.len]);
            }
            match &statement.kind {
                Kind::Check(check) => {
                    self.claim(Claim::Passes(check.message));
                    subjects.push(check.condition);
                }
                Kind::If(branch) => conditions.push(branch.condition),
                Kind::Loop(repeat) => entries.extend(repeat.head.params.iter().zip(&repeat.initial)),
                _ => {}
            }
        });
        entries.keys().for_each(|&&param| self.is_carried[param] = true);
        for (&&param, &&first) in &entries {
            let steps = self.sources.get(&param).into_iter().flatten().map(|&next| self.step_zeros(next, param));
            let zeros = steps.fold(module.values[first].bounds.zeros, u32::min);
            self.zeros.extend((1..32).contains(&zeros).then_some((param, zeros)));
        }
        self.track(subjects, &entries, |_| true);
        // A branch on mixed bits says nothing of an index, and would make each seed a launch of its own.
        self.track(conditions, &entries, |def| !matches!(def, Def::Binary { op: BinaryOp::Xor, .. }));
        for (id, value) in module.values.iter_enumerated() {
            let is_exempt = matches!(value.def, Def::Const(_) | Def::Param { index: FIRST_GROUP, .. });
            if self.is_tracked[id] && value.ty == Ty::I64 && !is_exempt {
                self.claim(Claim::Small(id));
            }
        }
    }

    /// How many low bits of `next - param` are known to be zero.
    fn step_zeros(&self, next: Id, param: Id) -> u32 {
        match (self.module.def(next), self.sources.get(&next).map(Vec::as_slice)) {
            (Def::Binary { op: BinaryOp::Add | BinaryOp::Offset, left, right }, _) if left == param => {
                self.module.values[right].bounds.zeros
            }
            (Def::Result, Some(&[only])) if !self.is_carried[next] => self.step_zeros(only, param),
            _ => 0,
        }
    }

    /// Tracks these values, and the integers that they come from.
    fn track(&mut self, mut work: Vec<Id>, entries: &FxHashMap<&Id, &Id>, is_useful: impl Fn(Def) -> bool) {
        while let Some(id) = work.pop() {
            let def = self.module.def(id);
            let has_floats = def.operands().chain([id]).any(|id| self.module.ty(id).is_float());
            if self.is_tracked[id] || has_floats || !is_useful(def) {
                continue;
            }
            self.is_tracked[id] = true;
            work.extend(def.operands());
            work.extend(self.sources.get(&id).into_iter().flatten());
            work.extend(entries.get(&id).copied());
        }
    }
}

fn sources(module: &Module) -> FxHashMap<Id, Vec<Id>> {
    let mut params = module.per_label(&[][..]);
    module.body.visit(&mut |statement| statement.kind.joins().for_each(|join| params[join.label] = &join.params));
    let mut sources: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    module.body.visit_jumps(&mut |jump| {
        for (&param, &arg) in params[jump.label].iter().zip(&jump.args) {
            sources.entry(param).or_default().push(arg);
        }
    });
    sources
}

fn initial_intervals(module: &Module) -> IndexVec<Id, Interval> {
    let mut intervals: IndexVec<Id, Interval> = module.values.iter().map(|value| Interval::all(value.ty)).collect();
    for (id, value) in module.values.iter_enumerated() {
        match value.def {
            Def::Const(bits) => intervals[id] = Interval::single(value.ty, bits),
            Def::Builtin { max, .. } => intervals[id] = Interval::new(value.ty, (0, max.into())),
            _ => {}
        }
    }
    module.body.visit(&mut |statement| {
        if let Kind::Load(load) = &statement.kind
            && let [result] = load.results[..]
            && let Some(interval) = loaded(module, load, module.ty(result))
        {
            intervals[result] = interval;
        }
    });
    intervals
}

/// What a load can give, if that is not every number. From a constant table, it is one of the entries.
fn loaded(module: &Module, load: &Load, ty: Ty) -> Option<Interval> {
    let size = load.bytes as usize;
    let Space::Constant(data) = module.space(load.address.memory) else {
        return (size < 4).then(|| Interval::new(ty, (0, (1 << (8 * size)) - 1)));
    };
    let stride = match load.address.terms[..] {
        [term] => (term.stride as usize).max(size),
        _ => size,
    };
    let entries = (load.address.offset as usize..data.len()).step_by(stride).filter_map(|at| data.get(at..at + size));
    entries.map(|bytes| Interval::single(ty, read_bits(bytes))).reduce(Interval::union)
}
