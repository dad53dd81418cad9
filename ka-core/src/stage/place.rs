//! Reading, writing and finding the parts of places.

use std::rc::Rc;

use super::value::{Head, Place, Sequence, Step, Value};
use super::{Flow, Stager, Stop, Variable};
use crate::ir::{Address, BinaryOp, Id, Space, Term};
use crate::types::{Kind, Nominal, Prim};

/// A longer array that is indexed at run time goes to memory. A shorter one stays in registers,
/// where an access costs one select for each element.
const MAX_SELECTED_ARRAY: usize = 8;

impl Stager<'_> {
    pub(super) fn new_cell(&mut self, value: Value, variable: Option<Variable>) -> Place {
        self.cells.push(value);
        self.variables.push(variable);
        Place::Cell(self.cells.len() - 1, Vec::new())
    }

    /// Makes a variable.
    pub(super) fn declare(&mut self, variable: Variable, value: Value, mutable: bool) -> Flow<Place> {
        let large = value.longest_array() > MAX_SELECTED_ARRAY;
        if !mutable
            && large
            && let Some(table) = self.as_table(&value)
        {
            return Ok(table);
        }
        if let Some(ty) = self.needs.spilled.contains(&variable).then(|| value.layout()).flatten() {
            let place = Place::Memory(
                Address { memory: self.builder.memory(Space::Private, ty.size), terms: Vec::new(), offset: 0 },
                ty,
            );
            self.write(&place, value)?;
            return Ok(place);
        }
        Ok(if mutable || large { self.new_cell(value, Some(variable)) } else { Place::Temp(value) })
    }

    /// A value that has the shape of what is at a place in registers. It emits nothing.
    pub(super) fn peek(&self, place: &Place) -> Option<Value> {
        match place {
            Place::Temp(value) => Some(value.clone()),
            Place::Cell(cell, steps) => {
                let part =
                    |value: Value, step: &Step| value.part(if let Step::Field(index) = step { *index } else { 0 });
                Some(steps.iter().fold(self.cells.get(*cell)?.clone(), part))
            }
            Place::Either(options) => self.peek(&options[0].1),
            _ => None,
        }
    }

    /// How many references lead from a place to something else.
    pub(super) fn depth(&self, place: &Place) -> usize {
        if let Some(Value::Ref(target)) = self.peek(place) { 1 + self.depth(&target) } else { 0 }
    }

    pub(super) fn deref(&mut self, place: &Place) -> Flow<Place> {
        Ok(match self.read(place)? {
            Value::Ref(target) => Rc::unwrap_or_clone(target),
            other => Place::Temp(other),
        })
    }

    /// Follows references until at most `depth` remain.
    pub(super) fn peel_to(&mut self, place: Place, depth: usize) -> Flow<Place> {
        (depth..self.depth(&place)).try_fold(place, |place, _| self.deref(&place))
    }

    pub(super) fn peel(&mut self, place: Place) -> Flow<Place> {
        self.peel_to(place, 0)
    }

    /// The value behind any references.
    pub(super) fn plain(&mut self, value: Value) -> Flow {
        let place = self.peel(Place::Temp(value))?;
        self.read(&place)
    }

    pub(super) fn nominal_at(&self, place: &Place) -> Option<Nominal> {
        match place {
            Place::Memory(_, ty) => match ty.kind {
                Kind::Record(nominal, _) => nominal,
                Kind::Enum { nominal, .. } => Some(nominal),
                _ => None,
            },
            Place::Either(options) => self.nominal_at(&options[0].1),
            _ => self.peek(place)?.nominal(),
        }
    }

    /// How many fields a tuple or struct has.
    pub(super) fn arity(&self, place: &Place) -> usize {
        match place {
            Place::Memory(_, ty) => ty.fields(0).len(),
            Place::Either(options) => self.arity(&options[0].1),
            _ => self.peek(place).map_or(0, |value| value.parts().len()),
        }
    }

    pub(super) fn array_len(&self, place: &Place) -> Option<usize> {
        match (place, self.peek(place)) {
            (Place::Memory(_, ty), _) => {
                if let Kind::Array(_, len) = ty.kind {
                    Some(len)
                } else {
                    None
                }
            }
            (_, Some(Value::Aggregate(Head::Array, items))) => Some(items.len()),
            _ => None,
        }
    }

    /// Runs `f` on whichever option a [`Place::Either`] is.
    pub(super) fn either(&mut self, options: &[(Id, Place)], f: &dyn Fn(&mut Self, &Place) -> Flow) -> Flow {
        match options {
            [(_, only)] => f(self, only),
            [(guard, place), rest @ ..] => {
                self.branch(*guard, |stager| f(stager, place), |stager| stager.either(rest, f))
            }
            [] => Err(Stop::Abort),
        }
    }

    fn project(&mut self, options: &[(Id, Place)], f: &dyn Fn(&mut Self, &Place) -> Flow<Place>) -> Flow<Place> {
        let reference = self.either(options, &|stager, place| f(stager, place).map(Place::borrow))?;
        self.deref(&Place::Temp(reference))
    }

    /// A field of a tuple or struct, or with a variant one of its payload.
    pub(super) fn field(&mut self, place: &Place, variant: Option<usize>, index: usize) -> Flow<Place> {
        let path = variant.map(|variant| variant + 1).into_iter().chain([index]);
        Ok(match place {
            Place::Temp(value) => Place::Temp(path.fold(value.clone(), |value, index| value.part(index))),
            Place::Cell(cell, steps) => {
                Place::Cell(*cell, steps.iter().copied().chain(path.map(Step::Field)).collect())
            }
            Place::Memory(address, ty) => {
                let Some(field) = ty.fields(variant.unwrap_or(0)).get(index) else { return self.bug("a field") };
                Place::Memory(Address { offset: address.offset + field.offset, ..address.clone() }, field.ty)
            }
            Place::Either(options) => self.project(options, &|stager, place| stager.field(place, variant, index))?,
            Place::Slice(..) | Place::NdSlice(_) => return self.bug("a struct"),
        })
    }

    /// An array as a slice. Any other place stays as it is.
    pub(super) fn as_slice(&mut self, place: &Place) -> Place {
        match self.array_len(place).filter(|_| !matches!(place, Place::Either(_))) {
            Some(len) => {
                Place::Slice(Sequence::Array(Rc::new(place.clone()), len), self.size(0), self.size(len as u64))
            }
            None => place.clone(),
        }
    }

    pub(super) fn len(&mut self, place: &Place) -> Flow<Id> {
        match self.as_slice(place) {
            Place::Slice(.., len) => Ok(len),
            Place::Either(options) => {
                let len = self.either(&options, &|stager, place| stager.len(place).map(Value::size))?;
                self.id(&len)
            }
            _ => self.bug("a slice"),
        }
    }

    /// A part of an array or slice, unchecked.
    pub(super) fn subslice(&mut self, place: &Place, start: Id, len: Id) -> Flow<Place> {
        match self.as_slice(place) {
            Place::Slice(sequence, first, _) => {
                Ok(Place::Slice(sequence, self.builder.binary(BinaryOp::Offset, first, start), len))
            }
            Place::Either(options) => self.project(&options, &|stager, place| stager.subslice(place, start, len)),
            _ => self.bug("a slice"),
        }
    }

    /// An element of an array or slice, unchecked.
    pub(super) fn element(&mut self, place: &Place, index: Id) -> Flow<Place> {
        let known = self.builder.known(index).map(|index| index as usize);
        Ok(match place {
            Place::Slice(sequence, start, _) => {
                let index = self.builder.binary(BinaryOp::Offset, *start, index);
                match sequence {
                    Sequence::Array(array, _) => self.element(array, index)?,
                    Sequence::Argument(source) => self.source_element(source, index)?,
                }
            }
            Place::Either(options) => self.project(options, &|stager, place| stager.element(place, index))?,
            // The index has failed its check, or the code never runs.
            _ if self.array_len(place).is_some_and(|len| known.unwrap_or(0) >= len) => return Err(Stop::Abort),
            Place::Memory(address, ty) => {
                let Kind::Array(element, len) = ty.kind else { return self.bug("an array") };
                let term = Term { index, stride: element.size, len: self.size(len as u64) };
                Place::Memory(Address { terms: [&address.terms[..], &[term]].concat(), ..*address }, element)
            }
            Place::Cell(cell, steps) => Place::Cell(*cell, [&steps[..], &[Step::Index(index)]].concat()),
            Place::Temp(array) => match known.is_none().then(|| self.as_table(array)).flatten() {
                Some(table) => self.element(&table, index)?,
                None => Place::Temp(self.read_part(array, &[Step::Index(index)])?),
            },
            Place::NdSlice(_) => return self.bug("a slice"),
        })
    }

    pub(super) fn element_at(&mut self, place: &Place, index: usize) -> Flow<Place> {
        let index = self.size(index as u64);
        self.element(place, index)
    }

    pub(super) fn read(&mut self, place: &Place) -> Flow {
        match place {
            Place::Temp(value) => Ok(value.clone()),
            Place::Cell(cell, steps) => {
                let whole = self.cell(*cell, steps)?;
                self.read_part(&whole, steps)
            }
            Place::Memory(address, ty) => self.load(address, ty),
            Place::Either(options) => self.either(options, &Self::read),
            Place::Slice(.., len) => {
                let Some(len) = self.builder.known(*len) else {
                    return self.refuse("a slice of unknown length cannot be used as one value");
                };
                let items =
                    (0..len as usize).map(|index| self.element_at(place, index).and_then(|item| self.read(&item)));
                Ok(Value::array(items.collect::<Flow<Vec<_>>>()?))
            }
            Place::NdSlice(_) => self.refuse("an `NdSlice` cannot be used as one value"),
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) -> Flow<()> {
        match place {
            Place::Cell(cell, steps) => {
                let whole = self.cell(*cell, steps)?;
                self.cells[*cell] = self.replace_part(&whole, steps, value)?;
                Ok(())
            }
            Place::Memory(address, ty) => {
                if self.target.sanitizes() && (ty.tagged || (!ty.pod && matches!(ty.kind, Kind::Record(..)))) {
                    self.clear(address, ty);
                }
                self.store(address, ty, &value)
            }
            Place::Either(options) => self
                .either(options, &|stager, place| stager.write(place, value.clone()).map(|()| Value::unit()))
                .map(drop),
            Place::Slice(..) => value.parts().iter().enumerate().try_for_each(|(index, item)| {
                let element = self.element_at(place, index)?;
                self.write(&element, item.clone())
            }),
            Place::Temp(_) | Place::NdSlice(_) => {
                self.refuse("this changes a temporary value; bind it with `let mut` first")
            }
        }
    }

    /// The value of a cell that is about to be accessed. Notes if it should be in memory.
    fn cell(&mut self, cell: usize, steps: &[Step]) -> Flow {
        let Some(value) = self.cells.get(cell).cloned() else {
            return self
                .refuse("a reference to a temporary value outlives its block; bind the value with `let` outside it");
        };
        let varies =
            steps.iter().any(|step| matches!(step, Step::Index(index) if self.builder.known(*index).is_none()));
        if varies && value.longest_array() > MAX_SELECTED_ARRAY {
            self.found.spilled.extend(self.variables[cell]);
        }
        Ok(value)
    }

    /// The position that a step takes, unless that depends on a run-time index.
    fn position(&self, step: Step, value: &Value) -> Result<usize, Id> {
        match step {
            Step::Field(index) => Ok(index),
            Step::Index(index) => self
                .builder
                .known(index)
                .map(|index| (index as usize).min(value.parts().len().saturating_sub(1)))
                .ok_or(index),
        }
    }

    fn read_part(&mut self, value: &Value, steps: &[Step]) -> Flow {
        let [step, rest @ ..] = steps else { return Ok(value.clone()) };
        match self.position(*step, value) {
            Ok(position) => self.read_part(&value.part(position), rest),
            Err(index) => (0..).zip(value.parts()).try_fold(Value::Unset, |others, (position, item)| {
                let (item, chosen) =
                    (self.read_part(item, rest)?, self.builder.binary_with(BinaryOp::Eq, index, position));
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
                    let (changed, chosen) = (
                        self.replace_part(item, rest, new.clone())?,
                        self.builder.binary_with(BinaryOp::Eq, index, position),
                    );
                    *item = self.select(chosen, &changed, item)?;
                }
            }
        }
        Ok(Value::Aggregate(head.clone(), parts.into()))
    }

    /// The scalar that a value is, or refers to.
    pub(super) fn scalar(&mut self, value: &Value) -> Flow<(Prim, Id)> {
        match value {
            Value::Scalar(prim, id) => Ok((*prim, *id)),
            Value::Ref(place) => self.read(place).and_then(|value| self.scalar(&value)),
            // Only code that never runs reads a payload that no path has written.
            Value::Unset => Err(Stop::Abort),
            _ => self.bug("a number"),
        }
    }

    pub(super) fn id(&mut self, value: &Value) -> Flow<Id> {
        self.scalar(value).map(|(_, id)| id)
    }
}
