//! Structured control: branches, and blocks that can be left early.

use super::destinations::{Destination, DestinationId};
use super::join::{Leaf, select_leaf};
use super::state::Machine;
use crate::ir::{Block, Builder, Id, Jump, Kind, Label, Merge, Scope};
use crate::stage::emit::Emitter;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{CellId, Choice, Place, Value};

/// Anything that has a machine. A construct hands it back to the code inside, so each layer can
/// branch without the machine knowing the layers above it.
pub trait Control: Sized {
    fn machine(&mut self) -> &mut Machine;

    fn emitter(&mut self) -> &mut Emitter {
        &mut self.machine().emitter
    }

    fn builder(&mut self) -> &mut Builder {
        &mut self.emitter().builder
    }

    /// Runs `body`, then drops the cells that it made.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.machine().cells.values().len();
        let result = body(self);
        self.machine().cells.truncate(depth);
        result
    }

    /// Runs `body` with a destination at its end.
    fn block(&mut self, body: impl FnOnce(&mut Self, DestinationId) -> Flow) -> Flow {
        let merge = Merge::new(self.builder());
        let exit = self.machine().open(merge.label());
        self.builder().begin();
        let outcome = self.scoped(|cx| body(cx, exit));
        self.machine().finish_block(outcome, exit, merge)
    }

    /// `if condition { then } else { otherwise }`. Where the condition is known, only one arm is staged.
    fn branch(
        &mut self,
        condition: Id,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        match self.builder().known(condition) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => branch_at_run_time(self, condition, [Box::new(then), Box::new(otherwise)]),
        }
    }

    /// `if condition { body }`
    fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.branch(condition, |cx| body(cx).map(|()| Value::unit()), |_| Ok(Value::unit())).map(drop)
    }

    /// Goes on only if the condition holds, and otherwise jumps.
    fn jump_unless(&mut self, condition: Id, to: DestinationId) -> Flow<()> {
        self.branch(condition, |_| Ok(Value::unit()), |cx| Err(cx.machine().jump(to, Value::unit()))).map(drop)
    }

    /// `condition && rest()`
    fn and_then(&mut self, condition: Id, rest: impl FnOnce(&mut Self) -> Flow<Id>) -> Flow<Id> {
        let no = self.emitter().bool(false);
        let value = self.branch(condition, |cx| rest(cx).map(Value::bool), |_| Ok(no))?;
        self.emitter().scalar(&value).map(|(_, id)| id)
    }

    /// Runs `body` on whichever place a [`Place::Either`] is.
    fn either(&mut self, choices: &[Choice], body: &dyn Fn(&mut Self, &Place) -> Flow) -> Flow {
        match choices {
            [only] => body(self, &only.place),
            [first, rest @ ..] => self.branch(first.guard, |cx| body(cx, &first.place), |cx| cx.either(rest, body)),
            [] => Err(Stop::Abort),
        }
    }

    /// Finds a part of whichever place a [`Place::Either`] is.
    fn project(&mut self, choices: &[Choice], part: &dyn Fn(&mut Self, &Place) -> Flow<Place>) -> Flow<Place> {
        self.either(choices, &|cx, place| part(cx, place).map(Place::borrow)).map(Value::into_target)
    }
}

impl Control for Machine {
    fn machine(&mut self) -> &mut Machine {
        self
    }
}

type Arm<'a, C> = Box<dyn FnOnce(&mut C) -> Flow + 'a>;

fn branch_at_run_time<C: Control>(cx: &mut C, condition: Id, bodies: [Arm<'_, C>; 2]) -> Flow {
    let location = cx.builder().location;
    let merge = Merge::new(cx.builder());
    let exit = cx.machine().open(merge.label());
    let mut arms = [Block::default(), Block::default()];
    for ((arm, body), holds) in arms.iter_mut().zip(bodies).zip([true, false]) {
        let machine = cx.machine();
        machine.cells.reset(&machine.destinations.get(exit).before);
        machine.emitter.builder.location = location;
        machine.emitter.builder.begin();
        machine.emitter.builder.assume(condition, holds);
        let outcome = cx.scoped(body);
        *arm = cx.machine().end_path(outcome, exit, exit)?;
    }
    cx.builder().location = location;
    cx.machine().finish_branch(condition, arms, exit, merge)
}

impl Machine {
    pub(super) fn open(&mut self, label: Label) -> DestinationId {
        self.destinations.open(label, self.cells.values())
    }

    /// Ends the builder's open block. A value goes to `next`, and a panic to `exit`.
    pub(super) fn end_path(&mut self, outcome: Flow, next: DestinationId, exit: DestinationId) -> Flow<Block> {
        let label = match outcome.map_or_else(|stop| stop, |value| self.jump(next, value)) {
            Stop::Jump(label) => label,
            Stop::Abort => self.destinations.add_panic(exit),
            error @ Stop::Error(_) => return Err(error),
        };
        Ok(self.emitter.builder.end(Jump { label, args: Vec::new() }))
    }

    /// Closes a construct's exit, sets the cells to what they are there, and returns its value.
    pub(super) fn arrive(&mut self, exit: DestinationId, leaf: &mut Leaf<'_>) -> Flow {
        let destination = self.destinations.close(exit);
        let Destination { before, edges, .. } = &destination;
        self.cells.reset(before);
        if edges.iter().all(Option::is_none) {
            return Err(Stop::Abort);
        }
        for cell in destination.changed_cells() {
            let paths: Vec<_> = edges.iter().map(|edge| edge.as_ref().map(|edge| &edge.cells[cell])).collect();
            let joined = self.join(&paths, leaf)?;
            self.cells.set(CellId(cell), joined);
        }
        let values = destination.coerced_values(&self.cells);
        self.join(&values.iter().map(Option::as_ref).collect::<Vec<_>>(), leaf)
    }

    fn finish_branch(&mut self, condition: Id, mut arms: [Block; 2], exit: DestinationId, mut merge: Merge) -> Flow {
        if self.emitter.builder.can_speculate(&arms, merge.label()) {
            self.emitter.builder.speculate(condition, arms);
            return self.arrive(exit, &mut select_leaf(condition));
        }
        let value = self.arrive(exit, &mut |builder, ids| merge.value(builder, ids));
        let join = merge.finish(&mut arms);
        self.emitter.builder.push_if(condition, arms, join);
        value
    }

    fn finish_block(&mut self, outcome: Flow, exit: DestinationId, mut merge: Merge) -> Flow {
        // A block that nothing leaves early needs no statement of its own.
        if self.destinations.get(exit).edges.is_empty() {
            self.destinations.close(exit);
            let block = self.emitter.builder.end(Jump::default());
            self.emitter.builder.splice(block.statements);
            return outcome;
        }
        let mut body = self.end_path(outcome, exit, exit)?;
        let value = self.arrive(exit, &mut |builder, ids| merge.value(builder, ids));
        let join = merge.finish(std::slice::from_mut(&mut body));
        self.emitter.builder.push(Kind::Scope(Scope { body: Box::new(body), exit: join }));
        value
    }
}
