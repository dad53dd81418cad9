//! The current values of the mutable variables, and what those say of a place without any code being emitted.

use std::rc::Rc;

use super::cell_values::CellValues;
use crate::stage::emit::Emitter;
use crate::stage::needs::Variable;
use crate::stage::stop::Flow;
use crate::stage::value::{CellId, CellRef, Head, Place, Sequence, Step, Value};
use crate::types::{Kind, Nominal};

/// A stack with one cell for each mutable variable in scope. A scope drops the cells that it made.
///
/// No two cells have the same serial number, so a reference that outlives its cell reaches no other.
#[derive(Default)]
pub struct Cells {
    values: CellValues,
    owners: Vec<Owner>,
    /// How many cells have been made.
    made: u64,
}

/// What stays the same for as long as a cell lives.
struct Owner {
    serial: u64,
    /// A temporary is no variable.
    variable: Option<Variable>,
}

/// A cell that never exists, since serial numbers start at 1.
const GONE: CellRef = CellRef { id: CellId(0), serial: 0 };

impl Cells {
    pub fn push(&mut self, value: Value, variable: Option<Variable>) -> Place {
        let id = CellId(self.values.len());
        self.made += 1;
        self.values.push(value);
        self.owners.push(Owner { serial: self.made, variable });
        Place::Cell(CellRef { id, serial: self.made }, Vec::new())
    }

    /// A reference to a place. A temporary that is borrowed mutably gets a cell.
    pub fn borrow(&mut self, place: Place, mutable: bool) -> Value {
        if mutable { self.writable(place).borrow() } else { place.borrow() }
    }

    /// The place itself, or a cell for a temporary. `&mut []` may live for ever, and needs none.
    /// Nor does what a closure holds of a variable: the parts that it changes are elsewhere.
    pub fn writable(&mut self, place: Place) -> Place {
        match place {
            Place::Temp(Value::Text(_)) => place,
            Place::Temp(value) if !value.is_empty_array() && !value.has_borrowed_part() => self.push(value, None),
            other => other,
        }
    }

    /// How many cells are in scope.
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// Whether a place is in a cell whose scope has ended.
    pub fn is_stale(&self, place: &Place) -> bool {
        match place {
            Place::Cell(cell, _) => self.get(*cell).is_none(),
            Place::Slice { sequence: Sequence::Array { place, .. }, .. } => self.is_stale(place),
            _ => false,
        }
    }

    /// Makes all stale places one, or a dead variable would refer to a new object after each pass of a loop.
    pub(super) fn merge_stale(&self, place: &Place) -> Place {
        if self.is_stale(place) { Place::Cell(GONE, Vec::new()) } else { place.clone() }
    }

