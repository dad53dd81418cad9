//! How the two memory models say that invocations exchange data.
//!
//! GLSL's says it once, of a buffer, and takes it for granted of shared memory. Vulkan's says it of each access.

use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, MemoryModel, MemorySemantics, Scope};

use super::emitter::Emitter;
use crate::ir::{BufferAccess, MemoryId, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

impl Emitter<'_> {
    /// The scope of all invocations. We use only one queue, so in Vulkan's model its family is enough.
    pub(super) fn device_scope(&self) -> Scope {
        if self.model == MemoryModel::Vulkan { Scope::QueueFamily } else { Scope::Device }
    }

    /// What a barrier or an atomic operation needs besides, to order the accesses to a buffer that is not coherent.
    pub(super) fn flushes(&self, acquire: bool, release: bool) -> MemorySemantics {
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::MAKE_VISIBLE, acquire && self.model == MemoryModel::Vulkan);
        semantics.set(MemorySemantics::MAKE_AVAILABLE, release && self.model == MemoryModel::Vulkan);
        semantics
    }

    /// The memory operands of a plain access. Only one to a buffer states its alignment.
    pub(super) fn access_operands(&mut self, memory: MemoryId, direction: Direction, align: u32) -> Vec<Operand> {
        let is_written = self.memories.spans.memories[memory].is_some_and(|span| span.written);
        let space = self.module.space(memory);
        let (is_seen, scope) = match space {
            _ if self.model != MemoryModel::Vulkan => (false, None),
            Space::Shared { .. } => (true, Some(Scope::Workgroup)),
            Space::Buffer(_) if self.kernel.access[memory] == BufferAccess::Coherent => {
                (true, Some(Scope::QueueFamily))
            }
            Space::Buffer(_) => (is_written, None),
            Space::Private | Space::Constant(_) => (false, None),
        };
        let align = matches!(space, Space::Buffer(_)).then_some(align);
        let mut mask = MemoryAccess::empty();
        mask.set(MemoryAccess::ALIGNED, align.is_some());
        mask.set(MemoryAccess::NON_PRIVATE_POINTER, is_seen);
        mask.set(MemoryAccess::MAKE_POINTER_VISIBLE, scope.is_some() && direction == Direction::Load);
        mask.set(MemoryAccess::MAKE_POINTER_AVAILABLE, scope.is_some() && direction == Direction::Store);
        let scope = scope.map(|scope| Operand::IdScope(self.out.word(scope as u32)));
        let mask = (!mask.is_empty()).then_some(Operand::MemoryAccess(mask));
        mask.into_iter().chain(align.map(Operand::from)).chain(scope).collect()
    }
}
