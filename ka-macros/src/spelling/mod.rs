//! What a name is taken to mean, where the expansion's shape depends on it.
//!
//! rustc resolves names only after the macros have run, so each answer here is a guess. They are
//! kept together so that each can be paired with a check in the shadow, or be replaced.

pub mod functions;
pub mod macros;
pub mod paths;
pub mod traits;

#[cfg(test)]
mod tests;
