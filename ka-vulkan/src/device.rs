//! Puts the parts together, behind the back-end interface.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ka_core::backend::{self, Backend, Description, Dispatch, MemoryUsage, Placement, Ticket};
use ka_core::ir::Lowered;
use ka_core::{Result, lock};

use crate::adapter::Adapter;
use crate::block::Allocator;
use crate::driver::Driver;
use crate::launch::Launcher;
use crate::memory::{Buffer, Memory};
use crate::pipeline::{Compiler, Pipeline};
use crate::queue::{Feeder, Queue};
use crate::timer::Timer;
use crate::transfer::{Region, Staging};

struct Device {
    _feeder: Feeder,
    queue: Arc<Queue>,
    memory: Arc<Memory>,
    uploads: Mutex<Staging>,
    downloads: Mutex<Staging>,
    compiler: Arc<Compiler>,
    launcher: Launcher,
}

impl Adapter {
    /// Opens the device, which must not have been refused.
    pub fn open(&self) -> Result<Arc<dyn Backend>> {
        if let Some(warning) = self.warning {
            log::warn!("{}: {warning}", self.description.name);
        }
        let driver = Arc::new(Driver::open(self)?);
        // SAFETY: the device has just been opened with one queue of this family, which nothing else knows of.
        let queue = unsafe {
            let raw = driver.raw.get_device_queue(self.queue_family, 0);
            Queue::new(driver, raw, self.queue_family)?
        };
        Ok(Arc::new(Device::new(self, Arc::new(queue))?))
    }
}

impl Device {
    fn new(adapter: &Adapter, queue: Arc<Queue>) -> Result<Self> {
        let allocator = Arc::new(Allocator::new(adapter, queue.driver.clone())?);
        let memory = Arc::new(Memory::new(allocator.clone(), queue.clone()));
        let compiler = Arc::new(Compiler::new(adapter, queue.driver.clone())?);
        // A buffer can keep the queue, and so work that uses a pipeline, alive for longer than the device.
        queue.drop_at_end(compiler.clone());
        Ok(Self {
            _feeder: Feeder::start(queue.clone()),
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
        let start = buffer.block.mapped(offset, bytes as usize)?;
        self.wait(None)?;
        // SAFETY: the range is mapped, and only its one owner launches work that writes it.
        take(unsafe { std::slice::from_raw_parts(start, bytes as usize) });
        Ok(())
    }

    fn peek(&self, from: &backend::Buffer, offset: u64, words: &mut [u32]) -> Result<()> {
        let start = Buffer::of(from)?.block.mapped(offset, size_of_val(words))?;
        // SAFETY: the range is mapped and coherent, and no launch in flight writes it.
        unsafe { start.copy_to_nonoverlapping(words.as_mut_ptr().cast(), size_of_val(words)) };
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

    fn wait(&self, ticket: Option<Ticket>) -> Result<()> {
        self.queue.wait(ticket.unwrap_or(Ticket::MAX))
    }

    fn time(&self, work: &mut dyn FnMut()) -> Result<Duration> {
        let timer = Timer::start(&self.queue)?;
        work();
        timer.stop()
    }
}
