//! What the macros hand to the compiler: a syntax tree, and what rustc inferred about it.

pub use crate::syntax::*;
pub use crate::types::{Callee, Constant, Instance, Site, TypeSite};
