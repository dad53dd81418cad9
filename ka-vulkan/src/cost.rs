//! Guesses how long a launch may take. A desktop's driver gives each batch a few seconds, and then resets the device.

use ka_core::ir::{Kind, Lowered};

use crate::batch::FULL_LOAD;

/// The statements of a full batch, over all invocations. An integrated GPU streams through them in about 0.2 s.
const STATEMENTS: u64 = 1 << 34;
/// A kernel with a loop can take any time, so a batch has only this many.
const LOOPING_LAUNCHES: u32 = 16;

/// The cost of a kernel.
pub struct Cost {
    group_statements: u64,
    has_loop: bool,
}

impl Cost {
    pub fn new(Lowered { module, coarsening, .. }: &Lowered) -> Self {
        Self {
            group_statements: module.body.size() as u64 * u64::from(module.group_size) / u64::from(*coarsening),
            has_loop: module.body.any(&|kind| matches!(kind, Kind::Loop(_))),
        }
    }

    /// What so many workgroups add to a batch.
    pub fn load(&self, groups: u64) -> u32 {
        let share = self.group_statements.saturating_mul(groups) / (STATEMENTS / u64::from(FULL_LOAD));
        let least = if self.has_loop { FULL_LOAD / LOOPING_LAUNCHES } else { 1 };
        share.clamp(least.into(), FULL_LOAD.into()) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_launch_fills_a_batch() {
        let cost = Cost { group_statements: 20 * 256, has_loop: false };
        assert_eq!([1, 1 << 20, 1 << 22, u64::MAX].map(|groups| cost.load(groups)), [1, 160, FULL_LOAD, FULL_LOAD]);
    }
}
