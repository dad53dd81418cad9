//! Wakes the tasks that wait for the device.

use std::sync::{Arc, Mutex};
use std::task::Waker;

use ka_core::backend::Ticket;
use ka_core::{Result, error, lock};

use crate::queue::Queue;

/// It has a thread while any task waits.
pub struct Notifier(Arc<Shared>);

struct Shared {
    /// The thread locks this while it uses the queue, and never while it wakes a task, which may drop the device.
    queue: Mutex<Option<Arc<Queue>>>,
    waiting: Mutex<Vec<(Ticket, Waker)>>,
}

impl Notifier {
    pub fn new(queue: Arc<Queue>) -> Self {
        Self(Arc::new(Shared { queue: Mutex::new(Some(queue)), waiting: Mutex::default() }))
    }

    /// Wakes a task once a ticket with work has passed, or the device has failed.
    pub fn wake_after(&self, ticket: Ticket, waker: &Waker) -> Result<()> {
        let mut waiting = lock(&self.0.waiting);
        if waiting.is_empty() {
            let shared = self.0.clone();
            let thread = std::thread::Builder::new().name("ka-vulkan waker".into()).spawn(move || shared.run());
            thread.map_err(|cause| error!(OutOfMemory, "cannot start a thread to wait for the device: {cause}"))?;
        }
        if !waiting.iter().any(|(known, other)| *known == ticket && other.will_wake(waker)) {
            waiting.push((ticket, waker.clone()));
        }
        Ok(())
    }
}

impl Shared {
    /// It goes a batch at a time, since a task may come for an earlier ticket than any that waits.
    fn run(&self) {
        let mut completed = 0;
        loop {
            let mut waiting = lock(&self.waiting);
            let due: Vec<_> = waiting.extract_if(.., |(ticket, _)| *ticket <= completed).collect();
            let is_last = waiting.is_empty();
            drop(waiting);
            due.into_iter().for_each(|(_, waker)| waker.wake());
            if is_last {
                return;
            }
            completed = match &*lock(&self.queue) {
                Some(queue) if queue.completed() > completed => queue.completed(),
                Some(queue) => queue.sleep_for_next().unwrap_or(Ticket::MAX),
                None => Ticket::MAX,
            };
        }
    }
}

impl Drop for Notifier {
    /// So the thread is never the one to destroy the device, which it could do while the process ends.
    fn drop(&mut self) {
        lock(&self.0.queue).take();
    }
}
