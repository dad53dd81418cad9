//! What a kernel can address.

use super::handles::{Id, MemoryId};
use crate::Location;

/// Bytes that a kernel can address. Two memories never overlap if either is written: the borrow
/// checker sees to that for buffers.
#[derive(Clone, Debug)]
pub struct Memory {
    /// Where they are.
    pub space: Space,
    /// How many there are; 0 for a buffer, whose size each launch decides.
    pub bytes: u32,
    /// Where the kernel declares or receives it.
    pub location: Location,
}

/// Where a [`Memory`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Space {
    /// Device memory.
    Buffer(BufferSpace),
    /// One for each workgroup.
    Shared {
        /// Whether it starts as zeros.
        zeroed: bool,
    },
    /// One for each invocation. It takes no atomic operation.
    Private,
    /// A constant of the module. It is only loaded from.
    Constant(Vec<u8>),
}

/// What the signature says of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferSpace {
    /// Which of the launch's buffers it is.
    pub index: u32,
    /// Whether its address is a multiple of 16.
    pub aligned: bool,
    /// Whether it belongs to a `#[constant]` parameter.
    pub constant: bool,
    /// Whether a strided or reshaped view wraps it.
    pub wrapped: bool,
    /// Whether its elements hold an enum.
    pub tagged: bool,
}

/// A byte position in a memory: the sum of the terms and the offset.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The memory.
    pub memory: MemoryId,
    /// One for each level of indexing.
    pub terms: Vec<Term>,
    /// In bytes.
    pub offset: u32,
}

/// `index * stride`, computed without overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// An `I32` or `I64`. In an invocation that has not faulted, it is below `len`.
    pub index: Id,
    /// In bytes.
    pub stride: u32,
    /// Of the same type as `index`. It is what a faulted invocation clamps the index to. The constant of all
    /// ones says that the index needs no clamp.
    pub len: Id,
}

impl Space {
    /// One of the launch's buffers, of which nothing else is known.
    pub fn buffer(index: u32) -> Self {
        Self::Buffer(BufferSpace { index, ..BufferSpace::default() })
    }
}

impl Address {
    /// A fixed position.
    pub fn fixed(memory: MemoryId, offset: u32) -> Self {
        Self { memory, terms: Vec::new(), offset }
    }
}
