//! A launch's arguments as the kernel sees them. A slice may be a buffer, a view of one, or a
//! lazy expression: the kernel is the same, and indexing does what the argument needs.

use std::rc::Rc;

use super::value::{Head, Place, Sequence, Value};
use super::{Flow, Stager};
use crate::ir::{Address, BinaryOp, BufferSpace, Def, Id, Kind, Space, Term, Ty};
use crate::signature::{self, Argument, Extent, Operation, Strides};
use crate::tree::Callee;
use crate::types::{Prim, Type};

pub enum Source {
    Buffer(Address, Type, Id),
    View(Box<Source>, Vec<Extent>, Strides),
    Map(Box<Source>, Value),
    Zip(Box<Source>, Box<Source>),
    Indices,
}

pub struct NdSlice {
    source: Source,
    shape: Vec<Id>,
    strides: Strides,
}

impl Stager<'_> {
    pub(super) fn argument(&mut self, argument: &Argument) -> Flow {
        Ok(match argument {
            Argument::Value(ty, first, by_ref) => {
                let limit = self.target.capabilities.narrow_limit();
                let is_length = !self.needs.wide && matches!(ty.0.kind, crate::types::Kind::Scalar(Prim::Usize));
                let most = if is_length { limit } else { u64::MAX };
                // The host has already chosen a width that its sizes fit.
                let value = self.decode_words(ty.0, &|builder, index| builder.param(Ty::I32, first + index, most))?;
                if *by_ref { self.declare((0, *first as u16), value, false)?.borrow() } else { value }
            }
            Argument::Specialized(ty, bytes) => {
                let place = self.materialize(ty.0, bytes);
                self.read(&place)?
            }
            Argument::Slice(source, len) => {
                Place::Slice(Sequence::Argument(Rc::new(self.source(source)?)), self.size(0), self.size_param(*len))
                    .borrow()
            }
            Argument::NdSlice(source, shape, strides) => {
                let shape = shape.iter().map(|&extent| self.size_param(extent)).collect();
                Place::NdSlice(Rc::new(NdSlice { source: self.source(source)?, shape, strides: strides.clone() }))
                    .borrow()
            }
            Argument::Op(operation) => self.operation(operation)?,
        })
    }

    fn operation(&mut self, operation: &Operation) -> Flow {
        let captures = operation.captures.iter().map(|capture| self.argument(capture)).collect::<Flow<Vec<_>>>()?;
        Ok(Value::Aggregate(Head::Function(Callee::Function(operation.function.0)), [Value::tuple(captures)].into()))
    }

    fn source(&mut self, source: &signature::Source) -> Flow<Source> {
        Ok(match source {
            signature::Source::Buffer(buffer) => {
                let &signature::BufferArgument { index, element, len, aligned, constant, wrapped } = buffer;
                let space = BufferSpace { index, aligned, constant, wrapped, tagged: element.0.tagged };
                let memory = self.builder.memory(Space::Buffer(space), 0);
                Source::Buffer(Address { memory, terms: Vec::new(), offset: 0 }, element.0, self.size_param(len))
            }
            signature::Source::View(inner, extents, strides) => {
                Source::View(Box::new(self.source(inner)?), extents.clone(), strides.clone())
            }
            signature::Source::Map(inner, operation) => {
                Source::Map(Box::new(self.source(inner)?), self.operation(operation)?)
            }
            signature::Source::Zip(a, b) => Source::Zip(Box::new(self.source(a)?), Box::new(self.source(b)?)),
            signature::Source::Indices => Source::Indices,
        })
    }

    pub(super) fn source_element(&mut self, source: &Source, index: Id) -> Flow<Place> {
        let read =
            |stager: &mut Self, source| stager.source_element(source, index).and_then(|element| stager.read(&element));
        Ok(Place::Temp(match source {
            Source::Buffer(start, ty, len) => {
                return Ok(Place::Memory(
                    Address { terms: vec![Term { index, stride: ty.size, len: *len }], ..*start },
                    ty,
                ));
            }
            Source::View(inner, extents, strides) => {
                let position = self.split_index(index, extents);
                let index = self.apply_strides(&position, strides).unwrap_or(index);
                return self.source_element(inner, index);
            }
            Source::Map(inner, function) => {
                let item = read(self, inner)?;
                self.invoke(Place::Temp(function.clone()), vec![item])?
            }
            Source::Zip(a, b) => Value::tuple([read(self, a)?, read(self, b)?]),
            Source::Indices => Value::size(index),
        }))
    }

    /// Warms the cache for an element's sources. It runs no operator.
    pub(super) fn prefetch(&mut self, source: &Source, index: Id) {
        match source {
            Source::Buffer(start, ty, len) => {
                let terms = vec![Term { index, stride: ty.size, len: *len }];
                self.builder.push(Kind::Prefetch(Address { terms, ..*start }));
            }
            Source::View(inner, extents, strides) => {
                let position = self.split_index(index, extents);
                let index = self.apply_strides(&position, strides).unwrap_or(index);
                self.prefetch(inner, index);
            }
            Source::Map(inner, _) => self.prefetch(inner, index),
            Source::Zip(a, b) => [a, b].into_iter().for_each(|side| self.prefetch(side, index)),
            Source::Indices => {}
        }
    }

    /// Negative strides work because the arithmetic wraps.
    fn apply_strides(&mut self, position: &[Id], strides: &Strides) -> Option<Id> {
        let Strides::Strided(offset, strides) = strides else { return None };
        let ty = self.ty(Prim::Usize);
        Some(position.iter().zip(strides).fold(self.size_param(*offset), |sum, (&coordinate, stride)| {
            let stride = self
                .builder
                .value(ty, stride.map_or(Def::Const(1), |stride| Def::Param { index: stride, max: u64::MAX }));
            let step = self.builder.binary(BinaryOp::Mul, coordinate, stride);
            self.builder.binary(BinaryOp::Add, sum, step)
        }))
    }

    pub(super) fn nd_shape(&mut self, place: &Place) -> Flow {
        match place {
            Place::NdSlice(nd) => Ok(Value::array(nd.shape.iter().copied().map(Value::size))),
            Place::Either(options) => self.either(options, &Self::nd_shape),
            _ => self.bug("an `NdSlice`"),
        }
    }

    pub(super) fn nd_element(&mut self, place: &Place, position: &Value, checked: bool) -> Flow<Place> {
        let nd = match place {
            Place::NdSlice(nd) => nd,
            Place::Either(options) => {
                let element = self
                    .either(options, &|stager, place| stager.nd_element(place, position, checked).map(Place::borrow))?;
                return self.deref(&Place::Temp(element));
            }
            _ => return self.bug("an `NdSlice`"),
        };
        let coordinates = position.parts().iter().map(|coordinate| self.id(coordinate)).collect::<Flow<Vec<_>>>()?;
        if checked {
            let inside = self.in_bounds(place, position)?;
            let shape = self.nd_shape(place)?;
            self.implicit_check(
                inside,
                "index out of bounds: the shape is {} but the index is {}",
                &[shape, position.clone()],
            );
        }
        let index =
            self.apply_strides(&coordinates, &nd.strides).unwrap_or_else(|| self.flatten(&coordinates, &nd.shape));
        self.source_element(&nd.source, index)
    }
}
