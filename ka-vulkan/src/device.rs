//! Puts the parts together, behind the back-end interface.

use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use ka_core::backend::{self, Backend, Description, Dispatch, MemoryUsage, Placement, Ticket};
use ka_core::ir::Lowered;
use ka_core::{Result, lock};

use crate::adapter::Adapter;
use crate::block::Allocator;
use crate::launch::Launcher;
use crate::memory::{Buffer, Memory};
use crate::notifier::Notifier;
use crate::pipeline::{Compiler, Pipeline};
use crate::queue::{Feeder, Queue};
use crate::timer::Timer;
use crate::transfer::{Region, Staging};

pub struct Device {
    _feeder: Feeder,
    notifier: Notifier,
    pub queue: Arc<Queue>,
    pub memory: Arc<Memory>,
    uploads: Mutex<Staging>,
    downloads: Mutex<Staging>,
    compiler: Arc<Compiler>,
    launcher: Launcher,
}

impl Device {
    pub fn new(adapter: &Adapter, queue: Queue) -> Result<Self> {
        let queue = Arc::new(queue);
        let allocator = Arc::new(Allocator::new(adapter, queue.driver.clone())?);
        let memory = Arc::new(Memory::new(allocator.clone(), queue.clone()));
        let compiler = Arc::new(Compiler::new(adapter, queue.driver.clone())?);
        // A buffer can keep the queue, and so work that uses a pipeline, alive for longer than the device.
        queue.drop_at_end(compiler.clone());
        Ok(Self {
            _feeder: Feeder::start(queue.clone()),
            notifier: Notifier::new(queue.clone()),
            uploads: Mutex::new(Staging::new(memory.clone())),
            downloads: Mutex::new(Staging::new(memory.clone())),
            launcher: Launcher::new(adapter, allocator, queue.clone()),
            queue,
            memory,
            compiler,
        })
    }
}

impl Backend for Device {
    fn description(&self) -> &Description {
        &self.queue.driver.description
    }

    fn allocate(&self, bytes: u64, placement: Placement) -> Result<backend::Buffer> {
        Ok(Arc::new(self.memory.allocate(bytes, placement)?))
    }

    fn memory_usage(&self) -> MemoryUsage {
        self.memory.usage()
    }

    fn trim(&self) -> Result<()> {
        self.memory.trim();
        self.ensure_alive()
    }

    fn write(
        &self,
        to: &backend::Buffer,
        offset: u64,
        bytes: u64,
        unit: usize,
        fill: &mut dyn FnMut(&mut [u8]),
    ) -> Result<()> {
        self.ensure_alive()?;
        lock(&self.uploads).upload(Region { buffer: Buffer::of(to)?, offset, bytes }, unit, fill)
    }

    fn read(
        &self,
        from: &backend::Buffer,
        offset: u64,
        bytes: u64,
        unit: usize,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let buffer = Buffer::of(from)?;
        if bytes == 0 {
            return self.wait(None);
        }
        if buffer.placement == Placement::Device {
            return lock(&self.downloads).download(Region { buffer, offset, bytes }, unit, take);
        }
        self.wait(None)?;
        self.peek(from, offset, bytes, take)
    }

    fn peek(&self, from: &backend::Buffer, offset: u64, bytes: u64, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        let start = Buffer::of(from)?.mapped(offset, bytes as usize)?;
        // SAFETY: the range is mapped and coherent. Only its one owner launches work that writes it, and none is in flight.
        take(unsafe { std::slice::from_raw_parts(start, bytes as usize) });
        Ok(())
    }

    fn compile(&self, kernel: &Lowered) -> Result<backend::Pipeline> {
        let pipeline = self.compiler.compile(kernel)?;
        // Allocating it here means that launching a compiled kernel allocates nothing.
        self.launcher.spill_for(&pipeline)?;
        Ok(Arc::new(pipeline))
    }

    fn statistics(&self, pipeline: &backend::Pipeline) -> String {
        Pipeline::of(pipeline).map(|pipeline| self.compiler.statistics(pipeline)).unwrap_or_default()
    }

    unsafe fn launch(&self, pipeline: &backend::Pipeline, dispatch: &Dispatch<'_>) -> Result<Ticket> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launcher.launch(Pipeline::of(pipeline)?, dispatch) }
    }

    fn together(&self, work: &mut dyn FnMut()) {
        let _hold = self.queue.hold();
        work();
    }

    fn ensure_alive(&self) -> Result<()> {
        self.queue.driver.ensure_alive()
    }

    fn completed(&self) -> Ticket {
        self.queue.completed()
    }

    fn latest(&self) -> Ticket {
        self.queue.latest()
    }

    fn has_passed(&self, ticket: Ticket, waker: Option<&Waker>) -> Result<bool> {
        let has_passed = self.queue.poll()? >= ticket;
        waker.filter(|_| !has_passed).map_or(Ok(()), |waker| self.notifier.wake_after(ticket, waker))?;
        Ok(has_passed)
    }

    fn wait(&self, ticket: Option<Ticket>) -> Result<()> {
        self.queue.wait(ticket.unwrap_or(Ticket::MAX))
    }

    fn time(&self, work: &mut dyn FnMut()) -> Result<Duration> {
        let timer = Timer::start(&self.queue)?;
        work();
        timer.stop()
    }
}
