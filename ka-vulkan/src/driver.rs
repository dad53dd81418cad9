//! The logical device: calls to it, and whether it is lost.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use ash::prelude::VkResult;
use ash::vk;
use ka_core::backend::Description;
use ka_core::{Error, Result, error};

use crate::adapter::{Adapter, Limits};
use crate::error::failure;
#[cfg(feature = "inject")]
use crate::inject::Injector;
use crate::validation;

/// What keeps another program's handles alive for as long as we use them.
pub type Owner = Arc<dyn Any + Send + Sync>;

/// A device that another program opened.
#[derive(Clone)]
pub struct Host {
    /// The families of its queues, all of which may use our buffers.
    pub families: Vec<u32>,
    pub _owner: Owner,
}

/// Whatever makes a handle from the device keeps this alive until it has destroyed that handle.
pub struct Driver {
    pub raw: ash::Device,
    pub description: Description,
    pub limits: Limits,
    pub validates: bool,
    #[cfg(feature = "inject")]
    pub injector: Option<Arc<Injector>>,
    pub host: Option<Host>,
    lost: OnceLock<Error>,
}

impl Driver {
    /// Opens the device with one queue, of the adapter's compute family.
    pub fn open(adapter: &Adapter) -> Result<Self> {
        let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family);
        let queues = [queue.queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        // SAFETY: `info` asks only for what the adapter reported, and outlives the call.
        let create = |info: &vk::DeviceCreateInfo<'_>| unsafe {
            adapter.instance.raw.create_device(adapter.physical, info, None)
        };
        let raw = adapter.features.enable(info, create).map_err(|result| failure("open the device", result))?;
        // SAFETY: the device has just been made so.
        Ok(unsafe { Self::new(adapter, raw, None) })
    }

    /// # Safety
    /// The device must be the adapter's, with its features. Without a host, nothing else may destroy it.
    pub unsafe fn new(adapter: &Adapter, raw: ash::Device, host: Option<Host>) -> Self {
        Self {
            raw,
            description: adapter.description.clone(),
            limits: adapter.limits,
            validates: validation::enabled(),
            #[cfg(feature = "inject")]
            injector: Injector::take_next(),
            host,
            lost: OnceLock::new(),
        }
    }

    /// Calls the driver, and remembers a lost device: its later calls may seem to succeed.
    pub fn call<T>(&self, action: &str, call: impl FnOnce(&ash::Device) -> VkResult<T>) -> Result<T> {
        #[cfg(feature = "inject")]
        if let Some(injector) = &self.injector {
            injector.before_call().map_err(|result| self.fail(action, result))?;
        }
        call(&self.raw).map_err(|result| self.fail(action, result))
    }

    fn fail(&self, action: &str, result: vk::Result) -> Error {
        let error = failure(action, result);
        if result == vk::Result::ERROR_DEVICE_LOST { self.lost.get_or_init(|| error).clone() } else { error }
    }

    /// Gives the device up, and returns the error that every later call gets.
    pub fn lose(&self, cause: Error) -> Error {
        self.lost.get_or_init(|| error!(DeviceLost, "the device is lost, with work undone: {cause}")).clone()
    }

    /// Fails if the device is lost, or if the validation layer has complained.
    pub fn ensure_alive(&self) -> Result<()> {
        if let Some(lost) = self.lost.get() {
            return Err(lost.clone());
        }
        if self.validates { validation::check_layer() } else { Ok(()) }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if self.host.is_none() {
            // SAFETY: the owners of the device's handles are gone, and the queue waited for its work as it went.
            unsafe { self.raw.destroy_device(None) };
        }
    }
}
