//! Lowers a function body to its two outputs: the syntax tree and the shadow.
//!
//! [`Lowering`] holds the state, which is made of `Scope`, `Captures`, `Labels` and `Sites`. The
//! other files add a method to it for each kind of syntax. Every such method returns the same piece
//! of code twice, as a [`Lowered`]. `src/support/shadow.rs` of the main crate has the rules that a
//! shadow keeps.

mod block;
mod call;
mod captures;
mod cast;
mod coercions;
mod construct;
mod context;
mod control;
mod declaration;
mod expr;
mod fallbacks;
mod function;
mod items;
mod labels;
mod literal;
mod lowered;
mod lowering;
mod macros;
mod operators;
mod pattern;
mod scope;
mod sites;
mod size;
mod tags;
mod types;
mod variable;

pub use captures::{Access, Capture};
pub use context::Context;
pub use function::Param;
pub use lowered::Lowered;
pub use lowering::Lowering;
