//! Follows references, and finds the parts of places. Nothing here checks an index.

use std::rc::Rc;

use super::control::Control;
use super::state::Machine;
use crate::ir::{Address, BinaryOp, Id, Term, Ty};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Place, Sequence, Step, Value};
use crate::types::{Kind, Nominal};

impl Machine {
    /// The place that the reference at a place points to.
    pub fn deref(&mut self, place: &Place) -> Flow<Place> {
        self.read_direct(place).map(Value::into_target)
    }

    /// A shared reference to a place. One to a variable that holds references refers to a copy.
    ///
    /// Nothing changes the variable while it is borrowed. But Rust may coerce a `&&T` into it to
    /// the `&T` there, which outlives the borrow, and the syntax shows only where it may do so to a `&mut`.
    pub fn share(&mut self, place: Place) -> Flow {
        if let Place::Slice { sequence: Sequence::Array { place: array, len: whole }, start, len } = &place {
            let array = Rc::new(self.share((**array).clone())?.into_target());
            return Ok(Place::Slice {
                sequence: Sequence::Array { place: array, len: *whole },
                start: *start,
                len: *len,
            }
            .borrow());
        }
        let is_variable = !self.cells.contents(&place).is_empty();
        if is_variable && self.cells.peek(&place).is_some_and(|value| value.holds_reference()) {
            return self.read_direct(&place).map(|value| Place::Temp(value).borrow());
        }
        Ok(place.borrow())
    }

    /// Follows references until at most `depth` remain.
    pub fn peel_to(&mut self, place: Place, depth: usize) -> Flow<Place> {
        (depth..self.cells.depth(&place)).try_fold(place, |place, _| self.deref(&place))
    }

    /// Follows all references.
    pub fn peel(&mut self, place: Place) -> Flow<Place> {
        self.peel_to(place, 0)
    }

    /// A field of a tuple or struct, or with a variant one of its payload.
    pub fn field(&mut self, place: &Place, variant: Option<usize>, index: usize) -> Flow<Place> {
        let path = variant.map(|variant| variant + 1).into_iter().chain([index]);
        Ok(match place {
            Place::Temp(fields @ Value::Aggregate(Head::Scattered, _)) => fields.part(index).into_target(),
            Place::Temp(value) => Place::of_capture(path.fold(value.clone(), |value, index| value.part(index))),
            Place::Cell(cell, steps) => {
                Place::Cell(*cell, steps.iter().copied().chain(path.map(Step::Field)).collect())
            }
            Place::Memory(address, ty) => {
                let Some(field) = ty.fields(variant.unwrap_or(0)).get(index) else {
                    return self.emitter.bug("a field");
                };
                Place::Memory(Address { offset: address.offset + field.offset, ..address.clone() }, field.ty)
            }
            Place::Either(choices) => self.project(choices, &|machine, place| machine.field(place, variant, index))?,
            Place::Slice { .. } | Place::NdSlice(_) => return self.emitter.bug("a struct"),
        })
    }

    /// Whether the enum at a place is this variant. Of one in memory, only the tag is loaded.
    pub fn is_variant(&mut self, place: &Place, variant: usize) -> Flow<Id> {
        let tag = match place {
            Place::Memory(address, ty) if let Kind::Enum { tag, variants, .. } = &ty.kind => {
                let raw = self.builder().load(Ty::I32, address.clone(), *tag);
                self.builder().binary_with(BinaryOp::UMin, raw, variants.len() as u64 - 1)
            }
            _ if self.lacks_payload(place, variant)? => return Ok(self.builder().boolean(false)),
            _ => self.read_direct(place).and_then(|value| self.id(&value.tag()))?,
        };
        Ok(self.builder().binary_with(BinaryOp::Eq, tag, variant as u64))
    }

    /// Whether a variant has fields and no path has built it, so that the enum at a place cannot be that variant.
    pub fn lacks_payload(&mut self, place: &Place, variant: usize) -> Flow<bool> {
        let has_fields = |nominal: Nominal| nominal.adt.variants.get(variant).is_some_and(|own| !own.fields.is_empty());
        if matches!(place, Place::Memory(..)) || !self.cells.nominal(place).is_some_and(has_fields) {
            return Ok(false);
        }
        Ok(matches!(self.read_direct(place)?.payload(variant), Value::Unset))
    }

    /// The length of an array or slice.
    pub fn len(&mut self, place: &Place) -> Flow<Id> {
        match self.cells.as_slice(&mut self.emitter, place) {
            Place::Slice { len, .. } => Ok(len),
            Place::Either(choices) => {
                let len = self.either(&choices, &|machine, place| machine.len(place).map(Value::size))?;
                self.id(&len)
            }
            _ => self.emitter.bug("a slice"),
        }
    }

    /// The extents of an `NdSlice`, as an array.
    pub fn shape(&mut self, place: &Place) -> Flow {
        match place {
            Place::NdSlice(nd) => Ok(Value::array(nd.shape.iter().copied().map(Value::size))),
            Place::Either(choices) => self.either(choices, &Self::shape),
            _ => self.emitter.bug("an `NdSlice`"),
        }
    }

    /// A part of an array or slice.
    pub fn subslice(&mut self, place: &Place, start: Id, len: Id) -> Flow<Place> {
        match self.cells.as_slice(&mut self.emitter, place) {
            Place::Slice { sequence, start: first, .. } => {
                Ok(Place::Slice { sequence, start: self.builder().binary(BinaryOp::Offset, first, start), len })
            }
            Place::Either(choices) => self.project(&choices, &|machine, place| machine.subslice(place, start, len)),
            _ => self.emitter.bug("a slice"),
        }
    }

    /// An element of one array.
    pub fn array_element(&mut self, place: &Place, index: Id) -> Flow<Place> {
        let known = self.builder().known(index).map(|index| index as usize);
        Ok(match place {
            // The index has failed its check, or the code never runs.
            _ if self.cells.array_len(place).is_some_and(|len| known.unwrap_or(0) >= len) => return Err(Stop::Abort),
            Place::Memory(address, ty) if let Kind::Array(element, len) = ty.kind => {
                let term = Term { index, stride: element.size, len: self.emitter.size(len as u64) };
                Place::Memory(Address { terms: [&address.terms[..], &[term]].concat(), ..*address }, element)
            }
            Place::Cell(cell, steps) => Place::Cell(*cell, [&steps[..], &[Step::Index(index)]].concat()),
            Place::Temp(array) => {
                let table = if known.is_none() { self.memories.table(&mut self.emitter, array) } else { None };
                match table {
                    Some(table) => self.array_element(&table, index)?,
                    None => Place::Temp(self.read_part(array, &[Step::Index(index)])?),
                }
            }
            _ => return self.emitter.bug("an array"),
        })
    }
}
