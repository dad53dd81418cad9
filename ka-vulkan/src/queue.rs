//! Records commands into batches, and submits them. A batch's ticket is its timeline value.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use ash::vk;
use ka_core::backend::{DeviceKind, Ticket};
use ka_core::{ErrorKind, Result};

use crate::context::Context;
use crate::lock;
use crate::order::{Barrier, Order, Stage};

/// With [`MAX_COMMANDS`], this bounds the memory of work that nobody waits for.
const BATCHES: u64 = 4;
const MAX_COMMANDS: u32 = 512;
/// A batch goes out as soon as the device has fewer than this many to work on.
const BATCHES_AHEAD: u64 = 2;
/// Sleeping on the semaphore adds about 0.1 ms, so a wait polls for this long first.
const POLLING: Duration = Duration::from_millis(20);

/// The batch with the next ticket.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Batch {
    Unopened,
    /// With so many commands.
    Open(vk::CommandBuffer, u32),
    /// The driver had no memory to submit it, which can be tried again.
    Ended(vk::CommandBuffer),
}

pub struct Queue {
    raw: vk::Queue,
    family: u32,
    slots: Vec<(vk::CommandPool, vk::CommandBuffer)>,
    batch: Batch,
    order: Order,
    /// How many [`Hold`]s there are.
    holds: u32,
    /// Tells [`Context::feed`] to end.
    is_closing: bool,
}

impl Queue {
    pub fn new(device: &ash::Device, family: u32) -> Self {
        // SAFETY: the device was opened with one queue of this family.
        let raw = unsafe { device.get_device_queue(family, 0) };
        Self {
            raw,
            family,
            slots: Vec::new(),
            batch: Batch::Unopened,
            order: Order::default(),
            holds: 0,
            is_closing: false,
        }
    }

    /// Whether the batch has commands that wait only for the device to have room.
    fn is_ready(&self) -> bool {
        self.holds == 0 && matches!(self.batch, Batch::Open(_, 1..))
    }

    /// # Safety
    /// The device must be idle, and the queue must not be used again.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: the caller promises that no buffer of these pools is pending.
        self.slots.drain(..).for_each(|(pool, _)| unsafe { device.destroy_command_pool(pool, None) });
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
        let mut queue = lock(&self.0.queue);
        queue.holds -= 1;
        self.0.offer(&mut queue);
    }
}

/// The open batch, for one operation.
pub struct Recorder<'a> {
    context: &'a Context,
    order: &'a mut Order,
    pub commands: vk::CommandBuffer,
}

impl Recorder<'_> {
    /// Orders the commands that follow, which run in `stage`, after all earlier ones.
    pub fn enter(&mut self, stage: Stage) {
        let (context, flags) = (self.context, vk::DependencyFlags::empty());
        if let Some(Barrier { source, destination, memory }) = self.order.before(stage)
            && !context.injector.as_ref().is_some_and(|injector| injector.skips_barriers())
        {
            // SAFETY: the buffer is recording, and the queue's lock guards its pool.
            unsafe { context.raw.cmd_pipeline_barrier(self.commands, source, destination, flags, &[memory], &[], &[]) };
        }
    }
}

impl Context {
    /// Records one operation, and returns the ticket that follows it. After an error, it has not been recorded.
    pub fn record(&self, operation: impl FnOnce(&mut Recorder<'_>)) -> Result<Ticket> {
        self.ensure_alive()?;
        let mut queue = lock(&self.queue);
        let (commands, count) = self.open_batch(&mut queue)?;
        let ticket = self.recording.load(Relaxed);
        if count == 0 && self.completed.load(Acquire) + 1 == ticket {
            queue.order.all_finished();
        }
        operation(&mut Recorder { context: self, order: &mut queue.order, commands });
        queue.batch = Batch::Open(commands, count + 1);
        self.offer(&mut queue);
        Ok(ticket)
    }

    /// Submits the batch if it is full, or if the device would soon have nothing to do.
    fn offer(&self, queue: &mut Queue) {
        let is_hungry = |completed: Ticket| self.recording.load(Relaxed) <= completed + BATCHES_AHEAD;
        let is_due = queue.is_ready() && (is_hungry(self.completed.load(Relaxed)) || self.poll().is_ok_and(is_hungry));
        if is_due || matches!(queue.batch, Batch::Open(_, MAX_COMMANDS..)) {
            // The next call tries again, or finds the device lost.
            let _ = self.submit(queue);
        } else if queue.is_ready() {
            self.has_batch.notify_one();
        }
    }

    /// A thread's work until [`Self::stop_feeding`]: submits a batch that no later call comes for.
    pub fn feed(&self) {
        let waits = |queue: &mut Queue| !(queue.is_closing || (queue.is_ready() && self.ensure_alive().is_ok()));
        while !self.has_batch.wait_while(lock(&self.queue), waits).unwrap_or_else(PoisonError::into_inner).is_closing {
            if self.sleep_until(self.recording.load(Relaxed).saturating_sub(BATCHES_AHEAD)).is_ok() {
                self.offer(&mut lock(&self.queue));
            }
        }
    }

    pub fn stop_feeding(&self) {
        lock(&self.queue).is_closing = true;
        self.has_batch.notify_one();
    }

    /// The open batch, and how many commands it has.
    fn open_batch(&self, queue: &mut Queue) -> Result<(vk::CommandBuffer, u32)> {
        const ACTION: &str = "record commands";
        match queue.batch {
            Batch::Open(commands, count) => return Ok((commands, count)),
            Batch::Ended(_) => self.submit(queue)?,
            Batch::Unopened => {}
        }
        let ticket = self.recording.load(Relaxed);
        let slot = ((ticket - 1) % BATCHES) as usize;
        if slot == queue.slots.len() {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue.family);
            // SAFETY: the device is open. A pool whose buffer cannot be made is destroyed unused.
            unsafe {
                let pool = self.call(ACTION, |raw| {
                    raw.create_command_pool(&info.flags(vk::CommandPoolCreateFlags::TRANSIENT), None)
                })?;
                let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
                let buffers = self.call(ACTION, |raw| raw.allocate_command_buffers(&info));
                queue.slots.push((pool, buffers.inspect_err(|_| self.raw.destroy_command_pool(pool, None))?[0]));
            }
        }
        let (pool, commands) = queue.slots[slot];
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        self.wait_submitted(ticket.saturating_sub(BATCHES))?;
        // SAFETY: the last batch in this slot has finished, and the queue's lock guards the pool.
        unsafe {
            self.call(ACTION, |raw| raw.reset_command_pool(pool, vk::CommandPoolResetFlags::empty()))?;
            self.call(ACTION, |raw| raw.begin_command_buffer(commands, &info))?;
        }
        queue.batch = Batch::Open(commands, 0);
        Ok((commands, 0))
    }

