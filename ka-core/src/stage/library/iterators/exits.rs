//! The ways in which a step of an iterator can end without an item.

use crate::ir::Id;
use crate::stage::machine::{Control, DestinationId, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};

#[derive(Clone, Copy)]
pub struct Exits {
    /// Where to go for `None`.
    pub done: DestinationId,
    /// Where to go to be asked again. A chain that cannot stall has no such place.
    pub again: Option<DestinationId>,
    /// Where this holds, `core` would get the item by `nth`, and not by `next`. That changes how a `take` ends.
    pub by_nth: Option<Id>,
    /// Whether `core` would get the item inside a `fold` or `try_fold`.
    pub by_fold: bool,
}

impl Exits {
    /// Those of a plain call of `next`.
    pub fn of_next(done: DestinationId) -> Self {
        Self { done, again: None, by_nth: None, by_fold: false }
    }

    pub fn end<T>(self, machine: &mut Machine) -> Flow<T> {
        Err(machine.jump(self.done, Value::unit()))
    }

    pub fn stall<T>(self, machine: &mut Machine) -> Flow<T> {
        let Some(again) = self.again else { return machine.emitter.bug("a loop around an iterator that drops items") };
        Err(machine.jump(again, Value::unit()))
    }

    pub fn stall_if(self, machine: &mut Machine, condition: Id) -> Flow<()> {
        machine.when(condition, |machine| self.stall(machine))
    }

    /// Sets the flag that says that an iterator has ended, and ends.
    pub fn end_for_good(self, machine: &mut Machine, flag: &Place) -> Flow {
        let yes = machine.emitter.bool(true);
        machine.write_direct(flag, yes)?;
        self.end(machine)
    }

    pub fn end_if_set(self, machine: &mut Machine, flag: &Place) -> Flow<()> {
        let flag = machine.read_direct(flag)?;
        let has_ended = machine.id(&flag)?;
        machine.when(has_ended, |machine| self.end(machine))
    }

    /// The item of `attempt`, or where that is done, the outcome of `fallback`.
    pub fn or_else<C: Control>(
        self,
        cx: &mut C,
        attempt: impl FnOnce(&mut C, Self) -> Flow,
        fallback: impl FnOnce(&mut C) -> Flow,
    ) -> Flow {
        cx.block(|cx, found| {
            cx.block(|cx, done| {
                let item = attempt(cx, Self { done, ..self })?;
                Err(cx.machine().jump(found, item))
            })?;
            fallback(cx)
        })
    }
}

/// The value in an `Option`. Jumps if there is none.
pub fn unwrap_or_jump(machine: &mut Machine, option: Value, to: DestinationId) -> Flow {
    let some = machine.is_variant(&Place::Temp(option.clone()), 1)?;
    machine.jump_unless(some, to)?;
    Ok(option.payload(1).part(0))
}

/// An item as an `Option`. `attempt` jumps to its destination if there is none.
pub fn optional<C: Control>(cx: &mut C, attempt: impl FnOnce(&mut C, DestinationId) -> Flow) -> Flow {
    cx.block(|cx, end| {
        cx.block(|cx, done| {
            let item = attempt(cx, done)?;
            let some = cx.emitter().option(Some(item));
            Err(cx.machine().jump(end, some))
        })?;
        Ok(cx.emitter().option(None))
    })
}
