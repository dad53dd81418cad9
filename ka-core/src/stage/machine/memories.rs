//! The memories that a kernel has once, however often it mentions them.

use rustc_hash::FxHashMap;

use crate::ir::{Address, Builder, MemoryId, Module, Space};
use crate::signature::PRINT_LOG;
use crate::stage::emit::Emitter;
use crate::stage::value::{InstanceId, Place, Value};
use crate::syntax::At;
use crate::types::Type;

/// A position in a function that is being staged.
#[derive(PartialEq, Eq, Hash)]
pub struct CallSite {
    pub function: InstanceId,
    pub at: At,
}

/// What identifies a memory.
#[derive(PartialEq, Eq, Hash)]
enum Name {
    Constant(Vec<u8>),
    Shared { calls: Vec<CallSite>, bytes: u32 },
    PrintLog,
}

/// Each entry is a memory of the module that is being built.
#[derive(Default)]
pub struct Memories(FxHashMap<Name, MemoryId>);

impl Memories {
    fn named(&mut self, builder: &mut Builder, name: Name, space: impl FnOnce() -> Space, bytes: u32) -> Address {
        let memory = *self.0.entry(name).or_insert_with(|| builder.memory(space(), bytes));
        Address::fixed(memory, 0)
    }

    /// A constant of the module, made once for each value.
    pub fn constant(&mut self, builder: &mut Builder, ty: Type, bytes: &[u8]) -> Place {
        let space = || Space::Constant(bytes.to_vec());
        Place::Memory(self.named(builder, Name::Constant(bytes.to_vec()), space, ty.size), ty)
    }

    /// A value as a constant of the module, if all of it is known.
    pub(super) fn table(&mut self, emitter: &mut Emitter, value: &Value) -> Option<Place> {
        let ty = value.layout()?;
        let bytes = emitter.known_bytes(ty, value)?;
        Some(self.constant(&mut emitter.builder, ty, &bytes))
    }

    /// The shared memory that this chain of calls declares.
    pub fn shared(&mut self, builder: &mut Builder, calls: Vec<CallSite>, ty: Type, zeroed: bool) -> Place {
        let name = Name::Shared { calls, bytes: ty.size };
        Place::Memory(self.named(builder, name, || Space::Shared { zeroed }, ty.size), ty)
    }

    /// The buffer that takes printed records.
    pub fn print_log(&mut self, builder: &mut Builder) -> Address {
        self.named(builder, Name::PrintLog, || Space::buffer(PRINT_LOG), 0)
    }

    /// Drops the memories after the first `count`, as far as none has a name. What the next attempt at a loop
    /// has learnt may refer to a named one.
    pub(super) fn truncate(&self, module: &mut Module, count: usize) {
        let named = self.0.values().map(|memory| memory.index() + 1).max().unwrap_or(0);
        module.memories.truncate(count.max(named));
    }
}
