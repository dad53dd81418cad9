//! The timeline semaphore, which says how far the device has come. A batch signals its ticket on it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;
use ka_core::Result;
use ka_core::backend::{DeviceKind, Ticket};

use crate::driver::Driver;

/// Sleeping on the semaphore adds about 0.1 ms, so a wait polls for this long first.
const POLLING: Duration = Duration::from_millis(20);

/// Its owner must keep it until no batch that signals it is pending.
pub struct Timeline {
    pub raw: vk::Semaphore,
    completed: AtomicU64,
    driver: Arc<Driver>,
}

impl Timeline {
    pub fn new(driver: Arc<Driver>) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device has timeline semaphores enabled, and `info` outlives the call.
        let raw = driver.call("open the device", |raw| unsafe { raw.create_semaphore(&info, None) })?;
        Ok(Self { raw, completed: AtomicU64::new(0), driver })
    }

    /// The latest ticket that is known to have passed.
    pub fn completed(&self) -> Ticket {
        self.completed.load(Acquire)
    }

    /// Asks the device for the latest ticket that has passed.
    pub fn poll(&self) -> Result<Ticket> {
        #[cfg(feature = "inject")]
        if self.driver.injector.as_ref().is_some_and(|injector| injector.is_stalled()) {
            return Ok(self.completed());
        }
        let value = self.driver.call("query the device", |raw| {
            // SAFETY: the semaphore is a timeline of this device.
            match unsafe { raw.get_semaphore_counter_value(self.raw) } {
                // Some drivers report a lost device so.
                Ok(u64::MAX) => Err(vk::Result::ERROR_DEVICE_LOST),
                other => other,
            }
        })?;
        Ok(self.completed.fetch_max(value, Release).max(value))
    }

    /// Waits for a ticket that has been submitted, and returns as early as it can.
    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        if self.completed() >= ticket {
            return Ok(());
        }
        // A software driver needs the core that polling would take.
        let polls = self.driver.description.kind != DeviceKind::SoftwareVulkan;
        let start = Instant::now();
        while polls && start.elapsed() < POLLING {
            if self.poll()? >= ticket {
                return Ok(());
            }
            std::hint::spin_loop();
        }
        self.sleep_until(ticket)
    }

    /// Waits for a ticket that has been submitted, without taking a core.
    pub fn sleep_until(&self, ticket: Ticket) -> Result<()> {
        const ACTION: &str = "wait for the device";
        #[cfg(feature = "inject")]
        if let Some(injector) = &self.driver.injector {
            injector.wait_out_stall();
        }
        self.driver.call(ACTION, |_| self.sleep_unchecked(ticket))?;
        // On a lost device, a wait may succeed with the work undone.
        let is_done = self.poll()? >= ticket;
        self.driver.call(ACTION, |_| if is_done { Ok(()) } else { Err(vk::Result::ERROR_DEVICE_LOST) })
    }

    /// The same even on a device that counts as lost.
    pub fn sleep_unchecked(&self, ticket: Ticket) -> VkResult<()> {
        let semaphores = [self.raw];
        let values = [ticket];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device, and `info` outlives the call.
        unsafe { self.driver.raw.wait_semaphores(&info, u64::MAX) }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for every batch that signals the semaphore.
        unsafe { self.driver.raw.destroy_semaphore(self.raw, None) };
    }
}
