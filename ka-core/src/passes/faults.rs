//! Turns checks into data flow, with no branch around an access.
//!
//! An invocation keeps a flag and its first fault, and reports that when it ends. After a fault
//! its indices are clamped, its writes are skipped and its loops end. It skips no barrier: a loop
//! that the whole group runs in step ends only when the whole group knows of the fault.

use super::rebuild::{Pass, Rebuilder};
use super::uniformity::{Level, Uniformity};
use crate::ir::{
    Address, AtomicOp, BarrierScope, BinaryOp, BufferSpace, Builder, Def, Id, Join, Jump, Kind, MemoryId, MemoryOrder,
    Module, Space, Statement, SubgroupOp, Term, Ty,
};
use crate::signature::{FAULT_CLAIM, FAULT_RECORD, SERIAL};
use crate::target::Target;

// The positions in `Rebuilder::state`.
/// Whether the invocation is still working.
const OK: usize = 0;
/// False only if the whole group knows that it has faulted.
const GROUP_OK: usize = 1;
/// Counts barriers down, to date a fault.
const EPOCH: usize = 2;
/// Counts passes of loops that may wait for another invocation.
const SPINS: usize = 3;
/// The message from 1; 0 if the invocation stopped for another's fault. Its words follow.
const MESSAGE: usize = 4;

/// A waiting loop asks this rarely whether the invocation that it waits for has faulted.
const SPINS_PER_POLL: u64 = 1024;

/// Each store that waits holds a register.
const MAX_WAITING_STORES: usize = 16;

struct Faults<'a> {
    uniformity: &'a Uniformity,
    target: &'a Target,
    has_checks: bool,
    has_barriers: bool,
    claim: MemoryId,
    /// Holds the epoch of the group's earliest fault, where a loop needs to know of it.
    group_flag: Option<MemoryId>,
    /// Stores that wait, each with its flag: for those that share its test, and for loads to start.
    stores: Vec<(Id, Statement)>,
}

pub fn lower(module: &Module, uniformity: &Uniformity, target: &Target) -> Module {
    let mut copy = Rebuilder::new(module);
    let mut words = None;
    module.body.visit(&mut |statement| {
        if let Kind::Check(_, _, sent) = &statement.kind {
            words = words.max(Some(sent.len()));
        }
    });
    let has_barriers = module.body.any(&is_barrier);
    let builder = &mut copy.builder;
    let needs_flag = words.is_some() && has_barriers && uniformity.loops.values().any(|&level| level == Level::Group);
    let mut pass = Faults {
        uniformity,
        target,
        has_checks: words.is_some(),
        has_barriers,
        claim: builder.memory(Space::Buffer(BufferSpace { index: FAULT_CLAIM, ..Default::default() }), 0),
        group_flag: needs_flag.then(|| builder.memory(Space::Shared { zeroed: true, offset: 0 }, 4)),
        stores: Vec::new(),
    };
    copy.state = vec![builder.boolean(true), builder.boolean(true), builder.word(u32::MAX)];
    copy.state.resize(MESSAGE + 1 + words.unwrap_or(0), builder.word(0));
    copy.statements(&mut pass, &module.body);
    pass.report(&mut copy);
    copy.builder.finish()
}

fn is_barrier(kind: &Kind) -> bool {
    matches!(kind, Kind::Barrier(BarrierScope::Workgroup, _))
}

fn word_at(memory: MemoryId, index: u32) -> Address {
    Address { memory, terms: Vec::new(), offset: 4 * index }
}

fn atomic(builder: &mut Builder, op: AtomicOp, memory: MemoryId, args: Vec<Id>) -> Id {
    let result = builder.result(Ty::I32);
    builder.push(Kind::Atomic(result, op, args, word_at(memory, 0), MemoryOrder::default()));
    result
}

fn serial(builder: &mut Builder) -> Id {
    builder.value(Ty::I32, Def::Param(SERIAL, u64::MAX))
}

/// Overwrites the record until a check fails, which keeps the condition out of the selects.
fn check(copy: &mut Rebuilder<'_>, condition: Id, message: u32, words: &[Id]) {
    let (ok, builder) = (copy.state[OK], &mut copy.builder);
    let message = builder.word(message);
    for (slot, &word) in copy.state[MESSAGE..].iter_mut().zip([message].iter().chain(words)) {
        *slot = builder.select(ok, word, *slot);
    }
    copy.state[OK] = builder.and(ok, condition);
}

