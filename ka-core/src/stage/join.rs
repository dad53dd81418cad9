//! Combines the values that different paths give into one.
//!
//! Only scalars differ at run time. A reference that can point into several objects becomes a
//! [`Place::Either`], and a variant's payload exists if any path has it.

use std::rc::Rc;

use super::value::{Head, Place, Sequence, Step, Value};
use super::{Flow, Stager};
use crate::ir::{Address, Builder, Id, Term};

/// Combines one scalar. `None` is a path on which its value does not matter.
pub type Leaf<'a> = dyn FnMut(&mut Builder, &[Option<Id>]) -> Id + 'a;

fn pick<'a, T, U>(paths: &[Option<&'a T>], part: impl Fn(&'a T) -> Option<U>) -> Vec<Option<U>> {
    paths.iter().map(|path| path.and_then(&part)).collect()
}

impl Stager<'_> {
    /// `if condition { a } else { b }`, with both already computed.
    pub(super) fn select(&mut self, condition: Id, a: &Value, b: &Value) -> Flow {
        self.join(&[Some(a), Some(b)], &mut select_leaf(condition))
    }

    pub(super) fn join(&mut self, paths: &[Option<&Value>], leaf: &mut Leaf<'_>) -> Flow {
        let paths = pick(paths, |value| (!matches!(value, Value::Unset)).then_some(value));
        let Some(&first) = paths.iter().flatten().next() else { return Ok(Value::Unset) };
        if paths.iter().flatten().any(|other| !same_shape(first, other)) {
            return self.refuse("a string or function that depends on a run-time condition cannot exist on a device; branch where it is used instead");
        }
        Ok(match first {
            Value::Scalar(prim, _) => Value::Scalar(
                *prim,
                leaf(
                    &mut self.builder,
                    &pick(&paths, |value| if let Value::Scalar(_, id) = value { Some(*id) } else { None }),
                ),
            ),
            Value::Aggregate(head, parts) => {
                let described = |value: &&Value| matches!(value, Value::Aggregate(Head::Enum(_, Some(_)), _));
                let head = if let Some(Value::Aggregate(head, _)) = paths.iter().flatten().copied().find(described) {
                    head
                } else {
                    head
                };
                let parts =
                    (0..parts.len()).map(|index| self.join(&pick(&paths, |value| value.parts().get(index)), leaf));
                Value::Aggregate(head.clone(), parts.collect::<Flow<_>>()?)
            }
            Value::Ref(_) => self
                .join_references(
                    &pick(&paths, |value| if let Value::Ref(place) = value { Some(&**place) } else { None }),
                    leaf,
                )?
                .borrow(),
            other => other.clone(),
        })
    }

    fn join_references(&mut self, paths: &[Option<&Place>], leaf: &mut Leaf<'_>) -> Flow<Place> {
        let (yes, no) = (self.builder.boolean(true), self.builder.boolean(false));
        let mut options: Vec<Option<Vec<(Id, Place)>>> = pick(paths, |place| {
            Some(if let Place::Either(options) = place { options.clone() } else { vec![(yes, place.clone())] })
        });
        // References to arrays of different lengths can only meet as slices.
        let lengths: Vec<Option<usize>> =
            options.iter().flatten().flatten().map(|(_, place)| self.array_len(place)).collect();
        if lengths.iter().any(|len| *len != lengths[0]) {
            for (_, place) in options.iter_mut().flatten().flatten() {
                *place = self.as_slice(place);
            }
        }
        let mut objects: Vec<&Place> = Vec::new();
        for (_, place) in options.iter().flatten().flatten() {
            if !objects.iter().any(|object| same_object(object, place)) {
                objects.push(place);
            }
        }
        let mut joined = Vec::new();
        for &object in &objects {
            let found: Vec<_> = options
                .iter()
                .map(|path| path.as_ref().map(|path| path.iter().find(|option| same_object(object, &option.1))))
                .collect();
            let guards: Vec<Option<Id>> =
                found.iter().map(|path| path.map(|option| option.map_or(no, |option| option.0))).collect();
            let places: Vec<Option<&Place>> = found.iter().map(|path| path.flatten().map(|option| &option.1)).collect();
            let guard = if objects.len() == 1 { yes } else { leaf(&mut self.builder, &guards) };
            joined.push((guard, self.join_places(object, &places, leaf)?));
        }
        Ok(if joined.len() == 1 { joined.remove(0).1 } else { Place::Either(joined) })
    }

    /// Joins places in the same object as `first`.
    fn join_places(&mut self, first: &Place, paths: &[Option<&Place>], leaf: &mut Leaf<'_>) -> Flow<Place> {
        let indices = pick(paths, |place| Some(indices(place)));
        let count = indices.iter().flatten().next().map_or(0, Vec::len);
        let column = |n: usize| indices.iter().map(|ids| ids.as_ref().map(|ids| ids[n])).collect::<Vec<_>>();
        let joined: Vec<Id> = (0..count).map(|n| leaf(&mut self.builder, &column(n))).collect();
        let mut next = joined.iter().copied();
        Ok(match first {
            Place::Temp(_) => Place::Temp(
                self.join(&pick(paths, |place| if let Place::Temp(value) = place { Some(value) } else { None }), leaf)?,
            ),
            Place::Cell(cell, steps) => Place::Cell(
                *cell,
                steps
                    .iter()
                    .map(
                        |&step| {
                            if let Step::Index(old) = step { Step::Index(next.next().unwrap_or(old)) } else { step }
                        },
                    )
                    .collect(),
            ),
            Place::Memory(address, ty) => {
                let terms = address.terms.iter().zip(next).map(|(term, index)| Term { index, ..*term });
                Place::Memory(Address { terms: terms.collect(), ..*address }, ty)
            }
            Place::Slice(Sequence::Array(array, len), ..) => {
                let arrays = pick(paths, |place| {
                    if let Place::Slice(Sequence::Array(array, _), ..) = place { Some(&**array) } else { None }
                });
                Place::Slice(
                    Sequence::Array(Rc::new(self.join_places(array, &arrays, leaf)?), *len),
                    joined[0],
                    joined[1],
                )
            }
            Place::Slice(sequence, ..) => Place::Slice(sequence.clone(), joined[0], joined[1]),
            other => other.clone(),
        })
    }
}

