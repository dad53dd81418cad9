//! Makes values of a launch's arguments. A slice may be a buffer, a view of one, or a lazy
//! expression: the kernel is the same, and indexing does what the argument needs.

use std::rc::Rc;

use super::state::Machine;
use crate::ir::{Address, BufferSpace, Space, Ty};
use crate::primitive::Prim;
use crate::signature::{self, Argument, BufferArgument, Identity, Operation};
use crate::stage::needs::Variable;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, NdSlice, Place, Sequence, Source, Value};
use crate::types::{Callee, Kind};

impl Machine {
    pub fn arguments(&mut self, arguments: &[Argument]) -> Flow<Vec<Value>> {
        arguments.iter().map(|argument| self.argument(argument)).collect()
    }

    fn argument(&mut self, argument: &Argument) -> Flow {
        Ok(match argument {
            &Argument::Value(Identity(ty), first, by_ref) => {
                // The host has already chosen a width that its sizes fit.
                let is_narrow_length = ty.kind == Kind::Scalar(Prim::Usize) && self.emitter.is_narrow(Prim::Usize);
                let most = if is_narrow_length { self.emitter.size_limit() } else { u64::MAX };
                let value =
                    self.emitter.decode_words(ty, &|builder, index| builder.param(Ty::I32, first + index, most));
                if by_ref { self.declare(Variable::Argument(first), value, false)?.borrow() } else { value }
            }
            Argument::Specialized(Identity(ty), bytes) => {
                let place = self.memories.constant(&mut self.emitter.builder, ty, bytes);
                self.read_direct(&place)?
            }
            Argument::Slice(source, len) => {
                let sequence = Sequence::Argument(Rc::new(self.source(source)?));
                Place::Slice { sequence, start: self.emitter.size(0), len: self.emitter.size_param(*len) }.borrow()
            }
            Argument::NdSlice(source, shape, strides) => {
                let shape = shape.iter().map(|&extent| self.emitter.size_param(extent)).collect();
                let source = self.source(source)?;
                Place::NdSlice(Rc::new(NdSlice { source, shape, strides: strides.clone() })).borrow()
            }
            Argument::Op(operation) => self.operation(operation)?,
            Argument::Struct(nominal, fields, by_ref) => {
                let value = Value::Aggregate(Head::Struct(*nominal), self.arguments(fields)?.into());
                if *by_ref { self.cells.push(value, None).borrow() } else { value }
            }
        })
    }

    fn operation(&mut self, operation: &Operation) -> Flow {
        let captures = Value::tuple(self.arguments(&operation.captures)?);
        Ok(Value::Aggregate(Head::Function(Callee::Function(operation.function.0)), [captures].into()))
    }

    fn source(&mut self, source: &signature::Source) -> Flow<Source> {
        Ok(match source {
            signature::Source::Buffer(buffer) => {
                let &BufferArgument { index, element: Identity(element), len, aligned, constant, wrapped } = buffer;
                let space = BufferSpace { index, aligned, constant, wrapped, tagged: element.tagged };
                let memory = self.emitter.builder.memory(Space::Buffer(space), 0);
                Source::Buffer { start: Address::fixed(memory, 0), element, len: self.emitter.size_param(len) }
            }
            signature::Source::View(inner, extents, strides) => Source::View {
                inner: Box::new(self.source(inner)?),
                extents: extents.clone(),
                strides: strides.clone(),
            },
            signature::Source::Map(inner, operation) => {
                Source::Map { inner: Box::new(self.source(inner)?), function: self.operation(operation)? }
            }
            signature::Source::Zip(a, b) => Source::Zip(Box::new(self.source(a)?), Box::new(self.source(b)?)),
            signature::Source::Columns(columns) => {
                Source::Columns(columns.iter().map(|column| self.source(column)).collect::<Flow<_>>()?)
            }
            signature::Source::Indices => Source::Indices,
        })
    }
}
