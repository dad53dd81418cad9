//! Walks the syntax tree, in Rust's order of evaluation.
//!
//! The [`Evaluator`] is a machine with a call stack. Each file gives the meaning of one family of
//! syntax, and asks rustc's sites for what the syntax does not say.

mod bindings;
mod branches;
mod calls;
mod closures;
mod construct;
mod derefs;
mod evaluator;
mod expr;
mod guards;
mod instances;
mod loops;
mod names;
mod operators;
mod patterns;
mod places;
mod reborrows;
mod stack;
mod temporaries;
mod uses;
mod walk;
mod watched;
mod watches;

pub use evaluator::Evaluator;
pub use instances::Instances;
