//! Finds data races, reads of memory that nothing wrote, and endless waits.
//!
//! Workgroups run one after another. Each unit of memory remembers its last write and two reads,
//! and a new access races with one that no barrier, and no release and acquire, stands behind.

use std::sync::Mutex;

use ka_core::ir::{
    Atomic, AtomicOp, BarrierScope, IndexVec, Kind, Load, Memory, MemoryId, Module, Space, Statement, Store,
};
use ka_core::signature::RESERVED_BUFFERS;
use ka_core::{Error, Location, error, lock};
use rustc_hash::FxHashMap;

use crate::memory::Span;
use crate::register::Mask;

/// A loop that polls the same atomics this often, and changes nothing, will never end: no other
/// workgroup is running.
const MAX_IDLE_PASSES: u32 = 1 << 16;
const PAGE: u64 = 256;

/// Which bytes of a buffer have been written.
pub type Written = Mutex<Vec<bool>>;

#[derive(Clone, Copy, Default)]
struct Access {
    /// 0 if there has been none.
    time: u64,
    group: u64,
    /// An index into [`Sanitizer::sites`].
    site: u32,
    lane: u16,
    atomic: bool,
    writes: bool,
}

/// The last write, a read that may still race, and the last read.
type History = [Access; 3];

struct Shadow {
    /// The size of the smallest access, which no larger one splits.
    unit: u64,
    /// Whether the kernel writes it. Otherwise nothing can race.
    changes: bool,
    pages: FxHashMap<u64, Box<[History; PAGE as usize]>>,
}

/// What a loop has seen on its last pass.
#[derive(Default)]
pub struct Watch {
    polled: u64,
    step: u64,
    changes: u64,
    idle: u32,
}

pub struct Sanitizer<'a> {
    module: &'a Module,
    /// For each of the launch's buffers, with the offset at which the kernel sees it.
    written: Vec<(&'a Written, u64)>,
    shadows: IndexVec<MemoryId, Shadow>,
    sites: Vec<Location>,
    site_of: FxHashMap<Location, u32>,
    group: u64,
    /// Advances with each barrier, release and acquire.
    time: u64,
    group_barrier: u64,
    subgroup_barriers: Vec<u64>,
    released: u64,
    acquired: u64,
    /// A sum over the addresses of all atomic operations so far, and the last of those.
    polled: (u64, Location),
    changes: u64,
    /// The first finding.
    pub report: Option<Error>,
    /// Whether a loop had to be cut short, which makes the rest of the launch meaningless.
    pub stuck: bool,
}

