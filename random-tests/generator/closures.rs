//! Closures, and calls of those that variables hold.

use std::mem;

use crate::scope::Use;
use crate::state::{Exits, Generator};
use crate::types::Access::{Mutable, Shared};
use crate::types::Ty::{self, *};
use crate::types::keep;

/// A function of `src/items` from `u32` to `u32`. A closure may take its name.
pub const SCALE: &str = "scale";

impl Generator {
    /// A closure for a callee that gives the types of its parameters. What it captures stays borrowed.
    pub fn closure(&mut self, parameters: &[Ty], result: Ty) -> String {
        if parameters == [U32]
            && self.one_in(3)
            && let Some(name) = self.closure_variable(result)
        {
            return format!("&mut {name}");
        }
        self.closure_with(parameters, false, |this| this.closure_body(result))
    }

    /// A closure whose body is written by `body`, which sees the parameters as variables.
    pub fn closure_with(
        &mut self,
        parameters: &[Ty],
        is_typed: bool,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let mark = self.scope.mark();
        let exits = mem::take(&mut self.exits);
        let closure_start = mem::replace(&mut self.scope.closure_start, mark.variables);
        let is_move = self.one_in(4);
        for variable in 0..mark.variables {
            // Nothing tracks moves, so a closure may move only what is `Copy`.
            if is_move && !self.scope.variables[variable].ty.is_copy() {
                self.scope.lock(Use::whole(variable, Mutable));
            }
        }
        let parameters: Vec<_> = parameters
            .iter()
            .map(|&ty| {
                let pattern = self.parameter_pattern(ty, mark.variables);
                if is_typed { format!("{pattern}: {ty}") } else { pattern }
            })
            .collect();
        let body = body(self);
        self.scope.leave(mark);
        self.scope.capture(mark, is_move);
        self.scope.closure_start = closure_start;
        self.exits = exits;
        format!("{}|{}| {body}", if is_move { "move " } else { "" }, parameters.join(", "))
    }

    /// It often has a side effect, which shows when and how often the closure is called.
    fn closure_body(&mut self, result: Ty) -> String {
        match self.rng.u32(..8) {
            0 if !self.is_spent() => {
                self.exits = Exits { labels: Vec::new(), result: Some(result) };
                format!("-> {result} {{ {} }}", self.statement_then(|this| this.value(result)))
            }
            1 | 2 => format!("{{ {} {} }}", self.assignment_or_observation(), self.value(result)),
            3 | 4 => format!("t.pass({})", self.value(result)),
            _ => self.value(result),
        }
    }

    pub fn let_closure(&mut self) -> Option<String> {
        let result = if self.one_in(2) { U32 } else { self.type_in_scope(Shared) };
        let closure = self.closure_with(&[U32], true, |this| this.closure_body(result));
        let name = if result == U32 && self.one_in(3) { SCALE } else { self.name() };
        self.scope.declare(name, Closure(keep(result)), true);
        Some(format!("let mut {name} = {closure};"))
    }

    /// The name of a closure with this result. It stays borrowed.
    fn closure_variable(&mut self, result: Ty) -> Option<String> {
        let place = self.place(Mutable, |ty| matches!(ty, Closure(own) if *own == result))?;
        self.scope.borrow(place.used);
        Some(place.text)
    }

    pub fn closure_call(&mut self, result: Ty) -> Option<String> {
        let name = self.closure_variable(result)?;
        Some(format!("{name}({})", self.value(U32)))
    }

    /// Calls one of the functions named `scale`, by a name that may hide another.
    pub fn scale_call(&mut self) -> Option<String> {
        if self.scope.variables.iter().any(|variable| variable.name == SCALE) {
            return self.closure_call(U32);
        }
        let call = self.pick(&["@($)", "tens::scale($)", "({ use tens::scale; scale($) })", "apply(@, $)"]);
        // Device code needs the path of a function that hides a glob import in its own module.
        let call = call.replace('@', if self.hides_scale { "self::scale" } else { SCALE });
        Some(call.replace('$', &self.value(U32)))
    }
}
