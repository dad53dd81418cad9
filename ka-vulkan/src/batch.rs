//! Records commands into batches and submits them. `queue` decides when.

use std::sync::Arc;

use ash::vk;
use ka_core::backend::Ticket;
use ka_core::{ErrorKind, Result};

use crate::driver::Driver;
use crate::order::{Barrier, Order, Stage};
use crate::timeline::Timeline;

/// How many batches can exist at once. This bounds the memory of work that nobody waits for.
const SLOTS: u64 = 4;
const RECORD: &str = "record commands";
const SUBMIT: &str = "submit work";

/// How far the batch with the next ticket has come.
#[derive(Clone, Copy)]
enum State {
    Unopened,
    Open {
        commands: vk::CommandBuffer,
        operations: u32,
    },
    /// The driver had no memory to submit it, which can be tried again.
    Ended {
        commands: vk::CommandBuffer,
    },
}

/// A command buffer, in a pool of its own so that it is cheap to reset.
#[derive(Clone, Copy)]
struct Slot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

/// The Vulkan queue and a ring of command buffers. Vulkan wants one thread at a time on either,
/// which `&mut self` gives.
pub struct Batches {
    queue: vk::Queue,
    family: u32,
    slots: Vec<Slot>,
    state: State,
    ticket: Ticket,
    order: Order,
    driver: Arc<Driver>,
}

/// The open batch, for one operation.
pub struct Recorder<'a> {
    driver: &'a Driver,
    order: &'a mut Order,
    pub commands: vk::CommandBuffer,
}

impl Recorder<'_> {
    /// Orders the commands that follow, which run in `stage`, after all earlier ones.
    pub fn enter(&mut self, stage: Stage) {
        let Some(Barrier { source, destination, memory }) = self.order.before(stage) else { return };
        #[cfg(feature = "inject")]
        if self.driver.injector.as_ref().is_some_and(|injector| injector.skips_barriers()) {
            return;
        }
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the buffer is recording, and no other thread can reach its pool.
        unsafe { self.driver.raw.cmd_pipeline_barrier(self.commands, source, destination, flags, &[memory], &[], &[]) };
    }

    /// Makes what this operation writes to the host's memory visible there, once its batch has finished.
    pub fn show_to_host(&mut self) {
        self.order.writes_host();
    }
}

impl Batches {
    /// # Safety
    /// The queue must be the driver's and of this family, and nothing else may use it.
    pub unsafe fn new(driver: Arc<Driver>, queue: vk::Queue, family: u32) -> Self {
        Self { queue, family, slots: Vec::new(), state: State::Unopened, ticket: 1, order: Order::default(), driver }
    }

    /// The ticket of the batch that is being recorded, or will be next.
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// How many operations the open batch has.
    pub fn operations(&self) -> u32 {
        match self.state {
            State::Open { operations, .. } => operations,
            State::Unopened | State::Ended { .. } => 0,
        }
    }

    /// Records one operation, and returns the ticket that follows it. After an error, it has not been recorded.
    pub fn record(&mut self, timeline: &Timeline, operation: impl FnOnce(&mut Recorder<'_>)) -> Result<Ticket> {
        let commands = self.open(timeline)?;
        let operations = self.operations();
        if operations == 0 && timeline.completed() + 1 == self.ticket {
            self.order.all_finished();
        }
        operation(&mut Recorder { driver: &self.driver, order: &mut self.order, commands });
        self.state = State::Open { commands, operations: operations + 1 };
        Ok(self.ticket)
    }

    /// Opens the next batch ahead of its first operation, unless that would wait for its slot.
    pub fn open_early(&mut self, timeline: &Timeline) -> Result<()> {
        if self.ticket <= timeline.completed() + SLOTS {
            self.open(timeline)?;
        }
        Ok(())
    }

    fn open(&mut self, timeline: &Timeline) -> Result<vk::CommandBuffer> {
        match self.state {
            State::Open { commands, .. } => return Ok(commands),
            State::Ended { .. } => self.submit(timeline)?,
            State::Unopened => {}
        }
        let index = ((self.ticket - 1) % SLOTS) as usize;
        if index == self.slots.len() {
            self.slots.push(self.new_slot()?);
        }
        let Slot { pool, commands } = self.slots[index];
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        timeline.wait(self.ticket.saturating_sub(SLOTS))?;
        // SAFETY: the last batch in this slot has finished, and no other thread can reach the pool.
        unsafe {
            self.driver.call(RECORD, |raw| raw.reset_command_pool(pool, vk::CommandPoolResetFlags::empty()))?;
            self.driver.call(RECORD, |raw| raw.begin_command_buffer(commands, &info))?;
        }
        self.state = State::Open { commands, operations: 0 };
        Ok(commands)
    }

    fn new_slot(&self) -> Result<Slot> {
        let flags = vk::CommandPoolCreateFlags::TRANSIENT;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family).flags(flags);
        // SAFETY: the device has this family. A pool whose buffer cannot be made is destroyed unused.
        unsafe {
            let pool = self.driver.call(RECORD, |raw| raw.create_command_pool(&info, None))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let buffers = self.driver.call(RECORD, |raw| raw.allocate_command_buffers(&info));
            let buffers = buffers.inspect_err(|_| self.driver.raw.destroy_command_pool(pool, None))?;
            Ok(Slot { pool, commands: buffers[0] })
        }
    }

    /// Submits the batch, if it has any operation.
    pub fn submit(&mut self, timeline: &Timeline) -> Result<()> {
        let driver = &*self.driver;
        driver.ensure_alive()?;
        if let State::Open { commands, operations: 1.. } = self.state {
            // A signal alone does not make the device's writes visible to the host.
            Recorder { driver, order: &mut self.order, commands }.enter(Stage::Host);
            // SAFETY: the buffer is recording, and no other thread can reach its pool.
            let ended = driver.call(SUBMIT, |raw| unsafe { raw.end_command_buffer(commands) });
            // Work that was accepted is gone, which nothing can repair.
            ended.map_err(|cause| driver.lose(cause))?;
            self.state = State::Ended { commands };
        }
        let State::Ended { commands } = self.state else { return Ok(()) };
        let commands = [commands];
        let semaphores = [timeline.raw];
        let tickets = [self.ticket];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&tickets);
        let info =
            vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&semaphores).push_next(&mut values);
        // SAFETY: the buffer has ended, no other thread can reach the queue, and tickets only grow.
        let submitted = driver.call(SUBMIT, |raw| unsafe { raw.queue_submit(self.queue, &[info], vk::Fence::null()) });
        submitted.map_err(|cause| if cause.kind() == ErrorKind::OutOfMemory { cause } else { driver.lose(cause) })?;
        self.state = State::Unopened;
        self.ticket += 1;
        #[cfg(feature = "inject")]
        if let Some(injector) = &driver.injector {
            injector.count_submission();
        }
        Ok(())
    }
}

impl Drop for Batches {
    /// Waits for what was submitted, and discards the rest.
    fn drop(&mut self) {
        // SAFETY: no other thread can reach the queue. A lost device counts as idle.
        let _ = unsafe { self.driver.raw.queue_wait_idle(self.queue) };
        for slot in &self.slots {
            // SAFETY: the queue is idle, so no buffer of the pool is pending.
            unsafe { self.driver.raw.destroy_command_pool(slot.pool, None) };
        }
    }
}
