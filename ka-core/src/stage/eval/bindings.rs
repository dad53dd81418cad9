//! Declares the variables of a pattern that has matched, by Rust's rules for binding modes.

use super::evaluator::Evaluator;
use crate::stage::library::slices::read;
use crate::stage::machine::Control;
use crate::stage::needs::Variable;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Place, Value};
use crate::syntax::{Binding, Local, Pattern};

/// How a name with no `ref` or `mut` binds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Move,
    /// The pattern has looked through a reference.
    Borrow,
}

#[derive(Clone, Copy)]
struct Name {
    local: Local,
    mutable: bool,
}

/// A variable that is about to be declared.
struct Bound {
    name: Name,
    value: Value,
}

impl Evaluator {
    pub(super) fn bind(&mut self, pattern: &'static Pattern, place: Place) -> Flow<()> {
        let mut bound = Vec::new();
        self.collect(pattern, place, Mode::Move, &mut bound)?;
        for Bound { name: Name { local, mutable }, value } in bound {
            let variable = Variable::Local { function: self.stack.top().function, local };
            let place = self.machine.declare(variable, value, mutable)?;
            self.stack.top_mut().set_local(local, place);
        }
        Ok(())
    }

    fn collect(&mut self, pattern: &'static Pattern, place: Place, mode: Mode, bound: &mut Vec<Bound>) -> Flow<()> {
        match *pattern {
            Pattern::Wild | Pattern::Rest(None) | Pattern::Literal(_) | Pattern::Constant(_) | Pattern::Range(..) => {}
            Pattern::Rest(Some(local)) => {
                let value = if mode == Mode::Borrow { place.borrow() } else { read(self, &place)? };
                bound.push(Bound { name: Name { local, mutable: true }, value });
            }
            Pattern::Bind(local, binding, inner) => {
                let borrows = binding == Binding::Ref || (mode == Mode::Borrow && binding == Binding::Plain);
                let value = if borrows { place.clone().borrow() } else { read(self, &place)? };
                // A variable that is declared without a value is assigned later.
                let mutable = binding == Binding::Mutable || matches!(value, Value::Unset);
                bound.push(Bound { name: Name { local, mutable }, value });
                if let Some(inner) = inner {
                    self.collect(inner, place, mode, bound)?;
                }
            }
            Pattern::Typed(inner, site) => {
                let place = self.coerce(place, site)?;
                self.collect(inner, place, mode, bound)?;
            }
            Pattern::Deref(inner) => {
                let target = read(self, &place)?.into_target();
                self.collect(inner, target, Mode::Move, bound)?;
            }
            Pattern::Or(options) => {
                let mut names = Vec::new();
                let values = self.collect_first(options, &place, mode, &mut names)?;
                bound.extend(
                    names.into_iter().zip(values.parts()).map(|(name, value)| Bound { name, value: value.clone() }),
                );
            }
            Pattern::Tuple(..) | Pattern::Struct(..) | Pattern::Slice(_) => {
                let mode = if self.machine.cells.depth(&place) > 0 { Mode::Borrow } else { mode };
                let place = self.machine.peel(place)?;
                for part in self.parts(pattern, &place)? {
                    self.collect(part.pattern, part.place, mode, bound)?;
                }
            }
        }
        Ok(())
    }

    /// The values that the first matching option binds, as a tuple in the order of `names`.
    fn collect_first(&mut self, options: &'static [Pattern], place: &Place, mode: Mode, names: &mut Vec<Name>) -> Flow {
        let [option, rest @ ..] = options else { return Err(Stop::Abort) };
        let matches = if rest.is_empty() { self.builder().boolean(true) } else { self.test(option, place.clone())? };
        let mut own_names = Vec::new();
        let this = |cx: &mut Self| {
            let mut bound = Vec::new();
            cx.collect(option, place.clone(), mode, &mut bound)?;
            bound.sort_by_key(|bound| bound.name.local);
            own_names = bound.iter().map(|bound| bound.name).collect();
            Ok(Value::tuple(bound.into_iter().map(|bound| bound.value)))
        };
        let values = self.branch(matches, this, |cx| cx.collect_first(rest, place, mode, names))?;
        if !own_names.is_empty() {
            *names = own_names;
        }
        Ok(values)
    }
}
