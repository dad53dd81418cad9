//! Judges a module's claims for a launch.

use super::claims::{Claim, Facts, Verdicts};
use super::interval::Interval;
use super::slice::Slice;
use super::walk::Walk;
use crate::ir::{Block, Builtin, Def, Id, Kind, Module, Ty};
use crate::signature::{FIRST_GROUP, Param, RESERVED_PARAMS};
use crate::target::Target;

/// A proof runs on the stack of the thread that launches.
const MAX_NESTING: u32 = 48;
/// A larger module has a cost in each proof that its checks do not repay.
const MAX_VALUES: usize = 100_000;

/// Proves what it can of one module, for any launch.
pub struct Prover {
    slice: Slice,
    /// The global values that depend on the launch.
    inputs: Vec<Id>,
    params: Vec<Param>,
    /// The device may run up to a multiple of this many workgroups.
    coarsening: u64,
}

impl Prover {
    /// `None` if the module has no check, or should keep them all.
    pub fn new(module: &Module, target: &Target) -> Option<Self> {
        let is_too_large = module.values.len() > MAX_VALUES || is_deeper_than(&module.body, MAX_NESTING);
        if target.sanitizes() || is_too_large || !module.body.any(&|kind| matches!(kind, Kind::Check(_))) {
            return None;
        }
        // Where invocations meet, one that has faulted leaves loops early and goes on.
        let has_meetings = module.body.any(&|kind| matches!(kind, Kind::Barrier(_)) || kind.exchanges());
        let slice = Slice::new(module, has_meetings || target.bugs.limits_loops);
        let mut inputs = Vec::new();
        let mut params = Vec::new();
        for id in module.values.indices().filter(|&id| slice.is_tracked[id]) {
            match module.def(id) {
                Def::Param { index: FIRST_GROUP, .. } | Def::Builtin { builtin: Builtin::Group, .. } => {}
                Def::Param { index: index @ RESERVED_PARAMS.., .. } => params.push(index),
                _ => continue,
            }
            inputs.push(id);
        }
        let coarsening = if module.cooperative { 1 } else { target.tuning.coarsening.into() };
        Some(Self { slice, inputs, params, coarsening })
    }

    /// The parameters that the verdicts depend on, besides the number of workgroups.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The verdicts for a launch, and how many steps they took.
    pub fn prove(&self, params: &[u64], groups: u64) -> (Verdicts, usize) {
        let module = &self.slice.module;
        let mut walk = Walk::new(&self.slice);
        let last_group = i128::from(groups.max(1).next_multiple_of(self.coarsening)) - 1;
        if last_group > u32::MAX.into() {
            return (Verdicts::unknown(self.slice.claims.len()), 0);
        }
        for &id in &self.inputs {
            let ty = module.ty(id);
            let interval = match module.def(id) {
                // Code uses this only in its sum with the index of a group in its dispatch.
                Def::Param { index: FIRST_GROUP, .. } => Interval::single(ty, 0),
                Def::Param { index, .. } => Interval::single(ty, params[index as usize]),
                _ => Interval::new(Ty::I32, (0, last_group)),
            };
            walk.define(id, interval);
        }
        walk.block(&module.body);
        (Verdicts(walk.verdicts), walk.ranges.steps)
    }

    /// Whether these facts include a claim.
    pub(super) fn grants(&self, facts: &Facts, claim: Claim) -> bool {
        self.slice.claims.get(&claim).is_some_and(|position| facts.0.binary_search(position).is_ok())
    }
}

fn is_deeper_than(block: &Block, limit: u32) -> bool {
    let mut inner = block.statements.iter().flat_map(|statement| statement.kind.blocks());
    inner.any(|inner| limit == 0 || is_deeper_than(inner, limit - 1))
}
