//! Tests whether a pattern matches, and finds the places that its sub-patterns look at.

use super::evaluator::Evaluator;
use crate::ir::{BinaryOp, Id};
use crate::stage::library::slices::{element, plain, read};
use crate::stage::machine::Control;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Comparison, Literal, Pattern};

/// A sub-pattern, with the place that it looks at.
pub struct Part {
    pub pattern: &'static Pattern,
    pub place: Place,
}

/// Where `..` stands among the items of a tuple or slice pattern.
pub fn rest_position(items: &[Pattern]) -> Option<usize> {
    items.iter().position(|item| matches!(item, Pattern::Rest(_)))
}

/// The items of a tuple pattern, each with the position of its field among `count`.
pub fn positions(items: &'static [Pattern], count: usize) -> impl Iterator<Item = (usize, &'static Pattern)> {
    let rest = rest_position(items).unwrap_or(items.len());
    let named = items.iter().enumerate().filter(move |&(index, _)| index != rest);
    named.map(move |(index, item)| (if index > rest { index + count - items.len() } else { index }, item))
}

impl Evaluator {
    /// Whether the value at a place matches. It binds nothing.
    pub(super) fn test(&mut self, pattern: &'static Pattern, place: Place) -> Flow<Id> {
        let yes = self.builder().boolean(true);
        let place = match pattern {
            Pattern::Wild | Pattern::Rest(_) | Pattern::Bind(_, _, None) => return Ok(yes),
            Pattern::Bind(_, _, Some(inner)) | Pattern::Typed(inner, _) | Pattern::Deref(inner, _) => {
                return self.test(inner, place);
            }
            Pattern::Or(options) => return self.test_any(options, &place),
            _ => self.machine.peel(place)?,
        };
        let outer = match *pattern {
            Pattern::Literal(_) => {
                let value = read(self, &place)?;
                let wanted = self.pattern_value(pattern, &value)?;
                return self.test_constant(place, Place::Temp(wanted));
            }
            Pattern::Constant(site) => {
                let wanted = self.constant(site, None)?;
                return self.test_constant(place, wanted);
            }
            Pattern::Range(start, end, inclusive) => {
                let below = if inclusive { Comparison::Le } else { Comparison::Lt };
                return self.test_limits([(start, Comparison::Ge), (end, below)], &place);
            }
            Pattern::Slice(items) => self.test_length(items, &place)?,
            _ => match self.wanted_variant(pattern, &place)? {
                Some(variant) => self.machine.is_variant(&place, variant)?,
                None => yes,
            },
        };
        // The parts exist only where the outside has matched.
        self.and_then(outer, |cx| {
            let mut all = yes;
            for part in cx.parts(pattern, &place)? {
                let matches = cx.test(part.pattern, part.place)?;
                all = cx.builder().and(all, matches);
            }
            Ok(all)
        })
    }

    fn test_any(&mut self, options: &'static [Pattern], place: &Place) -> Flow<Id> {
        let mut any = self.builder().boolean(false);
        for option in options {
            let matches = self.test(option, place.clone())?;
            any = self.builder().or(any, matches);
        }
        Ok(any)
    }

    /// Whether a number compares as it must with each end that a range has.
    fn test_limits(&mut self, limits: [(Option<&Pattern>, Comparison); 2], place: &Place) -> Flow<Id> {
        let value = read(self, place)?;
        let mut all = self.builder().boolean(true);
        for (limit, comparison) in limits {
            let Some(limit) = limit else { continue };
            let limit = self.pattern_value(limit, &value)?;
            let inside = self.emitter().compare_numbers(comparison, &value, &limit)?;
            all = self.builder().and(all, inside);
        }
        Ok(all)
    }

    fn test_length(&mut self, items: &[Pattern], place: &Place) -> Flow<Id> {
        let len = self.machine.len(place)?;
        let has_rest = rest_position(items).is_some();
        let needed = self.emitter().size((items.len() - usize::from(has_rest)) as u64);
        let builder = self.builder();
        Ok(if has_rest { builder.at_most(needed, len) } else { builder.binary(BinaryOp::Eq, len, needed) })
    }

