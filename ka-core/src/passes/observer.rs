//! Lets validation and tests see a module between the passes.

use crate::Result;
use crate::ir::Module;

/// A step that changes a module's code. Each keeps the results and the faults the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Turns long chains of nested branches into sequences.
    Flatten,
    /// Removes what no effect depends on.
    DeadCode,
    /// Turns early exits into `if` and `else`.
    Structure,
    /// Folds again, and turns small branches into selects.
    Simplify,
    /// Takes for granted what has been proved for a launch.
    Specialize,
    /// Removes what only told the checks what a subgroup must agree on.
    Agreements,
    /// Divides by the extents of a launch with the multipliers that the host computed.
    Extents,
    /// Writes out each pass of a loop that is sure to end soon.
    UnrollFully,
    /// Runs several passes of a counted loop as one.
    UnrollPartly,
    /// Moves the work that a loop does on its way out to after it.
    SinkExits,
    /// Gives all invocations one value from a racing load that steers a barrier.
    UniformLoads,
    /// Adds a check that the driver has ended no loop early.
    LoopLimit,
    /// Gives a run of straight code with many checks a copy without them.
    Pretest,
    /// Replaces checks with code that reports faults.
    Faults,
    /// Puts the arm of a branch that waits for another invocation last.
    Waits,
    /// Moves stores after the loads that follow them.
    Schedule,
    /// Merges the narrow accesses that fill a word.
    Pack,
    /// Merges neighbouring accesses.
    Vectorize,
    /// Runs several invocations as one.
    Coarsen,
    /// Keeps barriers from ordering device memory where nothing needs that.
    Coherence,
    /// Zeroes shared memory.
    ZeroShared,
    /// Moves large constants to buffers.
    Tables,
}

/// Is called after each pass. An error ends the compilation.
pub type Observer<'a> = &'a mut dyn FnMut(Pass, &Module) -> Result<()>;