impl<'a> Sanitizer<'a> {
    pub fn new(module: &'a Module, written: Vec<(&'a Written, u64)>) -> Self {
        let mut shadows: IndexVec<MemoryId, Shadow> =
            module.memories.iter().map(|_| Shadow { unit: 4, changes: false, pages: FxHashMap::default() }).collect();
        module.body.visit(&mut |Statement { kind, .. }| {
            let Some(shadow) = kind.address().map(|address| &mut shadows[address.memory]) else { return };
            shadow.changes |= kind.writes();
            if let Kind::Load(Load { bytes, .. }) | Kind::Store(Store { bytes, .. }) = kind {
                shadow.unit = shadow.unit.min((*bytes).into());
            }
        });
        Self {
            module,
            written,
            shadows,
            sites: Vec::new(),
            site_of: FxHashMap::default(),
            group: 0,
            time: 1,
            group_barrier: 0,
            subgroup_barriers: vec![0; module.group_size as usize],
            released: 0,
            acquired: 0,
            polled: Default::default(),
            changes: 0,
            report: None,
            stuck: false,
        }
    }

    pub fn start_group(&mut self, group: u64) {
        self.group = group;
        self.acquired = 0;
        let is_shared = |memory: &Memory| matches!(memory.space, Space::Shared { .. });
        self.shadows
            .iter_mut()
            .zip(&self.module.memories)
            .filter(|(_, memory)| is_shared(memory))
            .for_each(|(shadow, _)| shadow.pages.clear());
    }

    fn subgroup_of(&self, lane: usize) -> usize {
        lane / self.module.subgroup_size.unwrap_or(1) as usize
    }

    pub fn barrier(&mut self, scope: BarrierScope, mask: &Mask) {
        self.time += 1;
        match scope {
            BarrierScope::Workgroup => self.group_barrier = self.time,
            BarrierScope::Subgroup => mask.for_each(self.module.group_size as usize, |lane| {
                let subgroup = self.subgroup_of(lane);
                self.subgroup_barriers[subgroup] = self.time;
            }),
            BarrierScope::Fence => self.acquired = std::mem::replace(&mut self.released, self.time),
            BarrierScope::Converged => {}
        }
    }

    /// Vulkan gives the lanes of one atomic operation no order, so every other group goes backwards.
    pub fn reverses_atomics(&self) -> bool {
        self.group % 2 == 1
    }

    pub fn note_change(&mut self, changed: bool) {
        self.changes += u64::from(changed);
    }

    /// Call it before each pass of a loop.
    pub fn should_stop(&mut self, watch: &mut Watch) -> bool {
        let step = self.polled.0.wrapping_sub(watch.polled);
        let idle = step != 0 && (step, self.changes) == (watch.step, watch.changes);
        *watch =
            Watch { polled: self.polled.0, step, changes: self.changes, idle: if idle { watch.idle + 1 } else { 0 } };
        if watch.idle == MAX_IDLE_PASSES {
            let name = self.module.name;
            let group = self.group;
            let at = self.polled.1;
            self.report.get_or_insert(error!(
                Sanitizer,
                "kernel `{name}` waits for ever at {at}: workgroup {group} needs another invocation to make progress, which a device does not promise"
            ));
            self.stuck = true;
        }
        self.stuck
    }

    fn is_ordered(&self, earlier: &Access, lane: usize) -> bool {
        let subgroup = self.subgroup_of(lane);
        let in_group = || {
            usize::from(earlier.lane) == lane
                || earlier.time < self.group_barrier
                || (self.subgroup_of(earlier.lane.into()) == subgroup
                    && earlier.time < self.subgroup_barriers[subgroup])
        };
        earlier.time == 0 || earlier.time < self.acquired || (earlier.group == self.group && in_group())
    }

    fn describe(&self, access: &Access) -> String {
        let atomic = if access.atomic { "an atomic" } else { "a" };
        let what = if access.writes { "write" } else { "read" };
        let global = access.group * u64::from(self.module.group_size) + u64::from(access.lane);
        format!(
            "{atomic} {what} at {} by invocation {global} (local index {} of workgroup {})",
            self.sites[access.site as usize], access.lane, access.group
        )
    }

    pub fn access(&mut self, statement: &Statement, lane: usize, span: Span<'_>, offset: u64, bytes: u32) {
        let Some(memory) = statement.kind.address().map(|address| address.memory) else { return };
        let (space, written) = match self.module.space(memory) {
            Space::Buffer(buffer) if buffer.index >= RESERVED_BUFFERS => {
                ("device", Some(self.written[buffer.index as usize]))
            }
            Space::Shared { .. } => ("shared", None),
            _ => return,
        };
        if let Kind::Atomic(Atomic { order, .. }) = statement.kind {
            self.polled =
                (self.polled.0.wrapping_add((offset + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)), statement.location);
            self.time += u64::from(order.release);
            if order.acquire {
                self.acquired = self.released;
            }
            if order.release {
                self.released = self.time;
            }
        }
        let site = *self.site_of.entry(statement.location).or_insert_with(|| {
            self.sites.push(statement.location);
            self.sites.len() as u32 - 1
        });
        let atomic = matches!(statement.kind, Kind::Atomic(_));
        let writes = statement.kind.writes();
        let access = Access { time: self.time, group: self.group, site, lane: lane as u16, atomic, writes };
        let name = self.module.name;
        let reads = !matches!(statement.kind, Kind::Store(_) | Kind::Atomic(Atomic { op: AtomicOp::Store, .. }));
        if !span.contains(offset, bytes) {
            self.report.get_or_insert(error!(
                Sanitizer,
                "kernel `{name}` goes outside its {space} memory: {}",
                self.describe(&access)
            ));
            return;
        }
        let mut unwritten = written.is_some_and(|(written, start)| {
            let flags = &mut lock(written)[(start + offset) as usize..][..bytes as usize];
            let unwritten = flags.contains(&false);
            flags.fill(writes || !unwritten);
            unwritten
        });
        let Shadow { unit, changes, .. } = self.shadows[memory];
        for index in (offset / unit..(offset + u64::from(bytes)) / unit).filter(|_| written.is_none() || changes) {
            let history = *self.history(memory, index);
            unwritten |= written.is_none() && history[0].time == 0;
            let conflicts = |earlier: &&Access| {
                (earlier.writes || writes) && !(earlier.atomic && atomic) && !self.is_ordered(earlier, lane)
            };
            if let Some(earlier) = history.iter().find(conflicts).filter(|_| self.report.is_none()) {
                let earlier = self.describe(earlier);
                let later = self.describe(&access);
                self.report = Some(error!(
                    Sanitizer,
                    "kernel `{name}` has a data race in {space} memory: {earlier} and {later} have no barrier between them"
                ));
            }
            let kept = if self.is_ordered(&history[1], lane) { history[2] } else { history[1] };
            *self.history(memory, index) =
                if writes { [access, history[1], history[2]] } else { [history[0], kept, access] };
        }
        if unwritten && reads && self.report.is_none() {
            self.report = Some(error!(
                Sanitizer,
                "kernel `{name}` reads uninitialised {space} memory, which nothing has written: {}",
                self.describe(&access)
            ));
        }
    }

    fn history(&mut self, memory: MemoryId, index: u64) -> &mut History {
        let page = self.shadows[memory]
            .pages
            .entry(index / PAGE)
            .or_insert_with(|| Box::new([History::default(); PAGE as usize]));
        &mut page[(index % PAGE) as usize]
    }
}
