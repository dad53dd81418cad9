//! Patterns: whether one matches, and what it binds.

use super::value::{Place, Value};
use super::{Flow, Stager, Stop};
use crate::ir::{BinaryOp, Id};
use crate::tree::{Arm, At, Binding, Comparison, Expr, Literal, Local, Pattern, Site, VariantName};
use crate::types::{Kind, Nominal};

/// The sub-patterns of a pattern, each with the place that it looks at.
type Parts = Vec<(&'static Pattern, Place)>;

fn is_rest(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Rest(_))
}

impl Stager<'_> {
    pub(super) fn variant(&mut self, nominal: Nominal, name: VariantName) -> Flow<usize> {
        match name.site.map(|site| self.site(site)) {
            _ if !nominal.adt.is_enum => Ok(0),
            Some(Site::Number(index)) => Ok(index),
            _ => match nominal.adt.variants.iter().position(|variant| variant.name == name.name) {
                Some(index) => Ok(index),
                None => self.refuse(format!(
                    "cannot tell which variant of `{0}` this is; write it as `{0}::Variant`",
                    nominal.adt.name
                )),
            },
        }
    }

    pub(super) fn field_index(&self, nominal: Option<Nominal>, variant: usize, name: &str) -> Flow<usize> {
        let index = match nominal {
            Some(nominal) => nominal.adt.variants[variant].fields.iter().position(|field| *field == name),
            None => name.parse().ok(),
        };
        index.map_or_else(
            || {
                self.refuse(format!(
                    "`{name}` is not a field of a `#[device]` type; `Deref` is not followed on a device"
                ))
            },
            Ok,
        )
    }

    /// The enum variant that a pattern asks for.
    fn wanted_variant(&mut self, pattern: &Pattern, place: &Place) -> Flow<Option<usize>> {
        match (pattern, self.nominal_at(place)) {
            (Pattern::Tuple(Some(name), _) | Pattern::Struct(name, _), Some(nominal)) if nominal.adt.is_enum => {
                self.variant(nominal, *name).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn is_variant(&mut self, place: &Place, variant: usize) -> Flow<Id> {
        let tag = match place {
            Place::Memory(address, ty) if let Kind::Enum { tag, variants, .. } = &ty.kind => {
                let raw = self.builder.load(crate::ir::Ty::I32, address.clone(), *tag);
                self.builder.binary_with(BinaryOp::UMin, raw, variants.len() as u64 - 1)
            }
            _ => self.read(place).and_then(|value| self.id(&value.part(0)))?,
        };
        Ok(self.builder.binary_with(BinaryOp::Eq, tag, variant as u64))
    }

    fn parts(&mut self, pattern: &'static Pattern, place: &Place) -> Flow<Parts> {
        let (variant, nominal) = (self.wanted_variant(pattern, place)?, self.nominal_at(place));
        match pattern {
            Pattern::Tuple(_, items) => {
                let arity = nominal.map_or_else(
                    || self.arity(place),
                    |nominal| nominal.adt.variants[variant.unwrap_or(0)].fields.len(),
                );
                let rest = items.iter().position(is_rest).unwrap_or(items.len());
                let fields = items.iter().enumerate().filter(|&(index, _)| index != rest);
                fields
                    .map(|(index, item)| {
                        Ok((
                            item,
                            self.field(place, variant, if index > rest { index + arity - items.len() } else { index })?,
                        ))
                    })
                    .collect()
            }
            Pattern::Struct(_, fields) => {
                let part = |(name, item): &'static (&str, Pattern)| {
                    let index = self.field_index(nominal, variant.unwrap_or(0), name)?;
                    Ok((item, self.field(place, variant, index)?))
                };
                fields.iter().map(part).collect()
            }
            Pattern::Slice(items) => {
                let (len, rest) = (self.len(place)?, items.iter().position(is_rest).unwrap_or(items.len()));
                let part = |(index, item): (usize, &'static Pattern)| {
                    let from_start = self.size(index as u64);
                    let part = if index == rest {
                        let count = self.builder.binary_with(BinaryOp::Sub, len, items.len() as u64 - 1);
                        self.subslice(place, from_start, count)?
                    } else {
                        let from_end = self.builder.binary_with(BinaryOp::Sub, len, (items.len() - index) as u64);
                        self.element(place, if index < rest { from_start } else { from_end })?
                    };
                    Ok((item, part))
                };
                items.iter().enumerate().map(part).collect()
            }
            _ => Ok(Vec::new()),
        }
    }

    /// The value that a literal or constant pattern stands for, next to `scrutinee`.
    fn pattern_value(&mut self, pattern: &Pattern, scrutinee: &Value) -> Flow {
        match (pattern, scrutinee) {
            (Pattern::Literal(Literal::Text(text)), _) => Ok(Value::Text((*text).into())),
            (Pattern::Literal(literal), Value::Scalar(prim, _)) => Ok(self.literal(*literal, *prim)),
            (Pattern::Constant(site), _) => self.constant(*site, "").and_then(|place| self.plain(place.borrow())),
            _ => Err(Stop::Abort),
        }
    }

    /// A constant in a pattern matches by structure, whether or not its type has `PartialEq`.
    fn matches_constant(&mut self, value: &Value, constant: &Value) -> Flow<Id> {
        match (value, constant) {
            (&Value::Scalar(prim, a), &Value::Scalar(_, b)) => Ok(self.compare_scalars(Comparison::Eq, prim, a, b)),
            (Value::Text(a), Value::Text(b)) => Ok(self.builder.boolean(a == b)),
            _ => value.parts().iter().zip(constant.parts()).try_fold(
                self.builder.boolean(true),
                |all, (part, wanted)| {
                    let same = self.matches_constant(part, wanted)?;
                    Ok(self.builder.and(all, same))
                },
            ),
        }
    }

    pub(super) fn test(&mut self, pattern: &'static Pattern, place: Place) -> Flow<Id> {
        let yes = self.builder.boolean(true);
        let place = match pattern {
            Pattern::Wild | Pattern::Rest(_) | Pattern::Bind(_, _, None) => return Ok(yes),
            Pattern::Bind(_, _, Some(inner)) | Pattern::Typed(inner, _) | Pattern::Deref(inner) => {
                return self.test(inner, place);
            }
            Pattern::Or(options) => {
                return options.iter().try_fold(self.builder.boolean(false), |any, option| {
                    let matches = self.test(option, place.clone())?;
                    Ok(self.builder.or(any, matches))
                });
            }
            _ => self.peel(place)?,
        };
        let outer = match pattern {
            Pattern::Literal(_) | Pattern::Constant(_) => {
                let value = self.read(&place)?;
                let wanted = self.pattern_value(pattern, &value)?;
                return self.matches_constant(&value, &wanted);
            }
            Pattern::Range(start, end, inclusive) => {
                let value = self.read(&place)?;
                let (prim, id) = self.scalar(&value)?;
                let ends = [(start, Comparison::Ge), (end, if *inclusive { Comparison::Le } else { Comparison::Lt })];
                return ends.into_iter().filter_map(|(end, comparison)| Some(((*end)?, comparison))).try_fold(
                    yes,
                    |all, (end, comparison)| {
                        let end = self.pattern_value(end, &value).and_then(|end| self.id(&end))?;
                        let inside = self.compare_scalars(comparison, prim, id, end);
                        Ok(self.builder.and(all, inside))
                    },
                );
            }
            Pattern::Slice(items) => {
                let (len, has_rest) = (self.len(&place)?, items.iter().any(is_rest));
                let needed = self.size((items.len() - usize::from(has_rest)) as u64);
                if has_rest {
                    self.builder.at_most(needed, len)
                } else {
                    self.builder.binary(BinaryOp::Eq, len, needed)
                }
            }
            _ => match self.wanted_variant(pattern, &place)? {
                Some(variant) => self.is_variant(&place, variant)?,
                None => yes,
            },
        };
        // The parts exist only where the outside has matched.
        self.and_then(outer, |stager| {
            stager.parts(pattern, &place)?.into_iter().try_fold(yes, |all, (item, part)| {
                let matches = stager.test(item, part)?;
                Ok(stager.builder.and(all, matches))
            })
        })
    }

    /// Declares the variables of a pattern that has matched.
    pub(super) fn bind(&mut self, pattern: &'static Pattern, place: Place, by_ref: bool) -> Flow<()> {
        let mut bound = Vec::new();
        self.collect(pattern, place, by_ref, &mut bound)?;
        for (local, mutable, value) in bound {
            let variable = (self.frame().identity, local);
            let place = self.declare(variable, value, mutable)?;
            self.frame().locals[usize::from(local)] = Some(place);
        }
        Ok(())
    }

    fn collect(
        &mut self,
        pattern: &'static Pattern,
        place: Place,
        by_ref: bool,
        bound: &mut Vec<(Local, bool, Value)>,
    ) -> Flow<()> {
        match pattern {
            Pattern::Wild | Pattern::Rest(None) | Pattern::Literal(_) | Pattern::Constant(_) | Pattern::Range(..) => {}
            Pattern::Rest(Some(local)) => {
                bound.push((*local, true, if by_ref { place.borrow() } else { self.read(&place)? }))
            }
            Pattern::Bind(local, binding, inner) => {
                let borrows = *binding == Binding::Ref || (by_ref && *binding == Binding::Plain);
                let value = if borrows { place.clone().borrow() } else { self.read(&place)? };
                // A variable that is declared without a value is assigned later.
                bound.push((*local, *binding == Binding::Mutable || matches!(value, Value::Unset), value));
                inner.map_or(Ok(()), |inner| self.collect(inner, place, by_ref, bound))?;
            }
            Pattern::Typed(inner, site) => {
                let place = self.coerce(place, *site)?;
                self.collect(inner, place, by_ref, bound)?;
            }
            Pattern::Deref(inner) => {
                let place = self.deref(&place)?;
                self.collect(inner, place, false, bound)?;
            }
            Pattern::Or(options) => {
                let mut names = Vec::new();
                let values = self.collect_first(options, &place, by_ref, &mut names)?;
                bound.extend(
                    names
                        .into_iter()
                        .zip(values.parts())
                        .map(|((local, mutable), value)| (local, mutable, value.clone())),
                );
            }
            Pattern::Tuple(..) | Pattern::Struct(..) | Pattern::Slice(_) => {
                let by_ref = by_ref || self.depth(&place) > 0;
                let place = self.peel(place)?;
                self.parts(pattern, &place)?
                    .into_iter()
                    .try_for_each(|(item, part)| self.collect(item, part, by_ref, bound))?;
            }
        }
        Ok(())
    }

    /// The values that the first matching option binds, as a tuple in the order of `names`.
    fn collect_first(
        &mut self,
        options: &'static [Pattern],
        place: &Place,
        by_ref: bool,
        names: &mut Vec<(Local, bool)>,
    ) -> Flow {
        let [option, rest @ ..] = options else { return Err(Stop::Abort) };
        let matches = if rest.is_empty() { self.builder.boolean(true) } else { self.test(option, place.clone())? };
        let mut own = Vec::new();
        let this = |stager: &mut Self| {
            let mut bound = Vec::new();
            stager.collect(option, place.clone(), by_ref, &mut bound)?;
            bound.sort_by_key(|binding| binding.0);
            own = bound.iter().map(|binding| (binding.0, binding.1)).collect();
            Ok(Value::tuple(bound.into_iter().map(|binding| binding.2)))
        };
        let values = self.branch(matches, this, |stager| stager.collect_first(rest, place, by_ref, names))?;
        if !own.is_empty() {
            *names = own;
        }
        Ok(values)
    }

    pub(super) fn match_arms(&mut self, place: &Place, arms: &'static [Arm], at: At) -> Flow {
        // A guard is tried with each option that matches, so those count as arms of their own.
        let options = |arm: &'static Arm| match &arm.pattern {
            Pattern::Or(options) if arm.guard.is_some() => options.iter().map(|option| (option, arm)).collect(),
            pattern => vec![(pattern, arm)],
        };
        self.try_arms(place, &arms.iter().flat_map(options).collect::<Vec<_>>(), at)
    }

    fn try_arms(&mut self, place: &Place, arms: &[(&'static Pattern, &'static Arm)], at: At) -> Flow {
        let [(pattern, arm), rest @ ..] = arms else { return Err(Stop::Abort) };
        let enter = |stager: &mut Self, body: &'static Expr| {
            stager.bind(pattern, place.clone(), false).and_then(|()| stager.value(body))
        };
        self.at(at);
        // rustc has shown that the last arm takes whatever is left.
        let mut matches = if rest.is_empty() { self.builder.boolean(true) } else { self.test(pattern, place.clone())? };
        if let Some(guard) = &arm.guard {
            matches = self.and_then(matches, |stager| enter(stager, guard).and_then(|holds| stager.id(&holds)))?;
        }
        self.at(at);
        self.branch(matches, |stager| enter(stager, &arm.body), |stager| stager.try_arms(place, rest, at))
    }
}
