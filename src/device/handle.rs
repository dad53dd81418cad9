//! The device that users hold.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ka_core::backend::{Backend, Buffer, Description, MemoryUsage};
use ka_core::lock;
use ka_core::signature::Signature;
use parking_lot::ReentrantMutex;

use super::DeviceInfo;
use super::compile::Numbers;
use super::faults::{Faults, this_thread};
use super::kernel::Kernel;
use super::profile::Profile;
use super::tuning::Tuning;
use super::variants::{Cache, Variants};
use super::zeroed::Zeroed;
use crate::Result;

/// A GPU, or the CPU. Work on it runs in the order of the calls, from any thread.
///
/// Clones are the same device. Opening the same GPU twice gives two devices, which share no arrays.
#[derive(Clone)]
pub struct Device(pub(super) Arc<Inner>);

pub(super) struct Inner {
    kernels: Cache,
    pub faults: Mutex<Faults>,
    /// Its holder queues launches with no other thread's in between. A `Launch` borrows nothing, so another thread
    /// could otherwise change an array between two launches of an algorithm, which the second relies on to stay in
    /// bounds. Algorithms call each other, so the holder takes it again.
    pub turn: ReentrantMutex<()>,
    tuning: Tuning,
    zeroed: Mutex<Zeroed>,
    pub profile: Option<Profile>,
    backend: Arc<dyn Backend>,
}

impl Device {
    pub(crate) fn open(backend: Arc<dyn Backend>) -> Result<Self> {
        Ok(Self(Arc::new(Inner {
            kernels: Cache::default(),
            faults: Mutex::new(Faults::new(&*backend)?),
            turn: ReentrantMutex::new(()),
            tuning: Tuning::new(backend.description())?,
            zeroed: Mutex::new(Zeroed::new(&*backend)?),
            profile: Profile::new(backend.description()),
            backend,
        })))
    }

    /// The name of the GPU or CPU device.
    pub fn name(&self) -> &str {
        &self.description().name
    }

    /// Its limits and features.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::new(None, self.description().clone(), None)
    }

    /// Waits for all work so far.
    ///
    /// # Errors
    /// The first fault of a kernel since the last one was returned. The device stays usable.
    pub fn synchronize(&self) -> Result<()> {
        self.backend().wait(None)?;
        self.take_fault(None)
    }

    /// Runs `work`, waits, and returns how long the device took for what `work` queued.
    ///
    /// Anything in `work` that waits, such as a download, counts too. So does compiling a kernel
    /// after another has started: time a second call.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let mut work = Some(work);
        let mut outcome = Ok(());
        let elapsed = self.backend().time(&mut || outcome = work.take().map_or(Ok(()), |work| work()))?;
        outcome.and_then(|()| self.take_fault(None)).map(|()| elapsed)
    }

    /// How much memory its arrays and its pool hold.
    pub fn memory_usage(&self) -> MemoryUsage {
        let own = lock(&self.0.zeroed).bytes();
        let mut usage = self.backend().memory_usage();
        usage.used -= own;
        usage.peak -= own;
        usage
    }

    /// Gives back the memory that the pool keeps for reuse.
    pub fn trim_memory(&self) -> Result<()> {
        self.backend().trim()
    }

    /// How many kernels have been compiled for it, counting each kind of arguments. Variants that differ
    /// only in the checks that they leave out count as one.
    pub fn compiled_kernels(&self) -> usize {
        self.0.kernels.len()
    }

    /// Its name, in a message that has just named a different device.
    pub(crate) fn beside(&self, other: &Self) -> String {
        format!("{}{self}", if self.name() == other.name() { "another `Device` for " } else { "" })
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn description(&self) -> &Description {
        self.0.backend.description()
    }

    pub(crate) fn tuning(&self) -> &Tuning {
        &self.0.tuning
    }

    /// A few bytes that are zero, as a buffer and an offset, for one launch. The caller must hold the turn until it
    /// has queued that launch, and take no others before then.
    pub(crate) fn take_zeroed(&self, bytes: u64) -> Result<Option<(Buffer, u64)>> {
        lock(&self.0.zeroed).take(self.backend(), bytes)
    }

    /// Returns the fault that this thread should see now, after a download of `array` or a wait for everything.
    pub(crate) fn take_fault(&self, array: Option<u64>) -> Result<()> {
        lock(&self.0.faults).take(self.backend(), &this_thread(), array)
    }

    /// The fault that this thread would get now, which stays to be taken.
    pub(crate) fn peek_fault(&self) -> Result<()> {
        lock(&self.0.faults).peek(self.backend())
    }

    /// The code for a signature, which is compiled on its first use.
    pub(crate) fn variants(&self, signature: Signature) -> Result<Arc<Variants>> {
        self.0.kernels.get(self.backend(), signature)
    }

    /// The variant that a launch runs.
    pub(crate) fn kernel(&self, variants: &Variants, launch: Numbers<'_>) -> Result<Arc<Kernel>> {
        variants.choose(self.backend(), launch)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        let backend = &*self.backend;
        if let Err(error) = backend.wait(None).and_then(|()| lock(&self.faults).take(backend, &this_thread(), None)) {
            log::error!("a device was dropped before any call returned this: {error}");
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
