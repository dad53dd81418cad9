//! Branches and early exits. Each jump records the variables as they then are, and the end of a
//! construct joins those records.

use super::join::{Leaf, select_leaf};
use super::value::Value;
use super::{Flow, Stager, Stop};
use crate::ir::{Block, Id, Jump, Kind, Label, Merge, Scope};

/// Where jumps can go.
pub struct Destination {
    pub label: Label,
    /// The cells when the construct began.
    pub before: Vec<Value>,
    /// One for each jump, in program order. `None` is a panic that carries on here.
    pub edges: Vec<Option<Edge>>,
}

pub struct Edge {
    pub value: Value,
    pub cells: Vec<Value>,
}

impl Stager<'_> {
    /// Opens a destination and returns its position on the stack.
    pub(super) fn open(&mut self, label: Label) -> usize {
        self.destinations.push(Destination { label, before: self.cells.clone(), edges: Vec::new() });
        self.destinations.len() - 1
    }

    pub(super) fn close(&mut self, position: usize) -> Destination {
        self.destinations.truncate(position + 1);
        self.destinations.remove(position)
    }

    pub(super) fn jump(&mut self, to: usize, value: Value) -> Stop {
        let destination = &mut self.destinations[to];
        destination.edges.push(Some(Edge { value, cells: self.cells[..destination.before.len()].to_vec() }));
        Stop::Jump(destination.label)
    }

    /// Goes on only if the condition holds, and otherwise jumps.
    pub(super) fn jump_unless(&mut self, condition: Id, to: usize) -> Flow<()> {
        self.branch(condition, |_| Ok(Value::unit()), |stager| Err(stager.jump(to, Value::unit()))).map(drop)
    }

    /// Runs `body`, then drops the cells that it made.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.cells.len();
        let result = body(self);
        self.cells.truncate(depth);
        self.variables.truncate(depth);
        result
    }

    /// Ends the open block. A value goes to `next`, and a panic to `exit`.
    pub(super) fn end_block(&mut self, outcome: Flow, next: usize, exit: usize) -> Flow<Block> {
        let label = match outcome.map_or_else(|stop| stop, |value| self.jump(next, value)) {
            Stop::Jump(label) => label,
            Stop::Abort => {
                self.destinations[exit].edges.push(None);
                self.destinations[exit].label
            }
            error => return Err(error),
        };
        Ok(self.builder.end(Jump { label, args: Vec::new() }))
    }

    /// Sets the cells to what they are after a construct, and returns its value.
    pub(super) fn arrive(&mut self, destination: Destination, leaf: &mut Leaf<'_>) -> Flow {
        let Destination { before, edges, .. } = destination;
        self.cells = before;
        if edges.iter().all(Option::is_none) {
            return Err(Stop::Abort);
        }
        for cell in 0..self.cells.len() {
            if !edges.iter().flatten().all(|edge| edge.cells[cell].is_identical(&self.cells[cell])) {
                let paths: Vec<_> = edges.iter().map(|edge| edge.as_ref().map(|edge| &edge.cells[cell])).collect();
                self.cells[cell] = self.join(&paths, leaf)?;
            }
        }
        self.join(&edges.iter().map(|edge| edge.as_ref().map(|edge| &edge.value)).collect::<Vec<_>>(), leaf)
    }

    pub(super) fn branch(
        &mut self,
        condition: Id,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        match self.builder.known(condition) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => self.branch_at_run_time(condition, [Box::new(then), Box::new(otherwise)]),
        }
    }

    fn branch_at_run_time(&mut self, condition: Id, bodies: [Arm<'_, Self>; 2]) -> Flow {
        let location = self.builder.location;
        let mut merge = Merge::new(&mut self.builder);
        let exit = self.open(merge.label());
        let mut arms = [Block::default(), Block::default()];
        for ((arm, body), holds) in arms.iter_mut().zip(bodies).zip([true, false]) {
            self.cells.clone_from(&self.destinations[exit].before);
            self.builder.location = location;
            self.builder.begin();
            self.builder.assume(condition, holds);
            let outcome = self.scoped(body);
            *arm = self.end_block(outcome, exit, exit)?;
        }
        let destination = self.close(exit);
        self.builder.location = location;
        if self.builder.can_speculate(&arms, merge.label()) {
            self.builder.speculate(condition, arms);
            return self.arrive(destination, &mut select_leaf(condition));
        }
        let value = self.arrive(destination, &mut |builder, ids| merge.value(builder, ids));
        let join = merge.finish(&mut arms);
        self.builder.push_if(condition, arms, join);
        value
    }

    /// Runs `body` with a destination at its end.
    pub(super) fn scope(&mut self, body: impl FnOnce(&mut Self, usize) -> Flow) -> Flow {
        let mut merge = Merge::new(&mut self.builder);
        let exit = self.open(merge.label());
        self.builder.begin();
        let outcome = self.scoped(|stager| body(stager, exit));
        if self.destinations[exit].edges.is_empty() {
            self.close(exit);
            let block = self.builder.end(Jump::default());
            self.builder.splice(block.statements);
            return outcome;
        }
        let mut blocks = [self.end_block(outcome, exit, exit)?];
        let destination = self.close(exit);
        let value = self.arrive(destination, &mut |builder, ids| merge.value(builder, ids));
        let join = merge.finish(&mut blocks);
        let [block] = blocks;
        self.builder.push(Kind::Scope(Scope { body: Box::new(block), exit: join }));
        value
    }

    /// `condition && rest()`
    pub(super) fn and_then(&mut self, condition: Id, rest: impl FnOnce(&mut Self) -> Flow<Id>) -> Flow<Id> {
        let no = self.builder.boolean(false);
        let value = self.branch(condition, |stager| rest(stager).map(Value::bool), |_| Ok(Value::bool(no)))?;
        self.id(&value)
    }
}

type Arm<'a, S> = Box<dyn FnOnce(&mut S) -> Flow + 'a>;
