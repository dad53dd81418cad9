//! Combines the values that different paths give into one.
//!
//! Only scalars differ at run time. A reference that can point into several objects becomes a
//! [`Place::Either`], and a variant's payload exists if any path has it.

use std::rc::Rc;

use super::cells::Cells;
use crate::ir::{Address, Builder, Id, Term};
use crate::stage::emit::Emitter;
use crate::stage::stop::Flow;
use crate::stage::value::{Choice, Head, Place, Sequence, Step, Value};

/// Combines one scalar. `None` is a path on which its value does not matter.
pub type Leaf<'a> = dyn FnMut(&mut Builder, &[Option<Id>]) -> Id + 'a;

/// Walks the values of all paths in step, and hands each scalar to the leaf.
pub struct Joiner<'a> {
    pub emitter: &'a mut Emitter,
    pub cells: &'a Cells,
    pub leaf: &'a mut Leaf<'a>,
    /// Whether arrays that are each still in memory give one that is.
    pub keeps_origins: bool,
}

impl Joiner<'_> {
    fn scalars(&mut self, paths: &[Option<Id>]) -> Id {
        (self.leaf)(&mut self.emitter.builder, paths)
    }

    pub fn values(&mut self, paths: &[Option<&Value>]) -> Flow {
        let was_unset = matches!(paths.first(), Some(Some(Value::Unset)));
        let is_ever_unset = paths.iter().flatten().any(|value| matches!(value, Value::Unset));
        let paths = pick(paths, |value| (!matches!(value, Value::Unset)).then_some(value));
        let Some(&first) = paths.iter().flatten().next() else { return Ok(Value::Unset) };
        if was_unset {
            self.unsettle(paths.len());
        }
        if paths.iter().flatten().any(|other| !same_shape(first, other)) {
            if matches!(first, Value::Text(_)) {
                return Ok(self.unknown_text(first, paths.len()));
            }
            if matches!(first, Value::Aggregate(Head::Tile(_), _)) {
                return self.emitter.refuse("the shape of a matrix tile cannot depend on a run-time condition");
            }
            return self.emitter.refuse("a function that depends on a run-time condition cannot exist on a device; branch where it is used instead");
        }
        Ok(match first {
            Value::Scalar(prim, _) => {
                let ids = pick(&paths, |value| if let Value::Scalar(_, id) = value { Some(*id) } else { None });
                Value::Scalar(*prim, self.scalars(&ids))
            }
            Value::Aggregate(head, parts) => {
                // An enum keeps its layout if any path knows it.
                let with_layout = paths.iter().flatten().find_map(|value| match value {
                    Value::Aggregate(head @ Head::Enum(_, Some(_)), _) => Some(head),
                    _ => None,
                });
                let parts = (0..parts.len()).map(|index| self.values(&pick(&paths, |value| value.parts().get(index))));
                let joined = Value::Aggregate(with_layout.unwrap_or(head).clone(), parts.collect::<Flow<_>>()?);
                if is_ever_unset {
                    // A `MaybeUninit` is stored without a test, so it must not be copied from where only some paths read.
                    self.emitter.origins.forget(&joined);
                } else if self.keeps_origins && matches!(head, Head::Array) {
                    self.origins(&paths, &joined)?;
                }
                joined
            }
            Value::Ref(_) => {
                let places = pick(&paths, |value| if let Value::Ref(place) = value { Some(&**place) } else { None });
                self.references(&places)?.borrow()
            }
            other => other.clone(),
        })
    }

    /// Different strings give one that cannot be read.
    fn unknown_text(&mut self, first: &Value, paths: usize) -> Value {
        if !first.holds_unknown_text() {
            self.unsettle(paths);
        }
        Value::Text(None)
    }

    /// Notes a change that no scalar may show. A loop that was staged with the first path's value must be staged again,
    /// as for a scalar that its first pass lacks.
    fn unsettle(&mut self, paths: usize) {
        if !self.keeps_origins {
            let mut scalars = vec![Some(self.emitter.builder.boolean(false)); paths];
            scalars[0] = None;
            self.scalars(&scalars);
        }
    }

    fn origins(&mut self, paths: &[Option<&Value>], joined: &Value) -> Flow<()> {
        let Emitter { origins, builder, .. } = &*self.emitter;
        let places = pick(paths, |array| origins.find(builder, array).cloned());
        if places.iter().flatten().count() == paths.iter().flatten().count() {
            let place = self.references(&places.iter().map(Option::as_ref).collect::<Vec<_>>())?;
            self.emitter.origins.note(&self.emitter.builder, joined, place);
        }
        Ok(())
    }

    fn references(&mut self, paths: &[Option<&Place>]) -> Flow<Place> {
        let yes = self.emitter.builder.boolean(true);
        let no = self.emitter.builder.boolean(false);
        let mut paths: Vec<Option<Vec<Choice>>> = pick(paths, |place| Some(choices_of(place, yes)));
        for choice in paths.iter_mut().flatten().flatten() {
            choice.place = self.cells.merge_stale(&choice.place);
        }
        // Where a `&&T` meets a `&T`, rustc has coerced it.
        let depths = paths.iter().flatten().flatten().filter_map(|choice| self.cells.known_depth(&choice.place));
        let depth = depths.min().unwrap_or(usize::MAX);
        for choices in paths.iter_mut().flatten() {
            while let [Choice { place: place @ Place::Temp(Value::Ref(target)), .. }] = &choices[..]
                && self.cells.depth(place) > depth
            {
                *choices = choices_of(target, yes);
            }
        }
        let is_deeper = |place: &Place| self.cells.known_depth(place).is_some_and(|own| own > depth);
        if paths
            .iter()
            .flatten()
            .flatten()
            .any(|choice| matches!(choice.place, Place::Cell(..)) && is_deeper(&choice.place))
        {
            return self.emitter.refuse("a device cannot follow this `&mut &T` to a `&T`; write the `*` out");
        }
        let live = paths.iter().flatten().flatten().filter(|choice| !self.cells.is_stale(&choice.place));
        self.cells.refuse_mixed_referents(self.emitter, live.clone().map(|choice| &choice.place))?;
        // References to arrays of different lengths can only meet as slices.
        let lengths: Vec<Option<usize>> = live.map(|choice| self.cells.array_len(&choice.place)).collect();
        if lengths.iter().any(|len| *len != lengths[0]) {
            for choice in paths.iter_mut().flatten().flatten() {
                choice.place = self.cells.as_slice(self.emitter, &choice.place);
            }
        }
        let mut objects: Vec<&Place> = Vec::new();
        for choice in paths.iter().flatten().flatten() {
            if !objects.iter().any(|object| same_object(object, &choice.place)) {
                objects.push(&choice.place);
            }
        }
        let mut joined = Vec::new();
        for &object in &objects {
            let mut guards = Vec::new();
            let mut places = Vec::new();
            for path in &paths {
                let found = path.iter().flatten().find(|choice| same_object(object, &choice.place));
                guards.push(path.as_ref().map(|_| found.map_or(no, |choice| choice.guard)));
                places.push(found.map(|choice| &choice.place));
            }
            let guard = if objects.len() == 1 { yes } else { self.scalars(&guards) };
            joined.push(Choice { guard, place: self.places(object, &places)? });
        }
        Ok(if joined.len() == 1 { joined.remove(0).place } else { Place::Either(joined) })
    }

    /// Joins places in the same object as `first`.
    fn places(&mut self, first: &Place, paths: &[Option<&Place>]) -> Flow<Place> {
        let indices = pick(paths, |place| Some(indices(place)));
        let count = indices.iter().flatten().next().map_or(0, Vec::len);
        let column = |n: usize| indices.iter().map(|ids| ids.as_ref().map(|ids| ids[n])).collect::<Vec<_>>();
        let joined: Vec<Id> = (0..count).map(|n| self.scalars(&column(n))).collect();
        Ok(match first {
            Place::Temp(_) => {
                let values = pick(paths, |place| if let Place::Temp(value) = place { Some(value) } else { None });
                Place::Temp(self.values(&values)?)
            }
            Place::Slice { sequence, .. } => {
                Place::Slice { sequence: self.sequences(sequence, paths)?, start: joined[0], len: joined[1] }
            }
            _ => with_indices(first, &joined),
        })
    }

    /// Joins what slices of the same object are parts of.
    fn sequences(&mut self, first: &Sequence, slices: &[Option<&Place>]) -> Flow<Sequence> {
        let Sequence::Array { place, len } = first else { return Ok(first.clone()) };
        let arrays = pick(slices, |slice| match slice {
            Place::Slice { sequence: Sequence::Array { place, .. }, .. } => Some(&**place),
            _ => None,
        });
        Ok(Sequence::Array { place: Rc::new(self.places(place, &arrays)?), len: *len })
    }
}

