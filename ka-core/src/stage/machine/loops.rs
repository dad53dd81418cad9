//! Loops. A body is staged as if no variable changed, then again with those that did as
//! parameters of the loop, until that set stops growing.

use super::control::Control;
use super::destinations::{Destination, DestinationId};
use super::state::Machine;
use crate::ir::{Block, Builder, Id, Join, Kind, Label, Loop, Merge, Ty};
use crate::stage::stop::Flow;
use crate::stage::value::{CellId, Value};

/// Each attempt makes at least one more scalar vary, and real loops settle in three.
const MAX_ATTEMPTS: usize = 1024;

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

/// `loop { body }`
pub fn repeat<C: Control>(cx: &mut C, body: &mut dyn FnMut(&mut C, LoopExits) -> Flow) -> Flow {
    let start = cx.machine().checkpoint();
    let location = cx.builder().location;
    // This differs from the cells at the start exactly where a scalar is known to vary.
    let mut later = cx.machine().cells.values().to_vec();
    for _ in 0..MAX_ATTEMPTS {
        let machine = cx.machine();
        let mut merge = Merge::new(&mut machine.emitter.builder);
        let exit = machine.open(merge.label());
        let Carried { params, initial } = machine.enter_loop(&later)?;
        let label = machine.emitter.builder.label();
        let head = machine.open(label);
        machine.emitter.builder.begin();

        let outcome = cx.scoped(|cx| body(cx, LoopExits { on_break: exit, on_continue: head }));

        let machine = cx.machine();
        let mut block = machine.end_path(outcome.map(|_| Value::unit()), head, exit)?;
        let head = machine.destinations.close(head);
        let Some(arguments) = machine.back_edges(&head, &params, &mut later)? else {
            machine.restore(&start);
            continue;
        };
        set_arguments(&mut block, label, arguments);
        let value = machine.arrive(exit, &mut |builder, ids| merge.value(builder, ids));
        let exit = merge.finish(std::slice::from_mut(&mut block));
        let builder = &mut machine.emitter.builder;
        builder.location = location;
        builder.push(Kind::Loop(Loop { head: Join { label, params }, initial, body: Box::new(block), exit }));
        return value;
    }
    cx.emitter().refuse("the variables of this loop are too entangled to compile")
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
    /// Replaces each scalar that differs in `later` by a parameter.
    fn enter_loop(&mut self, later: &[Value]) -> Flow<Carried> {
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
        for (cell, next) in later.iter().enumerate() {
            let now = self.cells.values()[cell].clone();
            if !now.is_identical(next) {
                let joined = self.join(&[Some(&now), Some(next)], &mut vary)?;
                self.cells.set(CellId(cell), joined);
            }
        }
        Ok(carried)
    }

    /// The arguments of each jump back to the head. There are none if a scalar that is not a
    /// parameter has changed, and `later` then shows which.
    fn back_edges(&mut self, head: &Destination, params: &[Id], later: &mut [Value]) -> Flow<Option<Vec<Vec<Id>>>> {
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
        for (cell, at_head) in head.before.iter().enumerate() {
            let next = || head.edges.iter().flatten().map(|edge| &edge.cells[cell]);
            if !next().all(|value| value.is_identical(at_head)) {
                let paths: Vec<_> = [at_head].into_iter().chain(next()).map(Some).collect();
                later[cell] = self.join(&paths, &mut compare)?;
            }
        }
        Ok(settled.then_some(rows))
    }
}