pub fn select_leaf(condition: Id) -> impl FnMut(&mut Builder, &[Option<Id>]) -> Id {
    move |builder, ids| match *ids {
        [Some(a), Some(b)] => builder.select(condition, a, b),
        _ => ids.iter().flatten().next().copied().unwrap_or(condition),
    }
}

/// The run-time numbers that say where in its object a place is.
fn indices(place: &Place) -> Vec<Id> {
    match place {
        Place::Cell(_, steps) => {
            steps.iter().filter_map(|step| if let Step::Index(id) = step { Some(*id) } else { None }).collect()
        }
        Place::Memory(address, _) => address.terms.iter().map(|term| term.index).collect(),
        Place::Slice(_, start, len) => vec![*start, *len],
        _ => Vec::new(),
    }
}

fn same_shape(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Scalar(a, _), Value::Scalar(b, _)) => a == b,
        (Value::Aggregate(Head::Closure(a), _), Value::Aggregate(Head::Closure(b), _)) => std::ptr::eq(a.code, b.code),
        (Value::Aggregate(Head::Function(a), _), Value::Aggregate(Head::Function(b), _)) => a.address() == b.address(),
        (Value::Aggregate(Head::Constructor(_, a), _), Value::Aggregate(Head::Constructor(_, b), _)) => a == b,
        (Value::Aggregate(Head::Iterator(a), _), Value::Aggregate(Head::Iterator(b), _)) => a == b,
        (Value::Aggregate(a, x), Value::Aggregate(b, y)) => {
            std::mem::discriminant(a) == std::mem::discriminant(b) && x.len() == y.len()
        }
        (Value::Ref(_), Value::Ref(_)) => true,
        (Value::Text(a), Value::Text(b)) => a == b,
        _ => false,
    }
}

/// Whether two places differ only in their [`indices`], or in the value of a temporary.
fn same_object(a: &Place, b: &Place) -> bool {
    match (a, b) {
        (Place::Temp(_), Place::Temp(_)) => true,
        (Place::Cell(a, x), Place::Cell(b, y)) => {
            let field = |step: &Step| if let Step::Field(index) = step { Some(*index) } else { None };
            a == b && x.iter().map(field).eq(y.iter().map(field))
        }
        (Place::Memory(a, x), Place::Memory(b, y)) => {
            let fixed = |term: &Term| (term.stride, term.len);
            (a.memory, a.offset) == (b.memory, b.offset)
                && std::ptr::eq(*x, *y)
                && a.terms.iter().map(fixed).eq(b.terms.iter().map(fixed))
        }
        (Place::Slice(Sequence::Array(a, x), ..), Place::Slice(Sequence::Array(b, y), ..)) => {
            x == y && same_object(a, b)
        }
        (Place::Slice(Sequence::Argument(a), ..), Place::Slice(Sequence::Argument(b), ..)) => Rc::ptr_eq(a, b),
        (Place::NdSlice(a), Place::NdSlice(b)) => Rc::ptr_eq(a, b),
        _ => false,
    }
}
