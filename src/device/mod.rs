//! A device, and the state that all its arrays and launches share.

mod compile;
mod faults;
mod info;
mod printing;
mod profile;
mod select;
mod turn;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use compile::{Kernel, lower};
pub use info::DeviceInfo;
use ka_core::backend::{Backend, Buffer, Description, Dispatch, MemoryUsage};
use ka_core::lock;
use ka_core::signature::{FAULT_CLAIM, FAULT_RECORD, PRINT_LOG, SERIAL};

use crate::Result;
use crate::algorithms::{Tuning, elementwise};
use crate::array::Region;

/// A GPU, or the CPU. Work on it runs in the order of the calls, from any thread.
///
/// Clones are the same device. Opening the same GPU twice gives two devices, which share no arrays.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    kernels: compile::Cache,
    faults: Mutex<faults::Faults>,
    turns: turn::Turns,
    tuning: Tuning,
    profile: Option<profile::Profile>,
    backend: Arc<dyn Backend>,
}

/// What a launch passes. The reserved buffers and parameters are filled in here.
pub(crate) struct Call<'a> {
    pub buffers: Vec<(&'a Buffer, u64)>,
    pub params: Vec<u64>,
    pub groups: u64,
    /// The arrays that it writes.
    pub outputs: Vec<&'a Region>,
}

impl Device {
    fn open(backend: Arc<dyn Backend>) -> Result<Self> {
        let (faults, tuning) = (faults::Faults::new(&*backend)?, Tuning::new(backend.description())?);
        let (kernels, profile) = (compile::Cache::default(), profile::Profile::new(backend.description()));
        Ok(Self(Arc::new(Inner {
            kernels,
            faults: Mutex::new(faults),
            turns: turn::Turns::default(),
            tuning,
            profile,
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
        let (mut work, mut outcome) = (Some(work), Ok(()));
        let elapsed = self.backend().time(&mut || outcome = work.take().map_or(Ok(()), |work| work()))?;
        outcome.and_then(|()| self.take_fault(None)).map(|()| elapsed)
    }

    /// How much memory its arrays and its pool hold.
    pub fn memory_usage(&self) -> MemoryUsage {
        self.backend().memory_usage()
    }

    /// Gives back the memory that the pool keeps for reuse.
    pub fn trim_memory(&self) -> Result<()> {
        self.backend().trim()
    }

    /// How many kernels have been compiled for it, counting each variant.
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

    /// Returns the fault that this thread should see now, after a download of `array` or a wait for everything.
    pub(crate) fn take_fault(&self, array: Option<u64>) -> Result<()> {
        lock(&self.0.faults).take(self.backend(), array)
    }

    /// The fault that this thread would get now, which stays to be taken.
    pub(crate) fn peek_fault(&self) -> Result<()> {
        lock(&self.0.faults).peek(self.backend())
    }

    /// Submits all of `work`'s launches at once, which saves the gaps between submissions. No other
    /// thread's launch comes between them.
    pub(crate) fn together(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let _turn = self.0.turns.take();
        let (mut work, mut outcome) = (Some(work), Ok(()));
        self.backend().together(&mut || outcome = work.take().map_or(Ok(()), |work| work()));
        outcome
    }

    /// Runs `work`, and returns its result if its launches were free of faults. It waits only if one can
    /// fault, and leaves the fault for the next `synchronize` or download.
    pub(crate) fn unless_faulted<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<Option<R>> {
        let start = lock(&self.0.faults).launches();
        let result = work()?;
        let latest = lock(&self.0.faults).own_latest(start);
        latest.map_or(Ok(()), |ticket| self.backend().wait(Some(ticket)))?;
        lock(&self.0.faults).has_own_since(self.backend(), start).map(|faulted| (!faulted).then_some(result))
    }

    /// # Safety
    /// The call's buffers and parameters must be those of the signature that `kernel` was compiled for.
    pub(crate) unsafe fn run(&self, kernel: &Arc<Kernel>, call: Call<'_>) -> Result<()> {
        let Call { buffers, mut params, groups, outputs } = call;
        let new = |region: &&Region| region.storage.is_new.swap(false, Relaxed) && kernel.can_fault;
        let (ids, new): (_, Vec<_>) =
            (outputs.iter().map(|region| region.storage.id).collect(), outputs.into_iter().filter(new).collect());
        let log = kernel.prints.then(|| printing::new_log(self.backend())).transpose()?;
        let (turn, mut faults) = (self.0.turns.take(), lock(&self.0.faults));
        let serial = faults.reserve(self.backend(), kernel)?;
        params[SERIAL as usize] = serial.into();
        let mut reserved = [(&faults.claim, 0); 3];
        reserved[FAULT_CLAIM as usize] = (&faults.claim, 0);
        reserved[FAULT_RECORD as usize] = faults.record(serial);
        if let Some(log) = &log {
            reserved[PRINT_LOG as usize] = (log, 0);
        }
        let buffers: Vec<_> =
            reserved.into_iter().chain(buffers).chain(kernel.tables.iter().map(|table| (table, 0))).collect();
        // SAFETY: the kernel's accesses are checked against the lengths that the caller vouches
        // for, and the reserved buffers have the sizes that the compiler assumes.
        let launch = || unsafe {
            self.backend().launch(&kernel.pipeline, &Dispatch { buffers: &buffers, params: &params, groups })
        };
        let ticket =
            self.0.profile.as_ref().map_or_else(launch, |profile| profile.time(self.backend(), kernel, launch))?;
        faults.launched(kernel, serial, ticket, ids);
        let evidence = (!new.is_empty()).then(|| faults.evidence(self, serial));
        drop(faults);
        if let Some(evidence) = evidence {
            new.into_iter().try_for_each(|region| elementwise::zero_after_fault(region, &evidence, serial))?;
        }
        drop(turn);
        log.map_or(Ok(()), |log| printing::print(self.backend(), &log, kernel))
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        let backend = &*self.backend;
        if let Err(error) = backend.wait(None).and_then(|()| lock(&self.faults).take(backend, None)) {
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
