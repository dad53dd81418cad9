//! Brings a kernel's fault to the right caller.
//!
//! Each launch in flight has a record in host memory, which its first faulting invocation writes.
//! The thread that launched always gets the fault. Another gets it too if it waits for everything
//! first, downloads an array that the launch wrote, or outlives that thread.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Weak};

use ka_core::backend::{BUFFER_ALIGN, Backend, Buffer, Placement, Ticket};
use ka_core::error;
use ka_core::message::MAX_FAULT_WORDS;

use super::kernel::Kernel;
use crate::{Error, Result};

/// How many launches that can fault may be in flight.
const RECORDS: u32 = 4096;
/// A serial number, a message number and the message's words. All records are aligned alike, so
/// that a kernel which reads one has a single variant.
const RECORD_WORDS: usize = (2 + MAX_FAULT_WORDS).next_multiple_of(BUFFER_ALIGN as usize / 4);

thread_local! {
    /// Identifies a thread, and shows whether it has ended.
    static THREAD: Arc<()> = Arc::new(());
}

pub(super) fn this_thread() -> Weak<()> {
    THREAD.try_with(Arc::downgrade).unwrap_or_default()
}

struct InFlight {
    kernel: Arc<Kernel>,
    serial: u32,
    /// How many launches that can fault came before it.
    number: u64,
    ticket: Ticket,
    thread: Weak<()>,
    outputs: Vec<u64>,
}

/// A thread's first fault since it last got one.
struct Found {
    error: Error,
    thread: Weak<()>,
    spoilt: BTreeSet<u64>,
    /// The number of the thread's latest launch that faulted.
    latest: u64,
    /// Whether some other thread has had it.
    reported: bool,
}

pub(super) struct Faults {
    pub claim: Buffer,
    records: Buffer,
    serial: u32,
    launches: u64,
    in_flight: VecDeque<InFlight>,
    found: Vec<Found>,
}

impl Faults {
    pub fn new(backend: &dyn Backend) -> Result<Self> {
        let zeroed = |bytes: u64, placement| {
            let buffer = backend.allocate(bytes, placement)?;
            backend.write(&buffer, 0, bytes, 1, &mut |piece| piece.fill(0)).map(|()| buffer)
        };
        Ok(Self {
            claim: zeroed(4, Placement::Device)?,
            records: zeroed(u64::from(RECORDS) * 4 * RECORD_WORDS as u64, Placement::Host)?,
            serial: 0,
            launches: 0,
            in_flight: VecDeque::new(),
            found: Vec::new(),
        })
    }

    pub fn record(&self, serial: u32) -> (&Buffer, u64) {
        (&self.records, u64::from(serial % RECORDS) * 4 * RECORD_WORDS as u64)
    }

    /// A serial number whose record is free. It is never 0, which unused records hold.
    pub fn reserve(&mut self, backend: &dyn Backend, kernel: &Kernel) -> Result<u32> {
        if kernel.can_fault {
            self.serial = self.serial.wrapping_add(1).max(1);
            if let Some(oldest) =
                self.in_flight.front().filter(|oldest| self.serial.wrapping_sub(oldest.serial) >= RECORDS)
            {
                backend.wait(Some(oldest.ticket))?;
            }
            self.collect(backend)?;
        }
        Ok(self.serial)
    }

    pub fn launched(&mut self, kernel: &Arc<Kernel>, serial: u32, ticket: Ticket, outputs: Vec<u64>) {
        if kernel.can_fault {
            self.in_flight.push_back(InFlight {
                kernel: kernel.clone(),
                serial,
                number: self.launches,
                ticket,
                thread: this_thread(),
                outputs,
            });
            self.launches += 1;
        }
    }

    /// How many launches that can fault there have been.
    pub fn launches(&self) -> u64 {
        self.launches
    }

    /// The ticket of this thread's last such launch from number `start` on, if that is in flight.
    pub fn own_latest(&self, start: u64) -> Option<Ticket> {
        let this = this_thread();
        let recent = self.in_flight.iter().rev();
        recent
            .take_while(|launch| launch.number >= start)
            .find(|launch| launch.thread.ptr_eq(&this))
            .map(|launch| launch.ticket)
    }

    /// Whether one of those has finished with a fault.
    pub fn has_own_since(&mut self, backend: &dyn Backend, start: u64) -> Result<bool> {
        self.collect(backend)?;
        let this = this_thread();
        Ok(self.found.iter().any(|found| found.thread.ptr_eq(&this) && found.latest >= start))
    }

    /// Reads the records of the launches that have finished.
    fn collect(&mut self, backend: &dyn Backend) -> Result<()> {
        let completed = backend.completed();
        while let Some(InFlight { kernel, serial, number, thread, outputs, .. }) =
            self.in_flight.pop_front_if(|launch| launch.ticket <= completed)
        {
            let mut words = [0; RECORD_WORDS];
            let (records, offset) = self.record(serial);
            let peek = |words: &mut [u32]| {
                backend.peek(records, offset, size_of_val(words) as u64, &mut |bytes| {
                    bytemuck::cast_slice_mut(words).copy_from_slice(bytes)
                })
            };
            peek(&mut words[..1])?;
            if words[0] != serial {
                continue;
            }
            peek(&mut words)?;
            let Some(message) = kernel.messages.get((words[1] as usize).wrapping_sub(1)) else { continue };
            match self.found.iter_mut().find(|found| found.thread.ptr_eq(&thread)) {
                Some(earlier) => {
                    earlier.spoilt.extend(outputs);
                    earlier.latest = number;
                }
                None => {
                    let error = error!(
                        Fault,
                        "kernel `{}` panicked at {}: {}",
                        kernel.name,
                        message.location,
                        message.render(&words[2..])
                    );
                    self.found.push(Found {
                        error,
                        thread,
                        spoilt: outputs.into_iter().collect(),
                        latest: number,
                        reported: false,
                    });
                }
            }
        }
        Ok(())
    }

    pub fn peek(&mut self, backend: &dyn Backend) -> Result<()> {
        self.collect(backend)?;
        let this = this_thread();
        self.found.iter().find(|found| found.thread.ptr_eq(&this)).map_or(Ok(()), |found| Err(found.error.clone()))
    }

    /// After a thread's download of `array`, or its wait for everything.
    pub fn take(&mut self, backend: &dyn Backend, thread: &Weak<()>, array: Option<u64>) -> Result<()> {
        self.collect(backend)?;
        if let Some(own) = self.found.iter().position(|found| found.thread.ptr_eq(thread)) {
            return Err(self.found.remove(own).error);
        }
        let has_ended = |found: &Found| found.thread.strong_count() == 0;
        self.found.retain(|found| !(found.reported && has_ended(found)));
        let concerns = |found: &&mut Found| {
            array.is_some_and(|array| found.spoilt.contains(&array))
                || (!found.reported && (array.is_none() || has_ended(found)))
        };
        let Some(other) = self.found.iter_mut().find(concerns) else { return Ok(()) };
        other.reported = true;
        array.map(|array| other.spoilt.remove(&array));
        Err(other.error.clone())
    }
}
