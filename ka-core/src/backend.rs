//! What a device implements.

use std::any::Any;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use crate::Result;
use crate::driver::Driver;
use crate::ir::Lowered;
use crate::target::{Capabilities, Engine, Estimates, Target, Tuning};

/// What runs the kernels of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with its own memory.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A Vulkan driver that runs on the CPU, such as lavapipe.
    SoftwareVulkan,
    /// The built-in CPU device.
    Cpu,
    /// The built-in CPU device, checking every memory access.
    Sanitizer,
}

/// The fixed facts of a device.
#[derive(Clone, Debug)]
pub struct Description {
    /// For people.
    pub name: String,
    /// The driver and its version.
    pub driver: String,
    /// What runs the kernels.
    pub kind: DeviceKind,
    /// Features and limits.
    pub target: Target,
    /// The size of the device's memory, where it has one.
    pub memory_bytes: Option<u64>,
    /// Workgroups start in order, and one keeps running while a later one waits for it.
    pub forward_progress: bool,
    /// The driver that a sanitizer stands for.
    pub poses_as: Option<Driver>,
}

impl Description {
    /// The target of the SPIR-V that users are shown. For a device that runs none, it is that of the driver which it
    /// poses as, or else of a GPU with the same types and limits.
    pub fn spirv_target(&self) -> Target {
        let own = self.target.capabilities;
        match self.poses_as {
            _ if self.target.engine == Engine::Vulkan => self.target,
            Some(driver) => driver.target_with(own),
            None => Target {
                engine: Engine::Vulkan,
                capabilities: Capabilities { estimates: Estimates::Loose, ..own },
                tuning: Tuning { reshapes_loops: false, ..Tuning::gpu(&own) },
                ..self.target
            },
        }
    }
}

/// Device memory. Dropping it is safe while work that uses it is in flight.
pub type Buffer = Arc<dyn Any + Send + Sync>;
/// A compiled kernel.
pub type Pipeline = Arc<dyn Any + Send + Sync>;
/// A point in a device's work. Later points are greater, and 0 has always passed.
pub type Ticket = u64;

/// Buffers are aligned to this, and can be accessed up to the next multiple of it past their end.
/// That gives an empty buffer an address to load from.
pub const BUFFER_ALIGN: u64 = 16;

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Where kernels are fastest.
    Device,
    /// Where the host can read it with no copy, also by [`Backend::peek`].
    Host,
}

/// The arguments of one launch.
pub struct Dispatch<'a> {
    /// By [`crate::ir::Space::Buffer`] index: a buffer and a byte offset.
    pub buffers: &'a [(&'a Buffer, u64)],
    /// By [`crate::ir::Def::Param`] index.
    pub params: &'a [u64],
    /// How many workgroups run. At least 1.
    pub groups: u64,
}

/// How much memory a device holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Bytes in live arrays and scratch space.
    pub used: u64,
    /// The greatest that `used` has been.
    pub peak: u64,
    /// Bytes that the pool keeps for reuse.
    pub pooled: u64,
    /// How many allocations the pool could not serve from what it kept.
    pub allocations: u64,
}

/// Whether an environment variable is set to something other than 0.
pub fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Whether each launch is timed.
pub fn profiles() -> bool {
    is_switched_on("KA_PROFILE")
}

/// A device. Its operations take effect in the order of the calls.
pub trait Backend: Any + Send + Sync {
    /// The fixed facts.
    fn description(&self) -> &Description;
    /// Memory with unspecified contents.
    fn allocate(&self, bytes: u64, placement: Placement) -> Result<Buffer>;
    /// The state of the pool.
    fn memory_usage(&self) -> MemoryUsage;
    /// Gives the pool's unused memory back.
    fn trim(&self) -> Result<()>;
    /// Writes `bytes` at `offset`. `fill` supplies consecutive pieces, each a multiple of `unit`.
    fn write(
        &self,
        buffer: &Buffer,
        offset: u64,
        bytes: u64,
        unit: usize,
        fill: &mut dyn FnMut(&mut [u8]),
    ) -> Result<()>;
    /// Waits for earlier work, then hands `bytes` at `offset` to `take` in such pieces.
    fn read(&self, buffer: &Buffer, offset: u64, bytes: u64, unit: usize, take: &mut dyn FnMut(&[u8])) -> Result<()>;
    /// Hands bytes of a [`Placement::Host`] buffer to `take`, without waiting. No launch in flight may write them.
    fn peek(&self, buffer: &Buffer, offset: u64, bytes: u64, take: &mut dyn FnMut(&[u8])) -> Result<()>;
    /// Compiles a module that was lowered for this device's target.
    fn compile(&self, kernel: &Lowered) -> Result<Pipeline>;
    /// What the driver says of a pipeline's registers and spills, where [`profiles`] and it can.
    fn statistics(&self, _pipeline: &Pipeline) -> String {
        String::new()
    }
    /// Queues a launch.
    ///
    /// # Safety
    /// Every access that the module can make with these arguments must lie inside its buffer.
    unsafe fn launch(&self, pipeline: &Pipeline, dispatch: &Dispatch<'_>) -> Result<Ticket>;
    /// Runs `work`, and hands what it queued to the device together.
    fn together(&self, work: &mut dyn FnMut()) {
        work();
    }
    /// Fails if the device is lost.
    fn ensure_alive(&self) -> Result<()> {
        Ok(())
    }
    /// The latest point known to have passed.
    fn completed(&self) -> Ticket;
    /// The point that follows all work so far.
    fn latest(&self) -> Ticket;
    /// Asks whether a point has passed, without waiting. If not, the waker is woken once it has, or the device fails.
    fn has_passed(&self, ticket: Ticket, waker: Option<&Waker>) -> Result<bool>;
    /// Waits for a point, or with `None` for all work so far.
    fn wait(&self, ticket: Option<Ticket>) -> Result<()>;
    /// The device's time for the work that `work` queues.
    fn time(&self, work: &mut dyn FnMut()) -> Result<Duration>;
}
