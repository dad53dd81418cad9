//! Loops. A body is staged as if no variable changed, then again with those that did as
//! parameters of the loop, until that set stops growing.
//!
//! If each loop of a nest did that by itself, the work would double with each level. So one inside
//! another is staged once, notes what it found, and leaves it to the outermost to try again.

use super::cell_values::CellValues;
use super::control::Control;
use super::destinations::{Destination, DestinationId};
use super::loop_memo::{Change, Lasting, map_scalars};
use super::state::Machine;
use crate::ir::{Block, Builder, Id, Join, Kind, Label, Loop, Merge, Ty};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{CellId, Value};

/// After this many attempts at a nest, its loops need something that no memo holds, and settle by themselves.
const SHARED_ATTEMPTS: usize = 12;

/// Where the body of a loop can jump to.
#[derive(Clone, Copy)]
pub struct LoopExits {
    pub on_break: DestinationId,
    pub on_continue: DestinationId,
}

/// The scalars that vary in a loop.
#[derive(Default)]
struct Carried {
    /// In rising order.
    params: Vec<Id>,
    /// What each parameter is in the first pass.
    initial: Vec<Id>,
}

type Body<'a, C> = &'a mut dyn FnMut(&mut C, LoopExits) -> Flow;

/// `loop { body }`
pub fn repeat<C: Control>(cx: &mut C, body: Body<'_, C>) -> Flow {
    let machine = cx.machine();
    let builder = &machine.emitter.builder;
    let existing = Lasting { cells: machine.cells.count(), memories: builder.module.memories.len() };
    let is_outermost = machine.nest.enter(builder.location, existing);
    let suspended = machine.emitter.origins.suspend(&machine.emitter.builder);
    let value = settle(cx, body, is_outermost);
    cx.emitter().origins.resume(suspended);
    cx.machine().nest.leave();
    value
}

/// Stages a loop until its code is right, or until that can be left to the outermost loop.
fn settle<C: Control>(cx: &mut C, body: Body<'_, C>, is_outermost: bool) -> Flow {
    let before = cx.machine().cells.values().clone();
    let needs = is_outermost.then(|| cx.emitter().found.clone());
    // This differs from `before` exactly where a scalar is known to vary.
    let mut later = cx.machine().foresee(&before);
    let mut failures = 0;
    loop {
        let trial = cx.machine().begin_trial();
        let (value, is_settled) = attempt(cx, body, &mut later);
        let machine = cx.machine();
        machine.note_changes(&before, &later);
        let is_error = matches!(value, Err(Stop::Error(_)));
        let must_repeat = match is_outermost {
            _ if machine.emitter.is_exhausted() => false,
            true => machine.nest.is_provisional || if is_error { !machine.nest.is_exact } else { !is_settled },
            false => !(is_settled || is_error) && (machine.nest.is_exact || machine.nest.failures >= SHARED_ATTEMPTS),
        };
        if !must_repeat {
            machine.keep_trial();
            return if is_settled || is_error { value } else { machine.go_on_provisionally(value, &before) };
        }
        machine.discard_trial(&trial);
        failures += 1;
        if let Some(needs) = &needs {
            if is_error && !machine.nest.is_provisional {
                machine.nest.is_exact = true;
                later.clone_from(&before);
            }
            machine.nest.failures = failures;
            machine.nest.is_provisional = false;
            machine.emitter.found.clone_from(needs);
        }
    }
}

/// Stages a loop once. Also returns whether all that changed in it was a parameter.
fn attempt<C: Control>(cx: &mut C, body: Body<'_, C>, later: &mut CellValues) -> (Flow, bool) {
    let mut is_settled = true;
    let mut stage = || {
        let machine = cx.machine();
        machine.nest.start_attempt();
        machine.emitter.spend(1)?;
        let location = machine.emitter.builder.location;
        let mut merge = Merge::new(&mut machine.emitter.builder);
        let exit = machine.open(merge.label());
        let Carried { params, initial } = machine.enter_loop(later)?;
        let label = machine.emitter.builder.label();
        let head = machine.open(label);
        machine.emitter.builder.begin();

        let outcome = cx.scoped(|cx| body(cx, LoopExits { on_break: exit, on_continue: head }));

        let machine = cx.machine();
        let mut block = machine.end_path(outcome.map(|_| Value::unit()), head, exit)?;
        let head = machine.destinations.close(head);
        let arguments = machine.back_edges(&head, &params, later)?;
        is_settled = arguments.is_some();
        set_arguments(&mut block, label, arguments.unwrap_or_default());
        let value = machine.arrive(exit, &mut |builder, ids| merge.value(builder, ids));
        let exit = merge.finish(std::slice::from_mut(&mut block));
        let builder = &mut machine.emitter.builder;
        builder.location = location;
        builder.push(Kind::Loop(Loop { head: Join { label, params }, initial, body: Box::new(block), exit }));
        value
    };
    (stage(), is_settled)
}