impl Faults<'_> {
    /// The first invocation of the launch to get here writes the record.
    fn report(&self, copy: &mut Rebuilder<'_>) {
        let (state, builder) = (&copy.state, &mut copy.builder);
        let (stopped, own_fault) = (builder.not(state[OK]), builder.non_zero(state[MESSAGE]));
        let faulted = builder.and(stopped, own_fault);
        builder.when(faulted, |builder| {
            let serial = serial(builder);
            let previous = atomic(builder, AtomicOp::Swap, self.claim, vec![serial]);
            let claimed = builder.binary(BinaryOp::Eq, previous, serial);
            let first = builder.not(claimed);
            builder.when(first, |builder| {
                let record =
                    builder.memory(Space::Buffer(BufferSpace { index: FAULT_RECORD, ..Default::default() }), 0);
                for (index, &word) in (0..).zip([serial].iter().chain(&state[MESSAGE..])) {
                    builder.push(Kind::Store(vec![word], word_at(record, index), 4));
                }
                Vec::new()
            })
        });
    }

    /// Clamps each index that a fault could have spoilt, and moves constants into the offset.
    fn address(&self, copy: &mut Rebuilder<'_>, old: &Address, skipped_on_fault: bool) -> Address {
        let Address { memory, terms, mut offset } = copy.address(old);
        let builder = &mut copy.builder;
        let speculated = self.target.bugs.speculates_loads && !skipped_on_fault;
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
            let total = constant
                .checked_mul(stride.into())
                .and_then(|bytes| i32::try_from(bytes.checked_add(offset.into())?).ok());
            if let Some(total) = total {
                (index, offset) = (rest, total as u32);
            }
            if builder.known(index) != Some(0) {
                kept.push(Term { index, stride, len });
            }
        }
        Address { memory, terms: kept, offset }
    }

    /// Whether a statement can go before the waiting stores. A driver will not move a load past a
    /// store, but distinct memories never overlap, and loads in flight are what fills the bus.
    fn may_overtake(&self, module: &Module, kind: &Kind) -> bool {
        let is_written =
            |memory| self.stores.iter().any(|store| store.1.kind.address().is_some_and(|a| a.memory == memory));
        match kind {
            Kind::Let(_) | Kind::Store(..) | Kind::Check(..) => true,
            Kind::Load(_, address, _) => {
                matches!(module.space(address.memory), Space::Buffer(_))
                    && !is_written(address.memory)
                    && self.stores.len() < MAX_WAITING_STORES
            }
            _ => false,
        }
    }

    fn may_wait(&self, kind: &Kind) -> bool {
        self.has_checks && self.level(kind) >= Level::Group && kind.any(&|kind| matches!(kind, Kind::Atomic(..)))
    }

    fn level(&self, kind: &Kind) -> Level {
        kind.exit().and_then(|exit| self.uniformity.loops.get(&exit.label)).copied().unwrap_or_default()
    }

    /// Tells the group of faults from before this barrier. One from after it has a later epoch,
    /// so all invocations give the same answer however fast each is.
    fn barrier(&self, copy: &mut Rebuilder<'_>, kind: &Kind, flag: MemoryId) {
        let (epoch, builder) = (copy.state[EPOCH], &mut copy.builder);
        let stopped = builder.not(copy.state[OK]);
        builder.when(stopped, |builder| vec![atomic(builder, AtomicOp::UMax, flag, vec![epoch])]);
        builder.push(kind.clone());
        let earliest = atomic(builder, AtomicOp::Load, flag, Vec::new());
        let clean = builder.binary(BinaryOp::ULt, earliest, epoch);
        copy.state[EPOCH] = builder.binary_with(BinaryOp::Sub, epoch, 1);
        copy.state[GROUP_OK] = builder.and(copy.state[GROUP_OK], clean);
        check(copy, clean, 0, &[]);
    }

    fn poll(&self, copy: &mut Rebuilder<'_>) {
        let builder = &mut copy.builder;
        copy.state[SPINS] = builder.binary_with(BinaryOp::Add, copy.state[SPINS], 1);
        let phase = builder.binary_with(BinaryOp::URem, copy.state[SPINS], SPINS_PER_POLL);
        let due = builder.binary_with(BinaryOp::Eq, phase, 0);
        let faulted = builder.when(due, |builder| {
            let (claim, serial) = (atomic(builder, AtomicOp::Load, self.claim, Vec::new()), serial(builder));
            vec![builder.binary(BinaryOp::Eq, claim, serial)]
        });
        let clean = builder.not(faulted[0]);
        check(copy, clean, 0, &[]);
    }

    /// Whether all who must leave a loop together are free of faults.
    fn may_continue(&self, copy: &mut Rebuilder<'_>, level: Level) -> Id {
        let ok = copy.state[OK];
        match copy.old.subgroup_size {
            _ if copy.builder.known(ok) == Some(1) => ok,
            _ if self.has_barriers && level <= Level::Group => copy.state[GROUP_OK],
            Some(_) if level == Level::Invariant => copy.state[GROUP_OK],
            Some(size) if level <= Level::Subgroup => {
                let builder = &mut copy.builder;
                let stopped = builder.not(ok);
                let ballot: Vec<Id> = (0..size.div_ceil(32)).map(|_| builder.result(Ty::I32)).collect();
                builder.push(Kind::Subgroup(ballot.clone(), SubgroupOp::Ballot, vec![stopped]));
                let any = ballot[1..].iter().fold(ballot[0], |all, &word| builder.or(all, word));
                let clean = builder.binary_with(BinaryOp::Eq, any, 0);
                check(copy, clean, 0, &[]);
                clean
            }
            _ => ok,
        }
    }
}

