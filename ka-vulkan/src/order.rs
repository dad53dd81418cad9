//! Finds the barrier that each command needs.

use ash::vk;

/// What runs a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute,
    Transfer,
    Host,
}

impl Stage {
    /// The stage, how it reads and how it writes.
    fn scope(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        match self {
            Self::Compute => (Stages::COMPUTE_SHADER, Access::SHADER_READ, Access::SHADER_WRITE),
            Self::Transfer => (Stages::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE),
            Self::Host => (Stages::HOST, Access::HOST_READ, Access::empty()),
        }
    }
}

pub struct Barrier {
    pub source: vk::PipelineStageFlags,
    pub destination: vk::PipelineStageFlags,
    pub memory: vk::MemoryBarrier<'static>,
}

/// Barriers chain, so one to the last command orders the new one after all earlier ones, in this
/// batch or not.
#[derive(Default)]
pub struct Order {
    last: Option<Stage>,
    /// Whether a command since the last barrier to the host may have written the host's memory.
    has_written_host: bool,
}

impl Order {
    /// The barrier before a command of this stage.
    pub fn before(&mut self, next: Stage) -> Option<Barrier> {
        // That barrier takes over a microsecond, and the host reads nothing but its own memory.
        if next == Stage::Host && !std::mem::take(&mut self.has_written_host) {
            return None;
        }
        // The host is no link in the chain: the next command still follows the last one.
        let earlier = if next == Stage::Host { self.last } else { self.last.replace(next) }?;
        let (source, _, written) = earlier.scope();
        let (destination, reads, writes) = next.scope();
        let memory = vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(reads | writes);
        Some(Barrier { source, destination, memory })
    }

    /// The last command may write the host's memory.
    pub fn writes_host(&mut self) {
        self.has_written_host = true;
    }

    /// The host has seen the signal after the last command. With the next submission, that orders it.
    pub fn all_finished(&mut self) {
        self.last = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Software drivers run commands in order anyway, and the validation layer cannot see what a kernel touches.
    #[test]
    fn every_command_waits_for_the_writes_of_the_one_before_it() {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let kinds = [
            (Stage::Compute, Stages::COMPUTE_SHADER, Access::SHADER_WRITE, Access::SHADER_READ),
            (Stage::Transfer, Stages::TRANSFER, Access::TRANSFER_WRITE, Access::TRANSFER_READ),
            (Stage::Host, Stages::HOST, Access::empty(), Access::HOST_READ),
        ];
        let mut order = Order::default();
        let mut rng = fastrand::Rng::with_seed(3);
        let mut unfinished = None;
        let mut has_written_host = false;
        for _ in 0..500 {
            let (stage, stages, writes, reads) = kinds[rng.usize(..3)];
            let found = order.before(stage).map(|Barrier { source, destination, memory }| {
                ((source, memory.src_access_mask), destination, memory.dst_access_mask)
            });
            let is_needed = stage != Stage::Host || std::mem::take(&mut has_written_host);
            assert_eq!(found, unfinished.filter(|_| is_needed).map(|earlier| (earlier, stages, reads | writes)));
            if stage != Stage::Host && rng.u8(..3) == 0 {
                order.writes_host();
                has_written_host = true;
            }
            unfinished = (stage != Stage::Host).then_some((stages, writes)).or(unfinished);
            if rng.u8(..10) == 0 {
                order.all_finished();
                unfinished = None;
            }
        }
    }
}
