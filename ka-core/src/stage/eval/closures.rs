//! Makes and calls closures, which capture the places that Rust's do.
//!
//! A closure holds one value for each variable that it uses. Where it only uses fields, that value
//! has the variable's shape, and the other fields are unset. A reference that it only looks through
//! is copied, so the variable is free to change, and so is any reference behind that. A place that it borrows is a [`Head::Borrowed`],
//! whose parts are a reference and, if Rust may have moved the place instead, its value and the
//! counts of its watches.

use std::rc::Rc;

use super::evaluator::Evaluator;
use super::patterns::positions;
use super::stack::Frame;
use super::uses::{ASSIGN, Action, Use, WRITE_THROUGH};
use super::walk::{borrows_mutably, subpatterns};
use crate::ir::Id;
use crate::stage::library::slices::read;
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::{Closure, Head, Place, Value, Watch};
use crate::syntax::{Binding, Code, Local, Pattern};
use crate::types::{Nominal, field_position};

/// An action on a place, or on what a chain of its fields leads to.
#[derive(Clone, Copy)]
struct Need<'a> {
    fields: &'a [&'static str],
    action: Action,
    is_moved: bool,
}

/// The fields that lead from a place to the target of each watch. `None` is a target elsewhere.
type Targets<'a> = Vec<Option<&'a [&'static str]>>;

/// A tuple, a struct or an enum of one variant, whose fields are captured apart.
#[derive(Clone, Copy)]
struct Record {
    nominal: Option<Nominal>,
    fields: usize,
}

impl Record {
    fn position(self, name: &str) -> Option<usize> {
        field_position(self.nominal.map(|nominal| &nominal.adt.variants[0]), name)
    }

    /// The field that each part of a need is about, unless it is about the whole.
    fn split(self, need: Need<'_>) -> Option<Vec<(usize, Need<'_>)>> {
        let matching = |(field, pattern)| (field, Need { action: Action::Match(pattern), ..need });
        match (need.fields, need.action) {
            ([name, fields @ ..], _) => Some(vec![(self.position(name)?, Need { fields, ..need })]),
            (_, Action::Mention) => Some(Vec::new()),
            (_, Action::Match(Pattern::Tuple(_, items))) => Some(positions(items, self.fields).map(matching).collect()),
            (_, Action::Match(Pattern::Struct(_, fields))) => {
                fields.iter().map(|(name, pattern)| Some(matching((self.position(name)?, pattern)))).collect()
            }
            (_, Action::Complete(given)) => {
                let is_missing = |field: &usize| given.iter().all(|(name, _)| self.position(name) != Some(*field));
                let take = |field| (field, Need { action: Action::Take, ..need });
                Some((0..self.fields).filter(is_missing).map(take).collect())
            }
            _ => None,
        }
    }
}

/// Adds a need, with the patterns that look at the same place as the whole does taken apart.
fn add_need<'a>(need: Need<'a>, needs: &mut Vec<Need<'a>>) {
    let ([], Action::Match(pattern)) = (need.fields, need.action) else { return needs.push(need) };
    let action = match pattern {
        Pattern::Wild | Pattern::Or(_) | Pattern::Typed(..) => Action::Mention,
        Pattern::Bind(_, Binding::RefMut, _) => ASSIGN,
        Pattern::Bind(_, Binding::Ref, _) => Action::Read,
        Pattern::Bind(..) => Action::Take,
        _ => return needs.push(need),
    };
    needs.push(Need { action, ..need });
    subpatterns(pattern).for_each(|inner| add_need(Need { action: Action::Match(inner), ..need }, needs));
}

impl Need<'_> {
    /// Whether this may change a place that starts with `depth` references.
    fn writes(self, depth: usize) -> bool {
        let action = match self.action {
            Action::Write(_) if !self.fields.is_empty() => WRITE_THROUGH,
            Action::Call | Action::WriteBehind(_) => WRITE_THROUGH,
            Action::Match(pattern) if borrows_mutably(pattern) => WRITE_THROUGH,
            other => other,
        };
        !self.is_moved && matches!(action, Action::Write(through) if depth < through)
    }

    /// The same need on what a reference points to, if it only looks through that reference.
    fn behind(self) -> Option<Self> {
        let action = match self.action {
            _ if self.is_moved => return None,
            action if !self.fields.is_empty() => action,
            Action::WriteBehind(1) => ASSIGN,
            Action::WriteBehind(derefs) => Action::WriteBehind(derefs - 1),
            action @ (Action::Mention | Action::Read | Action::Write(..usize::MAX)) => action,
            _ => return None,
        };
        Some(Self { action, ..self })
    }

    /// Whether this may move the place, or a part of it.
    fn takes(self) -> bool {
        self.is_moved || matches!(self.action, Action::Take | Action::Match(_) | Action::Complete(_))
    }
}

