//! Records commands into batches, and submits them. A batch's ticket is its timeline value.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use ash::vk;
use ka_core::Result;
use ka_core::backend::{DeviceKind, Ticket};

use crate::context::Context;
use crate::lock;

/// With [`MAX_COMMANDS`], this bounds the memory of work that nobody waits for.
const BATCHES: u64 = 4;
const MAX_COMMANDS: u32 = 512;
/// A batch goes out as soon as the device has fewer than this many to work on.
const BATCHES_AHEAD: u64 = 2;
/// Sleeping on the semaphore adds about 0.1 ms, so a wait polls for this long first.
const POLLING: Duration = Duration::from_millis(20);

/// What runs a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute,
    Transfer,
    Host,
}

impl Stage {
    fn scope(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        match self {
            Self::Compute => (Stages::COMPUTE_SHADER, Access::SHADER_READ, Access::SHADER_WRITE),
            Self::Transfer => (Stages::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE),
            Self::Host => (Stages::HOST, Access::HOST_READ, Access::empty()),
        }
    }
}

/// Finds the barrier that each command needs. Barriers chain, so one to the last command orders
/// the new one after all earlier ones, in this batch or not.
#[derive(Default)]
struct Order {
    last: Option<Stage>,
}

impl Order {
    /// The stage that must finish before `next` starts.
    fn before(&mut self, next: Stage) -> Option<Stage> {
        // The host is no link in the chain: the next command still follows the last one.
        if next == Stage::Host { self.last } else { self.last.replace(next) }
    }
}

pub struct Queue {
    raw: vk::Queue,
    family: u32,
    batches: Vec<(vk::CommandPool, vk::CommandBuffer)>,
    /// How many commands the open batch has, if one is open.
    open: Option<u32>,
    order: Order,
    /// How many [`Hold`]s there are.
    holds: u32,
}

impl Queue {
    pub fn new(device: &ash::Device, family: u32) -> Self {
        // SAFETY: the device was opened with one queue of this family.
        let raw = unsafe { device.get_device_queue(family, 0) };
        Self { raw, family, batches: Vec::new(), open: None, order: Order::default(), holds: 0 }
    }

    /// # Safety
    /// The device must be idle, and the queue must not be used again.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: the caller promises that no buffer of these pools is pending.
        self.batches.drain(..).for_each(|(pool, _)| unsafe { device.destroy_command_pool(pool, None) });
    }
}

/// While it lives, a batch goes out only when it is full or waited for.
pub struct Hold<'a>(&'a Context);

impl<'a> Hold<'a> {
    pub fn new(context: &'a Context) -> Self {
        lock(&context.queue).holds += 1;
        Self(context)
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        lock(&self.0.queue).holds -= 1;
    }
}

/// The open batch, for one operation.
pub struct Recorder<'a> {
    context: &'a Context,
    queue: &'a mut Queue,
    pub commands: vk::CommandBuffer,
}

impl Recorder<'_> {
    /// Orders the commands that follow, which run in `stage`, after all earlier ones.
    pub fn enter(&mut self, stage: Stage) {
        let Some(earlier) = self.queue.order.before(stage) else { return };
        let ((source, _, written), (destination, reads, writes)) = (earlier.scope(), stage.scope());
        let barrier = vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(reads | writes);
        // SAFETY: the buffer is recording, and the queue's lock guards its pool.
        unsafe {
            self.context.raw.cmd_pipeline_barrier(
                self.commands,
                source,
                destination,
                vk::DependencyFlags::empty(),
                &[barrier],
                &[],
                &[],
            )
        };
    }
}

