//! Queues launches on a device, and watches them for faults.

use std::sync::Arc;

use ka_core::backend::{Buffer, Dispatch};
use ka_core::lock;
use ka_core::signature::{FAULT_CLAIM, FAULT_RECORD, PRINT_LOG, SERIAL};

use super::kernel::Kernel;
use super::{Device, printing};
use crate::Result;

/// What a launch passes. The reserved buffers and parameters are filled in here.
pub(crate) struct Call<'a> {
    pub buffers: Vec<(&'a Buffer, u64)>,
    pub params: Vec<u64>,
    pub groups: u64,
    /// The identities of the arrays that it writes.
    pub outputs: Vec<u64>,
}

impl Device {
    /// Submits all of `work`'s launches at once, which saves the gaps between submissions. No other
    /// thread's launch comes between them.
    pub(crate) fn together<R>(&self, work: impl FnOnce() -> R) -> R {
        let _turn = self.0.turn.lock();
        let mut work = Some(work);
        let mut outcome = None;
        self.backend().together(&mut || outcome = work.take().map(|work| work()));
        outcome.expect("a back end calls the work once")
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

    /// Queues a launch. `follow` gets its serial number, and can queue more before any other thread does.
    ///
    /// # Safety
    /// The call's buffers and parameters must be those of the signature that `kernel` was compiled for.
    pub(crate) unsafe fn run(
        &self,
        kernel: &Arc<Kernel>,
        call: Call<'_>,
        follow: impl FnOnce(u32) -> Result<()>,
    ) -> Result<()> {
        let Call { buffers, mut params, groups, outputs } = call;
        let log = kernel.prints.then(|| printing::new_log(self.backend())).transpose()?;
        let turn = self.0.turn.lock();
        let mut faults = lock(&self.0.faults);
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
        faults.launched(kernel, serial, ticket, outputs);
        drop(faults);
        follow(serial)?;
        drop(turn);
        log.map_or(Ok(()), |log| printing::print(self.backend(), &log, kernel))
    }

    /// Where a later kernel finds the latest serial number to have faulted, and the first word of this one's record.
    pub(crate) fn fault_evidence(&self, serial: u32) -> [(Buffer, u64); 2] {
        let faults = lock(&self.0.faults);
        [(&faults.claim, 0), faults.record(serial)].map(|(buffer, offset)| (buffer.clone(), offset))
    }
}
