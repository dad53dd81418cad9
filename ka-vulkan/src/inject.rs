//! Makes the driver seem to fail, for tests. No real one fails on request.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk;

use crate::lock;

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
}

/// Stands between one device and its driver.
#[derive(Default)]
pub struct Injector(Mutex<State>);

impl Injector {
    /// The injector of the next device that this thread opens.
    pub fn for_next_device() -> Arc<Self> {
        let injector = Arc::<Self>::default();
        NEXT.set(Some(injector.clone()));
        injector
    }

    /// Fails one call, after so many. Later ones succeed, as they may on a lost device.
    pub fn fail_after(&self, calls: u64, failure: Failure) {
        lock(&self.0).failing = Some((calls, failure));
    }

    /// Cancels the failure, and returns whether it was still to come.
    pub fn disarm(&self) -> bool {
        lock(&self.0).failing.take().is_some()
    }

    /// Lets the device's buffers have at most so many more bytes than now, or any number.
    pub fn limit_memory(&self, more: Option<u64>) {
        let mut state = lock(&self.0);
        state.memory_limit = more.map(|more| state.memory_used + more);
    }

    /// Leaves out every barrier between commands.
    pub fn skip_barriers(&self) {
        lock(&self.0).skips_barriers = true;
    }

    pub(crate) fn take_next() -> Option<Arc<Self>> {
        NEXT.take()
    }

    pub(crate) fn before_call(&self) -> VkResult<()> {
        let mut state = lock(&self.0);
        match state.failing.take() {
            Some((0, Failure::OutOfDeviceMemory)) => return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY),
            Some((0, Failure::OutOfHostMemory)) => return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY),
            Some((0, Failure::DeviceLost)) => return Err(vk::Result::ERROR_DEVICE_LOST),
            later => state.failing = later.map(|(calls, failure)| (calls - 1, failure)),
        }
        Ok(())
    }

    /// Counts a block as it comes or, if negative, goes. Returns whether all of them fit.
    pub(crate) fn count_memory(&self, bytes: i64) -> bool {
        let mut state = lock(&self.0);
        state.memory_used = state.memory_used.wrapping_add_signed(bytes);
        state.memory_limit.is_none_or(|limit| state.memory_used <= limit)
    }

    pub(crate) fn skips_barriers(&self) -> bool {
        lock(&self.0).skips_barriers
    }
}