impl Context {
    /// Records one operation, and returns the ticket that follows it.
    pub fn record(&self, operation: impl FnOnce(&mut Recorder<'_>)) -> Result<Ticket> {
        self.ensure_alive()?;
        let mut queue = lock(&self.queue);
        let (ticket, commands) = (self.recording.load(Relaxed), self.open_batch(&mut queue)?);
        // The signal that the host saw, and the next submission, order all finished work.
        if queue.open == Some(0) && self.completed.load(Acquire) + 1 == ticket {
            queue.order = Order::default();
        }
        operation(&mut Recorder { context: self, queue: &mut queue, commands });
        queue.open = queue.open.map(|count| count + 1);
        self.offer(&mut queue).map(|()| ticket)
    }

    /// Submits the open batch if it is full, or if the device would soon have nothing to do.
    pub fn offer(&self, queue: &mut Queue) -> Result<()> {
        let is_hungry = |completed: Ticket| self.recording.load(Relaxed) <= completed + BATCHES_AHEAD;
        let is_free = queue.open > Some(0) && queue.holds == 0;
        if queue.open >= Some(MAX_COMMANDS)
            || (is_free && (is_hungry(self.completed.load(Relaxed)) || is_hungry(self.poll()?)))
        {
            self.submit(queue)?;
        }
        Ok(())
    }

    fn open_batch(&self, queue: &mut Queue) -> Result<vk::CommandBuffer> {
        let ticket = self.recording.load(Relaxed);
        let slot = ((ticket - 1) % BATCHES) as usize;
        if slot == queue.batches.len() {
            let info = vk::CommandPoolCreateInfo::default()
                .queue_family_index(queue.family)
                .flags(vk::CommandPoolCreateFlags::TRANSIENT);
            // SAFETY: the device is open. A pool whose buffer cannot be made is destroyed unused.
            unsafe {
                let pool = self.check("record commands", self.raw.create_command_pool(&info, None))?;
                let buffers = self.raw.allocate_command_buffers(
                    &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
                );
                queue.batches.push((
                    pool,
                    self.check("record commands", buffers)
                        .inspect_err(|_| self.raw.destroy_command_pool(pool, None))?[0],
                ));
            }
        }
        let (pool, commands) = queue.batches[slot];
        if queue.open.is_none() {
            self.wait_submitted(ticket.saturating_sub(BATCHES))?;
            // SAFETY: the last batch in this slot has finished, and the queue's lock guards the pool.
            unsafe {
                self.check("record commands", self.raw.reset_command_pool(pool, vk::CommandPoolResetFlags::empty()))?;
                self.check(
                    "record commands",
                    self.raw.begin_command_buffer(
                        commands,
                        &vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT),
                    ),
                )?;
            }
            queue.open = Some(0);
        }
        Ok(commands)
    }

    fn submit(&self, queue: &mut Queue) -> Result<()> {
        let (ticket, commands) = ([self.recording.load(Relaxed)], [self.open_batch(queue)?]);
        // A signal alone does not make the device's writes visible to the host.
        Recorder { context: self, queue, commands: commands[0] }.enter(Stage::Host);
        queue.open = None;
        let (signal, mut values) =
            ([self.timeline], vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&ticket));
        let info =
            vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&signal).push_next(&mut values);
        // SAFETY: the buffer is recording, the lock guards the queue, and tickets only grow.
        let submitted = unsafe {
            self.raw
                .end_command_buffer(commands[0])
                .and_then(|()| self.raw.queue_submit(queue.raw, &[info], vk::Fence::null()))
        };
        self.check_fatal("submit work", submitted)?;
        self.recording.store(ticket[0] + 1, Relaxed);
        Ok(())
    }

    fn poll(&self) -> Result<Ticket> {
        // SAFETY: the semaphore is this device's timeline.
        let value = self.check("query the device", unsafe { self.raw.get_semaphore_counter_value(self.timeline) })?;
        // Some drivers report a lost device as the greatest value.
        self.check("query the device", if value == u64::MAX { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) })?;
        Ok(self.completed.fetch_max(value, Release).max(value))
    }

    fn wait_submitted(&self, ticket: Ticket) -> Result<()> {
        if self.completed.load(Acquire) >= ticket {
            return Ok(());
        }
        // A software driver needs the core that polling would take.
        let (start, polls) = (Instant::now(), self.description.kind != DeviceKind::SoftwareVulkan);
        while polls && start.elapsed() < POLLING {
            if self.poll()? >= ticket {
                return Ok(());
            }
            std::hint::spin_loop();
        }
        let (semaphores, values) = ([self.timeline], [ticket]);
        // SAFETY: the semaphore is this device's timeline, and the value has been submitted.
        self.check("wait for the device", unsafe {
            self.raw
                .wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values), u64::MAX)
        })?;
        self.poll().map(drop)
    }

    /// Submits the batch of a ticket if it is still open, and returns the latest submitted one up to it.
    pub fn flush(&self, ticket: Ticket) -> Result<Ticket> {
        self.ensure_alive()?;
        let mut queue = lock(&self.queue);
        if queue.open > Some(0) && ticket >= self.recording.load(Relaxed) {
            self.submit(&mut queue)?;
        }
        Ok(ticket.min(self.recording.load(Relaxed) - 1))
    }

    /// Waits for all work up to a ticket. Other threads can record meanwhile.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        let ticket = self.flush(ticket)?;
        // The next batch can be opened for free while the device works, if its slot is free.
        if let Ok(mut queue) = self.queue.try_lock()
            && self.recording.load(Relaxed) <= self.completed.load(Acquire) + BATCHES
        {
            self.open_batch(&mut queue)?;
        }
        self.wait_submitted(ticket)?;
        self.ensure_alive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Software drivers run commands in order anyway, so only this shows a missing barrier.
    #[test]
    fn every_command_waits_for_the_one_before_it() {
        let (mut order, mut rng) = (Order::default(), fastrand::Rng::with_seed(3));
        let mut commands = Vec::new();
        for _ in 0..200 {
            let stage = [Stage::Compute, Stage::Transfer, Stage::Host][rng.usize(..3)];
            assert_eq!(order.before(stage), commands.last().copied());
            commands.extend((stage != Stage::Host).then_some(stage));
        }
    }
}
