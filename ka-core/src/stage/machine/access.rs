//! Declares, reads and writes variables, and decides which of them live in memory.
//!
//! An access is direct if it is not to a whole slice. The elements of a slice may be computed by
//! the user's code, so the library accesses those.

use super::control::Control;
use super::state::Machine;
use crate::ir::{Address, BinaryOp, Id, Space};
use crate::primitive::Prim;
use crate::signature::Identity;
use crate::stage::needs::Variable;
use crate::stage::stop::Flow;
use crate::stage::value::{CellRef, Head, Place, Step, Value};
use crate::syntax::Literal;

/// A longer array that is indexed at run time goes to memory. A shorter one stays in registers,
/// where an access costs one select for each element.
const MAX_SELECTED_ARRAY: usize = 8;

impl Machine {
    /// Makes a variable: as a constant of the module, in private memory, in a cell, or as a plain value.
    pub fn declare(&mut self, variable: Variable, value: Value, mutable: bool) -> Flow<Place> {
        let large = value.longest_array() > MAX_SELECTED_ARRAY;
        if !mutable
            && large
            && let Some(table) = self.memories.table(&mut self.emitter, &value)
        {
            return Ok(table);
        }
        if self.emitter.assumed().spilled.contains(&variable)
            && let Some(ty) = value.layout().or(self.emitter.assumed().layouts.get(&variable).map(|ty| ty.0))
        {
            let memory = self.builder().memory(Space::Private, ty.size);
            let place = Place::Memory(Address::fixed(memory, 0), ty);
            // A variable that is declared without a value is assigned later.
            if !matches!(value, Value::Unset) {
                self.write_direct(&place, value)?;
            }
            return Ok(place);
        }
        Ok(if mutable || large { self.cells.push(value, Some(variable)) } else { Place::Temp(value) })
    }

    pub fn read_direct(&mut self, place: &Place) -> Flow {
        match place {
            Place::Temp(Value::Aggregate(Head::Scattered, fields)) => fields
                .iter()
                .map(|field| self.read_direct(&field.clone().into_target()))
                .collect::<Flow<Vec<_>>>()
                .map(Value::tuple),
            Place::Temp(value) => Ok(value.clone()),
            Place::Cell(cell, steps) => {
                let whole = self.touch(*cell, steps)?;
                self.read_part(&whole, steps)
            }
            Place::Memory(address, ty) => Ok(self.emitter.load(address, ty)),
            Place::Either(choices) => self.either(choices, &Self::read_direct),
            Place::Slice { .. } => self.emitter.bug("a place that is not a slice"),
            Place::NdSlice(_) => self.emitter.refuse("an `NdSlice` cannot be used as one value"),
        }
    }

    pub fn write_direct(&mut self, place: &Place, value: Value) -> Flow<()> {
        match place {
            Place::Cell(cell, steps) => {
                let whole = self.touch(*cell, steps)?;
                // A loop would carry the array in registers, and move it to memory and back in each pass.
                let is_from_memory = self.nest.carries(cell.id.0) && self.has_private_array(&value);
                let changed = self.replace_part(&whole, steps, value)?;
                if let Some(variable) = self.cells.variable(cell.id).filter(|_| is_from_memory) {
                    self.emitter.found.spilled.insert(variable);
                    if let Some(ty) = changed.layout() {
                        self.emitter.found.layouts.entry(variable).or_insert(Identity(ty));
                    }
                }
                self.cells.set(cell.id, changed);
                self.nest.note_write(cell.id.0);
                Ok(())
            }
            Place::Memory(address, ty) => self.store(address, ty, &value),
            Place::Either(choices) => {
                let write = |machine: &mut Self, place: &Place| {
                    machine.write_direct(place, value.clone()).map(|()| Value::unit())
                };
                self.either(choices, &write).map(drop)
            }
            Place::Slice { .. } => self.emitter.bug("a place that is not a slice"),
            Place::Temp(Value::Aggregate(Head::Scattered, fields)) => fields
                .iter()
                .zip(value.parts())
                .try_for_each(|(field, part)| self.write_direct(&field.clone().into_target(), part.clone())),
            Place::Temp(old) if old.is_empty_array() => Ok(()),
            Place::Temp(_) | Place::NdSlice(_) => {
                self.emitter.refuse("this changes a temporary value; bind it with `let mut` first")
            }
        }
    }

