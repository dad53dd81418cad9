//! What the pass knows at the current point of the code.

use crate::ir::{BarrierScope, Id, Kind, MemoryId};
use crate::passes::analysis::uniformity::{Level, Uniformity};
use crate::target::Target;

// The positions in `Rebuilder::state`.
/// Whether the invocation has passed every check so far.
pub const OK: usize = 0;
/// Counts the passes of loops that may wait for another invocation.
pub const SPINS: usize = 1;
/// Counts the passes of loops that the whole workgroup runs in step.
pub const PASSES: usize = 2;

pub struct Faults<'a> {
    pub uniformity: &'a Uniformity,
    pub target: &'a Target,
    /// Whether a faulted invocation may end at all.
    pub may_end: bool,
    pub has_barriers: bool,
    /// Whether any loop may be waiting for another invocation.
    pub has_waits: bool,
    /// How many statements that need other invocations are still to come. A loop with one counts until it ends.
    pub meetings_ahead: usize,
    /// Whether there may be a ghost by now, in which case the others compute on what it failed to give them.
    pub is_spoilt: bool,
    pub batch: Option<Batch>,
    pub claim: MemoryId,
    pub record: MemoryId,
    /// Is set once any invocation of the workgroup is a ghost. `None` if there is no room for it.
    pub group_flag: Option<MemoryId>,
}

/// The checks that have not been tested yet.
pub struct Batch {
    /// [`OK`] before the first of them.
    pub was_ok: Id,
    pub checks: Vec<PendingCheck>,
    /// Who may disagree on whether any fails.
    pub level: Level,
}

pub struct PendingCheck {
    pub condition: Id,
    /// The message's number, then its words.
    pub record: Vec<Id>,
}

/// Whether a statement needs other invocations to reach it too.
pub fn is_meeting(kind: &Kind) -> bool {
    match kind {
        Kind::Barrier(barrier) => barrier.scope != BarrierScope::Fence,
        _ => kind.exchanges(),
    }
}

impl Faults<'_> {
    /// Whether an invocation may end here, whatever the others do.
    pub fn is_alone(&self) -> bool {
        self.may_end && self.meetings_ahead == 0
    }

    /// Whether the invocations that fail a check of this level may end here. If it is uniform, all of them do.
    pub fn ends_at(&self, level: Level) -> bool {
        self.is_alone() || (self.may_end && level <= Level::Group)
    }
}
