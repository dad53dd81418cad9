//! Expands the user's `macro_rules` macros, since rustc shows a macro only the calls.
//!
//! A function keeps its body as it was written, so the host runs rustc's own expansion. Only the twin is
//! made from this one.

mod definition;
mod expander;
mod formats;
mod fragments;
mod marks;
mod matching;
pub mod relay;
mod scope;
mod tokens;
mod transcription;

pub use expander::{Outcome, expand_arguments, expand_item};
pub use marks::without_marks;
