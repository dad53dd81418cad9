//! Runs on a Vulkan device that your program opened, with no copy through the host. It needs the feature `ash`.
//!
//! | Step | Call |
//! |---|---|
//! | Ask what to enable | [`Adapter::new`], [`Adapter::features`] |
//! | Make a [`Device`] from your `VkDevice` and a queue | [`Adapter::device`] |
//! | Use your buffer as an array, or an array as a buffer | [`wrap`], [`lend`] |
//! | Order your work after ours, or ours after yours | [`signal`], [`wait_for`] |
//!
//! Nothing here destroys a handle of yours. Where we keep one, you pass an *owner*: any value that keeps it alive, such
//! as an `Arc` of your own wrapper. We drop the owner when we are done with the handle, also if the call fails.
//!
//! `examples/particles` is a whole program.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

#[doc(no_inline)]
pub use ash;
use ash::vk;
use ka_core::ensure;
pub use ka_vulkan::Features;
use ka_vulkan::Guest;

use crate::storage::Region;
use crate::{Array, Device, DeviceType, Result, Shape};

/// A physical device of your instance.
#[derive(Clone)]
pub struct Adapter(ka_vulkan::Adapter);

impl Adapter {
    /// `api_version` is that of the instance's `VkApplicationInfo`.
    ///
    /// # Errors
    /// The version is below 1.2, or the device cannot run kernels. The error names what it lacks.
    ///
    /// # Safety
    /// The instance must come from `entry` and have listed the physical device. It must live whenever the adapter is used.
    pub unsafe fn new(
        entry: &ash::Entry,
        instance: &ash::Instance,
        api_version: u32,
        physical: vk::PhysicalDevice,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is passed on, and `device` asks for the rest.
        unsafe { ka_vulkan::Adapter::borrowed(entry, instance, api_version, physical) }.map(Self)
    }

    /// The extensions and features to enable, all of which the device has.
    pub fn features(&self) -> Features {
        self.0.features.clone()
    }

    /// A device that works on your `VkDevice`. It learns from `info` what you enabled, and uses nothing else.
    ///
    /// It submits to the queue at any time, also from a thread of its own, and locks it to do so. Hold the lock only for
    /// your own Vulkan calls: a call to this library with the lock held can deadlock.
    ///
    /// # Errors
    /// A needed feature is not enabled, or the family cannot compute.
    ///
    /// # Safety
    /// - `raw` must have been made from this physical device with `info`, whose pointers must still be valid.
    /// - `queue` must be a queue of `raw`, in this `family`. Every other use of it must hold the lock, and that includes
    ///   `vkDeviceWaitIdle`.
    /// - `raw`, the instance and the loader must live until `owner` is dropped. That happens once the device and all that
    ///   was made with it have been dropped, and our work has finished.
    pub unsafe fn device(
        &self,
        raw: &ash::Device,
        info: &vk::DeviceCreateInfo<'_>,
        queue: Arc<Mutex<vk::Queue>>,
        family: u32,
        owner: impl Any + Send + Sync,
    ) -> Result<Device> {
        // SAFETY: the caller's promises are passed on.
        Device::open(unsafe { self.0.join(raw, info, (queue, family), Arc::new(owner)) }?)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Adapter").field(&self.0.description.name).finish()
    }
}

fn check_layout<T: DeviceType>() -> Result<()> {
    ensure!(
        T::__ty().pod,
        InvalidArgument,
        "the layout of `{}` on a device is not the host's, so it cannot be shared; use numbers, or arrays and structs of \
         them that have no padding",
        type_name::<T>()
    );
    Ok(())
}

