//! The syntax that has labels: `loop`, `for`, labelled blocks, `break` and `continue`. It also
//! decides which `for` loops are unrolled.

use super::evaluator::Evaluator;
use super::stack::OpenLabel;
use crate::Location;
use crate::stage::library::{iterators, length};
use crate::stage::machine::{Control, DestinationId, End, LoopExits, repeat};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Place, Value};
use crate::syntax::{At, Expr, Pattern, Unroll};

/// A loop with a constant length is unrolled if it has at most this many iterations...
const AUTO_UNROLLED: u64 = 32;
/// ...and this many values in all.
const AUTO_UNROLL_VALUES: usize = 1200;
/// The most iterations that `#[unroll]` writes out.
const MAX_UNROLLED: u64 = 4096;

type Node = &'static Expr;

/// A `for` loop whose iterator has been made.
struct ForLoop {
    label: u16,
    pattern: &'static Pattern,
    iterator: Place,
    body: Node,
    location: Location,
}

impl Evaluator {
    pub(super) fn labelled_block(&mut self, label: u16, body: Node) -> Flow {
        self.block(|cx, exit| cx.labelled(label, LoopExits { on_break: exit, on_continue: exit }, body))
    }

    pub(super) fn endless_loop(&mut self, label: u16, body: Node, at: At) -> Flow {
        self.at(at);
        repeat(self, &mut |cx, exits| cx.labelled(label, exits, body))
    }

    pub(super) fn break_to(&mut self, label: u16, value: Option<Node>) -> Flow {
        let value = self.optional(value)?;
        let exits = self.exits(label)?;
        Err(self.machine.jump(exits.on_break, value))
    }

    pub(super) fn continue_to(&mut self, label: u16) -> Flow {
        let exits = self.exits(label)?;
        Err(self.machine.jump(exits.on_continue, Value::unit()))
    }

    fn exits(&self, label: u16) -> Flow<LoopExits> {
        self.stack.top().label(label).map_or_else(|| self.machine.emitter.bug("a label"), Ok)
    }

    /// Stages the body of a loop or block that the source knows by this number.
    fn labelled(&mut self, number: u16, exits: LoopExits, body: Node) -> Flow {
        self.stack.top_mut().labels.push(OpenLabel { number, exits });
        let value = self.value(body);
        self.stack.top_mut().labels.pop();
        value
    }

    pub(super) fn for_loop(
        &mut self,
        label: u16,
        pattern: &'static Pattern,
        iterable: Node,
        body: Node,
        unroll: Unroll,
        at: At,
    ) -> Flow {
        self.scoped(|cx| {
            let ty = if let &Expr::Coerce(_, site) = iterable { Some(cx.type_site(site)?) } else { None };
            let iterable = cx.value(iterable)?;
            cx.at(at);
            let iterator = iterators::into_iter(cx, iterable, ty)?;
            let iterator = cx.machine.half_open(iterator);
            let iterator = cx.machine.cells.push(iterator, None);
            let location = cx.builder().location;
            cx.iterate(&ForLoop { label, pattern, iterator, body, location }, unroll)
        })
    }

    fn iterate(&mut self, source: &ForLoop, unroll: Unroll) -> Flow {
        let (least, most) = length::bounds(&mut self.machine, &source.iterator)?.into_inner();
        match unroll {
            Unroll::Full if most > MAX_UNROLLED => self.emitter().refuse(format!("`#[unroll]` needs a loop that is known to end within {MAX_UNROLLED} iterations; use constant bounds, or `#[unroll(4)]`")),
            Unroll::Full => self.block(|cx, exit| {
                cx.unrolled(source, most, exit)?;
                iterators::finish(cx, &source.iterator)
            }),
            Unroll::By(times) => repeat(self, &mut |cx, exits| cx.unrolled(source, times.into(), exits.on_break)),
            Unroll::Auto => {
                if least == most
                    && most <= AUTO_UNROLLED
                    && let Some(outcome) = self.unroll_if_small(source, most)
                {
                    return outcome;
                }
                repeat(self, &mut |cx, exits| {
                    let item = cx.next_item(source, exits.on_break)?;
                    cx.pass(source, item, exits)
                })
            }
        }
    }

    fn next_item(&mut self, source: &ForLoop, done: DestinationId) -> Flow {
        self.builder().location = source.location;
        iterators::advance(self, &source.iterator, End::Front, done)
    }

    /// Stages the body for one item.
    fn pass(&mut self, source: &ForLoop, item: Value, exits: LoopExits) -> Flow {
        self.bind(source.pattern, Place::Temp(item))?;
        self.labelled(source.label, exits, source.body).map(|_| Value::unit())
    }

    /// Stages `count` passes, one after the other.
    fn unrolled(&mut self, source: &ForLoop, count: u64, on_break: DestinationId) -> Flow {
        for _ in 0..count {
            let item = self.next_item(source, on_break)?;
            self.block(|cx, on_continue| cx.pass(source, item, LoopExits { on_break, on_continue }))?;
        }
        Ok(Value::unit())
    }

    /// Unrolls the whole loop, unless the passes so far show that it would be too large.
    fn unroll_if_small(&mut self, source: &ForLoop, count: u64) -> Option<Flow> {
        let site = (std::ptr::from_ref(source.body).addr(), source.location, count);
        if self.machine.rolled.contains(&site) {
            return None;
        }
        let values_before = self.builder().module.values.len();
        let mut too_large = false;
        let trial = self.machine.begin_trial();
        let outcome = self.block(|cx, exit| {
            for done in 1..=count {
                cx.unrolled(source, 1, exit)?;
                let expected = (cx.builder().module.values.len() - values_before) * count as usize / done as usize;
                too_large = done < count && expected > AUTO_UNROLL_VALUES;
                if too_large {
                    return Ok(Value::unit());
                }
            }
            iterators::finish(cx, &source.iterator)
        });
        if too_large && !matches!(outcome, Err(Stop::Error(_))) {
            self.machine.discard_trial(&trial);
            self.machine.rolled.insert(site);
            return None;
        }
        self.machine.keep_trial();
        Some(outcome)
    }
}