/// The leaf for two paths that have both been computed.
pub fn select_leaf(condition: Id) -> impl FnMut(&mut Builder, &[Option<Id>]) -> Id {
    move |builder, ids| match *ids {
        [Some(a), Some(b)] => builder.select(condition, a, b),
        _ => ids.iter().flatten().next().copied().unwrap_or(condition),
    }
}

/// What a place can be. `always` is the guard of a lone choice.
fn choices_of(place: &Place, always: Id) -> Vec<Choice> {
    match place {
        Place::Either(choices) => choices.clone(),
        _ => vec![Choice { guard: always, place: place.clone() }],
    }
}

/// The same part of what each path has.
fn pick<'a, T, U>(paths: &[Option<&'a T>], part: impl Fn(&'a T) -> Option<U>) -> Vec<Option<U>> {
    paths.iter().map(|path| path.and_then(&part)).collect()
}

/// The run-time numbers that say where in its object a place is.
pub fn indices(place: &Place) -> Vec<Id> {
    match place {
        Place::Cell(_, steps) => {
            steps.iter().filter_map(|step| if let Step::Index(id) = step { Some(*id) } else { None }).collect()
        }
        Place::Memory(address, _) => address.terms.iter().map(|term| term.index).collect(),
        Place::Slice { start, len, .. } => vec![*start, *len],
        _ => Vec::new(),
    }
}

