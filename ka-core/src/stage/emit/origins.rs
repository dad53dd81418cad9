//! Remembers where large arrays were loaded from, so that moving one can be a loop from memory to
//! memory. The loads of its elements are then dead code.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::{Builder, MemoryId, Space};
use crate::stage::value::{Place, Value};

/// A smaller array always moves through registers.
pub const MAX_REGISTER_ARRAY_BYTES: u32 = 256;

/// By the address of the array's items.
#[derive(Default)]
pub struct Origins(FxHashMap<usize, Origin>);

struct Origin {
    /// Keeps the key from being used again.
    _items: Rc<[Value]>,
    /// In memory, or a choice of such places.
    place: Place,
    /// The builder's time when the array was there.
    time: u64,
}

/// Whether `test` holds for any memory that a place may be in.
pub fn any_memory(place: &Place, test: &impl Fn(MemoryId) -> bool) -> bool {
    match place {
        Place::Memory(address, _) => test(address.memory),
        Place::Either(choices) => choices.iter().any(|choice| any_memory(&choice.place, test)),
        _ => false,
    }
}

impl Origins {
    pub fn note(&mut self, builder: &Builder, array: &Value, place: Place) {
        if let Value::Aggregate(_, items) = array {
            self.0.insert(items.as_ptr().addr(), Origin { _items: items.clone(), place, time: builder.time() });
        }
    }

    /// Where an array still is, if that is known.
    pub fn find(&self, builder: &Builder, array: &Value) -> Option<&Place> {
        let Origin { place, time, .. } = self.0.get(&array.parts().as_ptr().addr())?;
        (!any_memory(place, &|memory| builder.may_have_changed(memory, *time))).then_some(place)
    }

    /// Forgets those of all arrays in a value.
    pub fn forget(&mut self, value: &Value) {
        if let Value::Aggregate(_, parts) = value {
            self.0.remove(&parts.as_ptr().addr());
            parts.iter().for_each(|part| self.forget(part));
        }
    }

    /// Takes out those that may not hold in a loop, whose body could change a memory after it has used an array from there.
    pub fn suspend(&mut self, builder: &Builder) -> Self {
        let is_writable = |memory| match builder.module.space(memory) {
            Space::Buffer(buffer) => !buffer.constant,
            space => !matches!(space, Space::Constant(_)),
        };
        Self(self.0.extract_if(|_, origin| any_memory(&origin.place, &is_writable)).collect())
    }

    /// Forgets those of code that has been thrown away.
    pub fn forget_since(&mut self, time: u64) {
        self.0.retain(|_, origin| origin.time < time);
    }

    pub fn resume(&mut self, suspended: Self) {
        self.0.extend(suspended.0);
    }
}
