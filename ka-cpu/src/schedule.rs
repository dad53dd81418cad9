//! Shares a launch among threads, or keeps it on the caller's if it would be over before they woke.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ka_core::Result;
use ka_core::ir::Module;

use crate::threads::{in_pool, threads};

/// About what it takes to wake the threads and to hear from them again.
const WAKING: Duration = Duration::from_micros(50);
/// How many shares each thread takes, which evens out their speeds and their work.
const SHARES_PER_THREAD: u64 = 64;

/// How one kernel is shared.
pub struct Schedule {
    group_size: u32,
    /// The fewest lanes of a workgroup that a thread can take.
    least_lanes: u32,
    /// Workgroups are cut only until each thread has so many pieces.
    pieces_per_thread: u64,
    /// How long a workgroup took at the last launch, in nanoseconds.
    pace: AtomicU64,
}

impl Schedule {
    /// The interpreter is slow with few lanes, so it gets larger pieces.
    pub fn new(module: &Module, is_interpreted: bool) -> Self {
        let (least_lanes, pieces_per_thread) = if is_interpreted { (32, 2) } else { (1, SHARES_PER_THREAD) };
        let group_size = module.group_size;
        let is_divisible = !module.grouped && !module.cooperative && group_size.is_power_of_two();
        let least_lanes = if is_divisible { least_lanes.min(group_size) } else { group_size };
        Self { group_size, least_lanes, pieces_per_thread, pace: u64::MAX.into() }
    }

    /// Runs every workgroup. Each thread calls `worker` with a number of lanes and a supply of pieces that have so many.
    pub fn run(&self, groups: u64, worker: impl Fn(u32, &mut Pieces<'_>) -> Result<()> + Sync) -> Result<()> {
        let start = Instant::now();
        let mut done = 0;
        let is_quick = self.pace.load(Relaxed).saturating_mul(groups) < WAKING.as_nanos() as u64;
        if is_quick || threads() == 1 || (groups == 1 && self.least_lanes == self.group_size) {
            // This launch may be much slower than the last, so it looks at the clock after 1, 2, 4 and so on.
            let mut goes_on = |&group: &u64| {
                done = group;
                !(group.is_power_of_two() && threads() > 1 && start.elapsed() > WAKING)
            };
            let mut pieces = (0..).take_while(|group| goes_on(group) && *group < groups).map(|group| (group, 0));
            worker(self.group_size, &mut pieces)?;
        }
        let mut busy = start.elapsed();
        if done < groups {
            busy += self.in_parallel(done..groups, worker)?;
        }
        self.pace.store(busy.as_nanos() as u64 / groups, Relaxed);
        Ok(())
    }

    /// Returns the sum of the threads' times.
    fn in_parallel(
        &self,
        groups: std::ops::Range<u64>,
        worker: impl Fn(u32, &mut Pieces<'_>) -> Result<()> + Sync,
    ) -> Result<Duration> {
        let shares = threads() as u64 * SHARES_PER_THREAD;
        let most_parts = u64::from(self.group_size / self.least_lanes);
        let parts = (threads() as u64 * self.pieces_per_thread)
            .div_ceil(groups.end - groups.start)
            .next_power_of_two()
            .min(most_parts);
        let lanes = self.group_size / parts as u32;
        let pieces = (groups.end - groups.start) * parts;
        let share = pieces.div_ceil(shares);
        let next = AtomicU64::new(0);
        let work = |_: rayon::BroadcastContext<'_>| {
            let start = Instant::now();
            let firsts = std::iter::repeat_with(|| next.fetch_add(share, Relaxed)).take_while(|&first| first < pieces);
            let own = firsts.flat_map(|first| first..pieces.min(first + share));
            let mut own =
                own.map(|piece| (groups.start + (piece >> parts.ilog2()), (piece & (parts - 1)) as u32 * lanes));
            worker(lanes, &mut own).map(|()| start.elapsed())
        };
        in_pool(|| rayon::broadcast(work)).into_iter().sum()
    }
}

/// Each is a workgroup and the first of some of its lanes.
pub type Pieces<'a> = dyn Iterator<Item = (u64, u32)> + 'a;