/// Gives the jumps to a label their arguments, in program order.
fn set_arguments(body: &mut Block, label: Label, arguments: Vec<Vec<Id>>) {
    let mut arguments = arguments.into_iter();
    body.visit_mut(&mut |block| {
        if block.jump.label == label {
            block.jump.args = arguments.next().unwrap_or_default();
        }
    });
}

impl Machine {
    /// The cells, with what earlier attempts saw the current loop change made unknown.
    fn foresee(&mut self, cells: &CellValues) -> CellValues {
        let mut later = cells.clone();
        let lasting = self.nest.lasting;
        for Change { cell, before, later: after } in &self.nest.current().changes {
            later[*cell] = lasting.foresee(&mut self.emitter.builder, &cells[*cell], before, after);
        }
        later
    }

    fn note_changes(&mut self, before: &CellValues, later: &CellValues) {
        let change = |cell: usize| Change { cell, before: before[cell].clone(), later: later[cell].clone() };
        self.nest.current().changes = before.differences([later].into_iter()).into_iter().map(change).collect();
    }

    /// Goes on after a loop whose code is wrong, to find out as much as possible about the loops that follow.
    fn go_on_provisionally(&mut self, value: Flow, before: &CellValues) -> Flow {
        self.nest.is_provisional = true;
        let now = if value.is_ok() { self.cells.values().clone() } else { before.clone() };
        let later = self.foresee(&now);
        self.cells.reset(&later);
        // Its first pass may never leave it, and then nothing is known of its value.
        Ok(value.unwrap_or(Value::Unset))
    }

    /// Replaces each scalar that differs in `later` by a parameter.
    fn enter_loop(&mut self, later: &CellValues) -> Flow<Carried> {
        let mut carried = Carried::default();
        let mut vary = |builder: &mut Builder, ids: &[Option<Id>]| match *ids {
            [Some(now), next] if next.is_none_or(|next| next == now) => now,
            [None, Some(next)] if builder.def(next).is_global() => next,
            [now, next] => {
                let ty = now.or(next).map_or(Ty::Bool, |id| builder.ty(id));
                carried.initial.push(now.unwrap_or_else(|| builder.constant(ty, 0)));
                let param = builder.result(ty);
                carried.params.push(param);
                param
            }
            _ => unreachable!("two paths were joined"),
        };
        for cell in self.cells.values().differences([later].into_iter()) {
            let now = self.cells.values()[cell].clone();
            let joined = self.join_passes(&[Some(&now), Some(&later[cell])], &mut vary)?;
            self.cells.set(CellId(cell), joined);
        }
        Ok(carried)
    }

    /// The arguments of each jump back to the head. There are none if a scalar that is not a
    /// parameter has changed, and `later` then shows which.
    fn back_edges(&mut self, head: &Destination, params: &[Id], later: &mut CellValues) -> Flow<Option<Vec<Vec<Id>>>> {
        let mut rows = vec![params.to_vec(); head.edges.len()];
        let mut settled = true;
        let mut compare = |builder: &mut Builder, ids: &[Option<Id>]| match ids[0] {
            Some(id) if let Ok(column) = params.binary_search(&id) => {
                for (row, next) in rows.iter_mut().zip(&ids[1..]) {
                    row[column] = next.unwrap_or(id);
                }
                id
            }
            Some(id) if ids.iter().flatten().all(|&next| next == id) => id,
            _ => {
                settled = false;
                let first = ids.iter().flatten().copied().next().expect("some path has the scalar");
                // A payload that first appears in the loop may still be a constant.
                let is_fixed = builder.def(first).is_global() && ids.iter().flatten().all(|&id| id == first);
                if is_fixed { first } else { builder.result(builder.ty(first)) }
            }
        };
        for cell in head.changed_cells() {
            let next = head.edges.iter().flatten().map(|edge| &edge.cells[cell]);
            let paths: Vec<_> = [&head.before[cell]].into_iter().chain(next).map(Some).collect();
            later[cell] = self.join_passes(&paths, &mut compare)?;
        }
        let builder = &mut self.emitter.builder;
        for &cell in self.nest.written.range(..head.before.len()) {
            later[cell] = map_scalars(&later[cell], &mut |id| builder.result(builder.ty(id)));
        }
        Ok(settled.then_some(rows))
    }
}