    /// Submits the batch, if it has commands.
    fn submit(&self, queue: &mut Queue) -> Result<()> {
        const ACTION: &str = "submit work";
        self.ensure_alive()?;
        if let Batch::Open(commands, 1..) = queue.batch {
            // A signal alone does not make the device's writes visible to the host.
            Recorder { context: self, order: &mut queue.order, commands }.enter(Stage::Host);
            // SAFETY: the buffer is recording, and the lock guards its pool.
            let ended = self.call(ACTION, |raw| unsafe { raw.end_command_buffer(commands) });
            // Work that was accepted is gone, which nothing can repair.
            ended.map_err(|cause| self.lose(cause))?;
            queue.batch = Batch::Ended(commands);
        }
        let Batch::Ended(commands) = queue.batch else { return Ok(()) };
        let (commands, signal, ticket) = ([commands], [self.timeline], [self.recording.load(Relaxed)]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&ticket);
        let info =
            vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&signal).push_next(&mut values);
        // SAFETY: the buffer has ended, the lock guards the queue, and tickets only grow.
        let submitted = self.call(ACTION, |raw| unsafe { raw.queue_submit(queue.raw, &[info], vk::Fence::null()) });
        submitted.map_err(|cause| if cause.kind() == ErrorKind::OutOfMemory { cause } else { self.lose(cause) })?;
        queue.batch = Batch::Unopened;
        self.recording.store(ticket[0] + 1, Relaxed);
        Ok(())
    }

    fn poll(&self) -> Result<Ticket> {
        // SAFETY: the semaphore is this device's timeline.
        let value =
            self.call("query the device", |raw| match unsafe { raw.get_semaphore_counter_value(self.timeline) } {
                // Some drivers report a lost device so.
                Ok(u64::MAX) => Err(vk::Result::ERROR_DEVICE_LOST),
                other => other,
            })?;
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
        self.sleep_until(ticket)
    }

    fn sleep_until(&self, ticket: Ticket) -> Result<()> {
        let (semaphores, values) = ([self.timeline], [ticket]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is this device's timeline, and the value has been submitted.
        self.call("wait for the device", |raw| unsafe { raw.wait_semaphores(&info, u64::MAX) })?;
        // On a lost device, a wait may succeed with the work undone.
        let is_done = self.poll()? >= ticket;
        self.call("wait for the device", |_| is_done.then_some(()).ok_or(vk::Result::ERROR_DEVICE_LOST))
    }

    /// Submits the batch of a ticket if it has not gone yet, and returns the latest submitted one up to it.
    pub fn flush(&self, ticket: Ticket) -> Result<Ticket> {
        self.ensure_alive()?;
        let mut queue = lock(&self.queue);
        if ticket >= self.recording.load(Relaxed) {
            self.submit(&mut queue)?;
        }
        Ok(ticket.min(self.recording.load(Relaxed) - 1))
    }

    /// Waits for all work up to a ticket. Other threads can record meanwhile.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        let ticket = self.flush(ticket)?;
        // While the device works, opening the next batch is free, if its slot is.
        if let Ok(mut queue) = self.queue.try_lock()
            && self.recording.load(Relaxed) <= self.completed.load(Acquire) + BATCHES
        {
            self.open_batch(&mut queue)?;
        }
        self.wait_submitted(ticket)?;
        self.ensure_alive()
    }
}
