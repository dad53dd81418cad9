//! Walks the module, and decides where each batch of checks ends.

use super::state::{Faults, OK, is_meeting};
use crate::ir::{Block, Jump, Kind, Loop, Matrix, Module, Space, Statement};
use crate::passes::analysis::uniformity::Uniformity;
use crate::passes::rebuild::{Rebuilder, Rewrite};
use crate::signature::{FAULT_CLAIM, FAULT_RECORD};
use crate::target::{Engine, Target};

/// What a faulted invocation does once it has reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It ends as soon as it can.
    Early,
    /// It stays a ghost, so that invocations can be merged later. The module must have no loop.
    Never,
}

pub fn lower(module: &Module, uniformity: &Uniformity, target: &Target, ending: Ending) -> Module {
    let mut copy = Rebuilder::new(module);
    let builder = &mut copy.builder;
    let has_barriers = module.body.any(&Kind::is_workgroup_barrier);
    let needs_flag = has_barriers && !uniformity.checks.is_empty() && has_room_for_flag(module, target);
    let mut meetings_ahead = 0;
    module.body.visit(&mut |statement| meetings_ahead += usize::from(is_meeting(&statement.kind)));
    let mut pass = Faults {
        uniformity,
        target,
        may_end: ending == Ending::Early,
        has_barriers,
        has_waits: false,
        meetings_ahead,
        is_spoilt: false,
        batch: None,
        claim: builder.memory(Space::buffer(FAULT_CLAIM), 0),
        record: builder.memory(Space::buffer(FAULT_RECORD), 0),
        group_flag: needs_flag.then(|| builder.memory(Space::Shared { zeroed: true }, 4)),
    };
    pass.has_waits = module.body.any(&|kind| matches!(kind, Kind::Loop(repeat) if pass.may_wait(repeat)));
    copy.state = vec![builder.boolean(true), builder.word(0), builder.word(0)];
    copy.finish(&mut pass)
}

/// A kernel that fills shared memory to the last byte still runs, and only ends later after a fault.
fn has_room_for_flag(module: &Module, target: &Target) -> bool {
    let limit = target.capabilities.max_shared_bytes;
    crate::passes::lower::shared::lay_out(module, limit.saturating_sub(16)).is_ok()
}

/// Whether a construct only computes and accesses memory, so that a batch can go on past it.
fn is_transparent(kind: &Kind) -> bool {
    let is_plain = |block: &Block| {
        block.statements.iter().all(|inner| matches!(inner.kind, Kind::Let(_) | Kind::Load(_) | Kind::Store(_)))
    };
    matches!(kind, Kind::If(branch) if branch.arms.iter().all(|arm| is_plain(arm) && arm.jump.label == branch.exit.label))
}

impl Faults<'_> {
    fn repeat(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement, repeat: &Loop) -> Option<Jump> {
        let has_meeting = usize::from(repeat.body.any(&is_meeting));
        self.is_spoilt |= self.makes_ghosts(repeat);
        self.meetings_ahead += has_meeting;
        let jump = copy.statement(self, statement);
        self.meetings_ahead -= has_meeting;
        jump
    }
}

impl Rewrite for Faults<'_> {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        self.end_ghosts(copy);
        match &statement.kind {
            Kind::Let(_) => return copy.statement(self, statement),
            Kind::Check(check) => {
                self.check(copy, check);
                // A processor predicts the branch, so that costs it less than a clamp.
                if self.target.engine == Engine::Native {
                    self.test_batch(copy);
                }
            }
            Kind::Load(load) => {
                let address = self.address(copy, &load.address, false);
                copy.load(load, address);
            }
            Kind::Prefetch(address) => {
                let address = self.address(copy, address, false);
                copy.builder.push(Kind::Prefetch(address));
            }
            Kind::Store(store) => self.store(copy, store),
            Kind::Atomic(atomic) => self.atomic(copy, atomic),
            kind if self.batch.is_some() && is_transparent(kind) => {
                let batch = self.batch.take();
                // The arms must not take the batch's failures for a ghost's, which have been reported.
                self.meetings_ahead += 1;
                let jump = copy.statement(self, statement);
                self.meetings_ahead -= 1;
                self.batch = batch;
                return jump;
            }
            kind => {
                self.test_batch(copy);
                self.end_ghosts(copy);
                if let Kind::Loop(repeat) = kind {
                    return self.repeat(copy, statement, repeat);
                }
                self.meetings_ahead -= usize::from(is_meeting(kind));
                if let Kind::Matrix(matrix @ Matrix { address: Some(address), .. }) = kind {
                    self.matrix(copy, matrix, address);
                    return None;
                }
                return copy.statement(self, statement);
            }
        }
        None
    }

    fn changes(&self, repeat: &Loop, variable: usize) -> bool {
        // The counters cost nothing where no pass counts, since they are then dead code.
        variable != OK || self.makes_ghosts(repeat)
    }

    fn loop_head(&mut self, copy: &mut Rebuilder<'_>, repeat: &Loop) {
        self.start_pass(copy, repeat);
    }

    fn block_end(&mut self, copy: &mut Rebuilder<'_>) {
        self.test_batch(copy);
    }
}
