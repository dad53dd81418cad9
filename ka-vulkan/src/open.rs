//! Opens a device, and completes its description by experiment.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use ka_core::backend::Backend;
use ka_core::{Result, lock, probe};

use crate::adapter::{Adapter, CompilerIdentity};
use crate::device::Device;
use crate::driver::Driver;
use crate::queue::Queue;

impl Adapter {
    /// Opens the device, which must not have been refused.
    pub fn open(&self) -> Result<Arc<dyn Backend>> {
        self.open_on(|adapter| {
            let driver = Arc::new(Driver::open(adapter)?);
            // SAFETY: the device has just been opened with one queue of this family, which nothing else knows of.
            unsafe {
                let raw = driver.raw.get_device_queue(adapter.queue_family, 0);
                Queue::new(driver, Arc::new(Mutex::new(raw)), adapter.queue_family)
            }
        })
    }

    /// `queue` is called once more if the driver needs a probe.
    pub(crate) fn open_on(&self, queue: impl Fn(&Self) -> Result<Queue>) -> Result<Arc<dyn Backend>> {
        if let Some(warning) = self.warning {
            log::warn!("{}: {warning}", self.description.name);
        }
        let fuses = self.is_known_to_fuse || self.remembered(|| probe::fuses(&Device::new(self, queue(self)?)?))?;
        let mut adapter = self.clone();
        adapter.description.target.capabilities.fused_multiply_add = fuses;
        Ok(Arc::new(Device::new(&adapter, queue(&adapter)?)?))
    }

    /// Runs the probe once in a process for each compiler, and for each set of widths that it tries.
    fn remembered(&self, probe: impl FnOnce() -> Result<bool>) -> Result<bool> {
        static ANSWERS: LazyLock<Mutex<HashMap<(CompilerIdentity, bool), bool>>> = LazyLock::new(Mutex::default);
        #[cfg(feature = "inject")]
        let probe = || crate::inject::Injector::set_aside(probe);
        let key = (self.compiler, self.description.target.capabilities.float64);
        let known = lock(&ANSWERS).get(&key).copied();
        let answer = known.map_or_else(probe, Ok)?;
        lock(&ANSWERS).insert(key, answer);
        Ok(answer)
    }
}