impl Evaluator {
    pub(super) fn closure(&mut self, code: &'static Code, captures: &'static [Local], by_move: bool) -> Flow {
        let uses = self.uses(code, captures);
        let frame = self.stack.top();
        let is_relevant = |watch: &&Watch| !by_move && captures.contains(&watch.local);
        let closure = Closure {
            code,
            captures,
            by_move,
            is_mutating: uses.iter().any(|used| self.mutates(used)),
            watches: frame.inherited.iter().chain(&frame.watches).filter(is_relevant).cloned().collect(),
            instance: frame.instance.clone(),
            function: frame.function,
            checks: self.machine.emitter.checks,
        };
        let mut parts = Vec::new();
        for &local in captures {
            let mut needs = Vec::new();
            for used in uses.iter().filter(|used| used.path.local == local) {
                add_need(Need { fields: &used.path.fields, action: used.action, is_moved: used.is_moved }, &mut needs);
            }
            let targets =
                closure.watches.iter().map(|watch| (watch.local == local).then_some(&watch.fields[..])).collect();
            let place = self.stack.top().local(local).unwrap_or(Place::Temp(Value::Unset));
            parts.push(self.capture(&closure, place, &needs, targets)?);
        }
        Ok(Value::Aggregate(Head::Closure(Rc::new(closure)), parts.into()))
    }

    /// Whether a use needs the closure that makes it to be mutable.
    fn mutates(&self, used: &Use) -> bool {
        let Action::Call = used.action else { return !used.is_moved && used.action.writes() };
        let variable = self.stack.top().local(used.path.local);
        !used.is_moved && variable.is_some_and(|variable| self.holds_mutating(&variable, &used.path.fields))
    }

    /// Whether a closure that changes what it captures is anywhere in a chain of fields of a place.
    fn holds_mutating(&self, place: &Place, fields: &[&str]) -> bool {
        let Some(value) = self.machine.cells.peek(place) else { return false };
        match (&value, fields) {
            (Value::Ref(target), _) => self.holds_mutating(target, fields),
            (Value::Aggregate(Head::Closure(closure), _), _) => closure.is_mutating,
            (_, [name, rest @ ..]) if let Some(field) = self.record(place).and_then(|record| record.position(name)) => {
                let record = if let Value::Aggregate(Head::Enum(..), _) = value { value.payload(0) } else { value };
                self.holds_mutating(&Place::of_capture(record.part(field)), rest)
            }
            _ => value.parts().iter().any(|part| self.holds_mutating(&Place::Temp(part.clone()), &[])),
        }
    }

