//! The state of one invocation, and what can be done with it without running the user's code.
//!
//! A [`Machine`] is an emitter with four stores: the variables' `cells`, the `destinations` that
//! jumps can go to, the named `memories`, and the invocation's place in the `launch`. `control`
//! and `loops` build structured control over them, and `join` merges what different paths give.
//! `places`, `access` and `store` find, read and write what references point to.

mod access;
mod arguments;
mod cell_values;
mod cells;
mod control;
mod destinations;
mod division;
mod join;
mod launch;
mod loop_memo;
mod loops;
mod memories;
mod places;
mod ranges;
mod state;
mod store;

pub use control::Control;
pub use destinations::DestinationId;
pub use join::indices;
pub use launch::Launch;
pub use loops::{LoopExits, repeat};
pub use memories::CallSite;
pub use ranges::{End, Unpacked, count_up};
pub use state::Machine;
