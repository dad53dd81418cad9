//! Seeded programs in the IR, with loops, buffers, local arrays, shared memory, barriers and
//! checks that sometimes fail. None has a data race, so each has one right outcome.

mod control;
mod indices;
mod memory;
mod state;
mod values;

use ka_core::ir::Module;
use ka_core::target::Capabilities;

use crate::launch::Launch;
use state::Generator;

/// The program of a seed, for a device that offers this.
pub fn generate(seed: u64, offered: &Capabilities) -> (Module, Launch) {
    let mut generator = Generator::new(seed, offered);
    generator.kernel();
    (generator.sketch.finish(), generator.launch)
}