impl Pass for Faults<'_> {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        if !self.may_overtake(copy.old, &statement.kind) {
            self.block_end(copy);
        }
        match (&statement.kind, self.group_flag) {
            (Kind::Check(condition, message, words), _) => {
                let (condition, words) = (copy.value(*condition), copy.all(words));
                check(copy, condition, message + 1, &words);
                copy.builder.note_check(condition);
                if self.uniformity.checks[message] <= Level::Group {
                    copy.state[GROUP_OK] = copy.builder.and(copy.state[GROUP_OK], condition);
                }
            }
            (Kind::Load(results, address, bytes), _) => {
                let address = self.address(copy, address, false);
                copy.load(results, address, *bytes);
            }
            (Kind::Store(values, address, bytes), _) => {
                // Private values may steer a barrier, so they stay the same in a faulted invocation.
                let private = *copy.old.space(address.memory) == Space::Private;
                let kind = Kind::Store(copy.all(values), self.address(copy, address, !private), *bytes);
                if private {
                    copy.builder.push(kind)
                } else {
                    self.stores.push((copy.state[OK], Statement { kind, ..*statement }))
                }
            }
            (Kind::Atomic(result, op, args, address, order), _) => {
                let writes = statement.kind.writes();
                let (args, address) = (copy.all(args), self.address(copy, address, writes));
                let runs = if writes { copy.state[OK] } else { copy.builder.boolean(true) };
                let new = copy.builder.when(runs, |builder| {
                    let new = builder.result(copy.old.ty(*result));
                    builder.push(Kind::Atomic(new, *op, args, address, *order));
                    vec![new]
                });
                copy.define(&[*result], &new);
            }
            (kind, Some(flag)) if is_barrier(kind) => self.barrier(copy, kind, flag),
            _ => return copy.statement(self, statement),
        }
        None
    }

    fn changes_state(&self, kind: &Kind) -> bool {
        let votes = self.has_checks && matches!(self.level(kind), Level::Group | Level::Subgroup);
        votes
            || kind.any(&|kind| {
                matches!(kind, Kind::Check(..))
                    || (matches!(kind, Kind::Loop(..)) && self.may_wait(kind))
                    || (self.group_flag.is_some() && is_barrier(kind))
            })
            || (self.has_checks
                && kind.blocks()[0].any(&|inner| matches!(inner, Kind::Loop(..)) && self.changes_state(inner)))
    }

    fn loop_head(&mut self, copy: &mut Rebuilder<'_>, kind: &Kind) {
        let Kind::Loop(.., exit) = kind else { return };
        if self.may_wait(kind) {
            self.poll(copy);
        }
        let proceed = self.may_continue(copy, self.level(kind));
        if copy.builder.known(proceed) == Some(1) {
            return;
        }
        let zeros = exit.params.iter().map(|&id| copy.builder.constant(copy.old.ty(id), 0)).collect();
        let label = copy.builder.label();
        let arms = [Jump { label, args: Vec::new() }, copy.jump(exit.label, zeros)]
            .map(|jump| crate::ir::Block { statements: Vec::new(), jump });
        // Not `push_if`: another invocation's fault can spoil indices here, so they stay clamped.
        copy.builder.push(Kind::If(proceed, Box::new(arms), Join { label, params: Vec::new() }));
    }

    fn block_end(&mut self, copy: &mut Rebuilder<'_>) {
        for stores in std::mem::take(&mut self.stores).chunk_by(|a, b| a.0 == b.0) {
            copy.builder.when(stores[0].0, |builder| {
                builder.splice(stores.iter().map(|store| store.1.clone()));
                Vec::new()
            });
        }
    }
}
