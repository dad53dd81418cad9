//! Records commands into batches and submits them. `queue` decides when.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ash::vk;
use ka_core::backend::Ticket;
use ka_core::{ErrorKind, Result, lock};

use crate::driver::Driver;
use crate::order::{Barrier, Order, Stage};
use crate::timeline::Timeline;

/// The load that fills a batch. An operation has a load of 1, or more if it may take long.
pub const FULL_LOAD: u32 = 512;
/// Recording waits while this many operations or batches are pending. That bounds the memory of work that nobody waits for.
const MAX_PENDING_OPERATIONS: u32 = 4 * FULL_LOAD;
const MAX_PENDING_BATCHES: usize = 128;
const RECORD: &str = "record commands";
const SUBMIT: &str = "submit work";

/// A queue that another program may also submit to, while it holds the lock.
pub type SharedQueue = Arc<Mutex<vk::Queue>>;

/// The batch with the next ticket.
struct Batch {
    slot: Slot,
    operations: u32,
    load: u32,
    /// The semaphores that it waits for, and their values.
    waits: Vec<(vk::Semaphore, u64)>,
    /// Whether the driver had no memory to submit it, which can be tried again.
    has_ended: bool,
}

struct Submitted {
    slot: Slot,
    ticket: Ticket,
    operations: u32,
}

/// A command buffer, in a pool of its own so that it is cheap to reset.
#[derive(Clone, Copy)]
struct Slot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

/// The Vulkan queue and its command buffers. Vulkan wants one thread at a time on their pools, which `&mut self` gives.
pub struct Batches {
    queue: SharedQueue,
    family: u32,
    current: Option<Batch>,
    /// Oldest first. One that has finished gives its slot to a new batch.
    submitted: VecDeque<Submitted>,
    ticket: Ticket,
    order: Order,
    driver: Arc<Driver>,
}

/// The open batch, for one operation.
pub struct Recorder<'a> {
    driver: &'a Driver,
    order: &'a mut Order,
    pub commands: vk::CommandBuffer,
    pub load: u32,
    /// A timeline semaphore and a value, which the whole batch and all later ones then wait for.
    pub wait: Option<(vk::Semaphore, u64)>,
}

impl<'a> Recorder<'a> {
    fn new(driver: &'a Driver, order: &'a mut Order, slot: Slot) -> Self {
        Self { driver, order, commands: slot.commands, load: 1, wait: None }
    }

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
    /// The queue must be the driver's and of this family, and nothing may use it without the lock. The caller must wait
    /// for all that was submitted before it drops this.
    pub unsafe fn new(driver: Arc<Driver>, queue: SharedQueue, family: u32) -> Self {
        Self { queue, family, current: None, submitted: VecDeque::new(), ticket: 1, order: Order::default(), driver }
    }

    /// The ticket of the batch that is being recorded, or will be next.
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// The ticket of the last batch that has any operation.
    pub fn latest(&self) -> Ticket {
        self.ticket - u64::from(self.current.as_ref().is_none_or(|batch| batch.operations == 0))
    }

    /// The load of the open batch.
    pub fn load(&self) -> u32 {
        self.current.as_ref().filter(|batch| !batch.has_ended).map_or(0, |batch| batch.load)
    }

