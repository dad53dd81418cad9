//! A module that is ready for a back end, and what lowering decided for it.

use index_vec::IndexVec;

use super::handles::MemoryId;
use super::module::Module;

/// A module that is ready for a back end.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The code. It has no check, writes its own zeros to shared memory, and stays inside its
    /// memories even in an invocation that has faulted.
    pub module: Module,
    /// How many consecutive groups of the launch each group on the device runs.
    pub coarsening: u32,
    /// Constants too large for the module. They follow the arguments' buffers.
    pub tables: Vec<Vec<u8>>,
    /// Where the shared memories are.
    pub shared: SharedLayout,
    /// What the driver is told of each buffer. Any other memory is `Plain`.
    pub access: IndexVec<MemoryId, BufferAccess>,
}

/// The places of the shared memories in a workgroup's bytes.
#[derive(Clone, Debug, Default)]
pub struct SharedLayout {
    /// The byte offset of each shared memory in use, a multiple of 16. Two overlap only if a barrier
    /// keeps their uses apart.
    pub offsets: IndexVec<MemoryId, Option<u32>>,
    /// The size of the whole.
    pub bytes: u32,
}

/// What a driver may assume of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferAccess {
    /// No invocation reads what another writes.
    #[default]
    Plain,
    /// Nothing writes it, and nothing written aliases it.
    Constant,
    /// Invocations exchange data through it, so caches must not hide writes.
    Coherent,
}