/// An array whose elements are those in your buffer from the byte `offset` on, row-major and laid out as on the host.
///
/// It also takes the bytes up to the next multiple of 16, and an empty array takes one element. Dropping the array, and
/// any launch that holds it, waits for the device and then drops `owner`. So wrap a buffer once, and not in each frame.
///
/// # Errors
/// - The buffer is too short, or lacks one of the usages `STORAGE_BUFFER`, `SHADER_DEVICE_ADDRESS`, `TRANSFER_SRC` and
///   `TRANSFER_DST`.
/// - The first element's address is not a multiple of 16.
/// - `T` has padding, or holds anything but numbers.
///
/// # Safety
/// - The buffer must have been made on the device's `VkDevice` with `info`. It must be bound to memory that was allocated
///   with `DEVICE_ADDRESS`, and both must live until `owner` is dropped.
/// - The device's queue family must own the buffer, or share it, whenever our work uses it.
/// - No other array may overlap these bytes.
/// - Order each of your own accesses to them against our work on the array, by [`signal`] and [`wait_for`] or by waiting
///   on the host, unless both only read.
pub unsafe fn wrap<T: DeviceType, const N: usize>(
    device: &Device,
    buffer: vk::Buffer,
    info: &vk::BufferCreateInfo<'_>,
    offset: u64,
    shape: impl Shape<N>,
    owner: impl Any + Send + Sync,
) -> Result<Array<T, N>> {
    let guest = Guest::of(device.backend())?;
    check_layout::<T>()?;
    // SAFETY: the caller's promises are passed on.
    let wrap = |bytes| unsafe { guest.wrap(buffer, info, [offset, bytes], Arc::new(owner)) };
    let region = Region::in_buffer(device, T::__ty(), &shape.__extents(), wrap)?;
    region.storage.is_new.store(false, Relaxed);
    Ok(Array::new(region.into()))
}

/// An array's memory as a Vulkan buffer, from [`lend`]. The memory stays reserved while the loan lives, even if the array
/// is dropped.
///
/// Keep the loan until your work on the buffer has finished, and never destroy the buffer. Access only the bytes from
/// [`offset`](Self::offset) on for [`size`](Self::size), and order each access as for [`wrap`].
#[derive(Clone)]
pub struct Loan {
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    address: u64,
    _memory: Region,
}

impl Loan {
    /// The buffer. Unless it is one that you wrapped, every queue family of your device can use it, as a storage, uniform,
    /// vertex, index or indirect buffer, by its address, and in transfers.
    pub fn buffer(&self) -> vk::Buffer {
        self.buffer
    }

    /// Where the first element is in the buffer, in bytes.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The bytes of the elements.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The device address of the first element.
    pub fn address(&self) -> vk::DeviceAddress {
        self.address
    }
}

impl fmt::Debug for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { buffer, offset, size, .. } = self;
        f.debug_struct("Loan")
            .field("buffer", buffer)
            .field("offset", offset)
            .field("size", size)
            .finish_non_exhaustive()
    }
}

/// Lends an array's memory. The array stays usable, and whatever writes it in place writes that buffer.
///
/// # Errors
/// The array's device is not from [`Adapter::device`], or `T` is one that [`wrap`] refuses.
pub fn lend<T: DeviceType, const N: usize>(array: &Array<T, N>) -> Result<Loan> {
    let region = array.input.region();
    let (buffer, start, address) = Guest::of(region.device().backend())?.lend(&region.storage.buffer)?;
    check_layout::<T>()?;
    let offset = region.dense_offset().unwrap_or(0);
    let size = array.input.len() as u64 * u64::from(region.ty.size);
    Ok(Loan { buffer, offset: start + offset, size, address: address + offset, _memory: region.clone() })
}

/// A value of our timeline semaphore, from [`signal`].
///
/// Only wait for the semaphore: never signal or destroy it. It lives as long as this, or the [`Device`].
#[derive(Clone, Debug)]
pub struct Signal {
    semaphore: vk::Semaphore,
    value: u64,
    _device: Device,
}

impl Signal {
    /// The timeline semaphore, which is the same for all signals of a device.
    pub fn semaphore(&self) -> vk::Semaphore {
        self.semaphore
    }

    /// The value to wait for.
    pub fn value(&self) -> u64 {
        self.value
    }
}

/// Submits all work so far, without waiting. A submission of yours that waits for the signal runs after that work, and
/// sees what it wrote.
///
/// A fault does not hold the signal back. It comes from the next [`Device::synchronize`] or download.
pub fn signal(device: &Device) -> Result<Signal> {
    let (semaphore, value) = Guest::of(device.backend())?.signal()?;
    Ok(Signal { semaphore, value, _device: device.clone() })
}

/// Makes all later work on the device wait until your timeline semaphore reaches a value. That work sees what yours
/// wrote before the signal. The host does not wait.
///
/// If the signal is to come from the queue that the device uses, submit it first: otherwise it waits behind us for ever.
///
/// # Safety
/// The semaphore must be a timeline semaphore of the device's `VkDevice`. It must live until a later
/// [`Device::synchronize`] or download has returned, or the device's owner has been dropped.
pub unsafe fn wait_for(device: &Device, semaphore: vk::Semaphore, value: u64) -> Result<()> {
    let guest = Guest::of(device.backend())?;
    // SAFETY: the caller's promise is passed on.
    device.together(|| unsafe { guest.wait_for(semaphore, value) })
}
