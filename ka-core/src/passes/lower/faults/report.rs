//! Tests a batch of checks, and reports the first that failed.

use super::state::{Batch, Faults, OK, PendingCheck};
use crate::ir::{
    Address, AtomicOp, BinaryOp, Block, Builder, Check, Id, If, Join, Jump, Kind, MemoryId, MemoryOrder, Ty,
};
use crate::passes::analysis::uniformity::Level;
use crate::passes::rebuild::Rebuilder;
use crate::signature::SERIAL;

/// Each holds its condition and its words in registers, so past this many they are merged into one.
const MAX_PENDING_CHECKS: usize = 2;

/// A relaxed operation on the first word of a memory.
pub fn atomic(builder: &mut Builder, op: AtomicOp, memory: MemoryId, operands: Vec<Id>) -> Id {
    builder.atomic(Ty::I32, op, operands, Address::fixed(memory, 0), MemoryOrder::default())
}

pub fn serial(builder: &mut Builder) -> Id {
    builder.param(Ty::I32, SERIAL, u64::MAX)
}

/// `if !condition { otherwise }`, where `otherwise` ends with the jump that it returns.
pub fn unless(builder: &mut Builder, condition: Id, otherwise: impl FnOnce(&mut Builder) -> Jump) {
    if builder.known(condition) == Some(1) {
        return;
    }
    let label = builder.label();
    builder.begin();
    let jump = otherwise(builder);
    let arms = Box::new([Block::empty(Jump::to(label)), builder.end(jump)]);
    builder.push(Kind::If(If { condition, arms, exit: Join::at(label) }));
}

/// The record of the first check that fails, given that one does.
fn first_failure(builder: &mut Builder, checks: &[PendingCheck]) -> Vec<Id> {
    let mut record: Vec<Id> = Vec::new();
    for check in checks.iter().rev() {
        for (index, &word) in check.record.iter().enumerate() {
            match record.get_mut(index) {
                Some(later) => *later = builder.select(check.condition, *later, word),
                None => record.push(word),
            }
        }
    }
    record
}

fn all_pass(builder: &mut Builder, checks: &[PendingCheck]) -> Id {
    checks[1..].iter().fold(checks[0].condition, |all, check| builder.and(all, check.condition))
}

impl Faults<'_> {
    /// Adds a check to the batch.
    pub(super) fn check(&mut self, copy: &mut Rebuilder<'_>, check: &Check) {
        let condition = copy.value(check.condition);
        if !copy.builder.needs_check(condition) {
            return;
        }
        let was_ok = copy.state[OK];
        let batch = self.batch.get_or_insert(Batch { was_ok, checks: Vec::new(), level: Level::Invariant });
        if batch.checks.len() == MAX_PENDING_CHECKS {
            let condition = all_pass(&mut copy.builder, &batch.checks);
            batch.checks = vec![PendingCheck { condition, record: first_failure(&mut copy.builder, &batch.checks) }];
        }
        let record = [vec![copy.builder.word(check.message.number())], copy.all(&check.words)].concat();
        batch.checks.push(PendingCheck { condition, record });
        batch.level = batch.level.max(self.uniformity.checks[&check.message]);
        copy.state[OK] = copy.builder.and(was_ok, condition);
        copy.builder.note_check(condition);
    }

    /// Tests the batch. Reporting before anything else can see the fault's effects makes the launch
    /// report a cause rather than a consequence, and lets a loop that waits for this invocation end.
    pub(super) fn test_batch(&mut self, copy: &mut Rebuilder<'_>) {
        let Some(Batch { was_ok, checks, level }) = self.batch.take() else { return };
        let builder = &mut copy.builder;
        let passed = all_pass(builder, &checks);
        let ends = self.ends_at(level);
        // A driver may put a branch that ends the invocation after all the rest, where it waits for the
        // loops of its subgroup. So if one of those may be waiting for the report, that gets a branch of its own.
        let reports_apart = !ends || self.has_waits;
        if reports_apart {
            let failed = builder.not(passed);
            let is_first = builder.and(was_ok, failed);
            self.report(builder, is_first, &checks);
        }
        if !ends {
            self.is_spoilt |= self.may_end;
            return;
        }
        unless(builder, passed, |builder| {
            if !reports_apart {
                self.report(builder, was_ok, &checks);
            }
            Jump::default()
        });
        copy.state[OK] = was_ok;
        // A driver that runs loads ahead of their branches needs their clamps, which these facts would fold away.
        if !self.target.bugs.speculates_loads {
            builder.assume(passed, true);
        }
    }

    /// Where `condition` holds, the first invocation of the launch to get here writes the record.
    fn report(&self, builder: &mut Builder, condition: Id, checks: &[PendingCheck]) {
        builder.when(condition, |builder| {
            let serial = serial(builder);
            let previous = atomic(builder, AtomicOp::Swap, self.claim, vec![serial]);
            let is_claimed = builder.binary(BinaryOp::Eq, previous, serial);
            let is_first = builder.not(is_claimed);
            builder.when(is_first, |builder| {
                let words = first_failure(builder, checks);
                for (index, word) in (0..).zip([serial].into_iter().chain(words)) {
                    builder.store(word, Address::fixed(self.record, 4 * index), 4);
                }
                Vec::new()
            })
        });
    }

    /// Ends the ghosts, if nobody needs them any more.
    pub(super) fn end_ghosts(&self, copy: &mut Rebuilder<'_>) {
        if self.is_alone() && self.batch.is_none() {
            unless(&mut copy.builder, copy.state[OK], |_| Jump::default());
            copy.state[OK] = copy.builder.boolean(true);
        }
    }
}
