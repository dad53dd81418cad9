//! Declares the variables of a pattern that has matched, by Rust's rules for binding modes.

use super::evaluator::Evaluator;
use super::patterns::Part;
use super::walk::{binds, borrows_mutably, subpatterns};
use crate::stage::library::slices::read;
use crate::stage::machine::Control;
use crate::stage::needs::Variable;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Place, Value};
use crate::syntax::{Binding, Local, Pattern};

/// How a name with no `ref` or `mut` binds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Move,
    /// The pattern has looked through a reference.
    Borrow,
}

/// A pattern that has matched, with the place that it looked at.
#[derive(Clone)]
pub struct Matched {
    pub pattern: &'static Pattern,
    pub place: Place,
    pub mode: Mode,
}

#[derive(Clone, Copy)]
struct Name {
    local: Local,
    mutable: bool,
}

/// A variable that is about to be declared, and the place of its value.
#[derive(Clone)]
pub struct Bound {
    name: Name,
    source: Place,
}

impl Evaluator {
    pub(super) fn bind(&mut self, pattern: &'static Pattern, place: Place) -> Flow<()> {
        let place = if borrows_mutably(pattern) { self.machine.cells.writable(place) } else { place };
        let mut bound = Vec::new();
        self.collect(Matched { pattern, place, mode: Mode::Move }, &mut bound)?;
        self.declare_all(&bound)
    }

    /// `let pattern;`
    pub(super) fn declare_unset(&mut self, pattern: &'static Pattern) -> Flow<()> {
        if let Pattern::Bind(local, ..) = *pattern {
            self.declare_all(&[Bound { name: Name { local, mutable: true }, source: Place::Temp(Value::Unset) }])?;
        }
        subpatterns(pattern).try_for_each(|inner| self.declare_unset(inner))
    }

    pub(super) fn declare_all(&mut self, bound: &[Bound]) -> Flow<()> {
        for &Bound { name: Name { local, mutable }, ref source } in bound {
            let value = read(self, source)?;
            let variable = Variable::Local { function: self.stack.top().function, local };
            let place = self.machine.declare(variable, value, mutable)?;
            self.stack.top_mut().set_local(local, place);
            self.count_declaration(local)?;
        }
        Ok(())
    }

    /// Finds all the variables of a pattern. Of the options of an or-pattern, the first that matches counts.
    pub(super) fn collect(&mut self, matched: Matched, bound: &mut Vec<Bound>) -> Flow<()> {
        if !binds(matched.pattern) {
            return Ok(());
        }
        let Pattern::Or(options) = matched.pattern else {
            return self.open(matched, bound)?.into_iter().try_for_each(|inner| self.collect(inner, bound));
        };
        let mut names = Vec::new();
        let values = self.collect_first(options, &matched, &mut names)?;
        let sources = values.parts().iter().cloned().map(Place::Temp);
        bound.extend(names.into_iter().zip(sources).map(|(name, source)| Bound { name, source }));
        Ok(())
    }

    /// Finds what the outside of a pattern binds, and returns the patterns directly inside it.
    pub(super) fn open(&mut self, matched: Matched, bound: &mut Vec<Bound>) -> Flow<Vec<Matched>> {
        let Matched { pattern, place, mode } = matched;
        Ok(match *pattern {
            Pattern::Bind(local, binding, inner) => {
                let borrows = binding == Binding::RefMut || (binding == Binding::Plain && mode == Mode::Borrow);
                let source = match binding {
                    Binding::Ref => Place::Temp(self.machine.share(place.clone())?),
                    _ if borrows => Place::Temp(place.clone().borrow()),
                    _ => place.clone(),
                };
                bound.push(Bound { name: Name { local, mutable: binding == Binding::Mutable }, source });
                Vec::from_iter(inner.map(|pattern| Matched { pattern, place, mode }))
            }
            Pattern::Rest(Some(pattern)) => vec![Matched { pattern, place, mode }],
            Pattern::Typed(pattern, site) => vec![Matched { pattern, place: self.coerce_binding(place, site)?, mode }],
            Pattern::Deref(pattern, site) => {
                let target = read(self, &place)?.into_target();
                vec![Matched { pattern, place: self.coerce(target, site)?, mode: Mode::Move }]
            }
            Pattern::Tuple(..) | Pattern::Struct(..) | Pattern::Slice(_) => {
                let mode = if self.machine.cells.depth(&place) > 0 { Mode::Borrow } else { mode };
                let place = self.machine.peel(place)?;
                let parts = self.parts(pattern, &place)?;
                parts.into_iter().map(|Part { pattern, place }| Matched { pattern, place, mode }).collect()
            }
            _ => Vec::new(),
        })
    }

    /// The values that the first matching option binds, as a tuple in the order of `names`.
    fn collect_first(&mut self, options: &'static [Pattern], whole: &Matched, names: &mut Vec<Name>) -> Flow {
        let [pattern, rest @ ..] = options else { return Err(Stop::Abort) };
        let matches =
            if rest.is_empty() { self.builder().boolean(true) } else { self.test(pattern, whole.place.clone())? };
        let mut own_names = Vec::new();
        let this = |cx: &mut Self| {
            let mut bound = Vec::new();
            cx.collect(Matched { pattern, ..whole.clone() }, &mut bound)?;
            bound.sort_by_key(|bound| bound.name.local);
            own_names = bound.iter().map(|bound| bound.name).collect();
            bound.iter().map(|bound| read(cx, &bound.source)).collect::<Flow<Vec<_>>>().map(Value::tuple)
        };
        let values = self.branch(matches, this, |cx| cx.collect_first(rest, whole, names))?;
        if !own_names.is_empty() {
            *names = own_names;
        }
        Ok(values)
    }
}
