//! Turns checks into data flow, with no branch around a load.
//!
//! An invocation keeps a flag and its first fault, and reports that when it ends. After a fault
//! its indices are clamped, its writes are skipped and its loops end. It skips no barrier: a loop
//! that the whole group runs in step ends only when the whole group knows of the fault.

use crate::ir::{
    Address, Atomic, AtomicOp, Barrier, BinaryOp, Block, Builder, Check, Id, If, Join, Jump, Kind, Loop, MemoryId,
    MemoryOrder, Module, Space, Statement, Store, SubgroupOp, Term, Ty,
};
use crate::passes::analysis::uniformity::{Level, Uniformity};
use crate::passes::rebuild::{Rebuilder, Rewrite};
use crate::signature::{FAULT_CLAIM, FAULT_RECORD, SERIAL};
use crate::target::DriverBugs;

// The positions in `Rebuilder::state`.
/// Whether the invocation is still working.
const OK: usize = 0;
/// False only if the whole group knows that it has faulted.
const GROUP_OK: usize = 1;
/// Counts barriers down, to date a fault.
const EPOCH: usize = 2;
/// Counts passes of loops that may wait for another invocation.
const SPINS: usize = 3;
/// The message's number; 0 if the invocation stopped for another's fault. Its words follow.
const MESSAGE: usize = 4;

/// A waiting loop asks this rarely whether the invocation that it waits for has faulted.
const SPINS_PER_POLL: u64 = 1024;

struct Faults<'a> {
    uniformity: &'a Uniformity,
    bugs: &'a DriverBugs,
    has_checks: bool,
    has_barriers: bool,
    claim: MemoryId,
    /// Holds the epoch of the group's earliest fault, where a loop needs to know of it.
    group_flag: Option<MemoryId>,
}

pub fn lower(module: &Module, uniformity: &Uniformity, bugs: &DriverBugs) -> Module {
    let mut copy = Rebuilder::new(module);
    let mut words = None;
    module.body.visit(&mut |statement| {
        if let Kind::Check(check) = &statement.kind {
            words = words.max(Some(check.words.len()));
        }
    });
    let has_checks = words.is_some();
    let has_barriers = module.body.any(&Kind::is_workgroup_barrier);
    let needs_flag = has_checks && has_barriers && uniformity.loops.values().any(|&level| level == Level::Group);
    let builder = &mut copy.builder;
    let mut pass = Faults {
        uniformity,
        bugs,
        has_checks,
        has_barriers,
        claim: builder.memory(Space::buffer(FAULT_CLAIM), 0),
        group_flag: needs_flag.then(|| builder.memory(Space::Shared { zeroed: true }, 4)),
    };
    copy.state = vec![builder.boolean(true), builder.boolean(true), builder.word(u32::MAX)];
    copy.state.resize(MESSAGE + 1 + words.unwrap_or(0), builder.word(0));
    copy.statements(&mut pass, &module.body);
    pass.report(&mut copy);
    copy.builder.finish()
}

/// A relaxed operation on the first word of a memory.
fn atomic(builder: &mut Builder, op: AtomicOp, memory: MemoryId, operands: Vec<Id>) -> Id {
    builder.atomic(Ty::I32, op, operands, Address::fixed(memory, 0), MemoryOrder::default())
}

fn serial(builder: &mut Builder) -> Id {
    builder.param(Ty::I32, SERIAL, u64::MAX)
}

/// Overwrites the record until a check fails, which keeps the condition out of the selects.
fn stop_unless(copy: &mut Rebuilder<'_>, condition: Id, number: u32, words: &[Id]) {
    let ok = copy.state[OK];
    let number = copy.builder.word(number);
    for (slot, &word) in copy.state[MESSAGE..].iter_mut().zip([number].iter().chain(words)) {
        *slot = copy.builder.select(ok, word, *slot);
    }
    copy.state[OK] = copy.builder.and(ok, condition);
}