    /// The scalar that a value is, or refers to.
    pub fn scalar(&mut self, value: &Value) -> Flow<(Prim, Id)> {
        match value {
            Value::Ref(place) => self.read_direct(place).and_then(|value| self.scalar(&value)),
            _ => self.emitter.scalar(value),
        }
    }

    /// The primitive of any width that a value is, or refers to.
    pub fn number(&mut self, value: &Value) -> Flow {
        match value {
            Value::Ref(place) => self.read_direct(place).and_then(|value| self.number(&value)),
            _ => self.emitter.limbs(value).map(|_| value.clone()),
        }
    }

    /// A number that depends on an enum's discriminant.
    pub fn by_discriminant(&mut self, value: &Value, prim: Prim, number: impl Fn(i128) -> i128) -> Flow {
        let tag = self.id(&value.tag())?;
        let Some(nominal) = value.nominal() else { return self.emitter.bug("an enum") };
        let numbers: Vec<i128> = nominal.adt.variants.iter().map(|variant| number(variant.discriminant)).collect();
        if (0..).zip(&numbers).all(|(index, &number)| index == number) {
            return self.emitter.cast_number(&value.tag(), prim);
        }
        (0..).zip(numbers).try_fold(Value::Unset, |others, (variant, number)| {
            let this = self.builder().binary_with(BinaryOp::Eq, tag, variant);
            let number = self.emitter.literal(Literal::Int(number), prim);
            self.select(this, &number, &others)
        })
    }

    /// The scalar that a value is or refers to, without its type.
    pub fn id(&mut self, value: &Value) -> Flow<Id> {
        self.scalar(value).map(|(_, id)| id)
    }

    /// The same for each of several values.
    pub fn ids(&mut self, values: &[Value]) -> Flow<Vec<Id>> {
        values.iter().map(|value| self.id(value)).collect()
    }

    /// The value of a cell that is about to be accessed. Notes if it should be in memory.
    fn touch(&mut self, cell: CellRef, steps: &[Step]) -> Flow {
        let Some(value) = self.cells.get(cell).cloned() else {
            let why = "a reference to a temporary value outlives its block; bind the value with `let` outside it";
            return self.emitter.refuse(why);
        };
        let varies = |step: &Step| matches!(step, Step::Index(index) if self.emitter.builder.known(*index).is_none());
        if steps.iter().any(varies) && value.longest_array() > MAX_SELECTED_ARRAY {
            self.emitter.found.spilled.extend(self.cells.variable(cell.id));
        }
        Ok(value)
    }

    /// The position that a step takes, or else the run-time index that it depends on.
    fn position(&self, step: Step, value: &Value) -> Result<usize, Id> {
        match step {
            Step::Field(index) => Ok(index),
            Step::Index(index) => {
                let known = self.emitter.builder.known(index).ok_or(index)?;
                Ok((known as usize).min(value.parts().len().saturating_sub(1)))
            }
        }
    }

    pub(super) fn read_part(&mut self, value: &Value, steps: &[Step]) -> Flow {
        let [step, rest @ ..] = steps else { return Ok(value.clone()) };
        match self.position(*step, value) {
            Ok(position) => self.read_part(&value.part(position), rest),
            Err(index) => (0..).zip(value.parts()).try_fold(Value::Unset, |others, (position, item)| {
                let item = self.read_part(item, rest)?;
                let chosen = self.builder().binary_with(BinaryOp::Eq, index, position);
                self.select(chosen, &item, &others)
            }),
        }
    }

    fn replace_part(&mut self, value: &Value, steps: &[Step], new: Value) -> Flow {
        let [step, rest @ ..] = steps else { return Ok(new) };
        let Value::Aggregate(head, parts) = value else { return Ok(value.clone()) };
        let mut parts = parts.to_vec();
        match self.position(*step, value) {
            Ok(position) => parts[position] = self.replace_part(&parts[position], rest, new)?,
            Err(index) => {
                for (position, item) in (0..).zip(&mut parts) {
                    let changed = self.replace_part(item, rest, new.clone())?;
                    let chosen = self.builder().binary_with(BinaryOp::Eq, index, position);
                    *item = self.select(chosen, &changed, item)?;
                }
            }
        }
        Ok(Value::Aggregate(head.clone(), parts.into()))
    }
}
