//! Makes the driver seem to fail or stall, for tests. No real one does so on request.
//!
//! Only the feature `inject` compiles this, and only the workspace's own tests switch that on.

use std::cell::Cell;
use std::sync::{Arc, Mutex, RwLock, TryLockError};

use ash::prelude::VkResult;
use ash::vk;
use ka_core::lock;

thread_local! {
    static NEXT: Cell<Option<Arc<Injector>>> = const { Cell::new(None) };
}

/// What a call to the driver reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Failure {
    OutOfDeviceMemory,
    OutOfHostMemory,
    DeviceLost,
}

#[derive(Default)]
struct State {
    /// How many calls succeed before one fails.
    failing: Option<(u64, Failure)>,
    memory_used: u64,
    memory_limit: Option<u64>,
    skips_barriers: bool,
    submissions: u64,
}

/// Stands between one device and its driver.
#[derive(Default)]
pub struct Injector {
    state: Mutex<State>,
    /// It is locked for writing during a stall.
    progress: RwLock<()>,
}

impl Injector {
    /// The injector of the next device that this thread opens.
    pub fn for_next_device() -> Arc<Self> {
        let injector = Arc::<Self>::default();
        NEXT.set(Some(injector.clone()));
        injector
    }

    /// Fails one call, after so many. Later ones succeed, as they may on a lost device.
    pub fn fail_after(&self, calls: u64, failure: Failure) {
        lock(&self.state).failing = Some((calls, failure));
    }

    /// Cancels the failure, and returns whether it was still to come.
    pub fn disarm(&self) -> bool {
        lock(&self.state).failing.take().is_some()
    }

    /// Lets the device's buffers have at most so many more bytes than now, or any number.
    pub fn limit_memory(&self, more: Option<u64>) {
        let mut state = lock(&self.state);
        state.memory_limit = more.map(|more| state.memory_used + more);
    }

    /// Leaves out every barrier between commands.
    pub fn skip_barriers(&self) {
        lock(&self.state).skips_barriers = true;
    }

    /// Runs `work` while the device seems to finish nothing. The device must be idle at the start,
    /// and `work` must not wait for it.
    pub fn stall_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let _stall = self.progress.write();
        work()
    }

    /// How many batches have gone to the driver.
    pub fn submissions(&self) -> u64 {
        lock(&self.state).submissions
    }

    pub(crate) fn take_next() -> Option<Arc<Self>> {
        NEXT.take()
    }

    /// Runs `work`, whose devices get no injector.
    pub(crate) fn set_aside<T>(work: impl FnOnce() -> T) -> T {
        let next = NEXT.take();
        let result = work();
        NEXT.set(next);
        result
    }

    pub(crate) fn before_call(&self) -> VkResult<()> {
        let mut state = lock(&self.state);
        match state.failing.take() {
            Some((0, Failure::OutOfDeviceMemory)) => return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY),
            Some((0, Failure::OutOfHostMemory)) => return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY),
            Some((0, Failure::DeviceLost)) => return Err(vk::Result::ERROR_DEVICE_LOST),
            later => state.failing = later.map(|(calls, failure)| (calls - 1, failure)),
        }
        Ok(())
    }

    /// Counts a new block, and returns whether it fits. It is counted either way, until it is returned.
    pub(crate) fn take_memory(&self, bytes: u64) -> bool {
        let mut state = lock(&self.state);
        state.memory_used += bytes;
        state.memory_limit.is_none_or(|limit| state.memory_used <= limit)
    }

    pub(crate) fn return_memory(&self, bytes: u64) {
        lock(&self.state).memory_used -= bytes;
    }

    pub(crate) fn count_submission(&self) {
        lock(&self.state).submissions += 1;
    }

    pub(crate) fn is_stalled(&self) -> bool {
        matches!(self.progress.try_read(), Err(TryLockError::WouldBlock))
    }

    pub(crate) fn wait_out_stall(&self) {
        drop(self.progress.read());
    }

    pub(crate) fn skips_barriers(&self) -> bool {
        lock(&self.state).skips_barriers
    }
}