    /// What a closure holds of a place.
    fn capture(&mut self, closure: &Closure, place: Place, needs: &[Need<'_>], targets: Targets<'_>) -> Flow {
        if needs.iter().all(|need| need.fields.is_empty() && matches!(need.action, Action::Mention)) {
            return Ok(Value::Unset);
        }
        if let Some(reference) = self.capture_target(closure, &place, needs)? {
            return Ok(reference);
        }
        let Some(record) = self.record(&place) else { return self.capture_whole(closure, place, needs, &targets) };
        let Some(split) = needs.iter().map(|&need| record.split(need)).collect::<Option<Vec<_>>>() else {
            return self.capture_whole(closure, place, needs, &targets);
        };
        let mut needs = vec![Vec::new(); record.fields];
        for (field, need) in split.into_iter().flatten() {
            add_need(need, &mut needs[field]);
        }
        let variant = record.nominal.filter(|nominal| nominal.adt.is_enum).map(|_| 0);
        let mut parts = Vec::new();
        for (field, needs) in needs.iter().enumerate() {
            let inner = targets.iter().map(|&target| match target? {
                [name, rest @ ..] => (record.position(name) == Some(field)).then_some(rest),
                whole => Some(whole),
            });
            let part = self.machine.field(&place, variant, field)?;
            parts.push(self.capture(closure, part, needs, inner.collect())?);
        }
        Ok(match record.nominal {
            // These fields are no value of the type, so they lack its identity, and its `Clone` does not apply.
            Some(nominal) => self.emitter().adt(nominal.adt.nominal(), None, 0, parts),
            None => Value::tuple(parts),
        })
    }

    /// What a closure holds of a `&mut` that it only looks through, to a variable with references of its own. Rust captures
    /// what lies behind the last reference, so those on the way can still be assigned.
    fn capture_target(&mut self, closure: &Closure, place: &Place, needs: &[Need<'_>]) -> Flow<Option<Value>> {
        let cells = &self.machine.cells;
        let Some(Value::Ref(target)) = cells.peek(place).filter(|_| !closure.by_move) else { return Ok(None) };
        let may_change = |value: Value| value.holds_reference() && (target.can_change() || value.has_borrowed_part());
        let behind: Option<Vec<_>> = needs.iter().map(|need| need.behind()).collect();
        let depth = cells.depth(place);
        let stays = !needs.iter().any(|need| need.fields.is_empty() && need.writes(depth));
        let Some(needs) = behind.filter(|_| stays && cells.peek(&target).is_some_and(may_change)) else {
            return Ok(None);
        };
        let target = self.machine.deref(place)?;
        let held = self.capture(closure, target.clone(), &needs, vec![None; closure.watches.len()])?;
        if matches!(held, Value::Aggregate(Head::Borrowed, _))
            && needs.iter().all(|need| matches!(need.action, Action::Read))
        {
            return self.machine.share(target).map(Some);
        }
        Ok(Some(Place::of_capture(held).borrow()))
    }

    fn record(&self, place: &Place) -> Option<Record> {
        let nominal = self.machine.cells.nominal(place);
        let is_record = nominal.map_or(self.machine.cells.is_tuple(place), |nominal| nominal.adt.variants.len() == 1);
        is_record.then(|| Record { nominal, fields: self.field_count(place, None) })
    }

    fn capture_whole(&mut self, closure: &Closure, place: Place, needs: &[Need<'_>], targets: &Targets<'_>) -> Flow {
        let cells = &self.machine.cells;
        let depth = cells.depth(&place);
        let is_small = matches!(
            cells.peek(&place),
            Some(Value::Scalar(..) | Value::Aggregate(Head::Wide(_), _) | Value::Ref(_) | Value::Text(_))
        );
        // Nothing else can change a place while a closure has it, so a copy of it stays right.
        if closure.by_move || (is_small && !needs.iter().any(|need| need.writes(depth))) {
            return read(self, &place);
        }
        let mut parts = vec![place.clone().borrow()];
        if needs.iter().any(|need| need.takes()) {
            // A variable that is only a value is never assigned, and never dies.
            let is_mortal = !matches!(place, Place::Temp(_));
            parts.push(if is_mortal { read(self, &place)? } else { Value::Unset });
            for (watch, target) in closure.watches.iter().zip(targets) {
                let counts = is_mortal && target.is_some() && !self.machine.cells.is_stale(&watch.count);
                parts.push(if counts { read(self, &watch.count)? } else { Value::Unset });
            }
        }
        Ok(Value::Aggregate(Head::Borrowed, parts.into()))
    }

    pub(super) fn call_closure(&mut self, closure: &Closure, place: Place, args: Vec<Value>) -> Flow {
        let mut frame = Frame::of_closure(closure.function, closure.instance.clone());
        frame.inherited.clone_from(&closure.watches);
        if closure.by_move {
            let place = self.machine.cells.writable(place);
            for (index, &local) in closure.captures.iter().enumerate() {
                frame.set_local(local, self.machine.field(&place, None, index)?);
            }
        } else {
            let captures = read(self, &place)?;
            for (held, &local) in captures.parts().iter().zip(closure.captures) {
                frame.set_local(local, Place::of_capture(self.settle(closure, held)?));
            }
        }
        self.enter(frame, closure.checks, closure.code, args)
    }

    /// What a closure holds, with a copy in the stead of each borrowed place that was really moved.
    fn settle(&mut self, closure: &Closure, held: &Value) -> Flow {
        match held {
            Value::Aggregate(Head::Borrowed, parts) if let [reference, value, counts @ ..] = &parts[..] => {
                let original = reference.clone().into_target();
                let mut stays = self.is_live(&original);
                for (watch, count) in closure.watches.iter().zip(counts) {
                    if let Value::Scalar(_, then) = *count {
                        let unchanged = self.is_unchanged(watch, then)?;
                        stays = self.builder().and(stays, unchanged);
                    }
                }
                let target = if self.builder().known(stays) == Some(1) {
                    reference.clone()
                } else {
                    let copy = self.machine.cells.push(value.clone(), None).borrow();
                    let live = self.without_stale(original).map(Place::borrow);
                    self.branch(stays, |_| Ok(live.unwrap_or(Value::Unset)), |_| Ok(copy))?
                };
                Ok(Value::Aggregate(Head::Borrowed, [target].into()))
            }
            Value::Aggregate(head @ (Head::Tuple | Head::Struct(_) | Head::Enum(..)), parts) => {
                let parts = parts.iter().map(|part| self.settle(closure, part));
                Ok(Value::Aggregate(head.clone(), parts.collect::<Flow<_>>()?))
            }
            other => Ok(other.clone()),
        }
    }

    /// Whether the variable that a place is in still exists.
    fn is_live(&mut self, place: &Place) -> Id {
        let Place::Either(choices) = place else {
            let is_stale = self.machine.cells.is_stale(place);
            return self.builder().boolean(!is_stale);
        };
        let mut live = self.builder().boolean(true);
        for choice in choices {
            if self.machine.cells.is_stale(&choice.place) {
                let is_another = self.builder().not(choice.guard);
                live = self.builder().and(live, is_another);
            }
        }
        live
    }

    /// What a place is where its variable still exists.
    fn without_stale(&self, place: Place) -> Option<Place> {
        let cells = &self.machine.cells;
        let Place::Either(mut choices) = place else { return (!cells.is_stale(&place)).then_some(place) };
        choices.retain(|choice| !cells.is_stale(&choice.place));
        (!choices.is_empty()).then_some(Place::Either(choices))
    }
}
