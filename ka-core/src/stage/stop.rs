//! The ways in which staged code can fail to give a value.

use super::value::Value;
use crate::Error;
use crate::ir::Label;

/// Why an expression has no value.
pub enum Stop {
    /// Control has gone to this label.
    Jump(Label),
    /// The invocation has panicked, or the code never runs. It carries on at the end of the
    /// innermost construct.
    Abort,
    /// The kernel cannot be compiled.
    Error(Error),
}

/// The result of staging something after which control may not go on.
pub type Flow<T = Value> = Result<T, Stop>;