/// The place in the same object with these [`indices`].
pub fn with_indices(place: &Place, indices: &[Id]) -> Place {
    let mut next = indices.iter().copied();
    match place {
        Place::Cell(cell, steps) => {
            let steps = steps.iter().map(|&step| match step {
                Step::Index(old) => Step::Index(next.next().unwrap_or(old)),
                Step::Field(_) => step,
            });
            Place::Cell(*cell, steps.collect())
        }
        Place::Memory(address, ty) => {
            let terms = address.terms.iter().zip(next).map(|(term, index)| Term { index, ..*term });
            Place::Memory(Address { terms: terms.collect(), ..*address }, ty)
        }
        Place::Slice { sequence, .. } => {
            Place::Slice { sequence: sequence.clone(), start: indices[0], len: indices[1] }
        }
        other => other.clone(),
    }
}

/// Whether two values agree in all that cannot vary at run time, their parts aside.
pub fn same_shape(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Scalar(a, _), Value::Scalar(b, _)) => a == b,
        (Value::Aggregate(a, x), Value::Aggregate(b, y)) => match (a, b) {
            (Head::Closure(a), Head::Closure(b)) => std::ptr::eq(a.code, b.code),
            (Head::Function(a), Head::Function(b)) => a.address() == b.address(),
            (Head::Constructor { variant: a, .. }, Head::Constructor { variant: b, .. }) => a == b,
            (Head::Iterator(a), Head::Iterator(b)) => a == b,
            (Head::Tile(a), Head::Tile(b)) => a == b,
            _ => std::mem::discriminant(a) == std::mem::discriminant(b) && x.len() == y.len(),
        },
        (Value::Ref(_), Value::Ref(_)) => true,
        (Value::Text(a), Value::Text(b)) => a == b,
        _ => false,
    }
}

/// Whether two places differ only in their [`indices`], or in the value of a temporary.
pub fn same_object(a: &Place, b: &Place) -> bool {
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
        (Place::Slice { sequence: a, .. }, Place::Slice { sequence: b, .. }) => match (a, b) {
            (Sequence::Array { place: a, len: x }, Sequence::Array { place: b, len: y }) => x == y && same_object(a, b),
            (Sequence::Argument(a), Sequence::Argument(b)) => Rc::ptr_eq(a, b),
            _ => false,
        },
        (Place::NdSlice(a), Place::NdSlice(b)) => Rc::ptr_eq(a, b),
        _ => false,
    }
}
