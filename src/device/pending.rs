//! Results that a program can wait for without blocking.

use std::fmt;
use std::pin::Pin;
use std::sync::Weak;
use std::task::{Context, Poll};

use ka_core::backend::Ticket;
use ka_core::{error, lock};

use super::Device;
use super::faults::this_thread;
use crate::Result;

/// A result that the device is still working on. Await it on any executor, or ask [`is_ready`](Self::is_ready) in an
/// event loop and then call [`wait`](Self::wait).
///
/// The work is queued already, and runs whether or not this is polled or dropped. It borrows nothing. It gives the
/// faults that a blocking call would have given to the thread which made it.
#[must_use = "the result and any fault are lost unless it is awaited"]
pub struct Pending<T> {
    device: Device,
    ticket: Ticket,
    thread: Weak<()>,
    /// The array that is downloaded.
    array: Option<u64>,
    finish: Option<Box<dyn FnOnce() -> Result<T> + Send + Sync>>,
}

impl<T> Pending<T> {
    /// `finish` runs once all work so far is done.
    pub(crate) fn new(
        device: &Device,
        array: Option<u64>,
        finish: impl FnOnce() -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let ticket = device.backend().latest();
        Self { device: device.clone(), ticket, thread: this_thread(), array, finish: Some(Box::new(finish)) }
    }

    /// Whether [`wait`](Self::wait) would return at once, with the result or with an error.
    pub fn is_ready(&self) -> bool {
        self.device.backend().has_passed(self.ticket, None).unwrap_or(true)
    }

    /// Blocks until the result is there.
    pub fn wait(mut self) -> Result<T> {
        self.take()
    }

    fn take(&mut self) -> Result<T> {
        let finish =
            self.finish.take().ok_or_else(|| error!(InvalidArgument, "a `Pending` has given its result already"))?;
        let backend = self.device.backend();
        backend.wait(Some(self.ticket))?;
        lock(&self.device.0.faults).take(backend, &self.thread, self.array)?;
        finish()
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        match self.device.backend().has_passed(self.ticket, Some(context.waker()))? {
            true => Poll::Ready(self.take()),
            false => Poll::Pending,
        }
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("device", &self.device).finish_non_exhaustive()
    }
}

impl Device {
    /// [`synchronize`](Self::synchronize) without blocking. Work that is queued later does not delay it.
    ///
    /// ```
    /// # use ka::prelude::*;
    /// let device = Device::new()?;
    /// let mut a = Array::from_slice(&device, &[3, 1, 2])?;
    /// a.sort()?;
    /// let sorted = device.synchronize_async();
    /// while !sorted.is_ready() {
    ///     std::thread::yield_now(); // or draw a frame
    /// }
    /// sorted.wait()?;
    /// # Ok::<(), ka::Error>(())
    /// ```
    pub fn synchronize_async(&self) -> Pending<()> {
        Pending::new(self, None, || Ok(()))
    }
}
