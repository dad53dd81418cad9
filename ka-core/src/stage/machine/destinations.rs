//! The places that jumps can go to. Each jump records the variables as they then are, and the end
//! of the construct joins those records.

use super::cell_values::CellValues;
use super::cells::Cells;
use crate::ir::Label;
use crate::stage::value::{Place, Step, Value};

/// A destination that is open.
#[derive(Clone, Copy)]
pub struct DestinationId(usize);

/// The end of a construct, or the head of a loop.
pub struct Destination {
    label: Label,
    /// The cells when the construct began.
    pub before: CellValues,
    /// One for each jump, in program order. `None` is a panic that carries on here.
    pub edges: Vec<Option<Edge>>,
}

impl Destination {
    /// The cells that some jump may have changed.
    pub fn changed_cells(&self) -> Vec<usize> {
        self.before.differences(self.edges.iter().flatten().map(|edge| &edge.cells))
    }

    /// What each jump brings. Where a `&mut &T` meets a `&T`, rustc has followed it before the jump.
    pub fn coerced_values(&self, cells: &Cells) -> Vec<Option<Value>> {
        let depth = |value: &Value| if let Value::Ref(target) = value { cells.known_depth(target) } else { None };
        let least = self.edges.iter().flatten().filter_map(|edge| depth(&edge.value)).min();
        let coerce = |edge: &Edge| {
            let mut value = edge.value.clone();
            while depth(&value) > least
                && let Some(inner) = edge.behind(&value)
            {
                value = inner;
            }
            value
        };
        self.edges.iter().map(|edge| edge.as_ref().map(coerce)).collect()
    }
}

/// What one jump brings.
pub struct Edge {
    pub value: Value,
    /// Only as many count as the destination has in `before`.
    pub cells: CellValues,
}

impl Edge {
    /// What a reference pointed to at the jump, if that takes no code to find.
    fn behind(&self, reference: &Value) -> Option<Value> {
        match reference.clone().into_target() {
            Place::Temp(value) => Some(value),
            Place::Cell(cell, steps) => steps.iter().try_fold(self.cells[cell.id.0].clone(), |value, step| {
                if let Step::Field(index) = *step { Some(value.part(index)) } else { None }
            }),
            _ => None,
        }
    }
}

/// The open destinations, innermost last.
#[derive(Default)]
pub struct Destinations(Vec<Destination>);

impl Destinations {
    pub fn open(&mut self, label: Label, cells: &CellValues) -> DestinationId {
        self.0.push(Destination { label, before: cells.clone(), edges: Vec::new() });
        DestinationId(self.0.len() - 1)
    }

    /// Closes a destination, and any that an error has left open inside it.
    pub fn close(&mut self, id: DestinationId) -> Destination {
        self.0.truncate(id.0 + 1);
        self.0.remove(id.0)
    }

    pub fn get(&self, id: DestinationId) -> &Destination {
        &self.0[id.0]
    }

    pub fn add_jump(&mut self, to: DestinationId, value: Value, cells: &CellValues) -> Label {
        let destination = &mut self.0[to.0];
        destination.edges.push(Some(Edge { value, cells: cells.clone() }));
        destination.label
    }

    pub fn add_panic(&mut self, to: DestinationId) -> Label {
        let destination = &mut self.0[to.0];
        destination.edges.push(None);
        destination.label
    }

    /// How many jumps each destination has.
    pub fn edge_counts(&self) -> Vec<usize> {
        self.0.iter().map(|destination| destination.edges.len()).collect()
    }

    /// Forgets the destinations and the jumps that came after these counts were taken.
    pub fn rewind(&mut self, edge_counts: &[usize]) {
        self.0.truncate(edge_counts.len());
        for (destination, &count) in self.0.iter_mut().zip(edge_counts) {
            destination.edges.truncate(count);
        }
    }
}