    /// A constant in a pattern matches by structure, whether or not its type has `PartialEq`.
    fn test_constant(&mut self, place: Place, constant: Place) -> Flow<Id> {
        let place = self.machine.peel(place)?;
        let wanted = plain(self, constant.borrow())?;
        if self.machine.cells.is_unset(&place) {
            return Err(Stop::Abort);
        }
        let mut variant = None;
        let outer = match &wanted {
            _ if wanted.prim().is_some() => {
                let value = read(self, &place)?;
                return self.emitter().compare_numbers(Comparison::Eq, &value, &wanted);
            }
            Value::Text(wanted) => {
                let text = if let Value::Text(text) = read(self, &place)? { text } else { None };
                let same = Some(self.emitter().text(text.as_deref())?) == wanted.as_deref();
                return Ok(self.builder().boolean(same));
            }
            Value::Aggregate(Head::Array, items) => {
                let len = self.machine.len(&place)?;
                self.builder().binary_with(BinaryOp::Eq, len, items.len() as u64)
            }
            Value::Aggregate(Head::Enum(..), _) => {
                let tag = self.machine.id(&wanted.tag())?;
                let Some(tag) = self.builder().known(tag) else { return self.emitter().bug("a constant") };
                variant = Some(tag as usize);
                self.machine.is_variant(&place, tag as usize)?
            }
            _ => self.builder().boolean(true),
        };
        let parts = variant.map_or(wanted.clone(), |variant| wanted.payload(variant));
        self.and_then(outer, |cx| {
            let mut all = cx.builder().boolean(true);
            for (index, part) in parts.parts().iter().enumerate() {
                let actual = if let Value::Aggregate(Head::Array, _) = wanted {
                    let index = cx.emitter().size(index as u64);
                    element(cx, &place, index)?
                } else {
                    cx.machine.field(&place, variant, index)?
                };
                let same = cx.test_constant(actual, Place::Temp(part.clone()))?;
                all = cx.builder().and(all, same);
            }
            Ok(all)
        })
    }

    /// The value that a literal or constant pattern stands for, next to `scrutinee`.
    fn pattern_value(&mut self, pattern: &Pattern, scrutinee: &Value) -> Flow {
        match (pattern, scrutinee) {
            (Pattern::Literal(Literal::Text(text)), _) => Ok(Value::text(text)),
            (Pattern::Literal(literal), _) if let Some(prim) = scrutinee.prim() => {
                Ok(self.emitter().literal(*literal, prim))
            }
            (Pattern::Constant(site), _) => self.constant(*site, None).and_then(|place| plain(self, place.borrow())),
            _ => Err(Stop::Abort),
        }
    }

    /// The enum variant that a pattern asks for.
    pub(super) fn wanted_variant(&self, pattern: &Pattern, place: &Place) -> Flow<Option<usize>> {
        match (pattern, self.machine.cells.nominal(place)) {
            (Pattern::Tuple(Some(name), _) | Pattern::Struct(name, _), Some(nominal)) if nominal.adt.is_enum => {
                self.variant(nominal, *name).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The sub-patterns of a pattern whose outside has matched.
    pub(super) fn parts(&mut self, pattern: &'static Pattern, place: &Place) -> Flow<Vec<Part>> {
        let variant = self.wanted_variant(pattern, place)?;
        // The last arm of a `match` gets here without a test.
        if let Some(variant) = variant
            && self.machine.lacks_payload(place, variant)?
        {
            return Err(Stop::Abort);
        }
        let nominal = self.machine.cells.nominal(place);
        let mut parts = Vec::new();
        match pattern {
            Pattern::Tuple(_, items) => {
                for (field, pattern) in positions(items, self.field_count(place, variant)) {
                    parts.push(Part { pattern, place: self.machine.field(place, variant, field)? });
                }
            }
            Pattern::Struct(_, fields) => {
                for (name, pattern) in *fields {
                    let field = self.field_index(nominal, variant.unwrap_or(0), name)?;
                    parts.push(Part { pattern, place: self.machine.field(place, variant, field)? });
                }
            }
            Pattern::Slice(items) => return self.slice_parts(items, place),
            _ => {}
        }
        Ok(parts)
    }

    /// How many fields a tuple, a struct or one variant of an enum has.
    pub(super) fn field_count(&self, place: &Place, variant: Option<usize>) -> usize {
        match self.machine.cells.nominal(place) {
            Some(nominal) => nominal.adt.variants[variant.unwrap_or(0)].fields.len(),
            None => self.machine.cells.arity(place),
        }
    }

    fn slice_parts(&mut self, items: &'static [Pattern], slice: &Place) -> Flow<Vec<Part>> {
        let len = self.machine.len(slice)?;
        let rest = rest_position(items).unwrap_or(items.len());
        let mut parts = Vec::new();
        for (index, pattern) in items.iter().enumerate() {
            let from_start = self.emitter().size(index as u64);
            let place = if index == rest {
                let count = self.builder().binary_with(BinaryOp::Sub, len, items.len() as u64 - 1);
                self.machine.subslice(slice, from_start, count)?
            } else {
                let from_end = self.builder().binary_with(BinaryOp::Sub, len, (items.len() - index) as u64);
                element(self, slice, if index < rest { from_start } else { from_end })?
            };
            parts.push(Part { pattern, place });
        }
        Ok(parts)
    }
}
