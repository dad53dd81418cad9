//! Builds a module, simplifying each value and reusing equal ones as it goes.

mod facts;
mod fold;
mod merge;
mod state;
mod statements;
mod values;

pub use merge::Merge;
pub use state::Builder;
