//! The back-end interface. Every operation finishes before its call returns.

use std::any::Any;
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use ka_core::backend::{self, Backend, Description, Dispatch, MemoryUsage, Placement, Ticket};
use ka_core::ir::Lowered;
use ka_core::pool::{Pool, block_size};
use ka_core::signature::{FAULT_CLAIM, SERIAL};
use ka_core::{Error, Result, error, lock};

use crate::kernel::{Kernel, local_memory, out_of_memory};
use crate::machine::{Machine, local_layout};
use crate::memory::{Bytes, Span};
use crate::program::Program;
use crate::sanitizer::{Sanitizer, Written};

pub struct Device {
    description: Description,
    has_worst_floats: bool,
    pool: Arc<Mutex<Pool<Bytes>>>,
    /// Held during every operation, which keeps them in order.
    findings: Mutex<Findings>,
}

/// What the sanitizer has to say at the next wait.
#[derive(Default)]
struct Findings {
    report: Option<Error>,
    /// After a fault, memory is left unwritten and indices are spoilt. The fault is the finding.
    faulted: bool,
}

struct Buffer {
    bytes: Option<Bytes>,
    size: u64,
    /// Empty unless the sanitizer runs.
    written: Written,
    /// The host's own buffers are not counted.
    pool: Option<Arc<Mutex<Pool<Bytes>>>>,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some((pool, bytes)) = self.pool.as_ref().zip(self.bytes.take()) {
            lock(pool).release(self.size, bytes);
        }
    }
}

fn open(handle: &backend::Buffer) -> Result<(Span<'_>, &Written)> {
    let buffer =
        handle.downcast_ref::<Buffer>().and_then(|buffer| Some((buffer.bytes.as_ref()?.span(), &buffer.written)));
    buffer.ok_or_else(|| error!(Internal, "a buffer belongs to another back end"))
}

impl Device {
    pub fn new(description: Description, has_worst_floats: bool) -> Self {
        Self { description, has_worst_floats, pool: Arc::default(), findings: Mutex::default() }
    }

    /// Lends bytes of a buffer while no launch runs.
    fn with_bytes<T>(
        &self,
        buffer: &backend::Buffer,
        offset: u64,
        bytes: u64,
        f: impl FnOnce(&mut [u8]) -> T,
    ) -> Result<T> {
        let _in_order = lock(&self.findings);
        // SAFETY: every access to this device's buffers happens under that lock.
        unsafe { open(buffer)?.0.slice(offset, bytes) }
            .map(f)
            .ok_or_else(|| error!(Internal, "a transfer goes outside its buffer"))
    }

    fn sanitize(
        &self,
        program: &Program,
        dispatch: &Dispatch<'_>,
        buffers: &[Span<'_>],
        findings: &mut Findings,
    ) -> Result<()> {
        let (starts, local_bytes) = local_layout(program);
        let local = local_memory(local_bytes)?;
        let written =
            dispatch.buffers.iter().map(|(buffer, offset)| Ok((open(buffer)?.1, *offset))).collect::<Result<_>>()?;
        let mut machine = Machine::new(program, dispatch, buffers, &local, &starts, program.module.group_size as usize);
        machine.sanitizer = Some(Sanitizer::new(&program.module, written));
        machine.worst_floats = self.has_worst_floats.then_some(&self.description.target.capabilities);
        // From both ends inwards, last first: a wait for an earlier or a later group never ends.
        let hostile = |turn: u64| if turn.is_multiple_of(2) { dispatch.groups - 1 - turn / 2 } else { turn / 2 };
        for turn in 0..dispatch.groups {
            if machine.sanitizer.as_ref().is_some_and(|sanitizer| !sanitizer.stuck) {
                machine.run(if self.description.forward_progress { turn } else { hostile(turn) }, 0);
            }
        }
        let Some(Sanitizer { report, stuck, .. }) = machine.sanitizer else { return Ok(()) };
        findings.faulted |= program.module.uses_buffer(FAULT_CLAIM)
            && buffers[FAULT_CLAIM as usize].load(0, 4) == dispatch.params[SERIAL as usize];
        if findings.report.is_none() && (stuck || !findings.faulted) {
            findings.report = report;
        }
        Ok(())
    }
}

/// Lets the host change bytes of a CPU device's buffer where they are, in order with the device's work.
pub fn edit(
    backend: &dyn Backend,
    buffer: &backend::Buffer,
    offset: u64,
    bytes: u64,
    change: impl FnOnce(&mut [u8]),
) -> Result<()> {
    let device = (backend as &dyn Any).downcast_ref::<Device>();
    device
        .ok_or_else(|| error!(Internal, "only the CPU device lends its memory"))?
        .with_bytes(buffer, offset, bytes, change)
}

impl Backend for Device {
    fn description(&self) -> &Description {
        &self.description
    }

