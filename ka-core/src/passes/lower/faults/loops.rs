//! Ends the loops that a fault could make endless: a ghost's, and one that waits for a faulted invocation.

use super::report::{atomic, serial, unless};
use super::state::{Faults, OK, PASSES, SPINS};
use crate::ir::{AtomicOp, Barrier, BarrierScope, BinaryOp, Builder, Id, Jump, Kind, Loop, MemoryId, SubgroupOp};
use crate::passes::analysis::uniformity::Level;
use crate::passes::rebuild::Rebuilder;

/// A loop asks other invocations about faults only once in this many passes.
const PASSES_PER_POLL: u64 = 256;

/// Counts a pass in a variable of the state, and returns whether it is time to ask.
fn is_due(copy: &mut Rebuilder<'_>, counter: usize) -> Id {
    let builder = &mut copy.builder;
    copy.state[counter] = builder.binary_with(BinaryOp::Add, copy.state[counter], 1);
    let phase = builder.binary_with(BinaryOp::URem, copy.state[counter], PASSES_PER_POLL);
    builder.binary_with(BinaryOp::Eq, phase, 0)
}

/// Whether the workgroup has no ghost. All its invocations must get here together.
fn group_is_ok(builder: &mut Builder, ok: Id, flag: MemoryId) -> Id {
    let barrier = Kind::Barrier(Barrier { scope: BarrierScope::Workgroup, device_memory: false });
    let is_ghost = builder.not(ok);
    builder.when(is_ghost, |builder| {
        let one = builder.word(1);
        vec![atomic(builder, AtomicOp::Or, flag, vec![one])]
    });
    builder.push(barrier.clone());
    let ghosts = atomic(builder, AtomicOp::Load, flag, Vec::new());
    builder.push(barrier);
    builder.binary_with(BinaryOp::Eq, ghosts, 0)
}

/// The same for the subgroup.
pub(super) fn subgroup_is_ok(builder: &mut Builder, ok: Id) -> Id {
    let is_ghost = builder.not(ok);
    let ballot = builder.subgroup(SubgroupOp::Ballot, vec![is_ghost]);
    let ghosts = ballot[1..].iter().fold(ballot[0], |all, &word| builder.or(all, word));
    builder.binary_with(BinaryOp::Eq, ghosts, 0)
}

impl Faults<'_> {
    fn level(&self, repeat: &Loop) -> Level {
        self.uniformity.loops[&repeat.exit.label]
    }

    /// Whether a loop may be waiting for another invocation, which may have faulted.
    pub(super) fn may_wait(&self, repeat: &Loop) -> bool {
        !self.uniformity.checks.is_empty()
            && self.level(repeat) >= Level::Group
            && repeat.body.any(&|kind| matches!(kind, Kind::Atomic(_)))
    }

    /// Whether an invocation can become a ghost inside a loop.
    pub(super) fn makes_ghosts(&self, repeat: &Loop) -> bool {
        let in_body = |kind: &Kind| match kind {
            Kind::Check(check) => !self.ends_at(self.uniformity.checks[&check.message]),
            Kind::Loop(inner) => self.may_wait(inner) || (self.is_spoilt && self.level(inner) == Level::Subgroup),
            _ => false,
        };
        let spreads = self.is_spoilt && self.level(repeat) == Level::Subgroup;
        !self.is_alone() && (self.may_wait(repeat) || spreads || repeat.body.any(&in_body))
    }

    /// Starts a pass of a loop.
    pub(super) fn start_pass(&self, copy: &mut Rebuilder<'_>, repeat: &Loop) {
        if self.may_wait(repeat) {
            self.poll_launch(copy);
            self.end_ghosts(copy);
        }
        let ok = copy.state[OK];
        let level = self.level(repeat);
        // Such a loop ends as it would have without the fault.
        let is_unaffected = level == Level::Invariant && !self.makes_ghosts(repeat);
        if copy.builder.known(ok) == Some(1) || is_unaffected {
            return;
        }
        match level {
            Level::Lane => leave_unless(copy, ok, repeat),
            _ if !self.has_barriers => {
                let goes_on = subgroup_is_ok(&mut copy.builder, ok);
                unless(&mut copy.builder, goes_on, |_| Jump::default());
            }
            Level::Subgroup if copy.old.subgroup_size.is_none() => leave_unless(copy, ok, repeat),
            Level::Subgroup => {
                copy.state[OK] = subgroup_is_ok(&mut copy.builder, ok);
                leave_unless(copy, copy.state[OK], repeat);
            }
            Level::Invariant | Level::Group => self.poll_group(copy),
        }
    }

    /// Now and then, stops the invocation if another of the launch has reported a fault.
    fn poll_launch(&self, copy: &mut Rebuilder<'_>) {
        let is_due = is_due(copy, SPINS);
        let builder = &mut copy.builder;
        let has_faulted = builder.when(is_due, |builder| {
            let claim = atomic(builder, AtomicOp::Load, self.claim, Vec::new());
            let serial = serial(builder);
            vec![builder.binary(BinaryOp::Eq, claim, serial)]
        });
        let is_clean = builder.not(has_faulted[0]);
        copy.state[OK] = builder.and(copy.state[OK], is_clean);
    }

    /// Now and then, ends the whole workgroup if it has a ghost.
    fn poll_group(&self, copy: &mut Rebuilder<'_>) {
        let Some(flag) = self.group_flag else { return };
        let is_due = is_due(copy, PASSES);
        let ok = copy.state[OK];
        copy.builder.when(is_due, |builder| {
            let goes_on = group_is_ok(builder, ok, flag);
            unless(builder, goes_on, |_| Jump::default());
            Vec::new()
        });
    }
}

/// Leaves a loop with zeros for its results, on which no barrier depends.
fn leave_unless(copy: &mut Rebuilder<'_>, condition: Id, repeat: &Loop) {
    let jump = copy.jump_with_zeros(&repeat.exit);
    unless(&mut copy.builder, condition, |_| jump);
}