impl Faults<'_> {
    /// The first invocation of the launch to get here writes the record.
    fn report(&self, copy: &mut Rebuilder<'_>) {
        let Rebuilder { state, builder, .. } = copy;
        let stopped = builder.not(state[OK]);
        let is_own_fault = builder.non_zero(state[MESSAGE]);
        let faulted = builder.and(stopped, is_own_fault);
        builder.when(faulted, |builder| {
            let serial = serial(builder);
            let previous = atomic(builder, AtomicOp::Swap, self.claim, vec![serial]);
            let claimed = builder.binary(BinaryOp::Eq, previous, serial);
            let is_first = builder.not(claimed);
            builder.when(is_first, |builder| {
                let record = builder.memory(Space::buffer(FAULT_RECORD), 0);
                for (index, &word) in (0..).zip([serial].iter().chain(&state[MESSAGE..])) {
                    builder.store(word, Address::fixed(record, 4 * index), 4);
                }
                Vec::new()
            })
        });
    }

    /// Clamps each index that a fault could have spoilt, and moves constants into the offset.
    fn address(&self, copy: &mut Rebuilder<'_>, old: &Address, skipped_on_fault: bool) -> Address {
        let Address { memory, terms, mut offset } = copy.address(old);
        let builder = &mut copy.builder;
        let speculated = self.bugs.speculates_loads && !skipped_on_fault;
        let trusted = builder.known(copy.state[OK]) == Some(1) && !speculated;
        let mut kept = Vec::new();
        for Term { mut index, stride, len } in terms {
            let proven = !speculated && builder.less(index, len) == Some(true);
            if !(trusted || proven || (skipped_on_fault && builder.checked_less(index, len))) {
                let at_least_one = builder.binary_with(BinaryOp::UMax, len, 1);
                let last = builder.binary_with(BinaryOp::Sub, at_least_one, 1);
                index = builder.binary(BinaryOp::UMin, index, last);
            }
            let (rest, constant) = builder.split_constant(index, trusted);
            let total = constant.checked_mul(stride.into()).and_then(|bytes| bytes.checked_add(offset.into()));
            if let Some(total) = total.filter(|&total| total <= i32::MAX as u64) {
                index = rest;
                offset = total as u32;
            }
            if builder.known(index) != Some(0) {
                kept.push(Term { index, stride, len });
            }
        }
        Address { memory, terms: kept, offset }
    }

    fn check(&self, copy: &mut Rebuilder<'_>, check: &Check) {
        let condition = copy.value(check.condition);
        let words = copy.all(&check.words);
        stop_unless(copy, condition, check.message.number(), &words);
        copy.builder.note_check(condition);
        if self.uniformity.checks[&check.message] <= Level::Group {
            copy.state[GROUP_OK] = copy.builder.and(copy.state[GROUP_OK], condition);
        }
    }

    fn store(&self, copy: &mut Rebuilder<'_>, store: &Store) {
        // Private values may steer a barrier, so they stay the same in a faulted invocation.
        let is_guarded = *copy.old.space(store.address.memory) != Space::Private;
        let values = copy.all(&store.values);
        let address = self.address(copy, &store.address, is_guarded);
        let runs = if is_guarded { copy.state[OK] } else { copy.builder.boolean(true) };
        copy.builder.when(runs, |builder| {
            builder.push(Kind::Store(Store { values, address, ..*store }));
            Vec::new()
        });
    }

    fn atomic(&self, copy: &mut Rebuilder<'_>, atomic: &Atomic) {
        let is_guarded = atomic.op != AtomicOp::Load;
        let ty = copy.old.ty(atomic.result);
        let operands = copy.all(&atomic.operands);
        let address = self.address(copy, &atomic.address, is_guarded);
        let runs = if is_guarded { copy.state[OK] } else { copy.builder.boolean(true) };
        let new =
            copy.builder.when(runs, |builder| vec![builder.atomic(ty, atomic.op, operands, address, atomic.order)]);
        copy.define(&[atomic.result], &new);
    }

    /// Whether a loop may be waiting for another invocation.
    fn may_wait(&self, repeat: &Loop) -> bool {
        self.has_checks
            && self.level(repeat) >= Level::Group
            && repeat.body.any(&|kind| matches!(kind, Kind::Atomic(_)))
    }

    fn level(&self, repeat: &Loop) -> Level {
        self.uniformity.loops[&repeat.exit.label]
    }

    /// Tells the group of faults from before this barrier. One from after it has a later epoch,
    /// so all invocations give the same answer however fast each is.
    fn barrier(&self, copy: &mut Rebuilder<'_>, barrier: Barrier, flag: MemoryId) {
        let epoch = copy.state[EPOCH];
        let builder = &mut copy.builder;
        let stopped = builder.not(copy.state[OK]);
        builder.when(stopped, |builder| vec![atomic(builder, AtomicOp::UMax, flag, vec![epoch])]);
        builder.push(Kind::Barrier(barrier));
        let earliest = atomic(builder, AtomicOp::Load, flag, Vec::new());
        let clean = builder.binary(BinaryOp::ULt, earliest, epoch);
        copy.state[EPOCH] = builder.binary_with(BinaryOp::Sub, epoch, 1);
        copy.state[GROUP_OK] = builder.and(copy.state[GROUP_OK], clean);
        stop_unless(copy, clean, 0, &[]);
    }

    /// Now and then, stops the invocation if another of the launch has reported a fault.
    fn poll(&self, copy: &mut Rebuilder<'_>) {
        let builder = &mut copy.builder;
        copy.state[SPINS] = builder.binary_with(BinaryOp::Add, copy.state[SPINS], 1);
        let phase = builder.binary_with(BinaryOp::URem, copy.state[SPINS], SPINS_PER_POLL);
        let due = builder.binary_with(BinaryOp::Eq, phase, 0);
        let faulted = builder.when(due, |builder| {
            let claim = atomic(builder, AtomicOp::Load, self.claim, Vec::new());
            let serial = serial(builder);
            vec![builder.binary(BinaryOp::Eq, claim, serial)]
        });
        let clean = builder.not(faulted[0]);
        stop_unless(copy, clean, 0, &[]);
    }

    /// Whether all who must leave a loop together are free of faults.
    fn may_continue(&self, copy: &mut Rebuilder<'_>, level: Level) -> Id {
        let ok = copy.state[OK];
        match copy.old.subgroup_size {
            _ if copy.builder.known(ok) == Some(1) => ok,
            _ if self.has_barriers && level <= Level::Group => copy.state[GROUP_OK],
            Some(_) if level == Level::Invariant => copy.state[GROUP_OK],
            Some(_) if level <= Level::Subgroup => {
                let builder = &mut copy.builder;
                let stopped = builder.not(ok);
                let ballot = builder.subgroup(SubgroupOp::Ballot, vec![stopped]);
                let any = ballot[1..].iter().fold(ballot[0], |all, &word| builder.or(all, word));
                let clean = builder.binary_with(BinaryOp::Eq, any, 0);
                stop_unless(copy, clean, 0, &[]);
                clean
            }
            _ => ok,
        }
    }
}

