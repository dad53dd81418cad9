//! What a device implements.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crate::Result;
use crate::ir::Module;

/// What code generation needs to know of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// `u64`, `i64`, and sizes past 32 bits.
    pub int64: bool,
    /// `f64`.
    pub float64: bool,
    /// Single bytes can be loaded and stored. Otherwise they go through whole words.
    pub storage8: bool,
    /// The same for 16 bits.
    pub storage16: bool,
    /// 64-bit atomics in device memory.
    pub atomic64: bool,
    /// 64-bit atomics in shared memory.
    pub shared_atomic64: bool,
    /// An instruction for atomic addition of `f32` in device memory.
    pub atomic_add32: bool,
    /// The same for `f64`.
    pub atomic_add64: bool,
    /// The device can be told to respect NaN, infinity and the sign of zero in `f32`.
    pub float_controls32: bool,
    /// The same for `f64`.
    pub float_controls64: bool,
    /// The device can be told to round `f32` and `f64` to the nearest, ties to even.
    pub rounds_to_even: bool,
    /// The device can be told that a subgroup comes together again after a branch.
    pub reconverges: bool,
    /// Atomics and fences order other accesses.
    pub orders_memory: bool,
    /// `f32` division and square roots are correctly rounded without our help.
    pub exact_division: bool,
    /// 1 where the device lacks ballots, shuffles or subgroup arithmetic.
    pub subgroup_size: u32,
    /// The most invocations in a workgroup.
    pub max_group_size: u32,
    /// The size for kernels that do not choose.
    pub group_size: u32,
    /// The size to use instead of any other where a kernel cannot tell.
    pub hidden_group_size: Option<u32>,
    /// The most shared memory of a workgroup, in bytes.
    pub max_shared_bytes: u32,
    /// How many invocations of a small kernel run as one, with their loads first.
    pub coarsening: u32,
    /// A load whose value nobody waits for warms the cache.
    pub prefetches: bool,
    /// What the driver gets wrong.
    pub bugs: DriverBugs,
    /// `get_unchecked` is checked, and accesses stay as they were written.
    pub sanitize: bool,
}

/// The faults of a driver that code generation avoids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriverBugs {
    /// The driver may run a load that a branch guards, so every index is clamped.
    pub speculates_loads: bool,
    /// The driver takes a memory fence for a workgroup barrier, which loses the invocations that
    /// reach it apart. Its atomics are ordered anyway, so fences are left out.
    pub fences_block: bool,
    /// The driver narrows arithmetic next to 8- and 16-bit accesses, and then miscompiles it.
    pub narrows_wrongly: bool,
    /// The driver may lose one of two logical operations on conditions that a whole subgroup shares.
    pub loses_uniform_logic: bool,
}

impl Target {
    /// What Vulkan 1.2 guarantees.
    pub const MINIMAL: Self = Self {
        int64: false,
        float64: false,
        storage8: false,
        storage16: false,
        atomic64: false,
        shared_atomic64: false,
        atomic_add32: false,
        atomic_add64: false,
        float_controls32: false,
        float_controls64: false,
        rounds_to_even: false,
        reconverges: false,
        orders_memory: true,
        exact_division: false,
        subgroup_size: 1,
        max_group_size: 128,
        group_size: 128,
        hidden_group_size: None,
        max_shared_bytes: 16384,
        coarsening: 1,
        prefetches: false,
        bugs: DriverBugs {
            speculates_loads: false,
            fences_block: false,
            narrows_wrongly: false,
            loses_uniform_logic: false,
        },
        sanitize: false,
    };

    /// Every type and atomic that a kernel can use, with the limits of a common GPU.
    pub const FULL: Self = Self {
        int64: true,
        float64: true,
        storage8: true,
        storage16: true,
        atomic64: true,
        shared_atomic64: true,
        float_controls32: true,
        float_controls64: true,
        exact_division: true,
        subgroup_size: 32,
        max_group_size: 1024,
        group_size: 256,
        max_shared_bytes: 49152,
        ..Self::MINIMAL
    };

    /// The largest size that a 32-bit `usize` serves. Where 64 bits exist, the top half of the
    /// range is left free, which proves most index arithmetic safe. Elsewhere there is room for a
    /// launch's padding.
    pub fn narrow_limit(&self) -> u64 {
        if self.int64 { i32::MAX as u64 } else { u64::from(u32::MAX) - (1 << 20) }
    }
}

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
pub trait Backend: Send + Sync {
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
    /// Reads words of a [`Placement::Host`] buffer without waiting. No launch in flight may write them.
    fn peek(&self, buffer: &Buffer, offset: u64, words: &mut [u32]) -> Result<()>;
    /// Compiles a module that has been through [`crate::passes::lower`].
    fn compile(&self, module: &Module) -> Result<Pipeline>;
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
    /// Waits for a point, or with `None` for all work so far.
    fn wait(&self, ticket: Option<Ticket>) -> Result<()>;
    /// The device's time for the work that `work` queues.
    fn time(&self, work: &mut dyn FnMut()) -> Result<Duration>;
}
