//! Limits the work of staging. Calls are inlined and loops unrolled, so short code can ask for any amount.

use super::emitter::Emitter;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Value};

/// The most operations that a kernel has once it is inlined and unrolled. A ray tracer has about 3,000.
const MAX_VALUES: usize = 1_000_000;
/// The most expressions that are evaluated, which also counts those that fold away or are staged again.
const MAX_STEPS: u64 = 10_000_000;
/// The most scalars of a local array, which is more than any GPU gives an invocation.
const MAX_LOCAL_SCALARS: usize = 1 << 20;

impl Emitter {
    /// Counts this many steps, and refuses the kernel if that is more than it may take.
    pub fn spend(&mut self, steps: u64) -> Flow<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.is_exhausted() {
            return self.refuse(format!(
                "the kernel is too large: with every call inlined and its loops unrolled it passes {MAX_VALUES} \
                 operations or {MAX_STEPS} steps of the compiler here; call a function from one place in a loop rather \
                 than from several, unroll less, or split the kernel"
            ));
        }
        Ok(())
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS || self.builder.module.values.len() > MAX_VALUES
    }

    /// `[item; len]`
    pub fn repeat(&mut self, item: Value, len: usize) -> Flow {
        let scalars = scalars_in(&item).saturating_mul(len);
        if scalars > MAX_LOCAL_SCALARS {
            return self.refuse(format!(
                "a local array of {scalars} elements is too long (at most {MAX_LOCAL_SCALARS}); pass an `Array` for scratch space"
            ));
        }
        self.spend(scalars as u64 / 16)?;
        Ok(Value::array(vec![item; len]))
    }
}

/// At least 1, and for an array as if each item were like the first.
fn scalars_in(value: &Value) -> usize {
    match value {
        Value::Aggregate(Head::Array, items) => items.first().map_or(1, |item| items.len() * scalars_in(item)),
        _ => value.parts().iter().map(scalars_in).sum::<usize>().max(1),
    }
}