impl Rewrite for Faults<'_> {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        match (&statement.kind, self.group_flag) {
            (Kind::Check(check), _) => self.check(copy, check),
            (Kind::Load(load), _) => {
                let address = self.address(copy, &load.address, false);
                copy.load(load, address);
            }
            (Kind::Prefetch(address), _) => {
                let address = self.address(copy, address, false);
                copy.builder.push(Kind::Prefetch(address));
            }
            (Kind::Store(store), _) => self.store(copy, store),
            (Kind::Atomic(atomic), _) => self.atomic(copy, atomic),
            (Kind::Barrier(barrier), Some(flag)) if statement.kind.is_workgroup_barrier() => {
                self.barrier(copy, *barrier, flag);
            }
            _ => return copy.statement(self, statement),
        }
        None
    }

    fn changes_state(&self, repeat: &Loop) -> bool {
        let asks_others = |repeat: &Loop| {
            self.may_wait(repeat) || (self.has_checks && matches!(self.level(repeat), Level::Group | Level::Subgroup))
        };
        asks_others(repeat)
            || repeat.body.any(&|kind| match kind {
                Kind::Check(_) => true,
                Kind::Loop(inner) => asks_others(inner),
                _ => self.group_flag.is_some() && kind.is_workgroup_barrier(),
            })
    }

    fn loop_head(&mut self, copy: &mut Rebuilder<'_>, repeat: &Loop) {
        if self.may_wait(repeat) {
            self.poll(copy);
        }
        let condition = self.may_continue(copy, self.level(repeat));
        if copy.builder.known(condition) == Some(1) {
            return;
        }
        let zeros = repeat.exit.params.iter().map(|&id| copy.builder.constant(copy.old.ty(id), 0)).collect();
        let label = copy.builder.label();
        let arms = Box::new([Jump::to(label), copy.jump(repeat.exit.label, zeros)].map(Block::empty));
        // This is not `push_if`: another invocation's fault can spoil indices here, so they stay clamped.
        copy.builder.push(Kind::If(If { condition, arms, exit: Join::at(label) }));
    }
}
