//! What earlier attempts at a nest of loops have found, so that the next starts from there.
//!
//! The values in here come from code that was thrown away. Only their differences mean anything.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::join::{indices, same_object, same_shape, with_indices};
use crate::Location;
use crate::ir::{Builder, Id};
use crate::stage::value::{Place, Sequence, Value};

/// Real loops settle in three attempts. After this many, all that is written counts as varying, or a
/// chain of variables that start equal would take one attempt for each.
const EXACT_ATTEMPTS: usize = 8;

/// Tells a loop from the others directly inside the same one. Taking one for another only costs speed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    location: Location,
    cells: usize,
    /// How many loops with the same other fields came before it.
    occurrence: usize,
}

/// What is known of one loop.
#[derive(Default)]
pub struct Memo {
    pub changes: Vec<Change>,
    inner: FxHashMap<Key, Memo>,
    /// The loops inside that the current attempt has met.
    met: FxHashMap<(Location, usize), usize>,
}

/// A cell that a loop changes. Its two values differ exactly where a scalar varies.
pub struct Change {
    pub cell: usize,
    pub before: Value,
    pub later: Value,
}

/// The nest of loops that is being staged.
#[derive(Default)]
pub struct Nest {
    /// Outermost first.
    open: Vec<(Key, Memo)>,
    pub lasting: Lasting,
    /// Whether each loop starts afresh, and settles by itself. That is slow, but gives no error that is not real.
    pub is_exact: bool,
    /// How many attempts at the outermost loop have failed.
    pub failures: usize,
    /// Whether a loop inside has turned out to be wrong, so that the outermost must be staged again.
    pub is_provisional: bool,
    /// The cells that have been written since the exact attempts ended.
    pub written: BTreeSet<usize>,
}

impl Nest {
    /// Opens a loop, and returns whether it is the outermost.
    pub fn enter(&mut self, location: Location, existing: Lasting) -> bool {
        let cells = existing.cells;
        let mut key = Key { location, cells, occurrence: 0 };
        let Some((_, outer)) = self.open.last_mut() else {
            *self = Self { open: vec![(key, Memo::default())], lasting: existing, ..Self::default() };
            return true;
        };
        let met = outer.met.entry((location, cells)).or_default();
        key.occurrence = *met;
        *met += 1;
        let memo = outer.inner.remove(&key).filter(|_| !self.is_exact).unwrap_or_default();
        self.open.push((key, memo));
        false
    }

    pub fn leave(&mut self) {
        if let Some((key, memo)) = self.open.pop()
            && let Some((_, outer)) = self.open.last_mut()
        {
            outer.inner.insert(key, memo);
        }
    }

    /// The memo of the innermost open loop.
    pub fn current(&mut self) -> &mut Memo {
        &mut self.open.last_mut().expect("a loop is open").1
    }

    /// Whether a cell lives from one pass of the innermost open loop to the next.
    pub fn carries(&self, cell: usize) -> bool {
        self.open.last().is_some_and(|(key, _)| cell < key.cells)
    }

    pub fn note_write(&mut self, cell: usize) {
        if self.failures >= EXACT_ATTEMPTS {
            self.written.insert(cell);
        }
    }

    pub fn start_attempt(&mut self) {
        self.current().met.clear();
    }
}

/// The objects that are the same in every attempt at a nest: those from before its outermost loop.
#[derive(Clone, Copy, Default)]
pub struct Lasting {
    pub cells: usize,
    pub memories: usize,
}

impl Lasting {
    /// Repeats a change on the value that a cell has now: what differed between `before` and `later` becomes unknown.
    pub fn foresee(self, builder: &mut Builder, now: &Value, before: &Value, later: &Value) -> Value {
        match (now, before, later) {
            _ if before.is_identical(later) => now.clone(),
            (Value::Unset, Value::Unset, _) if self.holds(later) => later.clone(),
            (&Value::Scalar(prim, id), ..) => Value::Scalar(prim, builder.result(builder.ty(id))),
            (Value::Aggregate(head, parts), ..) if same_shape(now, later) => {
                let part = |(index, part)| self.foresee(builder, part, &before.part(index), &later.part(index));
                let foreseen = Value::Aggregate(head.clone(), parts.iter().enumerate().map(part).collect());
                // An enum's tag must not vary without the payloads that it could then select.
                let lacks =
                    |(own, wanted): (&Value, &Value)| matches!(own, Value::Unset) && !matches!(wanted, Value::Unset);
                if foreseen.parts().iter().zip(later.parts()).any(lacks) { now.clone() } else { foreseen }
            }
            (Value::Ref(now), Value::Ref(before), Value::Ref(later)) if same_object(before, later) => {
                if let (Place::Temp(now), Place::Temp(before), Place::Temp(later)) = (&**now, &**before, &**later) {
                    return Place::Temp(self.foresee(builder, now, before, later)).borrow();
                }
                let mut moved = indices(before).into_iter().zip(indices(later)).map(|(a, b)| a != b);
                let vary = |id| if moved.next() == Some(true) { builder.result(builder.ty(id)) } else { id };
                with_indices(now, &indices(now).into_iter().map(vary).collect::<Vec<_>>()).borrow()
            }
            _ => now.clone(),
        }
    }

    /// Whether a value refers only to such objects.
    fn holds(self, value: &Value) -> bool {
        match value {
            Value::Ref(place) => self.contains(place),
            _ => value.parts().iter().all(|part| self.holds(part)),
        }
    }

    fn contains(self, place: &Place) -> bool {
        match place {
            Place::Temp(value) => self.holds(value),
            Place::Cell(cell, _) => cell.id.0 < self.cells,
            Place::Memory(address, _) => address.memory < self.memories,
            Place::Slice { sequence: Sequence::Array { place, .. }, .. } => self.contains(place),
            Place::Slice { sequence: Sequence::Argument(_), .. } | Place::NdSlice(_) => true,
            Place::Either(choices) => choices.iter().all(|choice| self.contains(&choice.place)),
        }
    }
}

/// A value with each of its scalars replaced, the indices of its references included.
pub fn map_scalars(value: &Value, f: &mut impl FnMut(Id) -> Id) -> Value {
    match value {
        &Value::Scalar(prim, id) => Value::Scalar(prim, f(id)),
        Value::Aggregate(head, parts) => {
            Value::Aggregate(head.clone(), parts.iter().map(|part| map_scalars(part, f)).collect())
        }
        Value::Ref(place) => match &**place {
            Place::Temp(value) => Place::Temp(map_scalars(value, f)).borrow(),
            _ => with_indices(place, &indices(place).into_iter().map(f).collect::<Vec<_>>()).borrow(),
        },
        other => other.clone(),
    }
}
