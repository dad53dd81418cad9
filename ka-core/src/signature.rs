//! What a launch compiles for: the kinds of its arguments, without their numbers.
//!
//! Equal signatures share a pipeline. Each number is a parameter, named by its index.

use std::hash::{Hash, Hasher};

use crate::types::{Instance, Nominal, Type};

/// An index into the parameters of a launch.
pub type Param = u32;

/// The parameter that tells this launch from others in fault records.
pub const SERIAL: Param = 0;
/// The parameter that a back end sets when it splits a launch into several dispatches.
pub const FIRST_GROUP: Param = 1;
/// How many parameters are reserved.
pub const RESERVED_PARAMS: Param = 2;

/// No array or launch may be larger, which the compiler relies on.
pub const MAX_SIZE: u64 = 1 << 59;

/// The buffer that holds the serial number of the last launch that faulted.
pub const FAULT_CLAIM: u32 = 0;
/// The buffer that takes this launch's fault: its serial number, a message number from 1, and that message's words.
pub const FAULT_RECORD: u32 = 1;
/// The buffer that takes printed records.
pub const PRINT_LOG: u32 = 2;
/// How many buffers are reserved. The arguments' follow, then the module's tables.
pub const RESERVED_BUFFERS: u32 = 3;

/// Something that lives for ever, compared by its address.
#[derive(Clone, Copy, Debug)]
pub struct Identity<T>(pub T);

macro_rules! by_address {
    ($($ty:ty => |$it:ident| $address:expr;)*) => {$(
        impl PartialEq for Identity<$ty> {
            fn eq(&self, other: &Self) -> bool {
                let address = |$it: $ty| $address;
                address(self.0) == address(other.0)
            }
        }

        impl Eq for Identity<$ty> {}

        impl Hash for Identity<$ty> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                let $it = self.0;
                state.write_usize($address);
            }
        }
    )*};
}

by_address! {
    Type => |ty| std::ptr::from_ref(ty).addr();
    fn() -> Instance => |function| function as usize;
}

/// A kernel and all that its code depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The instantiation.
    pub kernel: Identity<fn() -> Instance>,
    /// One for each parameter of the kernel.
    pub arguments: Vec<Argument>,
    /// How many buffers there are, the reserved ones included.
    pub buffers: u32,
    /// The shape of the range.
    pub range: Range,
    /// Whether some size needs a 64-bit `usize`.
    pub wide: bool,
}

/// An extent is followed by the parameters of its [`crate::divisor::Divisor`]: the multiplier at
/// 32 bits, the multiplier at 64 bits, and the two shifts in bits 0 and 1 onwards.
pub type Extent = Param;

/// The invocations of a launch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    /// How many there are.
    pub len: Param,
    /// For each axis: its invocations, its workgroups, and the size of a workgroup.
    pub axes: Vec<(Extent, Extent, u32)>,
    /// Whether a kernel that gains by it may get a tile for each workgroup, although it cannot tell them apart.
    pub suits_tiles: bool,
}

/// One argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A value whose encoded words start at this parameter, and whether it goes by reference.
    Value(Identity<Type>, Param, bool),
    /// An encoded value that is compiled in.
    Specialized(Identity<Type>, Vec<u8>),
    /// A slice, with the parameter of its length.
    Slice(Source, Param),
    /// An `NdSlice`, with its shape and the map from positions to the source.
    NdSlice(Source, Vec<Param>, Strides),
    /// An operator.
    Op(Operation),
    /// A struct with these fields, and whether it goes by reference.
    Struct(Nominal, Vec<Argument>, bool),
}

/// A function with the values that it captures, which it takes as a tuple before its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// The code.
    pub function: Identity<fn() -> Instance>,
    /// The captured values.
    pub captures: Vec<Argument>,
}

/// An affine map from positions to an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Strides {
    /// Row-major with no gaps.
    Dense,
    /// An offset and a stride an axis. A stride of `None` is 1.
    Strided(Param, Vec<Option<Param>>),
}

/// A sequence of elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// Consecutive elements in memory.
    Buffer(BufferArgument),
    /// A source seen through a view: the index is split along the extents, then goes through the strides.
    View(Box<Source>, Vec<Extent>, Strides),
    /// An operator applied to each element.
    Map(Box<Source>, Operation),
    /// Pairs of elements.
    Zip(Box<Source>, Box<Source>),
    /// Tuples of elements, which can be written.
    Columns(Vec<Source>),
    /// Each element is its own index, as a `usize`.
    Indices,
}

/// A buffer that a kernel receives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BufferArgument {
    /// Which of the launch's buffers.
    pub index: u32,
    /// The element type.
    pub element: Identity<Type>,
    /// How many elements the kernel may reach.
    pub len: Param,
    /// Whether its address is a multiple of 16.
    pub aligned: bool,
    /// Whether the parameter is `#[constant]`.
    pub constant: bool,
    /// Whether a strided or reshaped view stands between the parameter and this buffer.
    pub wrapped: bool,
}