    /// The whole values of the cells that a place can be in.
    pub fn contents(&self, place: &Place) -> Vec<Value> {
        match place {
            Place::Cell(cell, _) => Vec::from_iter(self.get(*cell).cloned()),
            Place::Either(choices) => choices.iter().flat_map(|choice| self.contents(&choice.place)).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn values(&self) -> &CellValues {
        &self.values
    }

    /// The value of a cell, unless its scope has ended.
    pub(super) fn get(&self, cell: CellRef) -> Option<&Value> {
        self.owners.get(cell.id.0).filter(|owner| owner.serial == cell.serial).map(|_| &self.values[cell.id.0])
    }

    pub(super) fn set(&mut self, cell: CellId, value: Value) {
        self.values[cell.0] = value;
    }

    pub(super) fn variable(&self, cell: CellId) -> Option<Variable> {
        self.owners[cell.0].variable
    }

    pub fn truncate(&mut self, len: usize) {
        self.values.truncate(len);
        self.owners.truncate(len);
    }

    /// Goes back to values that the cells had earlier, in this scope or one around it.
    pub(super) fn reset(&mut self, values: &CellValues) {
        self.truncate(values.len());
        self.values.clone_from(values);
    }

    /// A value that has the shape of what is at a place in registers.
    pub fn peek(&self, place: &Place) -> Option<Value> {
        match place {
            Place::Temp(value) => Some(value.clone()),
            Place::Cell(cell, steps) => {
                let part =
                    |value: Value, step: &Step| value.part(if let Step::Field(index) = step { *index } else { 0 });
                Some(steps.iter().fold(self.get(*cell)?.clone(), part))
            }
            Place::Either(choices) => self.peek(&choices[0].place),
            _ => None,
        }
    }

    /// Whether no path has written to a place.
    pub fn is_unset(&self, place: &Place) -> bool {
        matches!(self.peek(place), Some(Value::Unset))
    }

    /// How many references lead from a place to something else.
    pub fn depth(&self, place: &Place) -> usize {
        if let Some(Value::Ref(target)) = self.peek(place) { 1 + self.depth(&target) } else { 0 }
    }

    /// The same, unless a reference on the way is unset or stale.
    pub fn known_depth(&self, place: &Place) -> Option<usize> {
        match self.peek(place) {
            Some(Value::Ref(target)) => Some(1 + self.known_depth(&target)?),
            Some(Value::Unset) => None,
            _ if let Place::Either(choices) = place => self.known_depth(&choices[0].place),
            _ => (!self.is_stale(place)).then_some(0),
        }
    }

    /// The struct or enum that a place holds.
    pub fn nominal(&self, place: &Place) -> Option<Nominal> {
        match place {
            Place::Memory(_, ty) => match ty.kind {
                Kind::Record(nominal, _) => nominal,
                Kind::Enum { nominal, .. } => Some(nominal),
                _ => None,
            },
            Place::Either(choices) => self.nominal(&choices[0].place),
            _ => self.peek(place)?.nominal(),
        }
    }

    /// Whether a place holds a tuple.
    pub fn is_tuple(&self, place: &Place) -> bool {
        match place {
            Place::Memory(_, ty) => matches!(ty.kind, Kind::Record(None, _)),
            Place::Either(choices) => self.is_tuple(&choices[0].place),
            _ => matches!(self.peek(place), Some(Value::Aggregate(Head::Tuple | Head::Scattered, _))),
        }
    }

    /// The struct or enum that a place holds, or leads to by references.
    pub fn nominal_behind(&self, place: &Place) -> Option<Nominal> {
        if let Some(Value::Ref(target)) = self.peek(place) { self.nominal_behind(&target) } else { self.nominal(place) }
    }

    /// Whether a number, a tuple or a sequence is behind all the references of a place.
    fn is_built_in_behind(&self, place: &Place) -> bool {
        match (place, self.peek(place)) {
            (Place::Memory(..) | Place::Slice { .. }, _) => self.nominal(place).is_none(),
            (_, Some(Value::Ref(target))) => self.is_built_in_behind(&target),
            (_, value) => matches!(
                value,
                Some(Value::Scalar(..) | Value::Aggregate(Head::Tuple | Head::Array | Head::Wide(_), _))
            ),
        }
    }

    /// Refuses places that Rust gives one type, if it takes one of them there by an `impl Deref`.
    pub fn refuse_mixed_referents<'p>(&self, emitter: &Emitter, places: impl Iterator<Item = &'p Place>) -> Flow<()> {
        let places: Vec<&Place> = places.collect();
        let mut nominals =
            places.iter().filter_map(|place| self.nominal_behind(place)).filter(|nominal| nominal.id.is_some());
        let Some(first) = nominals.clone().find(|nominal| nominal.is_users()) else { return Ok(()) };
        if nominals.any(|other| other.id != first.id) || places.iter().any(|place| self.is_built_in_behind(place)) {
            let name = first.adt.name;
            return emitter.refuse(format!(
                "`Deref` from or to `{name}` cannot be followed where branches or items meet; write `&*` before the one"
            ));
        }
        Ok(())
    }

    /// How many fields a tuple or struct has.
    pub fn arity(&self, place: &Place) -> usize {
        match place {
            Place::Memory(_, ty) => ty.fields(0).len(),
            Place::Either(choices) => self.arity(&choices[0].place),
            _ => self.peek(place).map_or(0, |value| value.parts().len()),
        }
    }

    /// The length of the array that a place holds.
    pub(super) fn array_len(&self, place: &Place) -> Option<usize> {
        match (place, self.peek(place)) {
            (Place::Memory(_, ty), _) if let Kind::Array(_, len) = ty.kind => Some(len),
            (_, Some(Value::Aggregate(Head::Array, items))) => Some(items.len()),
            _ => None,
        }
    }

    /// An array as a slice. Any other place stays as it is.
    pub(super) fn as_slice(&self, emitter: &mut Emitter, place: &Place) -> Place {
        match self.array_len(place).filter(|_| !matches!(place, Place::Either(_))) {
            Some(len) => Place::Slice {
                sequence: Sequence::Array { place: Rc::new(place.clone()), len },
                start: emitter.size(0),
                len: emitter.size(len as u64),
            },
            None => place.clone(),
        }
    }
}
