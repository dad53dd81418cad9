//! Replaces checks with code that reports a fault and then does no harm.
//!
//! The checks of a run of straight code share one test, at its end. Until then a load that follows a
//! check has its index clamped, and a store is guarded, so the loads can all be in flight together.
//! Where the test fails, the invocation reports its first fault and ends.
//!
//! It cannot end while others may still need it at a barrier or a subgroup operation. Then it goes on
//! as a *ghost*: its indices are clamped, its writes are skipped, and it leaves each loop as soon as
//! all who must leave with it know of the fault.

mod accesses;
mod loops;
mod report;
mod rewrite;
mod state;

pub use report::unless;
pub use rewrite::{Ending, lower};
