//! The back-end interface.

use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use ash::vk;
use ka_core::backend::{self, Backend, Description, Dispatch, MemoryUsage, Placement, Ticket};
use ka_core::ir::Lowered;
use ka_core::{Result, ensure, error};

use crate::adapter::Adapter;
use crate::context::Context;
use crate::lock;
use crate::memory::Buffer;
use crate::queue::Hold;
use crate::transfer::Staging;

pub struct Device {
    context: Arc<Context>,
    uploads: Mutex<Staging>,
    downloads: Mutex<Staging>,
    /// Without it, a batch that finds the device busy waits for the next call.
    feeder: Option<JoinHandle<()>>,
}

impl Device {
    pub fn open(adapter: &Adapter) -> Result<Self> {
        let context = Arc::new(Context::open(adapter)?);
        let fed = context.clone();
        let feeder = std::thread::Builder::new().name("ka-vulkan".into()).spawn(move || fed.feed()).ok();
        Ok(Self { context, uploads: Mutex::default(), downloads: Mutex::default(), feeder })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.context.stop_feeding();
        // A panic there has been printed already.
        let _ = self.feeder.take().map(JoinHandle::join);
    }
}

pub fn buffer(handle: &backend::Buffer) -> Result<&Buffer> {
    handle.downcast_ref().ok_or_else(|| error!(Internal, "a buffer belongs to another back end"))
}

impl Backend for Device {
    fn description(&self) -> &Description {
        &self.context.description
    }

    fn allocate(&self, bytes: u64, placement: Placement) -> Result<backend::Buffer> {
        Ok(Arc::new(self.context.allocate(bytes, placement)?))
    }

    fn memory_usage(&self) -> MemoryUsage {
        lock(&self.context.pool).usage()
    }

    fn trim(&self) -> Result<()> {
        self.context.evict(true);
        self.context.ensure_alive()
    }

    fn write(
        &self,
        to: &backend::Buffer,
        offset: u64,
        bytes: u64,
        unit: usize,
        fill: &mut dyn FnMut(&mut [u8]),
    ) -> Result<()> {
        self.context.ensure_alive()?;
        lock(&self.uploads).upload(&self.context, (buffer(to)?, offset), bytes, unit, fill)
    }

    fn read(
        &self,
        from: &backend::Buffer,
        offset: u64,
        bytes: u64,
        unit: usize,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let from = buffer(from)?;
        if bytes == 0 {
            return self.wait(None);
        }
        if from.placement == Placement::Device {
            return lock(&self.downloads).download(&self.context, (from, offset), bytes, unit, take);
        }
        let start = from.mapped(offset, bytes as usize)?;
        // SAFETY: the range is mapped, and only its one owner launches work that writes it.
        self.wait(None).map(|()| take(unsafe { std::slice::from_raw_parts(start, bytes as usize) }))
    }

    fn peek(&self, from: &backend::Buffer, offset: u64, words: &mut [u32]) -> Result<()> {
        let start = buffer(from)?.mapped(offset, size_of_val(words))?;
        // SAFETY: the range is mapped and coherent, and no launch in flight writes it.
        unsafe { start.copy_to_nonoverlapping(words.as_mut_ptr().cast(), size_of_val(words)) };
        Ok(())
    }

    fn compile(&self, kernel: &Lowered) -> Result<backend::Pipeline> {
        Ok(Arc::new(self.context.compile(kernel)?))
    }

    fn statistics(&self, pipeline: &backend::Pipeline) -> String {
        pipeline.downcast_ref().map(|pipeline| self.context.statistics(pipeline)).unwrap_or_default()
    }

    unsafe fn launch(&self, pipeline: &backend::Pipeline, dispatch: &Dispatch<'_>) -> Result<Ticket> {
        let pipeline =
            pipeline.downcast_ref().ok_or_else(|| error!(Internal, "a pipeline belongs to another back end"))?;
        // SAFETY: the caller's promise is passed on.
        unsafe { self.context.launch(pipeline, dispatch) }
    }

    fn together(&self, work: &mut dyn FnMut()) {
        let _hold = Hold::new(&self.context);
        work();
    }

    fn ensure_alive(&self) -> Result<()> {
        self.context.ensure_alive()
    }

    fn completed(&self) -> Ticket {
        self.context.completed.load(Acquire)
    }

    fn wait(&self, ticket: Option<Ticket>) -> Result<()> {
        self.context.wait(ticket.unwrap_or(Ticket::MAX))
    }

    fn time(&self, work: &mut dyn FnMut()) -> Result<Duration> {
        let timer = Timer::start(&self.context)?;
        work();
        timer.stop()
    }
}

/// Two timestamps. Dropping it cleans up even if the timed closure panics.
struct Timer<'a> {
    context: &'a Context,
    queries: vk::QueryPool,
    /// So that the host leaves no gaps.
    _hold: Hold<'a>,
}

impl<'a> Timer<'a> {
    fn start(context: &'a Context) -> Result<Self> {
        ensure!(
            context.limits.timestamp_bits > 0,
            Unsupported,
            "{} has no timestamps, so it cannot time its work",
            context.description.name
        );
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the device is open.
        let queries = context.call("start a timer", |raw| unsafe { raw.create_query_pool(&info, None) })?;
        let timer = Self { context, queries, _hold: Hold::new(context) };
        timer.stamp(0)?;
        Ok(timer)
    }

    fn stamp(&self, query: u32) -> Result<Ticket> {
        // SAFETY: the buffer is recording, and both queries are reset before either is written.
        self.context.record(|recorder| unsafe {
            if query == 0 {
                self.context.raw.cmd_reset_query_pool(recorder.commands, self.queries, 0, 2);
            }
            self.context.raw.cmd_write_timestamp(
                recorder.commands,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                self.queries,
                query,
            );
        })
    }

    fn stop(self) -> Result<Duration> {
        let (context, mut ticks) = (self.context, [0u64; 2]);
        context.wait(self.stamp(1)?)?;
        // SAFETY: both queries have been written, and `ticks` holds two 64-bit results.
        context.call("read a timer", |raw| unsafe {
            raw.get_query_pool_results(
                self.queries,
                0,
                &mut ticks,
                vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
            )
        })?;
        let elapsed = ticks[1].wrapping_sub(ticks[0]) & (u64::MAX >> (64 - context.limits.timestamp_bits));
        Ok(Duration::from_nanos((elapsed as f64 * context.limits.nanoseconds_per_tick) as u64))
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let queries = self.queries;
        // SAFETY: by then, the commands that use the pool have finished.
        self.context
            .destroy_after(Ticket::MAX, move |context| unsafe { context.raw.destroy_query_pool(queries, None) });
    }
}
