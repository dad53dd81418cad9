//! Writes out each pass of a loop that is sure to end soon, whatever its form and however else it can be left.
//!
//! Its counters become constants. So do the indices of local arrays, which can then be held in registers.

use super::trial::{Forecast, forecast};
use crate::ir::{Jump, Kind, Loop, Module, Statement};
use crate::passes::rebuild::{Rebuilder, Rewrite};

/// The most statements that one loop may become...
const MAX_SIZE: usize = 1536;
/// ...or one that indexes a local array or a table by its counter.
const MAX_INDEXING_SIZE: usize = 4096;
/// The most for all the loops of a module.
const MAX_TOTAL_SIZE: usize = 16_384;

/// Returns whether any loop was unrolled.
pub fn run(module: &mut Module) -> bool {
    let mut pass = Fully { size: 0, has_unrolled: false, is_inside: false };
    let unrolled = Rebuilder::new(module).finish(&mut pass);
    if pass.has_unrolled {
        *module = unrolled;
    }
    pass.has_unrolled
}

struct Fully {
    /// Of the loops that have been unrolled.
    size: usize,
    has_unrolled: bool,
    /// Whether a loop around this point is being unrolled, in which case its size has been counted.
    is_inside: bool,
}

impl Fully {
    fn admits(&self, forecast: &Forecast) -> bool {
        let limit = if forecast.fixes_indices { MAX_INDEXING_SIZE } else { MAX_SIZE };
        self.is_inside || (forecast.size <= limit && self.size + forecast.size <= MAX_TOTAL_SIZE)
    }

    fn write_out(&mut self, copy: &mut Rebuilder<'_>, repeat: &Loop, passes: usize) {
        let initial = copy.all(&repeat.initial);
        copy.define(&repeat.head.params, &initial);
        copy.enclose(&repeat.exit, |copy| {
            let leaves = (0..passes).find_map(|_| copy.scope(self, &repeat.body, &repeat.head));
            leaves.unwrap_or_else(|| copy.jump_with_zeros(&repeat.exit))
        });
    }
}

impl Rewrite for Fully {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        if let Kind::Loop(repeat) = &statement.kind
            && let Some(forecast) = forecast(copy, repeat).filter(|forecast| self.admits(forecast))
        {
            let was_inside = std::mem::replace(&mut self.is_inside, true);
            self.write_out(copy, repeat, forecast.passes);
            self.is_inside = was_inside;
            self.size += if was_inside { 0 } else { forecast.size };
            self.has_unrolled = true;
            return None;
        }
        copy.statement(self, statement)
    }
}
