//! Loops. A body is staged as if no variable changed, then again with those that did as
//! parameters of the loop, until that set stops growing.

use super::value::{Place, Value};
use super::{Flow, Stager, Stop};
use crate::ir::{Builder, Id, Join, Jump, Kind, Loop, Merge, Ty};
use crate::tree::{Expr, Pattern, Unroll};
use crate::types::Type;

/// A loop with a constant length is unrolled if it has at most this many iterations...
const AUTO_UNROLLED: u64 = 32;
/// ...and this many values in all.
const AUTO_UNROLL_VALUES: usize = 1200;
const MAX_UNROLLED: u64 = 4096;
/// Each attempt makes at least one more scalar vary, and real loops settle in three.
const MAX_ATTEMPTS: usize = 1024;

/// What to go back to when staged code is thrown away.
struct Checkpoint {
    cells: Vec<Value>,
    edges: Vec<usize>,
    memories: usize,
    messages: usize,
}

/// The body of a loop. It receives the destinations of `break` and `continue`.
type Body<'a, S> = dyn FnMut(&mut S, usize, usize) -> Flow + 'a;

impl Stager<'_> {
    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            cells: self.cells.clone(),
            edges: self.destinations.iter().map(|destination| destination.edges.len()).collect(),
            memories: self.builder.module.memories.len(),
            messages: self.builder.module.messages.len(),
        }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        self.cells.clone_from(&checkpoint.cells);
        self.destinations.truncate(checkpoint.edges.len());
        self.destinations
            .iter_mut()
            .zip(&checkpoint.edges)
            .for_each(|(destination, &count)| destination.edges.truncate(count));
        self.builder.module.memories.truncate(checkpoint.memories);
        self.named_memories.retain(|_, memory| memory.index() < checkpoint.memories);
        self.builder.module.messages.truncate(checkpoint.messages);
    }

    pub(super) fn repeat(&mut self, body: &mut Body<'_, Self>) -> Flow {
        let (start, location) = (self.checkpoint(), self.builder.location);
        // Differs from the cells at the start exactly where a scalar is known to vary.
        let mut later = start.cells.clone();
        for _ in 0..MAX_ATTEMPTS {
            let mut merge = Merge::new(&mut self.builder);
            let exit = self.open(merge.label());
            let (params, first) = self.enter_loop(&later)?;
            let label = self.builder.label();
            let head = self.open(label);
            self.builder.begin();
            let outcome = self.scoped(|stager| body(stager, exit, head)).map(|_| Value::unit());
            let mut blocks = [self.end_block(outcome, head, exit)?];

            let back = self.close(head);
            let mut rows = vec![params.clone(); back.edges.len()];
            let mut settled = true;
            let mut compare = |builder: &mut Builder, ids: &[Option<Id>]| match ids[0] {
                Some(id) if let Ok(column) = params.binary_search(&id) => {
                    rows.iter_mut().zip(&ids[1..]).for_each(|(row, next)| row[column] = next.unwrap_or(id));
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
            for (cell, at_head) in back.before.iter().enumerate() {
                let next = || back.edges.iter().flatten().map(|edge| &edge.cells[cell]);
                if !next().all(|value| value.is_identical(at_head)) {
                    later[cell] =
                        self.join(&[at_head].into_iter().chain(next()).map(Some).collect::<Vec<_>>(), &mut compare)?;
                }
            }
            if !settled {
                self.restore(&start);
                continue;
            }

            let mut rows = rows.into_iter();
            blocks[0].visit_mut(&mut |block| {
                if block.jump.label == label {
                    block.jump.args = rows.next().unwrap_or_default();
                }
            });
            let destination = self.close(exit);
            let value = self.arrive(destination, &mut |builder, ids| merge.value(builder, ids));
            let exit = merge.finish(&mut blocks);
            let [block] = blocks;
            self.builder.location = location;
            self.builder.push(Kind::Loop(Loop {
                head: Join { label, params },
                initial: first,
                body: Box::new(block),
                exit,
            }));
            return value;
        }
        self.refuse("the variables of this loop are too entangled to compile")
    }

    /// Replaces each scalar that varies by a parameter. Returns those and their first values.
    fn enter_loop(&mut self, later: &[Value]) -> Flow<(Vec<Id>, Vec<Id>)> {
        let (mut params, mut first) = (Vec::new(), Vec::new());
        let mut vary = |builder: &mut Builder, ids: &[Option<Id>]| match *ids {
            [Some(now), next] if next.is_none_or(|next| next == now) => now,
            [None, Some(next)] if builder.def(next).is_global() => next,
            [now, next] => {
                let ty = now.or(next).map_or(Ty::Bool, |id| builder.ty(id));
                first.push(now.unwrap_or_else(|| builder.constant(ty, 0)));
                params.push(builder.result(ty));
                params[params.len() - 1]
            }
            _ => unreachable!("two paths were joined"),
        };
        for (cell, next) in later.iter().enumerate() {
            let now = self.cells[cell].clone();
            if !now.is_identical(next) {
                self.cells[cell] = self.join(&[Some(&now), Some(next)], &mut vary)?;
            }
        }
        Ok((params, first))
    }

    /// Stages the body of a loop or block that the source knows by this label.
    pub(super) fn labelled(&mut self, label: u16, exit: usize, next: usize, body: &'static Expr) -> Flow {
        self.frame().labels.push((label, exit, next));
        let value = self.value(body);
        self.frame().labels.pop();
        value
    }

    pub(super) fn for_loop(
        &mut self,
        label: u16,
        pattern: &'static Pattern,
        iterable: Value,
        body: &'static Expr,
        unroll: Unroll,
    ) -> Flow {
        let iterator = self.make_iterator(iterable)?;
        let iterator = self.new_cell(iterator, None);
        let location = self.builder.location;
        let iteration = |stager: &mut Self, exit: usize, head: Option<usize>| {
            stager.builder.location = location;
            let item = stager.advance(&iterator, false, exit)?;
            let run = |stager: &mut Self, next: usize| {
                stager.bind(pattern, Place::Temp(item), false)?;
                stager.labelled(label, exit, next, body).map(|_| Value::unit())
            };
            match head {
                Some(head) => run(stager, head),
                None => stager.scope(run),
            }
        };
        let (least, most) = self.iterations(&iterator)?;
        match unroll {
            Unroll::Full if most > MAX_UNROLLED => {
                return self.refuse(format!("`#[unroll]` needs a loop that is known to end within {MAX_UNROLLED} iterations; use constant bounds, or `#[unroll(4)]`"));
            }
            Unroll::Full => {
                return self
                    .scope(|stager, exit| (0..most).try_fold(Value::unit(), |_, _| iteration(stager, exit, None)));
            }
            Unroll::By(times) => {
                return self.repeat(&mut |stager, exit, _| {
                    (0..times).try_fold(Value::unit(), |_, _| iteration(stager, exit, None))
                });
            }
            Unroll::Auto if least == most && most <= AUTO_UNROLLED => {
                if let Some(outcome) = self.unroll_if_small(most, &iteration) {
                    return outcome;
                }
            }
            Unroll::Auto => {}
        }
        self.repeat(&mut |stager, exit, head| iteration(stager, exit, Some(head)))
    }

    fn unroll_if_small(
        &mut self,
        iterations: u64,
        iteration: &impl Fn(&mut Self, usize, Option<usize>) -> Flow,
    ) -> Option<Flow> {
        let (start, values) = (self.checkpoint(), self.builder.module.values.len());
        let mut too_large = false;
        self.builder.begin();
        let outcome = self.scope(|stager, exit| {
            for done in 1..=iterations {
                iteration(stager, exit, None)?;
                let expected = (stager.builder.module.values.len() - values) * iterations as usize / done as usize;
                too_large = done < iterations && expected > AUTO_UNROLL_VALUES;
                if too_large {
                    break;
                }
            }
            Ok(Value::unit())
        });
        let block = self.builder.end(Jump::default());
        if too_large && !matches!(outcome, Err(Stop::Error(_))) {
            self.restore(&start);
            return None;
        }
        self.builder.splice(block.statements);
        Some(outcome)
    }

    /// Whether a function of any two values of a type only computes: it cannot fault, loop or touch
    /// memory. Finding out leaves no trace.
    pub(super) fn is_harmless(&mut self, ty: Type, function: Value) -> Flow {
        let start = self.checkpoint();
        self.builder.begin();
        let operands = [(); 2].map(|()| self.decode_words(ty, &|builder, _| builder.result(Ty::I32)));
        let outcome =
            operands.into_iter().collect::<Flow<_>>().and_then(|args| self.invoke(Place::Temp(function), args));
        let block = self.builder.end(Jump::default());
        self.restore(&start);
        let acts = |kind: &Kind| !matches!(kind, Kind::Let(_) | Kind::If(_) | Kind::Scope(_));
        Ok(Value::bool(self.builder.boolean(outcome.is_ok() && !block.any(&acts))))
    }

    /// Bounds on how many items an iterator has left. Finding out leaves no trace.
    fn iterations(&mut self, iterator: &Place) -> Flow<(u64, u64)> {
        let (start, wide) = (self.checkpoint(), self.found.wide);
        self.builder.begin();
        let bounds = match self.remaining(iterator) {
            Ok(Some(count)) if self.found.wide == wide => {
                (self.builder.bounds(count).min, self.builder.bounds(count).max)
            }
            Err(error @ Stop::Error(_)) => return Err(error),
            _ => (0, u64::MAX),
        };
        self.builder.end(Jump::default());
        self.restore(&start);
        self.found.wide = wide;
        Ok(bounds)
    }
}