    /// Records one operation, and returns the ticket that follows it. After an error, it has not been recorded.
    pub fn record(&mut self, timeline: &Timeline, operation: impl FnOnce(&mut Recorder<'_>)) -> Result<Ticket> {
        if self.current.as_ref().is_some_and(|batch| batch.has_ended) {
            self.submit(timeline)?;
        }
        let batch = match self.current.take() {
            Some(batch) => batch,
            None => self.open(timeline)?,
        };
        let batch = self.current.insert(batch);
        if batch.operations == 0 && timeline.completed() + 1 == self.ticket {
            self.order.all_finished();
        }
        let mut recorder = Recorder::new(&self.driver, &mut self.order, batch.slot);
        operation(&mut recorder);
        batch.operations += 1;
        batch.load += recorder.load;
        batch.waits.extend(recorder.wait);
        Ok(self.ticket)
    }

    /// Opens the next batch ahead of its first operation, unless that would wait for its slot.
    pub fn open_early(&mut self, timeline: &Timeline) -> Result<()> {
        if self.current.is_none() && !self.is_crowded() {
            self.current = Some(self.open(timeline)?);
        }
        Ok(())
    }

    fn is_crowded(&self) -> bool {
        self.submitted.len() >= MAX_PENDING_BATCHES
            || self.submitted.iter().map(|batch| batch.operations).sum::<u32>() >= MAX_PENDING_OPERATIONS
    }

    fn open(&mut self, timeline: &Timeline) -> Result<Batch> {
        let oldest = self.submitted.front().map(|oldest| oldest.ticket);
        let reused = oldest.filter(|&ticket| ticket <= timeline.completed() || self.is_crowded());
        match reused {
            Some(ticket) => timeline.wait(ticket)?,
            // It stays in the list until it has begun, so that an error does not lose it.
            None => self.submitted.push_front(Submitted { slot: self.new_slot()?, ticket: 0, operations: 0 }),
        }
        let slot @ Slot { pool, commands } = self.submitted[0].slot;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the last batch in this slot has finished, and no other thread can reach the pool.
        unsafe {
            self.driver.call(RECORD, |raw| raw.reset_command_pool(pool, vk::CommandPoolResetFlags::empty()))?;
            self.driver.call(RECORD, |raw| raw.begin_command_buffer(commands, &info))?;
        }
        self.submitted.pop_front();
        Ok(Batch { slot, operations: 0, load: 0, waits: Vec::new(), has_ended: false })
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
        let Some(batch) = self.current.as_mut().filter(|batch| batch.operations > 0) else { return Ok(()) };
        let commands = [batch.slot.commands];
        if !std::mem::replace(&mut batch.has_ended, true) {
            // A signal alone does not make the device's writes visible to the host.
            Recorder::new(driver, &mut self.order, batch.slot).enter(Stage::Host);
            // SAFETY: the buffer is recording, and no other thread can reach its pool.
            let ended = driver.call(SUBMIT, |raw| unsafe { raw.end_command_buffer(commands[0]) });
            // Work that was accepted is gone, which nothing can repair.
            ended.map_err(|cause| driver.lose(cause))?;
        }
        let (awaited, awaited_values): (Vec<_>, Vec<_>) = batch.waits.iter().copied().unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; awaited.len()];
        let semaphores = [timeline.raw];
        let tickets = [self.ticket];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&awaited_values)
            .signal_semaphore_values(&tickets);
        let info = vk::SubmitInfo::default().wait_semaphores(&awaited).wait_dst_stage_mask(&stages);
        let info = info.command_buffers(&commands).signal_semaphores(&semaphores).push_next(&mut values);
        // SAFETY: the buffer has ended, we hold the queue's lock, and tickets only grow.
        let submitted =
            driver.call(SUBMIT, |raw| unsafe { raw.queue_submit(*lock(&self.queue), &[info], vk::Fence::null()) });
        submitted.map_err(|cause| if cause.kind() == ErrorKind::OutOfMemory { cause } else { driver.lose(cause) })?;
        self.submitted.push_back(Submitted { slot: batch.slot, ticket: self.ticket, operations: batch.operations });
        self.current = None;
        self.ticket += 1;
        #[cfg(feature = "inject")]
        if let Some(injector) = &driver.injector {
            injector.count_submission();
        }
        Ok(())
    }
}

impl Drop for Batches {
    /// Its owner has waited for what was submitted. The rest is discarded.
    fn drop(&mut self) {
        for slot in self.submitted.iter().map(|batch| batch.slot).chain(self.current.as_ref().map(|batch| batch.slot)) {
            // SAFETY: no buffer of the pool is pending.
            unsafe { self.driver.raw.destroy_command_pool(slot.pool, None) };
        }
    }
}
