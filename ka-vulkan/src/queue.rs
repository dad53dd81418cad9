//! The queue that threads share. It decides when a batch goes to the device, and keeps alive what
//! pending work still uses.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use ash::vk;
use ka_core::backend::Ticket;
use ka_core::{Result, lock};

use crate::batch::{Batches, FULL_LOAD, Recorder, SharedQueue};
use crate::driver::Driver;
use crate::timeline::Timeline;

/// A batch goes out as soon as the device has fewer than this many to work on.
const BATCHES_AHEAD: u64 = 2;
/// A submission costs as much as several launches. So while a program does not wait, such a device gets ever larger
/// batches, up to this load.
const LEAST_STEADY_LOAD: u32 = 32;
/// The [`Feeder`] gives a program this long to add to a smaller one.
const GRACE: Duration = Duration::from_micros(50);

pub struct Queue {
    state: Mutex<State>,
    /// Wakes the [`Feeder`].
    has_batch: Condvar,
    /// A copy of [`Batches::ticket`] that needs no lock.
    recording: AtomicU64,
    timeline: Timeline,
    /// What to drop once a ticket has passed.
    leftovers: Mutex<Vec<(Ticket, Box<dyn Send>)>>,
    pub driver: Arc<Driver>,
}

struct State {
    batches: Batches,
    /// How many [`Hold`]s there are.
    holds: u32,
    /// How many batches have gone to a hungry device since the last flush.
    streak: u32,
    /// Whether the [`Feeder`] needs waking, which is a system call.
    is_feeder_idle: bool,
    /// Tells the [`Feeder`] to end.
    is_closing: bool,
}

impl State {
    /// Whether the batch has operations that wait only for the device to have room.
    fn is_ready(&self) -> bool {
        self.holds == 0 && self.batches.load() > 0
    }

    /// Whether the batch is worth a submission, though more may follow.
    fn is_worthwhile(&self) -> bool {
        self.batches.load() >= 1 << (self.streak / 2).min(LEAST_STEADY_LOAD.ilog2())
    }
}

impl Queue {
    /// # Safety
    /// The queue must be the driver's and of this family, and nothing may use it without the lock.
    pub unsafe fn new(driver: Arc<Driver>, raw: SharedQueue, family: u32) -> Result<Self> {
        let timeline = Timeline::new(driver.clone())?;
        // SAFETY: the caller's promise is passed on, and dropping the queue waits.
        let batches = unsafe { Batches::new(driver.clone(), raw, family) };
        Ok(Self {
            recording: AtomicU64::new(batches.ticket()),
            state: Mutex::new(State { batches, holds: 0, streak: 0, is_feeder_idle: false, is_closing: false }),
            has_batch: Condvar::new(),
            timeline,
            leftovers: Mutex::default(),
            driver,
        })
    }

    /// The ticket that follows all work so far.
    pub fn recording(&self) -> Ticket {
        self.recording.load(Relaxed)
    }

    /// The same, or an earlier one if that has no work yet.
    pub fn latest(&self) -> Ticket {
        lock(&self.state).batches.latest()
    }

    /// The timeline semaphore, which reaches each ticket.
    pub fn semaphore(&self) -> vk::Semaphore {
        self.timeline.raw
    }

    /// Asks the device for the latest ticket that has passed.
    pub fn poll(&self) -> Result<Ticket> {
        self.driver.ensure_alive()?;
        let completed = self.timeline.poll()?;
        self.drop_finished();
        Ok(completed)
    }

    /// Waits for one more batch to finish, without taking a core.
    pub fn sleep_for_next(&self) -> Result<Ticket> {
        self.timeline.sleep_until(self.flush(self.completed() + 1)?)?;
        Ok(self.completed())
    }

    /// The latest ticket that is known to have passed.
    pub fn completed(&self) -> Ticket {
        self.timeline.completed()
    }

    /// Every change to the batches goes through here, so that `recording` keeps up with them.
    fn advance<T>(&self, state: &mut State, change: impl FnOnce(&mut Batches, &Timeline) -> T) -> T {
        let result = change(&mut state.batches, &self.timeline);
        self.recording.store(state.batches.ticket(), Relaxed);
        result
    }

