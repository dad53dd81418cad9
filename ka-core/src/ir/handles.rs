//! The indices of a module's arenas. Each has its own type, so it can index no other arena.

use index_vec::define_index_type;

define_index_type! {
    /// A value.
    pub struct Id = u32;
    DISPLAY_FORMAT = "v{}";
}

define_index_type! {
    /// A place that jumps go to.
    pub struct Label = u32;
    DISPLAY_FORMAT = "L{}";
}

define_index_type! {
    /// A memory.
    pub struct MemoryId = u32;
    DISPLAY_FORMAT = "m{}";
}

define_index_type! {
    /// A message.
    pub struct MessageId = u32;
    DISPLAY_FORMAT = "message{}";
}

impl Label {
    /// The end of the invocation.
    pub const END: Self = Self::from_raw_unchecked(0);
}

impl MessageId {
    /// What the device sends for this message. It counts from 1, so that 0 can mean none.
    pub fn number(self) -> u32 {
        self.raw() + 1
    }
}