    fn allocate(&self, bytes: u64, placement: Placement) -> Result<backend::Buffer> {
        let size = block_size(bytes).ok_or_else(|| out_of_memory(bytes))?;
        let mut written = Vec::new();
        if self.description.target.sanitizes() {
            let len = usize::try_from(size)
                .ok()
                .filter(|&len| written.try_reserve_exact(len).is_ok())
                .ok_or_else(|| out_of_memory(bytes))?;
            written.resize(len, false);
        }
        let mut pool = lock(&self.pool);
        let pooled = placement == Placement::Device;
        let mut block = pooled.then(|| pool.reuse(size)).flatten();
        if block.is_none() {
            let new = [false, true].into_iter().find_map(|all| {
                pool.evict(all);
                Bytes::new(size)
            });
            block = Some(new.ok_or_else(|| out_of_memory(bytes))?);
            pooled.then(|| pool.count_new(size));
        }
        Ok(Arc::new(Buffer {
            bytes: block,
            size,
            written: Mutex::new(written),
            pool: pooled.then(|| self.pool.clone()),
        }))
    }

    fn memory_usage(&self) -> MemoryUsage {
        lock(&self.pool).usage()
    }

    fn trim(&self) -> Result<()> {
        lock(&self.pool).evict(true);
        Ok(())
    }

    fn write(
        &self,
        buffer: &backend::Buffer,
        offset: u64,
        bytes: u64,
        _: usize,
        fill: &mut dyn FnMut(&mut [u8]),
    ) -> Result<()> {
        self.with_bytes(buffer, offset, bytes, |data| (bytes > 0).then(|| fill(data)))?;
        lock(open(buffer)?.1).iter_mut().skip(offset as usize).take(bytes as usize).for_each(|written| *written = true);
        Ok(())
    }

    fn read(
        &self,
        buffer: &backend::Buffer,
        offset: u64,
        bytes: u64,
        _: usize,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        self.with_bytes(buffer, offset, bytes, |data| (bytes > 0).then(|| take(data)))?;
        self.wait(None)
    }

    fn peek(&self, buffer: &backend::Buffer, offset: u64, bytes: u64, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.with_bytes(buffer, offset, bytes, |data| take(data))
    }

    fn compile(&self, kernel: &Lowered) -> Result<backend::Pipeline> {
        Ok(Arc::new(match self.description.target.engine {
            #[cfg(feature = "jit")]
            ka_core::target::Engine::Native => Kernel::native(kernel),
            _ => Kernel::interpreted(kernel),
        }))
    }

    unsafe fn launch(&self, pipeline: &backend::Pipeline, dispatch: &Dispatch<'_>) -> Result<Ticket> {
        let kernel = pipeline
            .downcast_ref::<Kernel>()
            .ok_or_else(|| error!(Internal, "a pipeline belongs to another back end"))?;
        let buffers = dispatch
            .buffers
            .iter()
            .map(|(buffer, offset)| Ok(open(buffer)?.0.skip(*offset)))
            .collect::<Result<Vec<_>>>()?;
        let mut findings = lock(&self.findings);
        match kernel {
            Kernel::Interpreted(program, _) if self.description.target.sanitizes() => {
                self.sanitize(program, dispatch, &buffers, &mut findings)
            }
            // SAFETY: the caller's promise is passed on.
            _ => unsafe { kernel.run(dispatch, &buffers) },
        }
        .map(|()| 0)
    }

    fn completed(&self) -> Ticket {
        0
    }

    fn latest(&self) -> Ticket {
        0
    }

    fn has_passed(&self, _: Ticket, _: Option<&Waker>) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self, _: Option<Ticket>) -> Result<()> {
        std::mem::take(&mut *lock(&self.findings)).report.map_or(Ok(()), Err)
    }

    fn time(&self, work: &mut dyn FnMut()) -> Result<Duration> {
        let start = Instant::now();
        work();
        let elapsed = start.elapsed();
        self.wait(None).map(|()| elapsed)
    }
}