    /// Records one operation, and returns the ticket that follows it. After an error, it has not been recorded.
    pub fn record(&self, operation: impl FnOnce(&mut Recorder<'_>)) -> Result<Ticket> {
        self.driver.ensure_alive()?;
        let mut state = lock(&self.state);
        let ticket = self.advance(&mut state, |batches, timeline| batches.record(timeline, operation))?;
        self.offer(&mut state, State::is_worthwhile);
        Ok(ticket)
    }

    /// Submits the batch if it is full, or if it is enough and the device would soon have nothing to do.
    fn offer(&self, state: &mut State, is_enough: fn(&State) -> bool) {
        let is_hungry = |completed: Ticket| state.batches.ticket() <= completed + BATCHES_AHEAD;
        let is_due = state.is_ready()
            && is_enough(state)
            && (is_hungry(self.completed()) || self.timeline.poll().is_ok_and(is_hungry));
        if is_due || state.batches.load() >= FULL_LOAD {
            state.streak = state.streak.saturating_add(1);
            // The next call tries again, or finds the device lost.
            let _ = self.advance(state, Batches::submit);
        } else if state.is_ready() && std::mem::take(&mut state.is_feeder_idle) {
            self.has_batch.notify_one();
        }
    }

    /// Submits the batch of a ticket if it has not gone yet, and returns the latest submitted one up to it.
    pub fn flush(&self, ticket: Ticket) -> Result<Ticket> {
        self.driver.ensure_alive()?;
        let mut state = lock(&self.state);
        state.streak = 0;
        if ticket >= state.batches.ticket() {
            self.advance(&mut state, Batches::submit)?;
        }
        Ok(ticket.min(state.batches.ticket() - 1))
    }

    /// Waits for all work up to a ticket. Other threads can record meanwhile.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        let ticket = self.flush(ticket)?;
        // While the device works, opening the next batch is free.
        if let Ok(mut state) = self.state.try_lock() {
            self.advance(&mut state, Batches::open_early)?;
        }
        self.timeline.wait(ticket)?;
        self.drop_finished();
        self.driver.ensure_alive()
    }

    /// Drops a resource once the work up to a ticket is done. If that cannot be seen, it goes with the queue.
    pub fn drop_after(&self, ticket: Ticket, resource: impl Send + 'static) {
        if self.wait(ticket).is_err() {
            self.drop_at_end(resource);
        }
    }

    /// Drops a resource with the queue, when no work can use it any more. It must not hold the queue.
    pub fn drop_at_end(&self, resource: impl Send + 'static) {
        lock(&self.leftovers).push((Ticket::MAX, Box::new(resource)));
    }

    /// Drops a resource once a later call sees that all work so far is done. It must not hold the queue.
    pub fn drop_later(&self, resource: impl Send + 'static) {
        let ticket = self.latest();
        lock(&self.leftovers).push((ticket, Box::new(resource)));
        self.drop_finished();
    }

    fn drop_finished(&self) {
        let completed = self.completed();
        lock(&self.leftovers).retain(|&(ticket, _)| ticket > completed);
    }

    pub fn hold(&self) -> Hold<'_> {
        lock(&self.state).holds += 1;
        Hold(self)
    }

    /// Sleeps until a batch is ready, and returns whether to go on feeding.
    fn wait_for_batch(&self) -> bool {
        let has_work = |state: &State| state.is_ready() && self.driver.ensure_alive().is_ok();
        let state = self.has_batch.wait_while(lock(&self.state), |state| {
            state.is_feeder_idle = !state.is_closing && !has_work(state);
            state.is_feeder_idle
        });
        !state.unwrap_or_else(PoisonError::into_inner).is_closing
    }

    fn feed(&self) {
        while self.wait_for_batch() {
            if self.timeline.sleep_until(self.recording().saturating_sub(BATCHES_AHEAD)).is_ok() {
                if !lock(&self.state).is_worthwhile() {
                    std::thread::sleep(GRACE);
                }
                self.offer(&mut lock(&self.state), |_| true);
            }
        }
    }
}

impl Drop for Queue {
    /// Waits for our own work only, since another program's may be waiting for this thread.
    fn drop(&mut self) {
        // A lost device counts as idle.
        let _ = self.timeline.sleep_unchecked(self.recording() - 1);
    }
}

/// While it lives, a batch goes out only when it is full or waited for.
pub struct Hold<'a>(&'a Queue);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.holds -= 1;
        self.0.offer(&mut state, State::is_worthwhile);
    }
}

/// A thread that submits a batch that no later call comes for.
pub struct Feeder {
    queue: Arc<Queue>,
    /// If no thread can be started, a batch that finds the device busy waits for the next call.
    thread: Option<JoinHandle<()>>,
}

impl Feeder {
    pub fn start(queue: Arc<Queue>) -> Self {
        let fed = queue.clone();
        let thread = std::thread::Builder::new().name("ka-vulkan".into()).spawn(move || fed.feed()).ok();
        Self { queue, thread }
    }
}

impl Drop for Feeder {
    fn drop(&mut self) {
        lock(&self.queue.state).is_closing = true;
        self.queue.has_batch.notify_one();
        // A panic there has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
