//! Makes all invocations get the same value from a load that steers a barrier.
//!
//! Checking takes a load of one address to give the whole workgroup one value. If a write races with
//! the load that is not so, and only some would reach the barrier, which Vulkan leaves undefined. One
//! value for all is among the outcomes that the race has on the host.

use rustc_hash::FxHashSet;

use crate::ir::{
    Address, Barrier, BarrierScope, BinaryOp, Builder, Builtin, Id, Jump, Kind, Module, Space, Statement, SubgroupOp,
    Ty,
};
use crate::passes::analysis::races::{as_load, racing_loads};
use crate::passes::analysis::uniformity::{Level, Uniformity};
use crate::passes::rebuild::{Rebuilder, Rewrite};

/// `assumed` is the analysis that checking made.
pub fn run(module: &mut Module, assumed: &Uniformity) {
    let mut suspects: Vec<Id> = racing_loads(module).into_iter().filter(|id| assumed.loads[id] < Level::Lane).collect();
    suspects.sort_unstable();
    let mut pass = UniformLoads { assumed, steering: FxHashSet::default() };
    find_steering(module, &suspects, &mut pass.steering);
    if !pass.steering.is_empty() {
        *module = Rebuilder::new(module).finish(&mut pass);
    }
}

/// Finds by bisection which of these loads would make a barrier divergent if their values differed.
fn find_steering(module: &Module, suspects: &[Id], steering: &mut FxHashSet<Id>) {
    if suspects.is_empty() || Uniformity::with_varying(module, suspects.iter().copied()).divergent.is_none() {
        return;
    }
    if let [only] = suspects {
        steering.insert(*only);
    } else {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        find_steering(module, first, steering);
        find_steering(module, second, steering);
    }
}

struct UniformLoads<'a> {
    assumed: &'a Uniformity,
    steering: FxHashSet<Id>,
}

fn barrier(builder: &mut Builder) {
    builder.push(Kind::Barrier(Barrier { scope: BarrierScope::Workgroup, device_memory: false }));
}

/// The value that the workgroup's first invocation has.
fn broadcast(builder: &mut Builder, value: Id) -> Id {
    let ty = builder.ty(value);
    let bytes = ty.bits() / 8;
    let slot = Address::fixed(builder.memory(Space::Shared { zeroed: false }, bytes), 0);
    let local = builder.builtin(Builtin::Local, (builder.module.group_size - 1).into());
    let is_first = builder.binary_with(BinaryOp::Eq, local, 0);
    builder.when(is_first, |builder| {
        builder.store(value, slot.clone(), bytes);
        Vec::new()
    });
    barrier(builder);
    let shared = builder.load(ty, slot, bytes);
    barrier(builder);
    shared
}

/// The value that the subgroup's first invocation has.
fn broadcast_in_subgroup(builder: &mut Builder, value: Id) -> Id {
    let ty: Ty = builder.ty(value);
    let first = builder.word(0);
    let words = builder.to_words(value);
    let words: Vec<Id> =
        words.into_iter().map(|word| builder.subgroup(SubgroupOp::Shuffle, vec![word, first])[0]).collect();
    builder.join_words(ty, &words)
}

impl Rewrite for UniformLoads<'_> {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        let Some((memory, &[result])) = as_load(&statement.kind).filter(|load| self.steering.contains(&load.1[0]))
        else {
            return copy.statement(self, statement);
        };
        let is_group_wide = self.assumed.loads[&result] <= Level::Group;
        if is_group_wide && matches!(copy.old.space(memory), Space::Shared { .. }) {
            barrier(&mut copy.builder);
            copy.statement(self, statement);
            barrier(&mut copy.builder);
            return None;
        }
        copy.statement(self, statement);
        let own = copy.value(result);
        let common = match (is_group_wide, copy.old.subgroup_size) {
            (true, _) => broadcast(&mut copy.builder, own),
            (false, Some(_)) => broadcast_in_subgroup(&mut copy.builder, own),
            (false, None) => own,
        };
        copy.define(&[result], &[common]);
        None
    }
}
