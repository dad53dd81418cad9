//! The current values of the mutable variables, and what those say of a place without any code being emitted.

use std::rc::Rc;

use crate::stage::emit::Emitter;
use crate::stage::needs::Variable;
use crate::stage::value::{CellId, Head, Place, Sequence, Step, Value};
use crate::types::{Kind, Nominal};

/// A stack with one cell for each mutable variable in scope. A scope drops the cells that it made.
#[derive(Default)]
pub struct Cells {
    values: Vec<Value>,
    /// Which variable each cell is. A temporary is none.
    variables: Vec<Option<Variable>>,
}

impl Cells {
    pub fn push(&mut self, value: Value, variable: Option<Variable>) -> Place {
        self.values.push(value);
        self.variables.push(variable);
        Place::Cell(CellId(self.values.len() - 1), Vec::new())
    }

    /// A reference to a place. A temporary that is borrowed mutably gets a cell.
    pub fn borrow(&mut self, place: Place, mutable: bool) -> Value {
        match place {
            Place::Temp(value) if mutable && !matches!(value, Value::Text(_)) => self.push(value, None).borrow(),
            other => other.borrow(),
        }
    }

    pub(super) fn values(&self) -> &[Value] {
        &self.values
    }

    /// The value of a cell, unless its scope has ended.
    pub(super) fn get(&self, cell: CellId) -> Option<&Value> {
        self.values.get(cell.0)
    }

    pub(super) fn set(&mut self, cell: CellId, value: Value) {
        self.values[cell.0] = value;
    }

    pub(super) fn variable(&self, cell: CellId) -> Option<Variable> {
        self.variables[cell.0]
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.values.truncate(len);
        self.variables.truncate(len);
    }

    /// Goes back to values that the cells had earlier, in this scope or one around it.
    pub(super) fn reset(&mut self, values: &[Value]) {
        self.truncate(values.len());
        values.clone_into(&mut self.values);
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
