//! Unrolls loops, once their checks have been proved or kept and their true sizes are known.

mod counters;
pub mod fully;
mod guard;
pub mod partly;
mod trial;
