//! Makes the module for the launches where some claims hold.

use super::claims::{Claim, Facts};
use super::narrow;
use super::prover::Prover;
use crate::ir::{Bounds, Def, Kind, Module, Ty, Value};
use crate::target::Target;

/// Takes `facts` for granted in the module that `prover` was made for.
pub fn specialize(module: &mut Module, prover: &Prover, facts: &Facts, target: &Target) {
    let holds = |claim| prover.grants(facts, claim);
    let is_small = module.values.indices().map(|id| holds(Claim::Small(id))).collect();
    let [narrow_limit, wide_limit] = [Ty::I32, Ty::I64].map(|ty| {
        let bounds = Bounds { min: ty.mask(), ..Bounds::up_to(ty.mask()) };
        module.values.push(Value { ty, def: Def::Const(ty.mask()), bounds })
    });
    let values = &module.values;
    module.body.visit_mut(&mut |block| {
        block
            .statements
            .retain(|each| !matches!(&each.kind, Kind::Check(check) if holds(Claim::Passes(check.message))));
        let addresses = block.statements.iter_mut().filter_map(|statement| statement.kind.address_mut());
        for term in addresses.flat_map(|address| &mut address.terms) {
            // A load that runs ahead of its branch has none of the facts of that branch.
            if holds(Claim::Inside { index: term.index, len: term.len }) && !target.bugs.speculates_loads {
                term.len = if values[term.len].ty == Ty::I32 { narrow_limit } else { wide_limit };
            }
        }
    });
    narrow::run(module, is_small);
}
